"""The tables and partitions that a task is about to read: by its code, or else by its history."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from airflow_ctrip_lineage.insights.partitions.extents import Extent, extents_of
from airflow_ctrip_lineage.insights.partitions.guessing import GuessingCatalog
from airflow_ctrip_lineage.insights.partitions.sets import keys_of
from airflow_ctrip_lineage.insights.partitions.slices import MONTH
from airflow_ctrip_lineage.insights.partitions.wording import described
from airflow_ctrip_lineage.insights.readiness.deliveries import History
from airflow_ctrip_lineage.insights.runs import by_dag_run, logical_date_of
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.facts import Access
from airflow_ctrip_lineage.model.lineage import PartitionSet
from airflow_ctrip_lineage.model.report import Dataset, Origin, Report, Script, State
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.deriving.scans import latest_scans
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Read, Written
from airflow_ctrip_lineage.writer.rules import Rules
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog

# Taken for the partition columns of a metastore table of which nothing at all is known.
_USUAL_PARTITION_COLUMNS = frozenset({"dt", "ds", "pt", "hr"})
# A partition that was further from its run than this is a fixed one, and does not move with it.
_NEAR = 2 * MONTH


class Code(NamedTuple):
    scripts: tuple[Script, ...] = ()
    inlets: tuple[Dataset, ...] = ()
    host: str = ""
    doubt: str = ""
    """Why this may not be all. It completes "the task ..."."""


class Need(NamedTuple):
    table: str
    partitions: tuple[PartitionSet, ...]
    """As the code names them. Empty for the whole table, and for what history tells."""
    extents: tuple[Extent, ...]
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.table} {described(self.partitions)}".strip()


class Needs(NamedTuple):
    reads: list[Need]
    writes: list[Need]
    note: str


def needs_of(
    store: Store, rules: Rules, job: str, codes: Sequence[Code], logical_date: int | None
) -> Needs:
    view, near = GuessingCatalog(Catalog(store), rules.mapping), logical_date or moments.now()
    reports = list(map(_as_report, codes))
    effects = list(map(view.effects, reports))
    _guess_keys(view, store, effects)
    with_partitions = list(map(view.effects, reports)) if view.guesses else effects
    read = {use.table for one in effects for use in one.reads}
    reads = _merged(
        [use for one in with_partitions for use in one.reads if use.table in read], near
    )
    reads = {table: reads.get(table) or Need(table, (), (Extent(),)) for table in sorted(read)}
    writes = _merged([use for one in effects for use in one.writes], near)

    doubts = [code.doubt for code in codes if code.doubt]
    doubts += [f"has a problem ({p.message})" for one in effects for p in one.problems]
    note = ""
    if doubts:
        remembered = list(_from_history(store, job, logical_date))
        reads |= {n.table: n for n in remembered if not reads.get(n.table, n).partitions}
        source = "history names the rest" if remembered else "no history names the rest"
        note = f"{job} {doubts[0]}, and {source} of its inputs"
    lasting = [need for table, need in sorted(reads.items()) if not table.startswith("asset://")]
    return Needs(lasting, list(writes.values()), note)


def _guess_keys(view: GuessingCatalog, store: Store, effects: Sequence[Effects]) -> None:
    used: dict[str, set[str]] = {}
    for use in (use for one in effects for use in one.reads if not use.partitions):
        used.setdefault(use.table, set()).update(use.columns)
    writes = History(store, (), used).writes
    for table, columns in used.items():
        keys = keys_of(bounds for write in writes[table] for bounds in write.partitions)
        if not keys and "://" not in table and (not view.schema(table) or _is_view(store, table)):
            keys = _USUAL_PARTITION_COLUMNS
        if named := keys & columns:
            view.guess_keys(table, named, columns)


def _is_view(store: Store, table: str) -> bool:
    return any(
        fact.write and fact.write.view for fact in shelves.TABLE_FACTS.newest(store, table, 1)
    )


def _as_report(code: Code) -> Report:
    return Report(
        "",
        moments.now(),
        origin=Origin.LISTENER,
        state=State.SUCCESS,
        host=code.host,
        scripts=code.scripts,
        inputs=code.inlets,
    )


def _merged(uses: Sequence[Read | Written | Access], near: int) -> dict[str, Need]:
    """A read of the whole table keeps the extents of the other reads beside its own."""
    by_table: dict[str, list[Read | Written | Access]] = {}
    for use in uses:
        by_table.setdefault(use.table, []).append(use)
    needs = {}
    for table, same in by_table.items():
        sets = tuple(dict.fromkeys(bounds for use in same for bounds in use.partitions or [()]))
        columns = tuple(sorted({column for use in same for column in use.columns}))
        needs[table] = Need(table, sets if all(sets) else (), (*extents_of(sets, near),), columns)
    return needs


def _from_history(store: Store, job: str, logical_date: int | None) -> Iterator[Need]:
    succeeded = [run for run in History(store, [job], ()).runs[job] if run.state is State.SUCCESS]
    if not succeeded:
        scanned = (table for scan in latest_scans(store, [job]).values() for table in scan.inputs)
        yield from (Need(table, (), (Extent(),)) for table in scanned)
        return
    runs = max(by_dag_run(succeeded).values(), key=lambda runs: runs[-1].time)
    tables, ids = {table for run in runs for table in run.inputs}, {run.run_id for run in runs}
    found = shelves.ACCESSES.read(store, tables, runs[0].time, runs[-1].time).values()
    reads = [one for uses in found for one in uses if one.run_id in ids and not one.writes]
    then = logical_date_of(runs)
    for table, need in _merged(reads, then or runs[-1].time).items():
        yield Need(table, (), tuple(_moved(one, then, logical_date) for one in need.extents))


def _moved(read: Extent, then: int | None, now: int | None) -> Extent:
    """What a run read, as many days or hours on as this run is later."""
    if then is None or now is None or read.unit in (0, MONTH) or abs(read.end - then) > _NEAR:
        return Extent()
    distance = round((now - then) / read.unit) * read.unit
    start = read.start + distance if read.start > Extent().start else read.start
    return Extent(start, read.end + distance, read.unit)
