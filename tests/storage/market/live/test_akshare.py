"""The installed akshare, with its HTTP layer replaced: how it fails, and the frames that it builds."""

import io
import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from storage import clock
from storage.market.live import bars, industry, listings, notices, readings, statements
from storage.market.live.need import Need
from storage.market.live.table import Table
from storage.market.records import Company, Cutoff
from tests.storage.market.live.vendors import NOW, reports

NEED = Need(Cutoff(day=date(2024, 11, 1)), NOW, NOW)
MOUTAI = listings.Listing("600519", "贵州茅台", date(2001, 8, 27))
FEEDS = [
    *listings.CURRENT,
    *listings.DELISTED,
    listings.RENAMINGS,
    *bars.bar_feeds("600519", NEED),
    bars.bar_feeds("689009", NEED)[0],
    bars.factor_feed("600519"),
    *bars.benchmark_feeds(NEED),
    bars.CALENDAR,
    bars.valuation_feed("600519"),
    bars.baidu_feed("600519", "市净率", NEED),
    *(feed for sheet in statements.SHEETS for feed in statements.sheet_feeds(MOUTAI, sheet)),
    statements.ratios_feed("600519"),
    readings.dividend_feed("600519"),
    *readings.MACRO.values(),
    industry.CLASSES,
    industry.comparison_feed("600519"),
    *notices.filing_feeds("600519", NEED),
    notices.news_feed(Company(code="600519", name="贵州茅台")),
]
REPLIES = {
    "dropped connection": None,
    "block page": ("<html><body>访问过于频繁</body></html>", 200),
    "server error": ("<html></html>", 503),
    "refusal": ("<html></html>", 456),
    "null data": ({"data": None, "result": None, "Result": None, "announcements": None}, 200),
}


@pytest.fixture
def real():
    return True


@pytest.fixture
def get(fetcher):
    def value(feed):
        got = fetcher.first([feed], clock.now())
        assert got.failure is None
        return got.value

    return value


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def result(*rows):
    return {"result": {"pages": 1, "data": rows}}


def by_position(width, cells):
    return {f"c{index}": cells.get(index) for index in range(width)}


@pytest.mark.parametrize("reply", REPLIES)
def test_every_function_fails_as_unavailable_and_nothing_is_saved(fetcher, vendors, present, reply):
    if REPLIES[reply]:
        vendors.http("", *REPLIES[reply])
    raised = {}
    for feed in FEEDS:
        present.skipped += 3600
        got = fetcher.first([feed], NOW)
        assert (got.value, fetcher.saved(feed)) == (None, None), feed.function
        raised[feed.function] = got.failure.en.split(": ")[1]
        # A request shows that akshare took the arguments, and that the feed names the host it really calls.
        requests = vendors.calls()
        assert requests, got.failure.en
        assert all(request["timeout"] for request in requests)
        assert feed.host.name in requests[0]["url"] or feed.function == "stock_zh_a_hist_tx"
    expected = {
        "dropped connection": {"stock_zh_a_hist": "ConnectionError", "stock_value_em": "NetworkError"},
        "server error": {"stock_value_em": "APIError"},
        "refusal": {"stock_zh_a_daily": "ConnectionError"},
        "block page": {
            "stock_zh_a_hist": "JSONDecodeError",
            "stock_zh_a_hist_tx": "JSONDecodeError",
            "stock_news_em": "JSONDecodeError",
            "stock_zh_a_daily": "IndexError",
            "tool_trade_date_hist_sina": "IndexError",
            "stock_profit_sheet_by_report_em": "TypeError",
            "stock_industry_clf_hist_sw": "ValueError",
            "stock_value_em": "DataParsingError",
        },
        "null data": {
            "stock_value_em": "TypeError",
            "stock_info_sh_name_code": "KeyError",
            "stock_zh_index_hist_csindex": "ValueError",
            "stock_zh_a_hist": "ValueError",
        },
    }[reply]
    assert {function: raised[function] for function in expected} == expected


