"""One real worker on Redis and PostgreSQL, calling a scripted model through litellm.

Needs redis-server and postgres on PATH.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Semaphore
from unittest.mock import patch

import psutil

from benchmarks.table import Row
from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from tests.cluster.processes import Processes
from tests.scripted import MODEL, Scripted
from tests.servers import Postgres, Redis, wait_for
from whiteboard.app import App
from whiteboard.engine.records import Priority
from whiteboard.operations.research import research
from whiteboard.settings import load

SESSIONS = 50
CALLS = 200
MANUAL = "Asked by hand: is the profit backed by cash?"


@contextmanager
def _crowded(calls: int, **settings: int) -> Iterator[tuple[App, psutil.Process, Scripted, Semaphore]]:
    """A worker with 50 scheduled sessions, and `calls` calls that wait for the semaphore."""
    answers = Semaphore(0)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = stack.enter_context(Scripted(lambda _: answers.acquire(timeout=300) and None))
        variables = {
            "home": folder,
            "data": "sample",
            "model": MODEL,
            "database_url": stack.enter_context(Postgres()).new_database(),
            "broker_url": stack.enter_context(Redis()).url,
            **settings,
        }
        environment = {f"WHITEBOARD_{name.upper()}": str(value) for name, value in variables.items()}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("WHITEBOARD_")}
        stack.enter_context(patch.dict(os.environ, inherited | model.env | environment, clear=True))
        app = stack.enter_context(App(load()))
        stack.callback(answers.release, 10_000)
        worker = stack.enter_context(Processes(folder)).start("worker").ready()
        for _ in range(SESSIONS):
            research(app, DEMO_CODE, as_of=str(DEMO_AS_OF), priority=Priority.SCHEDULED)
        wait_for(lambda: len(model.requests) >= calls, 180, f"{calls} calls in flight")
        yield app, psutil.Process(worker.popen.pid), model, answers


def _in_flight() -> Row:
    with _crowded(CALLS, threads=CALLS, provider_calls=CALLS) as (app, worker, model, answers):
        held, peak = sum(request.end is None for request in model.requests), 0

        def all_ended() -> bool:
            nonlocal peak
            peak = max(peak, worker.memory_info().rss)
            return not app.board.sessions(status="running")

        answers.release(10_000)
        wait_for(all_ended, 300)
        sessions = app.board.sessions(SESSIONS)
        # A call that failed, even if it was then made again, reached the model without being counted.
        failed = len(model.requests) - sum(session.usage.calls for session in sessions)
        whole = sum(session.status == "completed" for session in sessions)
    return Row(
        f"One worker, {SESSIONS} research sessions at once",
        f"{held} calls in flight, {peak / 1e6:.0f} MB at most; "
        f"{failed} of {len(model.requests)} calls failed; {whole} sessions completed",
        f"{CALLS} calls under 600 MB, none failed",
        held >= CALLS and peak < 600e6 and not failed and whole == SESSIONS,
    )


def _overtaking() -> list[Row]:
    with _crowded(32) as (app, _worker, model, answers):

        def running(*session_ids: str) -> int:
            return sum(app.board.counts(each).get("running", 0) for each in session_ids)

        scheduled = [session.id for session in app.board.sessions(SESSIONS)]
        wait_for(lambda: running(*scheduled) == app.settings.threads, what="every thread to be taken")
        time.sleep(1)
        manual = research(app, DEMO_CODE, MANUAL, str(DEMO_AS_OF))
        wait_for(lambda: app.board.counts(manual).get("completed") and running(manual))
        session = app.board.session(manual)
        started = (session.cards[0].started_at - session.created_at).total_seconds()
        # Free one slot at a time, once its analysts have had time to write their prompts.
        time.sleep(2)
        before = len(model.requests)
        while not any(MANUAL in request.prompt for request in model.requests[before:]):
            made = len(model.requests)
            answers.release()
            wait_for(lambda made=made: len(model.requests) > made)
        ahead = len(model.requests) - before - 1
    behind = f"behind {SESSIONS} scheduled ones that hold every thread and provider slot"
    return [
        Row(f"A manual session starts, {behind}", f"{started * 1000:.0f} ms", "under 1 s", started < 1),
        Row("Scheduled calls that take a free slot before its first", str(ahead), "none", not ahead),
    ]


def measure() -> list[Row]:
    if not (shutil.which("redis-server") and shutil.which("postgres")):
        return [Row("One Celery worker", "not run: redis-server and postgres are not on PATH")]
    return [_in_flight(), *_overtaking()]
