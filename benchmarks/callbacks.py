"""Push against polling: the requests that a remote job costs, and how long its reply waits to be used."""

import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row
from storage.clock import now
from tests.engines import card, session
from tests.runners import Pair, echo

JOBS = 30


def _harvest(push: bool, poll_seconds: float) -> tuple[float, float]:
    """Requests per job, and the median seconds from the runner's reply to the card's completion."""
    lengths = random.Random(0)
    seconds = {f"c{n}": lengths.uniform(4, 10) for n in range(JOBS)}
    replied = {}

    def answer(order):
        time.sleep(seconds[key := order.messages[0].content.split()[0]])
        replied[key] = now()
        return echo(order)

    with (
        tempfile.TemporaryDirectory() as scratch,
        Pair(Path(scratch), push=push, poll_seconds=poll_seconds) as pair,
    ):
        pair.answer = answer
        pair.engine.serve()
        ended = pair.ended(pair.engine.open(session(*map(card, seconds))))
        assert (ended.status, len(pair.orders)) == ("completed", JOBS)
        delays = [(each.finished_at - replied[each.title]).total_seconds() for each in ended.cards]
        return pair.requests.total() / JOBS, statistics.median(delays)


def measure() -> list[Row]:
    ways = {
        "callbacks, with the 30 s poll behind them": _harvest(True, 30),
        "polling every second": _harvest(False, 1),
        "every callback lost, so the 30 s poll alone": _harvest(False, 30),
    }
    return [
        Row(
            f"Remote jobs of 4 to 10 s: {way}",
            f"{requests:.1f} requests a job; used after {delay * 1000:,.0f} ms",
        )
        for way, (requests, delay) in ways.items()
    ]
