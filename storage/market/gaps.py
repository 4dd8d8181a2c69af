"""What a pack lacks, and what in it is out of date."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from storage.market import periods, trading
from storage.market.metrics import label
from storage.market.records import Cutoff, Fact, Gap, Kind
from storage.market.source import History
from storage.text import Text

_COMMON = ("revenue", "net_profit", "deducted_net_profit", "eps", "roe", "total_assets", "equity")
_EXPECTED: dict[Kind, tuple[str, ...]] = {
    "general": (
        *_COMMON,
        "gross_margin",
        "operating_cash_flow",
        "receivables",
        "inventory",
        "total_liabilities",
    ),
    "bank": (*_COMMON, "net_interest_margin", "npl_ratio", "provision_coverage", "core_tier1_ratio"),
    "broker": _COMMON,
    "insurer": (*_COMMON, "solvency_ratio"),
}
_PARTS = {
    "statements": "财务报表",
    "bars": "行情",
    "valuation": "估值",
    "announcements": "公告",
    "benchmark": "基准指数",
    "news": "新闻",
    "dividends": "分红",
    "peers": "同业",
    "macro": "宏观数据",
    "industry": "所属行业",
    "announcement_text": "公告正文",
}
# The dates, as MMDD, within which the exchanges' holidays can fall.
_HOLIDAYS = ((101, 103), (120, 224), (402, 407), (429, 505), (527, 625), (903, 1008), (1230, 1231))
_LONGEST_CLOSURE = 10


def _absent(item: str) -> Gap:
    zh, en = _PARTS.get(item) or label(item, "zh"), label(item, "en")
    return Gap(item=item, reason="absent", text=Text(zh=f"缺少{zh}", en=f"No {en}"))


def find_gaps(history: History, facts: Sequence[Fact], cutoff: Cutoff) -> tuple[Gap, ...]:
    """The gaps in a history that has already been cut off, with what is stale first."""
    failed = [
        Gap(
            item=part,
            reason="unavailable",
            text=Text(
                zh=f"{_PARTS.get(part) or label(part, 'zh')}未能获取，不等于没有：{cause.zh}",
                en=f"Could not fetch {part}, which does not mean there is none: {cause.en}",
            ),
        )
        for part, cause in sorted(history.unavailable.items())
    ]
    found = [*_bar_gaps(history, facts, cutoff), *_statement_gaps(history, facts, cutoff)]
    if not history.announcements:
        text = Text(zh="数据源中没有近一年的公告", en="The source holds no announcements from the last year")
        found.append(Gap(item="announcements", reason="absent", text=text))
    if not history.news:
        found.append(_absent("news"))
    found = [gap for gap in found if gap.reason != "absent" or gap.item not in history.unavailable]
    return tuple(sorted(failed + found, key=lambda gap: gap.reason != "stale"))


def _is_stale(last: date, calendar: Sequence[date], cutoff: Cutoff) -> bool:
    # A session about the present may run before today's close.
    end = cutoff.day - timedelta(days=1) if cutoff.present else cutoff.day
    if any(last < day <= end for day in calendar) or (end - last).days > _LONGEST_CLOSURE:
        return True
    # The calendar may have stopped with the bars, and its later days are not the pack's to read.
    missed = (last + timedelta(days=n + 1) for n in range((end - last).days))
    return any(
        day.weekday() < 5 and not any(a <= day.month * 100 + day.day <= b for a, b in _HOLIDAYS)
        for day in missed
    )


def _bar_gaps(history: History, facts: Sequence[Fact], cutoff: Cutoff) -> Iterator[Gap]:
    bars, held = history.bars, {fact.metric for fact in facts}
    if not bars:
        yield _absent("bars")
        return
    last = bars[-1].date
    if _is_stale(last, [day for day, _ in history.benchmark[-15:]], cutoff):
        age = (cutoff.day - last).days
        text = Text(
            zh=f"行情止于 {last}，比截止日早 {age} 天（停牌或数据未更新），价格和估值不是当前值",
            en=f"Bars end on {last}, {age} days before the cut-off (suspended, or not updated): "
            "prices and valuation are not current",
        )
        yield Gap(item="bars", reason="stale", text=text)
    yield from (_absent(metric) for metric in ("close", "pct_change", "return_20d") if metric not in held)
    if not history.benchmark:
        yield _absent("benchmark")
    if any(fact.source.endswith(trading.PRICE_ONLY) for fact in facts):
        text = Text(
            zh="区间涨跌幅按未复权收盘价计算，不含分红",
            en="Returns are measured on unadjusted closes and leave out dividends",
        )
        yield Gap(item="total_return", reason="absent", text=text)
    for metric, rank in (("pe_ttm", "pe_percentile"), ("pb", "pb_percentile")):
        zh, en = label(metric, "zh"), label(metric, "en")
        if trading.latest_with(bars, metric) is None:
            yield _absent(metric)
        elif metric not in held:
            text = Text(zh=f"{zh}为负，没有意义", en=f"{en} is negative, and so has no meaning")
            yield Gap(item=metric, reason="not_applicable", text=text)
        elif rank not in held:
            yield _absent(rank)
        elif (count := len(trading.ranked(bars, metric))) < 600:
            text = Text(
                zh=f"{zh}的分位只基于 {count} 个交易日，不足三年",
                en=f"The {en} percentile rests on only {count} trading days, not three years",
            )
            yield Gap(item=f"{metric}_history", reason="absent", text=text)


def _statement_gaps(history: History, facts: Sequence[Fact], cutoff: Cutoff) -> Iterator[Gap]:
    if not history.statements:
        yield _absent("statements")
        return
    latest = periods.year_to_date(max(statement.period_end for statement in history.statements))
    due = periods.year_to_date(latest.shifted(1).end)
    if due.deadline < cutoff.day:
        text = Text(
            zh=f"最新财报是 {latest.name}；{due.name} 的法定披露期限 {due.deadline} 已过，数据中却没有",
            en=f"The latest statement is {latest.name}; {due.name} was due by {due.deadline} and is "
            "not in the data",
        )
        yield Gap(item="statements", reason="stale", text=text)
    kind = history.company.kind
    for metric in _EXPECTED[kind]:
        ends = [periods.end_of(fact.period) for fact in facts if fact.metric == metric]
        if not ends:
            yield _absent(metric)
        elif max(ends) < latest.end:
            text = Text(
                zh=f"{label(metric, 'zh')}只到 {max(ends)}", en=f"No {label(metric, 'en')} after {max(ends)}"
            )
            yield Gap(item=metric, reason="absent", text=text)
    if any(fact.assumed for fact in facts):
        text = Text(
            zh="部分财报没有公告日，假定为法定披露期限",
            en="Some statements have no publication date, so the legal deadline is assumed",
        )
        yield Gap(item="published", reason="absent", text=text)
    if kind != "general":
        text = Text(
            zh="金融企业不适用毛利率、存货和净现比，经营现金流也不反映盈利质量",
            en="Gross margin, inventory and cash conversion do not apply to a financial company, "
            "and its operating cash flow says nothing of earnings quality",
        )
        yield Gap(item="gross_margin", reason="not_applicable", text=text)
