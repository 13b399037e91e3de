"""``recommend``."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from airflow_ctrip_lineage.cli.errors import UsageError
from airflow_ctrip_lineage.cli.output import Line, note, print_json, print_lines
from airflow_ctrip_lineage.cli.session import reading_session
from airflow_ctrip_lineage.cli.views.summaries import audit_summary
from airflow_ctrip_lineage.insights.dependencies import (
    Finding,
    Warehouse,
    audit,
    load_warehouse,
    unchecked_tasks,
)

_HOW_TO_BEGIN = "No DAG is stored yet. Run one, or `ctrip-lineage scan --dags FOLDER`."


def recommend(arguments: Namespace) -> int:
    with reading_session() as session:
        warehouse = load_warehouse(session.store, session.rules.mapping)
        jobs = _selected(warehouse, arguments.name)
        findings = audit(warehouse, jobs, arguments.days)
    unchecked = unchecked_tasks(warehouse, jobs)
    if arguments.format == "json":
        listed = [finding.to_dict() for finding in findings]
        print_json({"findings": listed, "tasks": len(jobs), "unchecked": unchecked})
    else:
        print_lines(_lines(findings, audit_summary(findings, jobs, unchecked)))
    if not warehouse.dags:
        note(_HOW_TO_BEGIN)
    return 1 if findings else 0


def _selected(warehouse: Warehouse, name: str | None) -> list[str]:
    if name is None:
        return list(warehouse.tasks)
    jobs = [
        job.name
        for job in warehouse.tasks.values()
        if name in (job.dag_id, job.name)
        or (name.startswith(f"{job.dag_id}.") and job.node.is_in(name[len(job.dag_id) + 1 :]))
    ]
    if jobs or name in warehouse.dags:
        return jobs
    if name in warehouse.deleted_dags:
        raise UsageError(f"the DAG {name!r} has been deleted")
    close = get_close_matches(name, [*warehouse.dags, *warehouse.tasks], n=5)
    advice = ["Did you mean:", *(f"  {one}" for one in close)] if close else []
    if not warehouse.dags:
        advice = [_HOW_TO_BEGIN]
    raise UsageError(f"no DAG or task is named {name!r}", *advice)


def _lines(findings: Sequence[Finding], ending: Sequence[str]) -> Iterator[Line]:
    for finding in findings:
        _, *rest = finding.lines()
        yield [(f"{finding.kind}:", "bold red"), " ", (finding.message, "bold")]
        yield from ([line] for line in (*rest, ""))
    yield from ([line] for line in ending)
