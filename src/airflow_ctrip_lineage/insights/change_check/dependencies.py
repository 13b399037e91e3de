"""Missing dependencies that a change brings, as ``recommend`` would find them after a scan."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any, cast

from airflow_ctrip_lineage.events.scan import ScannedJob, scan_event
from airflow_ctrip_lineage.events.task_events import dag_event
from airflow_ctrip_lineage.insights import dependencies
from airflow_ctrip_lineage.insights.change_check.change import Change
from airflow_ctrip_lineage.insights.change_check.findings import Finding, Remark
from airflow_ctrip_lineage.insights.change_check.warehouse import Warehouse
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.facts import CatalogFact
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.model.report import DagStructure
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Changes, Record, Store
from airflow_ctrip_lineage.writer.intake import Arrival
from airflow_ctrip_lineage.writer.records import records_of
from airflow_ctrip_lineage.writer.resolving.resolution import Resolution
from airflow_ctrip_lineage.writer.rules import Rules
from airflow_ctrip_lineage.writer.writer import writing

Dags = Mapping[str, DagStructure]

_KINDS = ("missing", "partial")


def new_since_revision(rules: Rules, then: Dags, now: Dags, change: Change) -> Iterator[Finding]:
    with _scanned(change.after, now, rules) as after:
        found = _missing(after)
    if found:
        with _scanned(change.before, then, rules) as before:
            yield from _new(change, _missing(before), found)


def new_since_store(
    rules: Rules, stored: dependencies.Warehouse, now: Dags, change: Change
) -> Iterator[Finding]:
    with _scanned(change.after, now, rules) as scanned:
        kept = change.after.dags.keys() - now.keys()
        tasks = {name: job for name, job in stored.tasks.items() if job.dag_id in kept}
        moving_data = {job.name for job in change.after.jobs if job.reads or job.writes}
        for name, job in scanned.tasks.items():
            # Only its runs can show what Python code, or an engine's own job, reads and writes.
            is_unseen = job.node.python or name in moving_data
            known = stored.tasks.get(name) if not (job.reads or job.writes) else None
            tasks[name] = replace(known, node=job.node) if known and is_unseen else job
        after = replace(
            stored,
            store=cast(Store, _BothStores(stored.store, scanned.store)),
            dags={**{name: stored.dags[name] for name in kept}, **scanned.dags},
            tasks=tasks,
            views={**stored.views, **scanned.views},
        )
        found = _missing(after)
    yield from _new(change, _missing(stored) if found else [], found)


class _BothStores:
    """For reading the reports that the tasks of either came from."""

    def __init__(self, store: Store, scratch: Store) -> None:
        self._store = store
        self._scratch = scratch

    def records(
        self, shelf: str, subjects: Collection[str], since: int = -FOREVER, until: int = FOREVER
    ) -> list[Record]:
        stores = (self._store, self._scratch)
        return sorted({r for store in stores for r in store.records(shelf, subjects, since, until)})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


@contextmanager
def _scanned(warehouse: Warehouse, dags: Dags, rules: Rules) -> Iterator[dependencies.Warehouse]:
    """These DAGs' tasks and all views, in a store that is thrown away."""
    jobs = [
        job
        for job in warehouse.jobs
        if (
            job.job.task.dag_id in dags if job.job.task else any(w.view for w in job.effects.writes)
        )
    ]
    facts = [
        CatalogFact(name, aspect, 0, "", answer)
        for name, aspect in {topic for job in jobs for topic in job.asked}
        if (answer := warehouse.answers((name, aspect)))
    ]
    start, namespace = moments.now(), rules.namespace
    events = [dag_event(namespace, dag.digest, dag.structure) for dag in dags.values()]
    events += [scan_event(job.job, namespace, start + index) for index, job in enumerate(jobs)]
    with (
        TemporaryDirectory(prefix="ctrip-lineage-") as folder,
        closing(open_store(f"sqlite:///{folder}/scratch.db")) as store,
    ):
        with writing(store, rules, 0) as writer:
            store.apply(Changes(put=list(records_of(Resolution(catalog_facts=facts)))))
            writer.accept(map(Arrival, events))
        yield dependencies.load_warehouse(store, rules.mapping)


def _missing(warehouse: dependencies.Warehouse) -> list[dependencies.Finding]:
    return [finding for finding in dependencies.audit(warehouse) if finding.kind in _KINDS]


def _new(
    change: Change, before: list[dependencies.Finding], after: list[dependencies.Finding]
) -> Iterator[Finding]:
    jobs = {job.name: job for job in change.after.jobs}
    was = {job.name: earlier.name for job, earlier in change.earlier.items()}
    old = {(finding.task, finding.upstream or "") for finding in before}
    for finding in after:
        task, upstream = finding.task, finding.upstream or ""
        if old.isdisjoint([(task, upstream), (was.get(task, task), was.get(upstream, upstream))]):
            job = jobs[task].job if task in jobs else ScannedJob(task)
            yield Finding(
                "missing_dependency",
                task,
                finding.message,
                broken=[Remark(job, f"may read {', '.join(finding.tables)} too early")],
                damaged={
                    Node(table)
                    for table, write in (jobs[task].writes.items() if task in jobs else ())
                    if write.inputs.intersection(finding.tables)
                },
                fix=finding.code,
                details={"task": task, "upstream": upstream},
            )
