"""Whole commands as an operator runs them, on an installed product with a new home."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row

WHITEBOARD = Path(sys.executable).with_name("whiteboard")


def command(home: Path | str, *arguments: object, **variables: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("WHITEBOARD_", "PYTHON"))}
    environment = plain | {"WHITEBOARD_HOME": str(home), "WHITEBOARD_DATA": "sample"} | variables
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([WHITEBOARD, *map(str, arguments)], env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    # Linux counts kilobytes, and macOS bytes.
    return time.perf_counter() - started, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def fresh(*arguments: str) -> tuple[float, float]:
    runs = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as home:
            runs.append(command(home, *arguments))
    return statistics.median(seconds for seconds, _ in runs), max(size for _, size in runs)


def measure() -> list[Row]:
    (helped, _), (seconds, size) = fresh("--help"), fresh("demo")
    return [
        Row("`--help`", f"{helped:.2f} s", "under 0.3 s", helped < 0.3),
        Row(
            "`demo`, first run",
            f"{seconds:.2f} s, {size:.0f} MB",
            "under 2 s and 150 MB",
            seconds < 2 and size < 150,
        ),
    ]
