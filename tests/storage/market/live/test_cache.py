"""What is fetched again, what is not, and how often a host is asked."""

import os
import subprocess
import sys
import threading
from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.market.live import hosts, readings
from storage.market.live.bars import CALENDAR, valuation_feed
from storage.market.live.feed import Copy, Window
from storage.market.live.fetcher import Fetcher
from storage.market.live.source import LiveSource
from storage.market.records import Company, Cutoff
from tests.storage.market.live.vendors import NOW, PUBLISHED, bar, filing, reports, serve_reports, weekdays

CNINFO = "stock_zh_a_disclosure_report_cninfo"
INCOME = "stock_profit_sheet_by_report_em"


def test_a_history_is_fetched_once_and_sliced_for_past_cut_offs(history, vendors, present):
    history("2024-04-02")
    vendors.calls()
    present.now += timedelta(days=90)
    assert history("2024-08-09").bars[-1].date == date(2024, 8, 9)
    assert history("2024-04-02").bars[-1].date == date(2024, 4, 2)
    assert vendors.functions() == []
    history("2023-06-30")
    assert [
        (call["function"], call["args"]["start_date"]) for call in vendors.calls() if "cninfo" in str(call)
    ] == [(CNINFO, "20220101")]


def test_a_copy_made_during_a_day_does_not_cover_that_day(history, vendors, present):
    present.now = NOW.replace(hour=11)
    vendors.serve("stock_zh_a_daily", [bar(day, 19.0) for day in weekdays()])
    history()
    present.now += timedelta(days=3)
    vendors.serve("stock_zh_a_daily", [bar(day) for day in weekdays()])
    vendors.serve(CNINFO, [filing("2024-04-03", "年度报告"), filing("2024-11-05", "午后公告", 2)])
    found = history("2024-11-05")
    assert (found.bars[-1].date, found.bars[-1].close) == (date(2024, 11, 5), 20)
    assert found.announcements[-1].title == "午后公告"


def test_the_present_refreshes_cheaply_and_takes_tonights_filing(history, vendors):
    history()
    vendors.calls()
    history()
    calls = vendors.calls()
    again = {call["function"] for call in calls}
    assert {"stock_zh_a_daily", CNINFO} <= again
    assert not any("sheet" in name or "macro" in name or "info_" in name for name in again)
    assert [c["args"]["start_date"] for c in calls if "index" in c["function"]] == ["20241104"]

    serve_reports(vendors, PUBLISHED | {"2024-09-30": "2024-11-06"})
    vendors.serve(CNINFO, [filing("2024-04-03", "年度报告"), filing("2024-11-06", "第三季度报告", 2)])
    found = history()
    assert [s.published for s in found.statements if "revenue" in s.values][-1] == date(2024, 11, 6)
    assert [notice.title for notice in found.announcements] == ["年度报告", "第三季度报告"]


def test_every_version_of_a_restated_figure_is_kept(history, vendors, present, tmp_path):
    history()
    present.now += timedelta(days=8)
    vendors.serve(INCOME, reports(PUBLISHED, NETPROFIT=1.0))
    assert {s.values["total_net_profit"] for s in history().statements if INCOME in s.source} == {1.0}
    versions = Counter(path.parents[1].name for path in tmp_path.glob("cache/akshare/versions/*/*/*"))
    assert (versions[INCOME], versions["stock_balance_sheet_by_report_em"]) == (2, 1)


def test_a_failure_is_unavailable_and_is_not_remembered(history, vendors):
    vendors.serve(CNINFO, error="'NoneType' object is not subscriptable")
    assert "TypeError" in history("2024-05-06").unavailable["announcements"].en
    vendors.serve(CNINFO, [filing("2024-04-03", "年度报告")])
    found = history("2024-05-06")
    assert (len(found.announcements), "announcements" in found.unavailable) == (1, False)


def test_a_failed_refresh_keeps_the_old_copy_and_says_so(history, vendors):
    history()
    vendors.drop(CNINFO)
    found = history()
    assert len(found.announcements) == 1
    assert "fetched at 2024-11-05 20:00" in found.unavailable["announcements"].en


def test_the_last_saved_lists_serve_when_the_exchanges_do_not(live, vendors, present, tmp_path):
    companies = live.companies()
    present.now += timedelta(days=30)
    vendors.reset()
    assert LiveSource(tmp_path / "cache").companies() == companies


