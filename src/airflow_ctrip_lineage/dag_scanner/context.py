"""What a template sees outside a run. A name that is not here, such as ``ds``, is unknown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from airflow.providers.common.compat.sdk import BaseHook, Variable

from airflow_ctrip_lineage.dag_scanner.unknown import Unknown
from airflow_ctrip_lineage.events.redaction import is_secret_name

_NO_DEFAULT = object()


def context_of(task: Any, dag: Any) -> dict[str, Any]:
    """As for a scheduled run, which has no ``conf``."""
    instance = SimpleNamespace(
        dag_id=dag.dag_id,
        task_id=task.task_id,
        xcom_pull=lambda *arguments, **keywords: Unknown(name="xcom"),
    )
    return {
        "dag": dag,
        "task": task,
        "ti": instance,
        "task_instance": instance,
        "dag_run": SimpleNamespace(dag_id=dag.dag_id, conf={}),
        "params": _without_secrets(param_values(dag.params) | param_values(task.params)),
        "inlets": task.inlets,
        "outlets": task.outlets,
        "macros": _macros(),
        "var": {"value": _Variables(as_json=False), "json": _Variables(as_json=True)},
        "conn": _Connections(),
    }


def param_values(params: Any) -> dict[str, Any]:
    values = {}
    for name in params or ():
        with suppress(Exception):  # it has no default
            values[name] = params[name]
    return values


def _without_secrets(value: Any) -> Any:
    """At any depth. A template takes what is left out for unknown."""
    if type(value) is dict:
        return {k: _without_secrets(v) for k, v in value.items() if not is_secret_name(str(k))}
    return list(map(_without_secrets, value)) if type(value) is list else value


def _macros() -> Any:
    with suppress(Exception):
        import_module("airflow.plugins_manager").integrate_macros_plugins()
    try:
        return import_module("airflow.sdk.execution_time.macros")
    except ImportError:
        return import_module("airflow.macros")


class _Accessor(ABC):
    """``x.name``, ``x["name"]`` and ``x.get("name")`` are the same."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.get(name)

    def __getitem__(self, name: str) -> Any:
        return self.get(name)

    @abstractmethod
    def get(self, name: str) -> Any: ...


class _Variables(_Accessor):
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def get(self, name: str, default: Any = _NO_DEFAULT) -> Any:
        if is_secret_name(name):
            return Unknown(name=name)
        try:
            return _without_secrets(Variable.get(name, deserialize_json=self._as_json))
        except Exception:
            return Unknown(name=name) if default is _NO_DEFAULT else default


class _Connections(_Accessor):
    """Only where a Connection leads. Its password and its extras stay unknown."""

    def get(self, name: str, default: Any = None) -> Any:
        try:
            found = BaseHook.get_connection(name)
        except Exception:
            return Unknown(name=name)
        fields = ("conn_id", "conn_type", "host", "port", "schema", "login")
        return SimpleNamespace(**{field: getattr(found, field) for field in fields})
