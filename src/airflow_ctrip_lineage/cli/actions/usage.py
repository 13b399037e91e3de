"""What the commands, the hook and the DAGs ask about usage."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from airflow_ctrip_lineage.cli.errors import UsageError
from airflow_ctrip_lineage.cli.output import note
from airflow_ctrip_lineage.cli.progress import ProgressDisplay
from airflow_ctrip_lineage.cli.session import Session
from airflow_ctrip_lineage.insights.patterns import is_pattern
from airflow_ctrip_lineage.insights.usage.batches import every_table, matcher
from airflow_ctrip_lineage.insights.usage.heat import Heat, measure_heat
from airflow_ctrip_lineage.insights.usage.unused import Unused, find_unused
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.model.lineage import Node
from airflow_ctrip_lineage.model.wording import counted
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import StoreError
from airflow_ctrip_lineage.writer.counts.ledger import TABLES_PER_STEP, marked_tables, store_counts
from airflow_ctrip_lineage.writer.turns import Turns, usable_upkeep

MOST_DAYS = 36_500
_WAIT_SECONDS = 2


def heat_of(session: Session, names: Sequence[str], columns: bool) -> list[Heat]:
    """A name may also be that of a column."""
    nodes = _nodes(session, names)
    tables = {node.table for node in nodes if not node.column}
    store, now = session.store, moments.now()
    found = measure_heat(store, tables, now, columns=columns) if tables else []
    if named := {node for node in nodes if node.column and not (columns and node.table in tables)}:
        of_columns = measure_heat(store, {node.table for node in named}, now, columns=True)
        found += [heat for heat in of_columns if heat.node in named]
        found.sort(key=lambda heat: -heat.score)
    return found


def unused_of(
    session: Session, names: Sequence[str], days: int, columns: bool, ignored: Sequence[str]
) -> Unused:
    if not 1 <= days <= MOST_DAYS:
        raise ValueError(f"the days must be from 1 to {MOST_DAYS:,}")
    nodes = _nodes(session, names)
    if waiting := session.store.count(shelves.PENDING.name):
        note(f"warning: the reads of {counted(waiting, 'run')} are not resolved yet")
    return find_unused(
        session.store,
        {node.table for node in nodes},
        days,
        moments.now(),
        columns=columns or any(node.column for node in nodes),
        chains=not are_exact(names),
        ignored=ignored,
    )


def are_exact(names: Sequence[str]) -> bool:
    return bool(names) and not any(map(is_pattern, names))


def _nodes(session: Session, names: Sequence[str]) -> set[Node]:
    nodes = {session.node(name) for name in names if not is_pattern(name)}
    if are_exact(names):
        return nodes
    _store_counts(session)
    tables = every_table(session.store)
    for pattern in filter(is_pattern, names):
        if not (fitting := list(filter(matcher([pattern.strip()]), tables))):
            raise UsageError(f"no table fits {pattern}")
        nodes.update(map(Node, fitting))
    return nodes if names else set(map(Node, tables))


def _store_counts(session: Session) -> None:
    """It changes no answer, but spares the next question the work. So it need not succeed."""
    store, today = session.store, moments.now() // moments.DAY * moments.DAY
    marked, turns, done = marked_tables(store, today), Turns(store, _WAIT_SECONDS), 0
    with suppress(StoreError), ProgressDisplay() as progress:
        for tables in batched(marked, TABLES_PER_STEP):
            with turns.take():
                usable_upkeep(store)
                store_counts(store, tables)
            progress("Storing daily counts", done := done + len(tables), None)
