"""The DAG that audits dependencies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Any

from airflow.providers.common.compat.sdk import DAG, AirflowFailException, BaseOperator

from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag
from airflow_ctrip_lineage.model.findings import FINDING_KINDS, RACE_DAYS
from airflow_ctrip_lineage.model.names import one_or_many
from airflow_ctrip_lineage.model.wording import some_of

_MOST_NAMED = 5


def dependency_audit_dag(
    dag_id: str = "ctrip_lineage_audit",
    *,
    schedule: Any = "@daily",
    dags: Collection[str] = ("*",),
    fail_on: Collection[str] = ("missing", "partial", "race", "dangling"),
    **dag_arguments: Any,
) -> DAG:
    """A DAG that logs what ``ctrip-lineage recommend`` finds, and fails so that you hear of it.

    :param dags: the ids of the DAGs to report on, or patterns such as ``sales_*``
    :param fail_on: the kinds of finding that fail the task
    :param dag_arguments: passed on to ``DAG``
    """
    patterns, kinds = one_or_many(dags), one_or_many(fail_on)
    if unknown := [kind for kind in kinds if kind not in FINDING_KINDS]:
        raise ValueError(f"`fail_on` takes {', '.join(FINDING_KINDS)}; not {unknown[0]!r}")
    with new_dag(dag_id, schedule, dag_arguments) as dag:
        _AuditOperator(
            task_id="audit",
            patterns=patterns,
            fail_on=kinds,
            execution_timeout=timedelta(hours=1),
            params=TASK_PARAMS,
        )
    return dag


class _AuditOperator(BaseOperator):
    custom_operator_name = "DependencyAudit"

    def __init__(self, *, patterns: list[str], fail_on: list[str], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.patterns = patterns
        self.fail_on = fail_on

    def execute(self, context: Any) -> dict[str, int]:
        from airflow_ctrip_lineage.cli.session import reading_session
        from airflow_ctrip_lineage.cli.views.summaries import audit_summary
        from airflow_ctrip_lineage.insights.dependencies import (
            audit,
            load_warehouse,
            unchecked_tasks,
        )

        with reading_session() as session:
            warehouse = load_warehouse(session.store, session.rules.mapping)
            chosen = {d for d in warehouse.dags if any(fnmatchcase(d, p) for p in self.patterns)}
            jobs = [name for name, job in warehouse.tasks.items() if job.dag_id in chosen]
            findings = audit(warehouse, jobs, RACE_DAYS)
        if not chosen:
            self.log.warning("No stored DAG matches %s", ", ".join(self.patterns))
        for finding in findings:
            self.log.warning("%s", "\n".join(finding.lines()))
        self.log.info(
            "%s", " ".join(audit_summary(findings, jobs, unchecked_tasks(warehouse, jobs)))
        )
        if failing := [finding.message for finding in findings if finding.kind in self.fail_on]:
            raise AirflowFailException(some_of(failing, _MOST_NAMED, "; "))
        return dict(Counter(finding.kind for finding in findings))
