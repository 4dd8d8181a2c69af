"""What a good analyst would notice in a pack. Rules pick the facts; signals.toml holds the wording."""

import tomllib
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from storage.market import periods
from storage.market.amounts import format_value
from storage.market.events import EVENTS, event_of
from storage.market.metrics import METRICS, label
from storage.market.periods import Period
from storage.market.records import Fact, Pack, Signal
from storage.text import Lang, Text

# A signal's name, and the facts that its sentence states.
Finding = tuple[str, list[Fact | None]]

EVENT_DAYS = 180


class _Facts:
    def __init__(self, pack: Pack) -> None:
        self._all = {(fact.metric, fact.period): fact for fact in pack.facts}
        self.last = {fact.metric: fact for fact in pack.facts}
        reported = (f for f in pack.facts if f.metric in METRICS and METRICS[f.metric].kind != "market")
        self.now = periods.year_to_date(max((periods.end_of(f.period) for f in reported), default=pack.as_of))
        self.year = Period(self.now.year - (self.now.last < 4), 1, 4)
        self.quarter = self.now.shifted(0)
        self.profit = "net_profit" if self.at("net_profit") else "total_net_profit"

    def at(self, metric: str, period: Period | None = None) -> Fact | None:
        """A flow over a period or a balance at its end; the latest year to date unless one is given."""
        period = period or self.now
        return self._all.get((metric, period.name)) or self._all.get((metric, str(period.end)))

    def change(self, metric: str, period: Period | None = None) -> tuple[float, list[Fact | None]]:
        """The difference from a year earlier, which is zero if either side is unknown."""
        now, before = self.at(metric, period), self.at(metric, (period or self.now).year_earlier)
        return (now.value - before.value if now and before else 0.0), [now, before]


def _profit(f: _Facts) -> Iterator[Finding]:
    now, before, growth = f.at(f.profit), f.at(f.profit, f.now.year_earlier), f.at(f"{f.profit}_yoy")
    if now is None:
        return
    year, quarter = f.at(f.profit, f.year), f.at(f.profit, f.quarter)
    if now.value < 0:
        yield "loss", [now, before]
    elif before and before.value < 0 < now.value:
        yield "turnaround", [now, before]
    elif growth and growth.value >= 10:
        # Several hundred percent says more about the base, so the base is shown instead.
        yield "profit_growth", [now, growth if growth.value < 300 else before]
    elif growth and growth.value <= -10:
        yield "profit_decline", [now, growth]
    if year and year is not now and year.value < 0:
        yield "annual_loss", [year]
    if quarter and quarter.value + quarter.error < 0 < now.value:
        yield "quarter_loss", [quarter]


def _growth(f: _Facts) -> Iterator[Finding]:
    if growth := f.at("revenue_yoy"):
        if growth.value >= 10:
            yield "revenue_growth", [f.at("revenue"), growth]
        elif growth.value <= -3:
            yield "revenue_decline", [f.at("revenue"), growth]
    # Profit swings more than revenue, so it takes a larger step to mean anything.
    metric, step = ("revenue_yoy", 8) if growth else (f"{f.profit}_yoy", 20)
    now, before = f.at(metric, f.quarter), f.at(metric, f.quarter.shifted(-1))
    if now and before and max(abs(now.value), abs(before.value)) < 150:
        if before.value > 0 and now.value <= min(before.value - step, before.value * 0.6):
            yield "growth_slowing", [now, before]
        elif now.value > 5 and now.value >= max(before.value + step, before.value * 1.5):
            yield "growth_accelerating", [now, before]
    advances = f.at("contract_liabilities_yoy")
    if advances and abs(advances.value) >= 20 and _material(f, "contract_liabilities"):
        yield "advances_rising" if advances.value > 0 else "advances_falling", [advances]


