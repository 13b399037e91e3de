"""Bring schemas from a source into the catalog. They go in as events, like everything else."""

from __future__ import annotations

import socket
from collections.abc import Collection, Iterable, Iterator, Sequence

from airflow_ctrip_lineage.events.schemas import schema_event
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.facts import Aspect
from airflow_ctrip_lineage.model.names import fits_any
from airflow_ctrip_lineage.model.paths import names_whole_path
from airflow_ctrip_lineage.model.report import CatalogEntry, Script
from airflow_ctrip_lineage.sources.protocol import SYSTEM_DATABASES, Source, Table
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.intake import Arrival
from airflow_ctrip_lineage.writer.names.naming import Naming
from airflow_ctrip_lineage.writer.rules import Rules
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView


def read_databases(source: Source, patterns: Sequence[str]) -> Iterator[Table]:
    """The tables of the databases that match a pattern; with none, of all but the system's."""

    def matches(database: str) -> bool:
        whole, last = database.lower(), database.lower().rpartition(".")[2]
        if not patterns:
            return last not in SYSTEM_DATABASES
        return fits_any(whole, patterns) or fits_any(last, patterns)

    with source.connect() as reader:
        for database in sorted(filter(matches, reader.databases())):
            yield from reader.tables(database, None)


def read_nodes(source: Source, rules: Rules, nodes: Collection[str]) -> Iterator[tuple[str, Table]]:
    """Those of the nodes that the source has."""
    naming = _naming(rules)
    with source.connect() as reader:
        for database in sorted(reader.databases()):
            prefix = naming.in_script(source.server, f"{database.lower()}.x").removesuffix("x")
            names = {node.removeprefix(prefix) for node in nodes if node.startswith(prefix)}
            for table in reader.tables(database, names) if names else ():
                yield naming.in_script(source.server, table.name.lower()), table


def news(store: Store, rules: Rules, server: Script, tables: Iterable[Table]) -> list[Arrival]:
    """Events for the tables that differ from the catalog, so that a daily import adds nothing."""
    naming, catalog = _naming(rules), Catalog(store)
    nodes = {naming.in_script(server, table.name.lower()): table for table in tables}
    catalog.load(nodes)
    today, now, arrivals = CatalogView(catalog), moments.now(), []
    for node, (name, schema, location, *_) in nodes.items():
        location = location if names_whole_path(location) else ""
        moved = location and naming.path(location) != today.text(node, Aspect.LOCATION)
        if schema and schema.fields and (moved or schema != today.schema(node)):
            event = schema_event(
                CatalogEntry(server, name, schema, location), socket.gethostname(), now
            )
            arrivals.append(Arrival(event, server.connection_id))
    return arrivals


def _naming(rules: Rules) -> Naming:
    return Naming(rules.mapping, socket.gethostname())
