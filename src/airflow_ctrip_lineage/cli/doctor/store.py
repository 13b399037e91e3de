"""Whether the store answers, has this version's format, and knows schemas."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

from airflow_ctrip_lineage.cli.connections import find_source, store_url
from airflow_ctrip_lineage.cli.doctor.findings import Finding, fault, ok, skipped, warning
from airflow_ctrip_lineage.cli.doctor.site import Site
from airflow_ctrip_lineage.model.facts import Aspect
from airflow_ctrip_lineage.model.wording import counted
from airflow_ctrip_lineage.settings import SECTION, SettingError
from airflow_ctrip_lineage.sources.protocol import Source, SourceError
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.inspection import Format, inspect_store
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Store, StoreError
from airflow_ctrip_lineage.writer.writer import has_newer_runs

_FACTS_TO_FIND_A_SCHEMA_IN = 2000
_INIT = "Run `ctrip-lineage init-store`."
_UPGRADE = "Upgrade the package on this host."
_FORMATS = {
    Format.CURRENT: ok("the store has this version's schema"),
    Format.MADE_ON_USE: ok("the store is new, and the first command creates its tables"),
    Format.MISSING: fault("the graph has no schema yet", _INIT),
    Format.OLDER: warning("the store is an older version's, and will be migrated", _INIT),
    Format.NEWER: fault("the store is from a newer version of airflow-ctrip-lineage", _UPGRADE),
}


def check_store(site: Site) -> Iterator[Finding]:
    setting = site.settings.store
    try:
        url = site.ask_airflow(lambda: store_url(setting))
    except SettingError as error:
        yield fault(str(error), "Give a URL, or add the Connection with `airflow connections add`.")
        return
    try:
        site.inspection = found = site.ask_server(lambda: inspect_store(url))
        if found.format is Format.CURRENT:
            site.store = site.ask_server(lambda: open_store(url))
    except (StoreError, TimeoutError) as error:
        yield fault(
            str(error),
            f"Check that its server is running or its file is whole, and the address and login "
            f"in [{SECTION}] store.",
        )
        return
    if found.unwritable:
        remedy = "Let this user write there, or run commands as the user that runs the tasks."
        yield fault(f"cannot write to {found.name}: {found.unwritable}", remedy)
    else:
        yield ok(f"{found.name} can be used")


def check_format(site: Site) -> Iterator[Finding]:
    store = site.store
    if not site.inspection:
        yield skipped("the store was not reached")
    elif store and site.ask_server(lambda: has_newer_runs(store)):
        yield fault("the store has runs from a newer version, so none can be added", _UPGRADE)
    elif store and site.ask_server(lambda: shelves.upkeep_of(store).importing):
        remedy = "If it was interrupted, run `ctrip-lineage import` again, with the same file."
        yield fault("an import into the store has not finished", remedy)
    else:
        yield _FORMATS[site.inspection.format]


def check_catalog(site: Site) -> Iterator[Finding]:
    sources, store = site.settings.schema_sources, site.store
    for connection_id in sources:
        yield _source(site, connection_id)
    if sources:
        return
    if store and site.ask_server(lambda: _knows_a_schema(store)):
        yield ok("the store knows schemas")
    elif store or (site.inspection and site.inspection.format is Format.MADE_ON_USE):
        yield warning(
            "no schema is known, so `SELECT *` cannot be followed",
            f"Set [{SECTION}] schema_sources, or run `ctrip-lineage import-schemas`, or "
            "`ctrip-lineage scan` your DDL.",
        )
    else:
        yield skipped("the store was not opened")


def _source(site: Site, connection_id: str) -> Finding:
    try:
        source = site.ask_airflow(lambda: find_source(connection_id))
        databases = site.ask_server(partial(_databases, source))
    except SourceError as error:
        cause = str(error)
    except TimeoutError as error:
        cause = f"cannot read schemas from {connection_id}: {error}"
    else:
        return ok(f"{connection_id} lists {counted(len(databases), 'database')}")
    return fault(
        cause,
        "Check that the Connection exists, its provider is installed and its server is running, "
        f"or remove it from [{SECTION}] schema_sources.",
    )


def _databases(source: Source) -> list[str]:
    with source.connect() as reader:
        return reader.databases()


def _knows_a_schema(store: Store) -> bool:
    facts = islice(shelves.CATALOG.items(store), _FACTS_TO_FIND_A_SCHEMA_IN)
    return any(fact.aspect is Aspect.SCHEMA and fact.value for _, fact in facts)
