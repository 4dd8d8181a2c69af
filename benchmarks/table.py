"""One line of the published table, and timing for the lines that need nothing more."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    measured: str
    target: str = ""
    # None where the line only informs.
    met: bool | None = None


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)
