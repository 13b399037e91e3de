"""Remove runs, with everything that is stored about them.

The runs are first listed in one record. A removal that was cut short is finished from that list
before anything else is derived, so no answer ever rests on half of one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.model.facts import Upkeep
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Changes, Record, Store
from airflow_ctrip_lineage.writer.deriving.derivation import Derivation
from airflow_ctrip_lineage.writer.deriving.scans import latest_scans
from airflow_ctrip_lineage.writer.names.naming import storable
from airflow_ctrip_lineage.writer.records import earliest, on_shelf
from airflow_ctrip_lineage.writer.resolving.resolution import Resolution
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog

_RUNS_TO_READ_AT_ONCE = 250


def next_removal_step(store: Store, upkeep: Upkeep) -> Changes:
    """The rest of the removal, or, once that is stored, the end of its list."""
    changes = removal(store, upkeep)
    return changes if changes.delete or changes.delete_last else end_of_removal(upkeep)


def end_of_removal(upkeep: Upkeep) -> Changes:
    return Changes(put=[shelves.UPKEEP.record(replace(upkeep, removing=()), "")])


def removal(store: Store, upkeep: Upkeep) -> Changes:
    found = shelves.RESOLUTIONS.read(store, upkeep.removing)
    owned = {run_id: [key for key, _ in listed[0]] for run_id, listed in found.items() if listed}
    keys = [key for of_run in owned.values() for key in of_run]
    catalog = Catalog(store)
    catalog.load_since(earliest(on_shelf(shelves.CATALOG, keys)))
    for run_id, of_run in owned.items():
        catalog.replace_run(run_id, {key.subject for key in on_shelf(shelves.CATALOG, of_run)}, ())

    # Like the daily counts, this evidence against calling a table unused outlives its run.
    changes = Changes(delete=[key for key in keys if key.shelf != shelves.OBSCURE.name])
    Derivation(store, catalog, dict.fromkeys(owned, Resolution()), keys).complete(changes)
    scans = latest_scans(store, {key.subject for key in on_shelf(shelves.RUNS, keys)})
    changes.delete += [shelves.SCANNED.key(job) for job, s in scans.items() if s.run_id in owned]
    # An event that has come in since is left to make a run of its own.
    for record in reports_of(store, upkeep.removing, until=upkeep.runs_since - 1):
        changes.delete.append(record.key)
        if (task := shelves.REPORTS.value(record).task) and task.dag_digest:
            dag_id, digest = storable(task.dag_id), storable(task.dag_digest)
            changes.put.append(shelves.RELEASED.record(dag_id, digest))
    changes.delete_last += map(shelves.RESOLUTIONS.key, owned)
    return changes


def reports_of(store: Store, run_ids: Sequence[str], until: int = FOREVER) -> Iterator[Record]:
    for some in batched(run_ids, _RUNS_TO_READ_AT_ONCE):
        yield from store.records(shelves.REPORTS.name, some, until=until)
