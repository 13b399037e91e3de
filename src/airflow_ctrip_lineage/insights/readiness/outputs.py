"""Compare what tasks wrote in this DAG run with what is expected of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from airflow_ctrip_lineage.insights.partitions.extents import extents_of
from airflow_ctrip_lineage.insights.partitions.slices import may_overlap
from airflow_ctrip_lineage.insights.partitions.wording import described
from airflow_ctrip_lineage.insights.readiness.attempts import CheckedTask
from airflow_ctrip_lineage.insights.readiness.deliveries import Delivery, History
from airflow_ctrip_lineage.insights.readiness.verdict import Verdict
from airflow_ctrip_lineage.insights.runs import by_dag_run, merged_reports
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.facts import Access, Aspect, CatalogFact, Run
from airflow_ctrip_lineage.model.lineage import Action, PartitionSet
from airflow_ctrip_lineage.model.moments import HOUR
from airflow_ctrip_lineage.model.names import fits_any
from airflow_ctrip_lineage.model.report import Origin, Report, State
from airflow_ctrip_lineage.model.schema import TableSchema
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.deriving.scans import latest_scans
from airflow_ctrip_lineage.writer.joining.groups import resolve_together
from airflow_ctrip_lineage.writer.names.identity import Identity
from airflow_ctrip_lineage.writer.names.naming import Naming
from airflow_ctrip_lineage.writer.rules import Rules
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView

USUAL_RUNS = 7
FEWEST_RUNS = 3
# An Asset that has only a name is no table.
_NOT_DATA = "asset://*"


class Expectations(NamedTuple):
    tables: Mapping[str, PartitionSet]
    """By node. Empty leaves them to the outlets or the history."""
    ignored: Sequence[str] = ()
    follows_calendar: bool = True
    """False for a run whose ``conf`` may have chosen any partition."""
    schemas: Mapping[str, TableSchema] = {}
    """As the server has them now. Without one, an INSERT may not show its partition."""


class Output(NamedTuple):
    """A table that was written as expected, and is still to be looked at."""

    table: str
    partitions: tuple[PartitionSet, ...]
    columns: tuple[str, ...]
    rows: int | None
    """As the task reported them."""
    earlier_rows: list[int]
    seen: bool
    """False where only an outlet says that it was written."""


@dataclass(slots=True)
class _Work:
    """Of all the checked tasks together."""

    writes: dict[str, list[Access]] = field(default_factory=dict)
    on_trust: set[str] = field(default_factory=set)
    usual: set[str] = field(default_factory=set)
    allowed: set[str] = field(default_factory=set)
    may_report_more: bool = False


def check_outputs(
    store: Store,
    rules: Rules,
    runs: Mapping[CheckedTask, list[Run]],
    expectations: Expectations,
    verdict: Verdict,
) -> list[Output]:
    def counted(tables: Collection[str]) -> set[str]:
        patterns = [_NOT_DATA, *expectations.ignored]
        return {t for t in tables if not fits_any(t, patterns)}

    touched = {table for parts in runs.values() for run in parts for table in run.outputs}
    history, work = History(store, [task.job for task in runs], touched), _Work()
    catalog = _catalog(store, runs, expectations.schemas)
    for task, parts in runs.items():
        _add_writes(store, rules, catalog, history, task, parts, work)
    who = " and ".join(task.job for task in runs)
    written = counted(work.writes.keys() | work.on_trust)
    expected = set(expectations.tables) or counted(work.usual)
    if extra := _lasting(store, written - (set(expectations.tables) or work.allowed)):
        verdict.failures.append(f"{who} wrote {', '.join(extra)}, which is not among its tables")

    absent = verdict.missing if work.may_report_more else verdict.failures
    absent += [f"{who} did not write {table}" for table in sorted(expected - touched)]
    absent += [
        f"{who} did not write {table}, one of its outlets"
        for table in sorted(expected & touched - work.writes.keys() - work.on_trust)
    ]
    if not written and not expected:
        absent.append(f"{who} wrote no table")

    outputs = []
    for table in _lasting(store, written | (expected & (work.writes.keys() | work.on_trust))):
        earlier = _earlier(history, runs, table)
        writes, wanted = work.writes.get(table, []), expectations.tables.get(table, ())
        output = _output(table, writes, wanted, earlier, CatalogView(catalog).schema(table))
        if fault := _wrong_partition(runs, writes, wanted, earlier, expectations.follows_calendar):
            verdict.failures.append(f"{who} wrote {table} {fault}")
        outputs.append(output)
    return outputs


def _catalog(
    store: Store, runs: Mapping[CheckedTask, list[Run]], schemas: Mapping[str, TableSchema]
) -> Catalog:
    """The server's schemas fill the gaps, for this check only."""
    catalog = Catalog(store)
    catalog.load(schemas)
    view, time = CatalogView(catalog), min(run.time for own in runs.values() for run in own) - 1
    facts = [
        CatalogFact(table, Aspect.SCHEMA, time, "", schema)
        for table, schema in schemas.items()
        if view.schema(table) is None
    ]
    catalog.replace_run("", (), facts)
    return catalog


