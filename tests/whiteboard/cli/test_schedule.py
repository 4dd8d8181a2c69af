import json
import signal
import subprocess
import sys
from threading import Event

import pytest

from tests.scripted import MODEL
from tests.servers import wait_for


def test_a_topic_goes_from_the_pool_to_a_finished_session(run):
    topic = run("topics", "add", "示例精工", "--json")
    assert run("topics", "list", "--json") == [topic]
    tick = run("tick", "--at", "2025-03-03T10:15+08:00", "--model", "rules", "--json")
    assert tick["action"] == "promoted"
    assert run("show", tick["session"], "--json")["status"] == "running"
    assert run("resume", tick["session"], "--json")["status"] == "completed"
    assert run("schedule", "status", "--json")["ticks"] == [tick]
    assert tick["session"] in run("topics", "list", "--all").stdout


def test_an_empty_pool_off_the_hour_is_silent_and_needs_no_model(run):
    assert run("tick", "--at", "2025-03-03T10:30").output == ""
    assert (
        run("tick", "--at", "2025-03-03T10:45", "--json").items()
        >= {"action": "none", "session": None}.items()
    )


@pytest.mark.parametrize(
    "command",
    [
        ("topics", "add", "609999"),
        ("topics", "add", " "),
        ("topics", "add", "问" * 1001),
        ("topics", "add", "609901", "--priority", "101"),
        ("topics", "add", "609901", "--days", "nan"),
        ("topics", "remove", "t0"),
        ("watch", "add", "609901", "示例精攻"),
        ("watch", "remove", "609901"),
        ("tick", "--at", "soon"),
        ("schedule", "on"),
        ("notify", "test"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(run, command):
    assert run(*command, "--json", code=2)["error"]
    assert run("topics", "list", "--all", "--json") == run("watch", "list", "--json") == []
    assert run("schedule", "status", "--json")["state"] == "unset"


def test_turning_on_says_what_may_be_spent(run, monkeypatch):
    monkeypatch.setenv("WHITEBOARD_MODEL", "rules")
    assert "3,000,000 tokens a day" in run("schedule", "on", "--lang", "en").stdout


@pytest.mark.parametrize(("flags", "state"), [((), "on"), ((), "paused"), (("--standby",), "unset")])
def test_the_scheduler_process_turns_on_unless_paused_or_on_standby_and_stops_cleanly(run, flags, state):
    if state == "paused":
        run("schedule", "off")
    command = [sys.executable, "-m", "whiteboard", "scheduler", "--model", "rules", "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        status = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
        process.send_signal(signal.SIGTERM)
        assert process.wait(20) == 0
    assert status["state"] == state


def test_a_scheduler_that_is_stopped_archives_the_calls_in_flight(run, desk):
    stopped = Event()
    desk.replies = {"analyst": lambda _: stopped.wait(120) and {}}
    run("topics", "add", "示例精工")
    session = run("tick", "--at", "2025-03-03T10:15", "--model", MODEL, "--json")["session"]
    with subprocess.Popen([sys.executable, "-m", "whiteboard", "scheduler", "--model", MODEL]) as process:
        wait_for(lambda: len(desk.prompts("analyst")) == 4)
        process.send_signal(signal.SIGTERM)
        stopped.set()
    cards = run("show", session, "--json")["cards"]
    assert [len(run("show", c["id"], "--json")["calls"]) for c in cards if c["kind"] == "analyst"] == [1] * 4
