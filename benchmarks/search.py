"""Search: recall on a small labelled set, and speed in a large library.

`python -m benchmarks.search [EMBEDDING-MODEL]` prints recall.
"""

import random
import statistics
import sys
import tempfile
import tomllib
from datetime import date, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path

from benchmarks.table import Row, median_seconds
from storage.library.library import Library
from storage.market.records import Cutoff
from whiteboard.app import App
from whiteboard.settings import Settings

CASES = tomllib.loads(Path(__file__).with_name("search_cases.toml").read_text("utf-8"))
CUTOFF = Cutoff(day=date(2025, 1, 1))
PASSAGES = 100_000
PER_DOCUMENT = 500


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as home, _app(Path(home), None) as app:
        return speed(app.library)


def _app(home: Path, embedder: str | None) -> App:
    return App(Settings(home=home, embedding_model=embedder, database_url=None, archive_url=None))


def recall(library: Library, method: str) -> list[Row]:
    cases = CASES["cases"]
    ids = [
        library.add_text("青岚机电：公告", case[0], "announcement", date(2024, 5, 6), []) for case in cases
    ]
    rows = []
    for column, kind in ((1, "shared words"), (2, "other words")):
        found = sum(
            id_ in [passage.document_id for passage in library.search(case[column], CUTOFF)]
            for id_, case in zip(ids, cases, strict=True)
        )
        rows.append(Row(f"Search recall at 4, questions in {kind}, {method}", f"{found} of {len(cases)}"))
    empty = [not library.search(question, CUTOFF) for question in CASES["unanswerable"]]
    return [
        *rows,
        Row(f"Unanswerable questions that find nothing, {method}", f"{sum(empty)} of {len(empty)}"),
    ]


def speed(library: Library) -> list[Row]:
    """Synthetic passages: the labelled set's words among made-up ones, at Zipf's frequencies."""
    chance = random.Random(1)
    real = [case[0][at : at + 2] for case in CASES["cases"] for at in range(0, len(case[0]) - 2, 2)]
    letters = sorted(set("".join(real)))
    words = list(dict.fromkeys([*real, *("".join(chance.choices(letters, k=2)) for _ in range(3000))]))
    chance.shuffle(words)
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(PASSAGES // PER_DOCUMENT):
        # Two such paragraphs do not fit one passage.
        paragraphs = ("".join(chance.choices(words, cum_weights=weights, k=101)) for _ in range(PER_DOCUMENT))
        day = date(2024, 6, 1) + timedelta(days=number * 2 - 100)
        library.add_text("年度报告", "\n\n".join(paragraphs), "announcement", day, [f"{number % 50:06}"])
    size = sum(entry.passages for entry in library.list(PASSAGES))
    questions = [case[1] for case in CASES["cases"]]
    rows = []
    for scope, codes in (("one company", ["000007"]), ("all companies", [])):
        times = [
            median_seconds(partial(library.search, question, CUTOFF, codes), 1) for question in questions
        ]
        measured = f"median {statistics.median(times) * 1000:.0f} ms, slowest {max(times) * 1000:.0f} ms"
        rows.append(Row(f"Keyword search in {size:,} passages, {scope}", measured))
    return rows


if __name__ == "__main__":
    for embedder in (None, *sys.argv[1:]):
        with tempfile.TemporaryDirectory() as home, _app(Path(home), embedder) as app:
            rows = recall(app.library, embedder or "keywords")
            # The library falls back to keywords, which must not be reported as the model's result.
            if embedder and app.library.embed_missing():
                sys.exit(f"{embedder} failed during the measurement")
        for row in rows:
            print(row.work, row.measured, sep=": ")
