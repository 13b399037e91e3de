"""How much lies downstream of each of many nodes, for one walk of the graph."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from airflow_ctrip_lineage.insights.dependencies.reach import components, inverted, spread
from airflow_ctrip_lineage.model.graph import FOREVER, Evidence, When
from airflow_ctrip_lineage.model.lineage import Kind, Node
from airflow_ctrip_lineage.model.usage import is_report
from airflow_ctrip_lineage.store.protocol import Hop, Store

_NODES_PER_READ = 5000


class Reach(NamedTuple):
    nodes: int
    reports: int


class Downstream:
    """Tables lead to tables and columns to columns. Either may end in a report."""

    def __init__(
        self, store: Store, roots: Iterable[Node], when: When, most_nodes: int = FOREVER
    ) -> None:
        """Past the roots' own edges, it stops once it has found more than ``most_nodes``."""
        self._numbers = {node: number for number, node in enumerate(dict.fromkeys(roots))}
        self._targets: list[set[int]] = [set() for _ in self._numbers]
        self.defined: dict[str, bool] = {}
        """The targets of edges that never expire, and whether only a scan says so."""
        step = min(_NODES_PER_READ, most_nodes // 10 + 1)
        waiting = deque(self._numbers)
        unread_roots = len(waiting)
        while waiting and (unread_roots > 0 or len(self._numbers) <= most_nodes):
            size = min(len(waiting), _NODES_PER_READ, max(step, unread_roots))
            waiting += self._follow(store.hops([waiting.popleft() for _ in range(size)], when))
            unread_roots -= size
        self._unread = list(waiting)

    def follow_definitions(self, store: Store, when: When) -> None:
        """Past the limit, so that ``defined`` has every view that is built on another."""
        while views := [node for node in self._unread if node.table in self.defined]:
            self._unread = [node for node in self._unread if node.table not in self.defined]
            self._unread += self._follow(store.hops(views, when))

    def _follow(self, hops: Iterable[Hop]) -> Iterator[Node]:
        """Yields the new targets that may lead further."""
        numbers, targets = self._numbers, self._targets
        for source, target, _, kind, evidence, expires in hops:
            if to_report := is_report(target.table):
                target = Node(target.table)
            elif kind is Kind.INDIRECT:
                continue
            elif expires == FOREVER:
                scanned = evidence is Evidence.SCAN
                self.defined[target.table] = scanned and self.defined.get(target.table, True)
            number = numbers.setdefault(target, len(targets))
            if number == len(targets):
                targets.append(set())
                if not to_report:
                    yield target
            targets[numbers[source]].add(number)

    def cut_short(self) -> set[Node]:
        """The nodes that may reach more than was found."""
        unread = [self._numbers[node] for node in self._unread]
        above = spread(inverted(self._targets), unread) if unread else set()
        return {node for node, number in self._numbers.items() if number in above}

    def reach(self) -> dict[Node, Reach]:
        """A node's descendants are the bits of an integer, kept until its sources have them."""
        nodes, targets = list(self._numbers), self._targets
        unserved = Counter(target for of_node in targets for target in of_node)
        kept: dict[int, tuple[int, int]] = {}
        found: dict[Node, Reach] = {}
        used = [0, 0]
        for cycle in components(targets):
            bits = [0, 0]
            for target in (target for member in cycle for target in targets[member]):
                unserved[target] -= 1
                if target in kept:
                    below = kept[target] if unserved[target] else kept.pop(target)
                    bits = [bits[0] | below[0], bits[1] | below[1]]
            reach = Reach(bits[0].bit_count() + len(cycle) - 1, bits[1].bit_count())
            found.update((nodes[member], reach) for member in cycle)
            if needed := [member for member in cycle if unserved[member]]:
                kind = is_report(nodes[cycle[0]].table)
                bits[kind] |= ((1 << len(cycle)) - 1) << used[kind]
                used[kind] += len(cycle)
                kept.update(dict.fromkeys(needed, (bits[0], bits[1])))
        return found
