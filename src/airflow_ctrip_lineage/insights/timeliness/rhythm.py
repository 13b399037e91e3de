"""When a feed's loads are due, and which load belongs to which of those times.

A task's schedule says so. For any other job it is inferred from the loads themselves.
"""

from __future__ import annotations

import cmath
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from airflow_ctrip_lineage.insights.dependencies.clocks import Clock
from airflow_ctrip_lineage.insights.partitions.extents import extents_of
from airflow_ctrip_lineage.insights.runs import BACKFILL, MANUAL, SCHEDULED
from airflow_ctrip_lineage.insights.timeliness.calendars import (
    FEWEST_LOADS,
    Calendar,
    learn_calendar,
)
from airflow_ctrip_lineage.insights.timeliness.loads import Feed, Load
from airflow_ctrip_lineage.insights.timeliness.wording import duration
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.moments import DAY, HOUR, MINUTE

WEEK = 7 * DAY
_INTERVALS = (
    *(minutes * MINUTE for minutes in (5, 10, 15, 20, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 4, 6, 8, 12)),
)
_OLDEST_SLOT = 500 * DAY


class Slot(NamedTuple):
    """One time at which the table is due, or was written."""

    due: int
    local: datetime
    expected: bool
    """False on a day off, and for what a catch-up or a backfill loaded of the time before."""
    load: Load | None = None
    on_schedule: bool = False
    """It was not a backfill or a run by hand that filled it."""


class Rhythm(NamedTuple):
    clock: Clock
    calendar: Calendar | None
    """None where a schedule runs the job, but there is no telling when it writes."""
    slots: list[Slot]
    inferred: bool

    @property
    def period(self) -> int:
        dues = [slot.due for slot in self.slots if slot.expected]
        return median_low([b - a for a, b in pairwise(dues)] or [self.clock.period])

    def next_slot(self) -> Slot | None:
        """The first that is expected after those that have begun."""
        due = self.slots[-1].due
        limit = due + max(2 * self.period, 40 * DAY)
        while self.calendar and (due := self.clock.after(due).start) < limit:
            if self.calendar.expects(local := self.clock.local(due)):
                return Slot(due, local, expected=True)
        return None

    def __str__(self) -> str:
        period = self.clock.period
        every = {HOUR: "hourly", DAY: "daily"}.get(period) or f"every {duration(period)}"
        if not self.inferred and self.clock.crons:
            every = f"by schedule {', '.join(self.clock.crons)}"
        days = "but not in every run" if self.calendar is None else str(self.calendar)
        return days if days and every == "daily" else f"{every} {days}".strip()


def find_rhythm(feed: Feed, zone: str, now: int) -> Rhythm | None:
    """``zone`` is for a job with no schedule of its own."""
    loads = feed.loads
    if feed.clock and loads and (rhythm := _scheduled(feed.clock, loads, now)):
        return rhythm
    if len(loads) < FEWEST_LOADS:
        return None
    times = _nominal_times(loads)
    for clock in _likely_clocks(times, zone):
        rhythm = _inferred(clock, loads, times, now)
        if rhythm.calendar:
            return rhythm
    return None


def _scheduled(clock: Clock, loads: Sequence[Load], now: int) -> Rhythm | None:
    starts = {
        load: clock.run_of(load.logical_date).start
        for load in loads
        if load.logical_date is not None and load.logical_date > now - _OLDEST_SLOT
    }
    ticks = clock.ticks(min(starts.values(), default=now), now + 1)
    dues = {tick.logical: tick.start for tick in ticks}
    filled: dict[int, Load] = {}
    for load in starts:
        if (due := dues.get(load.logical_date or 0)) is not None:
            earlier = filled.get(due, load)
            filled[due] = earlier._replace(written=load.written, rows=load.rows)
    if not filled:
        return None
    # A run by hand stands in for the scheduled one that it follows, if that wrote nothing.
    in_order = list(dues.values())
    for load in loads:
        is_by_hand = load.logical_date not in dues and not load.run.startswith(SCHEDULED)
        if is_by_hand and (index := bisect_right(in_order, load.ready)):
            filled.setdefault(in_order[index - 1], load)
    return _rhythm(clock, in_order, filled, loads[0].ready, inferred=False)


