"""The DAG that imports schemas."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG, task

from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag
from airflow_ctrip_lineage.model.names import one_or_many


def schema_import_dag(
    conn_id: str,
    databases: Sequence[str] = (),
    *,
    dag_id: str | None = None,
    schedule: Any = "@daily",
    **dag_arguments: Any,
) -> DAG:
    """A DAG that does what ``ctrip-lineage import-schemas`` does.

    :param conn_id: a Hive metastore, HiveServer2, Presto, Trino or other SQL Connection
    :param databases: names or patterns such as ``dw_*``; the default is all
    :param dag_arguments: passed on to ``DAG``
    """
    patterns = one_or_many(databases)
    dag_id = dag_id or f"ctrip_lineage_schemas_{conn_id}"
    with new_dag(dag_id, schedule, dag_arguments) as dag:

        @task(execution_timeout=timedelta(hours=6), params=TASK_PARAMS)
        def import_schemas() -> dict[str, Any]:
            from airflow_ctrip_lineage.cli.actions.schemas import import_from

            return import_from(conn_id, patterns)

        import_schemas()
    return dag
