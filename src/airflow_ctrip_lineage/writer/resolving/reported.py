"""The effects that an engine states in an event's datasets."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from airflow_ctrip_lineage.extract.sql import check_dialect
from airflow_ctrip_lineage.model.addresses import Address, is_path
from airflow_ctrip_lineage.model.calls import outermost_call
from airflow_ctrip_lineage.model.facts import Lineage, Link
from airflow_ctrip_lineage.model.graph import Evidence
from airflow_ctrip_lineage.model.lineage import Action, Node, TableChange
from airflow_ctrip_lineage.model.report import Dataset, Lifecycle, QualifiedName, Report, Script
from airflow_ctrip_lineage.model.schema import Field, SchemaLookup, TableSchema
from airflow_ctrip_lineage.writer.names.naming import storable
from airflow_ctrip_lineage.writer.resolving.effects import (
    Effects,
    Read,
    Written,
    distinct_links,
    table_links,
)

_ACTIONS = {
    Lifecycle.DROP: Action.DROP,
    Lifecycle.RENAME: Action.RENAME,
    Lifecycle.TRUNCATE: Action.TRUNCATE,
}


class ReportedEffects:
    def __init__(
        self,
        report: Report,
        node: Callable[[QualifiedName], str],
        known_schema: SchemaLookup,
        evidence: Evidence,
        succeeded: bool,
    ) -> None:
        self._report = report
        self._node = node
        self._known_schema = known_schema
        self._evidence = evidence
        self._succeeded = succeeded
        self._inputs = {node(dataset.name): dataset for dataset in report.inputs}
        self._outputs = {node(dataset.name): dataset for dataset in report.outputs}
        self.effects = Effects(behind_views={t for t, d in self._inputs.items() if d.through_view})
        self._add_changes()
        self._add_reads_and_writes()
        self._add_schemas()

    def schema_of(self, table: str) -> TableSchema | None:
        """For analyzing the engine's SQL: its own schemas first, then the catalog's."""
        schema = self.effects.schemas.get(table) or self._known_schema(table)
        output = self._outputs.get(table)
        if schema is None and output and output.columns and table not in self._inputs:
            return TableSchema(tuple(Field(name) for name in output.columns), firm=False)
        return schema

    def scripts(self) -> list[Script]:
        """The engine's SQL, with the server and database that its datasets imply."""
        datasets = (*self._report.outputs, *self._report.inputs)
        names = (name for dataset in datasets for name in (dataset.name, *dataset.aliases))
        table = next((name for name in names if not is_path(name.namespace)), None)
        return [_completed(script, table) for script in self._report.scripts]

    def _add_changes(self) -> None:
        for table, dataset in self._outputs.items():
            action = _ACTIONS.get(dataset.lifecycle) if dataset.lifecycle else None
            if action is None or dataset.partitions:  # the table outlives its partitions
                continue
            old_name = self._node(dataset.previous_name) if dataset.previous_name else table
            # Engines list the table that they drop or rename among the inputs.
            self._inputs.pop(old_name, None)
            if not self._succeeded:
                continue
            if action is not Action.RENAME:
                self.effects.steps.append(TableChange(action, table))
            elif old_name != table:
                self.effects.steps.append(TableChange(action, old_name, table))
                self.effects.schemas[table] = self._known_schema(old_name)
            if action is Action.DROP or old_name != table:
                self.effects.schemas[old_name] = None

    def _add_reads_and_writes(self) -> None:
        if self._report.job is None:
            return
        self.effects.reads += [
            Read(table, self._succeeded, dataset.columns, dataset.partitions, dataset.rows)
            for table, dataset in self._inputs.items()
        ]
        targets = {t: dataset for t, dataset in self._outputs.items() if self._moves_data(dataset)}
        links = {table: self._column_links(dataset) for table, dataset in targets.items()}
        # An input that no column edge explains may have fed any of the outputs.
        explained = {link.source.table for found in links.values() for link in found}
        direct = self._inputs.keys() - self.effects.behind_views
        for table, dataset in targets.items():
            inputs = {link.source.table for link in links[table]}
            inputs.update(direct - explained if inputs else direct)
            self.effects.steps.append(self._written(table, dataset, links[table], inputs))

    def _moves_data(self, dataset: Dataset) -> bool:
        if dataset.lifecycle in (Lifecycle.DROP, Lifecycle.RENAME):
            return False
        if self._report.engine and dataset.lifecycle in (Lifecycle.ALTER, Lifecycle.TRUNCATE):
            return False
        has_sources = bool(self._inputs or dataset.flows)
        return has_sources or dataset.lifecycle in (None, Lifecycle.OVERWRITE)

    def _column_links(self, dataset: Dataset) -> list[Link]:
        flows = [flow for flow in dataset.flows or () if flow.source_column]
        tables = {name: self._node(name) for name in dict.fromkeys(flow.source for flow in flows)}
        calls = {text: outermost_call(text) for text in {flow.expression for flow in flows}}
        return [
            Link(
                Node(tables[source], storable(source_column)),
                storable(target_column),
                kind,
                self._evidence,
                expression,
                through=calls[expression],
            )
            for source, source_column, target_column, kind, expression in flows
        ]

    def _written(
        self, table: str, dataset: Dataset, links: list[Link], inputs: set[str]
    ) -> Written:
        has_columns = dataset.flows is not None
        lineage = Lineage(
            distinct_links([*links, *table_links(inputs, self._evidence)]),
            columns_complete=has_columns,
            indirect_complete=has_columns,
        )
        replaces_data = dataset.lifecycle in (Lifecycle.OVERWRITE, Lifecycle.CREATE)
        return Written(
            table,
            self._succeeded,
            lineage,
            columns=dataset.columns or tuple(sorted({link.column for link in links} - {""})),
            partitions=dataset.partitions,
            rows=dataset.rows,
            overwrite=replaces_data and not dataset.partitions,
            view=dataset.view,
        )

    def _add_schemas(self) -> None:
        described = {**self._inputs, **(self._outputs if self._succeeded else {})}
        for table, dataset in described.items():
            if dataset.fields and dataset.lifecycle is not Lifecycle.DROP:
                fields = tuple(Field(storable(f.name), f.type, f.comment) for f in dataset.fields)
                stated = TableSchema.of_fields(fields, dataset.partition_columns or 0)
                self.effects.stated_schemas[table] = stated
                self.effects.schemas[table] = self._reconciled(table, dataset, stated)

    def _reconciled(self, table: str, dataset: Dataset, stated: TableSchema) -> TableSchema:
        """The known schema may have the comments, and say which columns are partitions."""
        known = self._known_schema(table)
        if known is None or dataset.lifecycle is Lifecycle.CREATE:
            return stated
        comments = {field.name: field.comment for field in known.fields}
        fields = tuple(
            Field(f.name, f.type, f.comment or comments.get(f.name, "")) for f in stated.fields
        )
        if dataset.partition_columns is not None:
            return TableSchema.of_fields(fields, dataset.partition_columns)
        # The listeners of query engines give only the columns that the query used.
        if self._report.query and {f.name for f in fields} < {f.name for f in known.fields}:
            return known
        split = len(fields) - len(known.partitions)
        if [f.name for f in fields[split:]] == [f.name for f in known.partitions]:
            return TableSchema(fields[:split], fields[split:])
        if {f.name for f in fields}.isdisjoint(f.name for f in known.partitions):
            return TableSchema(fields, known.partitions)
        return TableSchema(fields)


def _completed(script: Script, table: QualifiedName | None) -> Script:
    if table and not script.namespace:
        script = replace(script, namespace=table.namespace, database=table.name.rpartition(".")[0])
    dialect = "hive"
    for named in (Address.parse(script.namespace).scheme, script.dialect):
        with suppress(ValueError):
            dialect = check_dialect(named)
    # With no server named, the dialect at least keeps MySQL's tables apart from Hive's.
    return replace(script, dialect=dialect, namespace=script.namespace or dialect)
