"""What the live source makes of the frames that it is served."""

from datetime import date

import pytest

from storage.errors import Unavailable
from storage.market.folder import FolderSource
from storage.market.names import resolve
from storage.market.pack import build_pack, load_pack
from storage.market.records import Cutoff
from tests.storage.market.live import vendors as frames
from tests.storage.market.live.vendors import bar, dividend, eastmoney_filing, filing, reports, weekdays

CNINFO = "stock_zh_a_disclosure_report_cninfo"
EX_DATE = date(2024, 6, 19)


def pack_of(history, as_of, code="600519"):
    return build_pack(history(as_of, code), Cutoff(day=date.fromisoformat(as_of)))


def values(pack, metric):
    return {fact.period: fact.value for fact in pack.facts if fact.metric == metric}


@pytest.mark.parametrize("as_of", ["2016-11-01", "2021-05-06", "2024-04-02", "2024-04-03", "2024-11-01"])
def test_recorded_frames_give_the_data_folders_balance_sheet_and_cash_flow(market, vendors, history, as_of):
    for function in ("stock_balance_sheet_by_report_em", "stock_cash_flow_sheet_by_report_em"):
        vendors.serve(function, csv=market / "akshare" / f"{function}_600519.csv")
    vendors.drop("stock_financial_analysis_indicator_em")
    folder = FolderSource(market / "real")
    expected = load_pack(folder, resolve(folder, "600519"), Cutoff(day=date.fromisoformat(as_of)), print)
    metrics = (
        "operating_cash_flow",
        "receivables",
        "inventory",
        "total_assets",
        "total_liabilities",
        "equity",
    )

    def facts(pack):
        chosen = (f for f in pack.facts if f.metric.removesuffix("_yoy") in (*metrics, "debt_ratio"))
        return {fact.id: (fact.value, fact.unit, fact.published) for fact in chosen}

    assert len(facts(expected)) > 40
    assert facts(pack_of(history, as_of)) == facts(expected)


def test_the_one_recorded_date_that_differs_from_the_data_folders_is_late_not_early(market, vendors, history):
    function = "stock_balance_sheet_by_report_em"
    vendors.serve(function, csv=market / "akshare" / f"{function}_600519.csv")
    folder = FolderSource(market / "real")
    expected = folder.history(resolve(folder, "600519"), Cutoff(day=date(2024, 11, 1)), print).statements
    dates = {s.period_end: s.published for s in history("2024-11-01").statements if function in s.source}
    differing = [(s.published, dates[s.period_end]) for s in expected if s.published != dates[s.period_end]]
    assert differing == [(date(2017, 4, 15), date(2017, 7, 28))]


def test_recorded_income_bars_macro_and_names_are_read(market, vendors, live, history):
    recorded = market / "akshare"
    vendors.drop("stock_zh_a_daily", "stock_financial_analysis_indicator_em", "tool_trade_date_hist_sina")
    vendors.drop("stock_info_sh_name_code", "stock_info_sh_name_code.科创板")
    vendors.drop("stock_info_sz_name_code", "stock_info_bj_name_code")
    vendors.serve("stock_info_a_code_name", csv=recorded / "stock_info_a_code_name.csv")
    vendors.serve("stock_zh_a_hist", csv=recorded / "stock_zh_a_hist_000021.csv")
    vendors.serve(
        "stock_profit_sheet_by_report_em", csv=recorded / "stock_profit_sheet_by_report_em_603409.csv"
    )
    vendors.serve("macro_china_money_supply", csv=recorded / "macro_china_money_supply.csv")
    found = history("2024-01-31", "000021")
    assert len(live.companies()) > 5400
    assert found.company.name == "深科技"
    assert found.bars[0][:7] == (date(1994, 2, 2), 8.0, 8.15, 7.6, 7.9, 1931300, 15095859)
    annual = next(s.values for s in found.statements if s.period_end == date(2024, 12, 31))
    assert (annual["net_profit"], annual["rd_expense"], annual["eps"]) == (167925426.27, 47443974.35, 1.78)
    assert ("m2_yoy", "2026-03-31", 8.5) in [reading[:3] for reading in found.readings]


def test_recorded_adjusted_prices_are_not_taken_for_prices(market, vendors, history):
    vendors.drop("stock_zh_a_daily")
    vendors.serve("stock_zh_a_hist", csv=market / "akshare" / "stock_zh_a_hist_qfq_600519.csv")
    found = history("2024-04-02")
    assert "adjusted prices" in found.unavailable["bars"].en
    assert all(day.close is None for day in found.bars)


