"""Facts from statements: what was reported, and single quarters, growth and ratios derived from it."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import product

from storage.market import periods
from storage.market.metrics import DATED_RATIOS, METRICS, describe
from storage.market.periods import Period
from storage.market.records import Fact, Kind, fact_id
from storage.market.source import Statement

QUARTERS = 8
# These mean nothing where the business is money itself.
NOT_FOR_FINANCIALS = ("gross_margin", "operating_cost", "inventory", "receivables")
_FLOWS = [name for name, metric in METRICS.items() if (metric.kind, metric.unit) == ("flow", "CNY")]
_MAIN_FLOWS = ("revenue", "net_profit", "total_net_profit", "deducted_net_profit", "operating_cash_flow")
_MAIN_BALANCES = ("receivables", "inventory", "contract_liabilities", "total_assets", "equity")
# Chinese vendors count turnover days on a year of 360.
_DAYS_IN_QUARTER = 90


def rounding_error(value: float) -> float:
    """How far off an amount may be, judging by its trailing zeros: 8,666,000,000 was rounded."""
    if not value or value % 1000:
        return 0.0
    digits = str(int(abs(value)))
    zeros = len(digits) - len(digits.rstrip("0"))
    # Vendors keep four digits or more, except that they write trillions as 3.35万亿.
    return float(10 ** min(zeros, 10 if len(digits) == 13 else len(digits) - 4) / 2)


class FactBook:
    """Facts by metric and period. A derived fact exists only where all of its inputs do."""

    def __init__(self) -> None:
        self.facts: dict[tuple[str, str], Fact] = {}

    def report(self, metric: str, period: str, value: float, statement: Statement) -> None:
        unit = METRICS[metric].unit
        self.facts[metric, period] = Fact(
            id=fact_id(metric, period),
            metric=metric,
            period=period,
            value=value,
            unit=unit,
            source=statement.source,
            published=statement.published,
            assumed=statement.assumed,
            error=rounding_error(value) if unit == "CNY" else 0.0,
        )

    def derive(
        self,
        metric: str,
        period: str,
        formula: Callable[..., float],
        *inputs: tuple[str, str],
        positive: Sequence[int] = (),
    ) -> None:
        """Add a fact unless it is there. The inputs numbered in `positive` must be clearly above zero."""
        parts = [fact for key in inputs if (fact := self.facts.get(key))]
        known = describe(metric)
        if known is None or len(parts) < len(inputs) or (metric, period) in self.facts:
            return
        if any(parts[index].value <= parts[index].error for index in positive):
            return
        value = formula(*(part.value for part in parts))
        error = 0.0
        if any(part.error for part in parts):
            corners = product(*((part.value - part.error, part.value + part.error) for part in parts))
            error = max(abs(formula(*corner) - value) for corner in corners)
        places = 2 if known.unit == "CNY" else 6
        self.facts[metric, period] = Fact(
            id=fact_id(metric, period),
            metric=metric,
            period=period,
            value=round(value, places),
            unit=known.unit,
            source=", ".join(sorted({source for part in parts for source in part.source.split(", ")})),
            published=max(part.published or date.min for part in parts),
            assumed=any(part.assumed for part in parts),
            error=round(error, places),
        )


def statement_facts(statements: Iterable[Statement], kind: Kind) -> list[Fact]:
    """The last eight quarters, with the earlier periods that their growth is measured against."""
    ordered = sorted((s for s in statements if s.values), key=lambda s: (s.published, s.source))
    if not ordered:
        return []
    latest = periods.quarter(max(statement.period_end for statement in ordered))
    first_year = latest.shifted(1 - QUARTERS).year - 1
    book = FactBook()
    # In order of publication, so that a restatement replaces the original once it is public.
    for statement in ordered:
        if statement.period_end.year < first_year:
            continue
        for metric, value in statement.values.items():
            if metric in METRICS and (kind == "general" or metric not in NOT_FOR_FINANCIALS):
                dated = METRICS[metric].kind == "balance" or metric in DATED_RATIOS
                period = periods.year_to_date(statement.period_end)
                book.report(metric, str(period.end) if dated else period.name, value, statement)

    count = (latest.year - first_year) * 4 + latest.last
    for quarter in (latest.shifted(-back) for back in reversed(range(count))):
        _derive_quarter(book, quarter, kind)
    to_date = Period(latest.year, 1, latest.last)
    if latest.last < 4:
        for metric in _MAIN_FLOWS:
            spans = (to_date, Period(latest.year - 1, 1, 4), to_date.year_earlier)
            inputs = [(metric, span.name) for span in spans]
            book.derive(f"{metric}_ttm", str(latest.end), lambda now, year, then: now + year - then, *inputs)
    return sorted(book.facts.values(), key=lambda f: (f.metric, periods.end_of(f.period), f.period))


def _growth(now: float, before: float) -> float:
    return (now / before - 1) * 100


def _share(part: float, whole: float) -> float:
    return part / whole * 100


def _derive_quarter(book: FactBook, quarter: Period, kind: Kind) -> None:
    derive, to_date, end = book.derive, Period(quarter.year, 1, quarter.last), str(quarter.end)
    if quarter.last > 1:
        before = Period(quarter.year, 1, quarter.last - 1).name
        for metric in _FLOWS:
            derive(metric, quarter.name, lambda a, b: a - b, (metric, to_date.name), (metric, before))
    for span in {quarter, to_date}:
        name, revenue = span.name, ("revenue", span.name)
        derive(
            "gross_margin",
            name,
            lambda r, c: _share(r - c, r),
            revenue,
            ("operating_cost", name),
            positive=[0],
        )
        derive("net_margin", name, _share, ("total_net_profit", name), revenue, positive=[1])
        # Growth from a loss has no meaningful percentage.
        for metric in _MAIN_FLOWS:
            derive(
                f"{metric}_yoy", name, _growth, (metric, name), (metric, span.year_earlier.name), positive=[1]
            )
    for metric in _MAIN_BALANCES:
        derive(
            f"{metric}_yoy",
            end,
            _growth,
            (metric, end),
            (metric, str(quarter.year_earlier.end)),
            positive=[1],
        )
    derive("debt_ratio", end, _share, ("total_liabilities", end), ("total_assets", end), positive=[1])
    if kind != "general":
        return
    name, opening = to_date.name, str(date(quarter.year - 1, 12, 31))
    derive(
        "cash_conversion",
        name,
        lambda c, p: c / p,
        ("operating_cash_flow", name),
        ("net_profit", name),
        positive=[1],
    )
    days = to_date.quarters * _DAYS_IN_QUARTER
    for metric, balance, flow in (
        ("receivable_days", "receivables", "revenue"),
        ("inventory_days", "inventory", "operating_cost"),
    ):
        inputs = (balance, opening), (balance, end), (flow, name)
        derive(
            metric, name, lambda first, last, total: (first + last) / 2 / total * days, *inputs, positive=[2]
        )
