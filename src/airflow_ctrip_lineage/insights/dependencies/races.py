"""Runs that read a partition before its producer had finished writing it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from airflow_ctrip_lineage.insights.dependencies import wording
from airflow_ctrip_lineage.insights.dependencies.filters import with_filters
from airflow_ctrip_lineage.insights.dependencies.findings import Finding
from airflow_ctrip_lineage.insights.dependencies.needs import Need, awaited_runs, need_between
from airflow_ctrip_lineage.insights.dependencies.waits import Waits
from airflow_ctrip_lineage.insights.dependencies.warehouse import Job, Producer, Use, Warehouse
from airflow_ctrip_lineage.insights.partitions.slices import may_overlap
from airflow_ctrip_lineage.insights.runs import BACKFILL, SCHEDULED
from airflow_ctrip_lineage.model.facts import Access, Run
from airflow_ctrip_lineage.model.lineage import partitions_to_json
from airflow_ctrip_lineage.model.moments import DAY, format_moment
from airflow_ctrip_lineage.model.report import Origin, State
from airflow_ctrip_lineage.model.wording import counted
from airflow_ctrip_lineage.store import shelves

_MOST_LISTED = 5


class _Act(NamedTuple):
    """One attempt's read or write, with its place in the schedule."""

    access: Access
    dag_run: str
    logical_date: int | None
    started: int

    @property
    def use(self) -> Use:
        return Use(self.access.table, self.access.partitions, self.logical_date or self.started)


class _Race(NamedTuple):
    read: _Act
    write: _Act


def races(waits: Waits, jobs: Collection[str], days: float) -> Iterator[Finding]:
    """Among the runs of ``jobs`` in the last ``days`` of the history. One that ran again is not."""
    warehouse = waits.warehouse
    since = warehouse.latest_run - round(days * DAY)
    pairs = [
        (job, use.table, producer)
        for job in map(warehouse.tasks.__getitem__, jobs)
        if not job.node.is_sensor and not job.is_housekeeping
        for use in {use.table: use for use in job.reads}.values()
        for producer in {
            (p.job.name, p.use.table): p for p in warehouse.producers(use.table)
        }.values()
        # What waits for the reader is meant to come after it.
        if producer.job.name != job.name and not _follows(waits, producer.job, job)
    ]
    if not (pairs and warehouse.latest_run):
        return
    tables = {name for _, table, producer in pairs for name in (table, producer.use.table)}
    acts = _acts(warehouse, tables, since - DAY)
    suspects = []
    for job, table, producer in pairs:
        reads = {act.dag_run: act for act in acts[job.name, table, False] if act.started >= since}
        writes = acts[producer.job.name, producer.use.table, True]
        found = [
            _Race(read, write)
            for read in reads.values()
            if (write := _late_write(warehouse, job, read, producer, writes))
        ]
        if found:
            suspects.append((job, producer, found))
    yield from _confirmed(warehouse, suspects)


def _follows(waits: Waits, producer: Job, job: Job) -> bool:
    return waits.waits_for(producer.name, job.name) and not waits.waits_for(job.name, producer.name)


def _acts(
    warehouse: Warehouse, tables: Collection[str], since: int
) -> dict[tuple[str, str, bool], list[_Act]]:
    """By job, table and whether it is a write; oldest first."""
    accesses = [
        access
        for own in shelves.ACCESSES.read(warehouse.store, tables, since).values()
        for access in own
        if access.origin is not Origin.SCAN and access.job in warehouse.tasks
        if access.took_effect and access.state is State.SUCCESS
    ]
    stored = shelves.RUNS.read(warehouse.store, {access.job for access in accesses}, since)
    runs: dict[str, Run] = {run.run_id: run for own in stored.values() for run in own}
    acts = defaultdict(list)
    for access in accesses:
        # An engine's query names the attempt that made it.
        run = runs.get(access.logical_run) or runs.get(access.run_id)
        logical_date = run.task.logical_date if run and run.task else None
        dag_run = run.logical_run if run else access.logical_run
        act = _Act(access, dag_run, logical_date, access.started or access.time)
        acts[access.job, access.table, access.writes].append(act)
    return acts


def _late_write(
    warehouse: Warehouse, job: Job, read: _Act, producer: Producer, writes: list[_Act]
) -> _Act | None:
    use = read.use
    is_dated = any(one.span for one in use.slices)
    for write in reversed(writes):
        if write.access.time <= read.started:
            break
        if not may_overlap(use.partitions, write.access.partitions, use.date):
            continue
        if _is_for(warehouse, job, read, producer, write):
            return write
        # It was being rewritten meanwhile. With no dates, that may have been any other partition.
        is_same = not write.access.partitions or is_dated
        if is_same and write.started < read.access.time and producer.use.overwrites | is_dated:
            return write
    return None


