"""The DAG that checks the policies on sensitive data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG, AirflowFailException, BaseOperator

from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag
from airflow_ctrip_lineage.hooks.lineage import LineageHook
from airflow_ctrip_lineage.model.wording import some_of

_MOST_NAMED = 5


def tag_policy_dag(
    dag_id: str = "ctrip_lineage_tag_policies",
    *,
    schedule: Any = "@daily",
    tables: str | Collection[str] = (),
    max_level: int | str | None = None,
    forbid: str | Collection[str] = (),
    fail_on_possible: bool = True,
    **dag_arguments: Any,
) -> DAG:
    """A DAG that logs what ``ctrip-lineage tag check`` finds, and fails so that you hear of it.

    :param tables: patterns such as ``ads.*``; by default every table
    :param max_level: with ``forbid``, a policy to check in place of the site's
    :param fail_on_possible: whether data that is only possibly sensitive fails the task too
    :param dag_arguments: passed on to ``DAG``
    """
    with new_dag(dag_id, schedule, dag_arguments) as dag:
        _PolicyOperator(
            task_id="check",
            policy={"tables": tables, "max_level": max_level, "forbid": forbid},
            fail_on_possible=fail_on_possible,
            execution_timeout=timedelta(hours=1),
            params=TASK_PARAMS,
        )
    return dag


class _PolicyOperator(BaseOperator):
    custom_operator_name = "TagPolicyCheck"

    def __init__(self, *, policy: dict[str, Any], fail_on_possible: bool, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.policy = policy
        self.fail_on_possible = fail_on_possible

    def execute(self, context: Any) -> dict[str, int]:
        from airflow_ctrip_lineage.cli.views.tag_report import tag_label

        result = LineageHook().check_tags(**self.policy)
        failing = []
        for warning in result["warnings"]:
            self.log.warning("%s", warning)
        for found in result["violations"]:
            message = f"{found['name']} holds {tag_label(found)}, against: {found['policy']}"
            self.log.warning("%s\n  %s", message, "\n  > ".join(found["path"]))
            if self.fail_on_possible or not found["possible"]:
                failing.append(message)
        if failing:
            raise AirflowFailException(some_of(failing, _MOST_NAMED, "; "))
        return dict(Counter(found["policy"] for found in result["violations"]))
