"""Inputs that nothing is known to write."""

from __future__ import annotations

from collections.abc import Iterator

from airflow_ctrip_lineage.events.scan import FILE_PREFIX
from airflow_ctrip_lineage.insights.dependencies import wording
from airflow_ctrip_lineage.insights.dependencies.findings import Finding
from airflow_ctrip_lineage.insights.dependencies.reach import inverted, spread
from airflow_ctrip_lineage.insights.dependencies.waits import Waits
from airflow_ctrip_lineage.insights.dependencies.warehouse import Job, Warehouse
from airflow_ctrip_lineage.model.addresses import is_path
from airflow_ctrip_lineage.model.facts import Access
from airflow_ctrip_lineage.model.report import Origin
from airflow_ctrip_lineage.store import shelves

_ACCESSES_OF_A_TABLE = 200


def inputs_without_producer(waits: Waits) -> Iterator[Finding]:
    warehouse, graph = waits.warehouse, waits.graph
    databases = {_database(table) for table in warehouse.writers}
    excused = spread(inverted(graph.parents), blind_spots(waits))
    awaited = {table for job in warehouse.tasks.values() for table in job.node.waits_for_tables}
    orphans = [
        (job, use.table, table)
        for name, job in warehouse.tasks.items()
        if graph.node_of[name] not in excused and not warehouse.has_stopped(job.dag_id)
        for use in job.reads
        for table in warehouse.behind(use.table)
        if not warehouse.producers(table) and table not in awaited and not job.node.is_sensor
        # Files, and databases that no task writes to, are where data comes from.
        if "://" not in table or (not is_path(table) and _database(table) in databases)
    ]
    tables = {table for _, _, table in orphans}
    accesses = shelves.ACCESSES.newest_of(warehouse.store, tables, _ACCESSES_OF_A_TABLE)
    pasts = {table: _past_writers(warehouse, table, accesses.get(table, [])) for table in tables}
    for job, read, table in orphans:
        if (past := pasts[table]) is not None:
            use = next(use for use in job.reads if use.table == read)
            view = [f"{read} is a view of {table}"] if read != table else []
            evidence = (wording.use_in_words(job, "reads", use), *view, *past)
            message = f"{job.name} reads {table}, which no active task writes"
            yield Finding("no_producer", job.name, None, (table,), message, evidence)


def blind_spots(waits: Waits) -> set[int]:
    """The nodes behind which anything may be written or read."""
    tasks, nodes = waits.warehouse.tasks, waits.graph.node_of
    return waits.graph.unseen | {nodes[name] for name, job in tasks.items() if _is_blind(job)}


def _is_blind(job: Job) -> bool:
    if job.node.is_marker:
        return False
    return job.has_problems or not (
        job.writes or job.other_tables or (job.reads and not job.node.python)
    )


def _past_writers(warehouse: Warehouse, table: str, accesses: list[Access]) -> list[str] | None:
    """What once wrote it. None if something still does, outside Airflow or only now and then."""
    writers = dict(warehouse.other_writers.get(table, {}))
    # A write that has no source is no edge.
    for access in accesses:
        counts = access.origin is not Origin.SCAN or access.job.startswith(FILE_PREFIX)
        if counts and access.writes and access.took_effect and not access.linked:
            writers.setdefault(access.job, access.adhoc or access.job.startswith("trino:"))
    writers.update({one.job.name: False for one in warehouse.writers.get(table, ())})
    past = []
    for name, is_adhoc in sorted(writers.items()):
        job = warehouse.tasks.get(name)
        if is_adhoc:
            past.append(f"{name} wrote it in an ad-hoc query")
        elif job and warehouse.has_stopped(job.dag_id):
            last_run = wording.time_in_words(warehouse.dags[job.dag_id].last_run or 0)
            past.append(f"{name} wrote it, but its DAG has not run since {last_run}")
        elif job and job.is_housekeeping:
            past.append(f"{name} only deletes from it")
        elif job is None and _was_a_task(warehouse, name):
            past.append(f"{name} wrote it, and has been deleted")
        else:
            return None
    return past


def _was_a_task(warehouse: Warehouse, name: str) -> bool:
    splits = ((name[:i], name[i + 1 :]) for i, letter in enumerate(name) if letter == ".")
    return any(
        dag_id in warehouse.deleted_dags
        or (dag_id in warehouse.dags and task_id in warehouse.dags[dag_id].former_tasks)
        for dag_id, task_id in splits
    )


def _database(table: str) -> str:
    return table.rpartition(".")[0]
