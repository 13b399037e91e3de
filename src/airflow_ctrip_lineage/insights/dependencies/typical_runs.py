"""Choose the run, or the scan, that shows what a task does now."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from airflow_ctrip_lineage.insights.dependencies.warehouse import Job, Use
from airflow_ctrip_lineage.insights.runs import BACKFILL, SCHEDULED, logical_date_of
from airflow_ctrip_lineage.model.facts import Access, Run
from airflow_ctrip_lineage.model.moments import DAY
from airflow_ctrip_lineage.model.report import Origin, State
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store

_FEW, _MANY = 6, 2048


class Typical(NamedTuple):
    runs: list[Run]
    """All parts of one DAG run, a scan, or both where the scan saw only a part."""
    other_tables: frozenset[str]


def latest_runs(store: Store, jobs: Collection[str]) -> dict[str, list[Run]]:
    """Far enough back to hold a whole success that is no backfill, if there is one."""
    found = shelves.RUNS.newest_of(store, jobs, _FEW)
    unsure = [job for job, runs in found.items() if len(runs) == _FEW and not _is_enough(runs)]
    return found | (shelves.RUNS.newest_of(store, unsure, _MANY) if unsure else {})


def recency(run: Run) -> tuple[int, int]:
    """A late backfill or a cleared old run may have run old code, so it counts as old."""
    logical_date = run.task.logical_date if run.task else None
    return run.time if logical_date is None else min(logical_date, run.time), run.time


def typical_runs(runs: Mapping[str, list[Run]]) -> dict[str, Typical]:
    return {
        job: Typical(_typical(own), frozenset(t for run in own for t in _tables(run) if _ran(run)))
        for job, own in runs.items()
    }


def uses_of(store: Store, jobs: Sequence[Job], typical: Mapping[str, Typical]) -> Iterator[Job]:
    accesses = _accesses(store, (run for one in typical.values() for run in one.runs))
    for job in jobs:
        runs, other_tables = typical[job.name]
        logical_date = logical_date_of(runs)
        uses: dict[bool, dict[Use, None]] = {False: {}, True: {}}
        for run in runs:
            own_date = run.task and run.task.logical_date
            date = own_date or logical_date or run.started or run.time
            for access in accesses.get(run.run_id, ()):
                partitions = access.partitions or access.sample_partitions
                uses[access.writes][Use(access.table, partitions, date, access.columns)] = None
        yield replace(
            job,
            reads=tuple(uses[False]),
            writes=tuple(uses[True]),
            other_tables=other_tables,
            logical_date=logical_date,
            scanned=bool(runs) and runs[0].origin is Origin.SCAN,
            run_ids=tuple(run.run_id for run in runs),
            has_problems=any(run.problems for run in runs),
        )


def _is_enough(runs: list[Run]) -> bool:
    oldest = min(runs, key=lambda run: run.time)
    if all(run.origin is Origin.SCAN for run in runs):
        return bool(_tables(oldest)) and not oldest.problems
    return any(
        _ran(run) and run.logical_run != oldest.logical_run and not _is_backfill(run)
        for run in runs
    )


def _typical(runs: list[Run]) -> list[Run]:
    scan = max((r for r in runs if r.origin is Origin.SCAN), key=lambda r: r.time, default=None)
    real = _one_dag_run([run for run in runs if run.origin is not Origin.SCAN])
    if not scan:
        return real
    if not real:
        return [scan]
    seen = {table for run in real for table in _tables(run)}
    if seen and max(run.time for run in real) > scan.time:
        return real
    if _tables(scan) and not scan.problems:
        return [scan]
    # A scan sees nothing of Python code, and not all of a script that it has problems with.
    return real if _tables(scan) <= seen else [*real, scan]


def _one_dag_run(runs: list[Run]) -> list[Run]:
    # An engine's query names the attempt that made it.
    of_attempt = {run.run_id: run.logical_run for run in runs}
    parts: dict[str, list[Run]] = defaultdict(list)
    for run in filter(_ran, runs):
        parts[of_attempt.get(run.logical_run, run.logical_run)].append(run)
    if not parts:  # a task that has only ever failed still shows what it reads
        tried = max((run for run in runs if _tables(run)), key=recency, default=None)
        return [tried] if tried else []

    def rank(group: list[Run]) -> tuple[bool, tuple[int, int]]:
        return any(map(_tables, group)), max(map(recency, [r for r in group if r.task] or group))

    ranked = sorted(parts.values(), key=rank, reverse=True)
    # A manual run's dates may bear another relation to its logical date.
    tables = set().union(*map(_tables, ranked[0]))
    for group in ranked:
        if group[0].logical_run.startswith(SCHEDULED):
            return group if set().union(*map(_tables, group)) == tables else ranked[0]
    return ranked[0]


def _accesses(store: Store, runs: Iterable[Run]) -> dict[str, list[Access]]:
    by_day: dict[int, list[Run]] = defaultdict(list)
    for run in runs:
        if _tables(run):
            by_day[run.time // DAY].append(run)
    found: dict[str, list[Access]] = {}
    for group in by_day.values():
        times, tables = [run.time for run in group], set().union(*map(_tables, group))
        own: dict[str, list[Access]] = {run.run_id: [] for run in group}
        for record in store.records(shelves.ACCESSES.name, tables, min(times), max(times)):
            if (run_id := record.key.id.rpartition(" ")[0]) in own:
                own[run_id].append(shelves.ACCESSES.value(record))
        found |= own
    return found


def _ran(run: Run) -> bool:
    return run.state is State.SUCCESS and run.origin is not Origin.SCAN


def _is_backfill(run: Run) -> bool:
    return run.logical_run.startswith(BACKFILL)


def _tables(run: Run) -> set[str]:
    return {*run.inputs, *run.outputs}
