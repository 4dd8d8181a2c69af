import pytest

from tests.sessions import desk  # noqa: F401
from whiteboard.app import App
from whiteboard.settings import load


@pytest.fixture
def stored(database_url, monkeypatch):
    """Runs the test on SQLite and on PostgreSQL."""
    monkeypatch.setenv("WHITEBOARD_DATABASE_URL", database_url)


@pytest.fixture
def app():
    """List it after `stored`, whose database it then uses."""
    with App(load(model="rules")) as app:
        yield app
