"""When a table is usually ready, and the upstream path that decides it."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import Any, NamedTuple

from airflow_ctrip_lineage.insights.timeliness.creation import Creation, find_creations
from airflow_ctrip_lineage.insights.timeliness.habits import Habits
from airflow_ctrip_lineage.insights.timeliness.loads import Load
from airflow_ctrip_lineage.insights.timeliness.timeline import TABLES_PER_BATCH, Timeline
from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.model.moments import DAY, HOUR, SECOND, format_moment
from airflow_ctrip_lineage.store.protocol import Store

_LONGEST_HANDOVER = HOUR


class Usual(NamedTuple):
    """One job's habits in writing a table."""

    job: str
    rhythm: str
    timezone: str
    usually_ready: str | None
    """A local time such as ``04:10``, or ``*:10`` for every hour or few."""
    duration_seconds: int | None
    rows: int | None
    loads: int
    """How many of them this rests on."""
    next_expected: str | None
    late_after: str | None
    stopped: bool


class Step(NamedTuple):
    table: str
    usual: Usual | None
    share: float | None = None
    """Of the recent runs, those for which the next step's table was the last input to be ready."""
    wait_seconds: int | None = None
    """From then to the start of this step."""

    def to_dict(self) -> dict[str, Any]:
        usual = self.usual._asdict() if self.usual else dict.fromkeys(Usual._fields)
        return {
            "table": self.table,
            **usual,
            "share": self.share,
            "wait_seconds": self.wait_seconds,
        }


class Timing(NamedTuple):
    table: str
    created: Creation | None
    last_ready: int | None
    producers: list[Usual]
    """The one that finishes last comes first."""
    path: list[Step]
    """From the table itself to one that waits for no other."""

    def to_dict(self) -> dict[str, Any]:
        created = self.created
        return {
            "table": self.table,
            "created": created and {"time": format_moment(created.time), "seen": created.seen},
            "last_ready": None if self.last_ready is None else format_moment(self.last_ready),
            "producers": [usual._asdict() for usual in self.producers],
            "path": [step.to_dict() for step in self.path],
        }


def find_timings(store: Store, zone: str, tables: Sequence[str], now: int) -> Iterator[Timing]:
    for batch in batched(tables, TABLES_PER_BATCH):
        timeline, creations = Timeline(store, zone, now), find_creations(store, batch, now)
        paths = _paths(timeline, batch)
        for table in batch:
            history = timeline[table]
            last = max(history.ready_times, default=None)
            producers = list(map(_usual, _last_first(history.habits)))
            yield Timing(table, creations.get(table), last, producers, paths[table])


def _paths(timeline: Timeline, tables: Sequence[str]) -> dict[str, list[Step]]:
    steps: dict[str, tuple[Step, str | None]] = {}
    frontier = set(tables)
    while frontier:
        _load_inputs(timeline, frontier)
        steps |= {table: _step(timeline, table) for table in frontier}
        frontier = {before for _, before in steps.values() if before and before not in steps}
    paths = {}
    for table in tables:
        path: dict[str, Step] = {}
        current: str | None = table
        while current and current not in path:
            path[current], current = steps[current]
        paths[table] = list(path.values())
    return paths


def _load_inputs(timeline: Timeline, tables: set[str]) -> None:
    timeline.load(tables)
    seen = set(tables)
    while tables:
        inputs = {edge.source.table for table in tables for edge in timeline[table].inputs} - seen
        timeline.load(inputs)
        seen |= inputs
        tables = {table for table in inputs if timeline[table].is_view}


def _step(timeline: Timeline, table: str) -> tuple[Step, str | None]:
    """With the input that it usually waits for."""
    history = timeline[table]
    if history.is_view:
        ready = {t: times[-1] for t, times in _input_times(timeline, table, None).items() if times}
        return Step(table, None), max(ready, key=ready.__getitem__, default=None)
    if not history.habits:
        return Step(table, None), None
    habits = _last_first(history.habits)[0]
    inputs = _input_times(timeline, table, habits.feed.job)
    newest = max((times[0] for times in inputs.values() if times), default=0)
    # Earlier runs cannot have waited for a new input, such as a table named after its day.
    for loads in (habits.recent, [one for one in habits.recent if one[1].ready > newest]):
        waits = _waits(habits, loads, inputs)
        if awaited := max(waits, key=lambda name: len(waits[name]), default=None):
            share = round(len(waits[awaited]) / len(loads), 2)
            return Step(table, _usual(habits), share, median_low(waits[awaited]) // SECOND), awaited
    return Step(table, _usual(habits)), None


def _waits(
    habits: Habits, loads: Sequence[tuple[int, Load]], inputs: dict[str, list[int]]
) -> dict[str | None, list[int]]:
    """By the input that a load waited for, if any: how long after it the load began."""
    waits: dict[str | None, list[int]] = defaultdict(list)
    for due, load in loads:
        start = load.started or load.ready
        arrivals = [
            (times[index - 1], name)
            for name, times in inputs.items()
            if (index := bisect_right(times, start))
        ]
        arrived, name = max(arrivals, default=(0, None))
        # An input that is there before the run is due holds nothing up.
        earliest = start - _LONGEST_HANDOVER if habits.rhythm.inferred else due
        waits[name if arrived > earliest else None].append(start - arrived)
    return waits


def _input_times(timeline: Timeline, table: str, job: str | None) -> dict[str, list[int]]:
    """When each of the job's inputs was ready. Views stand for the tables behind them."""
    edges = timeline[table].inputs
    # After a rename, the edges are those of the job that wrote the table under its old name.
    frontier = {edge.source.table for edge in [e for e in edges if e.job == job] or edges}
    seen = set(frontier)
    while frontier:
        views = [timeline[name] for name in frontier if timeline[name].is_view]
        frontier = {edge.source.table for view in views for edge in view.inputs} - seen
        seen |= frontier
    return {name: timeline[name].ready_times for name in sorted(seen - {table})}


def _last_first(habits: Sequence[Habits]) -> list[Habits]:
    """A monthly job that tidies up does not decide when a daily table is ready."""

    def rank(one: Habits) -> tuple[bool, int, int]:
        return one.has_stopped, max(1, round(one.period / DAY)), -one.feed.loads[-1].ready

    return sorted(habits, key=rank)


def _usual(habits: Habits) -> Usual:
    rhythm, recent, ready = habits.rhythm, habits.recent, None
    if recent and habits.period >= HOUR:
        delay = median_low(load.ready - due for due, load in recent)
        local = rhythm.clock.local(recent[-1][0] + delay + 30 * SECOND)
        ready = f"{local:%H:%M}" if habits.period > DAY - 2 * HOUR else f"*:{local:%M}"
    last = rhythm.slots[-1]
    upcoming = rhythm.next_slot() if last.load else last
    expected = habits.expectation(upcoming) if upcoming and not habits.has_stopped else None
    counts = [load.rows for _, load in recent if load.rows is not None]
    duration = habits.usual_duration
    return Usual(
        job=habits.feed.job,
        rhythm=str(rhythm),
        timezone=rhythm.clock.zone,
        usually_ready=ready,
        duration_seconds=None if duration is None else duration // SECOND,
        rows=median_low(counts) if counts else None,
        loads=len(habits.feed.loads),
        next_expected=format_moment(expected.ready // SECOND * SECOND) if expected else None,
        late_after=format_moment(expected.deadline // SECOND * SECOND) if expected else None,
        stopped=habits.has_stopped,
    )
