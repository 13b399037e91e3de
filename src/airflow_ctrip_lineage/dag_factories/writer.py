"""The DAG that stores the events."""

from __future__ import annotations

import time
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import DAG, BaseOperator

from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag
from airflow_ctrip_lineage.listeners.switches import airflow_settings

if TYPE_CHECKING:
    from airflow_ctrip_lineage.writer.running.loop import WriterLoop

_WITHOUT_KAFKA = timedelta(minutes=5)
_POLL_SECONDS = 2.0
# Then it runs with no lag too: to forward, to ask for schemas, or to fail if the broker is away.
_LONGEST_WAIT_SECONDS = 900
_PATIENCE_SECONDS = 300
_LONGEST_STAY_SECONDS = 600


def writer_dag(
    dag_id: str = "ctrip_lineage_writer",
    *,
    schedule: Any = ...,
    linger: timedelta = timedelta(seconds=10),
    **dag_arguments: Any,
) -> DAG:
    """A DAG that does what ``ctrip-lineage write`` does, whenever there is something to write.

    :param schedule: by default continuous with Kafka, and every five minutes without. A run on a
        schedule of your own does not wait for lag.
    :param linger: how long a task that lag has woken waits for more events before it ends
    :param dag_arguments: passed on to ``DAG``
    """
    waits = bool(airflow_settings().kafka_conn_id) and schedule in (..., "@continuous")
    if schedule is ...:
        schedule = "@continuous" if waits else _WITHOUT_KAFKA
    with new_dag(dag_id, schedule, dag_arguments) as dag:
        _WriteOperator(
            task_id="write",
            waits_for_lag=waits,
            linger_seconds=linger.total_seconds() if waits else 0,
            params=TASK_PARAMS,  # with capture on, each run's own events would wake the next
        )
    return dag


class _WriteOperator(BaseOperator):
    custom_operator_name = "LineageWriter"

    def __init__(self, *, waits_for_lag: bool, linger_seconds: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.waits_for_lag = waits_for_lag
        self.linger_seconds = linger_seconds
        self._loop: WriterLoop | None = None

    def execute(self, context: Any) -> dict[str, int]:
        # A retry has something to finish, even if no lag shows it.
        if self.waits_for_lag and context["ti"].try_number <= 1:
            from airflow_ctrip_lineage.triggers.lag import ConsumerLagTrigger

            trigger = ConsumerLagTrigger(_POLL_SECONDS, time.time() + _LONGEST_WAIT_SECONDS)
            self.defer(trigger=trigger, method_name="write")
        return self.write(context)

    def write(self, context: Any, event: Any = None) -> dict[str, int]:
        from airflow_ctrip_lineage.cli.actions.writing import writer_loop
        from airflow_ctrip_lineage.writer.running.loop import Limits

        self._loop = writer_loop(airflow_settings())
        limits = Limits(_PATIENCE_SECONDS, self.linger_seconds, _LONGEST_STAY_SECONDS)
        return asdict(self._loop.run(limits))

    def on_kill(self) -> None:
        if self._loop:
            self._loop.stop()
