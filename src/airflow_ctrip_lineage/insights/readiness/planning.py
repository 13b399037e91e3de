"""From what tasks are about to read to the producers that their sensor has to watch."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from airflow_ctrip_lineage.insights import dependencies
from airflow_ctrip_lineage.insights.dependencies import Use, Waits, Warehouse, load_warehouse
from airflow_ctrip_lineage.insights.dependencies.clocks import clock_of
from airflow_ctrip_lineage.insights.dependencies.structure import read_structure
from airflow_ctrip_lineage.insights.partitions.extents import extents_of
from airflow_ctrip_lineage.insights.readiness.needs import Need, Needs
from airflow_ctrip_lineage.insights.readiness.producers import Input, InputWatch, Producer
from airflow_ctrip_lineage.insights.readiness.slots import ConsumerRun, utc_offset
from airflow_ctrip_lineage.insights.readiness.verdict import Verdict
from airflow_ctrip_lineage.model.graph import Direction, When
from airflow_ctrip_lineage.model.lineage import Kind, Node, PartitionSet
from airflow_ctrip_lineage.model.moments import DAY
from airflow_ctrip_lineage.model.names import fits_any
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.names.mapping import NameMapping


class Policy(NamedTuple):
    on_no_producer: str = "auto"
    on_skipped: str = "skip"
    ignored: Sequence[str] = ()


class Position(NamedTuple):
    """Where a sensor stands in its DAG."""

    structure: Mapping[str, Any]
    later_task_ids: Collection[str]
    """Those downstream of it, which cannot run while it waits."""
    later_writes: Callable[[], Collection[str]] = frozenset
    """The tables in their code. It takes a while, so it is asked only where it matters."""


def consumer_run(
    structure: Mapping[str, Any], run_id: str, logical_date: int | None, start: int, end: int
) -> ConsumerRun:
    """``start`` and ``end`` are of the data interval, or both when the run was triggered."""
    read = read_structure(structure)
    clock = read and clock_of(read.schedule, logical_date)
    period = end - start
    if not period:  # as for any cron schedule on Airflow 3
        last = clock and clock.before(end + 1).start
        period = last - clock.before(last).start if clock and last else DAY
    offset = utc_offset(clock, end) if clock else 0
    return ConsumerRun(structure["dagId"], run_id, logical_date, end, period, offset)


def recommendations(
    store: Store,
    mapping: NameMapping,
    structure: Mapping[str, Any],
    needs: Mapping[str, Needs],
    run: ConsumerRun,
) -> list[dependencies.Finding]:
    """``needs`` go by task id."""
    date = run.logical_date or run.due
    return [
        finding
        for task_id, own in needs.items()
        for finding in dependencies.task_findings(
            store, mapping, structure, task_id, _uses(own.reads, date), _uses(own.writes, date)
        )
    ]


def plan(
    store: Store,
    mapping: NameMapping,
    position: Position,
    needs: Mapping[str, Needs],
    run: ConsumerRun,
    policy: Policy,
    verdict: Verdict,
) -> InputWatch:
    tables = {need.table for own in needs.values() for need in own.reads}
    warehouse = load_warehouse(store, mapping, tables, {run.dag_id}).replacing([position.structure])
    planner = _Planner(warehouse, position, run, policy, verdict)
    inputs = [
        one
        for task_id, own in needs.items()
        for one in planner.inputs(f"{run.dag_id}.{task_id}", own)
    ]
    return InputWatch(run, tuple(dict.fromkeys(inputs)), policy.on_skipped)


class _Planner:
    def __init__(
        self,
        warehouse: Warehouse,
        position: Position,
        run: ConsumerRun,
        policy: Policy,
        verdict: Verdict,
    ) -> None:
        self._warehouse = warehouse
        self._waits = Waits(warehouse)
        self._position = position
        self._run = run
        self._policy = policy
        self._verdict = verdict

    def inputs(self, job: str, needs: Needs) -> Iterator[Input]:
        for read in needs.reads:
            for need in () if self._is_ignored(read.table) else self._behind_views(read):
                if self._is_ignored(need.table):
                    continue
                label = str(need) + (f" (behind {read.table})" if need.table != read.table else "")
                writers = self._warehouse.producers(need.table)
                awaited = [one for one in writers if self._is_awaited(job, needs, need, one)]
                if awaited or (not writers and self._waits_for_anyone(need, label, needs)):
                    producers = {one.job.name: self._producer(one) for one in awaited}
                    yield Input(need.table, label, need.extents, tuple(producers.values()))

    def _is_ignored(self, table: str) -> bool:
        return fits_any(table, self._policy.ignored)

    def _behind_views(self, need: Need) -> Iterator[Need]:
        for table in self._warehouse.behind(need.table):
            if table == need.table:
                yield need
            else:
                sets = [self._carried(need.table, bounds, table) for bounds in need.partitions]
                partitions = tuple(sets) if all(sets) else ()
                yield Need(table, partitions, tuple(extents_of(partitions, self._run.due)))

    def _carried(self, view: str, bounds: PartitionSet, table: str) -> PartitionSet:
        """The bounds on those of the view's columns that come from the table unchanged."""
        store, carried = self._warehouse.store, []
        for bound in bounds:
            nodes = seen = {Node(view, bound.column)}
            while inside := [node for node in nodes if node.table in self._warehouse.views]:
                edges = store.edges(inside, Direction.UPSTREAM, When.now())
                nodes = {edge.source for edge in edges if edge.kind is Kind.IDENTITY} - seen
                seen = seen | nodes
            carried += [bound._replace(column=n.column) for n in sorted(seen) if n.table == table]
        return tuple(carried)

    def _is_awaited(
        self, job: str, needs: Needs, need: Need, writer: dependencies.Producer
    ) -> bool:
        other = writer.job
        if other.dag_id == self._run.dag_id:
            is_later = other.name == job or other.task_id in self._position.later_task_ids
            if is_later or self._waits.waits_for(job, other.name):
                return False
        # Two tasks that each update a table in place would wait for each other.
        if all(
            any(use.table == need.table for use in uses) for uses in (needs.writes, other.reads)
        ):
            return False
        if self._waits.waits_for(other.name, job) and not self._awaits_earlier_run(other.name, job):
            self._verdict.notes.append(
                f"{need}: not waiting for {other.name}, which waits for {job}"
            )
            return False
        return True

    def _awaits_earlier_run(self, job: str, upstream: str) -> bool:
        near = self._run.period // 2
        distance = self._waits.distance(job, upstream, near)
        return distance is not None and distance >= near

    def _producer(self, writer: dependencies.Producer) -> Producer:
        job, use, warehouse = writer.job, writer.use, self._warehouse
        dag, date = warehouse.dags[job.dag_id], use.logical_date
        is_manual = warehouse.is_run_by_hand(job.dag_id)
        of_constants = not job.reads and bool(use.columns)
        is_seed = is_manual and of_constants and not warehouse.is_run_by_hand(self._run.dag_id)
        return Producer(
            job.dag_id,
            job.task_id,
            dag.clock,
            is_manual=is_manual,
            runs_once=is_seed or dag.structure.schedule.runs_once,
            overwrites=use.overwrites,
            sample=(date, tuple(extents_of(use.partitions, date))) if date else None,
        )

    def _waits_for_anyone(self, need: Need, label: str, needs: Needs) -> bool:
        """Applies the policy for an input that no task is known to write."""
        policy = self._policy.on_no_producer
        if any(write.table == need.table for write in needs.writes):
            return False
        waits = policy == "wait" or (policy == "auto" and _is_fresh(need, needs.writes))
        if (waits or policy == "fail") and need.table in self._position.later_writes():
            return False
        if not waits:
            reasons = self._verdict.failures if policy == "fail" else self._verdict.notes
            reasons.append(f"{label} has no known producer")
        return waits


def _is_fresh(need: Need, writes: Sequence[Need]) -> bool:
    """A dated partition, unless it is older than what the task writes, as yesterday's is."""
    own = [extent.start for write in writes for extent in write.extents if extent.unit]
    return any(one.unit and (not own or one.end > min(own)) for one in need.extents)


def _uses(needs: Sequence[Need], date: int) -> list[Use]:
    return [Use(need.table, need.partitions, date, need.columns) for need in needs]
