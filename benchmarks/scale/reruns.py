"""Day after day of the same jobs, as the listener reports them, with a pruning each night.

The retention period is a third of the days, so that the store is seen to fill and then to level
off. The jobs' SQL is parsed, and holds each day's date.
"""

from __future__ import annotations

import sqlite3
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from airflow_ctrip_lineage.insights.trace import trace
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.graph import Direction, When
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.model.moments import DAY
from airflow_ctrip_lineage.settings import Settings
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.store.sql import tables
from airflow_ctrip_lineage.writer.pruning.horizons import Horizons
from airflow_ctrip_lineage.writer.pruning.pruner import prune
from airflow_ctrip_lineage.writer.rules import Rules
from benchmarks.scale import events
from benchmarks.scale.figures import Figure, note
from benchmarks.scale.warehouse import LEVELS, Warehouse
from benchmarks.scale.writer_process import Cost, write
from benchmarks.scale.writing import check_edges

# Timing the same traces on two copies of one store differs by some percent.
MOST_SLOWDOWN = 1.1
MOST_COST_GROWTH = 1.5
# The same number of records takes a little more room as their pages are split and refilled.
MOST_SIZE_GROWTH = 0.05
_TRACED_COLUMNS, _ROUNDS_OF_TRACES = 100, 7


class _Day(NamedTuple):
    writing: Cost
    pruning: Cost
    edges: int
    records: int
    used_mib: float


def measure(warehouse: Warehouse, days: int, folder: Path) -> Iterator[Figure]:
    retention, first = max(1, days // 3), moments.now() // DAY - days
    settings = Settings(lambda section, key: {"retention_days": str(retention)}.get(key))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path, copy = Path(scratch, "reruns.db"), Path(scratch, "first-day.db")
        with closing(open_store(f"sqlite:///{path}")) as store:
            schemas = [events.schema_event(warehouse, n, first) for n in range(warehouse.tables)]
            write(store, [*schemas, *events.dags(warehouse, first)], settings)
            found = [_live(store, path, warehouse, first, settings)]
            with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(copy)) as new:
                old.backup(new)
            for day in range(first + 1, first + days):
                found.append(_live(store, path, warehouse, day, settings))
                note(f"Reruns, day {len(found)}: {found[-1].used_mib:.1f} MiB")
            check_edges(store, warehouse.jobs())
            with closing(open_store(f"sqlite:///{copy}")) as at_first:
                slowdown = _slowdown(warehouse, (at_first, first), (store, first + days - 1))
    yield from _figures(warehouse, found, retention)
    yield Figure("  traces on the last day, over the first", slowdown, "times", MOST_SLOWDOWN)


def _live(store: Store, path: Path, warehouse: Warehouse, day: int, settings: Settings) -> _Day:
    sent = [event for job in warehouse.jobs() for event in events.listened_run(job, day)]
    writing, pruning = write(store, sent, settings), Cost()
    write(store, list(events.ad_hoc_reads(warehouse, day)), settings)
    with pruning.timing():
        horizons = Horizons.from_settings(settings, (day + 1) * DAY)
        prune(store, Rules.from_settings(settings), horizons)
    with closing(sqlite3.connect(path)) as connection:
        edges, records, used = connection.execute(
            f"SELECT (SELECT count(*) FROM {tables.edges.name}), "
            f"(SELECT count(*) FROM {tables.records.name}), "
            "(page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
    return _Day(writing, pruning, edges, records, used / 2**20)


def _figures(warehouse: Warehouse, days: list[_Day], retention: int) -> Iterator[Figure]:
    runs, label = sum(1 for _ in warehouse.jobs()), f"sqlite, {warehouse.tables:,} tables"
    for clock in ("processor", "wall"):
        seconds = sum(getattr(day.writing, clock) for day in days)
        name = f"{label}: runs with parsing, by {clock} time"
        yield Figure(name, runs * len(days) / seconds, "/s")
    early, late = (
        statistics.median(day.writing.processor for day in some)
        for some in (days[1 : retention + 1], days[-retention:])
    )
    pruning = statistics.median(day.pruning.processor for day in days[-retention:])
    yield Figure(f"{label}: pruning a day's runs", runs / pruning, "/s")
    yield Figure(f"{len(days)} days of reruns: new edges", days[-1].edges - days[0].edges, "", 0)
    yield Figure(
        "  a run in the last days, over the first", late / early, "times", MOST_COST_GROWTH
    )
    for number in dict.fromkeys((1, retention, len(days) - retention, len(days))):
        day = days[number - 1]
        yield Figure(f"  size after day {number}", day.used_mib, f"MiB ({day.records:,} records)")
    filling = (days[retention].used_mib - days[0].used_mib) / retention
    full = (days[-1].used_mib - days[-retention - 1].used_mib) / retention
    yield Figure("  a day's growth before retention, for each run", filling * 1024 / runs, "KiB")
    name = "  a day's growth at retention, over that"
    yield Figure(name, full / filling, "times", MOST_SIZE_GROWTH)


def _slowdown(warehouse: Warehouse, *stores: tuple[Store, int]) -> float:
    """The second store's time over the first's, each at the end of its day."""
    reports = warehouse.at_level(len(LEVELS) - 1)
    roots = [Node(warehouse.name(n), column) for n in reports for column in warehouse.columns(n)]
    roots = roots[:: max(1, len(roots) // _TRACED_COLUMNS)]
    ratios = []
    for _ in range(_ROUNDS_OF_TRACES):
        costs = [Cost(), Cost()]
        for root in roots:
            reached = []
            for cost, (store, day) in zip(costs, stores, strict=True):
                with cost.timing():
                    found = trace(store, root, Direction.UPSTREAM, When.as_of((day + 1) * DAY))
                reached.append(found.depths)
            if reached[0] != reached[1] or len(reached[0]) == 1:
                raise RuntimeError(f"the reruns changed what is upstream of {root}")
        ratios.append(costs[1].processor / costs[0].processor)
    return statistics.median(ratios)
