"""A stored DAG structure as typed values. ``docs/facets.schema.json`` has the fields."""

from __future__ import annotations

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from airflow_ctrip_lineage.model.report import DagStructure


class _Part(msgspec.Struct, frozen=True, rename="camel"):
    pass


class Asset(_Part, frozen=True):
    """An asset, or in a schedule a condition over assets."""

    uri: str = ""
    name: str = ""
    alias: str = ""
    all: tuple[Asset, ...] = ()
    any: tuple[Asset, ...] = ()

    @property
    def keys(self) -> list[str]:
        """A schedule may refer to an asset by any of these."""
        return [key for key in (self.uri, self.name, self.alias and f"alias:{self.alias}") if key]


class Schedule(_Part, frozen=True):
    timetable: str = ""
    clock: str = ""
    crons: tuple[str, ...] = ()
    timezone: str = "UTC"
    interval_seconds: float = 0
    lag_seconds: float = 0
    assets: Asset | None = None

    @property
    def runs_once(self) -> bool:
        return self.timetable == "OnceTimetable"

    @property
    def is_manual(self) -> bool:
        return self.runs_once or self.timetable in ("NullTimetable", "")


class Wait(_Part, frozen=True):
    dag_id: str = ""
    task_ids: tuple[str, ...] = ()
    group_id: str = ""
    delta_seconds: float = 0
    computed_date: bool = False
    states: tuple[str, ...] = ("success",)
    dynamic: bool = False


class Trigger(_Part, frozen=True):
    dag_id: str = ""
    waits: bool = False
    dynamic: bool = False


class InputWait(_Part, frozen=True):
    task_ids: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()


class TaskNode(_Part, frozen=True):
    task_id: str
    operator: str = ""
    upstream: tuple[str, ...] = ()
    trigger_rule: str = "all_success"
    group: str = ""
    outer_groups: tuple[str, ...] = ()
    mapped: bool = False
    empty: bool = False
    switched_off: bool = False
    role: str = ""
    python: bool = False
    publishes: bool = False
    outlets: tuple[Asset, ...] = ()
    waits_for: tuple[Wait, ...] = ()
    waits_for_inputs: InputWait | None = None
    waits_for_tables: tuple[str, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    silenced: tuple[str, ...] = ()

    @property
    def is_sensor(self) -> bool:
        return self.role == "sensor" or bool(self.waits_for)

    @property
    def is_marker(self) -> bool:
        """By its operator alone, it moves no data."""
        return self.empty or self.is_sensor or bool(self.triggers) or self.role in _DECIDERS

    def silences(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.silenced)

    def is_in(self, group: str) -> bool:
        return f"{self.group}.".startswith(f"{group}.") or group in self.outer_groups


_DECIDERS = ("branch", "gate")


class Structure(_Part, frozen=True):
    dag_id: str
    schedule: Schedule = Schedule()
    tasks: tuple[TaskNode, ...] = ()


def read_structure(fields: Mapping[str, Any]) -> Structure | None:
    """None if it is malformed: any producer of events may have sent it."""
    try:
        return msgspec.convert(fields, Structure)
    except msgspec.ValidationError:
        return None


def stored_structure(stored: DagStructure) -> Structure | None:
    return read_structure({**stored.structure, "dagId": stored.dag_id})
