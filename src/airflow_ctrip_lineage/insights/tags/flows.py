"""The ways in which data can have come to a column."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

from airflow_ctrip_lineage.insights.dependencies.reach import inverted, spread
from airflow_ctrip_lineage.insights.tags.contents import Contents, Life
from airflow_ctrip_lineage.insights.tags.feeds import Feed
from airflow_ctrip_lineage.insights.tags.sources import TagSources
from airflow_ctrip_lineage.insights.tags.tables import Tables
from airflow_ctrip_lineage.model.facts import Link
from airflow_ctrip_lineage.model.lineage import Node

ANY = "\0"
"""In place of a column: whichever of the table's columns."""


class How(str, Enum):
    COLUMN = "column"
    """A direct edge."""
    UNTRACED = "untraced"
    """The table was an input, but it is not known which of its columns went where."""
    TABLE = "table"
    """What holds for a table holds for each of its columns."""
    RENAME = "rename"
    SUCCESSION = "succession"
    """The column took another's place in the schema, so it may be that one renamed."""


class Reading(NamedTuple):
    """When a table was looked at: whenever ``feed`` ran, and perhaps now."""

    feed: Feed | None
    now: bool


class Vertex(NamedTuple):
    node: Node
    life: Life | None
    """None for the bare name, which has only the tags that were put on it."""
    reading: Reading | None = None
    """Passed on to the sources of a definition, which holds no data of its own."""


class Arc(NamedTuple):
    source: Vertex
    how: How
    job: str = ""
    link: Link | None = None


_Input = tuple[Node, Reading, How, str, Link | None]
_Onward = dict[tuple[str, str], list[Node]]
"""By table and column: where its values go."""

_NOW = Reading(None, True)


