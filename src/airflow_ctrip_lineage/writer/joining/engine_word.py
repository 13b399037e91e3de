"""The listener says what a task was to run, and the engine what it did. The engine decides."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from msgspec import Struct, structs

from airflow_ctrip_lineage.model.facts import Access, Lineage, Link
from airflow_ctrip_lineage.model.graph import Evidence
from airflow_ctrip_lineage.model.lineage import Kind, TableChange
from airflow_ctrip_lineage.model.names import last_part
from airflow_ctrip_lineage.model.parts import Part
from airflow_ctrip_lineage.model.report import Report, State
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Written
from airflow_ctrip_lineage.writer.resolving.reconciling import combined_lineage
from airflow_ctrip_lineage.writer.resolving.seeing_through import together

# A client of one of these may be talking to the other.
_TWINS = {"spark": "hive", "hive": "spark", "presto": "trino", "trino": "presto"}
_OF_ANOTHER_TOOL = re.compile(r"datax|addax|sqoop", re.I)


class EngineWord(Struct, frozen=True):
    """What the engines reported of one attempt."""

    engines: frozenset[str]
    states: frozenset[State]
    read: frozenset[str]
    written: frozenset[str]
    changed: frozenset[str]
    failed_writes: frozenset[str]
    described: frozenset[str]
    partitioned: frozenset[str]

    @classmethod
    def of(cls, queries: Sequence[Part]) -> EngineWord:
        changes = [change for part in queries for change in part.changes]
        written = {write.table for part in queries for write in part.writes}
        return cls(
            engines=frozenset(part.engine for part in queries),
            states=frozenset(part.state for part in queries),
            read=frozenset(table for part in queries for table in part.reads),
            written=frozenset(written.union(c.new_name for c in changes if c.new_name)),
            changed=frozenset({c.table for c in changes}.union(*(p.created for p in queries))),
            failed_writes=frozenset(table for part in queries for table in part.failed_writes),
            described=frozenset(table for part in queries for table in part.described),
            partitioned=frozenset(table for part in queries for table in part.partitioned),
        )

    @property
    def tables(self) -> frozenset[str]:
        return self.read | self.written | self.changed | self.failed_writes


class Overruled:
    """The listener's report, less what the engine has confirmed or contradicted."""

    def __init__(self, report: Report, effects: Effects, word: EngineWord) -> None:
        self._word = word
        own = {script.tool for script in report.scripts}
        watched = word.engines | {_TWINS.get(engine, engine) for engine in word.engines - own}
        in_sight = {table for table, by in effects.touched_by.items() if by <= watched}
        self._out_of_sight = effects.touched_by.keys() - in_sight
        self._unreal = self._unreal_tables(effects, in_sight)
        self._not_done = self._unreal | (word.failed_writes - self._out_of_sight)
        if State.FAILED in word.states:  # a script ends at its first failure
            self._not_done |= in_sight
        self._not_done -= word.written | word.changed
        self.is_explained = (
            State.SUCCESS in word.states
            and own <= watched
            and not any(_OF_ANOTHER_TOOL.search(problem.message) for problem in effects.problems)
        )
        self.effects = replace(
            effects,
            steps=[left for step in effects.steps if (left := self._left_of(step))],
            reads=[read for read in effects.reads if self._was_read(read.table, in_sight)],
            problems=[] if self.is_explained else effects.problems,
        )

    def repeats(self, access: Access) -> bool:
        """Whether the engine has this use too, and knows as much about it."""
        word = self._word
        return (
            access.table in (word.written | word.failed_writes if access.writes else word.read)
            and access.table not in self._out_of_sight
            and access.rows is None
            and (access.table in word.partitioned or not any(access.partitions))
        )

    def may_describe(self, table: str) -> bool:
        return table not in self._not_done and table not in self._word.described

    def _unreal_tables(self, effects: Effects, in_sight: set[str]) -> set[str]:
        """Those of a branch that was not taken, and those that are in another database."""
        unconfirmed, others = in_sight - self._word.tables, self._word.tables - in_sight
        namesakes = set(map(last_part, others))
        return {
            table
            for table in unconfirmed
            if table not in effects.surely_touched or last_part(table) in namesakes
        }

    def _was_read(self, table: str, in_sight: set[str]) -> bool:
        never_reached = table in in_sight and State.FAILED in self._word.states
        return table in self._word.read or not (table in self._unreal or never_reached)

    def _left_of(self, step: Written | TableChange) -> Written | TableChange | None:
        word = self._word
        if isinstance(step, TableChange):
            is_told = step.table in word.written or step.table in word.changed
            return None if is_told or step.table in self._not_done else step
        if step.table in self._unreal or (step.took_effect and step.table in self._not_done):
            return None
        if step.table not in word.written:
            return step
        # What the engine never mentions came by another way, or in an event that was lost.
        links = tuple(link for link in step.lineage.links if self._stands(link))
        if step.view and not links:
            return None
        lineage = structs.replace(step.lineage, links=links) if links else Lineage()
        complete = self.is_explained or step.lineage.inputs_complete
        # Even with no link left, this tells the replay that the attempt ended well.
        lineage = structs.replace(lineage, inputs_complete=complete)
        return replace(step, lineage=lineage, overwrite=False)

    def _stands(self, link: Link) -> bool:
        if link.evidence is Evidence.DECLARED and link.kind is not Kind.TABLE:
            return True
        table = link.source.table
        is_unreached = table in self._not_done and table not in self._word.failed_writes
        return table not in self._word.read and not is_unreached


def with_listeners_parse(engine: Lineage, parse: Lineage) -> Lineage:
    """For a query whose own SQL the engine did not give, or we did not understand."""
    shared = _inputs(engine.links) & _inputs(parse.links)
    ours = [k for k in parse.links if k.source.table in shared and k.evidence is Evidence.RUN]
    if not ours:
        return engine
    theirs = tuple(link for link in engine.links if link.source.table in shared)
    rest = tuple(link for link in engine.links if link.source.table not in shared)
    both = combined_lineage(
        structs.replace(engine, links=theirs), structs.replace(parse, links=tuple(ours))
    )
    return together([both, structs.replace(engine, links=rest)]) if rest else both


def _inputs(links: Iterable[Link]) -> set[str]:
    return {link.source.table for link in links}
