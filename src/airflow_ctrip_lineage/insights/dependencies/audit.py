"""Compare what tasks read and write with what they wait for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

from airflow_ctrip_lineage.insights.dependencies.competing import competing_writers
from airflow_ctrip_lineage.insights.dependencies.findings import Finding, is_silenced
from airflow_ctrip_lineage.insights.dependencies.loading import load_warehouse
from airflow_ctrip_lineage.insights.dependencies.missing import missing_dependencies
from airflow_ctrip_lineage.insights.dependencies.needless import (
    dangling_waits,
    needless_dependencies,
)
from airflow_ctrip_lineage.insights.dependencies.races import races
from airflow_ctrip_lineage.insights.dependencies.unproduced import inputs_without_producer
from airflow_ctrip_lineage.insights.dependencies.waits import Waits
from airflow_ctrip_lineage.insights.dependencies.warehouse import Use, Warehouse
from airflow_ctrip_lineage.model.findings import UNCHECKED
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.names.mapping import NameMapping


def audit(
    warehouse: Warehouse, select: Collection[str] | None = None, races_days: float = 0
) -> list[Finding]:
    """The findings about the ``select``ed tasks, or all, with the races of the last few days."""
    waits = Waits(warehouse)
    jobs = warehouse.tasks.keys() if select is None else warehouse.tasks.keys() & set(select)
    found = chain(
        missing_dependencies(waits),
        races(waits, sorted(jobs), races_days) if races_days else (),
        dangling_waits(waits),
        competing_writers(waits),
        inputs_without_producer(waits),
        needless_dependencies(waits),
    )
    return _listed(warehouse, found, jobs)


def unchecked_tasks(warehouse: Warehouse, jobs: Collection[str]) -> list[str]:
    """Those that may move data, and of which we know none."""
    unknown = (job for name in jobs if (job := warehouse.tasks[name]).is_unknown)
    return sorted(job.name for job in unknown if not job.node.silences(UNCHECKED))


def task_findings(
    store: Store,
    mapping: NameMapping,
    structure: Mapping[str, Any],
    task_id: str,
    reads: Iterable[Use],
    writes: Iterable[Use] = (),
) -> list[Finding]:
    """What one task lacks, given its DAG and its reads as they are now. It need not have run.

    Only a part of the warehouse is read, which cannot show that a dependency is needless.
    """
    dag_id, reads = structure["dagId"], tuple(reads)
    name = f"{dag_id}.{task_id}"
    awaited = {
        wait["dagId"]
        for task in structure["tasks"]
        for wait in (*task.get("waitsFor", ()), *task.get("triggers", ()))
        if "dagId" in wait
    }
    stored = load_warehouse(store, mapping, {use.table for use in reads}, {dag_id, *awaited})
    warehouse = stored.replacing([structure], {name: (reads, tuple(writes))})
    waits = Waits(warehouse)
    found = chain(
        missing_dependencies(waits), competing_writers(waits), inputs_without_producer(waits)
    )
    return _listed(warehouse, found, {name})


def _listed(warehouse: Warehouse, found: Iterable[Finding], jobs: Collection[str]) -> list[Finding]:
    def concerns(finding: Finding) -> bool:
        names = (finding.task, finding.details.get("sensor"), *finding.details.get("writers", ()))
        return any(name in jobs for name in names)

    kept = {one.key: one for one in found if concerns(one) and not is_silenced(one, warehouse)}
    return [kept[key] for key in sorted(kept)]
