"""One table or column."""

from http import HTTPStatus
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from airflow_ctrip_lineage.insights.browsing.differences import changes_between, history_of
from airflow_ctrip_lineage.insights.browsing.paging import Json
from airflow_ctrip_lineage.insights.browsing.runs import Mode, loads_of, partitions_of, runs_of
from airflow_ctrip_lineage.insights.browsing.tables import (
    Role,
    column_details,
    jobs_of_table,
    overview,
)
from airflow_ctrip_lineage.web import shapes
from airflow_ctrip_lineage.web.asking import Ask, Reading
from airflow_ctrip_lineage.web.errors import described
from airflow_ctrip_lineage.web.guard import guarded_routes
from airflow_ctrip_lineage.web.parameters import TIME, AsOf, Name, Paging, Words, moment
from airflow_ctrip_lineage.web.refusals import RefusalError
from airflow_ctrip_lineage.web.shapes import Page, RecentPage, Shape, Time, Truncated, Withheld

routes = guarded_routes("tables")
routes.responses |= described(404)


class TableColumn(Shape):
    name: str
    type: str
    comment: str
    partition: bool
    provisional: bool
    sources: list[str]


class Removal(Shape):
    time: Time
    job: str
    renamed_to: str | None


class Table(shapes.Node):
    location: str | None
    gone: Removal | None
    schema_known: bool
    temporary: bool
    last_write: Time | None
    report: shapes.Report | None
    columns: list[TableColumn]


@routes.get("/table", response_model=Table)
async def get_table(ask: Ask, name: Name) -> Json:
    """A column's name gives its table, with `column` set."""
    return await ask(lambda r: overview(r.store, r.node(name)))


class Column(shapes.Node):
    data_type: str
    comment: str
    partition: bool
    provisional: bool
    sources: list[shapes.Edge]


@routes.get("/column", response_model=Column)
async def get_column(ask: Ask, name: Name) -> Json:
    """A column, and how it is computed."""

    def read(reading: Reading) -> Json:
        node = reading.node(name)
        if not node.column:
            raise RefusalError(HTTPStatus.NOT_FOUND, f"{node} is a table, not a column")
        return column_details(reading.store, reading.jobs, node)

    return await ask(read)


class TableJob(shapes.Job):
    tables: list[str] = Field(description="Those at the other end of its edges")
    last_run: Time | None


@routes.get("/table/jobs", response_model=Page[TableJob])
async def list_jobs(ask: Ask, name: Name, role: Role, window: Paging, q: Words = "") -> Json:
    """The jobs that write the table, or those that read it. `q` also looks at their tables."""
    return await ask(lambda r: jobs_of_table(r.store, r.jobs, r.table(name), role, q, window))


class Run(shapes.Job):
    run: str
    state: shapes.RunState
    access: Mode
    started: Time | None
    time: Time
    partitions: list[str]
    rows: int | None


@routes.get("/table/runs", response_model=RecentPage[Run])
async def list_runs(ask: Ask, name: Name, window: Paging, access: Mode | None = None) -> Json:
    """The runs that read or wrote the table, the newest first."""
    return await ask(lambda r: runs_of(r.store, r.jobs, r.table(name), access, window))


class Partition(shapes.Job):
    partition: str
    written: Time
    rows: int | None
    writes: int


@routes.get("/table/partitions", response_model=RecentPage[Partition])
async def list_partitions(ask: Ask, name: Name, window: Paging) -> Json:
    """The partitions that runs were seen to write, the last written first."""
    return await ask(lambda r: partitions_of(r.store, r.jobs, r.table(name), window))


class Load(Shape):
    job: str
    run: str
    ready: Time
    started: Time | None
    logical_date: Time | None
    rows: int | None
    failed_attempts: int


class Habits(Shape):
    job: str
    rhythm: str = Field(description="Its schedule, or the one that its loads suggest")
    timezone: str = Field(description="That of `usually_ready`")
    usually_ready: str | None = Field(description="As `04:10`, or `*:10` for every hour or few")
    duration_seconds: int | None
    rows: int | None = Field(description="The median of the recent loads")
    loads: int = Field(description="How many loads this rests on")
    next_expected: Time | None
    late_after: Time | None = Field(description="When the next load starts to count as late")
    stopped: bool


class Loads(Shape):
    timezone: str
    last_ready: Time | None
    items: list[Load]
    truncated: Truncated
    producers: list[Habits]
    anomalies: list[shapes.Anomaly]


@routes.get("/table/loads", response_model=Loads)
async def list_loads(ask: Ask, name: Name, days: Annotated[int, Query(ge=1, le=400)] = 60) -> Json:
    """When each load was ready and how many rows it brought, the oldest first."""
    return await ask(
        lambda r: loads_of(r.store, r.jobs, r.table(name), r.session.settings.timezone, days)
    )


class EdgeChange(shapes.Job):
    source: str
    target: str
    kind: shapes.EdgeKind
    expression: str | None
    was: str | None
    withheld: Withheld


class EdgeChanges(Shape):
    added: list[EdgeChange]
    removed: list[EdgeChange]
    changed: list[EdgeChange]


class HistoryEntry(EdgeChanges, shapes.Job):
    time: Time


@routes.get("/table/history", response_model=Page[HistoryEntry])
async def list_history(ask: Ask, name: Name, window: Paging) -> Json:
    """Each change to the edges into the table, the newest first."""
    return await ask(lambda r: history_of(r.store, r.jobs, r.table(name), window))


class ColumnChange(Shape):
    name: str
    change: Literal["added", "removed", "retyped"]
    type: str | None
    was: str | None


class Changes(EdgeChanges):
    since: Time
    until: Time
    columns: list[ColumnChange]
    pruned_before: Time | None = Field(description="Set if `since` is before what is kept")


@routes.get("/table/changes", response_model=Changes)
async def get_changes(
    ask: Ask,
    name: Name,
    since: Annotated[str, Query(max_length=64, description=TIME, examples=["2025-03-01"])],
    until: AsOf = "",
) -> Json:
    """How the table's columns, and the edges into it, differ between two times."""
    start, end = moment("since", since), moment("until", until) if until else None
    if end is not None and end < start:
        raise RefusalError(HTTPStatus(422), "until: it is before `since`")
    return await ask(lambda r: changes_between(r.store, r.jobs, r.table(name), start, end))
