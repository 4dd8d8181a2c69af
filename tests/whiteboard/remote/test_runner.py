import json
import shlex
import sys
from threading import Event

import httpx
import psutil
import pytest

from agents.models.protocol import Message
from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from tests.cluster.processes import Processes
from tests.runners import TOKEN
from tests.scripted import MODEL, Scripted
from tests.servers import free_port, wait_for
from whiteboard.remote.agents import command_agent
from whiteboard.remote.protocol import Order


def order(text="x"):
    messages = [Message(role="user", content=text)]
    return Order(kind="toy", messages=messages, reply_schema={}, temperature=0, max_tokens=9, seconds=60)


def python(source):
    return command_agent(shlex.join([sys.executable, "-c", source]))


def test_a_desk_of_analysts_on_a_runner_finishes_with_no_server_to_call_back(tmp_path, home, run):
    port = free_port()
    home.mkdir()
    (home / "config.toml").write_text(
        f'[models]\nanalyst = "runner/far"\n'
        f'[runners.far]\nurl = "http://127.0.0.1:{port}"\ntoken = "{TOKEN}"\n'
    )
    with Scripted() as model, Processes(tmp_path, WHITEBOARD_HOME=tmp_path / "far", **model.env) as processes:
        runner = processes.start("runner", "--model", MODEL, "--port", port, WHITEBOARD_RUNNER_TOKEN=TOKEN)
        runner.ready()
        session = run("research", DEMO_CODE, "--as-of", DEMO_AS_OF, "--model", "rules", "--json")
        assert runner.stop() == 0
    away = [card for card in session["cards"] if card["telemetry"]["model"] == "runner/far"]
    assert {card["kind"] for card in away} == {"analyst"}
    assert sum(card["telemetry"]["usage"]["calls"] for card in away) == len(model.requests)
    assert TOKEN not in runner.log.read_text() + json.dumps(session)


def test_the_protocol_needs_the_token_and_a_repeated_job_runs_once(start):
    pair = start(push=False)
    job, body = f"{pair.runner_url}/v1/jobs/job_1", order().model_dump(mode="json")
    with httpx.Client() as client:
        assert {client.request(m, job, json=body).status_code for m in ("GET", "PUT", "DELETE")} == {401}
        client.headers["authorization"] = f"Bearer {TOKEN}"
        assert client.get(job).status_code == 404
        assert client.put(job, json={"kind": 1}).status_code == 422
        assert client.put(f"{job}.part", json=body).status_code == 422
        wait_for(lambda: client.put(job, json=body).json()["status"] == "finished")
        assert client.put(job, json=body).json() == client.get(job).json()
    assert len(pair.orders) == 1


@pytest.mark.parametrize(
    ("token", "arguments", "cause"),
    [
        ("", ["--command", sys.executable], "WHITEBOARD_RUNNER_TOKEN"),
        (TOKEN, ["--model", "rules"], "--command"),
        (TOKEN, ["--command", "no-such-program"], "no-such-program"),
        (TOKEN, ["--command", sys.executable, "--callback-url", "http://127.0.0.1:1/"], "CALLBACK_SECRET"),
    ],
)
def test_a_runner_that_cannot_work_does_not_start(run, monkeypatch, token, arguments, cause):
    monkeypatch.setattr("whiteboard.logs.configure", lambda settings: None)
    monkeypatch.setenv("WHITEBOARD_RUNNER_TOKEN", token)
    assert cause in run("runner", *arguments, code=2).stderr


def test_a_command_gets_the_prompt_as_text_and_none_of_our_secrets(monkeypatch):
    monkeypatch.setenv("WHITEBOARD_RUNNER_TOKEN", TOKEN)
    text = "茅台 $(echo no); `echo no` " * 20_000
    agent = python(
        "import os, sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); print(list(os.environ))"
    )
    reply = agent(order(text), Event())
    assert reply.text.startswith(text)
    assert "WHITEBOARD_" not in reply.text


@pytest.mark.parametrize(
    ("source", "cause"),
    [("print('{}'); exit(3)", "exit code 3"), ("while True: print('x' * 999)", "more than")],
)
def test_a_command_that_fails_or_runs_away_gives_no_reply(source, cause):
    reply = python(source)(order(), Event())
    assert (reply.fault, reply.text) == ("agent", "")
    assert cause in reply.error


def test_a_command_that_is_called_off_ends_with_its_children(tmp_path):
    pid = tmp_path / "pid"

    class OnceStarted(Event):
        def wait(self, timeout):
            return super().wait(timeout) or (pid.exists() and bool(pid.read_text()))

    assert (
        command_agent(f"sh -c 'sleep 60 & echo $! > {pid}; wait'")(order(), OnceStarted()).fault == "timeout"
    )

    def gone():
        try:
            return psutil.Process(int(pid.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(gone, 10)
