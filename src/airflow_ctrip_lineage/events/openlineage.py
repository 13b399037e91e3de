"""Read an OpenLineage event, ours or another producer's."""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from airflow_ctrip_lineage.events import facets, wire
from airflow_ctrip_lineage.events.datasets import read_dataset, read_dataset_of_query, read_name
from airflow_ctrip_lineage.events.job_texts import redact_job
from airflow_ctrip_lineage.events.queries import with_query
from airflow_ctrip_lineage.events.redaction import redact, redact_variables
from airflow_ctrip_lineage.model.digests import digest
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.model.moments import parse_moment
from airflow_ctrip_lineage.model.report import (
    CatalogEntry,
    Consumer,
    DagStructure,
    Origin,
    Parent,
    QualifiedName,
    Report,
    ScanDetails,
    Script,
    State,
    Task,
    UnusableEventError,
)
from airflow_ctrip_lineage.model.schema import TableSchema
from airflow_ctrip_lineage.model.usage import REPORT_NODE

_AIRFLOWS_PROVIDERS = "https://github.com/apache/airflow/"
_STATES = {
    "START": State.RUNNING,
    "RUNNING": State.RUNNING,
    "OTHER": State.RUNNING,
    "COMPLETE": State.SUCCESS,
    "FAIL": State.FAILED,
    "ABORT": State.ABORTED,
}


def read_openlineage(document: dict[str, Any]) -> Report | DagStructure:
    event = msgspec.convert(document, wire.Event, strict=False)
    time = parse_moment(event.event_time)
    if event.job is None:
        if event.dataset is None:
            raise UnusableEventError("the event has neither a `job` nor a `dataset`")
        return _dataset_report(event.dataset, time)
    if dag := event.job.facets.dag:
        structure = document["job"]["facets"][facets.DAG]
        return DagStructure(dag.dag_id, dag.digest, structure)

    report = _whole_report(event, event.job, time)
    if (forwarded := event.job.facets.forwarded) and forwarded.run_id.strip():
        return replace(report, run_id=forwarded.run_id, hops=max(forwarded.hops, 1))
    return report


def _whole_report(event: wire.Event, job: wire.Job, time: int) -> Report:
    report = _job_report(event, job, time)
    if event.run is None:
        return replace(report, run_id=digest(report), origin=Origin.SCAN, state=State.SUCCESS)
    report = _with_run(report, event, event.run)
    if query := event.run.facets.query:
        engine = job.facets.job_type.integration or job.namespace
        return with_query(report, query, engine.lower())
    if event.producer.startswith(_AIRFLOWS_PROVIDERS) and not event.run.facets.task:
        return _of_airflows_provider(report, job)
    return report


def _of_airflows_provider(report: Report, job: wire.Job) -> Report:
    if job.facets.job_type.job_type.upper() == "DAG" and not (report.inputs or report.outputs):
        return Report(report.run_id, report.time)  # a DAG's run is no job beside its tasks
    if report.task:
        return replace(report, provider_run=Parent(read_name(job), report.run_id))
    return replace(report, provider_run=report.parent) if report.query else report


def _dataset_report(dataset: wire.Dataset, time: int) -> Report:
    described, report = read_dataset(dataset), Report("", time, state=State.SUCCESS)
    if table := dataset.facets.table:
        (namespace, name), fields = described.name, described.fields
        server = Script("", "sql", table.dialect, namespace, table.connection_id, table.database)
        schema = TableSchema.of_fields(fields, table.partition_columns)
        entry = CatalogEntry(server, name.lower(), schema, redact(table.location))
        report = replace(report, host=table.host, catalog_entry=entry)
    else:
        report = replace(report, outputs=(described,))
    return replace(report, run_id=digest(report))


def _job_report(event: wire.Event, job: wire.Job, time: int) -> Report:
    job_type, sql, scan = job.facets.job_type, job.facets.sql, job.facets.scan
    dialect = (sql.dialect or job_type.integration).lower()
    query = job_type.job_type.upper() == "QUERY"
    read = read_dataset_of_query if query else read_dataset
    return Report(
        run_id="",
        time=time,
        job=read_name(job),
        origin=Origin.SCAN if scan else Origin.ENGINE,
        query=query,
        streaming=job_type.processing_type.upper() == "STREAMING",
        scripts=(Script(redact(sql.query), dialect=dialect),) if sql.query.strip() else (),
        inputs=tuple(map(read, event.inputs)),
        outputs=tuple(map(read, event.outputs)),
        retracted=scan.retracted if scan else (),
        scan=_scan_details(scan) if scan else None,
    )


