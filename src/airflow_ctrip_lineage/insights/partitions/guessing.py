"""Analyze code again, with columns taken for partition keys that no schema names as such.

The analyzer bounds only what it knows for a key. Many sites keep no DDL, and a view has no keys.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from airflow_ctrip_lineage.insights.partitions.sets import Partitions
from airflow_ctrip_lineage.model.report import Report
from airflow_ctrip_lineage.model.schema import Field, TableSchema
from airflow_ctrip_lineage.writer.names.identity import Identity
from airflow_ctrip_lineage.writer.names.mapping import NameMapping
from airflow_ctrip_lineage.writer.names.naming import Naming
from airflow_ctrip_lineage.writer.resolving.effects import Effects, Read, Written
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView
from airflow_ctrip_lineage.writer.schemas.catalog_rules import Viewer


class GuessingCatalog(CatalogView):
    def __init__(
        self, catalog: Catalog, mapping: NameMapping, viewer: Viewer | None = None
    ) -> None:
        super().__init__(catalog, viewer)
        self._mapping = mapping
        self.guesses: dict[str, TableSchema] = {}

    def schema(self, table: str) -> TableSchema | None:
        return self.guesses.get(table) or super().schema(table)

    def guess_keys(self, table: str, keys: Collection[str], used_columns: Iterable[str]) -> None:
        """Known keys stand. Without a schema, the table has the keys and the columns in use."""
        known = self.schema(table)
        if not (known and known.partitions):
            fields = known.fields if known else tuple(map(Field, sorted({*used_columns, *keys})))
            self.guesses[table] = TableSchema(
                tuple(field for field in fields if field.name not in keys),
                tuple(field for field in fields if field.name in keys),
            )

    def effects(self, report: Report) -> Effects:
        """As the writer would find them, and under the same names."""
        # This loads sqlglot, which most audits can do without.
        from airflow_ctrip_lineage.writer.resolving.interpretation import interpret

        return interpret(report, Naming(self._mapping, report.host), Identity(self), self)


def partitions_of(uses: Iterable[Read | Written]) -> Partitions:
    """One use of the whole table outweighs the others' partitions."""
    every = [use.partitions for use in uses]
    return tuple(dict.fromkeys(b for partitions in every for b in partitions)) if all(every) else ()
