"""The store protocol on JanusGraph."""

from __future__ import annotations

import heapq
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, takewhile
from typing import TypeVar

from airflow_ctrip_lineage.model.graph import FOREVER, Direction, Edge, When
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.store import matching
from airflow_ctrip_lineage.store.janusgraph import books, links, name_index, vertices
from airflow_ctrip_lineage.store.janusgraph.address import GraphAddress
from airflow_ctrip_lineage.store.janusgraph.lease import Lease, WriterLock
from airflow_ctrip_lineage.store.janusgraph.links import Jobs, Link
from airflow_ctrip_lineage.store.janusgraph.pages import OvertakenError, Pages
from airflow_ctrip_lineage.store.janusgraph.server import Server, portions
from airflow_ctrip_lineage.store.janusgraph.tree import Span, Tree, just_after
from airflow_ctrip_lineage.store.janusgraph.writes import BatchWriter
from airflow_ctrip_lineage.store.protocol import Changes, Hop, Key, Record, StoreError

T = TypeVar("T")

_WAIT_FOR_THE_LOCK_SECONDS = 60
_NODES_PER_READ = 500
_FIRST_PAGE, _LARGEST_PAGE = 32, 2048
_LONG_BODY_BYTES_PER_PAGE = 16 * 1024 * 1024


