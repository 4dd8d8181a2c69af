import csv
import os
import shutil
from dataclasses import replace
from datetime import date

import pytest

from storage.market.exporting import export_histories
from storage.market.folder import FolderSource
from storage.market.pack import build_pack
from storage.market.records import Cutoff, Notice
from storage.market.source import Reading
from storage.market.sources import DEMO_AS_OF, DEMO_CODE, SAMPLE


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def bring(run, tmp_path, folder):
    def invoke(text, *flags, name="600001.csv", code=0):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return run(
            "data", "import", tmp_path / name, "--to", folder, "--lang", "en", *flags, code=code
        ).output

    return invoke


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_pack_prints_text_or_json_and_refuses_bad_input(run):
    assert "应收账款" in run("pack", "示例", "--as-of", DEMO_AS_OF).stdout
    assert run("pack", DEMO_CODE, "--as-of", DEMO_AS_OF, "--json")["name"] == "示例精工"
    run("pack", "123456", code=2)
    run("pack", DEMO_CODE, "--data", "no-such-folder", code=2)
    run("pack", DEMO_CODE, "--as-of", "2010-01-04", code=1)


def test_vendors_exports_are_imported_in_base_units(run, market, folder):
    exports = market / "exports"
    files = [path for path in sorted(exports.iterdir()) if "tonghuashun" not in path.name]
    run("data", "import", *files, "--to", folder)
    pack = run("pack", "300027", "--data", folder, "--as-of", "2018-04-30", "--json")
    facts = {fact["id"]: fact for fact in pack["facts"]}
    assert facts["net_profit@2017FY"]["value"] == 828_283_901.48
    assert facts["finance_expense@2017FY"]["value"] == 290_107_900.42
    assert facts["receivables@2017-12-31"]["assumed"]
    first = table(folder / "bars/000001.csv")[0]
    assert (first["close"], first["volume"], first["amount"]) == ("16.02", "286043643", "4565387846")
    assert {row["close"] for row in table(folder / "bars/601003.csv")} == {""}
    refusal = run("data", "import", exports / "tonghuashun_Table.xls", "--to", folder, "--lang", "en", code=2)
    assert "neither bars nor statements" in refusal.output


def test_adjusted_prices_are_caught_even_without_their_label(bring, market, folder):
    text = (market / "exports/tongdaxin_SH#601003.txt").read_text(encoding="gbk").split("\n", 1)[1]
    assert "left out" in bring(text, name="601003.txt")
    assert {row["close"] for row in table(folder / "bars/601003.csv")} == {""}


def test_a_price_ten_times_the_average_is_adjusted_unless_the_operator_insists(bring, folder):
    text = "日期,收盘,成交量,成交额\n2024-03-01,200,1000,20000\n"
    bring(text)
    assert table(folder / "bars/600001.csv")[0]["close"] == ""
    bring(text, "--unadjusted")
    assert table(folder / "bars/600001.csv")[0]["close"] == "200"


def test_lots_and_fractions_are_recognised_from_the_prices(bring, folder):
    bring("日期,收盘,成交量,成交额,涨跌幅\n2024-03-01,20,10,20000,0\n2024-03-04,21,10,21000,0.05\n")
    last = table(folder / "bars/600001.csv")[-1]
    assert (last["volume"], last["pct_change"]) == ("1000", "5")


def test_an_import_keeps_what_the_folder_holds(bring, folder):
    (folder / "bars").mkdir(parents=True)
    (folder / "bars/600001.csv").write_text("date,close,memo\n2024-03-04,21,mine\n")
    text = "date,close,pb\n2024-03-01,20,2\n2024-03-04,99,3\n"
    assert "1 values differ" in bring(text)
    rows = [(row["close"], row["memo"], row["pb"]) for row in table(folder / "bars/600001.csv")]
    assert rows == [("20", "", "2"), ("21", "mine", "3")]
    bring(text, "--replace")
    assert table(folder / "bars/600001.csv")[1]["close"] == "99"


