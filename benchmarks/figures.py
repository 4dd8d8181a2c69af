"""How often the figure checker is right, and how fast it is.

`python -m benchmarks.figures` prints the rates. Given files, it counts the figures that it can read
in their JSON lines of {"text": …}.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agents.evidence.check import check
from agents.evidence.claims import read_claims
from agents.evidence.readings import metric_names
from agents.evidence.tokens import Scanner, fold
from benchmarks.table import Row, median_seconds
from whiteboard.operations.check import read_packs

CASES = Path(__file__).parent.parent / "tests" / "cases"


def _lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def outcomes(name: str) -> Iterator[tuple[str, str]]:
    """Each labelled figure's label, and the status of the figure that overlaps it."""
    packs = {pack.code: pack for pack in read_packs(CASES / "packs.json")}
    for case in _lines(CASES / name):
        figures, end = check(case["text"], [packs[case["pack"]]]).figures, 0
        for labelled in case["figures"]:
            start = labelled.get("start") or case["text"].index(labelled["span"], end)
            end = start + len(labelled["span"])
            found = (figure.status for figure in figures if figure.start < end and figure.end > start)
            yield labelled["label"], next(found, "unread")


def rates(name: str) -> list[Row]:
    counts = Counter(outcomes(name))
    rows = []
    for work, label, status, low, high in (
        ("wrong figures verified", "unsupported", "verified", 0, 0.01),
        ("right figures verified", "supported", "verified", 0.9, 1),
        ("right figures contradicted", "supported", "contradicted", 0, 0.02),
    ):
        total = sum(count for (each, _), count in counts.items() if each == label)
        if not total:
            continue
        share = counts[label, status] / total
        target = f"at least {low:.0%}" if low else f"at most {high:.0%}"
        rows.append(
            Row(
                f"Figures in {name}: {work}",
                f"{counts[label, status]}/{total} ({share:.1%})",
                target,
                low <= share <= high,
            )
        )
    return rows


def readable(path: Path) -> Row:
    texts = [case["text"] for case in _lines(path)]
    claims = [claim for text in texts for claim in read_claims(Scanner(fold(text), {}), text)]
    facts = [claim for claim in claims if not claim.stance and claim.metric != "view"]
    named = [claim for claim in facts if set(metric_names(claim)) - {"other"}]
    dated = sum(claim.when is not None for claim in named)
    return Row(
        path.name,
        f"{len(claims)} figures, {len(facts)} factual, {len(named)} with metric, {dated} with period too",
    )


def measure() -> list[Row]:
    packs = read_packs(CASES / "packs.json")[:1]
    notes = "\n\n".join(
        case["text"] for case in _lines(CASES / "figures.jsonl") if case["pack"] == packs[0].code
    )
    note = (notes * 5)[:5000]
    count = len(check(note, packs).figures)
    short = median_seconds(lambda: check(note, packs), 15)
    long = median_seconds(lambda: check(note * 10, packs))
    return [
        Row(
            f"Check 5,000 characters with {count} figures",
            f"{short * 1000:.1f} ms",
            "under 30 ms",
            short < 0.03,
        ),
        Row("Check ten times the text", f"{long / short:.1f} times as long", "about 10", long / short < 13),
    ]


if __name__ == "__main__":
    labelled = (row for name in ("held_out", "awkward", "figures", "tuned") for row in rates(f"{name}.jsonl"))
    for row in [readable(Path(name)) for name in sys.argv[1:]] or labelled:
        print(row.work, row.measured, sep=": ")
