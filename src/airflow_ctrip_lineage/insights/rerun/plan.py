"""The plan as the command's JSON."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from airflow_ctrip_lineage.insights.dependencies import Waits, Warehouse, load_warehouse
from airflow_ctrip_lineage.insights.partitions.sets import Partitions
from airflow_ctrip_lineage.insights.partitions.wording import described
from airflow_ctrip_lineage.insights.reports import about, reports_among
from airflow_ctrip_lineage.insights.rerun.commands import API_TOKEN, API_URL, clear_command
from airflow_ctrip_lineage.insights.rerun.damage import Damage, Instance
from airflow_ctrip_lineage.insights.rerun.history import History
from airflow_ctrip_lineage.insights.rerun.origin import first_damage
from airflow_ctrip_lineage.insights.rerun.rereading import Rereader
from airflow_ctrip_lineage.insights.rerun.spreading import Hit, Spreading
from airflow_ctrip_lineage.insights.rerun.steps import in_order, still_needed, with_restoring_runs
from airflow_ctrip_lineage.insights.rerun.warnings import warnings
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.model.moments import format_moment
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.names.mapping import NameMapping
from airflow_ctrip_lineage.writer.names.naming import storable

_NO_DATE = "its logical date is not known"


def rerun_plan(
    store: Store,
    mapping: NameMapping,
    root: Node,
    partitions: Partitions,
    since: int | None,
    airflow: int,
) -> dict[str, Any]:
    """:raises UnknownPartitionError: if the table has no such key."""
    history = History(store)
    roots, notes = first_damage(history, root, partitions, since)
    spreading = Spreading(history, Rereader(history, mapping), -FOREVER if since is None else since)
    spreading.follow(roots)
    needed = with_restoring_runs(still_needed(spreading.hits), history)
    dag_ids = sorted({hit.task.dag_id for hit in needed.values() if hit.task})
    warehouse = load_warehouse(store, mapping, dag_ids=dag_ids)
    order = in_order(needed, history, Waits(warehouse).waits_for)

    wording = _Wording(history, warehouse, airflow)
    tasks = [
        {"step": number, **entry}
        for number, step in enumerate(order.steps, 1)
        for entry in wording.entries(step)
    ]
    notes += [*warnings(order, history), *wording.notes]
    reports = reports_among(store, spreading.views)
    left_out = [hit for key, hit in spreading.hits.items() if key not in needed]
    return {
        "root": str(root),
        "partitions": [described([bounds]) for bounds in partitions],
        "airflow": airflow,
        "tasks": tasks,
        "views": sorted(spreading.views - reports.keys()),
        "reports": list(map(about, reports.values())),
        "readers": _counted(hit for hit in left_out if not hit.outputs),
        "overwritten": _counted(hit for hit in left_out if hit.outputs),
        "notes": list(dict.fromkeys(notes)),
    }


class _Wording:
    def __init__(self, history: History, warehouse: Warehouse, airflow: int) -> None:
        self._warehouse = warehouse
        self._airflow = airflow
        self.notes: list[str] = []
        self._task_ids = {
            dag_id: dag.former_tasks.union(task.task_id for task in dag.structure.tasks)
            for dag_id, dag in warehouse.dags.items()
        }
        self._indexes: dict[tuple[str, str], set[int]] = defaultdict(set)
        for instance in map(history.instance, history.runs.values()):
            self._indexes[instance[:2]].add(instance.map_index)

    def entries(self, step: Sequence[Hit]) -> Iterator[dict[str, Any]]:
        """The map indexes of a task go together."""
        together: dict[tuple[str, str], list[Hit]] = defaultdict(list)
        for hit in step:
            together[hit.instance[:2]].append(hit)
        for hits in together.values():
            first = hits[0]
            task, indexes = first.task, self._some_indexes([hit.instance for hit in hits])
            date = task.logical_date if task else None
            command = self._command(first, indexes)
            yield {
                "job": first.instance.job,
                "dag_id": task and task.dag_id,
                "task_id": task and task.task_id,
                "run_id": first.instance.run or None,
                "logical_date": None if date is None else format_moment(date),
                "map_indexes": [h.instance.map_index for h in hits if h.instance.map_index >= 0],
                "reads": _slices(damage for hit in hits for damage in hit.inputs),
                "writes": _slices(damage for hit in hits for damage in hit.outputs),
                "restores": first.restores or None,
                "assumed": all(hit.assumed for hit in hits),
                "command": command,
                "no_command": None if command else self._obstacle(first) or _NO_DATE,
            }

    def _some_indexes(self, instances: Sequence[Instance]) -> list[int]:
        """Empty where the whole task is meant. An engine's query does not know its index."""
        indexes = {instance.map_index for instance in instances}
        is_whole = -1 in indexes or indexes >= self._indexes[instances[0][:2]] - {-1}
        return [] if is_whole else sorted(indexes)

    def _command(self, hit: Hit, indexes: Sequence[int]) -> str | None:
        if not hit.task or self._obstacle(hit):
            return None
        task_ids = self._task_ids.get(hit.task.dag_id, ())
        command = clear_command(self._airflow, hit.task, indexes, task_ids)
        if indexes and self._airflow == 2:
            self.notes.append(
                f"Airflow 2's command clears every map index of {hit.instance.job}. "
                "To spare the others, clear the listed ones in its web interface."
            )
        if command and command.startswith("curl"):
            self.notes.append(
                "`airflow tasks clear` cannot single out some of these, so they use the REST "
                f"API. Set {API_URL}, such as http://localhost:8080, and {API_TOKEN} first."
            )
        return command

    def _obstacle(self, hit: Hit) -> str:
        task, dags = hit.task, self._warehouse.dags
        if not task:
            return "it is no Airflow task" if hit.runs else "it was scanned, and never seen to run"
        if hit.instance.job != storable(f"{task.dag_id}.{task.task_id}"):
            return "it runs on another Airflow"
        is_gone = task.dag_id in dags and task.task_id in dags[task.dag_id].former_tasks
        return (
            "the task is deleted" if is_gone or task.dag_id in self._warehouse.deleted_dags else ""
        )


def _slices(damages: Iterable[Damage]) -> list[dict[str, Any]]:
    tables: dict[str, list[Damage]] = defaultdict(list)
    for damage in damages:
        tables[damage.table].append(damage)
    return [
        {
            "table": table,
            "columns": None
            if any(damage.columns.all_but for damage in found)
            else sorted({name for damage in found for name in damage.columns.names}),
            "partitions": sorted({described([p]) for damage in found for p in damage.partitions})
            if all(damage.partitions for damage in found)
            else [],
        }
        for table, found in sorted(tables.items())
    ]


def _counted(hits: Iterable[Hit]) -> list[Mapping[str, Any]]:
    runs = Counter(hit.instance.job for hit in hits)
    return [{"job": job, "runs": number} for job, number in sorted(runs.items())]