def _returns(f: _Facts) -> Iterator[Finding]:
    metric, step = ("gross_margin", 1.5) if f.at("gross_margin") else ("net_margin", 3)
    change, facts = f.change(metric)
    if margin := f.at(metric):
        if change <= -step:
            yield "margin_falling", facts
        elif change >= step and margin.value > 0:
            yield "margin_rising", facts
        elif metric == "gross_margin" and margin.value >= 50 and all(facts):
            yield "high_margin", facts
    if (equity := f.at("equity")) and equity.value <= 0:
        yield "negative_equity", [equity]
        return
    trend = 0.0
    for period in (f.now, f.year) if f.now.quarters == 1 else (f.now,):
        change, facts = f.change("roe", period)
        now = f.at("roe", period)
        # At least a point a year, and large against the level.
        if now and now.value > 0 and abs(change) >= max(period.quarters / 4, 0.15 * now.value):
            trend = change
            yield "roe_rising" if change > 0 else "roe_falling", facts
            break
    latest, roe = f.at("roe"), f.at("roe", f.year)
    if roe and latest and latest.value >= 0:
        if roe.value >= 15 and trend >= 0:
            yield "high_roe", [roe]
        elif 0 <= roe.value < 5 and trend <= 0:
            yield "low_roe", [roe]
    profit, core = f.at("net_profit"), f.at("deducted_net_profit")
    if profit and core and profit.value > 0 and core.value < 0.7 * profit.value:
        yield "one_off_profit", [profit, core]


def _material(f: _Facts, balance: str) -> bool:
    """Whether a balance is large enough, against a year's revenue, for its growth to matter."""
    held, revenue = f.at(balance), f.at("revenue")
    return bool(held and revenue and held.value >= 0.05 * revenue.value * 4 / f.now.quarters)


def _cash(f: _Facts) -> Iterator[Finding]:
    # One quarter's cash flow is mostly season, so the full year speaks until the half-year is out.
    period = f.now if f.now.quarters > 1 else f.year
    cash, profit, ratio = (f.at(m, period) for m in ("operating_cash_flow", f.profit, "cash_conversion"))
    trailing_cash, trailing_profit = f.at("operating_cash_flow_ttm"), f.at("net_profit_ttm")
    seasonal = trailing_cash and trailing_profit and 0 < 0.8 * trailing_profit.value <= trailing_cash.value
    if ratio and ratio.value < 0.6 and not seasonal:
        yield "profit_without_cash", [cash, profit]
    elif ratio and ratio.value >= 1:
        yield "cash_backed_profit", [cash, profit]
    elif cash and profit and cash.value < 0 and profit.value <= 0:
        yield "cash_burn", [cash]
    revenue = f.at("revenue_yoy")
    for balance, name in (
        ("receivables", "receivables_outrun_revenue"),
        ("inventory", "inventory_outruns_revenue"),
    ):
        growth = f.at(f"{balance}_yoy")
        if growth and revenue and growth.value >= max(revenue.value + 20, 10) and _material(f, balance):
            yield name, [f.at(balance), growth, revenue]


def _leverage(f: _Facts) -> Iterator[Finding]:
    if (ratio := f.at("debt_ratio")) and not 30 < ratio.value < 70:
        yield "high_leverage" if ratio.value >= 70 else "low_leverage", [ratio]
    goodwill, equity = f.at("goodwill"), f.at("equity")
    if goodwill and equity and goodwill.value >= 0.3 * equity.value > 0:
        yield "heavy_goodwill", [goodwill, equity]


def _prudential(f: _Facts) -> Iterator[Finding]:
    change, facts = f.change("net_interest_margin")
    if change <= -0.1:
        yield "interest_margin_falling", facts
    change, facts = f.change("npl_ratio")
    if abs(change) >= 0.05:
        yield "bad_loans_rising" if change > 0 else "bad_loans_falling", facts
    if (cover := f.at("provision_coverage")) and not 160 <= cover.value < 250:
        yield "thin_provisions" if cover.value < 160 else "strong_provisions", [cover]
    for metric, floor in (("core_tier1_ratio", 8.5), ("solvency_ratio", 150)):
        if (capital := f.at(metric)) and capital.value < floor:
            yield "thin_capital", [capital]


