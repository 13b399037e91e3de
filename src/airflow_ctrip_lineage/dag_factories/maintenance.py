"""The DAG that prunes the store."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG, task

from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag


def maintenance_dag(
    *,
    dry_run: bool = False,
    dag_id: str = "ctrip_lineage_maintenance",
    schedule: Any = "@daily",
    **dag_arguments: Any,
) -> DAG:
    """A DAG that does what ``ctrip-lineage prune`` does.

    :param dry_run: only count what would be removed. It is the default of the DAG's ``dry_run``
        parameter, which a manual run can set.
    :param dag_arguments: passed on to ``DAG``
    """
    dag_arguments["params"] = {"dry_run": dry_run, **(dag_arguments.get("params") or {})}
    with new_dag(dag_id, schedule, dag_arguments) as dag:
        # What a try has removed stays removed, so the next one goes on from there.
        @task(execution_timeout=timedelta(hours=6), retries=2, params=TASK_PARAMS)
        def prune(params: Any = None) -> dict[str, Any]:
            from airflow_ctrip_lineage.cli.actions.pruning import prune_store

            if not isinstance(params["dry_run"], bool):
                raise ValueError(f"dry_run must be true or false, not {params['dry_run']!r}")
            return prune_store(params["dry_run"])

        prune()
    return dag
