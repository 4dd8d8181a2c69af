import importlib
import pkgutil
import subprocess
import sys

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

import storage.tables
from storage.db import Database
from storage.errors import BadInput, Problem, Unavailable
from tests.servers import free_port


def test_the_migrations_make_exactly_the_declared_tables(database_url):
    for module in pkgutil.iter_modules(storage.tables.__path__, "storage.tables."):
        importlib.import_module(module.name)
    db = Database(database_url)
    # The search index is built by hand for each database, and is not a declared table.
    options = {
        "include_object": lambda item, name, kind, reflected, declared: not reflected or declared is not None
    }
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), SQLModel.metadata) == []
    db.close()


def test_processes_that_start_together_migrate_once(database_url):
    code = (
        "import sys; from storage.db import Database; import alembic.command; input(); Database(sys.argv[1])"
    )
    starts = [
        subprocess.Popen([sys.executable, "-c", code, database_url], stdin=subprocess.PIPE) for _ in range(3)
    ]
    for process in starts:
        process.stdin.write(b"\n")
        process.stdin.close()
    assert [process.wait() for process in starts] == [0, 0, 0]


def test_a_database_from_a_newer_version_is_left_alone(database_url):
    db = Database(database_url)
    with db.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    db.close()
    with pytest.raises(Problem, match="newer Whiteboard"):
        Database(database_url)


def test_a_damaged_file_says_how_to_rebuild(tmp_path):
    (tmp_path / "a.db").write_bytes(b"not a database" * 100)
    with pytest.raises(Problem, match="whiteboard rebuild"):
        Database(f"sqlite:///{tmp_path}/a.db")


def test_errors_never_show_the_password():
    with pytest.raises(Unavailable) as down:
        Database(f"postgresql://user:hunter2@127.0.0.1:{free_port()}/db")
    with pytest.raises(BadInput) as wrong:
        Database("mysql://user:hunter2@127.0.0.1/db")
    assert "hunter2" not in f"{down.value}{wrong.value}"