def test_columns_named_by_position_are_refused_when_they_move(fetcher, vendors):
    def beijing(width, cells):
        page = [{"totalPages": 1, "content": [by_position(width, cells)]}]
        vendors.http("bse.cn", f"null({json.dumps(page)})")
        return fetcher.first([listings.BEIJING], clock.now())

    assert "Length mismatch" in beijing(49, {38: "920002", 40: "万达轴承"}).failure.en
    assert "no codes" in beijing(48, {37: "920002", 38: "万达轴承"}).failure.en
    assert beijing(48, {38: "920002", 40: "万达轴承"}).value[0][:2] == ("920002", "万达轴承")


def test_a_statement_cut_short_is_reported_and_not_saved(fetcher, vendors):
    periods = {f"{year}-12-31": f"{year + 1}-04-03" for year in range(2012, 2024)}
    rows = reports(periods, NETCASH_OPERATE=4.0)
    vendors.http("NewFinanceAnalysis/Index", '<input id="hidctype" value="4">')
    vendors.http("xjllbDateAjaxNew", {"data": rows})
    vendors.http("xjllbAjaxNew", {})
    vendors.http("dates=2023-12-31", {"data": rows[:5]})
    feeds = statements.sheet_feeds(MOUTAI, statements.CASH_FLOW)
    got = fetcher.first(feeds, NOW)
    assert (len(got.value.statements), fetcher.saved(feeds[0])) == (5, None)
    assert "cut short" in got.failure.en
    vendors.http("datacenter.eastmoney.com", result(*rows))
    got = fetcher.first(feeds, NOW)
    assert (len(got.value.statements), got.failure) == (12, None)


def test_no_announcements_differs_from_no_answer(fetcher, vendors, get):
    cninfo, eastmoney = notices.filing_feeds("600519", NEED)
    vendors.http("szse_stock.json", {"stockList": [{"code": "600519", "orgId": "g"}]})
    vendors.http("hisAnnouncement", {"totalAnnouncement": 0, "announcements": None})
    vendors.http("np-anotice", {"data": {"total_hits": 0, "list": []}})
    assert get(cninfo) == []
    assert "KeyError" in fetcher.first([eastmoney], NOW).failure.en
    assert "KeyError" in fetcher.first(notices.filing_feeds("600000", NEED)[:1], NOW).failure.en


def test_announcements_and_news(vendors, get):
    cninfo, eastmoney = notices.filing_feeds("600519", NEED)
    row = {"secCode": "600519", "secName": "贵州茅台", "announcementTitle": "年报", "orgId": "g"}
    row |= {"announcementTime": 1712073600000, "announcementId": "1219506510"}
    vendors.http("szse_stock.json", {"stockList": [{"code": "600519", "orgId": "g"}]})
    vendors.http("seDate=2023-01-01~2024-11-05", {"totalAnnouncement": 1, "announcements": [row]})
    address = notices.text_feed(get(cninfo)[0].notice).args["url"]
    assert address == "https://static.cninfo.com.cn/finalpage/2024-04-03/1219506510.PDF"

    row = {"art_code": "AN1", "notice_date": "2024-04-03 00:00:00", "title": "恒信东方:年报"}
    row |= {"codes": [{"stock_code": "600519", "short_name": "ST恒信"}], "columns": [{"column_name": "年报"}]}
    vendors.http("stock_list=600519", {"data": {"total_hits": 1, "list": [row]}})
    assert [(filing.name, filing.notice.title) for filing in get(eastmoney)] == [("恒信东方", "年报")]

    row = {
        "date": "2024-11-04 09:30:00",
        "title": "<em>茅台</em>",
        "content": "文",
        "mediaName": "报",
        "code": "1",
    }
    news = json.dumps({"result": {"cmsArticleWebOld": [row]}})
    vendors.http("search-api-web", f"jQuery35101792940631092459_1764599530165({news})")
    assert [(item.title, item.body) for item in get(FEEDS[-1])] == [("茅台", "文")]


