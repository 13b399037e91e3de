"""Search names by reading a row for each table, and not one for each of millions of columns.

A table has a row for its own name, and one that holds the names of all its columns. Rows are in
the order of their tables' lengths, so a search for a common word ends after a few of them.
The distinct names of columns tell beforehand which words a column can have together.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy.engine import Connection

from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.store import matching
from airflow_ctrip_lineage.store.sql.databases import Database
from airflow_ctrip_lineage.store.sql.tables import (
    SEPARATOR,
    column_names,
    names,
    nodes,
    table_range,
)

# The columns are listed shortest first, and the nth mark follows those of n characters. So "a
# word, and later the nth mark" says in SQL that a column of at most that length has the word.
_MARKS = "".join(map(chr, range(1, ord(SEPARATOR))))
_NAME = re.compile("[^\x00-\x1f]+")
_WILDCARD = re.compile("[%_/]")
_LARGEST_PAGE = 10_000
# These only narrow a search down, so a long one need not go into SQL whole.
_MOST_WORDS, _LONGEST_WORD = 5, 100

_NODES_OF_TABLE = f"SELECT node FROM {nodes.name} WHERE node >= ? AND node < ?"
_PAGE = (
    f"SELECT size, name, column_names FROM {names.name} "
    "WHERE of_columns = ? AND (size, name) > (?, ?) {} ORDER BY size, name LIMIT ?"
)
_KEY = ("of_columns", "size", "name")

Condition = tuple[str, list[Any]]


def refresh(database: Database, connection: Connection, tables: Collection[str]) -> None:
    """To be called with each table that has gained or lost a node, in the same transaction."""
    stored: dict[str, list[str]] = {t: [] for t in sorted(tables, key=lambda t: (len(t), t))}
    for (node,) in database.rows_of_each(
        _NODES_OF_TABLE, list(map(table_range, stored)), connection
    ):
        table, _, column = node.partition(SEPARATOR)
        stored[table].append(column)
    put, delete, used = [], [], set()
    for table, found in stored.items():
        columns = list(filter(None, found))
        used.update(columns)
        for of_columns, exists in ((False, "" in found), (True, bool(columns))):
            key = (of_columns, len(table), table)
            if exists:
                put.append((*key, _listed(columns) if of_columns else ""))
            else:
                delete.append(key)
    database.put(connection, names, (*_KEY, "column_names"), put, replacing=["column_names"])
    database.put(connection, column_names, ["name"], [(name,) for name in sorted(used)])
    database.delete(connection, names, delete)


def search_tables(database: Database, words: Sequence[str], limit: int) -> list[Node]:
    found: list[Node] = []
    for page in _pages(database, False, [containing_all("name", words)], limit):
        found += [Node(name) for _, name, _ in page if matching.holds_all(name, words)]
        if len(found) >= limit:
            break
    return found[:limit]


def search_columns(database: Database, words: Sequence[str], limit: int) -> list[Node]:
    """Once there are enough, only the tables that may have something shorter are read."""
    query, found = _ColumnQuery(database, words), list[Node]()
    conditions = list(query.conditions(None))
    for page in _pages(database, True, conditions, limit if query.can_match else 0):
        found += [node for _, table, listed in page for node in query.matches(table, listed)]
        found = sorted(found, key=matching.shortest_first)[:limit]
        if len(found) == limit:
            conditions[:] = query.conditions(found[-1])
    return found


class _ColumnQuery:
    def __init__(self, database: Database, words: Sequence[str]) -> None:
        self._words = words
        self._ends = list(dict.fromkeys(matching.ends_of(words))) or [""]
        # A word may reach from the table's name into the column's, but only across a dot.
        pieces = dict.fromkeys(piece for word in words for piece in word.split(".") if piece)
        self._pieces = sorted(pieces, key=len, reverse=True)[:_MOST_WORDS]
        self._narrowing_ends = self._ends if len(self._ends) <= _MOST_WORDS else [""]
        self._kinds = list(self._kinds_of_column(database))
        self.can_match = bool(self._kinds)

    def matches(self, table: str, listed: str) -> list[Node]:
        columns = _NAME.findall(listed)
        for word in self._words:
            if "." not in word and word not in table:
                columns = [column for column in columns if word in column]
        nodes = {Node(table, column) for end in self._ends for column in columns if end in column}
        return [node for node in nodes if matching.matches(node, self._words, True)]

    def conditions(self, worst: Node | None) -> Iterator[Condition]:
        """What a table must meet to have a matching column that comes before ``worst``."""
        if worst:
            yield _leaves_room(min(shortest for shortest, _ in self._kinds), worst)
        ways = [
            _joined("AND", [_leaves_room(shortest, worst), containing_all("name", lacking)])
            for shortest, lacking in self._kinds
        ]
        yield _joined("OR", ways)
        for piece in self._pieces:
            if self._narrowing_ends != [piece]:
                yield _joined("OR", [_containing("name", piece), _in_a_column(piece, worst)])
        yield _joined("OR", [_in_a_column(end, worst) for end in self._narrowing_ends])

    def _kinds_of_column(self, database: Database) -> Iterator[tuple[int, list[str]]]:
        """By the pieces that a name lacks, and so leaves to its table's: the least length."""
        tests = [_containing("name", piece) for piece in self._pieces or [""]]
        fitting, values = _joined("OR", [_containing("name", end) for end in self._narrowing_ends])
        query = (
            f"SELECT {', '.join(text for text, _ in tests)}, min(length(name)) "
            f"FROM {column_names.name} WHERE {fitting} "
            f"GROUP BY {', '.join(str(place + 1) for place in range(len(tests)))}"
        )
        for *has, shortest in database.rows(query, [*(one for _, (one,) in tests), *values]):
            yield shortest, [p for p, it_has in zip(self._pieces, has, strict=False) if not it_has]


