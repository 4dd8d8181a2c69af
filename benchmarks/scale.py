"""Commands, pages and routes against themselves at a tenth of the size: of the desk, or of their input."""

import statistics
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.commands import command
from benchmarks.full_desk import AS_OF, SESSIONS, STORED, fill, serving
from benchmarks.pages import DATES, pages
from benchmarks.table import Row
from benchmarks.web import answer_times, routes, without_ids

READING = """
    sessions; show {research}; show {research}.ruling; report {research}; report {debate}
    report {research} --format html; report {research} --format docx -o {home}/report.docx
    pack 609901 --as-of {day}; check {home}/short.md --stock 609901 --as-of {day}
    analysts; memory show; memory inbox valuation; tickets; topics list; watch list; schedule status
    notify list; docs list; docs search 应收账款; tokens list; health
"""
WRITING = """
    research 609901 --as-of {day}; committee 609901 --as-of {day}; debate 609901 --as-of {day}
    ask {research} 应收账款为什么增长; memory compact; topics add 609902; watch add 609903; watch check; tick
"""
# With an input that grows too.
READERS = """
    check {home}/note.md --stock 609901 --as-of {day}; docs add {home}/note.md --date {day}
    data import {home}/bars.csv --to {home}/data --stock 600000 --name 甲 --kind general
"""


def _write_inputs(home: Path, size: int) -> None:
    sentence = "2024年前三季度营业收入为29.76亿元，第{}家经销商的回款正常。\n"
    (home / "short.md").write_text(sentence.format("一"), "utf-8")
    (home / "note.md").write_text("".join(map(sentence.format, range(size // 2))), "utf-8")
    days = (date(2025, 1, 1) - timedelta(days=n) for n in range(size))
    bars = (f"{day},{10 + day.day / 100}\n" for day in days if day.weekday() < 5)
    (home / "bars.csv").write_text("date,close\n" + "".join(bars), "utf-8")


def _times(size: int) -> dict[str, list[tuple[str, float]]]:
    """Each group's commands or paths, with their seconds."""
    with tempfile.TemporaryDirectory() as folder:
        opened = fill(home := Path(folder), size)
        _write_inputs(home, size)

        def run(lines: str, repeats: int) -> list[tuple[str, float]]:
            timed = []
            for line in filter(None, map(str.strip, lines.replace(";", "\n").splitlines())):
                words = line.format(home=home, day=AS_OF, **opened).split()
                seconds = [command(home, *words, WHITEBOARD_MODEL="rules")[0] for _ in range(repeats)]
                name = " ".join(word for word in words[:4] if folder not in word).split(" --as-of")[0]
                timed.append((name, statistics.median(seconds)))
            return timed

        reading = run(READING, 3)
        paths = [*routes(opened["research"]), "/metrics", *pages(home, opened, DATES * size // SESSIONS)]
        with serving(home) as client:
            web = [(path, statistics.median(each)) for path, each in answer_times(client, paths, 9).items()]
        return {"reading": reading, "web": web, "writing": run(WRITING + READERS, 1)}


def _growth(what: str, small: list[tuple[str, float]], large: list[tuple[str, float]]) -> Row:
    ratio, name = max((after / before, name) for (name, before), (_, after) in zip(small, large, strict=True))
    measured = f"{ratio:.1f} times as long, for `{without_ids(name)}`"
    return Row(f"Worst growth of {len(large)} {what} at ten times the size", measured, "10", ratio <= 10)


def measure() -> list[Row]:
    small, large = _times(SESSIONS // 10), _times(SESSIONS)
    name, seconds = max(large["reading"], key=lambda each: each[1])
    return [
        _growth("commands", small["reading"] + small["writing"], large["reading"] + large["writing"]),
        _growth("pages and routes", small["web"], large["web"]),
        Row(
            f"Slowest of {len(large['reading'])} read-only commands, {STORED}",
            f"{seconds:.2f} s for `{without_ids(name)}`",
            "under 1 s",
            seconds < 1,
        ),
    ]
