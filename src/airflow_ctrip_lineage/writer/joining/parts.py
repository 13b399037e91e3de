"""Which group a report belongs to, and what it tells the others."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from airflow_ctrip_lineage.model.digests import digest
from airflow_ctrip_lineage.model.facts import Lineage, Run
from airflow_ctrip_lineage.model.graph import Evidence
from airflow_ctrip_lineage.model.lineage import TableChange
from airflow_ctrip_lineage.model.parts import Part, PartWrite
from airflow_ctrip_lineage.model.report import Origin, Report
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Read, Written

SESSION = "session "
"""Starts the name of a group that is of no task."""
TWINS = "twins "
"""Starts the name of a group that joins the listener and Airflow's OpenLineage provider."""


class Member(NamedTuple):
    group: str
    part: Part
    lineages: dict[str, Lineage]
    """Those that the part names."""


def member_of(report: Report, run: Run, effects: Effects) -> Member | None:
    group = _group(report, run, effects)
    if not group:
        return None
    lineages, writes = {}, []
    for write in effects.writes:
        if write.took_effect:
            lineages[name := digest(write.lineage)] = write.lineage
            details = (_is_parsed(write), write.overwrite, write.rows, _deletes(write))
            writes.append(PartWrite(write.table, name, *details))
    part = Part(run.run_id, run.time, run.state, run.started, writes=tuple(writes))
    if report.origin is Origin.LISTENER:
        return Member(group, replace(part, task=report.task), lineages)
    uses: list[Read | Written] = [*effects.reads, *effects.writes]
    part = replace(
        _with_uses(part, run, effects),
        engine=report.engine or next((script.dialect for script in report.scripts), ""),
        session=report.session,
        created=tuple(sorted(effects.created)),
        temporary=tuple(sorted(effects.temporary)),
        described=tuple(sorted(effects.stated_schemas)),
        partitioned=tuple(sorted({use.table for use in uses if any(use.partitions)})),
    )
    return Member(group, part, lineages)


def twin_of(report: Report, run: Run, effects: Effects, member: Member | None) -> Member | None:
    if not report.provider_run:
        return None
    part = Part(run.run_id, run.time, run.state)
    if report.origin is Origin.LISTENER and member and report.job:
        part = replace(_with_uses(member.part, run, effects), namespace=report.job.namespace)
    return Member(TWINS + digest(report.provider_run.run_id), part, {})


def _with_uses(part: Part, run: Run, effects: Effects) -> Part:
    return replace(
        part,
        reads=tuple(sorted({*run.inputs}.union(*(write.inputs for write in effects.writes)))),
        changes=tuple(step for step in effects.steps if isinstance(step, TableChange)),
        failed_writes=tuple(write.table for write in effects.writes if not write.took_effect),
    )


def _group(report: Report, run: Run, effects: Effects) -> str:
    if report.origin is Origin.SCAN or not (report.query or report.origin is Origin.LISTENER):
        return ""
    if (task := report.task) and task.dag_run_id:
        return digest((run.job, task.dag_run_id, task.map_index, task.try_number))
    if report.session:
        return SESSION + digest((run.job, report.host, report.session))
    # Even alone, a query must not make a node of a temporary table.
    return SESSION + digest(run.run_id) if effects.temporary else ""


def _is_parsed(write: Written) -> bool:
    evidence = {link.evidence for link in write.lineage.links if link.column}
    return evidence == {Evidence.RUN}


def _deletes(write: Written) -> bool:
    return write.table in write.inputs and not write.columns and write.lineage.columns_complete
