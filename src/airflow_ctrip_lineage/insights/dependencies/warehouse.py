"""The DAGs as they are now, with what each task reads and writes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from airflow_ctrip_lineage.insights.dependencies.clocks import Clock, clock_of
from airflow_ctrip_lineage.insights.dependencies.structure import (
    Structure,
    TaskNode,
    read_structure,
)
from airflow_ctrip_lineage.insights.partitions.slices import EVERYTHING, Slice, slices_of
from airflow_ctrip_lineage.insights.runs import merged_reports
from airflow_ctrip_lineage.model.lineage import PartitionSet
from airflow_ctrip_lineage.model.moments import DAY, HOUR, now
from airflow_ctrip_lineage.model.report import Report
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.names.mapping import NameMapping

_SHORTEST_SILENCE = 7 * DAY


class Use(NamedTuple):
    """A read or a write of a table, by the run of ``logical_date``."""

    table: str
    partitions: tuple[PartitionSet, ...] = ()
    logical_date: int | None = None
    columns: tuple[str, ...] = ()
    overwrites: bool = False
    """It replaces the whole table."""

    @property
    def date(self) -> int:
        """A run with no logical date can only go by the clock."""
        return now() // HOUR * HOUR if self.logical_date is None else self.logical_date

    @property
    def slices(self) -> tuple[Slice, ...]:
        if not self.partitions:
            return EVERYTHING
        return slices_of(self.partitions, self.date)


@dataclass(frozen=True, slots=True)
class Job:
    dag_id: str
    node: TaskNode
    reads: tuple[Use, ...] = ()
    writes: tuple[Use, ...] = ()
    other_tables: frozenset[str] = frozenset()
    """Those that it touches only now and then, or only to define a view."""
    logical_date: int | None = None
    scanned: bool = False
    """Its uses are from a scan, whose dates are made up."""
    run_ids: tuple[str, ...] = ()
    """Those of the reports that its uses are from."""
    has_problems: bool = False

    @property
    def task_id(self) -> str:
        return self.node.task_id

    @property
    def name(self) -> str:
        return f"{self.dag_id}.{self.node.task_id}"

    @property
    def is_unknown(self) -> bool:
        """It may move data, and we have seen none of it."""
        if self.node.is_marker or self.reads or self.writes or self.other_tables:
            return False
        return self.node.python or self.has_problems or not self.run_ids

    @property
    def is_housekeeping(self) -> bool:
        """It deletes from tables or compacts them, and brings in nothing."""
        return (
            bool(self.writes)
            and not any(use.columns for use in self.writes)
            and {use.table for use in self.reads} == {use.table for use in self.writes}
        )


@dataclass(frozen=True, slots=True)
class Dag:
    structure: Structure
    clock: Clock | None
    last_run: int | None = None
    last_scan: int | None = None
    former_tasks: frozenset[str] = frozenset()


class Producer(NamedTuple):
    job: Job
    use: Use


@dataclass(frozen=True)
class Warehouse:
    store: Store
    dags: dict[str, Dag] = field(default_factory=dict)
    tasks: dict[str, Job] = field(default_factory=dict)
    views: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What each view selects from."""
    other_writers: dict[str, dict[str, bool]] = field(default_factory=dict)
    """For a table, every job with an edge into it, and whether it is an ad-hoc query."""
    deleted_dags: frozenset[str] = frozenset()
    mapping: NameMapping = field(default_factory=NameMapping)
    """For reading a task's code again."""
    _producers: dict[str, list[Producer]] = field(default_factory=dict, init=False, repr=False)

    def producers(self, table: str) -> list[Producer]:
        """The tasks that keep it up to date, or for a view the tables behind it."""
        if table not in self._producers:
            bases = self.behind(table)
            self._producers[table] = [one for base in bases for one in self._active(base)]
        return self._producers[table]

    def behind(self, table: str) -> list[str]:
        """The table itself, or the tables that a view comes down to."""
        seen, frontier = {table}, [table]
        while frontier:
            sources = [name for name in self.views.get(frontier.pop(), ()) if name not in seen]
            seen.update(sources)
            frontier += sources
        return sorted(name for name in seen if name not in self.views)

    @cached_property
    def writers(self) -> Mapping[str, list[Producer]]:
        """Every task that writes a table, active or not."""
        found = defaultdict(list)
        for job in self.tasks.values():
            for use in job.writes:
                found[use.table].append(Producer(job, use))
        return dict(found)

    @cached_property
    def latest_run(self) -> int:
        """Stands for the present, so that a store that is behind makes no DAG look stopped."""
        return max((dag.last_run or 0 for dag in self.dags.values()), default=0)

    def has_stopped(self, dag_id: str) -> bool:
        """It is paused or deleted, for all that its runs show, and no scan has seen it since."""
        dag = self.dags[dag_id]
        if not dag.clock or dag.last_run is None:
            return False
        silence = max(3 * dag.clock.period, _SHORTEST_SILENCE)
        return max(dag.last_run, dag.last_scan or 0) + silence < self.latest_run

    def is_run_by_hand(self, dag_id: str) -> bool:
        return self.dags[dag_id].structure.schedule.is_manual and dag_id not in self._triggered

    @cached_property
    def _triggered(self) -> set[str]:
        return {target.dag_id for job in self.tasks.values() for target in job.node.triggers}

    def reports(self, jobs: Iterable[Job]) -> dict[str, list[Report]]:
        """What each of them was seen to run. These are large, so ask for few."""
        listed = list(jobs)
        found = merged_reports(self.store, {id_ for job in listed for id_ in job.run_ids})
        return {job.name: [found[id_] for id_ in job.run_ids if id_ in found] for job in listed}

    def replacing(
        self,
        structures: Iterable[Mapping[str, Any]] = (),
        uses: Mapping[str, tuple[Collection[Use], Collection[Use]]] | None = None,
    ) -> Warehouse:
        """As it would be with these DAG structures, and these reads and writes of some tasks."""
        dags, tasks = dict(self.dags), dict(self.tasks)
        for structure in filter(None, map(read_structure, structures)):
            dag_id, before = structure.dag_id, dags.get(structure.dag_id)
            for node in before.structure.tasks if before else ():
                tasks.pop(f"{dag_id}.{node.task_id}", None)
            dags[dag_id] = Dag(structure, clock_of(structure.schedule))
            for node in structure.tasks:
                name = f"{dag_id}.{node.task_id}"
                tasks[name] = replace(self.tasks.get(name) or Job(dag_id, node), node=node)
        for name, (reads, writes) in (uses or {}).items():
            job = tasks[name]
            tasks[name] = replace(
                job, reads=tuple(reads), writes=tuple(writes) or job.writes, scanned=False
            )
        return replace(self, dags=dags, tasks=tasks)

    def _active(self, table: str) -> Iterator[Producer]:
        writers = [
            writer
            for writer in self.writers.get(table, ())
            if not writer.job.is_housekeeping and not self.has_stopped(writer.job.dag_id)
        ]
        dags = [self.dags[writer.job.dag_id] for writer in writers]
        newest = max((dag.last_run or 0 for dag in dags if dag.clock), default=0)
        for writer, dag in zip(writers, dags, strict=True):
            # It has missed two runs while another DAG went on writing the table.
            superseded = dag.clock and dag.last_run and _overdue(dag.clock, dag.last_run) < newest
            if not superseded:
                yield writer


def _overdue(clock: Clock, last_run: int) -> int:
    return clock.after(clock.after(last_run).start).start + max(clock.period // 2, DAY // 2)
