"""Between the model's values and the tables' rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.model.graph import Edge, Evidence, Label
from airflow_ctrip_lineage.model.lineage import Kind, Node
from airflow_ctrip_lineage.store.protocol import Hop, Key, Record
from airflow_ctrip_lineage.store.sql.tables import SEPARATOR, node_key

T = TypeVar("T")

# SQLite before 3.32 takes at most 999 parameters.
_PARAMETERS_PER_QUERY = 900
_LABELS = {label.value: label for label in Label}
_KINDS = {kind.value: kind for kind in Kind}
_EVIDENCE = {evidence.value: evidence for evidence in Evidence}
_TEXTS: dict[str, str] = {member: member.value for member in (*Label, *Kind, *Evidence)}
# A named tuple's own constructor is written in Python, and takes as long as reading the row.
_new: Any = tuple.__new__


def in_chunks(values: Iterable[T]) -> Iterator[list[T]]:
    return batched(values, _PARAMETERS_PER_QUERY)


def edges_from_rows(rows: Iterable[Sequence[Any]]) -> list[Edge]:
    node = _Nodes()
    return [
        _new(
            Edge,
            (
                node[source],
                node[target],
                job,
                _LABELS[label],
                _KINDS[kind],
                text,
                _EVIDENCE[by],
                bool(guess),
                opened,
                closed,
                end,
                bool(holds),
            ),
        )
        for source, target, job, label, kind, text, by, guess, opened, closed, end, holds in rows
    ]


def hops_from_rows(rows: Iterable[Sequence[Any]]) -> list[Hop]:
    node = _Nodes()
    return [
        _new(Hop, (node[source], node[target], _LABELS[label], _KINDS[kind], _EVIDENCE[by], end))
        for source, target, label, kind, by, end in rows
    ]


def edge_row(edge: Edge) -> tuple[Any, ...]:
    """In the order of ``Edge._fields``."""
    source, target, job, label, kind, expression, evidence = edge[:7]
    described = (_TEXTS[label], _TEXTS[kind], expression, _TEXTS[evidence])
    return (node_key(source), node_key(target), job, *described, *edge[7:])


def records_from_rows(rows: Iterable[Sequence[Any]]) -> list[Record]:
    return [_new(Record, (_new(Key, row[:4]), row[4])) for row in rows]


class _Nodes(dict[str, Node]):
    """By key. The edges of one answer share their ends."""

    def __missing__(self, key: str) -> Node:
        node: Node = _new(Node, key.split(SEPARATOR))
        self[key] = node
        return node
