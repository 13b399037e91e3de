"""Read the DAGs that Airflow has stored, without importing any DAG file.

Of an operator, Airflow keeps its class's name and its template fields. An operator is made again
from those, so that it is rendered and captured like one from a file.
"""

from __future__ import annotations

import inspect
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from airflow import settings
from airflow.providers.common.compat.sdk import DAG, BaseOperator

from airflow_ctrip_lineage.dag_scanner.context import param_values
from airflow_ctrip_lineage.dag_scanner.forking import Heartbeat, Reader
from airflow_ctrip_lineage.dag_scanner.rendering import mapped_arguments
from airflow_ctrip_lineage.dag_scanner.tasks import scanned_dag
from airflow_ctrip_lineage.listeners.masking import Masking
from airflow_ctrip_lineage.listeners.operators import capture_for
from airflow_ctrip_lineage.listeners.scripts import describe
from airflow_ctrip_lineage.scanning.dags import SERIALIZED, DagFile
from airflow_ctrip_lineage.version_compat import attribute, is_mapped

_TRUNCATED = "Truncated. You can change this behaviour"
_TEMPLATE_SUFFIXES = (".sql", ".hql", ".sh", ".bash")
# A class that a DAG file defines cannot be imported, but has its base's template fields.
_BASES = {
    "hql": "airflow.providers.apache.hive.operators.hive.HiveOperator",
    "bash_command": "airflow.providers.standard.operators.bash.BashOperator",
    "remote_host": "airflow.providers.ssh.operators.ssh.SSHOperator",
    "hook_params": "airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator",
}


class _StoredTask:
    """A deserialized task with what capture asks of a real one."""

    def __init__(self, task: Any) -> None:
        self._task = task
        self.operator_class = _class_of(task)
        if is_mapped(task):
            expansion = getattr(task, task._expand_input_attr)
            if hasattr(expansion, "deref"):
                setattr(self, task._expand_input_attr, expansion.deref(task.dag))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._task, name)


def serialized_dags() -> dict[str, Reader]:
    from airflow.models.dag import DagModel
    from airflow.utils.session import create_session

    with create_session() as session:
        is_current = ~DagModel.is_stale if hasattr(DagModel, "is_stale") else DagModel.is_active
        dag_ids = sorted(row[0] for row in session.query(DagModel.dag_id).filter(is_current))
    if settings.engine:
        settings.engine.dispose()  # a fork must not share its connections
    _template_files()
    return {SERIALIZED + dag_id: partial(_read, dag_id) for dag_id in dag_ids}


def _read(dag_id: str, heartbeat: Heartbeat) -> DagFile:
    from airflow.models.serialized_dag import SerializedDagModel

    try:
        stored: Any = SerializedDagModel.get_dag(dag_id)
        if stored is None:
            return DagFile(SERIALIZED + dag_id)
        tasks = {task.task_id: _StoredTask(task) for task in stored.tasks}
        dag = SimpleNamespace(dag_id=dag_id, timetable=stored.timetable, task_dict=tasks)
        templates: dict[tuple[str, str], set[str]] = defaultdict(set)
        for task in tasks.values():
            for text in (value for value in _fields(task).values() if isinstance(value, str)):
                templates[dag_id, task.task_id].update(_template_files().get(text, ()))
        renderer = DAG(dag_id, schedule=None, params=param_values(stored.params))
        renderer.fileloc = stored.fileloc
        scanned = scanned_dag(dag, templates, heartbeat, _operators, renderer)
    except Exception as error:
        cause = Masking().message(describe(error).partition("\n")[0])
        return DagFile(SERIALIZED + dag_id, error=f"cannot read the serialized DAG: {cause}")
    return DagFile(SERIALIZED + dag_id, (scanned,))


@cache
def _template_files() -> dict[str, set[str]]:
    """Airflow stores a template file's text and not its name, so the name is found by the text."""
    paths: dict[str, set[str]] = defaultdict(set)
    for folder, _, names in os.walk(settings.DAGS_FOLDER):
        for path in (Path(folder, name) for name in names if name.endswith(_TEMPLATE_SUFFIXES)):
            with suppress(OSError, ValueError):
                if path.is_file() and (text := path.read_text(encoding="utf-8")):
                    paths[text].add(str(path))
    return paths


def _class_of(task: Any) -> type:
    name = task.task_type
    with suppress(Exception):
        found = getattr(import_module(task._task_module), name)
        if isinstance(found, type):
            return found
    base: type = BaseOperator
    for path in (path for field, path in _BASES.items() if field in task.template_fields):
        module, _, base_name = path.rpartition(".")
        with suppress(ImportError):
            base = getattr(import_module(module), base_name)
    return type(name, (base,), {"template_fields": tuple(task.template_fields)})


def _fields(task: Any) -> dict[str, Any]:
    given = {name: getattr(task, name, None) for name in task.template_fields}
    given |= {k: v for k, v in getattr(task, "partial_kwargs", {}).items() if k in given}
    return {name: value for name, value in given.items() if value is not None}


def _operators(task: Any) -> Iterator[Any]:
    kind = task.operator_class
    if "op_kwargs" in task.template_fields or not capture_for(object.__new__(kind)):
        # Nothing but its inlets and outlets can be known: a Python function is not stored.
        yield _made(kind, BaseOperator, task, {})
        return
    for varied in mapped_arguments(task) if is_mapped(task) else [{}]:
        fields = _fields(task) | varied
        if any(
            isinstance(value, str) and value.startswith(_TRUNCATED) for value in fields.values()
        ):
            raise ValueError("Airflow stores only the start of so long a template; use --dags")
        yield _remade(kind, task, fields)


def _remade(kind: type, task: Any, fields: Mapping[str, Any]) -> Any:
    """By the constructor of the nearest class that needs no more than the template fields."""
    for base in kind.__mro__:
        parameters = {
            name
            for cls in base.__mro__
            for name in inspect.signature(cls.__init__).parameters  # type: ignore[misc]
        }
        with suppress(Exception):
            operator = _made(kind, base, task, {k: v for k, v in fields.items() if k in parameters})
            vars(operator).update(dict.fromkeys(kind.template_fields) | vars(operator) | fields)  # type: ignore[attr-defined]
            return operator
    raise LookupError


def _made(kind: type, base: type, task: Any, arguments: Mapping[str, Any]) -> Any:
    operator = base(task_id=task.task_id, params=param_values(task.params), **arguments)
    vars(operator).update(inlets=attribute(task, "inlets") or [], outlets=task.outlets or [])
    if base is not BaseOperator or "op_kwargs" not in task.template_fields:
        object.__setattr__(operator, "__class__", kind)
    return operator
