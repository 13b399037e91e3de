"""Build the event that an engine's hook would have sent, for a query that is imported."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from airflow_ctrip_lineage.events import facets


def query_event(
    run_id: str, ended: int, dialect: str, sql: str, query: Mapping[str, Any], **datasets: Any
) -> bytes:
    """Of a query that succeeded. ``query`` are the fields of our own facet."""
    job = facets.job_type_facet(dialect.upper(), "QUERY")
    if sql:
        job |= facets.standard_facet("sql", "1-1-0/SQLJobFacet", query=sql, dialect=dialect)
    event = {
        **facets.envelope("RunEvent", ended),
        "eventType": "COMPLETE",
        "run": {"runId": run_id, "facets": facets.facet(facets.QUERY, **query)},
        "job": {"namespace": dialect, "name": "query", "facets": job},
        **datasets,
    }
    return json.dumps(event).encode()
