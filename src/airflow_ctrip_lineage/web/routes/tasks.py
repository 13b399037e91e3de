"""DAGs and their tasks."""

from functools import partial
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from airflow_ctrip_lineage.insights.browsing import surveys
from airflow_ctrip_lineage.insights.browsing.paging import Json, containing
from airflow_ctrip_lineage.insights.browsing.tasks import tasks_of
from airflow_ctrip_lineage.web import shapes
from airflow_ctrip_lineage.web.asking import Ask, Reading
from airflow_ctrip_lineage.web.errors import described
from airflow_ctrip_lineage.web.guard import guarded_routes
from airflow_ctrip_lineage.web.parameters import PLAIN, Paging, Refresh, TaskId, Words
from airflow_ctrip_lineage.web.shapes import KeptPage, Page, Shape, Time, Withheld

routes = guarded_routes("tasks")

FindingKind = Literal[
    "missing", "partial", "race", "dangling", "competing_writers", "no_producer", "needless"
]


class TableUse(Shape):
    table: str
    partitions: list[str]


class Task(shapes.Job):
    operator: str | None
    last_run: Time | None
    state: shapes.RunState | None
    known: bool = Field(description="False if it may move data, and none has been seen")
    reads: list[TableUse]
    writes: list[TableUse]
    other_tables: list[str] = Field(description="Used only now and then, or to define a view")
    problems: list[shapes.Problem] | None
    withheld: Withheld


@routes.get("/tasks", response_model=Page[Task], responses=described(404))
async def list_tasks(
    ask: Ask,
    dag: Annotated[str, Query(min_length=1, max_length=250, pattern=PLAIN)],
    window: Paging,
    task: TaskId = "",
) -> Json:
    """What each task of a DAG reads and writes."""
    return await ask(lambda r: tasks_of(r.store, r.jobs, dag, task, window))


class Finding(Shape):
    kind: FindingKind
    task: str = Field(description="As `dag.task`")
    upstream: str | None
    dag: str | None
    task_id: str | None
    tables: list[str]
    message: str
    evidence: list[str] | None
    code: str | None = Field(description="Python to paste into the task's DAG")
    withheld: Withheld


@routes.get("/findings", response_model=KeptPage[Finding], responses=described(429))
async def list_findings(
    ask: Ask,
    window: Paging,
    dag: Annotated[str, Query(max_length=250, pattern=PLAIN, description="Empty for all")] = "",
    task: TaskId = "",
    kind: FindingKind | None = None,
    q: Words = "",
    refresh: Refresh = False,
) -> Json:
    """The recommended changes to dependencies, the most urgent first."""

    def show(reading: Reading, every: list[Json]) -> Json:
        fits = containing(q)
        found = [one for one in every if kind in (None, one["kind"]) and fits(one["task"])]
        found = [one for one in found if not dag or surveys.concerns(one, dag, task)]
        return window.answer(surveys.shown_findings(reading.jobs, window.of(found)), len(found))

    site = await ask(lambda r: {"mapping": r.mapping})
    return await ask.kept("findings", partial(surveys.findings, site["mapping"]), refresh, show)