def test_a_complete_history_has_every_part(history, vendors):
    found = history()
    assert found.unavailable == {}
    assert (found.company.kind, found.company.industry) == ("general", "食品饮料")
    assert found.bars[-1] == (date(2024, 11, 5), 20, 20.2, 19.8, 20, 1000, 20000, 0, 21.42, 21.42 / 5, 2e10)
    latest = {
        k: v for s in found.statements if s.period_end == date(2024, 6, 30) for k, v in s.values.items()
    }
    assert (latest["revenue"], latest["total_revenue"], latest["operating_cost"]) == (100, 102, 10)
    assert (latest["net_profit"], latest["total_net_profit"], latest["debt"], latest["roe"]) == (
        50,
        52,
        12,
        9.5,
    )
    assert [notice.title for notice in (*found.announcements, *found.news)] == ["2023年年度报告", "茅台"]
    readings = {reading.metric: reading.value for reading in found.readings}
    assert readings.keys() >= {"pmi", "cpi_yoy", "ppi_yoy", "m2_yoy", "lpr_1y", "peer_pb_median"}
    assert (readings["dividend_per_share"], readings["peer_pe_median"]) == (0.25, 22.5)
    assert "stock_zh_a_hist" not in vendors.functions()


def test_a_past_pack_sees_nothing_later(history, vendors):
    before, after = pack_of(history, "2024-04-02"), pack_of(history, "2024-04-03")
    assert "2023FY" not in values(before, "revenue")
    assert values(after, "revenue")["2023FY"] == 100
    assert max(values(before, "close")) == "2024-04-02"
    assert (before.announcements, len(after.announcements)) == ((), 1)
    assert next(gap.reason for gap in before.missing if gap.item == "news") == "unavailable"
    assert not {"stock_news_em", "stock_zh_valuation_comparison_em"} & set(vendors.functions())


def test_each_statement_has_its_own_date_and_a_missing_one_is_the_deadline(history, vendors):
    published = {"2023-12-31": "2024-04-10", "2024-03-31": None}
    vendors.serve("stock_cash_flow_sheet_by_report_em", reports(published, NETCASH_OPERATE=40.0))
    assert values(pack_of(history, "2024-04-05"), "operating_cash_flow") == {}
    flows = [s for s in history("2024-05-06").statements if "operating_cash_flow" in s.values]
    assert [(str(s.published), s.assumed) for s in flows] == [("2024-04-10", False), ("2024-04-30", True)]


def test_sinas_values_take_their_dates_from_elsewhere(history, vendors):
    vendors.drop("stock_profit_sheet_by_report_em")
    rows = [{"报告日": end, "公告日期": "20250417", "净利润": 9.0} for end in ("20231231", "20221231")]
    vendors.serve("stock_financial_report_sina.利润表", rows)
    found = [s for s in history("2024-05-06").statements if "sina" in s.source]
    assert [(str(s.published), s.assumed) for s in found] == [("2023-04-30", True), ("2024-04-03", False)]


def test_a_bank_has_its_kind_and_ratios_without_the_general_columns(history, vendors):
    frames.serve_reports(vendors, kind="银行")
    vendors.drop("stock_industry_clf_hist_sw")
    pack = pack_of(history, "2024-05-06")
    assert (pack.kind, pack.industry) == ("bank", "银行")
    assert set(values(pack, "npl_ratio").values()) == {1.06}
    assert values(pack, "debt") == {}


def test_industry_is_the_one_at_the_cut_off(history, vendors):
    frames.serve_reports(vendors, kind=None)
    then, now = history("2024-07-29", "600001").company, history("2024-07-30", "600001").company
    assert (then.kind, then.industry, now.kind, now.industry) == ("general", "房地产", "broker", "非银金融")


def test_past_peers_are_those_listed_then_and_losses_are_left_out(history, vendors):
    fact = next(f for f in pack_of(history, "2024-04-06").facts if f.metric == "peer_pe_median")
    assert (fact.period, fact.value) == ("2024-04-05", 20)
    assert "3 of the 4" in fact.source
    assert "600002" not in [call["args"].get("symbol") for call in vendors.calls()]


def test_macro_figures_and_dividends_wait_for_their_release(history, vendors):
    paid = [
        dividend("2023-12-31", "2024-04-03", "2024-04-21", "2024-04-25", 1.08968),
        dividend("2023-06-30", "2023-08-03", "2023-09-01", None, 5.0, progress="停止实施"),
    ]
    vendors.serve("stock_fhps_detail_em", paid)
    days = ("2024-04-04", "2024-04-05", "2024-04-20", "2024-04-21")
    packs = [pack_of(history, day) for day in days]
    assert ["2024-03-31" in values(pack, "pmi") for pack in packs] == [False, True, True, True]
    assert ["2024-03-31" in values(pack, "cpi_yoy") for pack in packs] == [False, False, False, True]
    assert [values(pack, "dividend_per_share") for pack in packs[2:]] == [{}, {"2023-12-31": 0.108968}]


