"""What each released version stored still opens, whole."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.sessions import statuses

KEPT = sorted(Path(__file__).parent.glob("*.tar.xz"))
# Topics expire with the calendar.
CHANGING = {"topics list"}


@pytest.fixture(params=KEPT, ids=lambda path: path.name)
def answers(request, home):
    with tarfile.open(request.param) as kept:
        kept.extractall(home, filter="data")
    return json.loads((home / "answers.json").read_text("utf-8"))


def within(now, then, without=()):
    """`now` cut down to the fields that `then` has, since a later version may say more."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(now[key], then[key], without) for key in then if key not in without}
    if isinstance(now, list) and isinstance(then, list):
        return [within(*pair, without) for pair in zip(now, then, strict=True)]
    return now


def test_a_release_is_kept():
    assert KEPT


def test_it_answers_as_it_did(answers, run, tmp_path):
    for line in answers.keys() - CHANGING:
        assert within(run(*line.split(), "--json"), answers[line]) == answers[line], line
    for session in answers["sessions"]:
        for ending in ("md", "html", "docx"):
            run("report", session["id"], "-o", tmp_path / f"report.{ending}")
    assert "21.5亿元" in run("docs", "search", "在手订单").stdout


def test_its_archive_alone_gives_back_sessions_memories_and_documents(answers, run, home):
    for path in home.glob("whiteboard.db*"):
        path.unlink()
    run("rebuild")
    times = ("last_event", "started_at", "finished_at")
    for line, then in answers.items():
        if line.startswith(("show", "sessions", "memory", "docs")):
            assert within(run(*line.split(), "--json"), then, times) == within(then, then, times), line


def test_its_unfinished_session_goes_on_without_paying_again(answers, run, desk):
    [partial] = [session for session in answers["sessions"] if session["status"] == "partial"]
    session = run("retry", partial["id"], "--json")
    assert session["status"] == "completed" and statuses(session)
    assert [request.kind for request in desk.server.requests] == ["ruling"]
