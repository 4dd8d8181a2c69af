import csv
import gzip
import json
import re
import shutil
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from storage.errors import BadInput
from storage.market.sources import SAMPLE
from tests.scripted import MODEL, Scripted
from whiteboard.cli.main import cli
from whiteboard.operations.backtest import read_dates


@pytest.fixture
def backtest(tmp_path):
    def command(stocks, dates, model="rules"):
        (tmp_path / "stocks.txt").write_text(stocks, encoding="utf-8")
        return "backtest", "--stocks", str(tmp_path / "stocks.txt"), "--dates", dates, "--model", model

    return command


@pytest.fixture
def server(monkeypatch):
    with Scripted() as server:
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        yield server


def column(path, name):
    data = path.read_bytes() if path.exists() else gzip.decompress(path.with_suffix(".csv.gz").read_bytes())
    return {row["date"]: row[name] for row in csv.DictReader(data.decode().splitlines())}


def test_three_real_returns_agree_with_plain_arithmetic(run, backtest, market):
    real = market / "real"
    command = backtest("600519\n000001\n000338", "2020-06-30,2023-06-01")
    samples = run(*command, "--data", real, "--json")["result"]["samples"]
    index = column(real / "benchmark.csv", "close")
    days = [day for day in index if day > "2020-06-30"][:61]
    for sample in samples[::2]:
        moves = column(real / "bars" / f"{sample['code']}.csv", "pct_change")
        worth = Decimal(1)
        for day in days[1:]:
            worth *= 1 + Decimal(moves.get(day, "0")) / 100
        assert sample["return"] == pytest.approx(float(worth - 1), abs=1e-12)
        assert sample["benchmark_return"] == pytest.approx(float(index[days[-1]]) / float(index[days[0]]) - 1)
    # 600519 paid no dividend in those days, so its closes are a second witness.
    closes = column(real / "bars" / "600519.csv", "close")
    assert samples[0]["return"] == pytest.approx(
        float(closes[days[-1]]) / float(closes[days[0]]) - 1, abs=1e-4
    )
    assert (samples[1]["status"], samples[1]["return"]) == ("no_pct_change", None)


def test_every_sample_is_accounted_for_and_the_files_are_written(run, backtest, tmp_path):
    out = tmp_path / "out"
    session = run(*backtest("609901", "2015-01-05,2024-06-28,2025-03-28"), "-o", out, "--json")
    result = session["result"]
    assert [sample["status"] for sample in result["samples"]] == ["no_data", "scored", "too_recent"]
    assert (session["status"], session["usage"]["calls"]) == ("completed", 14)
    assert "证明不了任何事" in result["conclusion"]
    assert json.loads((out / "result.json").read_bytes()) == result
    with (out / "samples.csv").open(encoding="utf-8-sig") as file:
        assert [row["return"] for row in csv.DictReader(file)] == [
            "",
            str(result["samples"][1]["return"]),
            "",
        ]
    assert b"Plotly.react" in (out / "charts.html").read_bytes()
    run("report", session["id"], "-o", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (out / "samples.csv").read_bytes()
    assert run("tickets", "--json") == []


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_no_prompt_holds_the_real_name_code_or_year(run, backtest, server, lang):
    run(*backtest("609901", "2024-11-29", MODEL), "--lang", lang)
    assert sorted(r.kind for r in server.requests) == ["bear"] * 3 + ["bull"] * 3 + ["judge", "single"]
    for request in server.requests:
        assert not re.search(r"示例精工|609901|(?<![\d.])202\d(?![\d.])", request.prompt)
        assert "2036-11-29" in request.prompt
        assert not request.body.get("stream")


def test_later_prices_change_the_score_and_no_prompt(run, backtest, server, tmp_path):
    shutil.copytree(SAMPLE, folder := tmp_path / "data")
    with (bars := folder / "bars" / "609901.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    with bars.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(
            r | {"pct_change": "1", "pe_ttm": "5"} if r["date"] > "2024-06-28" else r for r in rows
        )
    command, prompts, returns = backtest("609901", "2024-06-28", MODEL), [], []
    for data in ("sample", folder):
        server.requests.clear()
        returns += [run(*command, "--no-mask", "--data", data, "--json")["result"]["samples"][0]["return"]]
        prompts.append(sorted(request.prompt for request in server.requests))
    assert prompts[0] == prompts[1]
    assert "示例精工" in prompts[0][0]
    assert returns[0] != returns[1] == pytest.approx(1.01**60 - 1)


def test_an_unreadable_verdict_is_counted_and_a_retry_asks_only_for_it(run, backtest, server):
    def reply(request):
        if request.kind == "single":
            return request.filled(stance="bearish")
        return "买入？卖出？" if request.kind == "judge" and "2036-06-28" in request.prompt[:60] else None

    server.reply = reply
    session = run(*backtest("609901", "2024-03-29,2024-06-28", MODEL), "--json", code=1)
    rows = [(s["status"], s["stance"], s["single_stance"]) for s in session["result"]["samples"]]
    assert rows == [("scored", "bullish", "bearish"), ("failed", None, None)]

    server.reply = None
    server.requests.clear()
    assert run("retry", session["id"], "--json")["result"]["counts"]["scored"] == 2
    assert [request.kind for request in server.requests] == ["judge"]


def test_a_paid_model_is_priced_and_asked_about_first(run, backtest, server, monkeypatch):
    monkeypatch.setenv("WHITEBOARD_MODEL_OPTIONS", json.dumps({MODEL: {"input_cost_per_token": 1e-6}}))
    monkeypatch.setattr("typer.testing._NamedTextIOWrapper.isatty", lambda self: self.name == "<stdin>")
    dates = ",".join(f"2024-{month:02}-15" for month in range(1, 11))
    result = CliRunner().invoke(cli, [*backtest("609901 609902", dates, MODEL), "--lang", "en"], input="n\n")
    assert "160 calls, about 796,000 tokens, cost about $0.7960" in result.stderr
    assert "The limit is 1,592,000 tokens" in result.stderr
    assert (result.exit_code, server.requests, run("sessions", "--json")) == (1, [], [])


@pytest.mark.parametrize(
    "text",
    [
        "2021-12-31,2021-06-30,",
        "20210630 20211231",
        "2021/6/30；2021年12月31日、2021.06.30",
        "Jun 30, 2021, 31/12/2021",
    ],
)
def test_dates_are_read_as_people_write_them(text):
    assert list(map(str, read_dates(text))) == ["2021-06-30", "2021-12-31"]


@pytest.mark.parametrize("text", ["", "2021-02-30", "2021-06-30,2999-01-01", "01/02/2021", "2021-06"])
def test_a_wrong_or_ambiguous_date_is_refused(text):
    with pytest.raises(BadInput):
        read_dates(text)


@given(
    st.lists(st.dates(date(1991, 1, 1), date(2024, 12, 31)), min_size=1, max_size=4), st.sampled_from(", ，;")
)
def test_dates_come_back_sorted_and_once_each(days, separator):
    assert read_dates(separator.join(map(str, days))) == sorted(set(days))
