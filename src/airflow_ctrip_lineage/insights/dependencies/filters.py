"""Find the partitions of a read that the writer could not see as a read of partitions.

The producers' writes name the keys that the catalog lacks, so the reader is analyzed with those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from airflow_ctrip_lineage.insights.dependencies.needs import Need
from airflow_ctrip_lineage.insights.dependencies.warehouse import Job, Use, Warehouse
from airflow_ctrip_lineage.insights.partitions.guessing import GuessingCatalog, partitions_of
from airflow_ctrip_lineage.insights.partitions.sets import keys_of
from airflow_ctrip_lineage.model.report import Report
from airflow_ctrip_lineage.writer.resolving.effects import Read
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog


def with_filters(
    warehouse: Warehouse, needs: Sequence[tuple[Job, Need]]
) -> dict[tuple[str, str], Use]:
    """Each read, by its job and table, with the partitions that its filters come to."""
    reads: dict[str, dict[str, Use]] = defaultdict(dict)
    keys: dict[str, set[str]] = defaultdict(set)
    for job, (read, producer, _) in needs:
        reads[job.name][read.table] = read
        keys[read.table] |= keys_of(producer.use.partitions)
    reports = warehouse.reports(warehouse.tasks[name] for name in reads)
    catalog = Catalog(warehouse.store)
    found = {(name, table): use for name, own in reads.items() for table, use in own.items()}
    for name, own in reads.items():
        # SQL cannot filter by a column that it does not name.
        uses = [u for u in own.values() if not u.columns or not keys[u.table].isdisjoint(u.columns)]
        view = GuessingCatalog(catalog, warehouse.mapping)
        for use in uses:
            view.guess_keys(use.table, keys[use.table], use.columns)
        seen = _reads(view, reports[name]) if uses else []
        for use in uses:
            if partitions := partitions_of(one for one in seen if one.table == use.table):
                # The SQL is that of the stored run, even where the read is a live one.
                date = warehouse.tasks[name].logical_date or use.logical_date
                found[name, use.table] = use._replace(partitions=partitions, logical_date=date)
    return found


def _reads(view: GuessingCatalog, reports: Iterable[Report]) -> list[Read]:
    # An engine's report may lack the SQL, and then says nothing against the task's own.
    with_code = (_to_read_again(report) for report in reports if report.scripts)
    return [read for report in with_code for read in view.effects(report).reads]


def _to_read_again(report: Report) -> Report:
    """With a scan's sample dates, and without an engine's schemas, which would hide the guesses."""
    inputs = tuple(replace(dataset, fields=()) for dataset in report.inputs)
    sample = report.scan.sample if report.scan else ()
    return replace(report, scripts=sample or report.scripts, inputs=inputs)
