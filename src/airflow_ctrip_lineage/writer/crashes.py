"""Find the run whose resolution ends the writer's process, as by using up its memory.

A mark in the store says which batch is in hand, and goes with that batch's changes. One that
another process left shows that it died. One death means little, since writers are also stopped
that way. After more, the batch's runs go one at a time, and one that keeps killing is given up.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import NamedTuple

from msgspec import json

from airflow_ctrip_lineage.store.protocol import Changes, Key, Store, StoreError
from airflow_ctrip_lineage.store.shelves import MARKS, PENDING

_IN_HAND, _SUSPECTS = "in hand", "suspects"
_DEATHS_OF_A_BATCH, _DEATHS_OF_A_RUN = 2, 3


class CrashError(Exception):
    """Stands for the error that no process lived to raise."""


class _Batch(NamedTuple):
    marks: list[Key]
    process: str
    deaths: int
    """Of the processes that had it in hand before."""


class Watch:
    """Chooses the next batch, whose changes have to delete ``self.ending``.

    What a dead process had in hand goes before ``pending``. That may begin with the runs that it
    did finish, since events that it did not acknowledge come again.
    """

    def __init__(self, store: Store, pending: Sequence[Key]) -> None:
        self._store = store
        stored = MARKS.read(store, [_IN_HAND, _SUSPECTS]).items()
        self._marks = {name: json.decode(t, type=_Batch) for name, texts in stored for t in texts}
        process, deaths = _process(os.getpid()), 0
        if batch := self._still_pending(_IN_HAND):
            left = self._marks[_IN_HAND]
            deaths = left.deaths + (left.process != process)
            if deaths >= _DEATHS_OF_A_BATCH and not _is_one_run(batch):
                self._marks[_SUSPECTS], batch, deaths = left, [], 0

        suspects = self._still_pending(_SUSPECTS)
        self.batch = batch or [key for key in suspects if key.id == suspects[0].id] or [*pending]
        self.ending = [MARKS.key(_IN_HAND)]
        if _SUSPECTS in self._marks and set(suspects).issubset(self.batch):
            self.ending.append(MARKS.key(_SUSPECTS))
        self._marks[_IN_HAND] = _Batch(self.batch, process, deaths)
        self.crash: CrashError | None = None
        """Why the batch, which is then one run, is not to be tried again."""
        if deaths >= _DEATHS_OF_A_RUN:
            self.crash = CrashError(f"{deaths} writers in a row crashed or were killed over it")

    @contextmanager
    def in_hand(self) -> Iterator[None]:
        # A writer that cannot even load the parser would blame every run in turn.
        import_module("airflow_ctrip_lineage.writer.batch")
        marks = [MARKS.record(json.encode(it).decode(), name) for name, it in self._marks.items()]
        self._store.apply(Changes(put=marks))
        try:
            yield
        except (StoreError, KeyboardInterrupt):  # neither is a death
            with suppress(StoreError):
                self._store.apply(Changes(delete=[MARKS.key(_IN_HAND)]))
            raise

    def _still_pending(self, name: str) -> list[Key]:
        if name not in self._marks:
            return []
        marks = self._marks[name].marks
        found = self._store.records(PENDING.name, [""], marks[0].time, marks[-1].time)
        return sorted({key for key, _ in found}.intersection(marks))


def _is_one_run(marks: Sequence[Key]) -> bool:
    return len({key.id for key in marks}) == 1


@cache
def _process(pid: int) -> str:
    """A restarted container has the same host name and process id, so those would not do."""
    return uuid.uuid4().hex