def containing_all(column: str, words: Sequence[str]) -> Condition:
    """What it finds has to be checked. For one thing, SQLite ignores the case of ASCII letters."""
    return _joined("AND", [_containing(column, word) for word in words[:_MOST_WORDS]])


def _containing(column: str, word: str) -> Condition:
    return f"{column} LIKE ? ESCAPE '/'", [_pattern(word)]


def _joined(operator: str, conditions: Sequence[Condition]) -> Condition:
    text = f" {operator} ".join(text for text, _ in conditions)
    return f"({text or '1 = 1'})", [value for _, values in conditions for value in values]


def _listed(columns: Sequence[str]) -> str:
    parts = ["", *_MARKS]
    for size, group in groupby(sorted(sorted(columns), key=len), len):
        parts[min(size, len(parts)) - 1] += SEPARATOR.join(group) + SEPARATOR
    return "".join(parts)


def _pages(
    database: Database, of_columns: bool, conditions: list[Condition], first_size: int
) -> Iterator[Sequence[Any]]:
    """The caller may change ``conditions`` between pages."""
    after, size = (-1, ""), min(first_size, _LARGEST_PAGE)
    while size > 0:
        text, values = _joined("AND", conditions)
        page = database.page(_PAGE.format(f"AND {text}"), [of_columns, *after, *values, size])
        yield page
        if len(page) < size:
            return
        after, size = (page[-1][0], page[-1][1]), min(2 * size, _LARGEST_PAGE)


def _leaves_room(length: int, worst: Node | None) -> Condition:
    """For a column of that length to come before ``worst``."""
    if worst is None:
        return _joined("AND", [])
    return "(size, name) <= (?, ?)", [len(worst.table) + len(worst.column) - length, worst.table]


def _in_a_column(word: str, worst: Node | None) -> Condition:
    if worst is None:
        return _containing("column_names", word)
    room = "? - size - CASE WHEN name > ? THEN 1 ELSE 0 END"
    return (
        f"column_names LIKE (? || substr(?, {room}, 1) || ?) ESCAPE '/'",
        [_pattern(word), _MARKS, len(worst.table) + len(worst.column), worst.table, "%"],
    )


def _pattern(word: str) -> str:
    return "%" + _WILDCARD.sub(r"/\g<0>", word[:_LONGEST_WORD]) + "%"