def test_names_are_tidy_and_the_delisted_are_known(live):
    names = {company.code: company.name for company in live.companies()}
    assert [names.get(code) for code in ("000002", "689009", "000013", "200013")] == [
        "万科A", "九号公司", "石化A", None,
    ]  # fmt: skip


def test_one_exchanges_failure_is_named_and_loses_only_its_own_list(live, vendors, caplog):
    vendors.drop("stock_info_bj_name_code")
    assert resolve(live, "万科A").code == "000002"
    assert "stock_info_bj_name_code" in caplog.text


@pytest.mark.parametrize("stock", ["920002", "九号"])
def test_a_stock_is_neither_denied_nor_guessed_while_a_list_is_missing(live, vendors, stock):
    vendors.drop("stock_info_bj_name_code")
    with pytest.raises(Unavailable, match=r"incomplete.*stock_info_bj_name_code"):
        resolve(live, stock)


def test_shenzhens_record_gives_the_name_at_the_time(history, vendors):
    changes = [("2024-03-01", "深万科A"), ("2024-06-03", "ST 万科")]
    vendors.serve(
        "stock_info_sz_change_name", [{"变更日期": d, "证券代码": "000002", "原简称": n} for d, n in changes]
    )
    names = [history(day, "000002").company.name for day in ("2024-02-29", "2024-03-01", "2024-06-03")]
    assert names == ["深万科A", "ST万科", "万科A"]
    pack = pack_of(history, "2024-05-06", "000002")
    assert (pack.name, "special_treatment" in [signal.name for signal in pack.signals]) == ("ST万科", True)


@pytest.mark.parametrize(
    ("beside", "title", "name"),
    [("旧名股份", None, "旧名股份"), ("*ST示例", "旧名股份:年度报告", "旧名股份"), ("*ST示例", None, "示例")],
)
def test_todays_name_stays_out_of_a_past_history(history, vendors, beside, title, name):
    vendors.serve(CNINFO, [filing("2024-04-03", "年度报告", name=beside)])
    if title:
        vendors.serve("stock_individual_notice_report", [eastmoney_filing("2024-04-03", title, "*ST示例")])
    assert history("2024-05-06", "600001").company.name == name
    assert history(None, "600001").company.name == "*ST示例"


@pytest.mark.parametrize(
    ("code", "sina", "reports"), [("920002", "bj920002", "BJ920002"), ("302132", "sz302132", "SZ302132")]
)
def test_each_function_gets_its_own_form_of_the_symbol(history, vendors, code, sina, reports):
    vendors.drop("stock_zh_a_daily")
    history(None, code)
    asked = {call["function"]: call["args"].get("symbol") for call in vendors.calls()}
    assert (asked["stock_zh_a_daily"], asked["stock_zh_a_hist"]) == (sina, code)
    assert asked["stock_balance_sheet_by_report_em"] == reports
    assert asked["stock_financial_analysis_indicator_em"] == f"{code}.{reports[:2]}"
    assert asked.get("stock_zh_a_hist_tx") == (None if code == "920002" else sina)


def test_a_depositary_receipt_has_its_own_function(history, vendors):
    vendors.serve(
        "stock_zh_a_cdr_daily", [{k: v for k, v in bar(d).items() if k != "amount"} for d in weekdays()]
    )
    assert history(None, "689009").bars_source == "akshare stock_zh_a_cdr_daily"


def serve_bonus_issue(vendors, factor):
    """Nine new shares for each one held: the price goes from 200 to 20."""
    vendors.serve("stock_zh_a_daily", [bar(day, 200.0 if day < EX_DATE else 20.0) for day in weekdays()])
    steps = [("2024-12-20", 77.0), (EX_DATE, factor), ("1900-01-01", 1.0)]
    vendors.serve("stock_zh_a_daily.hfq-factor", [{"date": day, "hfq_factor": str(f)} for day, f in steps])


def test_the_price_is_unadjusted_and_the_return_allows_for_a_bonus_issue(history, vendors):
    serve_bonus_issue(vendors, 10.0)
    pack = pack_of(history, "2024-06-20")
    assert values(pack, "close")["2024-06-20"] == 20
    assert values(pack, "close")["2024-06-18"] == 200
    assert values(pack, "return_20d") == {"2024-06-20": 0}


@pytest.mark.parametrize("factors", ["wrong", "unavailable"])
def test_dividends_stand_in_for_the_factors(history, vendors, factors):
    serve_bonus_issue(vendors, 3.0)
    if factors == "unavailable":
        vendors.serve("stock_zh_a_daily.hfq-factor", error="no data")
    vendors.serve(
        "stock_fhps_detail_em", [dividend("2023-12-31", "2024-04-03", "2024-06-12", EX_DATE, 20, 90)]
    )
    assert values(pack_of(history, "2024-06-20"), "pct_change")["2024-06-19"] == 1.0101