@pytest.mark.parametrize("code", ["000002", "600519"])
def test_bars_come_in_shares_from_every_vendor(vendors, get, code):
    _, tencent, eastmoney = bars.bar_feeds(code, NEED)
    symbol, row = tencent.args["symbol"], ["2024-11-01", "20", "20.5", "21", "19", "30", {}, "0.1", "6.0"]
    vendors.http("qq.com", "kline=" + json.dumps({"data": {symbol: {"day": [row]}}}))
    vendors.http("trend_qfq", "trend=" + json.dumps({"data": [["2023-01-03"]]}))
    vendors.http("push2his", {"data": {"klines": ["2024-11-01,20,20.5,21,19,30,60000,1,1,1,1"]}})
    for feed in (tencent, eastmoney):
        assert [bar[:7] for bar in get(feed)] == [(date(2024, 11, 1), 20, 21, 19, 20.5, 3000, 60000)]
    assert sum("newfqkline" in call["url"] for call in vendors.calls()) == 2


def test_the_benchmark_comes_from_every_vendor(vendors, get):
    tencent, _, csindex, eastmoney = bars.benchmark_feeds(NEED)
    row = ["2024-11-01", "1", "3890.02", "3", "4", "5"]
    vendors.http("qq.com", "kline=" + json.dumps({"data": {"sh000300": {"day": [row]}}}))
    vendors.http(
        "csindex", {"data": [by_position(16, {0: day, 9: 3890.02}) for day in ("20100101", "20241101")]}
    )
    vendors.http("secid=1.000300", {"data": {"klines": ["2024-11-01,1,3890.02,3,4,5,6,7"]}})
    assert [get(feed) for feed in (tencent, csindex, eastmoney)] == [{date(2024, 11, 1): 3890.02}] * 3


def test_sinas_factors_are_read_as_data_and_never_run(fetcher, vendors, get, tmp_path):
    feed, planted = bars.factor_feed("600519"), tmp_path / "planted"
    vendors.http("hfq.js", f"var f=open({str(planted)!r},'w')")
    assert fetcher.first([feed], NOW).failure
    assert not planted.exists()
    vendors.http("hfq.js", 'var f={"total":1,"data":[{"d":"2024-06-19","f":"8.25"}]}\n/* signature */')
    assert get(feed) == {date(2024, 6, 19): 8.25}


def test_lists_are_asked_afresh_although_akshare_remembers_them(vendors, get):
    for name in ("贵州茅台", "新名称"):
        row = dict.fromkeys(("SEC_NAME_CN", "SEC_NAME_FULL", "COMPANY_ABBR", "FULL_NAME"), name)
        vendors.http("sse.com.cn", {"result": [row | {"A_STOCK_CODE": "600519", "LIST_DATE": "20010827"}]})
        assert get(listings.SHANGHAI) == [MOUTAI._replace(name=name)]


def test_workbooks(vendors, get):
    header = ["板块", "A股代码", "A股简称", "A股上市日期", "A股总股本", "A股流通股本", "所属行业"]
    vendors.http(
        "CATALOGID=1110", workbook(header, *[["主板", 2, "万  科Ａ", "1991-01-29", 1, 1, "K 房地产"]] * 11)
    )
    assert get(listings.SHENZHEN)[0] == ("000002", "万科A", date(1991, 1, 29), None, "房地产")
    vendors.http("SSGSGMXX", workbook(["变更日期", "证券代码", "原简称"], ["2006-01-04", 2, "G万科Ａ"]))
    assert get(listings.RENAMINGS) == [(date(2006, 1, 4), "000002", "G万科A")]
    header = ["股票代码", "计入日期", "行业代码", "更新日期"]
    vendors.http("swsresearch", workbook(header, ["000001", "2021-07-30", "480301", "2025-12-15"]))
    assert get(industry.CLASSES) == [(date(2021, 7, 30), "000001", "480301")]


