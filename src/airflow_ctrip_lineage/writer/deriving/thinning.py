"""Find the old runs without which some tables' edges come out the same.

Nothing here knows the rules of the replay. A guess says which runs matter, and replaying without
the others proves it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from airflow_ctrip_lineage.model.facts import TableFact
from airflow_ctrip_lineage.model.graph import FOREVER, Edge
from airflow_ctrip_lineage.model.report import Origin
from airflow_ctrip_lineage.writer.deriving.timeline import Answers, Replay, latest_lineages


def run_names(fact: TableFact) -> set[str]:
    """Facts that have one of these in common may be parts of one run."""
    return {fact.logical_run, fact.run_id} if fact.origin is Origin.LISTENER else {fact.logical_run}


def readable_since(edges: Mapping[str, Sequence[Edge]], since: int) -> set[Edge]:
    """The edges that are visible at some time from ``since`` on, and those that hold data.

    Earlier times count as ``since``. To prove an edge's first day for ever would take one more run
    for every period after which it expires.
    """
    return {
        edge if edge.opened >= since else _cut_off(edge, since)
        for found in edges.values()
        for edge in found
        if edge.ended >= since or edge.holds_data
    }


def _cut_off(edge: Edge, since: int) -> Edge:
    if edge.ended >= since:
        return edge._replace(opened=since)
    return edge._replace(opened=since, closed=since, expires=since)


def _is_shown(edge: Edge, since: int) -> bool:
    return edge.opened < edge.ended and edge.ended >= since


class Thinning:
    def __init__(
        self,
        facts: Sequence[TableFact],
        answers: Answers,
        until: int,
        since: int = -FOREVER,
    ) -> None:
        """Only runs before ``until`` may go, and only edges that ended before ``since``."""
        self._answers, self._until, self._since = answers, until, since
        self._old = [fact for fact in facts if fact.time < until]
        later = facts[len(self._old) :]
        names = {name for fact in later for name in run_names(fact)}
        self._incomplete = {f.run_id for f in self._old if not names.isdisjoint(run_names(f))}
        self._later = list(later) if self._incomplete else []
        self._latest = latest_lineages(self._old)
        whole = self._replay(self._old)
        edges = whole.edges()
        self._edges, self._state = readable_since(edges, since), whole.state()
        self._shown = [e for found in edges.values() for e in found if _is_shown(e, since)]
        self._feeding = whole.feeding_runs()

    def needless(self, candidates: Collection[str], trials: int) -> set[str]:
        """Candidates that can all go together. Each trial is one replay."""
        needed = self._plainly_needed(candidates)
        runs = dict.fromkeys(fact.run_id for fact in self._old)
        parts = [[run for run in runs if run in candidates and run not in needed]]
        found: set[str] = set()
        while parts and trials:
            part = parts.pop()
            trials -= 1
            if not part or self._same_without(found.union(part)):
                found.update(part)
            elif middle := len(part) // 2:
                parts += [part[middle:], part[:middle]]
        return found

    def _plainly_needed(self, candidates: Collection[str]) -> set[str]:
        """An edge's first run stays until it lapses, or each pruning would change the edge."""
        moments = {time for edge in self._shown for time in (edge.opened, edge.closed)}
        expiries = {edge.expires for edge in self._shown} - {FOREVER}
        needed = self._incomplete | self._feeding
        needed.update(
            fact.run_id
            for fact in self._old
            if fact.run_id not in candidates
            or (fact.time in moments and not (fact.write and fact.write.expires < self._since))
            or (fact.write and fact.write.expires in expiries)
        )
        kept = latest_lineages(fact for fact in self._old if fact.run_id in needed)
        last_run = {(f.table, f.job, f.write.shape): f.run_id for f in self._old if f.write}
        return needed | {last_run[key] for key in kept if kept[key] != self._latest[key]}

    def _same_without(self, runs: set[str]) -> bool:
        kept = [fact for fact in self._old if fact.run_id not in runs]
        if not latest_lineages(kept).items() <= self._latest.items():
            return False
        replay = self._replay(kept)
        return (
            replay.state() == self._state
            and readable_since(replay.edges(), self._since) == self._edges
        )

    def _replay(self, old: Iterable[TableFact]) -> Replay:
        return Replay([*old, *self._later], self._answers, self._until)
