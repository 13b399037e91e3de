"""Read a ``Warehouse`` from a store, in a few batches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from airflow_ctrip_lineage.insights.dependencies.clocks import clock_of
from airflow_ctrip_lineage.insights.dependencies.structure import (
    Structure,
    stored_structure,
)
from airflow_ctrip_lineage.insights.dependencies.typical_runs import (
    latest_runs,
    recency,
    typical_runs,
    uses_of,
)
from airflow_ctrip_lineage.insights.dependencies.warehouse import Dag, Job, Warehouse
from airflow_ctrip_lineage.insights.runs import SCHEDULED
from airflow_ctrip_lineage.model.facts import Run, Scan
from airflow_ctrip_lineage.model.graph import Direction, Label, When
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.model.report import DagStructure, Origin
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.deriving.scans import latest_scans
from airflow_ctrip_lineage.writer.names.mapping import NameMapping

_FACTS_OF_A_TABLE = 4
_ACCESSES_OF_A_TABLE = 200

Versions = dict[str, Structure]
"""One DAG's structures, by digest."""


def load_warehouse(
    store: Store,
    mapping: NameMapping,
    tables: Collection[str] | None = None,
    dag_ids: Collection[str] | None = None,
) -> Warehouse:
    """Everything, or only these DAGs, the writers of these tables, and what those wait for."""
    loader = _Loader(store)
    if tables is None and dag_ids is None:
        loader.add_dags(loader.every_dag())
    else:
        wanted = {*(dag_ids or ()), *loader.dags_writing(tables or ())}
        while wanted:
            wanted = loader.awaited_by(loader.add_dags(loader.versions_of(wanted))) - loader.asked
    return replace(loader.warehouse(), mapping=mapping)


def load_dag(store: Store, dag_id: str) -> Warehouse:
    """One DAG, without those that it waits for."""
    loader = _Loader(store)
    loader.add_dags(loader.versions_of([dag_id]))
    return loader.warehouse()