def _add_writes(
    store: Store,
    rules: Rules,
    catalog: Catalog,
    history: History,
    task: CheckedTask,
    runs: list[Run],
    work: _Work,
) -> None:
    reports = merged_reports(store, [run.run_id for run in runs]).values()
    declared: set[str] = set()
    for report in reports:
        if report.origin is Origin.LISTENER:
            naming, identity = Naming(rules.mapping, report.host), Identity(CatalogView(catalog))
            declared.update(identity.node(naming.dataset(one.name)) for one in report.outputs)
    for resolution in resolve_together(store, rules, catalog, [*map(_without_outlets, reports)]):
        for access in resolution.accesses:
            if access.writes and access.took_effect:
                work.writes.setdefault(access.table, []).append(access)

    own = [report for report in reports if report.origin is Origin.LISTENER]
    is_understood = task.runs_only_scripts and not any(
        report.opaque or report.problems for report in own
    )
    is_understood = is_understood and not any(run.problems for run in runs)
    if not is_understood:
        # An outlet that the engine failed to write is no longer among the run's outputs.
        work.on_trust |= declared & {t for r in runs if r.state is State.SUCCESS for t in r.outputs}
    # The engine's events travel apart from the task's, and may be the only word of a table.
    has_engine = any(run.origin is Origin.ENGINE for run in history.runs[task.job])
    work.may_report_more |= not is_understood and (has_engine or not any(r.scripts for r in own))

    if task.has_outlets:
        work.usual |= declared
        work.allowed |= declared
    else:
        _add_habits(store, history, task, runs, work)


def _add_habits(
    store: Store, history: History, task: CheckedTask, runs: list[Run], work: _Work
) -> None:
    """Most recent runs wrote the usual tables. A month-end table is allowed, but not usual."""
    earlier = [
        {table for run in parts for table in run.outputs}
        for run_id, parts in by_dag_run(history.runs[task.job]).items()
        if run_id != task.run_id and parts[-1].state is State.SUCCESS
    ]
    recent = earlier[-USUAL_RUNS:]
    times = Counter(table for tables in recent for table in tables)
    work.usual.update(table for table in times if 2 * times[table] > len(recent))
    scanned = (scan.outputs for scan in latest_scans(store, [task.job]).values())
    work.allowed.update(*earlier, *scanned)
    if not earlier:
        work.allowed.update(*(run.outputs for run in runs))


def _without_outlets(report: Report) -> Report:
    """The writer takes an outlet's word for a write. Here, that word is what is being checked."""
    if report.origin is not Origin.LISTENER:
        return report
    stated = (one for one in report.outputs if one.flows is not None or one.rows is not None)
    return replace(report, outputs=tuple(stated))


def _lasting(store: Store, tables: Collection[str]) -> list[str]:
    """Without the scratch tables that a later query has dropped or renamed."""
    facts = shelves.TABLE_FACTS.newest_of(store, tables, 1)
    changes = [fact.change for found in facts.values() for fact in found if fact.change]
    return sorted(set(tables) - {c.table for c in changes if c.action is not Action.TRUNCATE})


def _earlier(history: History, runs: Mapping[CheckedTask, list[Run]], table: str) -> list[Delivery]:
    task = next(task for task, parts in runs.items() if any(table in r.outputs for r in parts))
    return [
        delivery
        for delivery in history.deliveries(task.job, table)
        if delivery.run_id != task.run_id and delivery.state is State.SUCCESS and delivery.wrote
    ][-USUAL_RUNS:]


def _output(
    table: str,
    writes: list[Access],
    wanted: PartitionSet,
    earlier: list[Delivery],
    schema: TableSchema | None,
) -> Output:
    written = tuple(dict.fromkeys(bounds for write in writes for bounds in write.partitions))
    # Where both count the same load, the listener and the engine must not be added up.
    by_origin: Counter[Origin] = Counter()
    for write in writes:
        if write.rows is not None:
            by_origin[write.origin] += write.rows
    # Without a schema, a write's columns have the select list's names, which prove nothing.
    known = {field.name for field in schema.fields} if schema else set()
    return Output(
        table,
        partitions=(wanted,) if wanted else written,
        columns=tuple(sorted(known.intersection(c for write in writes for c in write.columns))),
        rows=max(by_origin.values(), default=None),
        earlier_rows=[delivery.rows for delivery in earlier if delivery.rows is not None],
        seen=bool(writes),
    )


def _wrong_partition(
    tasks: Collection[CheckedTask],
    writes: list[Access],
    wanted: PartitionSet,
    earlier: list[Delivery],
    follows_calendar: bool,
) -> str:
    written = tuple(dict.fromkeys(bounds for write in writes for bounds in write.partitions))
    logical_date = next(iter(tasks)).logical_date
    near = logical_date or moments.now()
    extents = extents_of(written, near)
    if wanted:
        is_met = may_overlap(written, (wanted,), near)
        return "" if is_met else f"{described(written)}, and not {described([wanted])}"
    if not follows_calendar or logical_date is None or not all(one.unit for one in extents):
        return ""
    # How far each earlier run's logical date may have been from the partition that it wrote.
    distances = [
        (delivery.logical_date - last.end, delivery.logical_date - last.start)
        for delivery in earlier
        if delivery.logical_date is not None and (last := delivery.newest_extent)
    ]
    if len(distances) < FEWEST_RUNS:
        return ""
    least, most = max(low for low, _ in distances), min(high for _, high in distances)
    # Hours in local time move when the clocks change.
    slack = HOUR if extents[0].unit <= HOUR else 0
    if least >= most or any(
        logical_date - one.end < most + slack and least - slack < logical_date - one.start
        for one in extents
    ):
        return ""
    return f"{described(written)}, which by its earlier runs is not this run's partition"
