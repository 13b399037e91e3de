"""Where SQLite and PostgreSQL differ: connecting, locking and upserts."""

from __future__ import annotations

import fcntl
import os
import sqlite3
import threading
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib.util import find_spec
from operator import itemgetter
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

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
    def insert(self, table: sa.Table) -> Any:
        """An INSERT that has the ``on_conflict`` methods."""

    @abstractmethod
    def prepare(self) -> None:
        """Set what a migration cannot set from inside a transaction."""

    def execute_many(
        self, connection: Connection, statement: Any, names: Sequence[str], rows: Sequence[Any]
    ) -> None:
        """Once for each row, whose values are those of the parameters ``names``."""
        connection.execute(statement, [dict(zip(names, row, strict=True)) for row in rows])

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._errors(), self.engine.connect() as connection:
            yield connection

    def rows(self, sql: str, values: Sequence[Any] = ()) -> Sequence[Any]:
        return self.rows_of_each(sql, [values])[0]

    @abstractmethod
    def rows_of_each(
        self, sql: str, values: Iterable[Sequence[Any]], within: Connection | None = None
    ) -> list[Sequence[Any]]:
        """One query, with ``?`` for its parameters, for each set of values.

        Building a statement with SQLAlchemy takes many times as long as most of ours take to run.
        """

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

    def execute_many(
        self, connection: Connection, statement: Any, names: Sequence[str], rows: Sequence[Any]
    ) -> None:
        # SQLAlchemy takes longer to prepare a row's values than SQLite takes to store them.
        compiled = statement.compile(dialect=self.engine.dialect, column_keys=list(names))
        in_order = itemgetter(*map(names.index, compiled.positiontup))
        connection.exec_driver_sql(str(compiled), list(map(in_order, rows)))

    def rows_of_each(
        self, sql: str, values: Iterable[Sequence[Any]], within: Connection | None = None
    ) -> list[Sequence[Any]]:
        with self._errors():
            connection = within.connection if within else self.engine.raw_connection()
            try:
                cursor: Any = connection.cursor()
                return [cursor.execute(sql, one).fetchall() for one in values]
            finally:
                if not within:
                    connection.close()

    def insert(self, table: sa.Table) -> Any:
        from sqlalchemy.dialects.sqlite import insert

        return insert(table)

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

    def rows_of_each(
        self, sql: str, values: Iterable[Sequence[Any]], within: Connection | None = None
    ) -> list[Sequence[Any]]:
        sql = sql.replace("?", "%s")
        with nullcontext(within) if within else self.reading() as connection:
            return [connection.exec_driver_sql(sql, tuple(one)).all() for one in values]

    def insert(self, table: sa.Table) -> Any:
        from sqlalchemy.dialects.postgresql import insert

        return insert(table)

    def prepare(self) -> None:
        """PostgreSQL needs nothing."""


def _postgres_driver(scheme: str) -> str:
    # SQLAlchemy's default changed in 2.1, and Airflow installations have either one.
    return scheme.partition("+")[2] or ("psycopg2" if find_spec("psycopg2") else "psycopg")
