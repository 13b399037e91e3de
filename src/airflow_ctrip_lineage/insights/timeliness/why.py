"""Walk upstream from a table to the first thing that went wrong or changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from airflow_ctrip_lineage.insights.timeliness.timeline import TableTimeline, Timeline
from airflow_ctrip_lineage.model.anomalies import ANOMALY_KINDS, Anomaly
from airflow_ctrip_lineage.model.moments import DAY, format_moment
from airflow_ctrip_lineage.store.protocol import Store

_ANYTHING = "anything"
_DELAYS = frozenset(("failed", "missing", "late"))
_CHANGES = frozenset(("schema", "lineage"))
_CAUSES = {
    # A changed table, but not a changed query, can break or slow down the job that reads it.
    "failed": {"schema", "failed", "missing"},
    "missing": {"schema", *_DELAYS},
    "late": _DELAYS,
    # A job that does not wait for a late input loads only a part.
    "rows": set(ANOMALY_KINDS),
    "schema": _CHANGES,
    "lineage": _CHANGES,
    _ANYTHING: set(ANOMALY_KINDS),
}


class Clue(NamedTuple):
    anomaly: Anomaly
    path: tuple[str, ...]
    """The tables from its own down to the one that was asked about."""

    def to_dict(self) -> dict[str, Any]:
        return {**self.anomaly.to_dict(), "path": list(self.path)}


class Explanation(NamedTuple):
    table: str
    since: int
    last_ready: int | None
    cause: Clue | None
    chain: list[Clue]
    """What is unusual along the cause's path, from the cause down."""
    others: list[Clue]
    checked: int
    unjudged: list[str]
    """Tables with no rhythm, whose delays and row counts would go unnoticed."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "table": self.table,
            "since": format_moment(self.since),
            "last_ready": self.last_ready and format_moment(self.last_ready),
            "cause": self.cause and self.cause.to_dict(),
            "chain": [clue.to_dict() for clue in self.chain],
            "others": [clue.to_dict() for clue in self.others],
            "checked": self.checked,
            "unjudged": self.unjudged,
        }


class _Visit(NamedTuple):
    path: tuple[str, ...]
    since: int
    until: int
    """What happened later has not reached the table that was asked about."""
    symptoms: frozenset[str]
    """What is still to be explained. Empty beyond a table that was as usual."""


def explain(store: Store, zone: str, table: str, now: int, since: int | None = None) -> Explanation:
    """Without ``since``, it is about the table's last load and whatever came after."""
    timeline = Timeline(store, zone, now, since)
    since = _last_cycle(timeline[table], now) if since is None else since
    clues: list[Clue] = []
    suspects: list[Clue] = []
    seen = {table}
    level = [_Visit((table,), since, now, frozenset([_ANYTHING]))]
    while level:
        found: dict[str, list[Anomaly]] = defaultdict(list)
        for anomaly in timeline.anomalies([v.path[0] for v in level], min(v.since for v in level)):
            found[anomaly.table].append(anomaly)
        upstream: dict[str, _Visit] = {}
        for visit in level:
            name = visit.path[0]
            own = [
                one for one in found[name] if one.until > visit.since and one.time <= visit.until
            ]
            causes = {kind for symptom in visit.symptoms for kind in _CAUSES[symptom]}
            hits = [anomaly for anomaly in own if anomaly.kind in causes]
            clues += (Clue(anomaly, visit.path) for anomaly in own)
            suspects += (Clue(anomaly, visit.path) for anomaly in hits)
            for further in _inputs(timeline[name], visit, own, hits):
                if (source := further.path[0]) not in seen:
                    upstream[source] = _merged(upstream.get(source, further), further)
        seen.update(upstream)
        level = list(upstream.values())

    cause = _first(suspects)
    path = cause.path if cause else ()
    chain = [clue for clue in clues if clue.anomaly.table in path]
    chain.sort(key=lambda clue: (clue != cause, path.index(clue.anomaly.table), _rank(clue)))
    others = [clue for clue in clues if clue.anomaly.table not in path]
    unjudged = sorted(t for t in seen if not (timeline[t].habits or timeline[t].is_view))
    last_ready = max(timeline[table].ready_times, default=None)
    return Explanation(table, since, last_ready, cause, chain, others, len(seen), unjudged)


def _last_cycle(history: TableTimeline, now: int) -> int:
    """Just after the load before the last. A table that is overdue has only its last behind it."""
    times = history.ready_times
    if not times:
        return now - DAY
    is_overdue = any(
        anomaly.kind == "missing" and anomaly.until == now
        for habits in history.habits
        for anomaly in habits.anomalies(now - 1)
    )
    if is_overdue:
        return times[-1]
    earlier = [feed.loads[-2].ready for feed in history.feeds if len(feed.loads) > 1]
    return max(earlier, default=min(times[-1], now) - DAY)


def _inputs(
    history: TableTimeline, visit: _Visit, own: Sequence[Anomaly], hits: Sequence[Anomaly]
) -> Iterator[_Visit]:
    writes = [load.written for feed in history.feeds for load in feed.loads]
    since, until = visit.since, visit.until
    if writes and not any(anomaly.kind in ("failed", "missing") for anomaly in own):
        until = max((time for time in writes if time <= until), default=until)
    # A load passes on whatever happened since the load before it.
    if any(since < time <= until for time in writes):
        since = max((time for time in history.ready_times if time <= since), default=since)
    symptoms = frozenset(hit.kind for hit in hits) or visit.symptoms - _ruled_out(history)
    for edge in history.inputs:
        yield _Visit((edge.source.table, *visit.path), since, until, symptoms)


def _ruled_out(history: TableTimeline) -> frozenset[str]:
    """A table that came on time passed on no delay, and one of its usual size no loss of rows."""
    timed = _DELAYS if any(habits.judges_time for habits in history.habits) else frozenset()
    return timed | {"rows"} if any(habits.judges_rows for habits in history.habits) else timed


def _merged(one: _Visit, other: _Visit) -> _Visit:
    """Of two ways to a table, the one along which there is something to explain."""
    path = one.path if one.symptoms else other.path
    since, until = min(one.since, other.since), max(one.until, other.until)
    return _Visit(path, since, until, one.symptoms | other.symptoms)


def _first(suspects: Collection[Clue]) -> Clue | None:
    """The earliest of those that nothing further upstream explains."""
    explained = {table for clue in suspects for table in clue.path[1:]}
    sources: dict[str, list[Clue]] = defaultdict(list)
    for clue in suspects:
        if clue.anomaly.table not in explained:
            sources[clue.anomaly.table].append(clue)
    firsts = (min(own, key=_rank) for own in sources.values())
    return min(firsts, key=lambda clue: clue.anomaly[:3], default=None)


def _rank(clue: Clue) -> tuple[int, int]:
    return ANOMALY_KINDS.index(clue.anomaly.kind), clue.anomaly.time
