"""The sensor that goes before a task, and waits for the producers of what the task will read."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from airflow_ctrip_lineage.insights.readiness.verdict import Status, Verdict
from airflow_ctrip_lineage.model.moments import as_moment
from airflow_ctrip_lineage.model.names import fits_any
from airflow_ctrip_lineage.sensors.base import Check, LineageSensor
from airflow_ctrip_lineage.version_compat import attribute

if TYPE_CHECKING:
    from airflow_ctrip_lineage.cli.session import Session
    from airflow_ctrip_lineage.insights.dependencies import Finding
    from airflow_ctrip_lineage.insights.readiness.needs import Needs
    from airflow_ctrip_lineage.insights.readiness.slots import ConsumerRun
    from airflow_ctrip_lineage.triggers.readiness import ReadinessTrigger

_CHOICES = {
    "action": ("wait", "advise", "fail"),
    "on_no_producer": ("auto", "wait", "warn", "fail"),
    "on_skipped": ("skip", "warn", "fail"),
}


class UpstreamDependencySensor(LineageSensor):
    """Waits until the producers of the next task's inputs have succeeded for what it will read.

    :param action: ``wait``; ``advise``, to log and return the recommended dependencies and go on;
        or ``fail``, to fail at once if the DAG lacks one of them.
    :param on_no_producer: for an input that no task is known to write: ``wait`` until something
        does, ``warn`` or ``fail``. ``auto`` waits for a dated partition, and otherwise warns.
    :param on_skipped: when the producer of a needed partition was skipped: ``skip``, ``warn`` or
        ``fail``.
    :param for_tasks: the ids of the tasks to wait for the inputs of. By default, the next ones.
    :param ignore_tables: patterns, such as ``dim.*``, of inputs that are not waited for.
    :param deferrable: wait in the triggerer.
    """

    def __init__(
        self,
        *,
        action: str = "wait",
        on_no_producer: str = "auto",
        on_skipped: str = "skip",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.action = action
        self.on_no_producer = on_no_producer
        self.on_skipped = on_skipped
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) not in choices:
                raise ValueError(f"`{name}` is one of {', '.join(choices)}, not {given!r}")
        self._advice: list[Finding] | None = None
        self._later_tables: frozenset[str] | None = None

    def _check(self, context: Any, session: Session) -> Check:
        from airflow_ctrip_lineage.insights.readiness import planning
        from airflow_ctrip_lineage.sensors.task_states import airflow_scheduler

        store, structure = session.store, self._structure_without_us(context["dag"])
        mapping, run = session.rules.mapping, _consumer_run(structure, context["dag_run"])
        tasks = self._guarded_tasks(context, upstream=False)
        needs = {task.task_id: _needs(task, context, session, run) for task in tasks}
        verdict = Verdict(notes=[own.note for own in needs.values() if own.note])
        watch = None
        if self.action == "wait":
            later = context["dag"].task_dict[self.task_id].get_flat_relative_ids(upstream=False)
            writes = partial(self._tables_written_by, later, context, session, run)
            policy = planning.Policy(self.on_no_producer, self.on_skipped, self.ignore_tables)
            position = planning.Position(structure, later, writes)
            watch = planning.plan(store, mapping, position, needs, run, policy, verdict)
            watch.judge(store, airflow_scheduler(), verdict)
        # What the producers have reported meanwhile may have changed it.
        if self._advice is None or verdict.status is not Status.WAITING:
            self._advise(planning.recommendations(store, mapping, structure, needs, run))
        findings = self._advice or []
        if self.action == "fail":
            fatal = ("missing", "partial", *["no_producer"] * (self.on_no_producer == "fail"))
            verdict.failures += [one.message for one in findings if one.kind in fatal]
        inputs = sorted({str(need) for own in needs.values() for need in own.reads})
        if verdict.status is Status.READY:
            self.log.info("Inputs: %s", ", ".join(inputs) or "none")
        return Check(
            verdict, {"findings": [f.to_dict() for f in findings], "inputs": inputs}, watch
        )

    def _unanswered(self, cause: str) -> Check:
        if self.action == "advise":  # advice is not worth holding a task up for
            return Check(Verdict(notes=[cause]), {"findings": [], "inputs": []})
        return super()._unanswered(cause)

    def _advise(self, findings: list[Finding]) -> None:
        findings = [
            finding
            for finding in findings
            if not finding.tables
            or not all(fits_any(t, self.ignore_tables) for t in finding.tables)
        ]
        logged = {finding.key for finding in self._advice or ()}
        for finding in (one for one in findings if one.key not in logged):
            if self.action != "wait":
                self.log.info("%s", "\n".join(finding.lines()))
            elif finding.kind != "no_producer":  # the policy for that has its own words
                self.log.info("Without this sensor: %s", finding.message)
        self._advice = findings

    def _structure_without_us(self, dag: Any) -> dict[str, Any]:
        """Otherwise the sensor's own waiting would hide the dependencies that it is to name."""
        from airflow_ctrip_lineage.listeners.dag_structure import dag_structure

        structure = dag_structure(dag)
        for task in structure["tasks"]:
            if task["taskId"] == self.task_id:
                task.pop("waitsForInputs", None)
        return structure

    def _tables_written_by(
        self, task_ids: set[str], context: Any, session: Session, run: ConsumerRun
    ) -> frozenset[str]:
        if self._later_tables is None:
            tasks = (context["dag"].task_dict[task_id] for task_id in task_ids)
            needs = (_needs(task, context, session, run) for task in tasks)
            self._later_tables = frozenset(write.table for own in needs for write in own.writes)
        return self._later_tables

    def _trigger_class(self) -> type[ReadinessTrigger]:
        from airflow_ctrip_lineage.triggers.readiness import UpstreamDependencyTrigger

        return UpstreamDependencyTrigger


def _needs(task: Any, context: Any, session: Session, run: ConsumerRun) -> Needs:
    from airflow_ctrip_lineage.insights.readiness.needs import needs_of
    from airflow_ctrip_lineage.sensors.upcoming import upcoming_code

    codes = upcoming_code(task, context, session.settings)
    job = f"{run.dag_id}.{task.task_id}"
    return needs_of(session.store, session.rules, job, codes, run.logical_date)


def _consumer_run(structure: dict[str, Any], dag_run: Any) -> ConsumerRun:
    from airflow_ctrip_lineage.insights.readiness.planning import consumer_run

    logical_date = attribute(dag_run, "logical_date", "execution_date")
    end = dag_run.data_interval_end or logical_date or attribute(dag_run, "run_after", "start_date")
    start = dag_run.data_interval_start or end
    date = logical_date and as_moment(logical_date)
    return consumer_run(structure, dag_run.run_id, date, as_moment(start), as_moment(end))
