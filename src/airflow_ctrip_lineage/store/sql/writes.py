"""Turn a batch of changes into the fewest row changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_ctrip_lineage.model.graph import Edge
from airflow_ctrip_lineage.store.protocol import Changes, Key, Record
from airflow_ctrip_lineage.store.sql import name_index
from airflow_ctrip_lineage.store.sql.databases import Database, Rows
from airflow_ctrip_lineage.store.sql.rows import edge_row, in_chunks
from airflow_ctrip_lineage.store.sql.tables import SEPARATOR, edges, nodes, records, table_range

_Row = tuple[Any, ...]

# An edge's row has its ends, what it says, and how long it lasts.
_ENDS, _LIFETIME = 2, Edge._fields.index("closed")

# One range of the index for each table. Joined by OR, they might be read by a full scan.
_EDGES_INTO_TABLE = (
    f"SELECT id, {', '.join(Edge._fields)} FROM {edges.name} WHERE target >= ? AND target < ?"
)
_NODES_OF_TABLE = f"SELECT node, listed FROM {nodes.name} WHERE node >= ? AND node < ?"

_IDS: Any = sa.bindparam("ids", expanding=True)
_NODES: Any = sa.bindparam("nodes", expanding=True)
_KNOWN_NODES = sa.select(nodes.c.node).where(nodes.c.node.in_(_NODES))
_UPDATE_EDGES = edges.update().where(edges.c.id.in_(_IDS))
_DELETE_EDGES = edges.delete().where(edges.c.id.in_(_IDS))
_DELETE_ORPHANS = nodes.delete().where(
    nodes.c.node.in_(_NODES),
    ~nodes.c.listed,
    ~sa.exists().where(edges.c.source == nodes.c.node),
    ~sa.exists().where(edges.c.target == nodes.c.node),
)


def write_changes(database: Database, changes: Changes) -> None:
    with database.writing() as connection:
        batch = _Batch(database, connection)
        # Inside a transaction nobody sees a record that is about to be replaced.
        replaced = {record.key for record in changes.put_last}
        batch.records([r for r in changes.put if r.key not in replaced], changes.delete)
        batch.list_tables(changes.tables)
        batch.replace_incoming(changes.incoming)
        batch.remove_orphans()
        name_index.refresh(database, connection, batch.tables_with_changed_nodes)
        batch.records(changes.put_last, changes.delete_last)


class _Batch:
    """Nodes go by their keys here."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self._connection = connection
        self._known: set[str] = set()
        self._added: set[str] = set()
        self._possible_orphans: set[str] = set()

    @property
    def tables_with_changed_nodes(self) -> set[str]:
        return {key.partition(SEPARATOR)[0] for key in self._added | self._possible_orphans}

    def records(self, put: Sequence[Record], delete: Sequence[Key]) -> None:
        rows = [(*key, body) for key, body in dict(put).items()]
        self._put(records, (*Key._fields, "body"), rows, ["body"])
        self._database.delete(self._connection, records, delete)

    def list_tables(self, tables: Mapping[str, Sequence[str] | None]) -> None:
        stored = dict(self._rows_of_tables(_NODES_OF_TABLE, tables))
        before = {node for node, listed in stored.items() if listed}
        after = {
            f"{table}{SEPARATOR}{column}"
            for table, columns in tables.items()
            for column in (() if columns is None else ("", *columns))
        }
        self._put_nodes(after - before, listed=True)
        self._put_nodes(before - after, listed=False)
        self._known.update(stored, after)
        self._added.update(after.difference(stored))
        self._possible_orphans.update(before - after)

    def replace_incoming(self, incoming: Mapping[str, Sequence[Edge]]) -> None:
        wanted = dict.fromkeys(edge_row(edge) for found in incoming.values() for edge in found)
        outdated: dict[_Row, dict[_Row, int]] = defaultdict(dict)
        for stored in self._rows_of_tables(_EDGES_INTO_TABLE, incoming):
            if (row := stored[1:]) in wanted:
                del wanted[row]
            else:
                outdated[row[:_ENDS]][row] = stored[0]

        new, changed = [], []
        # A rerun moves the expiry of all its edges to one time, which takes one statement.
        retimed: dict[_Row, list[int]] = defaultdict(list)
        for row in wanted:
            if not (reusable := outdated.get(row[:_ENDS])):
                new.append(row)
                continue
            old, edge_id = reusable.popitem()
            if old[:_LIFETIME] == row[:_LIFETIME]:
                retimed[row[_LIFETIME:]].append(edge_id)
            else:
                changed.append((edge_id, *row))
        # Without the ends, so that the indexes are left alone.
        self._put(edges, ("id", *Edge._fields), changed, Edge._fields[_ENDS:])
        for lifetime, ids in retimed.items():
            values = dict(zip(Edge._fields[_LIFETIME:], lifetime, strict=True))
            for chunk in in_chunks(ids):
                self._connection.execute(_UPDATE_EDGES, {**values, "ids": chunk})
        self._insert_edges(new)
        for chunk in in_chunks(id_ for rows in outdated.values() for id_ in rows.values()):
            self._connection.execute(_DELETE_EDGES, {"ids": chunk})
        self._possible_orphans.update(
            end for ends, left in outdated.items() if left for end in ends
        )

    def remove_orphans(self) -> None:
        for chunk in in_chunks(self._possible_orphans):
            self._connection.execute(_DELETE_ORPHANS, {"nodes": chunk})

    def _insert_edges(self, rows: Sequence[_Row]) -> None:
        self._put(edges, Edge._fields, rows)
        ends = {end for row in rows for end in row[:_ENDS]} - self._known
        for chunk in in_chunks(sorted(ends)):
            ends.difference_update(
                self._connection.execute(_KNOWN_NODES, {"nodes": chunk}).scalars()
            )
        self._put_nodes(ends, listed=False)
        self._added.update(ends)

    def _put_nodes(self, keys: Collection[str], listed: bool) -> None:
        rows = [(key, key.partition(SEPARATOR)[2], listed) for key in sorted(keys)]
        self._put(nodes, ("node", "column_name", "listed"), rows, ["listed"])

    def _rows_of_tables(self, query: str, tables: Iterable[str]) -> Sequence[Any]:
        ranges = list(map(table_range, sorted(tables)))
        return self._database.rows_of_each(query, ranges, self._connection)

    def _put(
        self, table: sa.Table, names: Sequence[str], rows: Rows, replacing: Sequence[str] = ()
    ) -> None:
        self._database.put(self._connection, table, names, rows, replacing)
