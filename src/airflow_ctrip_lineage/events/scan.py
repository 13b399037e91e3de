"""The event that says what a file or a task would run."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from airflow_ctrip_lineage.events import facets
from airflow_ctrip_lineage.events.task_events import scripts_facet
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.model.moments import format_moment
from airflow_ctrip_lineage.model.report import Consumer, Script, Task, Value

FILE_PREFIX = "file:"
DAG_FILE_PREFIX = "dag-file:"


class ScannedJob(Value, frozen=True):
    """Free of secrets. Paths are as ``stored_path`` gives them."""

    name: str
    path: str = ""
    """The file that holds it."""
    scripts: tuple[Script, ...] = ()
    problems: tuple[Problem, ...] = ()
    files: tuple[str, ...] = ()
    """The other files that it reads."""
    opaque: bool = False
    unknown_commands: tuple[str, ...] = ()
    task: Task | None = None
    inlets: tuple[tuple[str, str], ...] = ()
    outlets: tuple[tuple[str, str], ...] = ()
    sample: tuple[Script, ...] = ()
    """Its scripts on the made-up logical date that ``task`` has, if they depend on the date."""


def stored_path(path: Path | str) -> str:
    return stored_link(os.path.realpath(path))


def stored_link(path: Path | str) -> str:
    # A file's name need not be UTF-8.
    return os.fsencode(Path(path).absolute()).decode(errors="backslashreplace")


def is_below(path: str, folder: str) -> bool:
    """A folder counts as below itself."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def scan_event(
    job: ScannedJob,
    namespace: str,
    time: int,
    *,
    retracted: Sequence[str] = (),
    withdrawn: Sequence[tuple[str, str]] = (),
    doubtful: bool = False,
    gone: bool = False,
    link: str = "",
    consumer: Consumer | None = None,
    outputs: Sequence[dict[str, Any]] = (),
) -> bytes:
    """``docs/facets.schema.json`` explains the keywords. ``outputs`` are whole datasets."""
    run_facets = scripts_facet(job.scripts, (), job.opaque, job.unknown_commands)
    if task := job.task:
        run_facets |= facets.facet(
            facets.TASK,
            dagId=task.dag_id,
            taskId=task.task_id,
            runId="",
            mapIndex=-1,
            tryNumber=0,
            operator=task.operator,
            logicalDate=format_moment(task.logical_date) if task.logical_date else None,
            dagDigest=task.dag_digest or None,
        )
    scan_facet = facets.facet(
        facets.SCAN,
        path=job.path,
        retracted=list(retracted),
        files=list(job.files) or None,
        problems=[problem._asdict() for problem in job.problems] or None,
        withdrawn=[{"name": name, "aspect": aspect} for name, aspect in withdrawn] or None,
        doubtful=doubtful or None,
        gone=gone or None,
        link=link or None,
        sample=scripts_facet(job.sample)[facets.SCRIPTS]["scripts"] or None,
        consumer=to_builtins(consumer),
    )
    event = {
        **facets.envelope("RunEvent", time),
        "eventType": "COMPLETE",
        "run": {"runId": str(uuid.uuid4()), "facets": run_facets},
        "job": {"namespace": namespace, "name": job.name, "facets": scan_facet},
        "inputs": _datasets(job.inlets),
        "outputs": [*_datasets(job.outlets), *outputs],
    }
    return json.dumps(event, ensure_ascii=False).encode(errors="replace")


def _datasets(names: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
    return [{"namespace": namespace, "name": name} for namespace, name in names]
