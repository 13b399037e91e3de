"""The times and the tables that a question about timeliness is asked of."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from airflow_ctrip_lineage.cli.errors import UsageError
from airflow_ctrip_lineage.cli.session import Session
from airflow_ctrip_lineage.insights.patterns import is_pattern, tables_matching
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.names import one_or_many

Time = datetime | str | None
Since = datetime | timedelta | str | None

_LENGTH = re.compile(r"(\d{1,5}(?:\.\d+)?) ?([mhd])", re.IGNORECASE)
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}
_LONGEST = 3660 * moments.DAY


class PeriodError(UsageError, ValueError):
    """To a command it is wrong use, and to a caller in Python a wrong value."""


class Period(NamedTuple):
    since: int | None
    until: int


def period(since: Since, as_of: Time) -> Period:
    """A length counts back from the end, which is never later than now."""
    end = moments.now() if as_of is None else min(_moment("as-of", as_of), moments.now())
    if end < 0:
        raise PeriodError(f"as-of: {as_of} is before 1970")
    if isinstance(since, str) and (length := _LENGTH.fullmatch(since.strip())):
        since = timedelta(**{_UNITS[length[2].lower()]: float(length[1])})
    if since is None:
        return Period(None, end)
    if isinstance(since, timedelta):
        start = end - since // timedelta(microseconds=1)
    else:
        start = _moment("since", since)
    if start >= end:
        raise PeriodError(f"since: {moments.format_moment(start)} is not before the period's end")
    return Period(max(start, end - _LONGEST), end)


def chosen_tables(session: Session, given: str | Iterable[str]) -> list[str]:
    """Names and patterns. None means all."""
    names = one_or_many(given) or ["*"]
    patterns = list(filter(is_pattern, names))
    tables = {session.node(name).table for name in names if name not in patterns}
    return sorted(tables.union(tables_matching(session.store, patterns)))


def _moment(what: str, given: datetime | str) -> int:
    try:
        return moments.parse_moment(given if isinstance(given, str) else given.isoformat())
    except ValueError as error:
        raise PeriodError(f"{what}: {error}") from None
