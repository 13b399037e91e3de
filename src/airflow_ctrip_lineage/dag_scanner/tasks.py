"""A DAG's structure, and each of its tasks as a job, through the listener's own capture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from airflow_ctrip_lineage.dag_scanner.connections import stand_in_if_missing
from airflow_ctrip_lineage.dag_scanner.context import context_of
from airflow_ctrip_lineage.dag_scanner.forking import Heartbeat
from airflow_ctrip_lineage.dag_scanner.rendering import (
    operators_of,
    render,
    watching_template_files,
)
from airflow_ctrip_lineage.dag_scanner.sample_run import SampleRun, sample_run
from airflow_ctrip_lineage.dag_scanner.unknown import with_quoted_dates
from airflow_ctrip_lineage.events.scan import ScannedJob, stored_path
from airflow_ctrip_lineage.listeners.dag_digests import structure_digest
from airflow_ctrip_lineage.listeners.dag_structure import dag_structure
from airflow_ctrip_lineage.listeners.declared import dataset_name, declared
from airflow_ctrip_lineage.listeners.masking import Masking
from airflow_ctrip_lineage.listeners.operators import capture_for
from airflow_ctrip_lineage.listeners.scripts import OperatorScripts, describe, operator_scripts
from airflow_ctrip_lineage.listeners.shell_operators import bash_invocations
from airflow_ctrip_lineage.listeners.switches import airflow_settings
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.model.report import Script, Task
from airflow_ctrip_lineage.scanning.dags import ScannedDag
from airflow_ctrip_lineage.version_compat import class_names

_MOVE_NO_DATA = frozenset(
    {"EmptyOperator", "BaseSensorOperator", "TriggerDagRunOperator", "LatestOnlyOperator"}
    | {"BaseBranchOperator", "BranchMixIn", "ShortCircuitOperator", "EmailOperator"}
)

Operators = Callable[[Any], Iterable[Any]]
"""From a task to an operator for each of its map indexes, not yet rendered."""


def scanned_dag(
    dag: Any,
    templates: Mapping[tuple[str, str], set[str]],
    heartbeat: Heartbeat,
    operators: Operators = operators_of,
    renderer: Any = None,
) -> ScannedDag:
    """``templates`` are the files that each task took its text from, by DAG id and task id.

    ``renderer`` is the DAG to render with, if this one cannot.
    """
    structure = dag_structure(dag)
    digest = structure_digest(structure)
    jobs, run = [], sample_run(structure)
    for entry in structure["tasks"]:
        if not entry.get("switchedOff"):
            heartbeat()
            task = dag.task_dict[entry["taskId"]]
            files = set(templates.get((dag.dag_id, task.task_id), ()))
            with watching_template_files(files):
                job = _job(task, renderer or dag, operators)
            job = replace(job, sample=_sample(job, task, renderer or dag, operators, run))
            identity = Task(dag.dag_id, task.task_id, operator=entry["operator"], dag_digest=digest)
            identity = replace(identity, logical_date=run.logical_date)
            paths = tuple(sorted({stored_path(path) for path in (*files, *job.files)}))
            jobs.append(replace(job, task=identity, files=paths))
    return ScannedDag(digest, structure, tuple(jobs))


def _job(task: Any, dag: Any, operators: Operators) -> ScannedJob:
    parts: list[OperatorScripts] = []
    datasets: dict[str, list[tuple[str, str]]] = {"inlets": [], "outlets": []}
    try:
        for operator in operators(task):
            parts.append(_part(operator, dag))
            for side, found in datasets.items():
                found += _datasets(operator, side)
    except Exception as error:
        parts.append(_unmappable(task, error))
    problems = dict.fromkeys(problem for part in parts for problem in part.problems)
    return ScannedJob(
        f"{dag.dag_id}.{task.task_id}",
        scripts=_scripts(parts),
        problems=tuple(Problem(0, problem) for problem in problems),
        files=tuple(path for part in parts for path in part.files),
        opaque=any(part.opaque for part in parts),
        unknown_commands=tuple(dict.fromkeys(c for part in parts for c in part.unknown_commands)),
        inlets=tuple(dict.fromkeys(datasets["inlets"])),
        outlets=tuple(dict.fromkeys(datasets["outlets"])),
    )


def _scripts(parts: Iterable[OperatorScripts]) -> tuple[Script, ...]:
    indexes = dict.fromkeys(part.scripts for part in parts)
    # Map indexes run side by side, so what one overwrites or drops erases nothing of another's.
    return tuple(
        with_quoted_dates(replace(script, conditional=True) if number else script)
        for number, index in enumerate(indexes)
        for script in index
    )


def _sample(
    job: ScannedJob, task: Any, dag: Any, operators: Operators, run: SampleRun
) -> tuple[Script, ...]:
    """Its scripts with the dates of a made-up run, if they have any."""
    texts = (text for s in job.scripts for text in (s.text, *dict(s.variables).values()))
    if not any("$" in text for text in texts):
        return ()
    parts = []
    try:
        for operator in operators(task):
            render(operator, dag, context_of(operator, dag) | run.dates)
            parts.append(operator_scripts(operator, airflow_settings(), sample_time=run.start))
    except Exception:  # the task's lineage stands, with its partitions unknown
        return ()
    scripts = _scripts(parts)
    return () if scripts == job.scripts else scripts


def _part(operator: Any, dag: Any) -> OperatorScripts:
    capture = capture_for(operator)
    is_known = capture is not None
    try:
        if is_known or declared(operator, "inlets") or declared(operator, "outlets"):
            render(operator, dag)
    except Exception as error:
        if is_known:
            problem = Masking().message(f"cannot render its templates: {describe(error)}")
            return OperatorScripts(problems=(problem,), opaque=True)
    if not is_known:
        moves_no_data = _MOVE_NO_DATA.intersection(class_names(type(operator)))
        return OperatorScripts(opaque=not (moves_no_data or any(_datasets(operator, "outlets"))))
    if capture is bash_invocations and not isinstance(operator.bash_command, str):
        return OperatorScripts(opaque=True)  # as any other Python task is
    if connection_id := getattr(operator, getattr(operator, "conn_id_field", "conn_id"), None):
        stand_in_if_missing(str(connection_id))
    found = operator_scripts(operator, airflow_settings())
    return found._replace(problems=tuple(f"did not capture {one}" for one in found.problems))


def _unmappable(task: Any, error: Exception) -> OperatorScripts:
    problem = Masking().message(f"cannot tell what it runs: {describe(error)}")
    return OperatorScripts(problems=() if type(error) is LookupError else (problem,), opaque=True)


def _datasets(operator: Any, side: str) -> list[tuple[str, str]]:
    """Without those whose names only a run knows."""
    masking = Masking()
    names = filter(None, map(dataset_name, declared(operator, side)))
    return [(masking.name(space), masking.name(name)) for space, name in names if "{" not in name]
