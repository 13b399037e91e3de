"""The recent past of some tables, read in batches, and what is unusual in it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from airflow_ctrip_lineage.insights.timeliness import alterations
from airflow_ctrip_lineage.insights.timeliness.calendars import FEWEST_LOADS
from airflow_ctrip_lineage.insights.timeliness.habits import Habits, excused_times
from airflow_ctrip_lineage.insights.timeliness.loads import Feed, read_feeds
from airflow_ctrip_lineage.insights.timeliness.rhythm import WEEK, find_rhythm
from airflow_ctrip_lineage.model.anomalies import Anomaly
from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.model.collector import fewer_collections
from airflow_ctrip_lineage.model.facts import TableFact
from airflow_ctrip_lineage.model.graph import Direction, Edge, Label, When
from airflow_ctrip_lineage.model.lineage import Kind, Node
from airflow_ctrip_lineage.model.moments import DAY
from airflow_ctrip_lineage.model.report import Origin
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store

HISTORY = 100 * DAY
TABLES_PER_BATCH = 200


@dataclass(slots=True)
class TableTimeline:
    facts: list[TableFact]
    """Without those of scans."""
    feeds: list[Feed] = field(default_factory=list)
    habits: list[Habits] = field(default_factory=list)
    inputs: list[Edge] = field(default_factory=list)
    removal: TableFact | None = None
    is_view: bool = False

    @property
    def ready_times(self) -> list[int]:
        return sorted(load.ready for feed in self.feeds for load in feed.loads)


class Timeline:
    def __init__(self, store: Store, zone: str, now: int, since: int | None = None) -> None:
        """As things stood at ``now``, with enough history to judge what came after ``since``."""
        self.store = store
        self.zone = zone
        self.now = now
        # The few runs that outlast pruning would look like loads with long gaps between them.
        complete = shelves.upkeep_of(store).runs_since
        self._start = max(complete, (now if since is None else since) - HISTORY)
        self._tables: dict[str, TableTimeline] = {}

    def __getitem__(self, table: str) -> TableTimeline:
        self.load([table])
        return self._tables[table]

    def load(self, tables: Iterable[str]) -> None:
        for batch in batched(sorted(set(tables) - self._tables.keys()), TABLES_PER_BATCH):
            self._load(batch)

    @fewer_collections()
    def anomalies(self, tables: Collection[str], since: int) -> list[Anomaly]:
        """Those that were not over by ``since``, oldest first."""
        self.load(tables)
        histories = {table: self._tables[table] for table in tables}
        facts = {table: history.facts for table, history in histories.items()}
        found = list(alterations.lineage_changes(self.store, facts, since))
        lately = self.store.records(shelves.CATALOG.name, tables, since + 1, self.now)
        described = {record.key.subject for record in lately}
        records = self.store.records(shelves.CATALOG.name, described, until=self.now)
        for table, group in groupby(records, lambda record: record.key.subject):
            if len(own := list(group)) > 1:
                stated = list(map(shelves.CATALOG.value, own))
                found += alterations.schema_changes(table, stated, since)
        for history in histories.values():
            found += (anomaly for habits in history.habits for anomaly in habits.anomalies(since))
            found += self._failures(history, since)
            # A table that was made for one job and dropped after it is no loss.
            was_kept_up = len(history.ready_times) >= FEWEST_LOADS or history.is_view
            if history.removal and history.removal.time > since and was_kept_up:
                found.append(alterations.removal_anomaly(history.removal))
        return sorted(found, key=lambda anomaly: anomaly[:4])

    def _load(self, tables: Sequence[str]) -> None:
        stored = shelves.TABLE_FACTS.read(self.store, tables, self._start, self.now)
        newest = shelves.TABLE_FACTS.newest_of(self.store, [t for t in tables if not stored[t]], 1)
        writes = [(f.job, f.write) for facts in stored.values() for f in facts if f.write]
        ad_hoc = {job for job, write in writes if write.label is Label.WRITE_TTL}
        feeds = read_feeds(self.store, tables, ad_hoc, self._start, self.now)
        ran = {t: [fact for fact in stored[t] if fact.origin is not Origin.SCAN] for t in tables}
        removals = alterations.removals(self.store, ran, self.now)
        for table in tables:
            history = self._tables[table] = TableTimeline(ran[table], removal=removals.get(table))
            views = [fact.write.view for fact in stored[table] or newest[table] if fact.write]
            history.is_view = bool(views and views[-1])
            history.feeds = [] if history.is_view else feeds[table]
            history.habits = list(self._habits(history))
        nodes = list(map(Node, tables))
        for edge in self.store.edges(nodes, Direction.UPSTREAM, When.as_of(self.now)):
            if edge.kind is Kind.TABLE and edge.source != edge.target:
                self._tables[edge.target.table].inputs.append(edge)

    def _habits(self, history: TableTimeline) -> Iterator[Habits]:
        for feed in history.feeds:
            if rhythm := find_rhythm(feed, self.zone, self.now):
                excused = excused_times(feed, history.feeds, history.removal is not None)
                yield Habits(feed, rhythm, self.now, excused)

    def _failures(self, history: TableTimeline, since: int) -> Iterator[Anomaly]:
        for feed in history.feeds:
            for run, time in feed.failures:
                later = (ready for ready in history.ready_times if ready > time)
                until = next(later, min(self.now, time + WEEK))
                if until > since:
                    message = f"{feed.job} failed in run {run}"
                    yield Anomaly(time, feed.table, "failed", message, until, feed.job, run)


def find_anomalies(
    store: Store, zone: str, tables: Sequence[str], since: int, now: int
) -> Iterator[Anomaly]:
    """In the order of their tables' batches, and without what stopped long before ``since``."""
    for batch in batched(tables, TABLES_PER_BATCH):
        timeline = Timeline(store, zone, now, since)
        for anomaly in timeline.anomalies(batch, since):
            habits = (one for one in timeline[anomaly.table].habits if one.feed.job == anomaly.job)
            is_old = anomaly.kind == "missing" and anomaly.time <= since
            if not (is_old and any(one.has_stopped for one in habits)):
                yield anomaly
