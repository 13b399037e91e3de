"""The writer: take events in, then resolve their runs, one durable batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from airflow_ctrip_lineage.model.collector import fewer_collections
from airflow_ctrip_lineage.model.facts import DeadLetter
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.limits import MAX_EVENT_BYTES
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import (
    Changes,
    Key,
    Record,
    Store,
    StoreError,
    UnreadableRecordError,
)
from airflow_ctrip_lineage.transport.spool import Spool
from airflow_ctrip_lineage.writer.batching import bounded_batches
from airflow_ctrip_lineage.writer.crashes import Watch
from airflow_ctrip_lineage.writer.intake import Arrival, file_event, refused, unresolvable
from airflow_ctrip_lineage.writer.outgoing import outbox
from airflow_ctrip_lineage.writer.rules import RESOLUTION_VERSION, Rules
from airflow_ctrip_lineage.writer.schemas import on_demand
from airflow_ctrip_lineage.writer.turns import usable_upkeep

if TYPE_CHECKING:
    from airflow_ctrip_lineage.writer.batch import Forecast

BATCH_SIZE = 250
# Storing a batch costs more than resolving a few runs twice.
_SMALLEST_WAVE = 16
_NAMING = "naming"
_RESOLVED_BY = "resolution version"
_PROBE = "probe"
_TRIES_BEFORE_A_REFUSAL = 3

Progress = Callable[[str, int, "int | None"], None]
"""Told what is being done, how much of it is done, and the total if that is known."""


@dataclass(slots=True)
class Receipt:
    accepted: int = 0
    dead_letters: list[DeadLetter] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    """The sources of the events of which a dead letter has only the start."""


class Writer:
    """Get one from ``writing``, which holds the lock."""

    def __init__(self, store: Store, rules: Rules, progress: Progress | None) -> None:
        self.wary = False
        """Whether to find out, when the store fails, if it is one event or run that it refuses."""
        self.unresolved = 0
        """How many runs became dead letters."""
        self._store = store
        self._rules = rules
        self.progress = progress or (lambda activity, done, total: None)

    def accept(self, arrivals: Iterable[Arrival], total: int | None = None) -> Receipt:
        """When this returns, every event is durable, as a report or as a dead letter."""
        receipt = Receipt()
        for batch in _batches(arrivals):
            self._file(batch, receipt)
            self.progress("Storing events", receipt.accepted + len(receipt.dead_letters), total)
        return receipt

    def drain(self, spool: Spool) -> Receipt:
        """Take in what is in the spool now."""
        receipt, files, done = Receipt(), spool.waiting(), 0
        for batch in spooled_batches(files):
            self._file(batch, receipt)
            acknowledge(spool, batch, receipt)
            done += len(batch)
            self.progress("Reading the spool", done, len(files))
        spool.remove_abandoned()
        return receipt

    def resolve_pending(self, forecast: Forecast | None = None, waves: Sequence[int] = ()) -> None:
        """Bring the graph up to date with every event that was taken in.

        ``waves`` are the times at which runs start to need schemas that those before them define.
        A batch ends there, so that ``forecast`` finds them stored. Neither changes the result.
        """
        self._follow_naming_rules()
        done = 0
        while pending := list(islice(self._store.shelved(shelves.PENDING.name), BATCH_SIZE)):
            keys = _first_wave([record.key for record in pending], waves)
            done += self._resolve(keys, forecast)
            self.progress("Resolving runs", done, done + self._store.count(shelves.PENDING.name))

    def resolve_some(self) -> bool:
        """One batch of ``resolve_pending``. Returns whether runs are still pending."""
        self._follow_naming_rules()
        if pending := list(islice(self._store.shelved(shelves.PENDING.name), BATCH_SIZE)):
            self._resolve([record.key for record in pending])
        return bool(pending and self._store.newest(shelves.PENDING.name, "", 1))

    def ask_for_schemas(self, find_source: on_demand.SourceFinder) -> None:
        """Ask each schema source, once, about the tables that resolved runs have used."""
        for connection_id in on_demand.sources_to_ask(self._store, self._rules):
            self.progress(f"Asking {connection_id} for schemas", 0, None)
            arrivals, books = on_demand.ask(self._store, self._rules, connection_id, find_source)
            self.accept(arrivals)
            self._store.apply(books)
            self.resolve_pending()

    def replay_dead_letters(self) -> None:
        """Try each again, as after an upgrade. Those that still fail stay."""
        self.wary = True
        for _, letter in shelves.DEAD_LETTERS.items(self._store):
            if letter.run_id:
                filed: list[Record] | DeadLetter = [shelves.pending_mark(letter.run_id)]
            else:
                filed = file_event(Arrival(letter.event.encode()))
            if not isinstance(filed, DeadLetter):
                self._refusal(Changes(put=filed, delete=[shelves.DEAD_LETTERS.key(letter.id)]))

    def discard_dead_letters(self, ids: Collection[str]) -> list[str]:
        """Returns the ids that are unknown. If there are any, nothing is deleted."""
        letters = shelves.DEAD_LETTERS.read(self._store, ids)
        unknown = [id_ for id_, found in letters.items() if not found]
        if not unknown:
            self._store.apply(Changes(delete=[shelves.DEAD_LETTERS.key(id_) for id_ in ids]))
        return unknown

    def _resolve(self, pending: list[Key], forecast: Forecast | None = None) -> int:
        """Returns how many of the marks it dealt with."""
        watch = Watch(self._store, pending)
        if watch.crash:
            self._give_up(watch.batch, watch.ending, watch.crash)
        else:
            with watch.in_hand():
                self._resolve_or_split(watch.batch, watch.ending, forecast)
        return len(watch.batch)

    def _resolve_or_split(
        self, pending: list[Key], ending: list[Key], forecast: Forecast | None = None
    ) -> None:
        # What a batch allocates lives until it is stored, so the cycle collector would find little.
        with fewer_collections():
            error = self._failure(pending, ending, forecast)
        if error is None:
            return
        # Halving the batch finds the run, so that it blocks no other.
        if middle := len(pending) // 2:
            self._resolve_or_split(pending[:middle], [])
            self._resolve_or_split(pending[middle:], ending)
        else:
            self._give_up(pending, ending, error)

    def _give_up(self, marks: list[Key], ending: list[Key], error: Exception) -> None:
        letter = unresolvable(self._store, marks[0].id, error)
        self._store.apply(Changes(put=[letter], delete=[*ending, *marks]))
        self.unresolved += 1

    def _failure(
        self, pending: list[Key], ending: list[Key], forecast: Forecast | None
    ) -> Exception | None:
        """Resolve the runs and store the changes, unless one of them fails."""
        # This loads sqlglot, which a command with nothing to resolve should not wait for.
        from airflow_ctrip_lineage.writer.batch import resolve_batch

        try:
            changes = resolve_batch(self._store, self._rules, pending, forecast)
        except UnreadableRecordError as damage:
            # The upkeep record and an unfinished pruning are in every run's way, so none is blamed.
            if usable_upkeep(self._store).removing:
                raise
            return damage
        except StoreError:
            raise
        except Exception as fault_of_ours:
            return fault_of_ours
        changes.put += on_demand.questions(self._store, self._rules, changes)
        changes.put += outbox.marks(changes) if self._rules.forwards else ()
        changes.delete_last[:0] = ending
        return self._refusal(changes)

    def _file(self, arrivals: list[Arrival], receipt: Receipt) -> None:
        filed = [file_event(arrival) for arrival in arrivals]
        if error := self._refusal(_changes(arrivals, filed)):
            if middle := len(arrivals) // 2:
                self._file(arrivals[:middle], receipt)
                self._file(arrivals[middle:], receipt)
                return
            filed = [refused(arrivals[0], error, whole=True)]
            if self._refusal(_changes((), filed)):
                filed = [refused(arrivals[0], error, whole=False)]
                self._store.apply(_changes((), filed))
                receipt.cut_short.append(arrivals[0].source)
        letters = [one for one in filed if isinstance(one, DeadLetter)]
        receipt.dead_letters += letters
        receipt.accepted += len(filed) - len(letters)
        receipt.cut_short += [a.source for a in arrivals if len(a.content) > MAX_EVENT_BYTES]

    def _refusal(self, changes: Changes) -> StoreError | None:
        """Apply the changes, unless the store keeps failing on them while it takes others."""
        for _ in range(_TRIES_BEFORE_A_REFUSAL):
            try:
                self._store.apply(changes)
            except StoreError as error:
                if not self.wary:
                    raise
                refusal = error
                self._store.apply(Changes(put=[shelves.MARKS.record("", _PROBE)]))
                self._store.apply(Changes(delete=[shelves.MARKS.key(_PROBE)]))
            else:
                return None
        return refusal

    def _follow_naming_rules(self) -> None:
        if not naming_has_changed(self._store, self._rules):
            return
        # Otherwise two versions would take turns at resolving every run again.
        if has_newer_runs(self._store):
            raise StoreError(
                f"the store {self._store.name} has runs from a newer version of "
                "airflow-ctrip-lineage, so upgrade the package"
            )
        reports = self._store.shelved(shelves.REPORTS.name)
        while page := list(islice(reports, 20 * BATCH_SIZE)):
            marks = [shelves.pending_mark(key.subject, key.time) for key, _ in page]
            self._store.apply(Changes(put=marks))
        rules = {_RESOLVED_BY: str(RESOLUTION_VERSION), _NAMING: self._rules.naming_digest}
        self._store.apply(Changes(put=[shelves.MARKS.record(v, name) for name, v in rules.items()]))


@contextmanager
def writing(
    store: Store,
    rules: Rules,
    wait_seconds: float,
    progress: Progress | None = None,
    find_source: on_demand.SourceFinder | None = None,
) -> Iterator[Writer]:
    """Become the one writer. On the way out, whatever was taken in is resolved."""
    with store.writer_lock(wait_seconds):
        writer = Writer(store, rules, progress)
        yield writer
        writer.resolve_pending()
        if find_source:
            writer.ask_for_schemas(find_source)


def naming_has_changed(store: Store, rules: Rules) -> bool:
    return shelves.MARKS.read(store, [_NAMING])[_NAMING] != [rules.naming_digest]


def has_newer_runs(store: Store) -> bool:
    """Whether a later release has resolved them, though the store's schema may be this one's."""
    versions = shelves.MARKS.read(store, [_RESOLVED_BY])[_RESOLVED_BY]
    return any(int(version) > RESOLUTION_VERSION for version in versions)


def has_work(store: Store, rules: Rules, spool: Spool) -> bool:
    # The spool goes first: an event leaves it only after its run is marked pending.
    return bool(spool.waiting()) or has_stored_work(store, rules)


def has_stored_work(store: Store, rules: Rules) -> bool:
    return bool(
        store.count(shelves.PENDING.name)
        or naming_has_changed(store, rules)
        or on_demand.sources_to_ask(store, rules)
    )


def spooled_batches(files: Iterable[Path]) -> Iterator[list[Arrival]]:
    return _batches(filter(None, map(_read_spooled, files)))


def acknowledge(spool: Spool, batch: Iterable[Arrival], receipt: Receipt) -> None:
    for source in receipt.cut_short:
        spool.set_aside(Path(source))
    spool.acknowledge([Path(arrival.source) for arrival in batch])


def _first_wave(pending: list[Key], waves: Sequence[int]) -> list[Key]:
    end = next((time for time in waves if time > pending[0].time), FOREVER)
    return pending[: max(_SMALLEST_WAVE, sum(key.time < end for key in pending))]


def _changes(arrivals: Iterable[Arrival], filed: Iterable[list[Record] | DeadLetter]) -> Changes:
    changes = Changes()
    for one in filed:
        if isinstance(one, DeadLetter):
            changes.put.append(shelves.DEAD_LETTERS.record(one, one.id))
        else:
            changes.put += one
    whole = (arrival for arrival in arrivals if arrival.letter_id and not arrival.fault)
    changes.delete += [shelves.DEAD_LETTERS.key(arrival.letter_id) for arrival in whole]
    return changes


def _batches(arrivals: Iterable[Arrival]) -> Iterator[list[Arrival]]:
    return bounded_batches(arrivals, BATCH_SIZE, MAX_EVENT_BYTES, lambda it: len(it.content))


def _read_spooled(file: Path) -> Arrival | None:
    try:
        with file.open("rb") as event:
            return Arrival(event.read(MAX_EVENT_BYTES + 1), str(file))
    except OSError:
        return None  # it stays in the spool, where `status` counts it, and blocks nothing
