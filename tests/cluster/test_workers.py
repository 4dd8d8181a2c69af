import signal
from threading import Event, Timer

import pytest

from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from tests.scripted import MODEL, Scripted
from tests.servers import wait_for
from whiteboard.app import App
from whiteboard.operations.research import research
from whiteboard.settings import load


@pytest.fixture
def cluster(monkeypatch, broker_url, postgres_url, s3_url):
    monkeypatch.setenv("WHITEBOARD_BROKER_URL", broker_url)
    monkeypatch.setenv("WHITEBOARD_DATABASE_URL", postgres_url)
    monkeypatch.setenv("WHITEBOARD_ARCHIVE_URL", s3_url)


def test_a_research_session_runs_on_two_workers_that_migrate_together(cluster, processes, run):
    workers = [processes.start("worker", "--threads", 2) for _ in range(2)]
    for worker in workers:
        worker.ready()

    session = run("research", DEMO_CODE, "--as-of", DEMO_AS_OF, "--model", "rules", "--json")
    assert session["status"] == "completed"
    assert session["result"]["points"]
    assert [worker.stop() for worker in workers] == [0, 0]
    done = [[line for line in worker.events if line["event"] == "card completed"] for worker in workers]
    assert all(done), "each worker took part"
    assert sorted(line["card"] for lines in done for line in lines) == sorted(
        c["id"] for c in session["cards"]
    )
    assert {line["session"] for lines in done for line in lines} == {session["id"]}


def test_a_session_that_no_worker_takes_says_so(cluster, processes, run, monkeypatch):
    monkeypatch.setattr("whiteboard.cli.follow.PATIENCE_SECONDS", 0)
    late = Timer(2, processes.start, ["worker"])
    late.start()
    done = run("research", DEMO_CODE, "--as-of", DEMO_AS_OF, "--model", "rules", "--lang", "en")
    late.join()
    assert done.stderr.count("No worker has taken") == 1


def test_a_stopped_worker_archives_its_calls_and_hands_back_its_cards(broker_url, monkeypatch, processes):
    may_answer = Event()
    with Scripted(lambda _: may_answer.wait(120) and None) as model:
        for name, value in {**model.env, "WHITEBOARD_BROKER_URL": broker_url}.items():
            monkeypatch.setenv(name, value)
        # One attempt only, so that a card would fail if being handed back counted against it.
        worker = processes.start("worker", WHITEBOARD_PROVIDER_CALLS=2, WHITEBOARD_MAX_ATTEMPTS=1).ready()
        with App(load(model=MODEL)) as app:
            session_id = research(app, DEMO_CODE, as_of=str(DEMO_AS_OF))
            wait_for(lambda: len(model.requests) == 2 and app.board.counts(session_id)["running"] > 2, 120)
            worker.send(signal.SIGTERM)
            # Those that waited for a slot are given up at once; those in a call are not.
            wait_for(lambda: app.board.counts(session_id)["running"] == 2)
            assert worker.alive
            may_answer.set()
            assert worker.popen.wait(60) == 0
            assert "running" not in app.board.counts(session_id)
            assert app.board.summary(session_id).usage.calls == len(model.requests) == 2

            processes.start("worker", WHITEBOARD_MAX_ATTEMPTS=1)
            session = app.engine.wait(session_id)
    assert session.status == "completed"
    assert session.usage.calls == len(model.requests) == len({request.prompt for request in model.requests})
