"""Whether two sets of partitions meet, with no run's date to go by."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from airflow_ctrip_lineage.insights.partitions.slices import Slice, may_share_values, slices_of
from airflow_ctrip_lineage.model.graph import FOREVER
from airflow_ctrip_lineage.model.lineage import PartitionSet
from airflow_ctrip_lineage.model.moments import DAY, parse_moment

Partitions = tuple[PartitionSet, ...]
"""None at all stand for the whole table, or for a part of it that is not known."""

_MOST_DAYS_TO_INDEX = 62
_YEAR = re.compile(r"(?:19|20)\d\d")


class _Extent(NamedTuple):
    start: int
    end: int
    undated: Slice
    whole: Slice


def overlap(one: Partitions, other: Partitions) -> bool:
    return any(
        mine.start < theirs.end
        and theirs.start < mine.end
        # A date on one side may face a marker, such as 9999-12-31, on the other.
        and may_share_values(mine.undated, theirs.whole)
        and may_share_values(mine.whole, theirs.undated)
        for mine in _extents(one)
        for theirs in _extents(other)
    )


def keys_of(partitions: Iterable[PartitionSet]) -> frozenset[str]:
    return frozenset(bound.column for bounds in partitions for bound in bounds)


def is_definite(partitions: Partitions) -> bool:
    """Not so for a dynamic partition whose values only the data decide."""
    return bool(partitions) and all(
        any(bound.values or bound.low or bound.high for bound in bounds) for bounds in partitions
    )


def is_named(damaged: Partitions, read: Partitions) -> bool:
    """Whether a read asks for the partitions by value, so that it needs them whenever it ran."""
    keys = keys_of(damaged)
    named = (bounds for bounds in read if keys <= {b.column for b in bounds if b.values})
    return is_definite(damaged) and any(overlap(damaged, (bounds,)) for bounds in named)


def start_of(partitions: Partitions) -> int:
    return min(extent.start for extent in _extents(partitions))


def days_of(partitions: Partitions) -> set[int] | None:
    """None where they are many, or the partitions are no dates."""
    days: set[int] = set()
    for extent in _extents(partitions):
        if extent.end - extent.start > _MOST_DAYS_TO_INDEX * DAY:
            return None
        days.update(range(extent.start // DAY, (extent.end - 1) // DAY + 1))
    return days


@lru_cache(maxsize=100_000)
def _extents(partitions: Partitions) -> list[_Extent]:
    found = []
    for bounds in partitions or ((),):
        # A value counts as a date only near some moment, so it is given one of its own year.
        texts = (text or "" for bound in bounds for text in (*bound.values, bound.low, bound.high))
        year = next(filter(None, map(_YEAR.match, texts)), None)
        near = parse_moment(f"{year[0]}-07-01") if year else 0
        for one in slices_of((bounds,), near):
            start, end = one.span.at(near) if one.span else (-FOREVER, FOREVER)
            found.append(_Extent(start, end, Slice(one.fixed), Slice(bounds)))
    return found
