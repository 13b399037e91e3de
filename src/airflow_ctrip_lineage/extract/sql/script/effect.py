"""Sum up a finished script."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse

from airflow_ctrip_lineage.extract.sql.query.bounds import EVERYTHING, either
from airflow_ctrip_lineage.extract.sql.query.flow import Value
from airflow_ctrip_lineage.extract.sql.query.tables import Table, Write
from airflow_ctrip_lineage.extract.sql.script.routes import RouteFinder
from airflow_ctrip_lineage.extract.sql.script.session import Session
from airflow_ctrip_lineage.extract.sql.script.tracing import Place, Trace, Tracer, describe
from airflow_ctrip_lineage.extract.sql.text.variables import has_hole
from airflow_ctrip_lineage.model.calls import write_routes
from airflow_ctrip_lineage.model.limits import MAX_NAME_BYTES, is_larger
from airflow_ctrip_lineage.model.lineage import (
    Analysis,
    ColumnLineage,
    Kind,
    Node,
    PartitionSet,
    Problem,
    Source,
    TableRead,
    TableWrite,
)

_KINDS = (Kind.IDENTITY, Kind.TRANSFORMATION, Kind.AGGREGATION)
_MAX_PROBLEMS = 1000
_MAX_MESSAGE_LENGTH = 400
# Makes a named tuple in a third of the time, which shows when there is one for each edge.
_make = tuple.__new__


def net_effect(session: Session) -> Analysis:
    summary = _Summary(session)
    writes, schemas, locations = [], {}, {}
    for table in session.catalog.lasting.values():
        if table.name_gap:
            continue
        if table.writes and not all(write.failed for write in table.writes):
            writes.append(summary.write(table))
        if table.schema_set:
            schemas[table.name] = table.shape.schema
        if table.location and not has_hole(table.location):
            locations[table.name] = table.location
    reads = summary.reads()
    changes = tuple(session.catalog.changes)
    problems = summary.problems()
    for table in session.catalog.every:
        # Without these cycles, the graph is freed at once instead of by the collector.
        table.reads.clear()
    return Analysis(reads, tuple(writes), changes, schemas, locations, problems)


class _Summary:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._restore = session.variables.restore
        self._problems = set(session.context.problems)
        self._tracer = Tracer(session.catalog.every)
        if session.catalog.sees_through:
            self._tracer.summarize(session.stored)

    @cached_property
    def _route_finder(self) -> RouteFinder:
        session = self._session
        stored = session.stored if session.catalog.sees_through else ()
        return RouteFinder(session.context.calls or {}, stored)

    def _trace(self, values: Sequence[Value]) -> Trace:
        """Trace values that are part of the answer, so that their gaps are its problems."""
        trace = self._tracer.trace(values)
        if trace.gaps:
            self._problems.update(gap.problem for gap in trace.gaps if gap.problem)
        return trace

    def write(self, table: Table) -> TableWrite:
        session, writes = self._session, table.writes
        doubted = session.doubts_all or table.name.rpartition(".")[2] in session.doubted_words
        vague = [write for write in writes if write.rests and self._trace(write.rests).gaps]
        values: dict[str, list[Value]] = {}
        certain: set[str] = set()
        for write in writes:
            certain |= write.columns.keys() - write.provisional
            for name, value in write.columns.items():
                values.setdefault(name, []).append(value)
        columns = []
        inputs: set[Place] = set()
        names = list(values)
        if (
            not all(names)
            or has_hole("".join(names))
            or is_larger(max(names, key=len, default=""), MAX_NAME_BYTES)
        ):
            names = [name for name in names if self._is_usable(name, writes[0])]
        for name in names:
            trace = self._trace(values[name])
            hidden = doubted or (vague and any(name not in write.columns for write in vague))
            places = sorted(trace.places.items())
            sources = [_make(Source, (_make(Node, at), _KINDS[kind], "")) for at, kind in places]
            if session.context.calls and any(trace.places.values()):
                routes = self._route_finder.routes(values[name])
                sources = [
                    Source(node, kind, write_routes(routes.get(node, ())))
                    for node, kind, _ in sources
                ]
            text = self._restore(describe(values[name]))
            complete = not trace.gaps and not hidden
            columns.append(ColumnLineage(name, tuple(sources), text, name not in certain, complete))
            inputs.update(trace.places)
        rows = self._trace([write.rows for write in writes])
        return TableWrite(
            table=table.name,
            inputs=tuple(sorted({name for name, _ in inputs.union(rows.places)})),
            columns=tuple(columns),
            indirect=tuple([_make(Node, place) for place in sorted(rows.places) if place[1]]),
            partitions=self._partitions([w.partitions for w in writes if _changes_rows(w)]),
            overwrite=table.overwritten,
            view=table.view,
            inputs_complete=not doubted and not any(gap.hides_tables for gap in rows.gaps),
            columns_complete=not doubted and not vague and len(columns) == len(values),
            indirect_complete=not doubted and not rows.gaps,
        )

    def _is_usable(self, name: str, write: Write) -> bool:
        if has_hole(name):
            message = f"the name of column {name} holds a variable that has no value"
        elif is_larger(name, MAX_NAME_BYTES):
            message = f"a column's name is longer than {MAX_NAME_BYTES:,} bytes"
        else:
            return bool(name)
        self._problems.add(Problem(write.line, message))
        return False

    def reads(self) -> tuple[TableRead, ...]:
        session, tracer = self._session, self._tracer
        shown = {name for name, _ in self._trace(session.shown).places} if session.shown else ()
        if untraced := list(filterfalse(tracer.seen.__contains__, session.stored)):
            tracer.trace(untraced)
        columns: dict[str, list[str]] = {name: [] for name, _ in tracer.places}
        partitions: dict[str, list[list[PartitionSet]]] = {}
        for table in session.catalog.every:
            for rows in table.reads:
                scan = rows.scan
                if rows in tracer.seen and (
                    scan.name or (scan.content.earlier and not scan.only_clears)
                ):
                    partitions.setdefault(table.final_name, []).append(scan.partitions)
        # A column that is named but goes nowhere is needed all the same.
        if untraced := list(filterfalse(tracer.seen.__contains__, session.context.mentioned)):
            tracer.trace(untraced)
        for name, column in sorted(tracer.places):
            if column and name in columns:
                columns[name].append(column)
        return tuple(
            [
                TableRead(
                    name,
                    tuple(columns[name]),
                    self._partitions(partitions.get(name, [])),
                    name in shown,
                )
                for name in sorted(columns)
            ]
        )

    def _partitions(self, uses: list[list[PartitionSet]]) -> tuple[PartitionSet, ...]:
        """What all these uses touch. One that names no partitions touches them all."""
        if not all(uses) or (sets := either(s for use in uses for s in use)) == EVERYTHING:
            return ()
        return tuple(
            tuple(
                bound._replace(unresolved=self._restore(bound.unresolved))
                if bound.unresolved
                else bound
                for bound in bounds
            )
            for bounds in sets
        )

    def problems(self) -> tuple[Problem, ...]:
        if unnamed := [table for table in self._session.catalog.every if table.name_gap]:
            self._add_unnamed(unnamed)
        ordered = sorted(self._problems)
        if len(ordered) > _MAX_PROBLEMS:
            more = f"{len(ordered) - _MAX_PROBLEMS:,} more problems are not listed"
            ordered[_MAX_PROBLEMS:] = [Problem(ordered[_MAX_PROBLEMS].line, more)]
        return tuple(
            [Problem(line, self._restore(text)[:_MAX_MESSAGE_LENGTH]) for line, text in ordered]
        )

    def _add_unnamed(self, tables: list[Table]) -> None:
        """A name with a variable in it is no problem if the table is only the script's scratch."""
        scratch = {table.name for table in tables if table.created and table.dropped}
        for table in tables:
            used = table.writes or table.created or table.reads
            matters = table.name not in scratch if table.dropped else used
            if matters and table.name_gap and table.name_gap.problem:
                self._problems.add(table.name_gap.problem)


def _changes_rows(write: Write) -> bool:
    return not write.failed and not (write.deletion and write.deletion.only_clears)
