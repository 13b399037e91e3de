"""Combine an engine's own account of a query with our analysis of its SQL.

The engine decides which tables were touched. Its column lineage has known gaps, so a column that
we resolved without a problem stands, and the engine's edges fill in for the others.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from airflow_ctrip_lineage.model.facts import Lineage
from airflow_ctrip_lineage.model.lineage import Kind, PartitionSet, TableChange
from airflow_ctrip_lineage.model.schema import TableSchema
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Read, Written, distinct_links


def reconcile(reported: Effects, parsed: Effects) -> Effects:
    _complete_schemas(reported, parsed)
    tables = {read.table for read in reported.reads} | {write.table for write in reported.writes}
    if not tables and not reported.steps:
        # Engines name no table for DDL, and some producers name none at all.
        parsed.schemas |= reported.schemas
        parsed.stated_schemas |= reported.stated_schemas
        return parsed

    parses = {write.table: write for write in parsed.writes if write.inputs <= tables}
    steps = list(_steps(reported, parsed, parses)) if reported.steps else list(parses.values())
    reads = _reads(reported.reads, parsed.reads)
    # A MERGE or DELETE also reads its target, which Trino leaves out.
    reads += [r for r in parsed.reads if r.table in tables.difference(read.table for read in reads)]
    unresolved = any(isinstance(s, Written) and not s.lineage.columns_complete for s in steps)
    doubted = {write.table for write in parsed.writes}.difference(parses)
    return Effects(
        [*steps],
        reads,
        parsed.problems if unresolved else [],
        {t: s for t, s in parsed.schemas.items() if t in tables - doubted} | reported.schemas,
        reported.stated_schemas,
    )


def restore_inputs(reported: Effects, parsed: Effects) -> None:
    """For an engine that lists the tables of its optimized plan, as PrestoDB does.

    That plan has a view's tables in the view's place, and lacks a table whose partitions were all
    pruned.
    """
    if reported.reads or reported.steps:
        scanned, named = ({read.table for read in one.reads} for one in (reported, parsed))
        reported.reads += [read for read in parsed.reads if read.table not in scanned]
        reported.behind_views |= set() if parsed.problems else scanned - named


def _complete_schemas(reported: Effects, parsed: Effects) -> None:
    """A CREATE's text has the partition columns and comments, which some events lack."""
    for table, stated in parsed.stated_schemas.items():
        given = reported.stated_schemas.get(table)
        if given is None or [f.name for f in given.fields] != [f.name for f in stated.fields]:
            continue
        fields = tuple(
            field._replace(comment=field.comment or other.comment)
            for field, other in zip(given.fields, stated.fields, strict=True)
        )
        schema = TableSchema.of_fields(fields, len(given.partitions or stated.partitions))
        reported.schemas[table] = reported.stated_schemas[table] = schema


def _steps(
    reported: Effects, parsed: Effects, parses: dict[str, Written]
) -> Iterator[Written | TableChange]:
    # A producer that gives no lifecycle lists the table of a DROP or ALTER as a plain output.
    outputs = {write.table for write in reported.writes}
    changes = [step for step in parsed.steps if isinstance(step, TableChange)]
    if len(reported.writes) == len(reported.steps):
        yield from (change for change in changes if outputs & {change.table, change.new_name})
    only_defined = parsed.schemas.keys() - {write.table for write in parsed.writes}
    for step in reported.steps:
        if isinstance(step, Written) and step.table in parses:
            yield _combined(
                _without_inputs_of_others(step, parses, reported.behind_views), parses[step.table]
            )
        elif isinstance(step, TableChange) or step.table not in only_defined or parsed.problems:
            yield step


def _without_inputs_of_others(
    reported: Written, parses: dict[str, Written], behind_views: set[str]
) -> Written:
    """An event does not say which input fed which output, but its SQL does."""
    parsed, links = parses[reported.table], reported.lineage.links
    if not parsed.lineage.inputs_complete:
        return reported
    others = {table for write in parses.values() for table in write.inputs} - parsed.inputs
    others -= {link.source.table for link in links if link.kind is not Kind.TABLE}
    # Hive's edges pass a view by, and for us it is a node.
    if _is_whole(parsed.lineage) and not parsed.lineage.unchecked_columns:
        others |= behind_views - parsed.inputs
    kept = tuple(link for link in links if link.source.table not in others)
    return replace(reported, lineage=structs.replace(reported.lineage, links=kept))


def _reads(reported: list[Read], parsed: list[Read]) -> list[Read]:
    details = {read.table: read for read in parsed}
    return [
        replace(
            read,
            columns=read.columns or details.get(read.table, read).columns,
            # The engine lists those that were there, and the SQL says which were wanted.
            partitions=_more_exact(details.get(read.table, read).partitions, read.partitions),
        )
        for read in reported
    ]


def _more_exact(*accounts: tuple[PartitionSet, ...]) -> tuple[PartitionSet, ...]:
    """The first of those that pin down the most columns."""

    def exactness(partitions: tuple[PartitionSet, ...]) -> int:
        counts = (sum(bool(b.values or b.low or b.high) for b in bounds) for bounds in partitions)
        return min(counts, default=-1)

    return max(accounts, key=exactness)


def _combined(reported: Written, parsed: Written) -> Written:
    return replace(
        reported,
        lineage=combined_lineage(reported.lineage, parsed.lineage),
        columns=reported.columns or parsed.columns,
        partitions=_more_exact(reported.partitions, parsed.partitions),
        overwrite=parsed.overwrite or (reported.overwrite and not parsed.partitions),
        view=reported.view or parsed.view,
    )


def combined_lineage(engine: Lineage, parse: Lineage) -> Lineage:
    if not engine.columns_complete:  # it gave tables only
        links = distinct_links([*parse.links, *engine.links])
        return Lineage(
            links,
            columns_complete=parse.columns_complete,
            indirect_complete=parse.indirect_complete,
            unchecked_columns=parse.unchecked_columns,
            provisional=parse.provisional,
        )

    whole = _is_whole(parse)
    from_parse = [link for link in parse.links if not link.provisional]
    from_engine = [
        link
        for link in engine.links
        if not whole
        or link.kind is Kind.TABLE
        or link.column in parse.unchecked_columns
        or (link.kind is Kind.INDIRECT and not parse.indirect_complete)
    ]
    return Lineage(distinct_links([*from_parse, *from_engine]))


def _is_whole(parse: Lineage) -> bool:
    return parse.inputs_complete and parse.columns_complete and not parse.provisional
