import json
import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from tests.servers import *  # noqa: F403
from tests.sessions import desk  # noqa: F401
from whiteboard.cli.main import cli

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own home, and none of the developer's settings."""
    for name in list(os.environ):
        if name.startswith("WHITEBOARD_") and not name.startswith("WHITEBOARD_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WHITEBOARD_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WHITEBOARD_DATA", "sample")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def market():
    """The folder of recorded market data, which holds real/, akshare/ and exports/."""
    if not (path := os.environ.get("WHITEBOARD_TEST_DATA")):
        pytest.skip("WHITEBOARD_TEST_DATA does not name a folder of recorded market data")
    return Path(path).resolve()


@pytest.fixture
def run():
    """Run a command in this process and check its exit code. With --json, return what it printed."""

    def invoke(*args, code=0):
        result = CliRunner().invoke(cli, [str(arg) for arg in args], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in args else result

    return invoke
