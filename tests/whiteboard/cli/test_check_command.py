import json

import pytest
from typer.testing import CliRunner

from benchmarks.figures import CASES
from whiteboard.cli.check import commands

PACKS = str(CASES / "packs.json")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("WHITEBOARD_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)

    def run(text, *flags, encoding="utf-8"):
        (tmp_path / "note.md").write_bytes(text.encode(encoding))
        return CliRunner().invoke(commands, ["note.md", "--data", "sample", *flags])

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_contradicted_figure_exits_1_with_its_offsets(run, encoding):
    text = "禾汀食品\r\n2024Q3营收33.21亿元，毛利率50.0%。"
    result = run(text, "--pack", PACKS, "--json", encoding=encoding)
    figures = json.loads(result.stdout)[0]["figures"]
    assert result.exit_code == 1
    assert [(text[each["start"] : each["end"]], each["status"]) for each in figures] == [
        ("33.21亿元", "verified"),
        ("50.0%", "contradicted"),
    ]


def test_a_stock_is_checked_as_of_its_cut_off(run):
    for day, status in (("2025-01-15", "verified"), ("2024-10-01", "unverified")):
        result = run("2024Q3营收10.68亿元", "--stock", "609901", "--as-of", day, "--json")
        assert (result.exit_code, json.loads(result.stdout)[0]["figures"][0]["status"]) == (0, status)


def test_an_empty_note_does_not_pass(run):
    assert run(" \n", "--pack", PACKS).exit_code == 2


def test_a_documents_figure_names_the_document(run, tmp_path):
    (tmp_path / "call.txt").write_text("在手订单21.5亿元。", encoding="utf-8")
    assert "call" in run("在手订单21.5亿元。", "--pack", PACKS, "--doc", "call.txt").stdout


@pytest.mark.parametrize(
    "flags", [(), ("--pack", "note.md"), ("--pack", "absent.json"), ("--pack", PACKS, "--stock", "1")]
)
def test_bad_input_exits_2(run, flags):
    assert run("[3]", *flags).exit_code == 2