class Flows:
    def __init__(self, tables: Tables, sources: TagSources) -> None:
        self._tables = tables
        self._sources = sources
        self._contents: Mapping[str, Contents] = {}
        self._seen_by: dict[tuple[str, Reading], list[tuple[Life, Reading | None]]] = {}
        self._successions: dict[str, list[tuple[str, str]]] = {}

    def present(self, nodes: Collection[Node]) -> list[Vertex]:
        self._contents = self._tables.contents({node.table for node in nodes})
        return [vertex for node in nodes for vertex in self._vertices(node, _NOW)]

    def columns(self, table: str) -> list[str]:
        self._contents = self._tables.contents([table])
        return sorted(self._used_columns(table).union(self._tables.columns(table)))

    def upstream(
        self, targets: Iterable[Vertex], is_wanted: Callable[[Node], bool] | None = None
    ) -> dict[Vertex, list[Arc]]:
        """The arcs into the targets and into all that lies behind them, read a level at a time."""
        arcs: dict[Vertex, list[Arc]] = {}
        frontier = list(targets)
        while frontier:
            inputs = {
                vertex: [one for one in self._inputs(vertex) if not is_wanted or is_wanted(one[0])]
                for vertex in frontier
            }
            frontier = self._add_level(inputs, arcs, is_wanted)
        return arcs

    def nearest_upstream(
        self, targets: Iterable[Vertex], most_vertices: int, most_tables: int
    ) -> tuple[dict[Vertex, list[Arc]], set[Vertex]]:
        """As many levels as these limits allow, and the vertices that may have more behind them."""
        arcs: dict[Vertex, list[Arc]] = {}
        frontier = list(targets)
        tables = {vertex.node.table for vertex in frontier}
        while frontier and len(arcs) + len(frontier) <= most_vertices:
            inputs = {}
            for vertex in takewhile(lambda _: len(tables) <= most_tables, frontier):
                inputs[vertex] = [*self._inputs(vertex)]
                tables.update(one[0].table for one in inputs[vertex])
            if len(tables) > most_tables:
                break
            frontier = self._add_level(inputs, arcs, None)
        arcs.update((vertex, []) for vertex in frontier)
        return arcs, _fed_by(frontier, arcs)

    def _add_level(
        self,
        inputs: Mapping[Vertex, list[_Input]],
        arcs: dict[Vertex, list[Arc]],
        is_wanted: Callable[[Node], bool] | None,
    ) -> list[Vertex]:
        """Returns the next."""
        tables = {one[0].table for found in inputs.values() for one in found}
        self._contents = self._tables.contents(tables)
        for vertex, found in inputs.items():
            own = self._own_arcs(vertex)
            arcs[vertex] = [a for a in own if not is_wanted or is_wanted(a.source.node)]
            arcs[vertex] += [
                Arc(source, how, job, link)
                for node, reading, how, job, link in found
                for source in self._vertices(node, reading)
            ]
        behind = (arc.source for vertex in inputs for arc in arcs[vertex])
        return [vertex for vertex in dict.fromkeys(behind) if vertex not in arcs]

    def downstream(self, seeds: Iterable[Node]) -> dict[str, set[str]]:
        """By table, every column that a tag on the seeds could come to. "" stands for all."""
        reached: dict[str, set[str]] = {}
        onward: _Onward = defaultdict(list)
        indexed: set[str] = set()
        frontier = set(seeds)
        while frontier:
            new = {node.table for node in frontier} - reached.keys()
            readers = (self._tables.readers(new) if new else set()) - indexed
            self._contents = self._tables.contents(readers | new)
            for reader in readers:
                self._index(reader, onward)
            indexed |= readers
            following: set[Node] = set()
            for table, column in frontier:
                reached.setdefault(table, set()).add(column)
                following.update(Node(name, column) for name in self._contents[table].later_names)
                following.update(Node(table, n) for o, n in self._succeeded(table) if o == column)
                following.update(onward.get((table, column), ()))
                following.update(onward.get((table, ANY), ()))
            frontier = {n for n in following if n.column not in reached.get(n.table, ())}
        return reached

    def _used_columns(self, table: str) -> set[str]:
        """Those that were ever written or marked."""
        contents = self._contents[table]
        feeds = (feed for life in contents.lives for feed in life.feeds)
        written = {column for feed in feeds for column in (*feed.links, *feed.untraced)}
        marked = map(self._sources.marks.columns, [table, *contents.former_names])
        return written.union(*marked) - {""}

    def _succeeded(self, table: str) -> list[tuple[str, str]]:
        """The schema's history is read only if a column that may have a tag has left it."""
        if table not in self._successions:
            contents = self._contents[table]
            has_left = contents.fields and not self._used_columns(table) <= contents.fields
            names = [table, *sorted(contents.former_names)] if has_left else []
            self._successions[table] = [p for n in names for p in self._tables.successions(n)]
        return self._successions[table]

    def _index(self, table: str, onward: _Onward) -> None:
        for feed in (feed for life in self._contents[table].lives for feed in life.feeds):
            for column, links in (*feed.links.items(), ("", feed.guessed)):
                target = Node(table, column)
                for link in links:
                    onward[link.source].append(target)
                    onward[link.source.table, ""].append(target)
            for column, sources in feed.untraced.items():
                for source in sources:
                    onward[source, ANY].append(Node(table, column))

    def _own_arcs(self, vertex: Vertex) -> Iterator[Arc]:
        """Those from the table itself and from its former names."""
        table, column = vertex.node
        if vertex.life is None:
            return
        if column == ANY:
            for name in ("", *self.columns(table)):
                yield Arc(Vertex(Node(table, name), *vertex[1:]), How.TABLE)
            return
        if column:
            yield Arc(Vertex(Node(table), *vertex[1:]), How.TABLE)
        for old, new in self._succeeded(table):
            if new == column:
                yield Arc(Vertex(Node(table, old), *vertex[1:]), How.SUCCESSION)
        for name in sorted(self._contents[table].former_names):
            if self._sources.may_tag(name):
                yield Arc(Vertex(Node(name, column), None), How.RENAME)

    def _inputs(self, vertex: Vertex) -> Iterator[_Input]:
        life, (table, column) = vertex.life, vertex.node
        if life is None or column == ANY:
            return
        is_current = life is self._contents[table].lives[-1]
        for feed in life.feeds:
            reading = (vertex.reading or _NOW) if feed.standing else Reading(feed, is_current)
            for link in feed.links.get(column, ()):
                yield link.source, reading, How.COLUMN, feed.job, link
            for source in feed.untraced.get(column, ()):
                yield Node(source, ANY), reading, How.UNTRACED, feed.job, None
            unexplained = column and feed.guessed and column not in feed.links
            if unexplained and column not in self._tables.written_columns(feed):
                for link in feed.guessed:
                    yield link.source, reading, How.UNTRACED, feed.job, link

    def _vertices(self, node: Node, reading: Reading) -> list[Vertex]:
        key = (node.table, reading)
        if key not in self._seen_by:
            contents = self._contents[node.table]
            spans = reading.feed.spans(self._tables.pruned_before) if reading.feed else ()
            lives = contents.lives[-1:] if reading.now else []
            lives += [life for span in spans for life in contents.lives_during(*span)]
            self._seen_by[key] = [
                (life, reading if any(feed.standing for feed in life.feeds) else None)
                for life in dict.fromkeys(lives)
            ]
        return [Vertex(node, life, passed_on) for life, passed_on in self._seen_by[key]]


def _fed_by(sources: Sequence[Vertex], arcs: Mapping[Vertex, list[Arc]]) -> set[Vertex]:
    """With the sources themselves."""
    if not sources:
        return set()
    vertices = list(arcs)
    numbers = {vertex: number for number, vertex in enumerate(vertices)}
    parents = [[numbers[arc.source] for arc in into] for into in arcs.values()]
    return {vertices[n] for n in spread(inverted(parents), map(numbers.__getitem__, sources))}
