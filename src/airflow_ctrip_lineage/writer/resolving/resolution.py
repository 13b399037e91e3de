"""Resolve one run to the facts that are stored about it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from airflow_ctrip_lineage.model.facts import (
    Access,
    Aspect,
    CatalogFact,
    Lineage,
    Lookup,
    Run,
    Scan,
    TableFact,
)
from airflow_ctrip_lineage.model.lineage import TableChange
from airflow_ctrip_lineage.model.names import last_part
from airflow_ctrip_lineage.model.report import Origin, QualifiedName, Report, ScanDetails
from airflow_ctrip_lineage.model.usage import Obscure
from airflow_ctrip_lineage.writer.counts.uses import described, obscurity
from airflow_ctrip_lineage.writer.joining.parts import Member, member_of, twin_of
from airflow_ctrip_lineage.writer.names.identity import Identity
from airflow_ctrip_lineage.writer.names.naming import Naming, storable
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Read, Written
from airflow_ctrip_lineage.writer.resolving.interpretation import interpret
from airflow_ctrip_lineage.writer.resolving.writes import Attempt, table_facts
from airflow_ctrip_lineage.writer.rules import Rules
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView
from airflow_ctrip_lineage.writer.schemas.catalog_rules import Answer, Viewer


@dataclass(slots=True)
class Resolution:
    run: Run | None = None
    accesses: list[Access] = field(default_factory=list)
    table_facts: list[TableFact] = field(default_factory=list)
    lineages: dict[str, Lineage] = field(default_factory=dict)
    catalog_facts: list[CatalogFact] = field(default_factory=list)
    lookups: dict[str, Lookup] = field(default_factory=dict)
    scan: Scan | None = None
    obscure: Obscure | None = None
    member: Member | None = None
    twin: Member | None = None
    effects: Effects = field(default_factory=Effects)
    """Kept for a member of a group."""


def resolve(report: Report, catalog: Catalog, rules: Rules) -> Resolution:
    """A function of the report, the rules, and the answers that the result lists as lookups."""
    view = CatalogView(catalog, Viewer(report.time, report.run_id, report.origin is Origin.SCAN))
    identity = Identity(view)
    effects = interpret(report, Naming(rules.mapping, report.host), identity, view)
    run = _run(report, rules, effects)

    written = {write.table for write in effects.writes}
    gone = sorted({identity.node(storable(table)) for table in report.retracted} - written)
    unchecked = tuple(table for table in gone if _may_be_hidden(table, report, effects))
    resolution = Resolution(
        run=replace(run, unchecked=unchecked) if report.job else None,
        accesses=list(_with_sample(_accesses(run, effects), report, effects, view, rules)),
        catalog_facts=list(_catalog_facts(report, run.job, identity, effects)),
    )

    retracted = [table for table in gone if table not in unchecked]
    resolution.table_facts, resolution.lineages = table_facts(
        report, run, rules, effects, retracted=retracted
    )
    if member := member_of(report, run, effects):
        resolution.member, resolution.effects = member, effects
        resolution.lineages |= member.lineages
    if twin := twin_of(report, run, effects, member):
        resolution.twin, resolution.effects = twin, effects
    resolution.lookups = view.lookups()
    resolution.accesses = list(described(resolution.accesses, run, report, effects))
    resolution.obscure = obscurity(run, report)
    resolution.scan = _scan(report, resolution)
    return resolution


def revised(
    own: Resolution, report: Report, rules: Rules, effects: Effects, attempt: Attempt | None = None
) -> Resolution:
    """A run's own resolution, with the effects that are left once its group is considered."""
    report = replace(report, task=attempt.task) if attempt else report
    run = _run(report, rules, effects)
    facts, lineages = table_facts(report, run, rules, effects, attempt)
    return dataclasses.replace(
        own,
        run=run,
        accesses=list(described(list(_accesses(run, effects)), run, report, effects)),
        table_facts=facts,
        lineages=own.lineages | lineages,
        obscure=obscurity(run, report),
    )


def _run(report: Report, rules: Rules, effects: Effects) -> Run:
    job, logical_run = report.job or QualifiedName("", ""), report.run_id
    if task := report.task:
        job = job._replace(name=f"{task.dag_id}.{task.task_id}")
        logical_run = task.dag_run_id or logical_run
    elif parent := report.parent:
        job, logical_run = parent.job if report.query else job, parent.run_id
    ours = job.namespace in ("", rules.namespace)
    return Run(
        job=storable(job.name if ours else f"{job.namespace}/{job.name}"),
        run_id=report.run_id,
        logical_run=logical_run,
        time=report.time,
        state=report.state,
        origin=report.origin,
        started=report.started,
        task=report.task,
        user=report.user,
        adhoc=rules.is_ad_hoc(report),
        inputs=tuple(sorted({read.table for read in effects.reads})),
        outputs=tuple(sorted({write.table for write in effects.writes})),
        problems=tuple(dict.fromkeys(effects.problems)),
    )