def test_a_damaged_copy_is_fetched_again(history, tmp_path):
    before = history("2024-05-06")
    for index, path in enumerate(tmp_path.glob("cache/**/*.gz")):
        path.write_bytes(path.read_bytes()[:30] if index % 2 else b"")
    assert history("2024-05-06") == before


def test_two_workers_fetch_a_stock_once_and_neither_loads_pandas(vendors, tmp_path):
    script = """
import sys, types, time
from datetime import date
from pathlib import Path
from storage.market.live import hosts
from storage.market.live.source import LiveSource
from storage.market.records import Company, Cutoff
hosts.time = types.SimpleNamespace(time=time.time, sleep=lambda seconds: None)
live = LiveSource(Path(sys.argv[1]))
found = live.history(Company(code="600519", name=""), Cutoff(day=date(2024, 5, 6)), str)
assert found.bars and found.statements and not {"pandas", "numpy", "akshare"} & set(sys.modules)
"""
    workers = [subprocess.Popen([sys.executable, "-c", script, tmp_path], env=os.environ) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    calls = Counter((call["function"], str(call["args"])) for call in vendors.calls())
    assert len(calls) > 20
    assert set(calls.values()) == {1}


def test_progress_comes_in_the_callers_thread_and_can_stop_the_fetching(live, vendors):
    live.companies()
    vendors.calls()
    vendors.serve("tool_trade_date_hist_sina", error="slow", wait=0.2)

    def progress(text):
        raise InterruptedError(threading.current_thread().name, text.en)

    with pytest.raises(InterruptedError, match=r"MainThread.*Fetching"):
        live.history(Company(code="600519", name=""), Cutoff(day=date(2024, 5, 6)), progress)
    assert "macro_china_lpr" not in vendors.functions()


def test_a_host_is_spaced_and_others_do_not_wait_for_it(fetcher, present):
    other_process = Fetcher(fetcher.cache, hosts.Hosts(fetcher.cache), fetcher.child)
    with fetcher.hosts.turn(hosts.EASTMONEY_QUOTES, "a", "a/1"):
        fetcher.first([CALENDAR], NOW)
    with other_process.hosts.turn(hosts.EASTMONEY_QUOTES, "b", "b/1"):
        assert present.waits[:2] == [0, 0]
        assert 1 < present.waits[2] <= hosts.EASTMONEY_QUOTES.spacing


def test_a_failing_host_is_rested_by_every_running_process_and_tried_again_later(fetcher, vendors, present):
    running = Fetcher(fetcher.cache, hosts.Hosts(fetcher.cache), fetcher.child)
    vendors.drop("stock_value_em")
    for _ in range(5):
        fetcher.first([valuation_feed("600519")], NOW)
    assert "resting" in running.first([readings.MACRO["pmi"]], NOW).failure.en
    assert len(vendors.calls()) == hosts.FAILURES

    started_since = Fetcher(fetcher.cache, hosts.Hosts(fetcher.cache), fetcher.child)
    for _ in range(3):
        started_since.first([valuation_feed("600519")], NOW)
    assert len(vendors.calls()) == 1
    present.skipped = 2 * hosts.FIRST_REST
    assert running.first([readings.MACRO["pmi"]], NOW).value


def test_stocks_without_data_do_not_close_the_host_to_other_questions(fetcher, vendors):
    vendors.serve("stock_fhps_detail_em", error="'NoneType' object is not subscriptable")
    causes = [fetcher.first([readings.dividend_feed(f"60000{n}")], NOW).failure.en for n in "0000123"]
    assert [index for index, cause in enumerate(causes) if "resting" in cause] == [3, 6]
    assert fetcher.first([readings.MACRO["pmi"]], NOW).value


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 30)), min_size=1, max_size=6))
def test_windows_asked_in_any_order_hold_each_row_once(asked):
    first = date(2024, 1, 1)
    published = [{"day": str(first + timedelta(days=n))} for n in range(0, 90, 4) for _ in range(2)]
    copy = Copy(args={}, fetched=NOW, rows=[])
    for start, length in asked:
        window = Window(first + timedelta(days=start), first + timedelta(days=start + length), "day")
        if part := copy.lacks(window, NOW):
            copy = copy.extended(part, published, NOW)
        held, wanted = (
            sorted(row["day"] for row in rows if str(window.start) <= row["day"] <= str(window.end))
            for rows in (copy.rows, published)
        )
        assert held == wanted
        assert copy.lacks(window, NOW) is None
