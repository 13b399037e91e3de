"""Build the OpenLineage events of a task attempt and of a DAG, as plain JSON."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from airflow_ctrip_lineage.events import facets
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.limits import MAX_EVENT_BYTES, MIB

if TYPE_CHECKING:
    from airflow_ctrip_lineage.model.report import Script

# The names under which an attempt's identity reaches the engines.
IDENTITY_IN_ENVIRONMENT = "CTRIP_LINEAGE_TASK"
IDENTITY_IN_HIVE = "ctrip_lineage_task"
IDENTITY_IN_SPARK = "spark.ctripLineage.task"

_EVENT_TYPES = {"started": "START", "success": "COMPLETE", "failed": "FAIL", "skipped": "ABORT"}


class Attempt(NamedTuple):
    """One try of one task instance. Times are ISO 8601."""

    dag_id: str
    task_id: str
    run_id: str
    map_index: int
    try_number: int
    operator: str
    host: str | None
    start_time: str
    logical_date: str | None
    data_interval_start: str | None
    data_interval_end: str | None
    incarnation: str = ""
    """Tells it from the same try of an earlier DAG run that had the same id."""
    provider_run_id: str | None = None
    provider_namespace: str | None = None

    def lineage_run_id(self, namespace: str) -> str:
        """Derived from the attempt's identity, so that each of its processes arrives at it."""
        ids = [namespace, self.dag_id, self.run_id, self.task_id, self.map_index, self.try_number]
        return str(uuid.uuid5(uuid.NAMESPACE_URL, json.dumps([*ids, self.incarnation])))

    def identity(self, namespace: str) -> str:
        """For an engine to hand back. Nothing in it means anything to a shell or to SQL."""
        ids = [namespace, self.dag_id, self.task_id, self.run_id, self.map_index, self.try_number]
        return "/".join(quote(str(part), safe="") for part in ids).replace("--", "-%2D")


class CapturedScript(NamedTuple):
    text: str
    dialect: str | None = None
    namespace: str | None = None
    connection_id: str | None = None
    database: str | None = None
    variables: Mapping[str, str] = MappingProxyType({})
    succeeded: bool | None = None
    language: str = "sql"
    files: Mapping[str, str] = MappingProxyType({})
    line: int | None = None
    text_line: int | None = None
    conditional: bool | None = None
    rows: int | None = None
    rows_read: int | None = None

    # The model's `Script` has the same fields, but tasks that run plain SQL never import it.
    @classmethod
    def of_model(cls, script: Script) -> CapturedScript:
        fields = {name: getattr(script, name) for name in cls._fields}
        for name in fields.keys() - {"text", "succeeded", "rows", "rows_read"}:
            fields[name] = fields[name] or None
        fields.update(variables=dict(script.variables), files=dict(script.files))
        return cls(**fields)

    def to_model(self) -> Script:
        from airflow_ctrip_lineage.model.report import Script

        fields = {name: value for name, value in self._asdict().items() if value is not None}
        fields.update(variables=tuple(self.variables.items()), files=tuple(self.files.items()))
        return Script(**fields)


class Findings(NamedTuple):
    """What one event says that the attempt did, with secrets already removed."""

    scripts: Sequence[CapturedScript] = ()
    problems: Sequence[str] = ()
    inputs: Sequence[dict[str, Any]] = ()
    outputs: Sequence[dict[str, Any]] = ()
    error: str | None = None
    opaque: bool = False
    unknown_commands: Sequence[str] = ()


class EventTooLargeError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"the event is over the limit of {MAX_EVENT_BYTES // MIB} MiB")


def task_event(
    namespace: str, attempt: Attempt, stage: str, dag_digest: str | None, findings: Findings
) -> bytes:
    """``stage`` is `started`, `paused`, `success`, `failed` or `skipped`."""
    task = _camel_case(attempt) | {"incarnation": None, "dagDigest": dag_digest}
    run_facets = facets.facet(facets.TASK, **task)
    if findings.scripts or findings.problems or findings.opaque:
        problems = [f"did not capture {problem}" for problem in findings.problems]
        run_facets |= scripts_facet(
            findings.scripts, problems, findings.opaque, findings.unknown_commands
        )
    if findings.error:
        run_facets |= facets.standard_facet(
            "errorMessage",
            "1-0-1/ErrorMessageRunFacet",
            message=findings.error,
            programmingLanguage="python",
        )
    return _encoded(
        "RunEvent",
        eventType=_EVENT_TYPES.get(stage, "RUNNING"),
        run={"runId": attempt.lineage_run_id(namespace), "facets": run_facets},
        job=_job(namespace, f"{attempt.dag_id}.{attempt.task_id}", "TASK", {}),
        inputs=findings.inputs,
        outputs=findings.outputs,
    )


def scripts_facet(
    scripts: Iterable[CapturedScript | Script],
    problems: Sequence[str] = (),
    opaque: bool = False,
    unknown_commands: Sequence[str] = (),
) -> dict[str, Any]:
    captured = (s if isinstance(s, CapturedScript) else CapturedScript.of_model(s) for s in scripts)
    return facets.facet(
        facets.SCRIPTS,
        scripts=[
            _camel_case(script._replace(variables=dict(script.variables), files=dict(script.files)))
            for script in captured
        ],
        problems=list(problems),
        opaque=opaque or None,
        unknownCommands=list(unknown_commands) or None,
    )


def dag_event(namespace: str, digest: str, structure: Mapping[str, Any]) -> bytes:
    facet = facets.facet(facets.DAG, digest=digest, **structure)
    return _encoded("JobEvent", job=_job(namespace, structure["dagId"], "DAG", facet))


def _job(namespace: str, name: str, kind: str, own_facets: dict[str, Any]) -> dict[str, Any]:
    job_type = facets.job_type_facet("AIRFLOW", kind)
    return {"namespace": namespace, "name": name, "facets": job_type | own_facets}


def _camel_case(value: Attempt | CapturedScript) -> dict[str, Any]:
    fields = {}
    for name, field in value._asdict().items():
        first, *rest = name.split("_")
        if field is not None and field != {}:
            fields[first + "".join(map(str.title, rest))] = field
    return fields


def _encoded(kind: str, **fields: Any) -> bytes:
    event = facets.envelope(kind, moments.now()) | fields
    content = json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    if len(content) > MAX_EVENT_BYTES:
        raise EventTooLargeError
    return content