def _inferred(clock: Clock, loads: Sequence[Load], times: Sequence[int], now: int) -> Rhythm:
    # Loads are late far more often than early.
    early = (clock.interval or DAY) // 4
    first = max(min(times), now - _OLDEST_SLOT) - 4 * early
    dues = [tick.start for tick in clock.ticks(first, now + early + 1)]
    parts: dict[int, list[Load]] = defaultdict(list)
    for load, time in zip(loads, times, strict=True):
        if index := bisect_right(dues, time + early):
            parts[dues[index - 1]].append(load)
    if not parts:
        return Rhythm(clock, None, [], inferred=True)
    usual = median_low(map(len, parts.values()))
    filled = {due: _joined(own, usual, due + 3 * early < now) for due, own in parts.items()}
    return _rhythm(clock, dues, filled, loads[0].ready, inferred=True)


def _joined(loads: list[Load], usual: int, is_over: bool) -> Load:
    """A script's queries come as loads of their own. Any beyond the usual number are reruns."""
    counted = loads[-1:] if usual == 1 else loads
    rows = [load.rows for load in counted]
    is_whole = len(counted) == usual or (len(counted) < usual and is_over)
    return loads[:usual][-1]._replace(
        started=loads[0].started,
        written=loads[-1].written,
        rows=sum(filter(None, rows)) if is_whole and None not in rows else None,
    )


def _rhythm(
    clock: Clock, dues: Sequence[int], filled: Mapping[int, Load], first_write: int, inferred: bool
) -> Rhythm:
    period, first = clock.interval or clock.period, min(filled)
    ticks = {due: clock.local(due) for due in dues if due >= first}
    begun = min(max(first, first_write - period), max(filled))
    watched = {due: local for due, local in ticks.items() if due >= begun}
    fewest = FEWEST_LOADS if inferred else FEWEST_LOADS - 1
    calendar = learn_calendar(watched, filled.keys() & watched.keys(), period, fewest)
    slots = []
    for due, local in ticks.items():
        load = filled.get(due)
        expected = due >= begun and (calendar.expects(local) if calendar else load is not None)
        if load:
            by_hand = load.run.startswith((BACKFILL, MANUAL))
            slots.append(Slot(due, local, expected, load, expected and not by_hand))
        elif expected:
            slots.append(Slot(due, local, expected))
    return Rhythm(clock, calendar, slots, inferred)


def _nominal_times(loads: Sequence[Load]) -> list[int]:
    """When each load would have come as usual, by its date. That puts a backfill in its place."""
    dates = [_date_of(load) for load in loads]
    dated = [(date, load.ready) for date, load in zip(dates, loads, strict=True) if date]
    # A backfill gets through its dates faster than time passes.
    lags = [
        ready - date
        for (earlier_date, earlier), (date, ready) in pairwise(dated)
        if 0 < date - earlier_date < 2 * (ready - earlier)
    ]
    if not lags or 2 * len({date for date, _ in dated}) <= len(loads):
        return [load.ready for load in loads]
    lag = median_low(lags)
    return [date + lag if date else load.ready for date, load in zip(dates, loads, strict=True)]


def _date_of(load: Load) -> int | None:
    if load.logical_date is not None and load.run.startswith((SCHEDULED, BACKFILL)):
        return load.logical_date
    extents = extents_of(load.partitions, load.ready) if load.partitions else ()
    return max((one.end for one in extents if one.unit and one.end < FOREVER), default=None)


def _likely_clocks(times: Sequence[int], zone: str) -> Iterator[Clock]:
    gap = median_low(later - earlier for earlier, later in pairwise(sorted(times)))
    interval = min(_INTERVALS, key=lambda one: abs(one - gap))
    if abs(interval - gap) <= interval // 5:
        yield Clock(zone=zone, interval=interval, phase=_phase(times, interval))
    local = map(Clock(zone=zone).local, times)
    phase = _phase([one.hour * HOUR + one.minute * MINUTE for one in local], DAY)
    # Few distinct expressions spare working each of them out.
    hour, quarter = divmod(phase // (15 * MINUTE), 4)
    yield Clock((f"{15 * quarter} {hour} * * *",), zone)


def _phase(times: Sequence[int], period: int) -> int:
    """The mean on a circle, where 23:50 and 00:10 are close."""
    mean = sum(cmath.rect(1, cmath.tau * (time % period) / period) for time in times)
    return round(cmath.phase(mean) / cmath.tau * period / MINUTE) * MINUTE % period
