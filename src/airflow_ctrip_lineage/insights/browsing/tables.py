"""The parts of a table's page."""

from __future__ import annotations

from typing import Literal

from airflow_ctrip_lineage.insights.browsing.jobs import Jobs
from airflow_ctrip_lineage.insights.browsing.nodes import is_temporary, last_writes, node_dict
from airflow_ctrip_lineage.insights.browsing.paging import Json, Window, containing
from airflow_ctrip_lineage.insights.reports import about, reports_among
from airflow_ctrip_lineage.insights.table import describe_table, outline_table
from airflow_ctrip_lineage.model.graph import Direction, When
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.store.protocol import Store

Role = Literal["producer", "consumer"]


def overview(store: Store, node: Node) -> Json:
    table = node.table
    report = reports_among(store, [table]).get(table)
    return {
        **outline_table(store, table),
        **node_dict(Node(table)),
        "column": node.column or None,
        "temporary": is_temporary(table),
        "last_write": last_writes(store, [table]).get(table),
        "report": about(report) if report else None,
    }


def column_details(store: Store, jobs: Jobs, node: Node) -> Json:
    columns = outline_table(store, node.table)["columns"]
    field: Json = next((column for column in columns if column["name"] == node.column), {})
    edges = sorted(store.edges([node], Direction.UPSTREAM, When.now()))
    jobs.load(edge.job for edge in edges)
    return {
        **node_dict(node),
        "data_type": field.get("type", ""),
        "comment": field.get("comment", ""),
        "partition": field.get("partition", False),
        "provisional": field.get("provisional", False),
        "sources": list(map(jobs.edge, edges)),
    }


def jobs_of_table(
    store: Store, jobs: Jobs, table: str, role: Role, text: str, window: Window
) -> Json:
    """``text`` is looked for in the names of each job and of its tables."""
    fits, every = containing(text), describe_table(store, table, 0)[f"{role}s"]
    found = [one for one in every if fits(" ".join([one["job"], *one["tables"]]))]
    shown = window.of(found)
    jobs.load(one["job"] for one in shown)
    return window.answer(({**one, **jobs.card(one["job"])} for one in shown), len(found))
