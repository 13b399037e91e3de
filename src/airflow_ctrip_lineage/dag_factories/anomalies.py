"""The DAG that looks for anomalies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG, AirflowFailException, BaseOperator

from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag
from airflow_ctrip_lineage.model.anomalies import anomaly_kinds
from airflow_ctrip_lineage.model.names import one_or_many
from airflow_ctrip_lineage.model.wording import some_of

_MOST_EXPLAINED = 20
_MOST_NAMED = 5
# So that nothing falls between two runs, one of which starts a little late.
_OVERLAP = timedelta(minutes=10)


def anomaly_dag(
    dag_id: str = "ctrip_lineage_anomalies",
    *,
    tables: Collection[str] = ("*",),
    every: timedelta = timedelta(hours=1),
    fail_on: Collection[str] = ("missing", "late", "rows"),
    **dag_arguments: Any,
) -> DAG:
    """A DAG that logs what ``ctrip-lineage anomalies`` finds and why, and fails to be heard.

    :param tables: names, or patterns such as ``ads.*``
    :param every: how often it runs, and so how far back each run looks
    :param fail_on: the kinds of anomaly that fail the task
    :param dag_arguments: passed on to ``DAG``
    """
    with new_dag(dag_id, dag_arguments.pop("schedule", every), dag_arguments) as dag:
        _AnomalyOperator(
            task_id="check",
            tables=one_or_many(tables),
            window=every + min(_OVERLAP, every / 4),
            fail_on=anomaly_kinds(fail_on),
            execution_timeout=timedelta(hours=1),
            params=TASK_PARAMS,
        )
    return dag


class _AnomalyOperator(BaseOperator):
    custom_operator_name = "AnomalyCheck"

    def __init__(
        self, *, tables: list[str], window: timedelta, fail_on: list[str], **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self.tables = tables
        self.window = window
        self.fail_on = fail_on

    def execute(self, context: Any) -> dict[str, int]:
        from airflow_ctrip_lineage.hooks.lineage import LineageHook

        hook = LineageHook()
        result = hook.anomalies(self.tables, since=self.window)
        found = result["anomalies"]
        for anomaly in found:
            self.log.warning("%s", _line(anomaly))
        failing = [anomaly for anomaly in found if anomaly["kind"] in self.fail_on]
        for table in list(dict.fromkeys(one["table"] for one in failing))[:_MOST_EXPLAINED]:
            cause = hook.why(table, as_of=result["until"])["cause"]
            if cause and cause["table"] != table:
                self.log.warning("%s goes back to %s", table, _line(cause))
        self.log.info("%s found in %s tables", len(found), result["tables"])
        if failing:
            raise AirflowFailException(some_of(list(map(_line, failing)), _MOST_NAMED, "; "))
        return dict(Counter(anomaly["kind"] for anomaly in found))


def _line(anomaly: dict[str, Any]) -> str:
    return f"{anomaly['table']} ({anomaly['kind']}): {anomaly['message']}"
