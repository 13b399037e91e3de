"""What the provider's own DAGs have in common."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from airflow.providers.common.compat.sdk import DAG

from airflow_ctrip_lineage.listeners.switches import TASK_SWITCH
from airflow_ctrip_lineage.listeners.task_roles import SILENCE
from airflow_ctrip_lineage.model.findings import UNCHECKED

TASK_PARAMS = {TASK_SWITCH: False, SILENCE: UNCHECKED}
"""Our tasks move none of the users' data, so they send no lineage, and no audit misses it."""


def new_dag(dag_id: str, schedule: Any, dag_arguments: Mapping[str, Any]) -> DAG:
    defaults: dict[str, Any] = {
        "start_date": datetime(2025, 1, 1, tzinfo=timezone.utc),
        "catchup": False,
        "max_active_runs": 1,
        "tags": ["ctrip-lineage"],
    }
    return DAG(dag_id, schedule=schedule, **{**defaults, **dag_arguments})
