"""What one research session costs: calls in series, and prompt characters that no provider has cached."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.table import Row
from tests.scripted import MODEL, Scripted
from tests.talkative import Talkative

MOST_IN_SERIES = 5
MOST_UNSHARED = 43_000


def session(lang: str) -> Scripted:
    """The dearest session there can be without a repair: every reply is as long as its schema allows."""
    market = os.environ.get("WHITEBOARD_TEST_DATA")
    stock, data = ("600519", str(Path(market) / "real")) if market else ("609901", "sample")
    command = [
        sys.executable,
        "-m",
        "whiteboard",
        "research",
        stock,
        "--as-of",
        "2025-01-15",
        "--max-depth",
        "1",
    ]
    with Scripted(Talkative(), delay=1.0) as server, tempfile.TemporaryDirectory() as home:
        own = {name: value for name, value in os.environ.items() if not name.startswith("WHITEBOARD_")}
        subprocess.run(
            [*command, "--data", data, "--model", MODEL, "--lang", lang],
            env=own | server.env | {"WHITEBOARD_HOME": home},
            check=True,
            capture_output=True,
        )
    return server


def measure() -> list[Row]:
    chinese, english = session("zh"), session("en")
    series, unshared = chinese.calls_in_series(), chinese.unshared_chars()
    sent = sum(len(request.prompt) for request in chinese.requests)
    return [
        Row(
            "Research: model calls in series",
            f"{series} of {len(chinese.requests)}",
            f"≤ {MOST_IN_SERIES}",
            series <= MOST_IN_SERIES,
        ),
        Row(
            "Research: prompt characters outside a prefix already sent, longest replies",
            f"{unshared:,} of {sent:,}",
            f"< {MOST_UNSHARED:,}",
            unshared < MOST_UNSHARED,
        ),
        Row("The same in English", f"{english.unshared_chars():,}"),
    ]
