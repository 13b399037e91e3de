"""Find the events of what a task did in this DAG run, and in no earlier run or try."""

from __future__ import annotations

from collections.abc import Sequence

from airflow_ctrip_lineage.insights.readiness.deliveries import History
from airflow_ctrip_lineage.insights.readiness.scheduler import (
    Attempt,
    Instances,
    Outcome,
    Scheduler,
    failure_of,
    outcome_of,
    progress_of,
)
from airflow_ctrip_lineage.insights.readiness.verdict import Verdict
from airflow_ctrip_lineage.insights.runs import by_dag_run, last_attempts
from airflow_ctrip_lineage.model.facts import Run
from airflow_ctrip_lineage.model.report import Origin, State, Value
from airflow_ctrip_lineage.store.protocol import Store


class CheckedTask(Value, frozen=True):
    dag_id: str
    task_id: str
    run_id: str
    logical_date: int | None = None
    map_index: int | None = None
    """Where only one index is checked, by a sensor in the same mapped task group."""
    has_outlets: bool = False
    runs_only_scripts: bool = False
    """It has no Python code of its own that could write a table unseen."""

    @property
    def job(self) -> str:
        return f"{self.dag_id}.{self.task_id}"


class OutputWatch(Value, frozen=True):
    """What a deferred ``OutputTableSensor`` waits for."""

    tasks: tuple[CheckedTask, ...]
    runs_seen: int = 0
    """How many runs the sensor had when it found a table missing."""

    def words(self) -> list[str]:
        return [f'"{task.job}"' for task in self.tasks]

    def has_news(self, store: Store, scheduler: Scheduler) -> bool:
        verdict = Verdict()
        history = History(store, [task.job for task in self.tasks], ())
        runs = current_runs(history, _AnyAttempt(scheduler), self.tasks, verdict)
        if verdict.failures or verdict.skips:
            return True
        return not verdict.missing and sum(map(len, runs.values())) != self.runs_seen


class _AnyAttempt:
    """Takes whichever attempt has reported for the latest, and leaves it to the task to tell.

    Airflow 3's triggerer sends the question about the latest attempt, but cannot read the answer.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler

    def states(
        self,
        dag_id: str,
        task_id: str,
        run_ids: Sequence[str] = (),
        logical_dates: Sequence[int] = (),
    ) -> dict[str, Instances]:
        return self._scheduler.states(dag_id, task_id, run_ids, logical_dates)

    def failed_tasks(self, dag_id: str, run_id: str) -> list[str]:
        return self._scheduler.failed_tasks(dag_id, run_id)

    def attempt(
        self, dag_id: str, task_id: str, run_id: str, logical_date: int | None, map_index: int
    ) -> Attempt:
        return Attempt(0, None)


def current_runs(
    history: History, scheduler: Scheduler, tasks: Sequence[CheckedTask], verdict: Verdict
) -> dict[CheckedTask, list[Run]]:
    """For each task that has succeeded and reported, its last attempts and their engine queries."""
    found = {task: _current(history.runs[task.job], scheduler, task, verdict) for task in tasks}
    if all(runs is None for runs in found.values()):
        verdict.skips += [f"{task.job} was skipped" for task in tasks]
    return {task: runs for task, runs in found.items() if runs}


def _current(
    stored: list[Run], scheduler: Scheduler, task: CheckedTask, verdict: Verdict
) -> list[Run] | None:
    """None for a task that was skipped."""
    states = scheduler.states(task.dag_id, task.task_id, [task.run_id]).get(task.run_id, {})
    instances = {i: state for i, state in states.items() if task.map_index in (None, i)}
    instances = instances or {-1: None}
    outcome = outcome_of(instances)
    if outcome is Outcome.SKIPPED:
        return None
    if outcome is Outcome.FAILED:
        failure = failure_of(scheduler, task.dag_id, task.run_id, instances)
        verdict.failures.append(f"{task.job} {failure}")
        return []
    if outcome is Outcome.UNFINISHED:
        verdict.missing.append(f"{task.job} {progress_of(instances)}")
        return []
    runs = by_dag_run(stored).get(task.run_id, [])
    reported = last_attempts(runs)
    attempts = [
        _last_attempt(reported.get(index), scheduler, task, index, verdict)
        for index, state in instances.items()
        if state == "success"
    ]
    current = [run for run in attempts if run]
    if len(current) < len(attempts):
        return []
    since = min(run.started or run.time for run in current)
    return current + [run for run in runs if run.origin is Origin.ENGINE and run.time >= since]


def _last_attempt(
    run: Run | None, scheduler: Scheduler, task: CheckedTask, index: int, verdict: Verdict
) -> Run | None:
    name = task.job if index < 0 else f"{task.job}[{index}]"
    if run and run.task and run.state is not State.RUNNING:
        latest = scheduler.attempt(task.dag_id, task.task_id, task.run_id, task.logical_date, index)
        # A DAG run that was deleted and made again has the same id and counts its tries anew.
        if latest is None or (
            latest.try_number <= run.task.try_number and (latest.started or 0) <= run.time
        ):
            if run.state is State.SUCCESS:
                return run
            if latest:
                verdict.failures.append(f"{name} was marked successful, but did not succeed")
                return None
    verdict.missing.append(f"{name} has succeeded, but its lineage event has not arrived")
    return None
