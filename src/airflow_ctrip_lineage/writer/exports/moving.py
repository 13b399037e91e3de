"""Move a whole store through a file. Only records travel: the graph is derived from them again."""

from __future__ import annotations

import gzip
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import groupby
from pathlib import Path

from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.model.facts import Upkeep
from airflow_ctrip_lineage.model.limits import MIB
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Changes, Record, Store, StoreError
from airflow_ctrip_lineage.writer.batching import bounded_batches
from airflow_ctrip_lineage.writer.deriving.derivation import job_listing, listing
from airflow_ctrip_lineage.writer.deriving.table_facts import read_answers, read_tied
from airflow_ctrip_lineage.writer.exports.export_file import (
    ExportFileError,
    ExportReader,
    is_export,
    verify,
    write_export,
)
from airflow_ctrip_lineage.writer.removal import next_removal_step
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView
from airflow_ctrip_lineage.writer.turns import WAIT_SECONDS, Turns, usable_upkeep
from airflow_ctrip_lineage.writer.writer import Progress

RECORDS_PER_STEP = 2000
_BYTES_PER_STEP = 8 * MIB
_TABLES_PER_STEP = 50

# Any command leaves these in an empty store. They say that the rest is there, so they go in last.
_ABOUT_THE_REST = (shelves.MARKS.name, shelves.UPKEEP.name)


def export_store(store: Store, path: Path, progress: Progress) -> Counter[str]:
    """Returns the records by shelf. The file appears only once it is complete."""
    path = path.resolve()
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_export(path))):
        raise ExportFileError("it exists and is not an export, so it is left alone")
    if not path.parent.is_dir():
        raise ExportFileError("its folder does not exist")
    counts: Counter[str] = Counter()

    def records() -> Iterator[Record]:
        # No store offers a snapshot to read from, so the writer has to wait.
        with store.writer_lock(WAIT_SECONDS):
            usable_upkeep(store)
            for shelf in store.shelves():
                for step in _bounded_steps(store.shelved(shelf)):
                    yield from step
                    counts[shelf] += len(step)
                    progress("Exporting records", counts.total(), None)

    partial = path.with_name(f".{path.name[:200]}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            compressed = path.suffix.lower() == ".gz"
            with gzip.GzipFile("", "wb", 3, file) if compressed else nullcontext(file) as output:
                write_export(output, records())  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return counts


def import_store(store: Store, path: Path, progress: Progress) -> Counter[str]:
    """Returns the records by shelf. Until it is done, the writer resolves nothing."""
    progress("Checking the file", 0, None)
    trailer = verify(path)
    run = _Import(store, trailer.sha256, progress)
    run.begin()
    reader = ExportReader(path)
    run.put_records(reader, trailer.records)
    if reader.trailer != trailer:
        raise ExportFileError("it changed while it was being read")
    run.derive_graph()
    run.list_jobs()
    run.finish()
    return run.counts


class _Import:
    def __init__(self, store: Store, checksum: str, progress: Progress) -> None:
        self._store = store
        self._checksum = checksum
        self._progress = progress
        self._turns = Turns(store)
        self._held_back: list[Record] = []
        self.counts: Counter[str] = Counter()

    def begin(self) -> None:
        store = self._store
        with self._turns.take():
            if shelves.upkeep_of(store).importing == self._checksum:
                return
            if shelves.upkeep_of(store).importing:
                raise StoreError(
                    f"the store {store.name} holds part of another file; "
                    "finish that import, or import into a new store"
                )
            content = [shelf for shelf in store.shelves() if shelf not in _ABOUT_THE_REST]
            if any(next(store.shelved(shelf), None) for shelf in content):
                raise StoreError(f"the store {store.name} is not empty; import into a new one")
            store.apply(Changes(put=[shelves.UPKEEP.record(Upkeep(importing=self._checksum), "")]))

    def put_records(self, records: Iterable[Record], total: int) -> None:
        for step in _bounded_steps(records):
            self._held_back += [record for record in step if record.key.shelf in _ABOUT_THE_REST]
            with self._turn():
                put = [record for record in step if record.key.shelf not in _ABOUT_THE_REST]
                self._store.apply(Changes(put=put))
            self.counts.update(record.key.shelf for record in step)
            self._progress("Importing records", self.counts.total(), total)

    def derive_graph(self) -> None:
        store = self._store
        for shelf in (shelves.CATALOG, shelves.ACCESSES):
            for names in self._subjects(shelf.name, "Listing tables"):
                with self._turn():
                    catalog = Catalog(store)
                    catalog.load(names)
                    today, used = CatalogView(catalog), shelf is shelves.ACCESSES
                    listings = {name: listing(today, name, used) for name in names}
                    store.apply(
                        Changes(tables={n: c for n, c in listings.items() if c is not None})
                    )
        for tables in self._subjects(shelves.TABLE_FACTS.name, "Deriving tables' edges"):
            with self._turn():
                groups, changes = read_tied(store, tables), Changes()
                answers = read_answers(store, groups)
                for group in groups:
                    changes.incoming.update(group.edges(answers))
                store.apply(changes)

    def list_jobs(self) -> None:
        """The file may be from a version that kept no list."""
        for jobs in self._subjects(shelves.RUNS.name, "Listing jobs"):
            with self._turn():
                self._store.apply(Changes(put=[*map(job_listing, jobs)]))

    def finish(self) -> None:
        store, marks = self._store, shelves.MARKS.name
        with self._turn():
            store.apply(Changes(put=[r for r in self._held_back if r.key.shelf == marks]))
            if upkeep := [record for record in self._held_back if record.key.shelf != marks]:
                store.apply(Changes(put=upkeep))
            else:
                store.apply(Changes(delete=[shelves.UPKEEP.key("")]))
            while (left := shelves.upkeep_of(store)).removing:
                store.apply(next_removal_step(store, left))

    def _subjects(self, shelf: str, activity: str) -> Iterator[list[str]]:
        subjects = (
            name for name, _ in groupby(key.subject for key, _ in self._store.shelved(shelf))
        )
        done = 0
        for step in batched(subjects, _TABLES_PER_STEP):
            yield step
            done += len(step)
            self._progress(activity, done, None)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._turns.take():
            if shelves.upkeep_of(self._store).importing != self._checksum:
                raise StoreError(f"another process has finished the import into {self._store.name}")
            yield


def _bounded_steps(records: Iterable[Record]) -> Iterator[list[Record]]:
    return bounded_batches(records, RECORDS_PER_STEP, _BYTES_PER_STEP, lambda it: len(it.body))
