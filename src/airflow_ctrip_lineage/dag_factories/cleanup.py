"""The DAG that cleans up temporary tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from datetime import timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG

from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag
from airflow_ctrip_lineage.model.cleanup import Policy, check_switch
from airflow_ctrip_lineage.operators.cleanup import TableCleanupOperator


def cleanup_dag(
    conn_id: str,
    patterns: str | Sequence[str],
    *,
    apply: bool = False,
    dag_id: str | None = None,
    schedule: Any = "@daily",
    **arguments: Any,
) -> DAG:
    """A DAG that plans what ``ctrip-lineage cleanup run`` would do, and with ``apply`` does it.

    :param arguments: those of ``TableCleanupOperator`` from ``exclude`` on; the rest go to ``DAG``
    """
    check_switch("apply", apply)
    shared = {f.name: arguments.pop(f.name) for f in fields(Policy) if f.name in arguments}
    shared |= {"conn_id": conn_id, "patterns": patterns, "params": TASK_PARAMS}
    shared["execution_timeout"] = timedelta(hours=6)
    with new_dag(dag_id or f"ctrip_lineage_cleanup_{conn_id}", schedule, arguments) as dag:
        plan = TableCleanupOperator(task_id="plan", **shared)
        if apply:
            TableCleanupOperator(task_id="apply", apply=True, plan=plan.output, **shared)
    return dag
