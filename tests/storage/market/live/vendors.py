"""A stand-in for the market's hosts, and frames shaped as akshare's source builds them."""

import json
from datetime import date, datetime, timedelta
from pathlib import Path

from storage.clock import SHANGHAI

STANDIN = Path(__file__).with_name("standin")
NOW = datetime(2024, 11, 5, 20, 0, tzinfo=SHANGHAI)


class Vendors:
    def __init__(self, folder, *, real=False):
        self.folder, self.real = folder, real
        folder.mkdir(exist_ok=True)
        self.env = {"PYTHONPATH": str(STANDIN), "STANDIN": str(folder)}
        self.reset()

    def reset(self):
        for path in self.folder.iterdir():
            path.unlink()
        if self.real:
            (self.folder / "real").touch()
        self.routes = []
        (self.folder / "http.json").write_text("[]")

    def serve(self, name, rows=None, **how):
        """`name` is a function, or function.argument for only the calls with that argument."""
        (self.folder / f"{name}.json").write_text(json.dumps({"rows": rows, **how}, default=str))

    def drop(self, *names):
        for name in names:
            (self.folder / f"{name}.json").unlink()

    def http(self, match, body, status=200, **headers):
        body = json.dumps(body) if isinstance(body, dict | list) else body
        body = body.encode() if isinstance(body, str) else body
        self.routes.insert(
            0, {"match": match, "body": body.decode("latin-1"), "status": status, "headers": headers}
        )
        (self.folder / "http.json").write_text(json.dumps(self.routes))

    def calls(self):
        """What was asked since the last look."""
        path = self.folder / "calls.jsonl"
        lines = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    def functions(self):
        return [call["function"] for call in self.calls() if "function" in call]


def weekdays(last=date(2024, 11, 5), first=date(2024, 1, 2)):
    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    return [day for day in days if day.weekday() < 5]


def bar(day, close=20.0, volume=1000.0):
    prices = {"open": close, "high": close * 1.01, "low": close * 0.99, "close": close}
    return {"date": day, **prices, "volume": volume, "amount": close * 1000}


def reports(published, kind="通用", **values):
    """Eastmoney's rows, newest first, from each period's publication date."""
    return [
        {"REPORT_DATE": f"{end} 00:00:00", "NOTICE_DATE": when and f"{when} 00:00:00", "ORG_TYPE": kind}
        | {"UPDATE_DATE": "2024-10-26 00:00:00", **values}
        for end, when in sorted(published.items(), reverse=True)
    ]


def filing(day, title, number=1, name="贵州茅台"):
    link = f"stockCode=600519&announcementId={number}&orgId=gssh0600519&announcementTime={day}"
    url = f"http://www.cninfo.com.cn/new/disclosure/detail?{link}"
    return {"代码": "600519", "简称": name, "公告标题": title, "公告时间": f"{day} 00:00:00", "公告链接": url}


def eastmoney_filing(day, title, name="贵州茅台"):
    url = "https://data.eastmoney.com/notices/detail/600519/AN1.html"
    return {
        "代码": "600519",
        "名称": name,
        "公告标题": title,
        "公告类型": "其他",
        "公告日期": day,
        "网址": url,
    }


def dividend(period, proposed, announced, ex_date, cash, shares=None, progress="实施分配"):
    dates = {"报告期": period, "预案公告日": proposed, "最新公告日期": announced, "除权除息日": ex_date}
    return {**dates, "现金分红-现金分红比例": cash, "送转股份-送转总比例": shares, "方案进度": progress}


def valued(pe, days=None):
    return [{"数据日期": day, "PE(TTM)": pe, "市净率": pe / 5, "总市值": 2e10} for day in days or weekdays()]


def pdf(text):
    """A one-page PDF. Readers rebuild its missing cross-reference table."""
    stream = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        f"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R/Resources{font}>>endobj\n"
        f"4 0 obj<</Length {len(stream)}>>stream\n{stream}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
    ).encode()


PUBLISHED = {
    "2023-09-30": "2023-10-21",
    "2023-12-31": "2024-04-03",
    "2024-03-31": "2024-04-27",
    "2024-06-30": "2024-08-09",
}
PEERS = {"600600": 10.0, "600702": 20.0, "600779": 60.0, "600809": -5.0}