def _scan_details(scan: wire.ScanFacet) -> ScanDetails:
    return ScanDetails(
        path=scan.path,
        files=scan.files,
        problems=tuple(Problem(problem.line, redact(problem.message)) for problem in scan.problems),
        doubtful=scan.doubtful,
        withdrawn=tuple((fact.name, fact.aspect) for fact in scan.withdrawn),
        gone=scan.gone,
        link=scan.link,
        sample=tuple(map(_script, scan.sample)),
        consumer=Consumer(*map(redact, astuple(scan.consumer))) if scan.consumer else None,
    )


def _with_run(report: Report, event: wire.Event, run: wire.Run) -> Report:
    event_type = event.event_type.upper()
    if event_type not in _STATES:
        raise UnusableEventError(f"`eventType` must be one of {', '.join(_STATES)}")
    if not run.run_id.strip():
        raise UnusableEventError("`run.runId` is empty")
    own, parent = run.facets.task, run.facets.parent
    errors = run.facets.extraction_error.errors
    problems = (*run.facets.scripts.problems, *(error.error_message for error in errors))
    report = replace(
        report,
        run_id=run.run_id,
        state=_STATES[event_type],
        started=report.time if event_type == "START" else None,
        task=_own_task(own) if own else _provider_task(run.facets.airflow),
        parent=Parent(read_name(parent.job), parent.run.run_id) if parent else None,
        scripts=tuple(map(_script, run.facets.scripts.scripts)) or report.scripts,
        problems=tuple(map(redact, problems)),
        opaque=run.facets.scripts.opaque,
        unknown_commands=tuple(map(redact, run.facets.scripts.unknown_commands)),
    )
    if report.scan and report.scan.consumer:
        node = REPORT_NODE + report.scan.consumer.name
        return replace(report, scripts=tuple(replace(s, result=node) for s in report.scripts))
    if own is None or report.scan:
        return report
    if own.provider_run_id:
        job = QualifiedName(own.provider_namespace, f"{own.dag_id}.{own.task_id}")
        report = replace(report, provider_run=Parent(job, own.provider_run_id))
    started = _optional_moment(own.start_time) or report.started
    return replace(report, origin=Origin.LISTENER, host=own.host, started=started)


def _script(script: wire.Script) -> Script:
    return Script(
        text=redact(script.text) if script.language == "sql" else redact_job(script.text),
        language=script.language,
        dialect=script.dialect.lower(),
        namespace=redact(script.namespace),
        connection_id=script.connection_id,
        database=script.database,
        variables=redact_variables(script.variables),
        files=tuple((name, redact(text)) for name, text in script.files.items()),
        succeeded=script.succeeded,
        line=script.line,
        text_line=script.text_line,
        conditional=script.conditional,
        rows=script.rows,
        rows_read=script.rows_read,
    )


def _own_task(task: wire.TaskFacet) -> Task:
    return Task(
        dag_id=task.dag_id,
        task_id=task.task_id,
        dag_run_id=task.run_id,
        map_index=task.map_index,
        try_number=task.try_number,
        operator=task.operator,
        logical_date=_optional_moment(task.logical_date),
        data_interval_start=_optional_moment(task.data_interval_start),
        data_interval_end=_optional_moment(task.data_interval_end),
        dag_digest=task.dag_digest,
    )


def _provider_task(airflow: wire.AirflowFacet) -> Task | None:
    if not (airflow.dag.dag_id and airflow.task.task_id):
        return None
    return Task(
        dag_id=airflow.dag.dag_id,
        task_id=airflow.task.task_id,
        dag_run_id=airflow.dag_run.run_id,
        map_index=airflow.task_instance.map_index,
        try_number=airflow.task_instance.try_number,
    )


def _optional_moment(text: str) -> int | None:
    return parse_moment(text) if text else None
