"""From a name as written to the table that it means at this point of the script."""

from __future__ import annotations

from airflow_ctrip_lineage.extract.sql.dialects import Rules
from airflow_ctrip_lineage.extract.sql.errors import StatementError
from airflow_ctrip_lineage.extract.sql.query.flow import Gap
from airflow_ctrip_lineage.extract.sql.query.shapes import UNKNOWN, ShapeLookup
from airflow_ctrip_lineage.extract.sql.query.tables import Table
from airflow_ctrip_lineage.extract.sql.text.variables import has_hole
from airflow_ctrip_lineage.extract.sql.words import words
from airflow_ctrip_lineage.model.limits import MAX_NAME_BYTES, is_larger
from airflow_ctrip_lineage.model.lineage import Action, Problem, TableChange
from airflow_ctrip_lineage.model.paths import path_name

_FILE_FORMATS = words("parquet orc csv json text avro delta hudi iceberg paimon xml binaryfile")
_TEMPORARY_SCHEMAS = {"postgres": "pg_temp", "sqlite": "temp"}


class Catalog:
    def __init__(self, rules: Rules, default_database: str, lookup: ShapeLookup) -> None:
        self._rules = rules
        self._lookup = lookup
        self._defaults = [part for part in default_database.lower().split(".") if part]
        if rules.family == "presto" and len(self._defaults) == 1:
            self._defaults.insert(0, "hive")
        if rules.family == "spark" and self._defaults[:1] == ["spark_catalog"]:
            self._defaults = self._defaults[1:] or ["default"]
        self._first_defaults = self._defaults
        self._search_path: list[str] = []
        self._temporary: dict[str, Table] = {}
        self.lasting: dict[str, Table] = {}
        self.every: list[Table] = []
        self.changes: list[TableChange] = []
        self.line = 1
        self.sees_through = False
        """Some table does not last."""

    @property
    def defaults(self) -> list[str]:
        return self._defaults

    def use(self, parts: list[str]) -> None:
        if self._rules.family == "spark" and parts[0] == "spark_catalog":
            self._defaults = parts[1:] or ["default"]
        elif self._rules.name in ("tsql", "snowflake") and len(parts) == 1:
            self.use_catalog(parts[0])
        else:
            catalog = self._defaults[: -len(parts)] or ["hive"] * (
                self._rules.family == "presto" and len(parts) == 1
            )
            self._defaults = catalog + parts

    def use_catalog(self, name: str) -> None:
        schema = {"tsql": "dbo", "snowflake": "public"}.get(self._rules.name, "default")
        self._defaults = [schema] if name == "spark_catalog" else [name, schema]

    def set_search_path(self, schemas: list[str]) -> None:
        self._search_path = schemas[1:]
        self._defaults = self._defaults[:-1] + schemas[:1] if schemas else self._first_defaults

    def swap_defaults(self, defaults: list[str]) -> list[str]:
        previous, self._defaults = self._defaults, defaults
        return previous

    def _plain(self, parts: list[str]) -> list[str]:
        family = self._rules.family
        if family == "hive" or self._rules.name == "bigquery":
            parts = ".".join(parts).split(".")
        if family == "hive":
            # A third part is a branch, a tag or a metadata table of an Iceberg table.
            return parts[:2]
        prefix = {"spark": "spark_catalog", "sqlite": "main"}.get(family)
        return parts[1:] if len(parts) > 1 and parts[0] == prefix else parts

    def full_name(self, parts: list[str], defaults: list[str] | None = None) -> str:
        plain = parts if len(parts) == 1 and "." not in parts[0] else self._plain(parts)
        if defaults is None:
            defaults = self._defaults[-1:] if parts[0] == "spark_catalog" else self._defaults
        name = ".".join(defaults[: max(0, len(defaults) + 1 - len(plain))] + plain)
        if is_larger(name, MAX_NAME_BYTES):
            raise StatementError(f"a table's name is longer than {MAX_NAME_BYTES:,} bytes")
        return name

    def _temporary_key(self, parts: list[str]) -> str:
        if self._rules.qualified_temporaries:
            return self.full_name(parts)
        return parts[1] if self._is_in_temporary_schema(parts) else ".".join(parts)

    def _is_in_temporary_schema(self, parts: list[str]) -> bool:
        return len(parts) == 2 and parts[0] == _TEMPORARY_SCHEMAS.get(self._rules.family)

    def is_temporary_name(self, parts: list[str]) -> bool:
        return parts[-1].startswith("#") or self._is_in_temporary_schema(parts)

    def find(self, parts: list[str]) -> Table:
        if self._temporary and (table := self._temporary.get(self._temporary_key(parts))):
            return table
        is_file = len(parts) == 2 and parts[0] in _FILE_FORMATS and "/" in parts[1]
        if is_file and self._rules.family == "spark":
            return self.path(parts[1])
        table = self.named(self.full_name(parts))
        if len(parts) == 1 and self._search_path and not (table.created or table.has_columns):
            prefix = self._defaults[:-1]
            others = (self.named(self.full_name(parts, [*prefix, s])) for s in self._search_path)
            return next((other for other in others if other.created or other.has_columns), table)
        return table

    def named(self, name: str) -> Table:
        return self.lasting.get(name) or self.start(name, self._lookup)

    def path(self, text: str, local: bool = False) -> Table:
        name = path_name(text, local)
        if name not in self.lasting:
            self.start(name, lambda _: UNKNOWN)
        return self.lasting[name]

    def start(self, name: str, lookup: ShapeLookup | None = None) -> Table:
        """Begin a new life of this name. Without a lookup, nothing was there before."""
        table = self.lasting[name] = Table(name, lookup)
        if has_hole(name):
            self._check_name(table)
        self.every.append(table)
        return table

    def _check_name(self, table: Table) -> None:
        table.name_gap = None
        if has_hole(table.name):
            what = "a path" if "://" in table.name else f"the name {table.name}"
            problem = Problem(self.line, f"{what} holds a variable that has no value")
            table.name_gap = Gap(problem, hides_tables=True)

    def start_temporary(self, parts: list[str]) -> Table:
        key = self._temporary_key(parts)
        table = self._temporary[key] = Table(key)
        table.temporary = table.created = self.sees_through = True
        self.every.append(table)
        return table

    def temporary(self, parts: list[str]) -> Table | None:
        return self._temporary.get(self._temporary_key(parts))

    def drop(self, table: Table) -> None:
        table.dropped = self.sees_through = True
        # A name that the table had only on its way to being dropped would mean nothing to anyone.
        table.final_name = table.first_name
        if table.temporary:
            self._temporary.pop(table.name, None)
            return
        self.record(Action.DROP, table)
        self._vacate(table)

    def _vacate(self, table: Table) -> None:
        vacancy = self.start(table.name)
        vacancy.schema_set = table.existed or table.replaces

    def rename(self, table: Table, parts: list[str]) -> None:
        if table.temporary:
            self._temporary.pop(table.name, None)
            table.name = self._temporary_key(parts)
            self._temporary[table.name] = table
            return
        current = self._rules.renames_into_current_database
        name = self.full_name(parts, None if current else table.name.split(".")[:-1])
        if name == table.name:
            return
        table.set_shape(table.shape)
        self.record(Action.RENAME, table, name)
        self._vacate(table)
        table.replaces = name in self.lasting and self.lasting[name].schema_set
        table.name = table.final_name = name
        self.lasting[name] = table
        self._check_name(table)

    def record(self, action: Action, table: Table, new_name: str = "") -> None:
        if table.existed and not table.name_gap and not has_hole(new_name):
            self.changes.append(TableChange(action, table.name, new_name))
