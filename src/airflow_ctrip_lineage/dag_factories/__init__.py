"""The provider's own DAGs. A DAG file needs only to call a factory, each imported on use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airflow_ctrip_lineage.model.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from airflow_ctrip_lineage.dag_factories.anomalies import anomaly_dag
    from airflow_ctrip_lineage.dag_factories.audit import dependency_audit_dag
    from airflow_ctrip_lineage.dag_factories.cleanup import cleanup_dag
    from airflow_ctrip_lineage.dag_factories.maintenance import maintenance_dag
    from airflow_ctrip_lineage.dag_factories.schemas import schema_import_dag
    from airflow_ctrip_lineage.dag_factories.tags import tag_policy_dag
    from airflow_ctrip_lineage.dag_factories.usage import report_import_dag, usage_dag
    from airflow_ctrip_lineage.dag_factories.writer import writer_dag

__all__ = [
    "anomaly_dag",
    "cleanup_dag",
    "dependency_audit_dag",
    "maintenance_dag",
    "report_import_dag",
    "schema_import_dag",
    "tag_policy_dag",
    "usage_dag",
    "writer_dag",
]

_MODULES = {
    "anomaly_dag": "anomalies",
    "cleanup_dag": "cleanup",
    "dependency_audit_dag": "audit",
    "maintenance_dag": "maintenance",
    "report_import_dag": "usage",
    "schema_import_dag": "schemas",
    "tag_policy_dag": "tags",
    "usage_dag": "usage",
    "writer_dag": "writer",
}
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
