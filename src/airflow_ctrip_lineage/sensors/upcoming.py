"""What a task will run later in this DAG run, from its templates as far as they render by now."""

from __future__ import annotations

import copy
import socket
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from airflow_ctrip_lineage.dag_scanner.context import param_values
from airflow_ctrip_lineage.dag_scanner.rendering import operators_of, render, replace_xcom
from airflow_ctrip_lineage.dag_scanner.unknown import Unknown, with_quoted_dates
from airflow_ctrip_lineage.insights.readiness.needs import Code
from airflow_ctrip_lineage.listeners.declared import dataset_name, declared
from airflow_ctrip_lineage.listeners.masking import Masking
from airflow_ctrip_lineage.listeners.operators import capture_for
from airflow_ctrip_lineage.listeners.scripts import OperatorScripts, describe, operator_scripts
from airflow_ctrip_lineage.listeners.shell_operators import bash_invocations
from airflow_ctrip_lineage.model.report import Dataset, QualifiedName
from airflow_ctrip_lineage.settings import Settings
from airflow_ctrip_lineage.version_compat import is_mapped


def upcoming_code(task: Any, context: Any, settings: Settings) -> list[Code]:
    """One for each map index that differs from the others."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Airflow 2 warns of each old name that a copy touches
            found = [_code(one, task, context, settings) for one in _operators(task, context)]
    except Exception as error:
        return [Code(doubt=Masking().message(f"cannot be rendered yet ({describe(error)})"))]
    return list(dict.fromkeys(found))


def _operators(task: Any, context: Any) -> Iterator[Any]:
    if is_mapped(task):
        task, name = copy.copy(task), task._expand_input_attr
        expansion = getattr(task, name)
        object.__setattr__(task, name, type(expansion)(_resolved(expansion.value, context)))
    for operator in operators_of(task):
        for field in operator.template_fields:
            vars(operator)[field] = _resolved(getattr(operator, field, None), context)
        yield operator


def _code(operator: Any, task: Any, context: Any, settings: Settings) -> Code:
    capture = capture_for(operator)
    if capture or declared(operator, "inlets"):
        render(operator, task.dag, _context_of(operator, task, context))
    found = OperatorScripts(known=False)
    if capture is not bash_invocations or isinstance(operator.bash_command, str):
        found = operator_scripts(operator, settings, now=datetime.now(timezone.utc))
    doubt = next(iter(found.problems), "runs something unknown" if found.opaque else "")
    names = filter(None, map(dataset_name, declared(operator, "inlets")))
    return Code(
        scripts=tuple(map(with_quoted_dates, found.scripts)),
        inlets=tuple(Dataset(QualifiedName(*name)) for name in names if "{" not in name[1]),
        host=socket.gethostname(),
        doubt=doubt if found.known else "is Python code",
    )


def _context_of(operator: Any, task: Any, context: Any) -> dict[str, Any]:
    """The sensor's own, as the other task would have it."""
    params = param_values(task.dag.params) | param_values(operator.params)
    params |= param_values(context["dag_run"].conf)
    instance = _Instance(context["ti"], task.task_id)
    own = {"task": operator, "inlets": operator.inlets, "outlets": operator.outlets}
    return {**context, **own, "params": params, "ti": instance, "task_instance": instance}


class _Instance:
    """An XCom that is not there yet is unknown, where Airflow would render it as ``None``."""

    def __init__(self, sensor: Any, task_id: str) -> None:
        self._sensor = sensor
        self.task_id = task_id

    def __getattr__(self, name: str) -> Any:
        if name in ("map_index", "try_number"):
            return Unknown(name=name)
        return getattr(self._sensor, name)

    def xcom_pull(self, *arguments: Any, **keywords: Any) -> Any:
        value = self._sensor.xcom_pull(*arguments, **keywords)
        return Unknown(name="xcom") if value is None or value == [] else value


def _resolved(value: Any, context: Any) -> Any:
    """With the results of the tasks that have already run. The others stay as they are."""

    def result(argument: Any) -> Any:
        with suppress(Exception):
            found = argument.resolve(context)
            if hasattr(found, "__len__") and not isinstance(found, str | Mapping):
                return list(found) or argument
            return argument if found is None else found
        return argument

    return replace_xcom(value, result)
