"""The store protocol in SQL. The queries are those that SQLite and PostgreSQL read alike."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from airflow_ctrip_lineage.model.graph import FOREVER, Direction, Edge, When
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.store import matching
from airflow_ctrip_lineage.store.protocol import Changes, Hop, Key, Record
from airflow_ctrip_lineage.store.sql import name_index, tables
from airflow_ctrip_lineage.store.sql.databases import Database
from airflow_ctrip_lineage.store.sql.rows import (
    edges_from_rows,
    hops_from_rows,
    in_chunks,
    records_from_rows,
)
from airflow_ctrip_lineage.store.sql.tables import node_from_key, node_key, table_range
from airflow_ctrip_lineage.store.sql.upgrade import refuse_if_migrated, upgrade
from airflow_ctrip_lineage.store.sql.writes import write_changes

_PAGE_SIZE, _LONGEST_BODY_IN_A_PAGE = 500, 65_536

_RECORD, _NODE, _EDGE = tables.records.name, tables.nodes.name, tables.edges.name
_SHELF = f"SELECT shelf, subject, time, id, body FROM {_RECORD} WHERE shelf = ?"
_ONE = f"{_SHELF} AND subject = ? AND time = ? AND id = ?"
_SHORT_BODIES = (
    f"SELECT shelf, subject, time, id, CASE WHEN length(body) > {_LONGEST_BODY_IN_A_PAGE} "
    f"THEN '' ELSE body END FROM {_RECORD} WHERE shelf = ?"
)
_NEWEST = f"{_SHELF} AND subject = ? ORDER BY time DESC, id DESC LIMIT ?"
_EDGES = f"SELECT {', '.join(Edge._fields)} FROM {_EDGE}"
_HOPS = f"SELECT {', '.join(Hop._fields)} FROM {_EDGE}"
_VISIBLE = "opened <= ? AND closed > ? AND expires > ?"
_NEAR_END = {Direction.UPSTREAM: "target", Direction.DOWNSTREAM: "source"}


class SqlStore:
    def __init__(self, database: Database) -> None:
        self.name = database.name
        self._database = database
        upgrade(database)

    @contextmanager
    def writer_lock(self, wait_seconds: float) -> Iterator[None]:
        with self._database.lock("writer", wait_seconds):
            refuse_if_migrated(self._database)
            yield

    def apply(self, changes: Changes) -> None:
        write_changes(self._database, changes)

    def records(
        self, shelf: str, subjects: Collection[str], since: int = -FOREVER, until: int = FOREVER
    ) -> list[Record]:
        query = f"{_SHELF} AND time BETWEEN ? AND ? AND subject"
        rows = self._rows_by_key(query, [shelf, since, until], sorted(subjects))
        return sorted(records_from_rows(rows))

    def newest(self, shelf: str, subject: str, limit: int) -> list[Record]:
        return self.newest_of(shelf, [subject], limit)[::-1]

    def newest_of(self, shelf: str, subjects: Collection[str], limit: int) -> list[Record]:
        # One seek each. A window function would read every record of every subject.
        values = [(shelf, subject, limit) for subject in sorted(set(subjects))]
        return sorted(records_from_rows(self._database.rows_of_each(_NEWEST, values)))

    def shelves(self) -> list[str]:
        names = [""]
        query = f"SELECT shelf FROM {_RECORD} WHERE shelf > ? ORDER BY shelf LIMIT 1"
        while rows := self._database.rows(query, names[-1:]):
            names.append(rows[0][0])
        return names[1:]

    def shelved(self, shelf: str) -> Iterator[Record]:
        order = f"ORDER BY subject, time, id LIMIT {_PAGE_SIZE}"
        later = f"{_SHORT_BODIES} AND (subject, time, id) > (?, ?, ?) {order}"
        rows = self._database.page(f"{_SHORT_BODIES} {order}", [shelf])
        while rows:
            for record in records_from_rows(rows):
                if record.body:
                    yield record
                else:  # A page of events of 32 MiB would not fit in memory.
                    yield from records_from_rows(self._database.rows(_ONE, record.key))
            rows = self._database.page(later, rows[-1][:4]) if len(rows) == _PAGE_SIZE else []

    def count(self, shelf: str) -> int:
        query = f"SELECT count(*) FROM {_RECORD} WHERE shelf = ?"
        return int(self._database.rows(query, [shelf])[0][0])

    def search_shelf(self, shelf: str, words: Sequence[str], limit: int) -> list[Key]:
        condition, values = name_index.containing_all("subject", words)
        query = (
            f"SELECT shelf, subject, time, id FROM {_RECORD} WHERE shelf = ? AND {condition} "
            "ORDER BY length(subject), subject, time, id LIMIT ?"
        )
        asked = max(limit, 0)
        while True:
            rows = self._database.rows(query, [shelf, *values, asked])
            found = [Key(*row) for row in rows if matching.holds_all(row[1], words)]
            if len(found) >= limit or len(rows) < asked:
                return found[:limit]
            asked *= 8

    def edges(self, nodes: Collection[Node], direction: Direction, when: When) -> list[Edge]:
        query = f"{_EDGES} WHERE {_VISIBLE} AND {_NEAR_END[direction]}"
        return edges_from_rows(self._rows_by_key(query, _bounds(when), map(node_key, nodes)))

    def edges_to(self, nodes: Collection[Node], prefix: str, when: When) -> list[Edge]:
        query = f"{_EDGES} WHERE substr(target, 1, ?) = ? AND {_VISIBLE} AND source"
        values = [len(prefix), prefix, *_bounds(when)]
        return edges_from_rows(self._rows_by_key(query, values, map(node_key, nodes)))

    def hops(self, nodes: Collection[Node], when: When) -> list[Hop]:
        query = f"{_HOPS} WHERE {_VISIBLE} AND source"
        return hops_from_rows(self._rows_by_key(query, _bounds(when), map(node_key, nodes)))

    def linked(self, nodes: Collection[Node], direction: Direction, when: When) -> set[Node]:
        # As EXISTS, PostgreSQL may make it a join that reads all of a hub's edges.
        first = f"SELECT 1 FROM {_EDGE} WHERE {_VISIBLE} AND {_NEAR_END[direction]} = node LIMIT 1"
        query = f"SELECT node FROM {_NODE} WHERE ({first}) = 1 AND node"
        rows = self._rows_by_key(query, _bounds(when), map(node_key, nodes))
        return {node_from_key(key) for (key,) in rows}

    def all_edges_from(self, nodes: Collection[Node]) -> list[Edge]:
        rows = self._rows_by_key(f"{_EDGES} WHERE source", [], map(node_key, nodes))
        return edges_from_rows(rows)

    def history(self, table: str) -> list[Edge]:
        return edges_from_rows(self._rows_within(_EDGES, "target", table))

    def known(self, nodes: Collection[Node]) -> set[Node]:
        rows = self._rows_by_key(f"SELECT node FROM {_NODE} WHERE node", [], map(node_key, nodes))
        return {node_from_key(key) for (key,) in rows}

    def columns(self, table: str) -> list[str]:
        rows = self._rows_within(f"SELECT column_name FROM {_NODE}", "node", table)
        return sorted(column for (column,) in rows if column)

    def search(self, words: Sequence[str], *, columns: bool, limit: int) -> list[Node]:
        search = name_index.search_columns if columns else name_index.search_tables
        return search(self._database, words, limit)

    def close(self) -> None:
        self._database.engine.dispose()

    def _rows_by_key(self, query: str, values: Sequence[Any], keys: Iterable[str]) -> list[Any]:
        """``query`` ends in the column that holds the keys."""
        rows: list[Any] = []
        for chunk in in_chunks(dict.fromkeys(keys)):
            places = "?" + ",?" * (len(chunk) - 1)
            rows += self._database.rows(f"{query} IN ({places})", [*values, *chunk])
        return rows

    def _rows_within(self, query: str, column: str, table: str) -> Sequence[Any]:
        condition = f"{column} >= ? AND {column} < ?"
        return self._database.rows(f"{query} WHERE {condition}", table_range(table))


def _bounds(when: When) -> list[int]:
    return [when.changes_until, when.changes_until, when.clock]