def _market(f: _Facts, financial: bool) -> Iterator[Finding]:
    pe, pb = f.last.get("pe_percentile"), f.last.get("pb_percentile")
    # Book value is the steadier yardstick for a lender, and the only one for a loss-maker.
    rank, other, multiple = (pb, pe, "pb") if (financial and pb) or not pe else (pe, pb, "pe_ttm")
    # Multiples at opposite extremes show a swing in earnings, not a price.
    if rank and not 20 < rank.value < 80 and not (other and abs(other.value - rank.value) > 60):
        yield "cheap" if rank.value <= 20 else "expensive", [f.last[multiple], rank]
    own, index = f.last.get("return_60d"), f.last.get("benchmark_return_60d")
    if own and index and abs(own.value - index.value) >= 10:
        yield "outperforming" if own.value > index.value else "underperforming", [own, index]


def _when(fact: Fact, lang: Lang) -> str:
    if period := periods.parse(fact.period):
        return period.words(lang) if lang == "zh" else f"in {period.words(lang)}"
    day = date.fromisoformat(fact.period)
    until = "截至" if "return" in fact.metric else ""
    return f"{until}{day.year}年{day.month}月{day.day}日" if lang == "zh" else f"on {day}"


def _sentence(facts: list[Fact], lang: Lang) -> str:
    clauses = []
    for before, fact in zip([None, *facts], facts, strict=False):
        growth, metric = fact.metric.endswith("_yoy"), fact.metric.removesuffix("_yoy")
        value = format_value(abs(fact.value) if growth else fact.value, fact.unit, lang, fact.error)
        same_period = before is not None and before.period == fact.period
        when = "" if same_period else _when(fact, lang)
        name = "" if same_period and before and before.metric == metric else label(metric, lang)
        if lang == "zh":
            verb = ("同比增长" if fact.value >= 0 else "同比下降") if growth else "为"
            clauses.append(f"{when}{name}{verb}{value}")
        else:
            change = f"{'up' if fact.value >= 0 else 'down'} {value} year on year"
            words = (when, name, "was" if name else "", change if growth else value)
            clauses.append(" ".join(filter(None, words)))
    if lang == "zh":
        return "，".join(clauses) + "。"
    text = clauses[0] + "".join(("; " if c.startswith(("in ", "on ")) else ", ") + c for c in clauses[1:])
    return f"{text[0].upper()}{text[1:]}."


@cache
def _wording() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _events(pack: Pack) -> Iterator[Signal]:
    if "ST" in pack.name[:4]:
        text = Text(
            zh=f"股票简称为“{pack.name}”，带有风险警示。", en=f"The name {pack.name} carries a risk warning."
        )
        yield Signal(name="special_treatment", text=text, **_wording()["special_treatment"])
    recent = [n for n in pack.announcements if n.published >= pack.as_of - timedelta(days=EVENT_DAYS)]
    latest = {event: notice for notice in recent if (event := event_of(notice))}
    for event in [event for event in EVENTS if event in latest][:3]:
        day, title = latest[event].published, " ".join(latest[event].title.split())[:60]
        yield Signal(
            name=event.name,
            tone=event.tone,
            topic="events",
            claim=event.claim,
            text=Text(zh=f"{day} 公告《{title}》。", en=f"On {day} the company announced “{title}”."),
            test=Text(
                zh="阅读公告原文，核对对象、规模和后续进展",
                en="Read the announcement for who, how much and what followed",
            ),
        )


def find_signals(pack: Pack) -> tuple[Signal, ...]:
    f, financial = _Facts(pack), pack.kind != "general"
    findings = [*_profit(f), *_growth(f)]
    findings += _prudential(f) if financial else [*_cash(f), *_leverage(f)]
    findings += _returns(f)
    # A price that is out of date says nothing about what the shares cost now.
    if not any(gap.item == "bars" and gap.reason == "stale" for gap in pack.missing):
        findings += _market(f, financial)
    signals = []
    for name, stated in findings:
        facts = [fact for fact in stated if fact]
        text = Text(zh=_sentence(facts, "zh"), en=_sentence(facts, "en"))
        signals.append(
            Signal(name=name, text=text, fact_ids=tuple(fact.id for fact in facts), **_wording()[name])
        )
    return (*signals, *_events(pack))
