"""What each run of a job wrote to one table, and which partition goes with which logical date."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from airflow_ctrip_lineage.insights.partitions.extents import Extent, extents_of
from airflow_ctrip_lineage.insights.runs import by_dag_run, deciding_runs
from airflow_ctrip_lineage.model.facts import Access, Run
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.report import Origin, State, Task
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store

_RUNS_READ = 2000
_ACCESSES_READ = 2000
_WRITES_SOUGHT = 3


class Delivery(NamedTuple):
    """A job's attempts, map indexes and engine queries in one DAG run, as their events tell."""

    run_id: str
    time: int
    state: State
    task: Task | None
    wrote: bool
    extents: list[Extent]
    """Empty where the write is too old to have been looked up."""
    rows: int | None

    @property
    def logical_date(self) -> int | None:
        return self.task.logical_date if self.task else None

    @property
    def newest_extent(self) -> Extent | None:
        """A run that also rewrites earlier days is still the run for its last."""
        dated = (one for one in self.extents if one.unit and one.end < FOREVER)
        last = max(dated, key=lambda one: one.end, default=None)
        return last and last._replace(start=max(last.start, last.end - last.unit))


class History:
    """The recent runs of some jobs and the recent writes to some tables, read once."""

    def __init__(self, store: Store, jobs: Collection[str], tables: Collection[str]) -> None:
        self._store = store
        found = shelves.RUNS.newest_of(store, jobs, _RUNS_READ)
        self.runs = {
            job: [run for run in found[job][::-1] if run.origin is not Origin.SCAN] for job in jobs
        }
        accesses = shelves.ACCESSES.newest_of(store, tables, _ACCESSES_READ)
        self.writes = {table: _writes(accesses[table][::-1]) for table in tables}

    def deliveries(self, job: str, table: str) -> list[Delivery]:
        """Oldest first."""
        runs, writes = self.runs[job], {write.run_id: write for write in self.writes[table]}
        # The readers of a popular table can crowd out its monthly writer.
        for run in [run for run in runs if table in run.outputs][-_WRITES_SOUGHT:]:
            if run.run_id not in writes and run.state is State.SUCCESS:
                then = shelves.ACCESSES.read(self._store, [table], run.time, run.time)[table]
                writes.update({write.run_id: write for write in _writes(then)})
        found = (_delivery(id_, parts, table, writes) for id_, parts in by_dag_run(runs).items())
        return sorted(found, key=lambda delivery: delivery.time)


def _writes(accesses: Iterable[Access]) -> list[Access]:
    return [a for a in accesses if a.writes and a.took_effect and a.origin is not Origin.SCAN]


def _delivery(run_id: str, runs: list[Run], table: str, writes: dict[str, Access]) -> Delivery:
    deciding = deciding_runs(runs)
    states = {run.state for run in deciding}
    order = (State.FAILED, State.RUNNING, State.SUCCESS, State.ABORTED)
    own = [writes[run.run_id] for run in runs if run.run_id in writes]
    since = min(run.started or -FOREVER for run in deciding)
    queries = [run for run in runs if run.origin is Origin.ENGINE and run.time >= since]
    counts = (_rows(reporters, writes) for reporters in (deciding, queries))
    # The engine knows that a dynamic partition was written, but the listener's SQL may say which.
    known = [write for write in own if write.partitions] or own
    task = deciding[-1].task
    near = (task and task.logical_date) or runs[-1].time
    return Delivery(
        run_id=run_id,
        time=runs[-1].time,
        state=next(state for state in order if state in states),
        task=task,
        wrote=bool(own) or any(table in r.outputs and r.state is State.SUCCESS for r in runs),
        extents=[one for write in known for one in extents_of(write.partitions, near)],
        # The listener and the engine count the same rows.
        rows=max((count for count in counts if count is not None), default=None),
    )


def _rows(runs: list[Run], writes: dict[str, Access]) -> int | None:
    counts = [writes[run.run_id].rows for run in runs if run.run_id in writes]
    return sum(filter(None, counts)) if counts and None not in counts else None
