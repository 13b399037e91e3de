"""Hooks for DAG authors, each imported on use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airflow_ctrip_lineage.model.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from airflow_ctrip_lineage.hooks.datax import DataXHook
    from airflow_ctrip_lineage.hooks.janusgraph import JanusGraphHook
    from airflow_ctrip_lineage.hooks.lineage import LineageHook

__all__ = ["DataXHook", "JanusGraphHook", "LineageHook"]

_MODULES = {"DataXHook": "datax", "JanusGraphHook": "janusgraph", "LineageHook": "lineage"}
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
