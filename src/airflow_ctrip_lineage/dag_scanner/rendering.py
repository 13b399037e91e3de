"""From a task to the operators that its runs would have, with their templates rendered."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice, product
from typing import Any

from jinja2 import FileSystemLoader

from airflow_ctrip_lineage.dag_scanner.bash_functions import command_of
from airflow_ctrip_lineage.dag_scanner.context import context_of
from airflow_ctrip_lineage.dag_scanner.unknown import Unknown, unless_unknown
from airflow_ctrip_lineage.version_compat import class_names, is_mapped

# Airflow's own default for `max_map_length`.
_MOST_MAP_INDEXES = 1024


@contextmanager
def watching_template_files(paths: set[str]) -> Iterator[None]:
    """Adds each file that Jinja loads meanwhile."""
    get_source = FileSystemLoader.get_source

    def watched(loader: Any, environment: Any, template: str) -> Any:
        source = get_source(loader, environment, template)
        paths.add(source[1])
        return source

    FileSystemLoader.get_source = watched  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        FileSystemLoader.get_source = get_source  # type: ignore[method-assign]


def operators_of(task: Any) -> Iterator[Any]:
    """A copy of the task, or an operator for each map index that the DAG spells out."""
    if not is_mapped(task):
        yield task.prepare_for_execution()
        return
    for arguments in mapped_arguments(task):
        decorated = task._expand_input_attr == "op_kwargs_expand_input"
        yield task.unmap({"op_kwargs": arguments} if decorated else arguments)


def mapped_arguments(task: Any) -> Iterator[dict[str, Any]]:
    """What an upstream task supplies is one unknown value."""
    given = getattr(task, task._expand_input_attr).value
    if isinstance(given, Mapping):
        choices = (_choices(name, values) for name, values in given.items())
        for values in islice(product(*choices), _MOST_MAP_INDEXES):
            yield dict(zip(given, values, strict=True))
    elif isinstance(given, list | tuple) and all(isinstance(one, Mapping) for one in given):
        yield from map(dict, given)
    else:
        raise LookupError("its arguments come from another task")


def render(operator: Any, dag: Any, context: Mapping[str, Any] | None = None) -> None:
    """``context`` is that of a run. Without it, and beyond it, a run's values are unknown."""
    if operator.get_dag() is None:  # it was made again, and may look for files beside its DAG
        vars(operator)["_dag"] = dag
    context = context_of(operator, dag) if context is None else context
    environment = dag.get_template_env(force_sandboxed=True)
    environment.undefined = Unknown
    environment.call = partial(unless_unknown, environment.call)
    for name, function in list(environment.filters.items()):
        if not hasattr(function, "jinja_pass_arg"):
            environment.filters[name] = partial(unless_unknown, function)
    for field in operator.template_fields:
        vars(operator)[field] = replace_xcom(getattr(operator, field, None), _unknown_xcom)
    operator.render_template_fields(context, environment)
    if "_BashDecoratedOperator" in class_names(type(operator)):
        command = command_of(operator, context)
        # Its result is a template too, and may name a file.
        operator.bash_command = command and operator.render_template(command, context, environment)


def replace_xcom(value: Any, replacement: Callable[[Any], Any]) -> Any:
    """Each reference to another task's result, at any depth."""
    if type(value) in (list, tuple):
        return type(value)(replace_xcom(item, replacement) for item in value)
    if type(value) is dict:
        return {key: replace_xcom(item, replacement) for key, item in value.items()}
    is_xcom = {"XComArg", "MappedArgument"}.intersection(class_names(type(value)))
    return replacement(value) if is_xcom else value


def _choices(name: str, values: Any) -> list[Any]:
    if isinstance(values, Mapping):
        return list(values.items())
    return list(values) if isinstance(values, list | tuple) else [str(Unknown(name=name))]


def _unknown_xcom(argument: Any) -> str:
    return str(Unknown(name="xcom"))
