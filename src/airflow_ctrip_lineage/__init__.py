"""Table and column lineage for Apache Airflow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airflow_ctrip_lineage.model.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from airflow_ctrip_lineage.extract.sequence import analyze_datax
    from airflow_ctrip_lineage.extract.shell.analysis import analyze_shell
    from airflow_ctrip_lineage.extract.sql import analyze_sql
    from airflow_ctrip_lineage.model.work import DataX, Shell, Sql
    from airflow_ctrip_lineage.version import __version__

__all__ = ["DataX", "Shell", "Sql", "__version__", "analyze_datax", "analyze_shell", "analyze_sql"]

_MODULES = {
    "DataX": "model.work",
    "Shell": "model.work",
    "Sql": "model.work",
    "__version__": "version",
    "analyze_datax": "extract.sequence",
    "analyze_shell": "extract.shell.analysis",
    "analyze_sql": "extract.sql",
}
# Every task imports this package, and must not pay for sqlglot.
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
