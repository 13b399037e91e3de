"""The names and versions of our own OpenLineage facets, which ``docs/events.md`` describes."""

from __future__ import annotations

from typing import Any

from airflow_ctrip_lineage.model.moments import format_moment
from airflow_ctrip_lineage.version import __version__

PRODUCER = f"urn:airflow-ctrip-lineage:{__version__}"
SPEC_URL = "https://openlineage.io/spec/2-0-2/OpenLineage.json"
VERSION = 1

TASK = "ctripLineage_task"
SCRIPTS = "ctripLineage_scripts"
DAG = "ctripLineage_dag"
SCAN = "ctripLineage_scan"
TABLE = "ctripLineage_table"
QUERY = "ctripLineage_query"
USE = "ctripLineage_use"
FORWARDED = "ctripLineage_forwarded"


def envelope(kind: str, time: int) -> dict[str, Any]:
    """What every event has. ``kind`` is `RunEvent`, `JobEvent` or `DatasetEvent`."""
    return {
        "eventTime": format_moment(time),
        "producer": PRODUCER,
        "schemaURL": f"{SPEC_URL}#/$defs/{kind}",
    }


def facet(name: str, **fields: Any) -> dict[str, Any]:
    """``{name: facet}``, without the fields that are None."""
    return {
        name: {
            "_producer": PRODUCER,
            "_schemaURL": f"urn:airflow-ctrip-lineage:facets:{VERSION}:{name}",
            "version": VERSION,
            **{key: value for key, value in fields.items() if value is not None},
        }
    }


def standard_facet(name: str, schema: str, **fields: Any) -> dict[str, Any]:
    """``schema`` is its version and type in the spec, as in ``1-1-1/SchemaDatasetFacet``."""
    url = f"https://openlineage.io/spec/facets/{schema}.json#/$defs/{schema.partition('/')[2]}"
    return {name: {"_producer": PRODUCER, "_schemaURL": url, **fields}}


def job_type_facet(integration: str, job_type: str) -> dict[str, Any]:
    fields = {"processingType": "BATCH", "integration": integration, "jobType": job_type}
    return standard_facet("jobType", "2-0-3/JobTypeJobFacet", **fields)
