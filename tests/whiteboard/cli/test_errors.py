"""What a command says when it cannot do its work."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.sessions import AS_OF, STOCK

RESEARCH = ("research", STOCK, "--as-of", AS_OF, "--model", "rules", "--json")


@pytest.mark.parametrize("args", [("research",), ("sessions", "--no-such-flag"), ("no-such-command",)])
def test_a_usage_error_is_json_too(args):
    done = subprocess.run(
        [sys.executable, "-m", "whiteboard", *args, "--json"], capture_output=True, check=False
    )
    assert done.returncode == 2
    assert json.loads(done.stdout)["error"] in done.stderr.decode()


def test_a_budget_beyond_any_use_is_refused(run):
    assert "max_tokens" in run(*RESEARCH, "--max-tokens", 10**20, code=2)["error"]


@pytest.mark.parametrize("damage", ["telemetry = '{'", "status = 'lost'", "started_at = 'noon'"])
def test_a_damaged_row_points_to_rebuild(run, home, damage):
    session = run(*RESEARCH)
    with closing(sqlite3.connect(home / "whiteboard.db")) as db, db:
        db.execute(f"UPDATE cards SET {damage} WHERE kind = 'ruling'")
    assert "whiteboard rebuild" in run("show", session["id"], "--json", code=1)["error"]
    run("rebuild")
    assert run("show", session["id"], "--json")["result"] == session["result"]


def test_a_home_folder_may_have_any_name(run, tmp_path, monkeypatch):
    monkeypatch.setenv("WHITEBOARD_HOME", str(home := tmp_path / "研究 a%20b?c#d"))
    assert run(*RESEARCH)["status"] == "completed"
    assert (home / "whiteboard.db").exists()
