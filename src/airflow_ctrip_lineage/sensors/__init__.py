"""Sensors for DAG authors. Each is imported on use, so that reading a DAG's shape loads neither."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airflow_ctrip_lineage.model.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from airflow_ctrip_lineage.sensors.output_table import OutputTableSensor as OutputTableSensor
    from airflow_ctrip_lineage.sensors.upstream_dependency import (
        UpstreamDependencySensor as UpstreamDependencySensor,
    )

_MODULES = {"OutputTableSensor": "output_table", "UpstreamDependencySensor": "upstream_dependency"}
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
