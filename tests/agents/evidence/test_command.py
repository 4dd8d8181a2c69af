import json

import pytest
from typer.testing import CliRunner

from benchmarks.figures import CASES
from whiteboard.cli.main import cli


@pytest.mark.parametrize(
    ("name", "stated", "published"),
    [
        ("纪要2024-11-01.md", "", "2024-11-01"),
        ("纪要2025-03-01.md", "", None),
        ("纪要.md", "@2025-03-01", None),
        ("纪要2025-03-01.md", "@2024-11-01", "2024-11-01"),
    ],
)
def test_a_document_later_than_the_cut_off_stays_out(name, stated, published, tmp_path):
    note, pack = tmp_path / "note.md", tmp_path / "pack.json"
    for path in (note, tmp_path / name):
        path.write_text("在手订单21.5亿元。", "utf-8")
    pack.write_text(json.dumps(json.loads((CASES / "packs.json").read_bytes())[0]))
    result = CliRunner().invoke(
        cli,
        ["check", str(note), "--pack", str(pack), "--doc", f"{tmp_path / name}{stated}", "--json"],
        env={"WHITEBOARD_HOME": str(tmp_path / "home"), "WHITEBOARD_DATA": "sample"},
    )
    (figure,) = json.loads(result.stdout)[0]["figures"]
    assert (figure["citation"] or {}).get("published") == published
    assert ("2025-03-01" in result.stderr) == (published is None)
