"""Where SQLite and PostgreSQL differ: connecting, locking, and working on many rows at once."""

from __future__ import annotations

import fcntl
import os
import re
import sqlite3
import threading
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from msgspec import json
from sqlalchemy.engine import Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from airflow_ctrip_lineage.model.batches import batched
from airflow_ctrip_lineage.store.protocol import StoreError, WriterBusyError

WRITING_PRAGMAS = (
    # An event leaves the spool after a commit, so that has to survive a power cut.
    "synchronous = FULL",
    # In KiB. With the default of 2 MiB, a batch logs the same pages again and again.
    "cache_size = -65536",
)
# A hub's edges lie on thousands of pages, and one answer comes back to them.
_READING_CACHE = "cache_size = -32768"
_POLL_SECONDS = 0.05
_TYPES = {int: "bigint", bool: "boolean"}
_ROWS_PER_STATEMENT = 2000

Rows = Sequence[Sequence[Any]]


class Database(ABC):
    name: str
    """For messages, so without credentials."""
    engine: Engine

    @abstractmethod
    def lock(self, purpose: str, wait_seconds: float) -> AbstractContextManager[None]:
        """A lock between processes that is freed when its holder dies."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]:
        """One transaction."""

    @abstractmethod
    def prepare(self) -> None:
        """Set what a migration cannot set from inside a transaction."""

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._errors(), self.engine.connect() as connection:
            yield connection

    # These take text, with ``?`` for parameters. Building a statement with SQLAlchemy, and
    # preparing its values, takes many times as long as most of ours take to run.

    @abstractmethod
    def rows(self, sql: str, values: Sequence[Any] = ()) -> Rows: ...

    def page(self, sql: str, values: Sequence[Any]) -> Rows:
        """For a query that takes the first rows in the order of an index."""
        return self.rows(sql, values)

    @abstractmethod
    def rows_of_each(self, sql: str, values: Rows, within: Connection | None = None) -> Rows:
        """All that a query gives for any of the sets of values, in no particular order."""

    @abstractmethod
    def delete(self, within: Connection, table: sa.Table, keys: Rows) -> None:
        """By the primary key."""

    def put(
        self,
        within: Connection,
        table: sa.Table,
        names: Sequence[str],
        rows: Rows,
        replacing: Sequence[str] = (),
    ) -> None:
        """A row that is there already gets the values of ``replacing``. No key may come twice."""
        action = "NOTHING"
        if replacing:
            action = "UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in replacing)
            action += " WHERE " + " OR ".join(f"{table}.{n} <> excluded.{n}" for n in replacing)
        key = table.primary_key.columns.keys()
        conflict = f"ON CONFLICT ({', '.join(key)}) DO {action}" if set(key) <= set(names) else ""
        if rows:
            self._insert(within, f"INSERT INTO {table} ({', '.join(names)})", rows, conflict)

    @abstractmethod
    def _insert(self, within: Connection, start: str, rows: Rows, end: str) -> None: ...

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error, OSError) as error:
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            raise StoreError(f"cannot use the store {self.name}: {cause}") from None

    def _wait_for(self, acquire: Callable[[], bool], wait_seconds: float) -> None:
        deadline = time.monotonic() + wait_seconds
        while not acquire():
            if time.monotonic() >= deadline:
                raise WriterBusyError(f"another process is writing to the store {self.name}")
            time.sleep(_POLL_SECONDS)


class Sqlite(Database):
    @staticmethod
    def path_of(url: str) -> Path:
        location = url.partition("://")[2]
        if not location.startswith("/") or location in ("/", "/:memory:"):
            raise StoreError("a SQLite store needs a file, as in sqlite:////var/lib/lineage.db")
        return Path(location[1:]).expanduser().resolve()

    def __init__(self, url: str) -> None:
        self.path = self.path_of(url)
        self.name = f"sqlite:///{self.path}"
        with self._errors():
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self.engine = sa.create_engine(
            sa.engine.URL.create("sqlite", database=str(self.path)),
            future=True,
            hide_parameters=True,
            poolclass=sa.pool.QueuePool,
            pool_use_lifo=True,  # each connection has a cache of its own
            # Left to itself, the driver runs DDL outside the transaction.
            connect_args={"isolation_level": None, "timeout": 60, "check_same_thread": False},
        )
        sa.event.listen(self.engine, "connect", _enlarge_cache)

    @contextmanager
    def lock(self, purpose: str, wait_seconds: float) -> Iterator[None]:
        def acquire() -> bool:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            return True

        with self._errors():
            descriptor = os.open(f"{self.path}.{purpose}-lock", os.O_RDWR | os.O_CREAT, 0o666)
        try:
            with self._errors():
                self._wait_for(acquire, wait_seconds)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._errors(), self.engine.begin() as connection:
            for pragma in WRITING_PRAGMAS:
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def rows(self, sql: str, values: Sequence[Any] = ()) -> Rows:
        return self.rows_of_each(sql, [values])

    def rows_of_each(self, sql: str, values: Rows, within: Connection | None = None) -> Rows:
        with self._errors():
            connection = within.connection if within else self.engine.raw_connection()
            try:
                cursor: Any = connection.cursor()
                rows: list[Any] = []
                for one in values:
                    rows += cursor.execute(sql, one).fetchall()
                return rows
            finally:
                if not within:
                    connection.close()

    def delete(self, within: Connection, table: sa.Table, keys: Rows) -> None:
        condition = " AND ".join(f"{column.name} = ?" for column in table.primary_key)
        if keys:
            within.exec_driver_sql(f"DELETE FROM {table} WHERE {condition}", list(map(tuple, keys)))

    def _insert(self, within: Connection, start: str, rows: Rows, end: str) -> None:
        places = ", ".join("?" * len(rows[0]))
        within.exec_driver_sql(f"{start} VALUES ({places}) {end}", list(map(tuple, rows)))

    def prepare(self) -> None:
        with self.reading() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _enlarge_cache(connection: sqlite3.Connection, _: object) -> None:
    connection.execute(f"PRAGMA {_READING_CACHE}")


class Postgres(Database):
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            raise StoreError(
                "the store's URL is not of the form postgresql://user:password@host:port/database"
            ) from None
        if "@" in (parsed.host or ""):
            raise StoreError("write the @ in the store's password as %40")
        self.name = f"postgresql://{parsed.host or ''}:{parsed.port or 5432}/{parsed.database}"
        self._holder = threading.local()
        try:
            self.engine = sa.create_engine(
                parsed.set(drivername=f"postgresql+{_postgres_driver(parsed.drivername)}"),
                future=True,
                hide_parameters=True,
                connect_args={"connect_timeout": parsed.query.get("connect_timeout", 10)},
            )
        except (ImportError, ArgumentError):
            raise StoreError(
                "a PostgreSQL store needs a driver: install airflow-ctrip-lineage[postgres]"
            ) from None

    @contextmanager
    def lock(self, purpose: str, wait_seconds: float) -> Iterator[None]:
        number = zlib.crc32(f"ctrip_lineage {purpose}".encode())

        def acquire() -> bool:
            with connection.begin():
                return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(number))))

        with self._errors():
            connection = self.engine.connect()
        try:
            with self._errors():
                self._wait_for(acquire, wait_seconds)
            self._holder.connection = connection
            yield
        finally:
            self._holder.connection = None
            # If this fails the session is gone, and its lock with it.
            with suppress(SQLAlchemyError), connection, connection.begin():
                connection.execute(sa.select(sa.func.pg_advisory_unlock_all()))

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        # Writing through the session that holds the lock means that a lost lock stops the writes.
        locked: Connection | None = getattr(self._holder, "connection", None)
        with self._errors():
            if locked is None:
                with self.engine.begin() as connection:
                    yield connection
            elif locked.invalidated:
                raise StoreError(f"lost the writer's lock on the store {self.name}")
            else:
                with locked.begin():
                    yield locked

    def rows(self, sql: str, values: Sequence[Any] = ()) -> Rows:
        with self.reading() as connection:
            return connection.exec_driver_sql(sql.replace("?", "%s"), tuple(values)).all()

    def page(self, sql: str, values: Sequence[Any]) -> Rows:
        with self.reading() as connection:
            # If the planner expects few rows, it reads all there are for each page, and sorts them.
            connection.exec_driver_sql("SET LOCAL enable_sort = off")
            return connection.exec_driver_sql(sql.replace("?", "%s"), tuple(values)).all()

    def rows_of_each(self, sql: str, values: Rows, within: Connection | None = None) -> Rows:
        numbers = count()
        query = re.sub(r"\?", lambda _: f"given.v{next(numbers)}", sql)
        rows: list[Any] = []
        with nullcontext(within) if within else self.reading() as connection:
            for given, columns in _as_tables(values):
                # Without the OFFSET, it may become a join that reads a whole table.
                each = f"SELECT found.* FROM {given}, LATERAL ({query} OFFSET 0) found"
                rows += connection.exec_driver_sql(each, columns).all()
        return rows

    def delete(self, within: Connection, table: sa.Table, keys: Rows) -> None:
        key = ", ".join(table.primary_key.columns.keys())
        for given, columns in _as_tables(keys):
            sql = f"DELETE FROM {table} WHERE ({key}) IN (SELECT * FROM {given})"
            within.exec_driver_sql(sql, columns)

    def _insert(self, within: Connection, start: str, rows: Rows, end: str) -> None:
        for given, columns in _as_tables(rows):
            within.exec_driver_sql(f"{start} SELECT * FROM {given} {end}", columns)

    def prepare(self) -> None:
        """PostgreSQL needs nothing."""


def _as_tables(rows: Rows) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A table ``given`` and its parameters, which spares a trip to the server for each row.

    Its columns go as JSON, which is stored twice as fast as psycopg2's arrays.
    """
    for some in batched(rows, _ROWS_PER_STATEMENT):
        types = (_TYPES.get(type(value), "text") for value in some[0])
        arrays = ", ".join(f"ARRAY(SELECT json_array_elements_text(%s)::{one})" for one in types)
        names = ", ".join(f"v{number}" for number in range(len(some[0])))
        columns = (json.encode(column).decode() for column in zip(*some, strict=True))
        yield f"unnest({arrays}) given({names})", tuple(columns)


def _postgres_driver(scheme: str) -> str:
    # SQLAlchemy's default changed in 2.1, and Airflow installations have either one.
    return scheme.partition("+")[2] or ("psycopg2" if find_spec("psycopg2") else "psycopg")