def test_valuation_dividends_and_macro(vendors, get):
    day = date(2024, 11, 1)
    others = "CLOSE_PRICE CHANGE_RATE NOTLIMITED_MARKETCAP_A TOTAL_SHARES FREE_SHARES_A"
    others += " PE_LAR PEG_CAR PCF_OCF_TTM PS_TTM"
    row = {"TRADE_DATE": str(day), "PE_TTM": 21.42, "PB_MRQ": 8.1, "TOTAL_MARKET_CAP": 2e12}
    vendors.http("RPT_VALUEANALYSIS_DET", result(dict.fromkeys(others.split(), 1) | row))
    assert get(bars.valuation_feed("600519")) == ({day: 21.42}, {day: 8.1}, {day: 2e12})
    chart = {"resultData": {"tplData": {"result": {"chartInfo": [{"body": [[str(day), "8.1"]]}]}}}}
    vendors.http("chart_select=近五年", {"Result": [{"DisplayData": chart}]})
    assert get(bars.baidu_feed("600519", "市净率", NEED)) == {day: 8.1}

    cells = {
        5: 10,
        8: 308.76,
        11: "2024-06-19",
        12: "2023-12-31",
        13: "实施分配",
        15: "2024-06-12",
        25: "2024-04-03",
    }
    vendors.http("RPT_SHAREBONUS_DET", result(by_position(30, cells)))
    paid = (date(2023, 12, 31), date(2024, 6, 12), date(2024, 6, 19), 30.876, 1)
    assert get(readings.dividend_feed("600519")) == [paid]

    for report, width, place in (("PMI", 6, 2), ("CPI", 14, 2), ("PPI", 5, 3), ("CURRENCY_SUPPLY", 11, 3)):
        vendors.http(f"RPT_ECONOMY_{report}", result(by_position(width, {1: "2024年09月份", place: 1.5})))
    rates = dict.fromkeys(("LPR5Y", "RATE_1", "RATE_2"), 3.6)
    vendors.http("RPTA_WEB_RATE", result({"TRADE_DATE": "2024-09-30 00:00:00", "LPR1Y": 1.5, **rates}))
    for metric, feed in readings.MACRO.items():
        assert [reading[:3] for reading in get(feed)] == [(metric, "2024-09-30", 1.5)]


def test_sinas_statement(vendors, get):
    report = {
        "data": [{"item_title": "资产总计", "item_value": "9.5"}],
        "publish_date": "20250417",
        "update_time": 0,
    }
    report |= dict.fromkeys(("data_source", "is_audit", "rCurrency", "rType"), "")
    data = {"report_date": [{"date_value": "20231231"}], "report_list": {"20231231": report}}
    vendors.http("paperCode=sh600519&source=fzb", {"result": {"data": data}})
    (found,) = get(statements.sheet_feeds(MOUTAI, statements.BALANCE)[-1]).statements
    assert (found.values, found.published, found.assumed) == ({"total_assets": 9.5}, date(2024, 4, 30), True)


CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.integers(),
    st.text(max_size=8),
    st.dates().map(str),
    st.sampled_from(
        ["2024-09-30 00:00:00", "9999-12-31", "2024年09月份", "600519", "行业中值", "NaT", "1.5"]
    ),
)


@pytest.mark.parametrize("feed", {f.read.__qualname__: f for f in FEEDS}.values(), ids=lambda f: f.function)
@given(data=st.data())
def test_any_cells_are_read_or_refused(feed, data):
    row = st.fixed_dictionaries(dict.fromkeys([*feed.columns, *feed.optional[:4]], CELLS))
    table = Table(data.draw(st.lists(row, min_size=1, max_size=3)), NOW)
    try:
        value = feed.read(table)
    except ValueError:
        return
    assert "=nan" not in repr(value) and ": inf" not in repr(value)
