"""What is known about the shape of a table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class Field(NamedTuple):
    name: str
    type: str = ""
    comment: str = ""


@dataclass(frozen=True, slots=True)
class TableSchema:
    columns: tuple[Field, ...] = ()
    partitions: tuple[Field, ...] = ()
    view: str | None = None
    """A definition to expand in place. Views that are nodes of the graph leave it out."""
    firm: bool = True
    """False when the table may never have looked like this, as after ``CREATE TABLE IF NOT
    EXISTS``. Such a statement replaces a schema that is not firm and leaves a firm one alone."""

    @classmethod
    def of_fields(cls, fields: tuple[Field, ...], partition_columns: int) -> TableSchema:
        """So many of the last fields are the partition columns, as far as there are any."""
        split = len(fields) - min(max(partition_columns, 0), len(fields))
        return cls(fields[:split], fields[split:])

    @property
    def fields(self) -> tuple[Field, ...]:
        """The columns in the order of ``SELECT *``."""
        return self.columns + self.partitions


SchemaLookup = Callable[[str], TableSchema | None]
"""Gives the schema of a table, by the full lower-case name that its engine uses."""
