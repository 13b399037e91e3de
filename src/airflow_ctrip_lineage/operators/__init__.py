"""Operators for DAG authors. Each is imported on use, as most need an engine's provider."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airflow_ctrip_lineage.model.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from airflow_ctrip_lineage.operators.assets import table_asset as table_asset
    from airflow_ctrip_lineage.operators.cleanup import TableCleanupOperator as TableCleanupOperator
    from airflow_ctrip_lineage.operators.datax import DataXOperator as DataXOperator
    from airflow_ctrip_lineage.operators.hive import LineageHiveOperator as LineageHiveOperator
    from airflow_ctrip_lineage.operators.presto import (
        LineagePrestoOperator as LineagePrestoOperator,
    )
    from airflow_ctrip_lineage.operators.spark import (
        LineageSparkSqlOperator as LineageSparkSqlOperator,
    )

_MODULES = {
    "DataXOperator": "datax",
    "LineageHiveOperator": "hive",
    "LineagePrestoOperator": "presto",
    "LineageSparkSqlOperator": "spark",
    "TableCleanupOperator": "cleanup",
    "table_asset": "assets",
}
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
