from datetime import date
from pathlib import Path

import pytest

from storage.clock import today
from storage.market.records import Cutoff
from tests.storage.library.files import pdf
from whiteboard.app import App
from whiteboard.operations.library import AfterCutoff, Upload, pin
from whiteboard.settings import load

PLEDGE = "控股股东质押了六成股份。"
CUTOFF = Cutoff(day=date(2024, 5, 6))


@pytest.fixture
def app():
    with App(load()) as app:
        yield app


@pytest.fixture
def note(tmp_path):
    def write(name="note.txt", text=PLEDGE):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def test_a_document_is_added_found_on_its_page_listed_and_removed(run, tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf("目录", "", PLEDGE))
    (added,) = run("docs", "add", tmp_path / "a.pdf", "--date", "2024/5/6", "--stock", "sh600001", "--json")
    assert (added["published"], added["codes"], len(added["notes"])) == ("2024-05-06", ["600001"], 1)
    assert "第 3 页" in run("docs", "search", "股东", "质押").stdout
    assert run("docs", "search", "质押", "--as-of", "2024-05-05", "--json") == []
    assert added["id"] in run("docs", "list").stdout
    assert run("docs", "list", "--page", "2", "--json") == []
    run("docs", "remove", added["id"])
    run("docs", "remove", added["id"], code=2)


def test_one_bad_file_or_date_adds_nothing(run, note):
    run("docs", "add", note(), "missing.txt", code=2)
    for day in ("05/06/2024", "2999-01-01"):
        run("docs", "add", note(), "--date", day, code=2)
    assert run("docs", "list", "--json") == []


def test_a_stated_date_wins_and_otherwise_the_later_of_name_and_dateline(run, note):
    path = note("纪要_20240102.txt", f"日期：2024-03-04\n{PLEDGE}")
    assert run("docs", "add", path, "--json")[0]["published"] == "2024-03-04"
    assert run("docs", "add", f"{path}@2024-02-03", "--json")[0]["published"] == "2024-02-03"
    assert len(run("docs", "list", "--json")) == 1


def test_a_pinned_document_after_the_cutoff_stays_out(app, note):
    for file in (note("2024-05-07.txt"), Path(f"{note()}@2024-05-07"), Upload("a.md", b"text", "2024-05-07")):
        with pytest.raises(AfterCutoff, match="2024-05-07"):
            pin(app, file, CUTOFF, [], [])
    assert app.library.list() == []


def test_renaming_a_later_document_does_not_let_it_in(app, note, run):
    run("docs", "add", note(), "--date", "2024-05-07")
    with pytest.raises(AfterCutoff):
        pin(app, note("copy.txt"), CUTOFF, [], [])


def test_an_undated_pin_is_labelled_and_never_found_from_the_past(app, note):
    (passage,) = app.library.read(pin(app, note(), CUTOFF, ["600001"], []), CUTOFF)
    assert (passage.text, passage.undated, passage.published) == (PLEDGE, True, CUTOFF.day)
    assert "undated" in passage.title
    assert app.library.search("质押", CUTOFF) == []
    assert app.library.search("质押", Cutoff(day=today()))[0].undated


def test_pinning_a_partly_scanned_file_warns(app):
    warnings = []
    pin(app, Upload("纪要.pdf", pdf(PLEDGE, "", "3")), CUTOFF, [], warnings)
    assert "2 of 3 pages" in warnings[0].en
