"""How close research comes to the time that its model calls alone would take, at one second a call.

Settings are the defaults, so replies are streamed. The model is in another process.
"""

import multiprocessing
import os
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.commands import command
from benchmarks.table import Row
from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from tests.scripted import MODEL, Scripted
from tests.talkative import Talkative
from whiteboard.app import App
from whiteboard.cli.main import collect_less_often
from whiteboard.operations.research import research
from whiteboard.settings import Settings

IN_SERIES = 5


def serve_model(pipe: Connection) -> None:
    with Scripted(Talkative(), delay=1.0) as server:
        pipe.send(server.env)
        pipe.recv()


def run(app: App, stock: str, count: int) -> tuple[float, float, int]:
    """Seconds, seconds of CPU, and calls."""
    started, cpu = time.perf_counter(), time.process_time()
    opened = [research(app, stock, as_of=str(DEMO_AS_OF)) for _ in range(count)]
    ended = [app.engine.wait(session_id) for session_id in opened]
    assert all(session.status == "completed" for session in ended)
    return time.perf_counter() - started, time.process_time() - cpu, sum(s.usage.calls for s in ended)


def measure() -> list[Row]:
    collect_less_often()
    market = os.environ.get("WHITEBOARD_TEST_DATA")
    stock, data = ("600519", str(Path(market) / "real")) if market else (DEMO_CODE, "sample")
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=serve_model, args=(theirs,), daemon=True).start()
    os.environ.update(ours.recv())
    with (
        tempfile.TemporaryDirectory() as home,
        App(Settings(home=Path(home), data=data, model=MODEL)) as app,
    ):
        app.engine.serve()
        run(app, stock, 1)
        one = sorted(run(app, stock, 1)[0] for _ in range(3))[1]
        plain = sorted(run(app.under(stream=False), stock, 1)[0] for _ in range(3))[1]
        many, cpu, calls = run(app, stock, 100)
    with tempfile.TemporaryDirectory() as home:
        flags = ("--as-of", DEMO_AS_OF, "--data", data, "--model", MODEL)
        cold = sorted(command(home, "research", stock, *flags)[0] for _ in range(3))[1]
    floor = calls / app.settings.provider_calls
    return [
        Row(
            "Research on one stock in a running server or worker, 1 s a call",
            f"{one:.2f} s, {one / IN_SERIES - 1:.0%} over its {IN_SERIES} calls in series",
            "within 10%",
            one <= 1.1 * IN_SERIES,
        ),
        Row(
            "The same with replies not streamed, as in scheduled work",
            f"{plain:.2f} s, {plain / IN_SERIES - 1:.0%} over",
            "within 10%",
            plain <= 1.1 * IN_SERIES,
        ),
        Row(
            "The same as a piped command in a new home, from its start to its exit",
            f"{cold:.2f} s, {cold / IN_SERIES - 1:.0%} over",
            "within 10%",
            cold <= 1.1 * IN_SERIES,
        ),
        Row(
            f"100 such sessions at once: {calls:,} calls, {app.settings.provider_calls} at a time",
            f"{many:.1f} s, {many / floor - 1:.0%} over the floor of {floor:.1f} s; {cpu:.0f} s of CPU",
            "within 25%",
            many <= 1.25 * floor,
        ),
    ]