def _is_for(warehouse: Warehouse, job: Job, read: _Act, producer: Producer, write: _Act) -> bool:
    """Whether this is the write that the read was meant to come after."""
    if job.dag_id == producer.job.dag_id and read.dag_run == write.dag_run:
        return True
    if read.logical_date is not None and write.logical_date is not None:
        own = Producer(producer.job, write.use)
        if write.logical_date in (
            awaited_runs(warehouse, job, read.use, own, read.logical_date) or ()
        ):
            return True
    ends = [one.span and one.span.high for one in read.use.slices]
    if None in ends or not any(one.span for one in write.use.slices):
        is_unscheduled = not warehouse.dags[producer.job.dag_id].clock
        return is_unscheduled and read.logical_date == write.logical_date is not None
    # It names the very partition. A later run that adds to it, or a backfill, owes it nothing.
    later = (write.logical_date or write.started) - (read.logical_date or read.started)
    clocks = all(warehouse.dags[one.dag_id].clock for one in (job, producer.job))
    return (later <= 0 if clocks else later < DAY) and not write.dag_run.startswith(BACKFILL)


def _confirmed(
    warehouse: Warehouse, suspects: list[tuple[Job, Producer, list[_Race]]]
) -> Iterator[Finding]:
    """A rerun that replaces a partition is no race with those that read its first version."""
    tables = {producer.use.table for _, producer, _ in suspects}
    earlier: dict[tuple[str, str], list[Access]] = defaultdict(list)
    for own in shelves.ACCESSES.read(warehouse.store, tables).values() if tables else ():
        for access in own:
            if access.writes and access.took_effect and access.origin is not Origin.SCAN:
                earlier[access.job, access.table].append(access)
    harmless = _harmless(warehouse, suspects)
    for job, producer, found in suspects:
        writes = earlier[producer.job.name, producer.use.table]
        kept = [race for race in found if not _was_there(race, writes)]
        if kept and (job.name, producer.job.name) not in harmless:
            yield _finding(job, producer, kept)


def _harmless(
    warehouse: Warehouse, suspects: list[tuple[Job, Producer, list[_Race]]]
) -> set[tuple[str, str]]:
    """Pairs whose read only seems to be of the whole table."""
    blind = [
        (job, Need(use, producer, ()))
        for job, producer, found in suspects
        for use in job.reads
        if use.table == found[0].read.access.table
        if producer.use.partitions and not use.partitions
    ]
    reads = with_filters(warehouse, blind)
    return {
        (job.name, need.producer.job.name)
        for job, need in blind
        if not need_between(warehouse, job, reads[job.name, need.read.table], need.producer)
    }


def _was_there(race: _Race, writes: list[Access]) -> bool:
    read, write = race
    if write.started < read.access.time and read.started < write.access.time:
        return False  # whatever was there, it was being replaced
    is_dated = any(one.span for one in write.use.slices)
    return any(
        access.time <= read.started
        and access.partitions == write.access.partitions
        and (access.logical_run == write.access.logical_run or (is_dated and _is_alone(write)))
        for access in writes
    )


def _is_alone(write: _Act) -> bool:
    """A scheduled run that writes a partition again is adding to it; any other is redoing it."""
    return not write.dag_run.startswith(SCHEDULED)


def _finding(job: Job, producer: Producer, found: list[_Race]) -> Finding:
    table, when = producer.use.table, wording.time_in_words
    found = sorted(found, key=lambda race: race.read.started, reverse=True)
    evidence = [
        f"run {read.dag_run} started at {when(read.started)}; "
        f"{wording.partitions_in_words(write.access.partitions) or 'the table'} "
        f"was written at {when(write.access.time)}"
        for read, write in found[:_MOST_LISTED]
    ]
    if len(found) > _MOST_LISTED:
        evidence.append(f"and {len(found) - _MOST_LISTED} earlier runs")
    evidence.append("clear the task in these runs, and whatever is downstream of it")
    count = counted(len(found), "run")
    message = f"{job.name} read {table} before {producer.job.name} had written it, in {count}"
    details = {"runs": list(map(_run, found))}
    return Finding(
        "race", job.name, producer.job.name, (table,), message, (*evidence,), "", details
    )


def _run(race: _Race) -> dict[str, Any]:
    read, write = race
    return {
        "run": read.dag_run,
        "started": format_moment(read.started),
        "upstream_run": write.dag_run,
        "written": format_moment(write.access.time),
        "partitions": partitions_to_json(write.access.partitions),
    }
