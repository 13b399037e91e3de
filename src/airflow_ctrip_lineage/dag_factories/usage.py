"""The DAGs that list how data is used, and that keep a platform's reports registered."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from airflow.providers.common.compat.sdk import DAG, AirflowFailException, task

from airflow_ctrip_lineage.cli.commands.usage import TEXT_LIMIT, UNUSED_DAYS
from airflow_ctrip_lineage.cli.output import Line, print_lines, standard_output_for_results
from airflow_ctrip_lineage.dag_factories.defaults import TASK_PARAMS, new_dag
from airflow_ctrip_lineage.model.names import one_or_many

_TIMEOUT = timedelta(hours=1)


def usage_dag(
    folder: str | Path | None = None,
    *,
    tables: str | Collection[str] = (),
    days: int = UNUSED_DAYS,
    columns: bool = False,
    ignore: str | Collection[str] = (),
    fail_on_unused: bool = False,
    dag_id: str = "ctrip_lineage_usage",
    schedule: Any = "@weekly",
    **dag_arguments: Any,
) -> DAG:
    """A DAG that logs what ``ctrip-lineage heat`` and ``unused`` say.

    :param folder: where to write ``heat.csv`` and ``unused.csv``
    :param tables: names or patterns such as ``ads.*``; by default all
    :param columns: also find the unused columns
    :param ignore: patterns of the jobs and users whose reads are no use
    :param fail_on_unused: fail the task when something is unused, so that you hear of it
    :param dag_arguments: passed on to ``DAG``
    """
    if days < 1:
        raise ValueError("`days` must be at least 1")
    names, ignored = one_or_many(tables), one_or_many(ignore)
    with new_dag(dag_id, schedule, dag_arguments) as dag:

        @task(execution_timeout=_TIMEOUT, params=TASK_PARAMS)
        def heat() -> dict[str, int]:
            from airflow_ctrip_lineage.cli.actions.usage import heat_of
            from airflow_ctrip_lineage.cli.views.heat_report import heat_lines, heat_table
            from airflow_ctrip_lineage.hooks.sessions import store_session

            with store_session() as session:
                found = heat_of(session, names, columns=False)
            _log(heat_lines(found[:TEXT_LIMIT]))
            _save(folder, "heat.csv", heat_table(found))
            return {"tables": len(found), "read": sum(bool(one.reads_30d) for one in found)}

        @task(execution_timeout=_TIMEOUT, params=TASK_PARAMS)
        def unused() -> dict[str, int]:
            from airflow_ctrip_lineage.cli.actions.usage import unused_of
            from airflow_ctrip_lineage.cli.views.unused_report import unused_lines, unused_table
            from airflow_ctrip_lineage.hooks.sessions import store_session

            with store_session() as session:
                found = unused_of(session, names, days, columns, ignored)
            result = found.to_dict(every_verdict=False)
            _log(unused_lines(result))
            _save(folder, "unused.csv", unused_table(result))
            if fail_on_unused and found.has_findings:
                sizes = (len(result["tables"]), len(result["columns"]))
                raise AirflowFailException("unused: {:,} tables, {:,} columns".format(*sizes))
            return {**result["counts"], "columns": len(found.columns), "chains": len(found.chains)}

        heat()
        unused()
    return dag


def report_import_dag(
    file: str | Path,
    platform: str,
    *,
    remove_missing: bool = True,
    dag_id: str = "ctrip_lineage_reports",
    schedule: Any = "@daily",
    **dag_arguments: Any,
) -> DAG:
    """A DAG that registers the reports in a platform's export, as ``report import`` does.

    :param remove_missing: remove the platform's reports that the file no longer lists
    :param dag_arguments: passed on to ``DAG``
    """
    with new_dag(dag_id, schedule, dag_arguments) as dag:

        @task(execution_timeout=_TIMEOUT, params=TASK_PARAMS)
        def import_reports() -> dict[str, int]:
            from airflow_ctrip_lineage.cli.views.summaries import registration_summary
            from airflow_ctrip_lineage.hooks.lineage import LineageHook

            hook = LineageHook()
            result = hook.register_reports(file, platform=platform, remove_missing=remove_missing)
            _log(registration_summary(result))
            return {key: len(found) for key, found in result.items()}

        import_reports()
    return dag


def _log(lines: Iterable[Line]) -> None:
    with standard_output_for_results():
        print_lines(lines)


def _save(folder: str | Path | None, name: str, table: tuple[Sequence[str], Iterable[Any]]) -> None:
    """A reader never finds half a file."""
    from airflow_ctrip_lineage.cli.views.csv_output import csv_bytes

    if folder is not None:
        partial = Path(folder) / f".{name}.partial"
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(csv_bytes(*table))
        partial.replace(Path(folder) / name)
