"""A job's stored runs as Airflow groups them, and what each one reported."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from airflow_ctrip_lineage.model.facts import Run
from airflow_ctrip_lineage.model.report import Origin, Report
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.resolving.merging import merge_reports

# How Airflow begins the id of a DAG run.
SCHEDULED, BACKFILL, MANUAL = "scheduled__", "backfill__", "manual__"


def by_dag_run(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """An engine's query may name the task's attempt in place of its DAG run."""
    of_attempt = {run.run_id: run.logical_run for run in runs if run.origin is Origin.LISTENER}
    grouped = defaultdict(list)
    for run in runs:
        grouped[of_attempt.get(run.logical_run, run.logical_run)].append(run)
    return grouped


def last_attempts(runs: Iterable[Run]) -> dict[int, Run]:
    """The listener's, by map index, from one DAG run's ``runs`` in the order of their time."""
    return {run.task.map_index: run for run in runs if run.task and run.origin is Origin.LISTENER}


def deciding_runs(runs: list[Run]) -> list[Run]:
    """Those that say how the job ended in one DAG run."""
    return list(last_attempts(runs).values()) or runs[-1:]


def logical_date_of(runs: Iterable[Run]) -> int | None:
    """That of one DAG run. An engine's report may lack it."""
    dates = (run.task.logical_date for run in runs if run.task)
    return next((date for date in dates if date is not None), None)


def merged_reports(store: Store, run_ids: Collection[str]) -> dict[str, Report]:
    """Each run's events as one report. A run that has been pruned is left out."""
    stored = shelves.REPORTS.read(store, run_ids)
    return {run_id: merge_reports(reports) for run_id, reports in stored.items() if reports}
