"""The database: SQLite when embedded, PostgreSQL in a cluster."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa
from pydantic_core import from_json, to_json
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from storage.errors import BadInput, Problem, Unavailable

MIGRATIONS = Path(__file__).parent / "migrations"


class Database:
    def __init__(self, url: str | Path, frozen_seconds: float = 15) -> None:
        """Connect, and bring the schema up to date. PostgreSQL ends a transaction that idles that long."""
        try:
            parsed = sa.URL.create("sqlite", database=str(url)) if isinstance(url, Path) else sa.make_url(url)
        except (ArgumentError, ValueError):
            parsed = None
        if parsed is None or parsed.get_backend_name() not in ("sqlite", "postgresql"):
            form = "postgresql+psycopg://user:password@host/database"
            raise BadInput(f"数据库地址应形如 {form}", f"The database URL should look like {form}")
        self.sqlite = parsed.get_backend_name() == "sqlite"
        self._url = parsed if self.sqlite else parsed.set(drivername="postgresql+psycopg")
        self._pool = sa.create_engine(
            self._url,
            pool_size=10,
            max_overflow=0,
            pool_timeout=120,
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=from_json,
            connect_args={"timeout": 60} if self.sqlite else {"connect_timeout": 10},
        )
        if not self.sqlite:
            # Many rows go in one statement. psycopg would pipeline them, and a process frozen in a pipeline
            # never counts as idle, so it would keep its locks for ever.
            self._pool.dialect.use_insertmanyvalues_wo_returning = True
        sa.event.listen(
            self._pool, "connect", _tune_sqlite if self.sqlite else partial(_tune_postgresql, frozen_seconds)
        )
        # Threads queue here rather than in SQLite's busy handler, which sleeps.
        self._writing = Lock()
        self._turns: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            with self._pool.connect() as connection:
                yield connection
        except DBAPIError as error:
            # A process that was frozen inside a transaction finds its connection closed by the server.
            if isinstance(error, OperationalError | InterfaceError) or error.connection_invalidated:
                cause = f"{self._url}: {str(error.orig).splitlines()[0]}"
                raise Unavailable(
                    f"数据库不可用：{cause}", f"The database is unavailable: {cause}"
                ) from error
            if type(error.orig) is not sqlite3.DatabaseError:
                raise
            path = self._url.database
            raise Problem(
                f"数据库 {path} 已损坏。请将它移走，再运行 whiteboard rebuild。",
                f"The database {path} is damaged. Move it away and run `whiteboard rebuild`.",
            ) from error

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction. Keep it short, and make no network call inside it."""
        if self.sqlite:
            with self._writing, self.read() as connection, connection.begin():
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        else:
            with self.read() as connection, connection.begin():
                yield connection

    def turn(self, name: str) -> AbstractContextManager[object]:
        """Hold this around a transaction that locks `name`, so that a process has one such at a time.

        Otherwise waiters fill the pool; and if the process freezes, each of them is granted the lock in
        turn, and keeps it from the whole cluster for `frozen_seconds`.
        """
        if self.sqlite:
            return nullcontext()
        with self._writing:
            return self._turns.setdefault(name, Lock())

    def close(self) -> None:
        self._pool.dispose()

    def _migrate(self) -> None:
        # Importing Alembic takes longer than most commands, so the version is compared without it.
        known = sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        version = self._version()
        if version == known[-1]:
            return
        if version is not None and version not in known:
            raise Problem(
                f"数据库版本 {version} 来自更新的 Whiteboard，请先升级本程序。",
                f"Database version {version} was made by a newer Whiteboard. Upgrade this program.",
            )
        from alembic import command
        from alembic.config import Config

        with _migrating, self.write() as connection:
            lock(connection, "migration")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")

    def _version(self) -> str | None:
        with self.read() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            version: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
            return version


# Alembic keeps its context in module globals.
_migrating = Lock()


def lock(connection: sa.Connection, name: str) -> None:
    """Exclude other transactions that lock `name`, until this one ends. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def insert_new(connection: sa.Connection, table: sa.Table, values: dict[str, Any]) -> bool:
    """Insert a row unless a unique key already holds one, and say whether it was inserted."""
    from sqlalchemy.dialects import postgresql, sqlite

    insert = sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
    statement = insert.on_conflict_do_nothing().returning(*table.primary_key)
    return connection.execute(statement, values).first() is not None


def _tune_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Transactions are begun by `write`, not by the driver.
    connection.isolation_level = None
    if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
        # Switching to WAL ignores the busy timeout, so two first starts would collide.
        from filelock import FileLock

        path = connection.execute("PRAGMA database_list").fetchone()[2]
        with FileLock(f"{path}.lock"):
            connection.execute("PRAGMA journal_mode=WAL")
    # A power cut may drop the last commits but not the paid calls, which the archive has synced.
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute("PRAGMA foreign_keys=ON")


def _tune_postgresql(frozen_seconds: float, connection: Any, _record: object) -> None:
    # A frozen worker must not keep a session's row locked.
    connection.execute(f"SET idle_in_transaction_session_timeout = {round(frozen_seconds * 1000)}")
    connection.commit()
