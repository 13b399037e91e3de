"""Go over many tables with few calls to the store."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import translate

from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.model.graph import Direction, Edge, When
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.model.moments import format_moment
from airflow_ctrip_lineage.model.usage import is_report
from airflow_ctrip_lineage.store.protocol import Store

TABLES_PER_READ = 1000
_EVERY_TABLE = 2**31 - 1


def in_batches(names: Iterable[str]) -> Iterator[list[str]]:
    return batched(sorted(names), TABLES_PER_READ)


def every_table(store: Store) -> list[str]:
    nodes = store.search([], columns=False, limit=_EVERY_TABLE)
    return [node.table for node in nodes if not is_report(node.table)]


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Whether a name fits one of some shell patterns, in any case. Nothing fits none."""
    either = re.compile("|".join(map(translate, patterns)), re.IGNORECASE)
    return lambda name: bool(patterns and either.match(name))


def edges_by_table(
    store: Store, nodes: Iterable[Node], direction: Direction, when: When
) -> dict[str, list[Edge]]:
    found: dict[str, list[Edge]] = defaultdict(list)
    asked = list(nodes)
    for edge in store.edges(asked, direction, when) if asked else ():
        found[(edge.target if direction is Direction.UPSTREAM else edge.source).table].append(edge)
    return found


def iso_time(moment: int | None) -> str | None:
    return None if moment is None else format_moment(moment)


def iso_date(moment: int) -> str:
    return format_moment(moment)[:10]
