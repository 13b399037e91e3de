"""Each job's loads of each table: one for a DAG run, whatever its attempts and queries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from airflow_ctrip_lineage.insights.dependencies.clocks import Clock, clock_of
from airflow_ctrip_lineage.insights.dependencies.structure import stored_structure
from airflow_ctrip_lineage.insights.dependencies.typical_runs import recency
from airflow_ctrip_lineage.insights.runs import (
    SCHEDULED,
    by_dag_run,
    deciding_runs,
    last_attempts,
    logical_date_of,
)
from airflow_ctrip_lineage.model.facts import Access, Run
from airflow_ctrip_lineage.model.lineage import PartitionSet
from airflow_ctrip_lineage.model.moments import DAY
from airflow_ctrip_lineage.model.report import Origin, State
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store

_PART = 15 * DAY


class Load(NamedTuple):
    run: str
    ready: int
    """When it was first complete. A rerun does not move that."""
    written: int
    """When it was last written."""
    started: int | None = None
    rows: int | None = None
    """Of the last attempt."""
    logical_date: int | None = None
    partitions: tuple[PartitionSet, ...] = ()
    failed_attempts: int = 0


class Failure(NamedTuple):
    """A DAG run, or a job's run, whose last attempt failed."""

    run: str
    time: int


class Feed(NamedTuple):
    """What one job has put into one table."""

    table: str
    job: str
    loads: Sequence[Load]
    """In the order in which they were ready."""
    clock: Clock | None = None
    failures: Sequence[Failure] = ()


def read_feeds(
    store: Store, tables: Collection[str], ad_hoc_jobs: Collection[str], since: int, now: int
) -> dict[str, list[Feed]]:
    """An ad-hoc job's runs are all of a user's queries, so those are not read."""
    writes: dict[tuple[str, str], list[Access]] = defaultdict(list)
    for access in _writes(store, tables, since, now):
        if access.origin is not Origin.SCAN:
            writes[access.table, access.job].append(access)
    stored = shelves.RUNS.read(store, {job for _, job in writes}.difference(ad_hoc_jobs), since)
    runs = {job: list(_as_of(own, now)) for job, own in stored.items()}
    clocks = _clocks(store, runs)
    feeds: dict[str, list[Feed]] = {table: [] for table in tables}
    for (table, job), own in sorted(writes.items()):
        loads, failures = _loads(table, own, runs.get(job, []))
        feeds[table].append(Feed(table, job, loads, clocks.get(job), failures))
    return feeds


def _writes(store: Store, tables: Collection[str], since: int, now: int) -> Iterator[Access]:
    """In parts, as they share their shelf with the reads, of which there may be very many."""
    for start in range(since, now + 1, _PART):
        records = store.records(shelves.ACCESSES.name, tables, start, min(start + _PART - 1, now))
        yield from (shelves.ACCESSES.value(one) for one in records if one.key.id.endswith(" write"))


def _as_of(runs: Sequence[Run], now: int) -> Iterator[Run]:
    for run in runs:
        if run.origin is Origin.SCAN:
            continue
        if run.time <= now:
            yield run
        elif run.started is not None and run.started <= now:
            who = (run.job, run.run_id, run.logical_run)
            yield Run(*who, now, State.RUNNING, run.origin, run.started, run.task)


def _clocks(store: Store, runs: Mapping[str, list[Run]]) -> dict[str, Clock | None]:
    """The schedule that each task's latest scheduled run had."""
    tasks = {}
    for job, own in runs.items():
        scheduled = (r for r in own if r.task and r.task.dag_digest and _is_scheduled(r))
        if (latest := max(scheduled, key=recency, default=None)) and latest.task:
            tasks[job] = latest.task
    dags = shelves.DAGS.read(store, {task.dag_id for task in tasks.values()})
    wanted = {task.dag_digest for task in tasks.values()}
    structures = {
        dag.digest: stored_structure(dag)
        for versions in dags.values()
        for dag in versions
        if dag.digest in wanted
    }
    return {
        job: clock_of(structure.schedule, task.logical_date)
        for job, task in tasks.items()
        if (structure := structures.get(task.dag_digest))
    }


def _is_scheduled(run: Run) -> bool:
    return run.logical_run.startswith(SCHEDULED)


def _loads(table: str, writes: list[Access], runs: list[Run]) -> tuple[list[Load], list[Failure]]:
    dag_runs = by_dag_run(runs)
    name_of = {run.run_id: name for name, parts in dag_runs.items() for run in parts}
    written: dict[str, list[Access]] = defaultdict(list)
    for write in writes:
        if write.took_effect:
            written[name_of.get(write.run_id, write.logical_run)].append(write)
    # A task that fails may not get to say what it was to write.
    is_its_usual_work = 2 * len(written) >= len(dag_runs)
    failures = [
        Failure(name, parts[-1].time)
        for name, parts in dag_runs.items()
        if any(run.state is State.FAILED for run in deciding_runs(parts))
        and (
            any(table in run.outputs for run in parts)
            or (is_its_usual_work and not any(run.outputs for run in parts))
        )
    ]
    loads = filter(
        None, (_load(name, own, dag_runs.get(name, [])) for name, own in written.items())
    )
    return sorted(loads, key=lambda load: load.ready), sorted(failures, key=lambda one: one.time)


def _load(name: str, writes: list[Access], runs: list[Run]) -> Load | None:
    """None while some part of it is still to come."""
    by_id = {run.run_id: run for run in runs}
    attempts = last_attempts(runs)
    first: dict[int, int] = {}
    for run in runs:
        if run.task and run.origin is Origin.LISTENER and run.state is State.SUCCESS:
            first.setdefault(run.task.map_index, run.time)
    unfinished = [run for index, run in attempts.items() if index not in first]
    wrote = {write.run_id for write in writes if write.origin is Origin.LISTENER}
    if any(run.state is not State.ABORTED and run.run_id not in wrote for run in unfinished):
        return None
    latest = _last_attempts_writes(writes, by_id, attempts)
    counts = [[write.rows for write in latest if write.origin is origin] for origin in Origin]
    # Where the listener and the engine both count, they count the same rows.
    totals = [sum(filter(None, rows)) for rows in counts if rows and None not in rows]
    is_rerunning = any(run.state is State.RUNNING for run in attempts.values())
    starts = [part.started for part in (runs or writes) if part.started is not None]
    ends = [*first.values(), *(run.time for run in unfinished if run.run_id in wrote)]
    return Load(
        run=name,
        ready=max(ends, default=latest[-1].time if latest else writes[-1].time),
        written=writes[-1].time,
        started=min(starts, default=None),
        rows=None if is_rerunning else max(totals, default=None),
        logical_date=logical_date_of(runs),
        partitions=next((write.partitions for write in writes if write.partitions), ()),
        failed_attempts=sum(r.state is State.FAILED for r in runs if r.origin is Origin.LISTENER),
    )


def _last_attempts_writes(
    writes: list[Access], runs: Mapping[str, Run], attempts: Mapping[int, Run]
) -> list[Access]:
    """A retry or a rerun writes the same rows again."""

    def attempt(write: Access) -> tuple[int, int]:
        run = runs.get(write.logical_run) or runs.get(write.run_id)
        return (run.task.map_index, run.task.try_number) if run and run.task else (-1, 0)

    last = dict(map(attempt, writes))
    own = {run.run_id for run in attempts.values()}
    return [
        write
        for write in writes
        if attempt(write) in last.items() and (write.origin is Origin.ENGINE or write.run_id in own)
    ]
