"""The stores that the benchmarks fill: on servers of their own, or in files that can be kept."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.store.opening import initialize_store
from benchmarks.scale.figures import Built
from benchmarks.scale.warehouse import Warehouse
from servers.postgres import new_database, running_postgres
from servers.running import running_janusgraph

SIZES = dict.fromkeys(("sqlite", "postgresql"), (10_000, 100_000)) | {"janusgraph": (1_000, 10_000)}
"""By kind of store: the numbers of tables that fit in a run of under an hour."""


@contextmanager
def empty_stores(kind: str, warehouses: Sequence[Warehouse], folder: Path) -> Iterator[list[Built]]:
    # The reruns of the day after are in the past too.
    day = moments.now() // moments.DAY - 2
    with _urls(kind, warehouses, folder) as urls:
        yield [Built(kind, url, one, day) for url, one in zip(urls, warehouses, strict=True)]


def keep(built: Built, folder: Path) -> None:
    """Say that a SQLite store is complete."""
    details = {"seed": built.warehouse.seed, "day": built.day}
    _file(folder, built.warehouse, "json").write_text(json.dumps(details))


def kept(warehouse: Warehouse, folder: Path) -> Built | None:
    note, database = _file(folder, warehouse, "json"), _file(folder, warehouse, "db")
    details = json.loads(note.read_text()) if note.exists() and database.exists() else {}
    if details.get("seed") != warehouse.seed:
        return None
    return Built("sqlite", f"sqlite:///{database}", warehouse, details["day"])


def bytes_on_disk(built: Built) -> int | None:
    if built.kind == "sqlite":
        return Path(built.url.removeprefix("sqlite:///")).stat().st_size
    if built.kind == "postgresql":
        import psycopg2

        with closing(psycopg2.connect(built.url)) as connection, connection.cursor() as cursor:
            cursor.execute("SELECT pg_database_size(current_database())")
            return cursor.fetchone()[0]
    return None


@contextmanager
def _urls(kind: str, warehouses: Sequence[Warehouse], folder: Path) -> Iterator[list[str]]:
    if kind == "postgresql":
        with running_postgres(durable=True) as server:
            yield [new_database(server) for _ in warehouses]
    elif kind == "janusgraph":
        with running_janusgraph() as graph:
            initialize_store(graph.url, 30)
            yield [f"{graph.url}?namespace={uuid.uuid4().hex}" for _ in warehouses]
    else:
        for warehouse in warehouses:
            for ending in ("json", "db", "db-wal", "db-shm"):
                _file(folder, warehouse, ending).unlink(missing_ok=True)
        yield [f"sqlite:///{_file(folder, warehouse, 'db')}" for warehouse in warehouses]


def _file(folder: Path, warehouse: Warehouse, ending: str) -> Path:
    return folder / f"sqlite-{warehouse.tables}.{ending}"