class _Loader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._dags: dict[str, Dag] = {}
        self._tasks: dict[str, Job] = {}
        self._deleted: set[str] = set()
        self._every_dag: dict[str, Versions] | None = None
        self._tables: set[str] = set()
        self._views: dict[str, tuple[str, ...]] = {}
        self._writers: dict[str, dict[str, bool]] = defaultdict(dict)
        self._flows: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self._overwritten: set[tuple[str, str]] = set()
        self.asked: set[str] = set()

    def every_dag(self) -> dict[str, Versions]:
        if self._every_dag is None:
            self._every_dag = _by_dag(stored for _, stored in shelves.DAGS.items(self._store))
        return self._every_dag

    def versions_of(self, dag_ids: Collection[str]) -> dict[str, Versions]:
        self.asked.update(dag_ids)
        found = shelves.DAGS.read(self._store, dag_ids)
        return _by_dag(stored for versions in found.values() for stored in versions)

    def add_dags(self, dags: dict[str, Versions]) -> list[Dag]:
        names = {
            dag_id: {f"{dag_id}.{node.task_id}" for one in versions.values() for node in one.tasks}
            for dag_id, versions in dags.items()
        }
        every_name = [name for jobs in names.values() for name in jobs]
        runs, scans = latest_runs(self._store, every_name), latest_scans(self._store, every_name)
        added = []
        for dag_id, versions in sorted(dags.items()):
            own_runs = [run for name in names[dag_id] for run in runs.get(name, ())]
            own_scans = [scans[name] for name in names[dag_id] if name in scans]
            if dag := _current(versions, own_runs, own_scans):
                added.append(dag)
                self._dags[dag_id] = dag
            else:
                self._deleted.add(dag_id)
        jobs = [Job(dag.structure.dag_id, node) for dag in added for node in dag.structure.tasks]
        typical = typical_runs({job.name: runs.get(job.name, []) for job in jobs})
        jobs = list(uses_of(self._store, jobs, typical))
        self._tasks.update({job.name: job for job in jobs})
        self._add_tables(use.table for job in jobs for use in (*job.reads, *job.writes))
        return added

    def dags_writing(self, tables: Collection[str]) -> set[str]:
        self._add_tables(tables)
        bases = {
            base for t in tables for base in Warehouse(self._store, views=self._views).behind(t)
        }
        # A write of constants, or of a file that nobody declared, is no edge.
        recent = shelves.ACCESSES.newest_of(self._store, bases, _ACCESSES_OF_A_TABLE)
        jobs = {access.job for accesses in recent.values() for access in accesses if access.writes}
        jobs.update(job for base in bases for job in self._writers.get(base, ()))
        # Both ids may hold dots, so any of them may be the one between the two.
        return {job[:index] for job in jobs for index, letter in enumerate(job) if letter == "."}

    def awaited_by(self, dags: list[Dag]) -> set[str]:
        nodes = [(dag.structure.dag_id, node) for dag in dags for node in dag.structure.tasks]
        found = {target.dag_id for _, n in nodes for target in n.waits_for}
        found.update(target.dag_id for _, n in nodes for target in n.triggers if target.waits)
        tables = {table for _, node in nodes for table in node.waits_for_tables}
        for dag_id, node in nodes:
            for task_id in node.waits_for_inputs.task_ids if node.waits_for_inputs else ():
                if job := self._tasks.get(f"{dag_id}.{task_id}"):
                    tables.update(use.table for use in job.reads)
        if any(not dag.clock for dag in dags):
            found.update(self._starters())
        return found | self.dags_writing(tables)

    def warehouse(self) -> Warehouse:
        tasks = {name: self._with_tables(job) for name, job in sorted(self._tasks.items())}
        writers, deleted = dict(self._writers), frozenset(self._deleted)
        return Warehouse(self._store, self._dags, tasks, self._views, writers, deleted)

    def _starters(self) -> Iterator[str]:
        """The DAGs that may start others."""
        for dag_id, versions in self.every_dag().items():
            nodes = (node for structure in versions.values() for node in structure.tasks)
            if any(node.triggers or node.outlets or node.publishes for node in nodes):
                yield dag_id

    def _add_tables(self, tables: Iterable[str]) -> None:
        new = set(tables) - self._tables
        while new:
            self._tables |= new
            views = set()
            for table, facts in shelves.TABLE_FACTS.newest_of(
                self._store, new, _FACTS_OF_A_TABLE
            ).items():
                in_order = sorted(facts, key=lambda fact: fact.time)
                writes = [(f.job, f.write) for f in in_order if f.write and f.table == table]
                self._overwritten.update((job, table) for job, write in writes if write.overwrite)
                if writes and writes[-1][1].view:
                    views.add(table)
            sources: dict[str, set[str]] = defaultdict(set)
            for edge in self._store.edges(list(map(Node, new)), Direction.UPSTREAM, When.now()):
                source, target = edge.source.table, edge.target.table
                sources[target].add(source)
                self._writers[target][edge.job] = edge.label is Label.WRITE_TTL
                self._flows[edge.job].add((source, target))
            self._views.update({view: tuple(sorted(sources[view])) for view in views})
            new = {source for view in views for source in sources[view]} - self._tables

    def _with_tables(self, job: Job) -> Job:
        """Defining a view neither reads nor writes any data."""
        name, flows = job.name, self._flows.get(job.name, set())
        defining = {source for source, target in flows if target in self._views}
        defining -= {source for source, target in flows if target not in self._views}
        reads = tuple(use for use in job.reads if use.table not in defining)
        writes = tuple(
            use._replace(overwrites=True) if (name, use.table) in self._overwritten else use
            for use in job.writes
            if use.table not in self._views
        )
        others = job.other_tables.union(*flows) - {use.table for use in (*reads, *writes)}
        return replace(job, reads=reads, writes=writes, other_tables=others)


def _by_dag(stored: Iterable[DagStructure]) -> dict[str, Versions]:
    found: dict[str, Versions] = defaultdict(dict)
    for one in stored:
        if structure := stored_structure(one):
            found[one.dag_id][one.digest] = structure
    return found


def _current(versions: Versions, runs: list[Run], scans: list[Scan]) -> Dag | None:
    """Structures have no date, so the latest run or scan says which one holds. None if deleted."""
    real = [run for run in runs if run.origin is not Origin.SCAN]
    last_run = max((run.time for run in real), default=None)
    last_scan = max((scan.time for scan in scans if not scan.gone), default=None)
    if scans and last_scan is None and max(scan.time for scan in scans) > (last_run or 0):
        return None
    named = [run for run in runs if run.task and run.task.dag_digest in versions]
    witnesses = [
        max((run for run in named if run.origin is not Origin.SCAN), key=recency, default=None),
        max((run for run in named if run.origin is Origin.SCAN), key=recency, default=None),
    ]
    witness = max(filter(None, witnesses), key=lambda run: run.time, default=None)
    structure = versions[witness.task.dag_digest if witness and witness.task else max(versions)]
    scheduled = [r for r in real if r.task and r.task.dag_run_id.startswith(SCHEDULED)]
    latest = max(scheduled, key=recency, default=None)
    clock = clock_of(
        structure.schedule, latest.task.logical_date if latest and latest.task else None
    )
    former = {node.task_id for one in versions.values() for node in one.tasks}
    former -= {node.task_id for node in structure.tasks}
    return Dag(structure, clock, last_run, last_scan, frozenset(former))
