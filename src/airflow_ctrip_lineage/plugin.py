"""The Airflow plugin. Every Airflow process imports this module, so it stays light."""

from __future__ import annotations

import logging
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from airflow.providers.common.compat.sdk import AirflowPlugin, conf

from airflow_ctrip_lineage.listeners.switches import airflow_settings, is_enabled

_PREFIX = "/ctrip-lineage"
_VIEWS = {
    "nav": ("lineage", ""),
    "dag": ("dag-lineage", "?dag={DAG_ID}"),
    "task": ("task-lineage", "?dag={DAG_ID}&task={TASK_ID}"),
    "task_instance": ("task-instance-lineage", "?dag={DAG_ID}&task={TASK_ID}"),
}


def _listeners() -> list[object]:
    if not is_enabled():
        return []
    from airflow_ctrip_lineage.listeners.listener import LineageListener

    return [LineageListener()]


class LineagePlugin(AirflowPlugin):
    name = "ctrip_lineage"
    listeners = _listeners()

    @cached_property
    def external_views(self) -> list[Any]:  # type: ignore[override]
        """The menu item and the tabs, from Airflow 3.1 on."""
        root = urlsplit(conf.get("api", "base_url", fallback="") or "").path.rstrip("/") + _PREFIX
        icons = {
            "icon": f"{root}/static/icon.svg",
            "icon_dark_mode": f"{root}/static/icon-dark.svg",
        }
        return [
            {"name": "Lineage", "destination": place, "url_route": route, "href": f"{root}/{query}"}
            | icons
            | ({"nav_top_level": True} if place == "nav" else {})
            for place, (route, query) in _VIEWS.items()
        ]

    @cached_property
    def fastapi_apps(self) -> list[Any]:  # type: ignore[override]
        """A property, so that only Airflow 3's API server, which asks for it, loads FastAPI."""
        try:
            from airflow_ctrip_lineage.plugin_access import AirflowAccess
            from airflow_ctrip_lineage.web.app import create_app

            app = create_app(airflow_settings(), AirflowAccess(), catches_up=True)
        except Exception as error:
            # It would keep the API server from starting. Its text may quote a secret's command.
            cause = type(error).__name__
            logging.getLogger(__name__).error("Lineage has no page, API or endpoint: %s", cause)
            return []
        return [{"name": "Ctrip Lineage", "url_prefix": _PREFIX, "app": app}]

    @cached_property
    def fastapi_root_middlewares(self) -> list[Any]:  # type: ignore[override]
        if not self.fastapi_apps:
            return []
        from airflow_ctrip_lineage.web.redirect import AddSlash

        return [{"name": "Ctrip Lineage", "middleware": AddSlash, "kwargs": {"prefix": _PREFIX}}]
