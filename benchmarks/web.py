"""The real `serve` process on a full database: its lists, and a change on its way to 100 open boards."""

import asyncio
import random
import re
import statistics
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import httpx

from benchmarks.full_desk import STORED, TOKEN, fill, serving, settings_in
from benchmarks.table import Row
from whiteboard.app import App

BOARDS = 100
REPEATS = 40


def p95(seconds: Sequence[float]) -> float:
    """In milliseconds."""
    return statistics.quantiles(seconds, n=20, method="inclusive")[-1] * 1000


def answer_times(client: httpx.Client, paths: Sequence[str], rounds: int = REPEATS) -> dict[str, list[float]]:
    """The paths take turns, so that a busy moment costs each alike. The first round is not counted."""
    times: dict[str, list[float]] = {path: [] for path in paths}
    for path in [*times] * (rounds + 1):
        started = time.perf_counter()
        client.get(path).raise_for_status()
        times[path].append(time.perf_counter() - started)
    return {path: seconds[1:] for path, seconds in times.items()}


def slowest(what: str, client: httpx.Client, paths: Sequence[str]) -> Row:
    worst, path = max((p95(seconds), path) for path, seconds in answer_times(client, paths).items())
    measured = f"{worst:.0f} ms for `{without_ids(path)}`"
    return Row(f"Slowest of {len(paths)} {what} at p95, {STORED}", measured, "under 100 ms", worst < 100)


def without_ids(text: str) -> str:
    return re.sub(r"\bs[0-9a-f]{10}\b", "ID", text)


def routes(session: str) -> list[str]:
    paths = f"""
        sessions sessions?offset=900 sessions?offset=9900 sessions?status=failed
        sessions?q=600123 sessions?q=nothing
        sessions/{session} sessions/{session}/report sessions/{session}/outdated cards/{session}.ruling
        sessions/{session}/questions sessions/{session}/instructions
        spend attention settings schedule topics topics?history=true ticks watchlist
        tickets tickets?code=600123 tickets?status=resolved
        analysts analysts/valuation/calls analysts/valuation/inbox analysts/valuation/versions
        documents documents/search?q=应收账款 stocks?q=示例 stocks/609901/pack?as_of=2025-01-15
    """
    return [f"/api/{path}" for path in paths.split()]


async def _reach(client: httpx.Client, app: App, watched: Sequence[str]) -> list[float]:
    """From before another process commits a change, until the last of the boards has it."""
    url, boards = client.base_url, []
    for session_id in islice(cycle(watched), BOARDS):
        reader, writer = await asyncio.open_connection(url.host, url.port)
        head = (
            f"GET /api/sessions/{session_id}/events?stay=true&after={10**9} HTTP/1.1\r\nHost: {url.host}\r\n"
        )
        writer.write(f"{head}Authorization: Bearer {TOKEN}\r\n\r\n".encode())
        await reader.readuntil(b": open")
        boards.append((session_id, reader, writer))
    dice, times = random.Random(0), []
    await asyncio.sleep(0.5)
    for n in range(REPEATS):
        # So that changes fall anywhere between two of the server's looks.
        await asyncio.sleep(dice.uniform(0, 0.1))
        changed, started = dice.choice(watched), time.perf_counter()
        with app.engine.ledger.change(changed) as change:
            change.emit("note", None, f"<{n}>")
        async with asyncio.timeout(30):
            await asyncio.gather(
                *(r.readuntil(b"<%d>" % n) for watching, r, _ in boards if watching == changed)
            )
        times.append(time.perf_counter() - started)
    for _, _, writer in boards:
        writer.close()
    return times


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        session = fill(home := Path(folder))["research"]
        with serving(home) as client, App(settings_in(home)) as app:
            rows = [slowest("API requests", client, routes(session))]
            many = [summary.id for summary in app.board.sessions(BOARDS)]
            for work, watched in (
                (f"A change reaches all {BOARDS} open boards of its session", [session]),
                (f"A change reaches its board, with boards open on {BOARDS} sessions", many),
            ):
                times = asyncio.run(_reach(client, app, watched))
                measured = f"{p95(times):.0f} ms (p95), {max(times) * 1000:.0f} ms at worst"
                rows.append(Row(work, measured, "within 250 ms", max(times) < 0.25))
    return rows
