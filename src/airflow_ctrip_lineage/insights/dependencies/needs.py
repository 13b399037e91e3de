"""What the data says that a task has to wait for, whatever its DAG says."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from airflow_ctrip_lineage.insights.dependencies.clocks import SAMPLE_TIME, Clock
from airflow_ctrip_lineage.insights.dependencies.timing import Leeway, Pairing, leeway
from airflow_ctrip_lineage.insights.dependencies.warehouse import Job, Producer, Use, Warehouse
from airflow_ctrip_lineage.insights.partitions.slices import Span, may_share_values, overlap
from airflow_ctrip_lineage.model.moments import DAY


class Need(NamedTuple):
    """One read that depends on one write."""

    read: Use
    producer: Producer
    pairings: tuple[Pairing, ...]
    """Empty within a DAG."""

    @property
    def is_dated(self) -> bool:
        return any(one.span for one in self.read.slices) and any(
            one.span for one in self.producer.use.slices
        )

    @property
    def leeway(self) -> Leeway | None:
        """None where the partitions or the schedules are too little known to fault a wait."""
        found = [
            leeway(pairing)
            for pairing in self.pairings
            if pairing.read and pairing.written
            if pairing.consumer.is_exact and pairing.producer.is_exact
        ]
        known = [one for one in found if one]
        return Leeway(*map(min, zip(*known, strict=True))) if known else None


def needs_of(warehouse: Warehouse, job: Job) -> dict[str, list[Need]]:
    """By the name of the producer."""
    found: dict[str, list[Need]] = {}
    if job.is_housekeeping or job.node.is_sensor:
        return found
    for read in job.reads:
        for need in _needs_of_read(warehouse, job, read):
            found.setdefault(need.producer.job.name, []).append(need)
    return found


def need_between(warehouse: Warehouse, job: Job, read: Use, producer: Producer) -> Need | None:
    spans = dict.fromkeys(
        (wanted.span, written.span)
        for wanted in read.slices
        for written in producer.use.slices
        if may_share_values(wanted, written)
        if written.span or not _is_before_own_writes(job, read, wanted.span)
    )
    if producer.job.dag_id == job.dag_id:
        date = read.date
        meets = (not (r and w) or overlap(r.at(date), w.at(date)) for r, w in spans)
        return Need(read, producer, ()) if any(meets) else None
    own, theirs = (warehouse.dags[one.dag_id].clock for one in (job, producer.job))
    if not (own and theirs):
        # What has no clock is taken to run in step with the other.
        own = own or Clock(interval=DAY, phase=_late_in_the_day(theirs))
        theirs = theirs or _in_step_with(own)
    pairings = tuple(p for r, w in spans if leeway(p := Pairing(own, theirs, r, w)))
    return Need(read, producer, pairings) if pairings else None


def awaited_runs(
    warehouse: Warehouse, consumer: Job, read: Use, producer: Producer, logical_date: int
) -> list[int] | None:
    """The logical dates of the producer's runs that one run needs. None: some, but which?"""
    need = need_between(warehouse, consumer, read, producer)
    if need is None or not need.pairings:
        return [logical_date] if need else []
    if not all(warehouse.dags[job.dag_id].clock for job in (consumer, producer.job)):
        return None
    runs = (p.runs_needed(p.consumer.run_of(logical_date)) for p in need.pairings)
    return sorted({run.logical for some in runs for run in some})


def _needs_of_read(warehouse: Warehouse, job: Job, read: Use) -> Iterator[Need]:
    own_tables = {use.table for use in job.writes}
    for producer in _regular(warehouse, job, warehouse.producers(read.table)):
        table, other = producer.use.table, producer.job
        # Two tasks that each update a table in place are rivals, not a producer and a consumer.
        if table in own_tables and any(use.table == table for use in other.reads):
            continue
        if other.name != job.name and (need := need_between(warehouse, job, read, producer)):
            yield need


def _regular(warehouse: Warehouse, job: Job, producers: list[Producer]) -> Iterable[Producer]:
    """A DAG that is run by hand counts only for a table that nothing else keeps up."""
    by_hand = [
        one
        for one in producers
        if one.job.dag_id != job.dag_id and warehouse.is_run_by_hand(one.job.dag_id)
    ]
    if not by_hand:
        return producers
    regular = [one for one in producers if one not in by_hand]
    kept_up = {one.use.table for one in regular}
    is_scheduled = not warehouse.is_run_by_hand(job.dag_id)
    return regular + [
        one
        for one in by_hand
        if one.use.table not in kept_up and not (is_scheduled and _is_seed(warehouse, one))
    ]


def _is_seed(warehouse: Warehouse, producer: Producer) -> bool:
    """It loads a table once, or from nothing but constants."""
    job = producer.job
    once = warehouse.dags[job.dag_id].structure.schedule.runs_once
    is_dated = any(one.span for one in producer.use.slices)
    return once or (not job.reads and bool(producer.use.columns) and not is_dated)


def _is_before_own_writes(job: Job, read: Use, span: Span | None) -> bool:
    """Against a producer whose dates are unknown, "yesterday" is whatever precedes its own."""
    if span is None:
        return False
    date = read.date
    starts = [one.span.at(date)[0] for use in job.writes for one in use.slices if one.span]
    return span.at(date)[1] <= min(starts, default=date - date % DAY)


def _late_in_the_day(other: Clock | None) -> int:
    """Just after the other's run, as a DAG that it starts would run."""
    return (other.after(SAMPLE_TIME).start + 1) % DAY if other and other.period >= DAY else 0


def _in_step_with(clock: Clock) -> Clock:
    if not clock.is_exact:
        return clock
    first = clock.after(SAMPLE_TIME)
    period = min(clock.period, DAY)
    return Clock(interval=period, phase=first.start % period, lag=first.start - first.logical)