def test_a_real_publication_date_replaces_an_assumed_one_and_never_the_reverse(bring, folder):
    bring("报告期,营业收入\n2023-12-31,5亿\n")
    bring("报告期,公告日期,存货\n2023-12-31,2024-03-20,1亿\n")
    bring("报告期,商誉\n2023-12-31,2亿\n")
    (row,) = table(folder / "statements.csv")
    assert (row["published"], row["assumed"]) == ("2024-03-20", "")
    assert (row["revenue"], row["inventory"], row["goodwill"]) == ("500000000", "100000000", "200000000")


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("date,close\n2024-03-01,5\n", "prices.csv", "--stock"),
        ("date,close\n2024-03-01,5\n", "SH#000300.txt", "index"),
        ("date,close\n2024-03-01,5\n", "600001_qfq.csv", "adjusted"),
        ("600001 某某 周线\ndate,close\n2024-03-01,5\n", "a.csv", "daily"),
        ("date,close\n", "600001.csv", "no data"),
        ("报告期,营业收入\n2023-03-31,5亿\n2023-06-30,4亿\n", "600001.csv", "single quarters"),
        ("报告期,营业收入\n2023-03-31,387.56\n", "600001.csv", "too small"),
        ("报告期,公告日期,营业收入\n2023-03-31,2023-03-01,5亿\n", "600001.csv", "not after"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(bring, folder, text, name, cause):
    assert cause in bring(text, name=name, code=2)
    assert not list(folder.rglob("*.csv"))


def test_one_bad_file_leaves_the_folder_untouched(run, tmp_path, folder):
    shutil.copytree(SAMPLE, folder)
    (tmp_path / "600001.csv").write_text("date,close\n2024-03-01,5\n")
    (tmp_path / "600002.csv").write_text("date,close\n2024-03-01,five\n")
    run("data", "import", tmp_path / "600001.csv", tmp_path / "600002.csv", "--data", folder, code=2)
    assert (folder / "companies.csv").read_bytes() == (SAMPLE / "companies.csv").read_bytes()
    assert not (folder / "bars/600001.csv").exists()


def test_an_export_gives_the_same_pack_and_can_be_repeated(run, folder):
    run("data", "export", DEMO_CODE, "虚构银行", "--to", folder)
    again = run("data", "export", DEMO_CODE, "--to", folder, "--json")
    assert set(again["values"]) == {"same"}
    for stock in (DEMO_CODE, "虚构银行"):
        command = ("pack", stock, "--as-of", DEMO_AS_OF, "--json")
        assert run(*command, "--data", folder) == run(*command)


def test_an_export_keeps_sources_and_text_and_holds_no_formula(folder):
    sample, cutoff = FolderSource(SAMPLE), Cutoff(day=DEMO_AS_OF)
    history = sample.history(sample.companies()[0], cutoff, print)
    notices = [
        Notice(published=DEMO_AS_OF, title=t, body='一行\n"二",行') for t in ("=1+1", "'=2", "-3", "@x")
    ]
    history = replace(
        history,
        statements=[
            replace(statement, values={metric: statement.values[metric]}, source=f"vendor {metric}")
            for statement in history.statements
            for metric in ("revenue", "inventory")
        ],
        announcements=notices,
        news=notices,
        readings=[Reading("pmi", "2024-12-31", 50.1, date(2025, 1, 5), "vendor")],
    )
    export_histories([history], "test", folder, replace=False)
    assert {row["title"][0] for row in table(folder / "announcements.csv")} == {"'"}
    copy = FolderSource(folder)
    assert build_pack(copy.history(copy.companies()[0], cutoff, print), cutoff) == build_pack(history, cutoff)


def test_a_file_whose_name_is_not_utf8_is_read(run, tmp_path, folder):
    stem = os.fsdecode("日线".encode("gbk"))
    bars, note = tmp_path / f"{stem}.csv", tmp_path / f"{stem}.txt"
    bars.write_text("date,close\n2024-01-02,\x1b[31m10.5\x1b[0m\n", "utf-8")
    note.write_text("在手订单21.5亿元。", "utf-8")
    run("data", "import", bars, "--to", folder, "--stock", "600001", "--json")
    assert table(folder / "bars" / "600001.csv")[0]["close"] == "10.5"
    (checked,) = run("check", note, "--stock", DEMO_CODE, "--doc", note, "--json")
    assert checked["figures"][0]["citation"]["title"]
