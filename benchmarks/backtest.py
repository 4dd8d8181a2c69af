"""A backtest with the rules model: its time and memory, and how both grow with ten times the samples."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.table import Row

DATES = "2020-06-30,2021-06-30,2022-06-30,2022-12-30"


class Run(NamedTuple):
    samples: int
    seconds: float
    megabytes: float


def _run(codes: list[str], dates: str, data: Path) -> Run:
    with tempfile.TemporaryDirectory() as home:
        (stocks := Path(home) / "stocks.txt").write_text("\n".join(codes), encoding="utf-8")
        command = [sys.executable, "-m", "whiteboard", "backtest", "--stocks", str(stocks), "--dates", dates]
        command += ["--model", "rules", "--data", str(data), "-o", home]
        outside = {name: value for name, value in os.environ.items() if not name.startswith("WHITEBOARD_")}
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            env=outside | {"WHITEBOARD_HOME": home},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        samples = len(json.loads((Path(home) / "result.json").read_bytes())["samples"])
    return Run(samples, seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def measure() -> list[Row]:
    if not (folder := os.environ.get("WHITEBOARD_TEST_DATA")):
        return [Row("Backtest with the rules model", "not run: WHITEBOARD_TEST_DATA is unset")]
    codes, data = (Path(folder) / "universe.txt").read_text(encoding="utf-8").split(), Path(folder) / "real"
    tenth, whole = _run(codes[::10], DATES, data), _run(codes, DATES, data)
    size, slower = whole.samples / tenth.samples, whole.seconds / tenth.seconds
    return [
        Row(
            f"Backtest of {whole.samples} samples with the rules model",
            f"{whole.seconds:.0f} s, {whole.megabytes:.0f} MB",
            "under 60 s and 400 MB",
            whole.seconds < 60 and whole.megabytes < 400,
        ),
        Row(
            f"Backtest of {size:.1f} times the samples ({tenth.samples} to {whole.samples})",
            f"{slower:.1f} times as long",
            f"at most {1.2 * size:.1f} times",
            slower <= 1.2 * size,
        ),
    ]
