"""The damage that a plan starts from."""

from __future__ import annotations

from airflow_ctrip_lineage.insights.partitions.sets import (
    Partitions,
    is_definite,
    keys_of,
    overlap,
    start_of,
)
from airflow_ctrip_lineage.insights.partitions.wording import described
from airflow_ctrip_lineage.insights.rerun.damage import EVERY_COLUMN, Columns, Damage
from airflow_ctrip_lineage.insights.rerun.history import History, TableHistory
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.model.moments import DAY, format_moment
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView


class UnknownPartitionError(ValueError):
    pass


def first_damage(
    history: History, root: Node, partitions: Partitions, since: int | None
) -> tuple[list[Damage], list[str]]:
    """With notes on what was taken for granted."""
    history.load_tables([root.table])
    table = history.tables[root.table]
    _check_keys(history, root.table, partitions)
    columns = Columns(frozenset([root.column])) if root.column else EVERY_COLUMN
    damage = Damage(root.table, columns, since=-FOREVER if since is None else since)
    if not partitions:
        return _of_the_whole(table, damage) if since is None else ([damage], [])
    found, notes = [], []
    for one in ((bounds,) for bounds in partitions):
        writes = (w for w in table.writes.values() if is_definite(w.partitions))
        times = [write.time for write in writes if overlap(write.partitions, one)]
        if not times:
            notes.append(f"No run is known to have written {described(one)} of {root.table}.")
        # Nothing is read before its day, in whichever time zone.
        first = min(times, default=max(-FOREVER, start_of(one) - DAY))
        found.append(damage._replace(partitions=one, since=first if since is None else since))
    return found, notes


def _of_the_whole(table: TableHistory, damage: Damage) -> tuple[list[Damage], list[str]]:
    if not table.writes:
        note = f"No run is known to have written {damage.table}, so every read of it counts."
        return [damage], [f"{note} Pass --since or --partition for fewer."]
    last = max(write.time for write in table.writes.values())
    note = f"{damage.table} is taken to be bad since its last write, at {format_moment(last)}."
    return [damage._replace(since=last)], [f"{note} Pass --since if it went bad earlier."]


def _check_keys(history: History, table: str, partitions: Partitions) -> None:
    """A key that nothing knows would match every run."""
    accesses = history.tables[table].accesses
    keys = keys_of(bounds for access in accesses for bounds in access.partitions)
    schema = CatalogView(Catalog(history.store)).schema(table)
    if schema:
        keys |= {field.name for field in schema.partitions}
    columns = (
        {f.name for f in schema.fields} if schema else {c for a in accesses for c in a.columns}
    )
    for key in sorted(keys_of(partitions) - keys - columns):
        if keys or schema:
            known = f"its keys are {', '.join(sorted(keys))}" if keys else "it has no partitions"
            raise UnknownPartitionError(f"{table} has no partition key or column {key}; {known}")