def _may_be_hidden(table: str, report: Report, effects: Effects) -> bool:
    """Whether a problem may be why a scan no longer finds the table written."""
    details = report.scan or ScanDetails()
    if details.doubtful or (details.consumer and effects.problems):
        return True
    mention = rf"(?i)(?<!\w){re.escape(last_part(table))}(?!\w)"
    return not set(details.problems).issuperset(effects.problems) and any(
        re.search(mention, script.text) for script in report.scripts
    )


def _scan(report: Report, resolution: Resolution) -> Scan | None:
    details, run = report.scan, resolution.run
    if details is None or run is None or details.withdrawn:
        return None
    return Scan(
        time=run.time,
        run_id=run.run_id,
        path=details.path,
        dag_id=run.task.dag_id if run.task else "",
        files=details.files,
        inputs=run.inputs,
        outputs=(*run.outputs, *run.unchecked),
        defines=tuple(sorted({(fact.name, fact.aspect) for fact in resolution.catalog_facts})),
        problems=run.problems,
        lacks_columns=any(
            lineage.provisional or lineage.unchecked_columns or not lineage.columns_complete
            for lineage in resolution.lineages.values()
        ),
        doubtful=details.doubtful,
        gone=details.gone,
        link=details.link,
        reads=tuple(access for access in resolution.accesses if not access.writes),
        consumer=details.consumer,
    )


def _accesses(run: Run, effects: Effects) -> Iterator[Access]:
    feeding = {table for write in effects.writes for table in write.inputs}
    renamed = [
        Written(step.new_name, took_effect=True, lineage=Lineage())
        for step in effects.steps
        if isinstance(step, TableChange) and step.new_name
    ]
    uses: dict[tuple[str, bool], list[Read | Written]] = {}
    every_use: list[Read | Written] = [*effects.reads, *renamed, *effects.writes]
    for use in every_use:
        uses.setdefault((use.table, isinstance(use, Written)), []).append(use)
    for (table, writes), same in uses.items():
        counted = [use for use in same if use.took_effect] or same
        # A scan's dates are made up.
        partitions = [p for use in counted for p in use.partitions if run.origin is not Origin.SCAN]
        rows = [use.rows for use in counted if use.rows is not None]
        fed = any(isinstance(use, Written) and use.inputs for use in counted)
        yield Access(
            table=table,
            job=run.job,
            run_id=run.run_id,
            logical_run=run.logical_run,
            time=run.time,
            state=run.state,
            origin=run.origin,
            writes=writes,
            took_effect=counted[0].took_effect,
            linked=fed if writes else table in feeding,
            started=run.started,
            columns=tuple(sorted({column for use in counted for column in use.columns})),
            # One use of the whole table outweighs the others' partitions.
            partitions=tuple(dict.fromkeys(partitions))
            if all(u.partitions for u in counted)
            else (),
            rows=sum(rows) if rows else None,
        )


def _with_sample(
    accesses: Iterator[Access], report: Report, effects: Effects, view: CatalogView, rules: Rules
) -> Iterator[Access]:
    """Only a date shows whether a scanned task reads today's partition or yesterday's."""
    if not (report.scan and report.task and report.task.logical_date):
        yield from accesses
        return
    if report.scan.sample:
        sample = replace(report, scripts=report.scan.sample)
        effects = interpret(sample, Naming(rules.mapping, report.host), Identity(view), view)
    as_if_run = replace(_run(report, rules, effects), origin=Origin.LISTENER)
    found = {(one.table, one.writes): one.partitions for one in _accesses(as_if_run, effects)}
    for access in accesses:
        yield replace(access, sample_partitions=found.get((access.table, access.writes), ()))


def _catalog_facts(
    report: Report, job: str, identity: Identity, effects: Effects
) -> Iterator[CatalogFact]:
    forward: dict[tuple[str, Aspect], Answer] = {**identity.learned}
    backward: dict[tuple[str, Aspect], Answer] = {**identity.stated}
    for facts, aspect, values in (
        (forward, Aspect.SCHEMA, effects.schemas),
        (backward, Aspect.SCHEMA, effects.stated_schemas),
        (forward, Aspect.COLUMN_ORDER, effects.column_orders),
        (backward, Aspect.COLUMN_ORDER, effects.stated_column_orders),
    ):
        facts.update({(table, aspect): value for table, value in values.items()})
    dated = partial(CatalogFact, time=report.time, run_id=report.run_id)
    if report.origin is Origin.SCAN:
        dated = partial(dated, scanned=True, job=job)
    for name, withdrawn in report.scan.withdrawn if report.scan else ():
        yield dated(storable(name), Aspect(withdrawn), value=None, withdrawal=True)
    for key, value in forward.items():
        yield dated(*key, value=value, backward=value is not None and backward.get(key) == value)
    for key, value in backward.items():
        if forward.get(key) != value:
            yield dated(*key, value=value, forward=False, backward=True)
