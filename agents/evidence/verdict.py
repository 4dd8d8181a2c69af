"""Compares a claim with its readings. When in doubt the figure is unverified."""

import math
from collections.abc import Sequence
from typing import Literal

from agents.evidence.claims import Claim
from agents.evidence.cues import ELSEWHERE
from agents.evidence.ledger import Ledger, name
from agents.evidence.numbers import Number
from agents.evidence.readings import Reading, metric_names, readings
from agents.evidence.records import Figure, Status

Fit = Literal["right", "close", "wrong"]
# How far an approximation may lie from the truth, and how far before it is plainly wrong.
_ABOUT, _NEARLY, _LOOSE = 0.03, 0.05, 0.12
# How far total revenue may lie above revenue, and its growth from that of revenue.
_TOTAL, _TOTAL_POINTS = 0.025, 0.5


def fit(number: Number, reading: Reading) -> Fit:
    truth = reading.truth.value / reading.factor
    error = (reading.truth.error + abs(reading.truth.value) * 1e-9) / abs(reading.factor)
    low, high, half = number.low, number.high, number.step / 2
    if high < 0:
        truth, low, high = -truth, -high, -low
    right, close = _limits(number, low, high, half)
    if low == high and not number.bound and reading.unit == "x" and number.step == 1 and low < 3:
        right = (low * 0.9, high * 1.1)
    # A source too coarse to tell the figure from its neighbours cannot confirm it.
    slack = error if error <= max(20 * half, abs(truth) * 0.002) else 0
    if right[0] - slack <= truth <= right[1] + slack:
        return "right"
    return "close" if close[0] - error <= truth <= close[1] + error else "wrong"


def _limits(
    number: Number, low: float, high: float, half: float
) -> tuple[tuple[float, float], tuple[float, float]]:
    """The true values for which the figure is right, and those for which it is not plainly wrong."""
    if low != high:
        # A range that could hardly miss says nothing.
        useful = not half or high <= 2 * low or (number.kind in ("percent", "points") and high - low <= 20)
        margin = max(half, _LOOSE * abs(high) * (not half))
        return (low, high) if useful else (1, 0), (
            low - margin,
            math.inf if number.change and low > 0 else high + margin,
        )
    if number.bound == "over":
        return (low, max(2 * low, low + 2 * half)), (low - half, math.inf)
    if number.bound == "under":
        return (0 if number.kind in ("percent", "points") else low / 3, low), (-math.inf, low + half)
    if number.bound:
        loose = max(_LOOSE * low, 2 * half)
        if number.bound == "near":
            right = (
                low - max(_NEARLY * low, half if number.factor != 10 else 0),
                low + min(half, _ABOUT * low),
            )
        else:
            right = (low - max(_ABOUT * low, half), low + max(_ABOUT * low, half))
        return right, (low - loose, low + loose)
    # Cutting digits off is careless rather than wrong, and so is a round number such as 1500.
    zeros = len(str(int(low))) - len(str(int(low)).rstrip("0")) if number.step == 1 and low else 0
    rounding = min(10**zeros / 2, _NEARLY * low) if zeros else 0
    return (low - half, low + half), (low - max(half * 1.2, rounding), low + max(2 * half, rounding))


def judge(claim: Claim, ledger: Ledger | None, text: str) -> Figure:
    number, names = claim.number, metric_names(claim)
    written = text[number.start : number.end]
    status, reading = _decide(claim, names, ledger)
    if reading is None or ledger is None:
        metric = names[0] if names and claim.metric not in ("other", "view") else None
        return Figure(text=written, start=number.start, end=number.end, status=status, metric=metric)
    return Figure(
        text=written,
        start=number.start,
        end=number.end,
        status=status,
        code=ledger.code,
        metric=reading.metric,
        period=name(reading.key),
        fact_ids=reading.truth.fact_ids,
        expected=reading.truth.value,
        expected_text=_as_written(reading, number, written[-1].isascii() and written[-1].isalpha()),
        denied=claim.denied,
    )


def _decide(claim: Claim, names: Sequence[str], ledger: Ledger | None) -> tuple[Status, Reading | None]:
    number = claim.number
    if claim.metric == "view" or claim.stance == "forecast" or (claim.when and claim.when.forecast):
        return "opinion", None
    unknown: Status = "opinion" if claim.stance == "spillover" else "unverified"
    if ledger is None or claim.stance == "guidance" or _about_something_else(claim, names):
        return unknown, None
    first, excused = None, False
    for reading in readings(claim, names, ledger):
        result = fit(number, reading)
        if result == "right" and reading.meant:
            if claim.stance == "spillover" and claim.distance and (claim.when is None or number.step >= 1):
                return "opinion", None
            if _unread(claim, reading):
                return unknown, None
            return "unverified" if claim.cues.said.get("stance") == "not" else "verified", reading
        first = first or (reading if reading.meant else None)
        if result != "wrong":
            excused = True
            if not reading.meant:
                break
    if first is None or (claim.stance == "spillover" and claim.distance):
        return unknown, None
    if claim.denied:
        return "unverified", first
    if excused or _unsure(claim, first, names[0]) or _may_be_total_revenue(number, first, ledger):
        return "unverified", None
    return "contradicted", first


