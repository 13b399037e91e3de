"""Find partitions that a run's record lacks, by analyzing its SQL again with more to go on.

A record has none for a table behind a view, for one with no schema, or for a date column that is
not a partition key. Here views are expanded, and the keys that were asked about count as such.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from airflow_ctrip_lineage.extract.sql.dialects import rules_of
from airflow_ctrip_lineage.extract.sql.text.splitting import Splitter
from airflow_ctrip_lineage.insights.partitions.guessing import GuessingCatalog, partitions_of
from airflow_ctrip_lineage.insights.partitions.sets import Partitions, keys_of
from airflow_ctrip_lineage.insights.rerun.damage import Damage
from airflow_ctrip_lineage.insights.rerun.history import History
from airflow_ctrip_lineage.insights.runs import merged_reports
from airflow_ctrip_lineage.model.report import Report
from airflow_ctrip_lineage.model.schema import Field, TableSchema
from airflow_ctrip_lineage.writer.names.mapping import NameMapping
from airflow_ctrip_lineage.writer.resolving.effects import Effects
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog
from airflow_ctrip_lineage.writer.schemas.catalog_rules import Viewer

_CREATE_VIEW = re.compile(r"(?is)create\s[^(]{0,200}?\bview\s+(?:if\s+not\s+exists\s+)?([^\s(]+)")


class Rereader:
    def __init__(self, history: History, mapping: NameMapping) -> None:
        self._history = history
        self._mapping = mapping
        self._catalog = Catalog(history.store)
        self._reports: dict[str, Report | None] = {}
        self._effects: dict[object, Effects] = {}
        self._views: dict[str, str | None] = {}
        self._columns: dict[str, set[str]] = {}

    def load(self, run_ids: Iterable[str]) -> None:
        new = set(run_ids).difference(self._reports)
        self._reports |= dict.fromkeys(new) | merged_reports(self._history.store, new)

    def read(self, run_id: str, damage: Damage) -> Partitions:
        """Of the table that holds the damage."""
        effects = self._again(run_id, damage)
        if damage.beneath and any(read.table in _views_of(damage) for read in effects.reads):
            return ()  # a view could not be expanded
        return partitions_of(read for read in effects.reads if read.table == damage.stored_in)

    def written(self, run_id: str, damage: Damage, table: str) -> Partitions:
        return partitions_of(w for w in self._again(run_id, damage).writes if w.table == table)

    def _again(self, run_id: str, damage: Damage) -> Effects:
        keys = keys_of(damage.partitions)
        topic = (run_id, damage.table, damage.beneath, keys)
        if topic not in self._effects:
            self.load([run_id])
            self._effects[topic] = Effects()
            if (report := self._reports[run_id]) and report.scripts:
                view = _FullerCatalog(self._catalog, self._mapping, Viewer(report.time, run_id))
                view.keys = keys
                view.definitions = {name: self._definition(name) for name in _views_of(damage)}
                view.used_columns = {damage.stored_in: self._used_columns(damage.stored_in)}
                self._effects[topic] = view.effects(report)
        return self._effects[topic]

    def _used_columns(self, table: str) -> set[str]:
        if table not in self._columns:
            accesses = self._history.tables[table].accesses
            self._columns[table] = {c for a in accesses if not a.writes for c in a.columns}
        return self._columns[table]

    def _definition(self, view: str) -> str | None:
        if view not in self._views:
            run_id = next(f.run_id for f in reversed(self._history.tables[view].facts) if f.write)
            self.load([run_id])
            report = self._reports[run_id]
            self._views[view] = _statement_that_creates(view, report) if report else None
        return self._views[view]


class _FullerCatalog(GuessingCatalog):
    """Any table may turn out to be behind a view or written, so the keys apply to them all."""

    keys: Collection[str]
    definitions: dict[str, str | None]
    used_columns: dict[str, set[str]]

    def schema(self, table: str) -> TableSchema | None:
        schema = super().schema(table)
        if text := self.definitions.get(table):
            return replace(schema or TableSchema(), view=text)
        if schema is None and table in self.used_columns:
            schema = TableSchema(tuple(map(Field, sorted({*self.used_columns[table], *self.keys}))))
        if schema is None:
            return None
        # They stay among the columns too, since their positions count.
        keys = (field for field in schema.columns if field.name in self.keys)
        return replace(schema, partitions=(*schema.partitions, *keys))


def _views_of(damage: Damage) -> tuple[str, ...]:
    return (*damage.beneath[1:], damage.table) if damage.beneath else ()


def _statement_that_creates(view: str, report: Report) -> str | None:
    """None unless there is just one, as two databases may each have a view of that name."""
    found = []
    for script in (script for script in report.scripts if script.language == "sql"):
        try:
            pieces = Splitter(script.text, rules_of(script.dialect or "hive"))
        except ValueError:
            continue
        for piece in pieces:
            name = _CREATE_VIEW.match(piece.text.strip())
            written = re.sub('[`"]', "", name[1]).lower().removeprefix("hive.") if name else ""
            if written and re.search(rf"(?:^|[./]){re.escape(written)}$", view):
                found.append(piece.text)
    return found[0] if len(found) == 1 else None
