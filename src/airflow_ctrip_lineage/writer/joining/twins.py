"""Airflow's OpenLineage provider reports the attempts that the listener does. Each counts once.

The reports of one attempt meet under the provider's id for it. Of the provider's, only what the
listener did not see is left, as a part of the listener's run. As in ``groups``, each remembers a
digest of what it was told, so the order in which they arrive makes no difference.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from msgspec import structs

from airflow_ctrip_lineage.model.addresses import is_file
from airflow_ctrip_lineage.model.digests import digest
from airflow_ctrip_lineage.model.facts import Aspect
from airflow_ctrip_lineage.model.lineage import TableChange
from airflow_ctrip_lineage.model.names import last_part
from airflow_ctrip_lineage.model.parts import Part
from airflow_ctrip_lineage.model.report import QualifiedName, Report, State
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Record, Store
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Written
from airflow_ctrip_lineage.writer.resolving.resolution import Resolution, revised
from airflow_ctrip_lineage.writer.resolving.writes import Attempt
from airflow_ctrip_lineage.writer.rules import Rules

# The provider's name for a statement that a hook ran. The listener hears of the same ones.
_HOOKS_QUERY = re.compile(r"\.query\.\d+$")


class Twins:
    def __init__(self, store: Store, rules: Rules, resolved: Mapping[str, Resolution]) -> None:
        """``resolved`` has each report's own resolution, and replaces its stored part."""
        self._rules = rules
        members = [one.twin for one in resolved.values() if one.twin]
        stored = shelves.PARTS.read(store, {member.group for member in members})
        others = [(g, p) for g, parts in stored.items() for p in parts if p.run_id not in resolved]
        self._listeners = _listeners([*others, *((m.group, m.part) for m in members)])
        self.outdated: list[Record] = [
            shelves.pending_mark(part.run_id, part.time)
            for group, part in others
            if not part.task and part.outcome != self._outcome(group)
        ]

    def without_repeats(self, report: Report, own: Resolution) -> Resolution:
        twin = own.twin
        listener = twin and not twin.part.task and self._listeners.get(twin.group)
        if not (twin and listener):
            return own
        found = _Remainder(report, own.effects, listener).resolution(own, self._rules)
        part = structs.replace(twin.part, outcome=self._outcome(twin.group))
        return replace(found, twin=twin._replace(part=part))

    def _outcome(self, group: str) -> str:
        return digest(self._listeners[group]) if group in self._listeners else ""


def _listeners(parts: Iterable[tuple[str, Part]]) -> dict[str, Part]:
    """A DAG run that is deleted and made again has the provider's ids a second time."""
    ordered = sorted(
        ((group, part) for group, part in parts if part.task),
        key=lambda one: (one[1].state is not State.RUNNING, one[1].time, one[1].run_id),
    )
    return dict(ordered)


class _Remainder:
    """One of the provider's reports, less what the listener's says."""

    def __init__(self, report: Report, effects: Effects, listener: Part) -> None:
        self._report, self._effects, self._listener = report, effects, listener
        self._parsed = {write.table for write in listener.writes if write.parsed}
        self._written = {write.table for write in listener.writes}.union(
            listener.failed_writes, *({one.table, one.new_name or ""} for one in listener.changes)
        )
        self._known = self._written.union(listener.reads)
        scripts = report.scripts if self._known and not report.query else ()
        self._words = set(re.findall(r"\w+", " ".join(one.text for one in scripts).lower()))

    def resolution(self, own: Resolution, rules: Rules) -> Resolution:
        report, listener = self._report, self._listener
        nothing = Resolution(lookups=own.lookups, lineages=own.lineages, member=own.member)
        is_of_a_hook = report.query and report.job and _HOOKS_QUERY.search(report.job.name)
        if not listener.task or (is_of_a_hook and listener.state is not State.RUNNING):
            return nothing
        steps = [step for step in self._effects.steps if self._is_news(step)]
        reads = [r for r in self._effects.reads if self._is_unseen(r.table, listener.reads)]
        # The provider asks the server for schemas, which the listener never does.
        facts = [
            fact
            for fact in own.catalog_facts
            if fact.aspect in (Aspect.ALIAS, Aspect.LOCATION)
            or (fact.name in self._effects.stated_schemas and not self._is_seen_through(fact.name))
        ]
        if not (steps or reads):
            return replace(nothing, catalog_facts=facts)
        failed = listener.state.ended_badly
        found = revised(
            own,
            structs.replace(report, job=QualifiedName(listener.namespace, "")),
            rules,
            replace(self._effects, steps=steps, reads=reads),
            Attempt(listener.run_id, structs.replace(listener.task, dag_digest=""), failed),
        )
        found.accesses = [a for a in found.accesses if not (a.writes and a.table in self._written)]
        return replace(found, catalog_facts=facts)

    def _is_news(self, step: Written | TableChange) -> bool:
        if self._is_unseen(step.table, self._written):
            return True
        # Columns for a table that the listener knows only as a whole, such as an outlet.
        is_open = step.table in self._written and step.table not in self._parsed
        return is_open and isinstance(step, Written) and any(k.column for k in step.lineage.links)

    def _is_unseen(self, table: str, seen: Collection[str]) -> bool:
        return table not in seen and not self._is_seen_through(table)

    def _is_seen_through(self, table: str) -> bool:
        """The listener read the same SQL, and found this table temporary or under another name."""
        is_in_the_sql = not is_file(table) and last_part(table) in self._words
        return is_in_the_sql and table not in self._known
