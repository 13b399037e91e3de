"""What is waiting, what was refused, and what was not understood."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from heapq import nlargest
from itertools import islice
from typing import Any

from msgspec.structs import replace

from airflow_ctrip_lineage.model.facts import DeadLetter
from airflow_ctrip_lineage.model.moments import format_moment
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.outgoing import outbox


def health(store: Store, on_their_way: int, problems_to_list: int) -> dict[str, Any]:
    """``on_their_way`` is how many events wait in the spool and in Kafka."""
    listed = islice(shelves.PROBLEMS.items(store), problems_to_list)
    return {
        "backlog": on_their_way + store.count(shelves.PENDING.name),
        "dead_letters": store.count(shelves.DEAD_LETTERS.name),
        "problems": store.count(shelves.PROBLEMS.name),
        "events": store.count(shelves.REPORTS.name),
        "runs": store.count(shelves.RUNS.name),
        "unforwarded": store.count(shelves.FORWARDS.name),
        "problem_list": [{"job": job, **problem._asdict()} for job, problem in listed],
    }


def source_failures(store: Store, sources: Collection[str]) -> list[str]:
    failures = shelves.SOURCE_FAILURES.read(store, sources).values()
    return [failure.message for found in failures for failure in found]


def forwarding_failures(store: Store) -> list[str]:
    return outbox.last_failure(store)


def dead_letters(store: Store, longest_event: int | None = None) -> list[dict[str, Any]]:
    letters = _cut_letters(store, longest_event)
    return [_letter_dict(letter) for letter in sorted(letters, key=lambda letter: letter.time)]


def newest_dead_letters(store: Store, count: int, longest_event: int) -> list[dict[str, Any]]:
    letters = _cut_letters(store, longest_event)
    return list(map(_letter_dict, nlargest(count, letters, lambda one: (one.time, one.id))))


def _cut_letters(store: Store, longest_event: int | None) -> Iterator[DeadLetter]:
    """Each event is cut as it is read, since the whole ones may not fit in memory together."""
    for _, letter in shelves.DEAD_LETTERS.items(store):
        yield replace(letter, event=letter.event[:longest_event])


def _letter_dict(letter: DeadLetter) -> dict[str, Any]:
    return {
        "id": letter.id,
        "time": format_moment(letter.time),
        "reason": letter.reason,
        "source": letter.source,
        "event": letter.event,
    }