def test_an_adjusted_move_beyond_the_limit_is_flagged_but_not_before_it_happens(history, vendors):
    serve_bonus_issue(vendors, 3.0)
    assert "pct_change" not in history("2024-06-18").unavailable
    found = history("2024-06-19")
    assert found.bars[-1].pct_change is None
    assert "2024-06-19" in found.unavailable["pct_change"].en


def test_without_any_adjustment_no_change_is_made_up(history, vendors):
    vendors.serve("stock_zh_a_daily.hfq-factor", error="no data")
    vendors.drop("stock_fhps_detail_em")
    found = history("2024-06-19")
    assert {day.pct_change for day in found.bars} == {None}
    assert "pct_change" in found.unavailable


def test_phantom_rows_and_an_unfinished_day_are_not_bars(history, vendors, present):
    present.now = present.now.replace(hour=11)
    vendors.serve("stock_zh_a_daily", [bar(day) for day in (date(2024, 11, 2), *weekdays())])
    assert [day.date.day for day in history().bars[-2:]] == [1, 4]


def test_stale_bars_yield_to_a_fresher_source_or_lead_the_gaps(history, vendors):
    vendors.serve("stock_zh_a_daily", [bar(day) for day in weekdays(date(2024, 5, 31))])
    first = pack_of(history, "2024-06-20").missing[0]
    assert (first.item, first.reason) == ("bars", "stale")
    vendors.serve("stock_zh_a_hist_tx", [bar(day, volume=10.0) for day in weekdays()])
    found = history("2024-06-20")
    assert (found.bars_source, found.bars[-1].date.day, found.bars[-1].volume) == (
        "akshare stock_zh_a_hist_tx",
        20,
        1000,
    )


def test_baidu_supplies_the_valuation_that_eastmoney_lacks(history, vendors):
    vendors.serve("stock_value_em", frames.valued(30.0, weekdays(first=date(2024, 7, 1))))
    assert "valuation" in history("2024-04-02").unavailable
    vendors.serve("stock_zh_valuation_baidu", [{"date": day, "value": 12.0} for day in weekdays()])
    assert values(pack_of(history, "2024-04-02"), "pe_ttm") == {"2024-04-02": 12}


def test_only_material_announcements_are_read_and_only_from_cninfo(history, vendors):
    elsewhere = filing("2024-10-12", "关于诉讼的公告") | {
        "公告链接": "https://static.cninfo.com.cn.invalid/a.PDF"
    }
    titles = ["关于收到立案告知书的公告", "股东大会决议公告", "关于股东减持的公告"]
    vendors.serve(CNINFO, [*(filing(f"2024-10-0{n}", t, n) for n, t in enumerate(titles, 1)), elsewhere])
    vendors.http("2024-10-01/1.PDF", frames.pdf("Under investigation"))
    vendors.http("2024-10-03/3.PDF", "", 302, Location="https://elsewhere.invalid/")
    found = history()
    assert [notice.body for notice in found.announcements] == ["Under investigation", "", "", ""]
    assert "HTTP 302" in found.unavailable["announcement_text"].en
    assert sorted(call["url"].strip() for call in vendors.calls() if "url" in call) == [
        f"https://static.cninfo.com.cn/finalpage/2024-10-0{n}/{n}.PDF" for n in (1, 3)
    ]


def test_a_hole_in_eastmoneys_announcements_is_reported(history, vendors):
    vendors.drop(CNINFO)
    rows = [eastmoney_filing(day, "贵州茅台:公告") for day in ("2024-04-03", "2024-10-26")]
    vendors.serve("stock_individual_notice_report", rows)
    found = history()
    assert [notice.title for notice in found.announcements] == ["公告", "公告"]
    assert "2024-04-03 to 2024-10-26" in found.unavailable["announcements"].en


def test_with_no_usable_data_there_is_no_pack(live, vendors):
    company = resolve(live, "600519")
    vendors.reset()
    with pytest.raises(Unavailable, match=r"stock_zh_a_daily .*whiteboard doctor"):
        load_pack(live, company, Cutoff(day=date(2024, 4, 2)), print)


def test_with_no_list_at_all_the_cause_is_given(live, vendors):
    vendors.reset()
    with pytest.raises(Unavailable, match=r"query\.sse\.com\.cn"):
        live.companies()


def test_prices_cost_only_bars_and_the_benchmark(live, vendors):
    company = resolve(live, "600519")
    vendors.calls()
    for _ in range(2):
        found = live.prices(company)
    assert found.bars[-1].date == found.benchmark[-1][0] == date(2024, 11, 5)
    assert vendors.functions() == [
        "tool_trade_date_hist_sina",
        "stock_zh_index_daily_tx",
        *["stock_zh_a_daily"] * 2,
    ]
