"""The tables as the newest migration leaves them."""

from __future__ import annotations

import sqlalchemy as sa

from airflow_ctrip_lineage.model.lineage import Node

REVISION = "0002"
VERSION_TABLE = "ctrip_lineage_version"

# A node is one indexed value, "table<separator>column". The separator sorts before every
# character of a name, so a table and its columns are one range.
SEPARATOR = "\x1f"
_AFTER_SEPARATOR = "\x20"

# That range needs byte order, whatever the database's own collation.
_Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

metadata = sa.MetaData()

records = sa.Table(
    "ctrip_lineage_record",
    metadata,
    sa.Column("shelf", _Name, primary_key=True),
    sa.Column("subject", _Name, primary_key=True),
    sa.Column("time", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("id", _Name, primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
)

nodes = sa.Table(
    "ctrip_lineage_node",
    metadata,
    sa.Column("node", _Name, primary_key=True),
    sa.Column("column_name", _Name, nullable=False),
    sa.Column("listed", sa.Boolean, nullable=False),
    sqlite_with_rowid=False,
)

names = sa.Table(
    "ctrip_lineage_name",
    metadata,
    sa.Column("of_columns", sa.Boolean, primary_key=True),
    sa.Column("size", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", _Name, primary_key=True),
    sa.Column("column_names", _Name, nullable=False),
    sqlite_with_rowid=False,
)

# Each name that a column has ever had. One that is no longer used does no harm.
column_names = sa.Table(
    "ctrip_lineage_column_name",
    metadata,
    sa.Column("name", _Name, primary_key=True),
    sqlite_with_rowid=False,
)

edges = sa.Table(
    "ctrip_lineage_edge",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
    sa.Column("source", _Name, nullable=False),
    sa.Column("target", _Name, nullable=False),
    sa.Column("job", sa.Text, nullable=False),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("expression", sa.Text, nullable=False),
    sa.Column("evidence", sa.Text, nullable=False),
    sa.Column("provisional", sa.Boolean, nullable=False),
    sa.Column("opened", sa.BigInteger, nullable=False),
    sa.Column("closed", sa.BigInteger, nullable=False),
    sa.Column("expires", sa.BigInteger, nullable=False),
    sa.Column("holds_data", sa.Boolean, nullable=False),
    sa.Index("ctrip_lineage_edge_by_source", "source"),
    sa.Index("ctrip_lineage_edge_by_target", "target"),
)


def node_key(node: Node) -> str:
    return f"{node.table}{SEPARATOR}{node.column}"


def node_from_key(key: str) -> Node:
    table, _, column = key.partition(SEPARATOR)
    return Node(table, column)


def table_range(table: str) -> tuple[str, str]:
    """Values for ``low <= key < high`` that select a table and its columns."""
    return table + SEPARATOR, table + _AFTER_SEPARATOR