def serve_reports(vendors, published=PUBLISHED, kind="通用"):
    income = {
        "OPERATE_INCOME": 100.0,
        "TOTAL_OPERATE_INCOME": 102.0,
        "NETPROFIT": 52.0,
        "PARENT_NETPROFIT": 50.0,
    }
    balance = {"TOTAL_ASSETS": 900.0, "SHORT_LOAN": 7.0, "LONG_LOAN": 5.0, "BOND_PAYABLE": None}
    for function, values in (
        ("stock_profit_sheet_by_report_em", income | {"OPERATE_COST": 10.0, "TOTAL_OPERATE_COST": 30.0}),
        ("stock_balance_sheet_by_report_em", balance),
        ("stock_cash_flow_sheet_by_report_em", {"NETCASH_OPERATE": 40.0}),
        (
            "stock_financial_analysis_indicator_em",
            {"ROEJQ": 9.5, "NONPERLOAN": 1.06 if kind == "银行" else None},
        ),
    ):
        vendors.serve(function, reports(published, kind, **values))


def serve_market(vendors):
    """Every first choice answers, for any stock."""
    serve, days = vendors.serve, weekdays()
    listed = {"600519": "贵州茅台", "600001": "*ST示例"} | {code: f"同业{code[-1]}" for code in PEERS}
    serve(
        "stock_info_sh_name_code",
        [{"证券代码": c, "证券简称": n, "上市日期": "2001-08-27"} for c, n in listed.items()],
    )
    serve(
        "stock_info_sh_name_code.科创板",
        [{"证券代码": "689009", "证券简称": "XD九号公", "公司简称": "九号公司"}],
    )
    serve("stock_info_sz_name_code", [{"A股代码": "000002", "A股简称": "万  科Ａ", "所属行业": "K 房地产"}])
    serve("stock_info_bj_name_code", [{"证券代码": "920002", "证券简称": "万达轴承"}])
    serve(
        "stock_info_sh_delist", [{"公司代码": "600002", "公司简称": "齐鲁退市", "暂停上市日期": "2006-04-24"}]
    )
    gone = {"200013": "石化B", "000013": "石化A"}
    serve(
        "stock_info_sz_delist",
        [{"证券代码": c, "证券简称": n, "终止上市日期": "2004-09-20"} for c, n in gone.items()],
    )
    serve("tool_trade_date_hist_sina", [{"trade_date": day} for day in weekdays(date(2024, 12, 31))])
    serve("stock_zh_index_daily_tx", [{"date": day, "close": 3500.0} for day in weekdays(date(2024, 11, 6))])
    serve("stock_zh_a_daily", [bar(day) for day in days])
    serve("stock_zh_a_daily.hfq-factor", [{"date": "1900-01-01 00:00:00", "hfq_factor": "1.0"}])
    serve("stock_value_em", valued(21.42))
    for code, pe in PEERS.items():
        serve(f"stock_value_em.{code}", valued(pe))
    serve("stock_fhps_detail_em", [dividend("2022-12-31", "2023-03-31", "2023-06-26", "2023-06-30", 2.5)])
    serve_reports(vendors)
    classes = [(code, "2021-07-30", "340501") for code in ("600519", "600002", *PEERS)]
    classes += [("600001", "2014-02-21", "430101"), ("600001", "2024-07-30", "490101")]
    serve(
        "stock_industry_clf_hist_sw",
        [{"symbol": s, "start_date": d, "industry_code": c} for s, d, c in classes],
    )
    medians = {"行业平均": -22.0, "行业中值": 22.5}
    serve(
        "stock_zh_valuation_comparison_em",
        [{"简称": n, "市盈率-TTM": v, "市净率-MRQ": 2.0} for n, v in medians.items()],
    )
    serve("stock_zh_a_disclosure_report_cninfo", [filing("2024-04-03", "2023年<em>年度</em>报告")])
    serve(
        "stock_news_em",
        [{"发布时间": "2024-11-04 09:30:00", "新闻标题": "茅台", "新闻内容": "内容", "新闻链接": ""}],
    )
    for name, column in (
        ("pmi", "制造业-指数"),
        ("cpi", "全国-同比增长"),
        ("ppi", "当月同比增长"),
        ("money_supply", "货币和准货币(M2)-同比增长"),
    ):
        serve(
            f"macro_china_{name}",
            [{"月份": f"2024年{month:02}月份", column: float(month)} for month in (3, 2)],
        )
    serve(
        "macro_china_lpr",
        [{"TRADE_DATE": "2024-03-20", "LPR1Y": 3.45}, {"TRADE_DATE": "2013-01-01", "LPR1Y": None}],
    )
