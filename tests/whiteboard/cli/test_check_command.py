import json

import pytest
from typer.testing import CliRunner

from benchmarks.figures import CASES
from tests.storage.library.files import pdf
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
    printed = run("在手订单21.5亿元。", "--pack", PACKS, "--doc", "call.txt").stdout
    assert "call" in printed
    assert "引自文档 1, 未核实 0" in printed


def test_a_note_saved_from_a_terminal_is_read(run):
    result = run("\x1b[1m2024Q3营收\x1b[32m12.44亿元\x1b[0m", "--pack", PACKS, "--json")
    assert [(each["start"], each["status"]) for each in json.loads(result.stdout)[0]["figures"]] == [
        (17, "verified")
    ]


def test_scanned_pages_are_reported_as_unchecked(run, tmp_path):
    (tmp_path / "broker.pdf").write_bytes(pdf("营收增长", "2"))
    assert "2 页中有 1 页" in run("营收增长", "broker.pdf", "--pack", PACKS).stderr


@pytest.mark.parametrize(
    "flags", [(), ("--pack", "note.md"), ("--pack", "absent.json"), ("--pack", PACKS, "--stock", "1")]
)
def test_bad_input_exits_2(run, flags):
    assert run("[3]", *flags).exit_code == 2
