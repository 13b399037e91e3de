"""What one event says about a run, whoever sent it. Names are as they were reported."""

from __future__ import annotations

from enum import Enum
from typing import Any, NamedTuple

from msgspec import Struct

from airflow_ctrip_lineage.model.lineage import Kind, PartitionSet, Problem
from airflow_ctrip_lineage.model.schema import Field, TableSchema


class UnusableEventError(ValueError):
    """The event goes to dead letters, with this as the reason."""


class Value(Struct, frozen=True, omit_defaults=True):
    """A value that is stored as JSON. Its field names are part of the store's format."""


class State(str, Enum):
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"
    ABORTED = "aborted"

    @property
    def ended_badly(self) -> bool:
        return self in (State.FAILED, State.ABORTED)


class Origin(str, Enum):
    LISTENER = "listener"
    ENGINE = "engine"
    SCAN = "scan"
    """A file, or a producer's description of a job that it did not see run."""


class Lifecycle(str, Enum):
    ALTER = "ALTER"
    CREATE = "CREATE"
    DROP = "DROP"
    OVERWRITE = "OVERWRITE"
    RENAME = "RENAME"
    TRUNCATE = "TRUNCATE"


class QualifiedName(NamedTuple):
    namespace: str
    name: str


class Script(Value, frozen=True):
    text: str
    language: str = "sql"
    dialect: str = ""
    namespace: str = ""
    connection_id: str = ""
    database: str = ""
    variables: tuple[tuple[str, str], ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    """The text of each file that it includes, by the name that it uses."""
    succeeded: bool | None = None
    line: int = 0
    """Of the shell command that ran it. Such a script is a client's whole session."""
    text_line: int = 0
    """The line of the shell script on which the text begins, if it stands there line for line."""
    conditional: bool = False
    """It is in a branch that may not have been taken."""
    rows: int | None = None
    """How many it wrote, where its tool says."""
    rows_read: int | None = None
    result: str = ""
    """The node that shows the results of its queries."""

    @property
    def tool(self) -> str:
        return self.dialect if self.language == "sql" else self.language


class Flow(NamedTuple):
    """A column edge as an engine states it. An indirect one has no ``target_column``."""

    source: QualifiedName
    source_column: str
    target_column: str
    kind: Kind
    expression: str = ""


class Dataset(Value, frozen=True):
    name: QualifiedName
    aliases: tuple[QualifiedName, ...] = ()
    fields: tuple[Field, ...] = ()
    """The whole schema."""
    columns: tuple[str, ...] = ()
    """Only those that the run touched; for an output, in the order in which it wrote them."""
    flows: tuple[Flow, ...] | None = None
    lifecycle: Lifecycle | None = None
    previous_name: QualifiedName | None = None
    view: bool = False
    partitions: tuple[PartitionSet, ...] = ()
    rows: int | None = None
    partition_columns: int | None = None
    """How many of the last ``fields`` they are, if the event says."""
    location: str = ""
    temporary: bool = False
    through_view: bool = False
    """It was read only by way of a view."""
    query: Script | None = None
    """What was read in place of a table."""


class Task(Value, frozen=True):
    dag_id: str
    task_id: str
    dag_run_id: str = ""
    map_index: int = -1
    try_number: int = 0
    operator: str = ""
    logical_date: int | None = None
    data_interval_start: int | None = None
    data_interval_end: int | None = None
    dag_digest: str = ""


class Parent(NamedTuple):
    job: QualifiedName
    run_id: str


class CatalogEntry(Value, frozen=True):
    """A table as its own server describes it."""

    server: Script
    table: str
    schema: TableSchema
    location: str = ""


class Consumer(Value, frozen=True):
    """A report of a reporting platform, as it was registered."""

    name: str
    owner: str = ""
    title: str = ""
    url: str = ""
    platform: str = ""
    digest: str = ""
    """Of the whole registration."""


class ScanDetails(Value, frozen=True):
    path: str = ""
    """The file that holds the job."""
    files: tuple[str, ...] = ()
    """The other files that it reads."""
    problems: tuple[Problem, ...] = ()
    """What was not understood on the way to its scripts."""
    doubtful: bool = False
    """Those problems may be hiding what the scan before it found."""
    withdrawn: tuple[tuple[str, str], ...] = ()
    """The name and aspect of each catalog fact of the job's earlier scans that ends here."""
    gone: bool = False
    link: str = ""
    """The path through a symbolic link that led to the file or to a folder above it."""
    sample: tuple[Script, ...] = ()
    """A task's scripts as they would be on the made-up logical date that its ``Task`` has."""
    consumer: Consumer | None = None


class Report(Value, frozen=True):
    run_id: str
    time: int
    job: QualifiedName | None = None
    """None when the event only describes a dataset."""
    origin: Origin = Origin.ENGINE
    state: State = State.RUNNING
    started: int | None = None
    task: Task | None = None
    parent: Parent | None = None
    query: bool = False
    """The job is a single query: part of its parent if it has one, and ad hoc if not."""
    streaming: bool = False
    host: str = ""
    user: str = ""
    engine: str = ""
    source: str = ""
    """The client that sent the query."""
    session: str = ""
    scripts: tuple[Script, ...] = ()
    inputs: tuple[Dataset, ...] = ()
    outputs: tuple[Dataset, ...] = ()
    problems: tuple[str, ...] = ()
    opaque: bool = False
    """It ran something that may move data and was not understood."""
    unknown_commands: tuple[str, ...] = ()
    retracted: tuple[str, ...] = ()
    """What an earlier scan of this job wrote."""
    scan: ScanDetails | None = None
    catalog_entry: CatalogEntry | None = None
    provider_run: Parent | None = None
    """The task's attempt, as Airflow's OpenLineage provider names it."""
    hops: int = 0
    """How many of our writers have forwarded it."""

    @property
    def is_lone_query(self) -> bool:
        return self.query and not (self.task or self.parent)


class DagStructure(Value, frozen=True):
    dag_id: str
    digest: str
    structure: dict[str, Any]
