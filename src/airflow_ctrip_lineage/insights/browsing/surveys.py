"""Lists over the whole warehouse. They are the same for every reader, and may take long."""

from __future__ import annotations

from collections.abc import Sequence

from airflow_ctrip_lineage.insights.browsing.jobs import Jobs, Owner
from airflow_ctrip_lineage.insights.browsing.paging import Json
from airflow_ctrip_lineage.insights.dependencies import Finding, Warehouse, audit, load_warehouse
from airflow_ctrip_lineage.insights.tags.answers import Tags
from airflow_ctrip_lineage.insights.tags.scheme import Scheme
from airflow_ctrip_lineage.insights.timeliness.timeline import find_anomalies
from airflow_ctrip_lineage.insights.usage.batches import every_table
from airflow_ctrip_lineage.insights.usage.heat import measure_heat
from airflow_ctrip_lineage.insights.usage.unused import find_unused
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.findings import RACE_DAYS
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.names.mapping import NameMapping


def hottest(store: Store) -> list[Json]:
    return [heat.to_dict() for heat in measure_heat(store, every_table(store), moments.now())]


def verdicts(days: int, store: Store) -> list[Json]:
    found = find_unused(store, None, days, moments.now(), chains=False)
    return [use.to_dict() for use in found.tables]


def anomalies(zone: str, hours: int, store: Store) -> list[Json]:
    """The newest first."""
    now = moments.now()
    since = now - hours * 3600 * moments.SECOND
    found = find_anomalies(store, zone, sorted(every_table(store)), since, now)
    return [one.to_dict() for one in sorted(found, key=lambda one: (-one.time, *one[1:4]))]


def tagged(mapping: NameMapping, scheme: Scheme, store: Store) -> list[Json]:
    tags = Tags.stored(store, mapping, scheme)
    return [without_steps(tags.arrival_dict(arrival)) for arrival in tags.everywhere()]


def without_steps(tag: Json) -> Json:
    """They quote the expressions of several jobs."""
    return {key: value for key, value in tag.items() if key != "steps"}


def findings(mapping: NameMapping, store: Store) -> list[Json]:
    warehouse = load_warehouse(store, mapping)
    return [_finding(warehouse, one) for one in audit(warehouse, None, RACE_DAYS)]


def concerns(finding: Json, dag_id: str, task_id: str) -> bool:
    """``task_id`` may be that of a group, or empty for all."""
    return any(
        job.dag_id == dag_id and (task_id in ("", job.task_id) or job.node.is_in(task_id))
        for job in finding["concerns"]
    )


def shown_findings(jobs: Jobs, found: Sequence[Json]) -> list[Json]:
    """The evidence and the code tell how the DAG is written."""
    return [
        one | jobs.quote(_owner(one), evidence=one["evidence"], code=one["code"]) for one in found
    ]


def _owner(finding: Json) -> Owner:
    return Owner("task", finding["dag"], finding["task_id"]) if finding["dag"] else Owner("other")


def _finding(warehouse: Warehouse, finding: Finding) -> Json:
    own, details = warehouse.tasks.get(finding.task), finding.details
    names = (finding.task, details.get("sensor"), *details.get("writers", ()))
    return {
        **finding.to_dict(),
        "dag": own and own.dag_id,
        "task_id": own and own.task_id,
        "concerns": [warehouse.tasks[name] for name in names if name in warehouse.tasks],
    }
