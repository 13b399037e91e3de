"""Tables whose writers can wipe out each other's rows, in an order that nothing fixes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from airflow_ctrip_lineage.insights.dependencies import wording
from airflow_ctrip_lineage.insights.dependencies.findings import Finding
from airflow_ctrip_lineage.insights.dependencies.needs import need_between
from airflow_ctrip_lineage.insights.dependencies.waits import Waits
from airflow_ctrip_lineage.insights.dependencies.warehouse import Producer, Warehouse
from airflow_ctrip_lineage.model.names import last_part
from airflow_ctrip_lineage.model.report import Report

_MOST_LISTED = 10
_ERASING = r"(?:overwrite|delete\s+from|truncate|drop|replace)(?:\s+table)?(?:\s+if\s+exists)?"


def competing_writers(waits: Waits) -> Iterator[Finding]:
    warehouse = waits.warehouse
    regular = {table: _regular(warehouse, table) for table in warehouse.writers}
    shared = {t: own for t, own in regular.items() if len({one.job.name for one in own}) > 1}
    jobs = {one.job.name: one.job for writers in shared.values() for one in writers}
    reports = warehouse.reports(jobs.values())
    for table, writers in shared.items():
        erasing = {one.job.name for one in writers if _erases(one, reports[one.job.name])}
        rivals: dict[str, Producer] = {}
        for group in _groups(writers) if erasing else ():
            for one, other in combinations(group, 2):
                names = {one.job.name, other.job.name}
                is_open = len(names) > 1 and names & erasing and not names <= rivals.keys()
                if is_open and _compete(waits, one, other):
                    rivals.update({one.job.name: one, other.job.name: other})
        if rivals:
            yield _finding(table, rivals)


def _regular(warehouse: Warehouse, table: str) -> list[Producer]:
    """A DAG that is run by hand, to repair or to backfill, is no rival of a scheduled one."""
    writers = warehouse.producers(table)
    scheduled = [one for one in writers if not warehouse.is_run_by_hand(one.job.dag_id)]
    return [one for one in scheduled or writers if one.job.node.role not in ("setup", "teardown")]


def _erases(writer: Producer, reports: list[Report]) -> bool:
    """Tasks that only append, as to a log, get along."""
    name = re.escape(last_part(writer.use.table))
    erasing = re.compile(rf"(?i)\b{_ERASING}\s+[\w.`\"]*\b{name}\b")
    texts = (script.text for report in reports for script in report.scripts)
    return writer.use.overwrites or any(map(erasing.search, texts))


def _groups(writers: list[Producer]) -> list[list[Producer]]:
    """Split by a column in which each names its values, so that many shards cost little."""
    slices = [(one, part) for one in writers for part in one.use.slices]
    columns = set.intersection(*({b.column for b in part.fixed if b.values} for _, part in slices))
    best = [writers]
    for column in sorted(columns):
        groups: dict[str, dict[int, Producer]] = defaultdict(dict)
        for writer, part in slices:
            for value in next(b.values for b in part.fixed if b.column == column):
                groups[value][id(writer)] = writer
        best = max(best, [list(group.values()) for group in groups.values()], key=len)
    return best


def _compete(waits: Waits, one: Producer, other: Producer) -> bool:
    first, second = one.job, other.job
    if (
        waits.waits_for(first.name, second.name)
        or waits.waits_for(second.name, first.name)
        or waits.graph.are_alternatives(first, second)
    ):
        return False
    if not (one.use.overwrites or other.use.overwrites) and _may_be_apart(one, other):
        return False
    return any(
        need_between(waits.warehouse, mine.job, mine.use, theirs)
        for mine, theirs in ((one, other), (other, one))
    )


def _may_be_apart(one: Producer, other: Producer) -> bool:
    """The data, or a value that a scan lacks, picks the partitions; or a WHERE picks the rows."""
    if not (one.use.partitions and other.use.partitions):
        return True
    return any(
        not bound.values and bound.low is None and bound.high is None
        for writer in (one, other)
        for part in writer.use.slices
        if len(part.fixed) > 1 or part.span or any(bound.unresolved for bound in part.fixed)
        for bound in part.fixed
    )


def _finding(table: str, rivals: dict[str, Producer]) -> Finding:
    names = sorted(rivals)
    writes = [wording.use_in_words(rivals[n].job, "writes", rivals[n].use) for n in names]
    advice = "make one wait for the other, or give each its own partitions"
    message = f"{wording.listed(names)} write the same part of {table}, in no fixed order"
    evidence = (*writes[:_MOST_LISTED], advice)
    details = {"writers": names}
    return Finding(
        "competing_writers", names[0], names[1], (table,), message, evidence, "", details
    )