class JanusGraphStore:
    def __init__(self, address: GraphAddress) -> None:
        self.name = address.name
        self._server = Server(address)
        self._pages = Pages(self._server)
        self._lock = WriterLock(self._server)
        try:
            self._pages.head(self._pages.stored_head())
        except StoreError:
            self.close()
            raise

    @contextmanager
    def writer_lock(self, wait_seconds: float) -> Iterator[None]:
        with self._lock.held(wait_seconds):
            yield

    def apply(self, changes: Changes) -> None:
        lease = self._lock.lease
        if lease and lease.thread == threading.get_ident():
            self._apply(lease, changes)
            return
        with self._lock.held(_WAIT_FOR_THE_LOCK_SECONDS) as lease:
            self._apply(lease, changes)

    def records(
        self, shelf: str, subjects: Collection[str], since: int = -FOREVER, until: int = FOREVER
    ) -> list[Record]:
        spans = [Span.of_subject(shelf, subject, since, until) for subject in set(subjects)]
        return self._read(lambda tree: tree.within(spans)) if spans else []

    def newest(self, shelf: str, subject: str, limit: int) -> list[Record]:
        return self.newest_of(shelf, [subject], limit)[::-1]

    def newest_of(self, shelf: str, subjects: Collection[str], limit: int) -> list[Record]:
        spans = [Span.of_subject(shelf, subject) for subject in set(subjects)]
        return self._read(lambda tree: tree.last_of_each(spans, limit)) if spans else []

    def shelved(self, shelf: str) -> Iterator[Record]:
        span, size, more = Span.of_shelf(shelf), _FIRST_PAGE, True
        while more:
            records, more = self._read(partial(_first_records, span=span, limit=size))
            yield from records
            if more:
                span = span._replace(low=just_after(records[-1].key))
                size = min(4 * size, _LARGEST_PAGE)

    def shelves(self) -> list[str]:
        counts = self._read(lambda tree: tree.counts)
        return sorted(shelf for shelf in counts if not shelf.startswith(books.OWN))

    def count(self, shelf: str) -> int:
        return self._read(lambda tree: tree.counts.get(shelf, 0))

    def search_shelf(self, shelf: str, words: Sequence[str], limit: int) -> list[Key]:
        keys = (key for key, _ in self.shelved(shelf) if matching.holds_all(key.subject, words))
        return heapq.nsmallest(limit, keys, key=lambda key: (len(key.subject), key))

    def edges(self, nodes: Collection[Node], direction: Direction, when: When) -> list[Edge]:
        return [edge for edge in self._edges(nodes, direction) if edge.visible(when)]

    def edges_to(self, nodes: Collection[Node], prefix: str, when: When) -> list[Edge]:
        edges = self.edges(nodes, Direction.DOWNSTREAM, when)
        return [edge for edge in edges if edge.target.table.startswith(prefix)]

    def hops(self, nodes: Collection[Node], when: When) -> list[Hop]:
        edges = self.edges(nodes, Direction.DOWNSTREAM, when)
        return list(map(Hop.along, edges))

    def linked(self, nodes: Collection[Node], direction: Direction, when: When) -> set[Node]:
        edges = self.edges(nodes, direction, when)
        return {e.target if direction is Direction.UPSTREAM else e.source for e in edges}

    def all_edges_from(self, nodes: Collection[Node]) -> list[Edge]:
        return self._edges(nodes, Direction.DOWNSTREAM)

    def history(self, table: str) -> list[Edge]:
        return self._edges(self._nodes_of(table), Direction.UPSTREAM)

    def known(self, nodes: Collection[Node]) -> set[Node]:
        keys = [books.node_key(node) for node in nodes]
        found = self._read(lambda tree: tree.bodies(keys)) if keys else {}
        return {Node(table, column) for _, table, _, column in found}

    def columns(self, table: str) -> list[str]:
        return [node.column for node in self._nodes_of(table) if node.column]

    def search(self, words: Sequence[str], *, columns: bool, limit: int) -> list[Node]:
        if limit <= 0:
            return []

        def fitting(nodes: Iterable[Node]) -> set[Node]:
            return {node for node in nodes if matching.matches(node, words, columns)}

        # In this order, a node that leaves the shelf meanwhile is in the index.
        recent = self.known(fitting(self._read(name_index.unindexed)))
        asked, more = limit, True
        found: set[Node] = set()
        while more and len(found) < limit:
            candidates, more = name_index.indexed_matches(self._server, words, columns, asked)
            found, asked = fitting(candidates), 4 * asked
        return sorted(found | recent, key=matching.shortest_first)[:limit]

    def close(self) -> None:
        self._server.close()

    def _apply(self, lease: Lease, changes: Changes) -> None:
        lease.require()
        try:
            BatchWriter(self._pages, lease).apply(changes)
        except OvertakenError as error:
            lease.write("renew", {})  # the likelier cause is that the lock has passed on
            raise self._damaged(error) from None

    def _read(self, work: Callable[[Tree], T]) -> T:
        """Starts again from the new head whenever the writer overtakes it."""
        lease = self._lock.lease
        head = lease.head if lease and not lease.broken else self._pages.stored_head()
        deadline = time.monotonic() + self._server.timeout
        while True:
            try:
                return work(Tree(self._pages, self._pages.head(head)))
            except OvertakenError as error:
                earlier, head = head, self._pages.stored_head()
                if head == earlier:
                    raise self._damaged(error) from None
            if time.monotonic() > deadline:
                raise StoreError(f"the store {self.name} changes too fast for so large a read")

    def _damaged(self, error: OvertakenError) -> StoreError:
        return StoreError(
            f"the store {self.name} lacks the last write to the vertex {error}; "
            "check that JanusGraph reads and writes at QUORUM, and repair Cassandra"
        )

    def _nodes_of(self, table: str) -> list[Node]:
        return [Node(table, key.id) for key, _ in self.records(books.NODES, [table])]

    def _edges(self, nodes: Collection[Node], direction: Direction) -> list[Edge]:
        ids = [vertices.vertex_id(self._server.prefix, node) for node in dict.fromkeys(nodes)]
        request = {
            "labels": links.LABELS,
            "direction": "IN" if direction is Direction.UPSTREAM else "OUT",
        }
        found: list[tuple[str, Jobs]] = []
        for portion in portions(ids, _NODES_PER_READ):
            text = "".join(self._server.run("read", "edges", {**request, "ids": portion}))
            for line in text.split("\n")[:-1]:
                label, _, jobs = line.partition("\t")
                found.append((label, links.read_jobs(jobs)))
        return self._read(partial(_completed, found=found)) if found else []


def _first_records(tree: Tree, span: Span, limit: int) -> tuple[list[Record], bool]:
    """Fewer if they are long. Also tells whether there may be more."""
    entries = tree.first(span, limit)
    sizes = accumulate(0 if isinstance(body, str) else body.size for _, body in entries)
    count = max(1, sum(1 for _ in takewhile(_LONG_BODY_BYTES_PER_PAGE.__ge__, sizes)))
    return tree.records(entries[:count]), len(entries) == limit or count < len(entries)


def _completed(tree: Tree, found: list[tuple[str, Jobs]]) -> list[Edge]:
    """The links' edges, with what the books hold for them."""
    whole = [(label, jobs) for label, jobs in found if jobs.intervals]
    long = {
        books.long_jobs_key(Link(label, jobs.source, jobs.target)): label
        for label, jobs in found
        if not jobs.intervals
    }
    whole += [(long[key], links.read_jobs(text)) for key, text in tree.bodies(long).items()]
    tables = {jobs.target.table for label, jobs in whole if label == links.WRITE}
    summaries = books.by_table(tree, books.SUMMARIES, tables, books.Summary)
    return links.edges_of(whole, {table: it.expiries for table, it in summaries.items()})
