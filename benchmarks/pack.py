"""Building and rendering a pack, and finding one company in a whole market's statements."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.table import Row, median_seconds
from storage.market.folder import FolderSource
from storage.market.names import resolve
from storage.market.pack import build_pack
from storage.market.records import Cutoff
from storage.market.render import render
from storage.market.sources import DEMO_AS_OF, DEMO_CODE, SAMPLE

MARKET_ROWS = 250_000


def _whole_market(folder: Path) -> None:
    shutil.copytree(SAMPLE, folder)
    path = folder / "statements.csv"
    rows = [line for line in path.read_text(encoding="utf-8").splitlines() if line.startswith(DEMO_CODE)]
    with path.open("a", encoding="utf-8") as file:
        for code in range(MARKET_ROWS // len(rows)):
            file.writelines(f"{code:06}{row[6:]}\n" for row in rows)


def measure() -> list[Row]:
    cutoff = Cutoff(day=DEMO_AS_OF)
    sample = FolderSource(SAMPLE)
    company = resolve(sample, DEMO_CODE)
    history = sample.history(company, cutoff, print)
    pack = build_pack(history, cutoff)
    build = median_seconds(lambda: build_pack(history, cutoff), 21)
    draw = median_seconds(lambda: render(pack, "zh"), 21)
    size = len(render(pack, "zh"))
    with tempfile.TemporaryDirectory() as scratch:
        _whole_market(Path(scratch) / "market")
        market = FolderSource(Path(scratch) / "market")
        first = median_seconds(lambda: market.history(company, cutoff, print), 1)
        later = median_seconds(lambda: market.history(company, cutoff, print), 21)
    return [
        Row("Build a pack from loaded data", f"{build * 1000:.1f} ms", "under 50 ms", build < 0.05),
        Row("Render the core pack", f"{draw * 1000:.1f} ms"),
        Row("Size of the demo's core pack", f"{size:,} characters", "under 4,000", size < 4000),
        Row(f"Load a company from {MARKET_ROWS:,} statements", f"{first:.1f} s, then {later * 1000:.1f} ms"),
    ]
