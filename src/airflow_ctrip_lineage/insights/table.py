"""Everything that is known about one table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from airflow_ctrip_lineage.insights.changes import lineage_changes
from airflow_ctrip_lineage.model.facts import Access, Aspect, Scan
from airflow_ctrip_lineage.model.graph import Direction, Edge, When
from airflow_ctrip_lineage.model.lineage import Action, Kind, Node, partitions_to_json
from airflow_ctrip_lineage.model.moments import format_moment
from airflow_ctrip_lineage.model.report import Origin
from airflow_ctrip_lineage.model.schema import Field, TableSchema
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.deriving.scans import latest_scans
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView

_ACCESSES_TO_LOOK_AT = 1000


def describe_table(store: Store, table: str, limit: int) -> dict[str, Any]:
    """``limit`` applies to the runs and to the changes."""
    now, history = When.now(), store.history(table)
    incoming = [edge for edge in history if edge.visible(now)]
    outgoing = store.edges([Node(table)], Direction.DOWNSTREAM, now)
    accesses = _accesses(store, table)
    return {
        **_outline(store, table, incoming),
        "producers": _jobs(
            ((edge, edge.source) for edge in incoming if edge.kind is Kind.TABLE),
            [access for access in accesses if access.writes],
        ),
        "consumers": _jobs(
            ((edge, edge.target) for edge in outgoing),
            [access for access in accesses if not access.writes],
        ),
        "runs": [_run(access) for access in accesses if access.origin is not Origin.SCAN][:limit],
        "changes": lineage_changes(history, limit),
    }


def outline_table(store: Store, table: str) -> dict[str, Any]:
    """The part of the description that takes no longer for a table with thousands of readers."""
    now = When.now()
    return _outline(store, table, [edge for edge in store.history(table) if edge.visible(now)])


def _outline(store: Store, table: str, incoming: list[Edge]) -> dict[str, Any]:
    catalog = CatalogView(Catalog(store))
    schema = catalog.schema(table)
    return {
        "name": table,
        "location": catalog.text(table, Aspect.LOCATION),
        "gone": None if schema else _gone(store, table),
        "schema_known": schema is not None,
        "columns": _columns(schema, store.columns(table), incoming),
    }


def _accesses(store: Store, table: str) -> list[Access]:
    """A run happened, but what an earlier scan of a job said no longer holds."""
    accesses = shelves.ACCESSES.newest(store, table, _ACCESSES_TO_LOOK_AT)
    scans = latest_scans(store, {a.job for a in accesses if a.origin is Origin.SCAN})
    return [
        access
        for access in accesses
        if access.origin is not Origin.SCAN or access.time >= scans.get(access.job, Scan()).time
    ]


def _gone(store: Store, table: str) -> dict[str, Any] | None:
    """The DROP or RENAME that was the last thing seen to happen to it."""
    facts = shelves.TABLE_FACTS.newest(store, table, _ACCESSES_TO_LOOK_AT)
    for fact in [fact for fact in facts if fact.change][:1]:
        used_since = any(a.time > fact.time and a.took_effect for a in _accesses(store, table))
        change = fact.change if fact.table == table and not used_since else None
        if change and change.action is not Action.TRUNCATE:
            new_name = change.new_name or None
            return {"time": format_moment(fact.time), "job": fact.job, "renamed_to": new_name}
    return None


def _columns(schema: TableSchema | None, seen: list[str], incoming: list[Edge]) -> list[Any]:
    sources: dict[str, set[str]] = {}
    for edge in incoming:
        sources.setdefault(edge.target.column, set()).add(str(edge.source))
    provisional = {edge.target.column for edge in incoming if edge.provisional}
    return [
        {
            **field._asdict(),
            "partition": schema is not None and field in schema.partitions,
            "provisional": field.name in provisional,
            "sources": sorted(sources.get(field.name, ())),
        }
        for field in (schema.fields if schema else map(Field, seen))
    ]


def _jobs(edges: Iterable[tuple[Edge, Node]], accesses: Sequence[Access]) -> list[dict[str, Any]]:
    """The jobs with a current edge, and those whose recent use of the table makes no edge."""
    tables: dict[str, set[str]] = {}
    for edge, other_end in edges:
        tables.setdefault(edge.job, set()).add(other_end.table)
    latest = {access.job: access for access in reversed(accesses) if access.took_effect}
    for job, access in latest.items():
        if not access.linked:
            tables.setdefault(job, set())
    ran = {job: access for job, access in latest.items() if access.origin is not Origin.SCAN}
    return [
        {
            "job": job,
            "tables": sorted(tables[job]),
            "last_run": format_moment(ran[job].time) if job in ran else None,
        }
        for job in sorted(tables)
    ]


def _run(access: Access) -> dict[str, Any]:
    return {
        "job": access.job,
        "run": access.logical_run,
        "state": access.state.value,
        "access": "write" if access.writes else "read",
        "started": None if access.started is None else format_moment(access.started),
        "time": format_moment(access.time),
        "partitions": partitions_to_json(access.partitions),
        "rows": access.rows,
    }