def _unread(claim: Claim, reading: Reading) -> bool:
    """Whether unknown words may say what the figure is of, or which way it moved."""
    cues = claim.cues
    signed = claim.direction or claim.number.signed or "rate" in cues.said
    # 毛利率比净利率高2个百分点 and 较此前提升2个百分点 are measured from no period.
    gap = (
        (cues.numerator or (claim.direction and not claim.number.bound))
        and cues.relation == "versus"
        and reading.change
        and not claim.base
        and "rate" not in cues.said
    )
    return bool(gap) or ((cues.doubt or "followed" in cues.said) and reading.change and not signed)


def _about_something_else(claim: Claim, names: Sequence[str]) -> bool:
    if claim.unread or claim.cues.blind:
        return True
    if claim.company == ELSEWHERE and not (names and names[0].startswith(("peer_", "benchmark_", *_MACRO))):
        return True
    cues = claim.cues
    if "sum" in cues.aspects and not (cues.metrics and len(cues.whens) + ("ttm" in cues.aspects) == 1):
        return True
    return "annualised" in cues.aspects or ("average" in cues.aspects and claim.metric != "roe")


_MACRO = ("pmi", "cpi", "ppi", "m2", "lpr")


def _unsure(claim: Claim, reading: Reading, usual: str) -> bool:
    number, cues = claim.number, claim.cues
    if (
        claim.doubt
        or cues.compared
        or (cues.relation and not (claim.base or claim.denominator or number.bound))
    ):
        return True
    # 为去年同期的27% may be a share of the earlier value.
    if (
        cues.earlier
        and cues.said.get("link") == "of"
        and cues.relation in (None, "share")
        and number.kind == "percent"
    ):
        return True
    # 历史分位 may reach back any distance.
    if "percentile" in reading.metric and "historical" in cues.aspects and "window" not in cues.said:
        return True
    # Which two periods a rate changed between is seldom said in full.
    if reading.unit == "pp" and reading.metric.endswith("_yoy"):
        return True
    if (
        number.kind in ("bare", "money")
        and number.factor == 1
        and reading.unit not in ("x", "CNY/share", "days")
        and abs(number.low) < 1e5
    ):
        return True
    undated = claim.when is None or claim.distance == 2
    if undated and (
        "followed" in cues.said or number.bound in ("over", "under") or not (cues.metrics or claim.base)
    ):
        return True
    # 利润减少12亿元, with neither a period nor a base, may be over any stretch, or a supposition.
    if claim.when is None and reading.change and reading.unit == "CNY" and not claim.base:
        return True
    # A price or a move with no day may be any day's, or any stretch's.
    if reading.metric in ("close", "pct_change", "high", "low", "open") and not (
        claim.when and claim.when.day
    ):
        return (
            "latest" not in claim.aspects
            and "day" not in claim.aspects
            and (reading.change or number.low != number.high or bool(claim.direction))
        )
    if reading.metric == "pct_change" and ("cumulative" in claim.aspects or len(cues.whens) > 1):
        return True
    # The pack holds only a near relation of the metric that was named.
    if not reading.metric.startswith(usual) and reading.metric != "attributable_margin":
        stated = number.low * reading.factor
        return reading.change or abs(stated - reading.truth.value) < 0.15 * abs(reading.truth.value)
    return False


def _may_be_total_revenue(number: Number, reading: Reading, ledger: Ledger) -> bool:
    """Writers often mean 营业总收入, which adds a finance arm's income, and which the pack may lack."""
    if reading.metric not in ("revenue", "revenue_yoy") or ledger.get("total_revenue", reading.key):
        return False
    stated, truth = number.low * reading.factor, reading.truth.value
    return (
        abs(stated - truth) <= _TOTAL_POINTS
        if reading.unit == "percent"
        else 0 < stated - truth <= _TOTAL * truth
    )


def _as_written(reading: Reading, number: Number, english: bool) -> str:
    value, unit = reading.truth.value, reading.unit
    sign = "+" if reading.change else ""
    if unit in ("CNY", "shares"):
        large, small = ((1e9, " billion"), (1e6, " million")) if english else ((1e8, "亿"), (1e4, "万"))
        scale, word = large if abs(value) >= large[0] else small if abs(value) >= small[0] else (1, "")
        suffix = "" if english else "元" if unit == "CNY" else "股"
        return f"{value / scale:{sign},.2f}{word}{suffix}"
    decimals = 3 if number.step < 0.005 else 2
    return f"{value:{sign}.{decimals}f}" + {"percent": "%", "pp": "pct", "x": "x"}.get(unit, "")
