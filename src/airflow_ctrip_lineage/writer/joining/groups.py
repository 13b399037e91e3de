"""Give each run of a batch what the other parts of its group mean for it.

As with the catalog, a run remembers a digest of what it was told, and is resolved again when a
new part changes that. So the order in which the parts arrive makes no difference.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from msgspec import Struct, structs

from airflow_ctrip_lineage.model.digests import digest
from airflow_ctrip_lineage.model.facts import Aspect, Lineage
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.moments import DAY
from airflow_ctrip_lineage.model.parts import MOST_JOINED, Part
from airflow_ctrip_lineage.model.report import Report
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Record, Store
from airflow_ctrip_lineage.writer.joining.clearing import only_cleared, without_clearing
from airflow_ctrip_lineage.writer.joining.engine_word import (
    EngineWord,
    Overruled,
    with_listeners_parse,
)
from airflow_ctrip_lineage.writer.joining.parts import SESSION, TWINS
from airflow_ctrip_lineage.writer.joining.scratch import Scratch, ScratchPlan, Sources
from airflow_ctrip_lineage.writer.joining.twins import Twins
from airflow_ctrip_lineage.writer.resolving.effects import Written
from airflow_ctrip_lineage.writer.resolving.resolution import Resolution, resolve, revised
from airflow_ctrip_lineage.writer.resolving.seeing_through import UNKNOWN, together
from airflow_ctrip_lineage.writer.resolving.writes import Attempt
from airflow_ctrip_lineage.writer.rules import Rules
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog

# A session can stay open for weeks, and what it rebuilds every night is no scratch table.
_LONGEST_SCRATCH_IN_A_SESSION = DAY // 2
_NO_SCRATCH = ScratchPlan(Sources())


class _QueryPlan(Struct, frozen=True):
    scratch: ScratchPlan
    cleared: list[str]
    attempt: Attempt | None
    parses: dict[str, list[str]]
    """By table, the digests of the listener's lineages that may be better than the query's."""


class Joining:
    def __init__(
        self,
        store: Store,
        rules: Rules,
        reports: Iterable[Report],
        resolved: Mapping[str, Resolution],
        former_groups: Collection[str] = (),
    ) -> None:
        """``resolved`` has each report's own resolution, and replaces its stored part."""
        self._store, self._rules = store, rules
        self._plans: dict[str, _QueryPlan | EngineWord] = {}
        self._scratch: dict[str, Scratch] = {}
        members = [one.member for one in resolved.values() if one.member]
        self._lineages = {name: found for m in members for name, found in m.lineages.items()}

        groups: dict[str, list[Part]] = defaultdict(list)
        names = {member.group for member in members}
        names.update(name for name in former_groups if not name.startswith(TWINS))
        stored = shelves.PARTS.newest_of(store, names, MOST_JOINED + 1)
        for name, parts in stored.items():
            groups[name] = [part for part in parts if part.run_id not in resolved]
        others = [part for parts in groups.values() for part in parts]
        for member in members:
            groups[member.group].append(member.part)
        for name, parts in groups.items():
            too_many = max(len(parts), len(stored[name])) > MOST_JOINED
            for some in ([part] for part in parts) if too_many else _attempts(parts):
                self._plan(some, name.startswith(SESSION))
        self._read_lineages(resolved)

        twins = Twins(store, rules, resolved)
        self.resolutions = {
            r.run_id: twins.without_repeats(r, self._joined(r, resolved[r.run_id])) for r in reports
        }
        self.outdated: list[Record] = twins.outdated + [
            shelves.pending_mark(part.run_id, part.time)
            for part in others
            if part.outcome != self._outcome(part.run_id)
        ]

    def _plan(self, parts: Sequence[Part], in_session: bool) -> None:
        queries = [part for part in parts if not part.task]
        if not queries:
            return
        scratch = Scratch(queries, _LONGEST_SCRATCH_IN_A_SESSION if in_session else FOREVER)
        cleared = only_cleared(queries)
        attempt = None
        parses: dict[str, list[str]] = defaultdict(list)
        for part in parts:
            if part.task:
                self._plans[part.run_id] = EngineWord.of(queries)
                failed = part.state.ended_badly
                attempt = Attempt(part.run_id, structs.replace(part.task, dag_digest=""), failed)
                for write in part.writes:
                    parses[write.table] += [write.lineage] if write.parsed else []
        for part in queries:
            plan = scratch.plans[part.run_id]
            tables = [w.table for w in part.writes if not w.parsed or plan.sources.contents]
            tables = [t for t in (*tables, *plan.arrivals) if t not in cleared[part.run_id]]
            wanted = {table: parses[table] for table in tables if parses[table]}
            if attempt or plan != _NO_SCRATCH or cleared[part.run_id]:
                self._plans[part.run_id] = _QueryPlan(plan, cleared[part.run_id], attempt, wanted)
                self._scratch[part.run_id] = scratch

    def _read_lineages(self, run_ids: Collection[str]) -> None:
        plans = [self._plans.get(run_id) for run_id in run_ids]
        parses = (d for p in plans if isinstance(p, _QueryPlan) for d in p.parses.values())
        scratches = {self._scratch[run_id] for run_id in run_ids if run_id in self._scratch}
        needed = set[str]().union(*parses, *(one.lineages_needed() for one in scratches))
        stored = shelves.LINEAGES.read(self._store, needed.difference(self._lineages))
        self._lineages.update({name: found[0] for name, found in stored.items() if found})

    def _lineage(self, name: str) -> Lineage:
        return self._lineages.get(name, UNKNOWN)

    def _outcome(self, run_id: str) -> str:
        return digest(self._plans[run_id]) if run_id in self._plans else ""

    def _joined(self, report: Report, own: Resolution) -> Resolution:
        plan = self._plans.get(report.run_id)
        if plan is None or own.member is None:
            return own
        if isinstance(plan, EngineWord):
            found = self._overruled(report, own, plan)
        else:
            effects = without_clearing(own.effects, plan.cleared)
            effects = self._scratch[report.run_id].apply(report.run_id, effects, self._lineage)
            for index, step in enumerate(effects.steps):
                if isinstance(step, Written) and step.table in plan.parses:
                    parse = together([*map(self._lineage, plan.parses[step.table])])
                    lineage = with_listeners_parse(step.lineage, parse)
                    effects.steps[index] = replace(step, lineage=lineage)
            found = revised(own, report, self._rules, effects, plan.attempt)
        part = structs.replace(own.member.part, outcome=self._outcome(report.run_id))
        return replace(found, member=own.member._replace(part=part))

    def _overruled(self, report: Report, own: Resolution, word: EngineWord) -> Resolution:
        left = Overruled(report, own.effects, word)
        report = structs.replace(report, opaque=report.opaque and not left.is_explained)
        found = revised(own, report, self._rules, left.effects)
        found.accesses = [access for access in found.accesses if not left.repeats(access)]
        found.catalog_facts = [
            fact
            for fact in found.catalog_facts
            if fact.aspect is not Aspect.SCHEMA or left.may_describe(fact.name)
        ]
        return found


def resolve_together(
    store: Store, rules: Rules, catalog: Catalog, reports: Sequence[Report]
) -> list[Resolution]:
    """As the writer would, for whoever needs more of a run than is stored."""
    alone = {report.run_id: resolve(report, catalog, rules) for report in reports}
    return list(Joining(store, rules, reports, alone).resolutions.values())


def _attempts(parts: Iterable[Part]) -> list[list[Part]]:
    """In order. A DAG run that is deleted and made again has the same tries a second time."""
    ordered = sorted(parts, key=lambda part: (part.time, part.run_id))
    listeners = sorted((part.started or part.time, part.run_id) for part in ordered if part.task)
    places = {run_id: index for index, (_, run_id) in enumerate(listeners)}
    later_starts = [start for start, _ in listeners[1:]]
    found: list[list[Part]] = [[] for _ in range(len(later_starts) + 1)]
    for part in ordered:
        found[places.get(part.run_id, bisect_right(later_starts, part.time))].append(part)
    return found
