"""What a clean-up may touch, and the record of what it did."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from airflow_ctrip_lineage.model.names import fits_any, one_or_many
from airflow_ctrip_lineage.model.report import Value

IDLE_DAYS, GRACE_DAYS, LIMIT = 30, 7, 20
_MOST_DAYS = 36_500


class CleanupError(ValueError):
    """What was asked for cannot be done safely."""


class Step(str, Enum):
    QUARANTINING = "quarantining"
    QUARANTINED = "quarantined"
    RESTORING = "restoring"
    RESTORED = "restored"
    DROPPING = "dropping"
    DROPPED = "dropped"
    FAILED = "failed"
    """The server refused the step before, or did not answer."""
    ABANDONED = "abandoned"
    """The rename into quarantine never happened."""
    VANISHED = "vanished"
    """Somebody else dropped or renamed it in quarantine."""


class AuditEntry(Value, frozen=True):
    """Names are the server's own, so no name mapping can make them mean another table."""

    time: int
    step: Step
    connection_id: str
    database: str
    table: str
    quarantine_name: str
    actor: str
    reason: str = ""
    grace: int = 0
    """How long it was to stay in quarantine."""
    new_table: str = ""
    """The name that a restore gives it."""


@dataclass(frozen=True, slots=True)
class Policy:
    patterns: Sequence[str]
    exclude: Sequence[str] = ()
    idle_days: int = IDLE_DAYS
    grace_days: float = GRACE_DAYS
    limit: int = LIMIT
    external: bool = False
    jobs_only: bool = False
    ignored_views: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("patterns", "exclude", "ignored_views"):
            object.__setattr__(self, name, _patterns(getattr(self, name)))
        if not self.patterns:
            raise CleanupError(
                "name the tables to clean up by a pattern, such as tmp.* or dw.tmp_*"
            )
        for pattern in self.patterns:
            if len(re.findall(r"[^\W_]", re.sub(r"\[.[^]]*]", "", pattern))) < 2:
                raise CleanupError(f"the pattern {pattern!r} could match any table")
        _check_number("idle_days", self.idle_days, (int,), 1)
        _check_number("grace_days", self.grace_days, (int, float), 0)
        _check_number("limit", self.limit, (int,), 1)
        for name in ("external", "jobs_only"):
            check_switch(name, getattr(self, name))

    def covers_database(self, database: str) -> bool:
        return _matches(database, (pattern.partition(".")[0] for pattern in self.patterns))

    def covers(self, database: str, table: str) -> bool:
        return _names(self.patterns, database, table) and not _names(self.exclude, database, table)

    def ignores_view(self, database: str, view: str) -> bool:
        return _names(self.ignored_views, database, view)


def check_switch(name: str, value: object) -> None:
    """A template gives the text "False", which Python would take for true."""
    if not isinstance(value, bool):
        raise CleanupError(f"{name} must be true or false, not {value!r}")


def _check_number(name: str, value: float, types: tuple[type, ...], least: int) -> None:
    if type(value) not in types or not least <= value <= _MOST_DAYS:
        kind = "number" if float in types else "whole number"
        raise CleanupError(f"{name} must be a {kind} from {least} to {_MOST_DAYS:,}, not {value!r}")


def _patterns(given: str | Iterable[str]) -> tuple[str, ...]:
    patterns = one_or_many(given)
    for pattern in patterns:
        if not (isinstance(pattern, str) and re.fullmatch(r"[^.\s,]+\.[^.\s,]+", pattern.strip())):
            raise CleanupError(f"a pattern is DATABASE.TABLE, as in dw.tmp_*; not {pattern!r}")
    return tuple(re.sub(r'[`"]', "", pattern.strip().lower()) for pattern in patterns)


def _names(patterns: Collection[str], database: str, table: str) -> bool:
    halves = (pattern.split(".") for pattern in patterns)
    return any(_matches(database, [left]) and _matches(table, [right]) for left, right in halves)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return fits_any(name.lower(), patterns)
