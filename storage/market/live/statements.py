"""The three statements and the reported ratios, each under its own publication date."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from storage.clock import day_of
from storage.market.cells import exchange
from storage.market.live import hosts
from storage.market.live.feed import Feed
from storage.market.live.fetcher import Fetcher, Got
from storage.market.live.listings import Listing
from storage.market.live.need import Need
from storage.market.live.table import Row, Table, day, number, words
from storage.market.periods import year_to_date
from storage.market.records import Kind
from storage.market.source import Statement

# Each metric's column at Eastmoney, then its names at Sina, which vary with the kind of company.
Columns = Mapping[str, Sequence[str]]


class Sheet(NamedTuple):
    part: str
    eastmoney: str
    sina: str
    # The first metric is one that every company reports.
    columns: Columns


INCOME = Sheet(
    "income_statement",
    "stock_profit_sheet_by_report",
    "利润表",
    {
        "total_net_profit": ("NETPROFIT", "净利润"),
        "revenue": ("OPERATE_INCOME", "营业收入"),
        "total_revenue": ("TOTAL_OPERATE_INCOME", "营业总收入"),
        "operating_cost": ("OPERATE_COST", "营业成本"),
        "net_profit": (
            "PARENT_NETPROFIT",
            "归属于母公司所有者的净利润",
            "归属于母公司的净利润",
            "归属于母公司股东的净利润",
        ),
        "deducted_net_profit": ("DEDUCT_PARENT_NETPROFIT",),
        "eps": ("BASIC_EPS", "基本每股收益"),
        "selling_expense": ("SALE_EXPENSE", "销售费用"),
        "admin_expense": ("MANAGE_EXPENSE", "管理费用"),
        "rd_expense": ("RESEARCH_EXPENSE", "研发费用"),
        "finance_expense": ("FINANCE_EXPENSE", "财务费用"),
    },
)
BALANCE = Sheet(
    "balance_sheet",
    "stock_balance_sheet_by_report",
    "资产负债表",
    {
        "total_assets": ("TOTAL_ASSETS", "资产总计"),
        "total_liabilities": ("TOTAL_LIABILITIES", "负债合计"),
        "equity": (
            "TOTAL_PARENT_EQUITY",
            "归属于母公司股东权益合计",
            "归属于母公司股东的权益",
            "归属于母公司的股东权益合计",
        ),
        "receivables": ("ACCOUNTS_RECE", "应收账款"),
        "inventory": ("INVENTORY", "存货"),
        "cash": ("MONETARYFUNDS", "货币资金"),
        "contract_liabilities": ("CONTRACT_LIAB", "合同负债"),
        "goodwill": ("GOODWILL", "商誉"),
        # The parts of interest-bearing debt.
        "debt.short": ("SHORT_LOAN", "短期借款"),
        "debt.bills": ("SHORT_BOND_PAYABLE", "应付短期债券"),
        "debt.due": ("NONCURRENT_LIAB_1YEAR", "一年内到期的非流动负债"),
        "debt.long": ("LONG_LOAN", "长期借款"),
        "debt.bonds": ("BOND_PAYABLE", "应付债券"),
        "debt.leases": ("LEASE_LIAB", "租赁负债"),
    },
)
CASH_FLOW = Sheet(
    "cash_flow_statement",
    "stock_cash_flow_sheet_by_report",
    "现金流量表",
    {
        "operating_cash_flow": ("NETCASH_OPERATE", "经营活动产生的现金流量净额"),
        "capex": (
            "CONSTRUCT_LONG_ASSET",
            "购建固定资产、无形资产和其他长期资产所支付的现金",
            "购建固定资产、无形资产和其他长期资产支付的现金",
        ),
    },
)
SHEETS = (INCOME, BALANCE, CASH_FLOW)
RATIOS: Columns = {
    "roe": ("ROEJQ",),
    "net_interest_margin": ("NET_INTEREST_MARGIN",),
    "npl_ratio": ("NONPERLOAN",),
    "provision_coverage": ("BLDKBBL",),
    "core_tier1_ratio": ("HXYJBCZL",),
    "solvency_ratio": ("SOLVENCY_AR",),
}
KINDS: Mapping[str, Kind] = {"通用": "general", "银行": "bank", "证券": "broker", "保险": "insurer"}
# Eastmoney's statements come five periods to a request, and every company has all three from this day.
BATCH = 5
COMPLETE_FROM = date(2003, 1, 1)
# However quiet the company, its statements are fetched again after this, for restatements.
RESTATEMENT_HOURS = 7 * 24


class Reports(NamedTuple):
    """Oldest first."""

    statements: Sequence[Statement]
    kind: Kind | None = None


def _values(row: Row, columns: Columns) -> dict[str, float]:
    values: dict[str, float] = {}
    for metric, names in columns.items():
        found = (value for name in names if (value := number(row.get(name))) is not None)
        if (value := next(found, None)) is not None:
            whole = metric.partition(".")[0]
            values[whole] = values.get(whole, 0.0) + value
    return values


def _feed(
    function: str,
    host: hosts.Host,
    args: Mapping[str, str],
    columns: Columns,
    periods: str = "REPORT_DATE",
    published: Callable[[date, Row], date | None] = lambda _end, row: day(row.get("NOTICE_DATE")),
) -> Feed[Reports]:
    def read(table: Table) -> Reports:
        found: dict[date, Statement] = {}
        for row in table.rows:
            end = day(row[periods])
            if end is None or end != year_to_date(end).end or end.year >= date.max.year:
                continue
            when = published(end, row)
            assumed = when is None or when <= end
            if when is None or assumed:
                # Whatever the deadline, it was public by the time it was fetched.
                when = min(year_to_date(end).deadline, day_of(table.fetched))
            found.setdefault(end, Statement(end, when, _values(row, columns), f"akshare {function}", assumed))
        if not any(next(iter(columns)) in statement.values for statement in found.values()):
            raise ValueError(f"no {next(iter(columns))}")
        return Reports([found[end] for end in sorted(found)], KINDS.get(words(table.rows[0].get("ORG_TYPE"))))

    optional = ["NOTICE_DATE", "ORG_TYPE", *(name for names in columns.values() for name in names)]
    return Feed(function, host, args, (periods,), read, optional, versioned=True)


def ratios_feed(stock: str) -> Feed[Reports]:
    args = {"symbol": f"{stock}.{exchange(stock).upper()}", "indicator": "按报告期"}
    return _feed("stock_financial_analysis_indicator_em", hosts.EASTMONEY_F10, args, RATIOS)


def sheet_feeds(listing: Listing, sheet: Sheet, known: Sequence[Statement] = ()) -> list[Feed[Reports]]:
    """`known` holds the periods and dates that the table of ratios gave."""
    market = exchange(listing.code)
    symbol = {"symbol": market.upper() + listing.code}
    dates = {statement.period_end: statement.published for statement in known if not statement.assumed}
    reaches = max(COMPLETE_FROM, min(dates, default=listing.listed or date.max))

    def short(table: Table) -> bool:
        # A batch without data ends akshare's loop silently, which leaves a whole number of batches.
        oldest = min(day(row["REPORT_DATE"]) or date.max for row in table.rows)
        return len(table.rows) % BATCH == 0 and oldest > reaches

    usual = _feed(f"{sheet.eastmoney}_em", hosts.EASTMONEY_REPORTS, symbol, sheet.columns)
    usual = replace(usual, seconds=120, short=short)
    delisted = _feed(f"{sheet.eastmoney}_delisted_em", hosts.EASTMONEY_F10, symbol, sheet.columns)
    # Sina's own date is often that of the next year's report.
    args = {"stock": market + listing.code, "symbol": sheet.sina}
    sina = _feed(
        "stock_financial_report_sina",
        hosts.SINA_REPORTS,
        args,
        sheet.columns,
        "报告日",
        lambda end, _: dates.get(end),
    )
    return [delisted, usual, sina] if listing.delisted else [usual, delisted, sina]


def statement(
    fetcher: Fetcher, listing: Listing, sheet: Sheet, ratios: Got[Reports], need: Need
) -> Got[Reports]:
    """A statement takes some twenty requests and the ratios one, so those say whether a new one is out."""
    known = ratios.value.statements if ratios.value else ()
    feeds = sheet_feeds(listing, sheet, known)
    if ratios.failure or not known:
        return fetcher.first(feeds, need.after)
    due = max((s.period_end for s in known if need.cutoff.admits(s.published)), default=date.min)

    def behind(reports: Reports) -> int:
        return max(0, (due - reports.statements[-1].period_end).days)

    copy = fetcher.saved(feeds[0])
    current = copy and feeds[0].read(copy.table).statements[-1].period_end == known[-1].period_end
    return fetcher.first(feeds, need.within(hours=RESTATEMENT_HOURS) if current else need.after, behind)
