"""The facts that one run adds to the history of the tables that it wrote or changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from airflow_ctrip_lineage.model.digests import digest
from airflow_ctrip_lineage.model.facts import Lineage, Run, TableFact, Write
from airflow_ctrip_lineage.model.graph import FOREVER, Label
from airflow_ctrip_lineage.model.lineage import TableChange
from airflow_ctrip_lineage.model.report import Origin, Report, Task
from airflow_ctrip_lineage.writer.deriving.shapes import lineage_shape
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Written
from airflow_ctrip_lineage.writer.rules import Rules


class Attempt(NamedTuple):
    """The listener's run that an engine's query is part of."""

    run_id: str
    task: Task
    failed: bool


def table_facts(
    report: Report,
    run: Run,
    rules: Rules,
    effects: Effects,
    attempt: Attempt | None = None,
    retracted: Sequence[str] = (),
) -> tuple[list[TableFact], dict[str, Lineage]]:
    """With the lineages that they name."""
    facts: list[TableFact] = []
    lineages = {}
    whose: dict[str, Any] = {"attempt_id": attempt.run_id} if attempt else {}
    # Alone, a query may not know its map index, so its retry cannot speak for the whole task.
    if report.task and (attempt or not report.query):
        whose.update(map_index=report.task.map_index, attempt=report.task.try_number)

    def add(table: str, **what: Any) -> None:
        who = (run.job, run.origin, run.logical_run)
        fact = TableFact(table, run.time, run.run_id, len(facts), *who)
        conditional = not effects.emptied.get(table, True)
        facts.append(replace(fact, conditional=conditional, **whose, **what))

    failed = report.state.ended_badly or bool(attempt and attempt.failed)
    for step in effects.steps:
        if isinstance(step, TableChange):
            add(step.table, change=step)
        elif step.took_effect:
            write = _write(report, run, rules, step)
            lineages[write.lineage] = step.lineage
            add(step.table, write=write, failed=failed)
        elif failed:
            add(step.table, failed=True)
    for table in retracted:
        add(table, retracted=True)
    return facts, lineages


def _write(report: Report, run: Run, rules: Rules, written: Written) -> Write:
    if written.view or report.origin is Origin.SCAN:
        label, expires = Label.WRITE, FOREVER  # a definition is not written again
    elif run.adhoc:
        label, expires = Label.WRITE_TTL, report.time + rules.adhoc_ttl
    else:
        label, expires = Label.WRITE, report.time + rules.retention
    return Write(
        lineage=digest(written.lineage),
        shape=lineage_shape(written.lineage),
        label=label,
        expires=expires,
        # A table that is rebuilt from itself still holds what it held.
        overwrite=(written.overwrite or written.view) and written.table not in written.inputs,
        rewrite=written.overwrite and written.table in written.inputs,
        view=written.view,
        by_account=report.is_lone_query and not (run.adhoc or written.view),
    )
