"""What every store provides. ``tests/store/test_behaviour.py`` is its specification.

A store holds two things. *Records* are the writer's opaque, dated facts. *Nodes and edges* are
the graph that the writer derives from them. Names hold no control characters.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from airflow_ctrip_lineage.model.graph import FOREVER, Direction, Edge, Evidence, Label, When
from airflow_ctrip_lineage.model.lineage import Kind, Node


class StoreError(Exception):
    """The store cannot be opened, read or written. The message holds no secret."""


class WriterBusyError(StoreError):
    """Another process holds the writer's lock."""


class UnreadableRecordError(StoreError):
    """The store works, but one of its records cannot be decoded. Trying again does not help."""


class Key(NamedTuple):
    shelf: str
    subject: str
    time: int = 0
    id: str = ""


class Record(NamedTuple):
    key: Key
    body: str


class Hop(NamedTuple):
    source: Node
    target: Node
    label: Label
    kind: Kind
    evidence: Evidence
    expires: int

    @classmethod
    def along(cls, edge: Edge) -> Hop:
        return cls(edge.source, edge.target, edge.label, edge.kind, edge.evidence, edge.expires)


@dataclass(slots=True)
class Changes:
    """A batch to store.

    A store without transactions applies the parts in this order, which is what lets the writer
    repair a half-written batch by doing its work again.
    """

    put: list[Record] = field(default_factory=list)
    delete: list[Key] = field(default_factory=list)
    tables: dict[str, Sequence[str] | None] = field(default_factory=dict)
    """The columns to list for each table; None unlists the table. The ends of an edge are nodes
    whether they are listed or not."""
    incoming: dict[str, Sequence[Edge]] = field(default_factory=dict)
    """For each table, every edge into it or its columns, past and present."""
    put_last: list[Record] = field(default_factory=list)
    delete_last: list[Key] = field(default_factory=list)


class Store(Protocol):
    name: str
    """For messages, so without credentials."""

    def writer_lock(self, wait_seconds: float) -> AbstractContextManager[None]:
        """Exclude other writers, or raise ``WriterBusyError``. A dead holder's lock is free."""

    def apply(self, changes: Changes) -> None:
        """Durable on return. Applying the same changes again changes nothing."""

    def records(
        self, shelf: str, subjects: Collection[str], since: int = -FOREVER, until: int = FOREVER
    ) -> list[Record]:
        """Those with ``since <= time <= until``, in the order of their keys."""

    def newest(self, shelf: str, subject: str, limit: int) -> list[Record]:
        """The last records of one subject, newest first."""

    def newest_of(self, shelf: str, subjects: Collection[str], limit: int) -> list[Record]:
        """The last ``limit`` records of each subject, in the order of their keys."""

    def shelved(self, shelf: str) -> Iterator[Record]:
        """The whole shelf in the order of its keys, read as it is consumed.

        Changes made meanwhile may or may not show. They make it skip no other record.
        """

    def shelves(self) -> list[str]:
        """Sorted, and with every shelf that holds a record."""

    def count(self, shelf: str) -> int: ...

    def search_shelf(self, shelf: str, words: Sequence[str], limit: int) -> list[Key]:
        """Of the records whose subject contains every word, shortest subject first.

        It goes over every key, so it suits a shelf with about one record for each subject.
        """

    def edges(self, nodes: Collection[Node], direction: Direction, when: When) -> list[Edge]:
        """The visible edges into (upstream) or out of (downstream) exactly these nodes."""

    def edges_to(self, nodes: Collection[Node], prefix: str, when: When) -> list[Edge]:
        """The visible edges out of these nodes into tables whose names start with ``prefix``."""

    def hops(self, nodes: Collection[Node], when: When) -> list[Hop]:
        """The visible edges out of these nodes, with only what it takes to follow them."""

    def linked(self, nodes: Collection[Node], direction: Direction, when: When) -> set[Node]:
        """Those of the nodes that have a visible edge in that direction."""

    def all_edges_from(self, nodes: Collection[Node]) -> list[Edge]:
        """Every edge out of exactly these nodes, past and present."""

    def history(self, table: str) -> list[Edge]:
        """Every edge into the table or its columns, past and present."""

    def known(self, nodes: Collection[Node]) -> set[Node]:
        """Those of the nodes that exist."""

    def columns(self, table: str) -> list[str]:
        """The table's column nodes, sorted."""

    def search(self, words: Sequence[str], *, columns: bool, limit: int) -> list[Node]:
        """Tables, or columns, whose full name contains every word, shortest first.

        A column matches only if its own name has the end of some word, from that word's last dot.
        """

    def close(self) -> None: ...
