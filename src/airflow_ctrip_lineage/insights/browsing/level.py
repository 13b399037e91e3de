"""One level of the tree around a table or column.

A hub has thousands of edges, so they are counted and sorted as hops. All else, their jobs and
expressions included, is looked up for the rows of one page.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from airflow_ctrip_lineage.insights.browsing.jobs import Jobs
from airflow_ctrip_lineage.insights.browsing.nodes import is_temporary, last_writes, node_dict
from airflow_ctrip_lineage.insights.browsing.paging import Json, Window, containing
from airflow_ctrip_lineage.insights.reports import edges_of_whole_tables, reports_among
from airflow_ctrip_lineage.model.collector import fewer_collections
from airflow_ctrip_lineage.model.graph import Direction, Edge, Label, When
from airflow_ctrip_lineage.model.lineage import Kind, Node
from airflow_ctrip_lineage.store.protocol import Hop, Store

EDGES_OF_A_ROW = 20


class Filters(NamedTuple):
    """False hides. A temporary table is seen through, so that no path ends at it."""

    temporary: bool = True
    adhoc: bool = True
    indirect: bool = True

    def reason_to_hide(self, hop: Hop) -> str | None:
        if not self.adhoc and hop.label is Label.WRITE_TTL:
            return "adhoc"
        return "indirect" if not self.indirect and hop.kind is Kind.INDIRECT else None


_Branch = tuple[list[Hop], tuple[Node, ...]]
"""The hops to a row, and the temporary tables on the way."""


class Tree:
    def __init__(
        self, store: Store, jobs: Jobs, direction: Direction, when: When, filters: Filters
    ) -> None:
        self._store, self._jobs = store, jobs
        self._direction, self._when, self._filters = direction, when, filters

    @fewer_collections()
    def level(self, root: Node, window: Window, text: str = "") -> Json:
        branches, hidden = self._branches(root)
        fits = containing(text)
        names = sorted(node for node in branches if not text or fits(str(node)))
        shown = {node: branches[node] for node in window.of(names)}
        opening = self._opening(shown.keys() - {root}) | ({root} if branches else set())
        own, *rows = self._rows([(root, ([], ())), *shown.items()], opening)
        counts = {reason: hidden[reason] for reason in Filters._fields}
        return {**window.answer(rows, len(names)), "root": own, "hidden": counts}

    def _branches(self, root: Node) -> tuple[dict[Node, _Branch], Counter[str]]:
        """With the number of nodes that each filter took out."""
        branches: dict[Node, _Branch] = {}
        hidden: dict[Node, str] = {}
        paths: dict[Node, tuple[Node, ...]] = {root: ()}
        frontier = [root]
        while frontier:
            steps, frontier = self._steps(frontier), []
            for near, far, hop in steps:
                if reason := self._filters.reason_to_hide(hop):
                    hidden.setdefault(far, reason)
                elif self._filters.temporary or far == root or not is_temporary(far.table):
                    branches.setdefault(far, ([], paths[near]))[0].append(hop)
                elif far not in paths:
                    hidden[far], paths[far] = "temporary", (*paths[near], far)
                    frontier.append(far)
        return branches, Counter(why for node, why in hidden.items() if node not in branches)

    def _steps(self, nodes: Collection[Node]) -> list[tuple[Node, Node, Hop]]:
        """From each node to its neighbours. A table's neighbours are tables."""
        if not nodes:
            return []
        if self._direction is Direction.UPSTREAM:
            return list(self._steps_up(nodes))
        steps = [(hop.source, hop.target, hop) for hop in self._store.hops(nodes, self._when)]
        by_table = _columns(nodes)
        if to_reports := edges_of_whole_tables(self._store, by_table, self._when):
            reached = {(near, far.table) for near, far, _ in steps if near.column}
            steps += [
                (near, hop.target, hop)
                for hop in map(Hop.along, to_reports)
                for near in by_table[hop.source.table]
                if (near, hop.target.table) not in reached
            ]
        return steps

    def _steps_up(self, nodes: Collection[Node]) -> Iterator[tuple[Node, Node, Hop]]:
        """An indirect edge ends at a table, and so influences each of its columns."""
        asked, by_table = set(nodes), _columns(nodes)
        for hop in map(Hop.along, self._edges_into({*nodes, *map(Node, by_table)})):
            if hop.kind is Kind.INDIRECT:
                yield from ((n, hop.source, hop) for n in by_table.get(hop.target.table, ()))
            elif hop.target in asked:
                yield hop.target, hop.source, hop

    def _edges_into(self, nodes: Collection[Node]) -> list[Edge]:
        return self._store.edges(nodes, Direction.UPSTREAM, self._when) if nodes else []

    def _edges_along(self, branches: list[list[Hop]]) -> list[set[Edge]]:
        found: dict[object, list[Edge]] = defaultdict(list)
        for edge in self._edges_into({hop.target for hops in branches for hop in hops}):
            found[_course(edge)].append(edge)
        return [{edge for hop in set(hops) for edge in found[_course(hop)]} for hops in branches]

    def _opening(self, nodes: Collection[Node]) -> set[Node]:
        any_edge_will_do = self._filters.adhoc and not _columns(nodes)
        if any_edge_will_do and self._direction is Direction.DOWNSTREAM:  # each may have thousands
            return self._store.linked(nodes, self._direction, self._when)
        return {n for n, _, hop in self._steps(nodes) if not self._filters.reason_to_hide(hop)}

    def _rows(self, branches: list[tuple[Node, _Branch]], opening: set[Node]) -> Iterator[Json]:
        tables = {node.table for node, _ in branches}
        written, reports = last_writes(self._store, tables), reports_among(self._store, tables)
        along = self._edges_along([hops for _, (hops, _) in branches])
        listed = [sorted(edges, key=_rank)[:EDGES_OF_A_ROW] for edges in along]
        self._jobs.load(edge.job for edges in listed for edge in edges)
        for (node, (_, via)), edges, first in zip(branches, along, listed, strict=True):
            report = reports.get(node.table)
            yield {
                **node_dict(node),
                "opens": node in opening,
                "temporary": is_temporary(node.table),
                "adhoc": bool(edges) and all(edge.label is Label.WRITE_TTL for edge in edges),
                "indirect": bool(edges) and all(edge.kind is Kind.INDIRECT for edge in edges),
                "last_write": written.get(node.table),
                "via": list(map(str, via)),
                "owner": (report and report.owner) or None,
                "edges": list(map(self._jobs.edge, first)),
                "edge_count": len(edges),
            }


def _columns(nodes: Collection[Node]) -> dict[str, list[Node]]:
    by_table: dict[str, list[Node]] = {}
    for node in (node for node in nodes if node.column):
        by_table.setdefault(node.table, []).append(node)
    return by_table


def _course(edge: Edge | Hop) -> object:
    """Without the expiry, which a rerun may move between two reads."""
    return edge.source, edge.target, edge.label, edge.kind


def _rank(edge: Edge) -> tuple[bool, bool, Edge]:
    return edge.label is Label.WRITE_TTL, edge.kind is Kind.INDIRECT, edge
