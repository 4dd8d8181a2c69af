"""The true values that a claim could be stating: a level, a change, a multiple or a ratio."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from agents.evidence.claims import Claim
from agents.evidence.cues import Base
from agents.evidence.dating import dates, earlier
from agents.evidence.ledger import Key, Ledger, Value, divide, growth, subtract
from agents.evidence.vocabulary import vocabulary
from agents.evidence.when import When
from storage.market.metrics import Metric
from storage.market.periods import Period


class Reading(NamedTuple):
    truth: Value
    metric: str
    key: Key
    # A Fact's unit, or "pp" for percentage points.
    unit: str
    # Turns the number as written into base units, with the sign that its words give it.
    factor: float
    # False for a reading too loose to verify a figure, which only saves it from being contradicted.
    meant: bool = True
    change: bool = False


# The kinds of number that can state a level in each unit.
_LEVELS = {
    "CNY": ("money", "amount", "bare"),
    "CNY/share": ("money", "bare"),
    "percent": ("percent", "bare"),
    "x": ("times", "bare", "percent"),
    "days": ("days", "bare"),
    "shares": ("shares", "amount", "bare"),
    "points": ("index", "bare", "percent"),
}


def metric_names(claim: Claim) -> Sequence[str]:
    """The metrics that the claim's words can mean, the usual one first."""
    name, said, aspects = claim.metric, claim.cues.said, claim.aspects
    kind, stem = claim.number.kind, "pe" if claim.metric == "pe_ttm" else claim.metric
    if (
        name in ("profit", "net_profit")
        and kind == "times"
        and "trailing_metric" in said
        and claim.number.low > 4
    ):
        return ("pe_ttm",)
    if name in ("profit", "net_profit") and "share" in claim.cues.aspects:
        return ("eps",)
    if stem in ("pe", "pb"):
        if "percentile" in claim.cues.aspects:
            return (f"{stem}_percentile",)
        if said.get("owner") == "peers" and "median" in aspects:
            return (f"peer_{stem}_median",)
    moved = claim.direction or "rate" in said or claim.number.signed or name == "pct_change"
    if (
        kind == "percent"
        and moved
        and (name in ("close", "pct_change") or (claim.window and not claim.cues.metrics))
    ):
        prefix = "benchmark_" if said.get("owner") == "benchmark" else ""
        if claim.window:
            return (f"{prefix}return_{claim.window}d",)
        if claim.base in (None, "qoq") and not isinstance(claim.usual_base, When):
            return (f"{prefix}pct_change",)
    traded = name in (None, "turnover_amount", "volume", "open", "high", "low") and not claim.cues.metrics
    if (
        traded
        and kind == "percent"
        and "price" in said
        and claim.base is None
        and claim.when
        and claim.when.day
    ):
        return ("pct_change",)
    if name is None:
        return ()
    return vocabulary().stands_for.get(name, (name,))


def readings(claim: Claim, names: Sequence[str], ledger: Ledger) -> Iterator[Reading]:
    """The readings that are meant come first, so that a true figure costs only the first of them."""
    loose: list[tuple[Metric, list[Key]]] = []
    for name in names:
        metric = ledger.metric(name)
        if metric and metric.kind == "flow" and "ttm" in claim.aspects and claim.back is None:
            metric = ledger.metric(f"{name}_ttm")
        if metric is None:
            continue
        found = dates(claim, metric, ledger)
        for key in found.meant:
            yield from _read(claim, metric, key, ledger)
        loose.append((metric, found.possible))
    for metric, keys in loose:
        for key in keys:
            for reading in _read(claim, metric, key, ledger):
                yield reading._replace(meant=False)


def _read(claim: Claim, metric: Metric, key: Key, ledger: Ledger) -> Iterator[Reading]:
    cues, number = claim.cues, claim.number
    said, kind = cues.said, number.kind
    if claim.denominator:
        yield from _ratio(claim, metric, key, ledger)
        return
    level = kind in _LEVELS[metric.unit]
    moving = bool(claim.direction) and not cues.reached
    # Such a metric is a change already, and takes its sign from the words.
    if metric.name.endswith(("pct_change", "_yoy")) or "return_" in metric.name:
        if level and (truth := ledger.get(metric.name, key)):
            yield Reading(truth, metric.name, key, metric.unit, _sign(claim, truth), change=True)
    elif kind == "times" and not level and not moving and claim.base:
        before = earlier(key, claim.base, metric, ledger)
        if truth := divide(ledger.get(metric.name, key), ledger.get(metric.name, before) if before else None):
            yield Reading(truth, metric.name, key, "x", 1)
    elif kind == "percent" and not moving and (not level or "rate" in said) and _is_earlier_rate(claim):
        rate = replace(claim, base=None if cues.earlier else claim.base)
        for start in _starts(claim, claim.origin, metric, key, ledger):
            yield from _change(rate, metric, start, ledger)
    elif kind == "points" and metric.unit != "percent":
        if "rate" in said and moving:
            yield from _pace(claim, metric, key, ledger)
    elif number.change or moving or "rate" in said or _implies_change(claim, level):
        yield from _change(claim, metric, key, ledger)
    elif level:
        yield from _level(claim, metric, key, ledger)


def _is_earlier_rate(claim: Claim) -> bool:
    """较二季度的30% and 去年同期为30% are the earlier period's own growth, unlike 较去年同期+30%."""
    cues = claim.cues
    stated = cues.said.get("link") in ("of", "to") and not (cues.reached and cues.relation == "versus")
    return cues.starting or (cues.earlier and stated)


def _starts(claim: Claim, usual: Base | None, metric: Metric, key: Key, ledger: Ledger) -> list[Key]:
    """The periods that a figure may be of, if it is where a change began, or else its own period."""
    cues = claim.cues
    bases: Sequence[Base]
    if cues.earlier and claim.base and not (cues.reached and claim.direction):
        bases = [claim.base]
        if isinstance(claim.base, When) and not (
            claim.base.part or claim.base.month or "same" in cues.aspects
        ):
            # 较2023年的19% is as likely the whole year's as the same months'.
            bases = [claim.base._replace(part="FY"), claim.base]
    elif cues.starting and "trailing" not in cues.said:
        bases = [named] if (named := claim.base or usual) else ["yoy", "qoq", "ytd"]
    else:
        return [key]
    return [start for base in bases if (start := earlier(key, base, metric, ledger))]


def _pace(claim: Claim, metric: Metric, key: Key, ledger: Ledger) -> Iterator[Reading]:
    """增速放缓2.9个百分点, the change in a yearly rate."""

    def rate(at: Key | None) -> Value | None:
        before = at and earlier(at, "yoy", metric, ledger)
        return growth(ledger.get(metric.name, at), ledger.get(metric.name, before)) if at and before else None

    sign = -1 if claim.direction in ("down", "slower") else 1
    if claim.direction in ("wider", "narrower") or claim.cues.said["rate"] != "up":
        return
    for base in [claim.base] if claim.base else ["qoq", "yoy"]:
        if truth := subtract(rate(key), rate(earlier(key, base, metric, ledger))):
            yield Reading(truth, f"{metric.name}_yoy", key, "pp", sign * claim.number.factor, change=True)


def _implies_change(claim: Claim, level: bool) -> bool:
    """同比+8%, or a bare (+8%) after a level."""
    number, cues = claim.number, claim.cues
    if level and number.kind != "bare":
        return (
            claim.base is not None
            and not cues.earlier
            and not cues.reached
            and (number.signed or not cues.metrics)
        )
    if number.kind == "bare":
        return claim.base is not None and not cues.earlier
    return number.kind in ("percent", "points") and (claim.base is not None or number.signed or claim.aside)


def _level(claim: Claim, metric: Metric, key: Key, ledger: Ledger) -> Iterator[Reading]:
    cues, number = claim.cues, claim.number
    factor = number.factor if number.kind != "bare" or metric.unit in ("CNY", "shares") else 1
    if metric.unit == "x" and number.kind == "percent":
        if metric.kind == "market":
            return
        factor /= 100
    if cues.said.get("polarity") == "negative" and not number.signed:
        factor = -factor
    for each in _starts(claim, claim.usual_base, metric, key, ledger):
        if truth := ledger.get(metric.name, each):
            yield Reading(truth, metric.name, each, metric.unit, factor)
            # After 亏损 the minus is often left to be understood.
            if claim.loss and "polarity" not in cues.said and not number.signed:
                yield Reading(truth, metric.name, each, metric.unit, -factor, meant=not cues.metrics)


def _sign(claim: Claim, before: Value) -> int:
    said = claim.cues.said
    direction = claim.direction or said.get("sense")
    if claim.number.signed:
        # 下降-8% is careless, not a double negative.
        return -1 if direction == "down" and claim.number.low > 0 and not claim.cues.reached else 1
    if "rate" in said and (claim.cues.reached or said["rate"] == "down" or not direction):
        return -1 if said["rate"] == "down" or said.get("polarity") == "negative" else 1
    sign = -1 if direction in ("down", "narrower") else 1
    of_size = direction in ("wider", "narrower") or said.get("polarity") == "negative"
    return -sign if of_size and before.value < 0 else sign


def _change(claim: Claim, metric: Metric, key: Key, ledger: Ledger) -> Iterator[Reading]:
    number, said = claim.number, claim.cues.said
    kind = number.kind
    if kind == "bare":
        kind = "points" if metric.unit == "percent" else "percent"
    # 增速下降了14% and 少增14% are about the rate, in a way that words do not settle.
    paced = claim.direction in ("faster", "slower") or (
        "paced" in said and claim.direction and not number.signed
    )
    if paced and not claim.cues.reached:
        return
    # 近两年营收增长42% is over a stretch that no base describes.
    if claim.window and not claim.base:
        return
    bases: list[tuple[Base, bool]] = [(claim.base or claim.usual_base or "yoy", True)]
    if claim.base is None:
        unsaid = claim.usual_base is None and metric.kind == "balance"
        bases += [("yoy", bool(claim.cues.metrics)), ("ytd", unsaid), ("qoq", False)]
    for base, meant in bases:
        # 今年以来营收增长17% compares like with like.
        at = earlier(key, "yoy" if base == "ytd" and metric.kind == "flow" else base, metric, ledger)
        now, before = ledger.get(metric.name, key), ledger.get(metric.name, at) if at else None
        sign = _sign(claim, before or Value(1, 0, ()))
        found: list[tuple[Value | None, str, float, bool]] = []
        if said.get("rate") == "compound":
            found = [(_compound(claim, metric, key, ledger), "percent", 1, True)]
        elif kind == "percent" or (kind == "times" and metric.unit != "x"):
            scale = 100 if kind == "times" else number.factor if number.kind != "bare" else 1
            found = [(growth(now, before), "percent", scale, True)]
            if base == "yoy" and metric.unit != "percent":
                found.insert(0, (_stated_growth(metric, key, ledger), "percent", scale, True))
            if metric.unit == "percent":
                found.append((subtract(now, before), "pp", scale, False))
            elif kind == "times":
                found.append((divide(now, before), "x", 1, False))
            elif before and before.value < 0:
                found.append((growth(now, before), "percent", -scale, False))
        elif kind == "points" and metric.unit == "percent":
            found = [(subtract(now, before), "pp", number.factor if number.kind != "bare" else 1, True)]
        elif kind in _LEVELS[metric.unit]:
            found = [(subtract(now, before), metric.unit, number.factor, True)]
        for truth, unit, factor, exact in found:
            if truth:
                yield Reading(truth, metric.name, key, unit, sign * factor, meant and exact, change=True)


def _stated_growth(metric: Metric, key: Key, ledger: Ledger) -> Value | None:
    held = ledger.facts.get(f"{metric.name}_yoy", {})
    return held.get(key) or (
        held.get(key.end) if isinstance(key, Period) and metric.kind == "balance" else None
    )


def _compound(claim: Claim, metric: Metric, key: Key, ledger: Ledger) -> Value | None:
    whens = claim.cues.whens
    if isinstance(key, date) or len(whens) < 2 or not whens[0].year or whens[0].year >= key.year:
        return None
    ratio = divide(ledger.get(metric.name, key), ledger.get(metric.name, key._replace(year=whens[0].year)))
    if ratio is None or ratio.value <= 0:
        return None
    return Value(
        100 * (ratio.value ** (1 / (key.year - whens[0].year)) - 1), 100 * ratio.error, ratio.fact_ids
    )


def _ratio(claim: Claim, metric: Metric, key: Key, ledger: Ledger) -> Iterator[Reading]:
    percent = claim.number.kind == "percent"
    for name in vocabulary().stands_for.get(claim.denominator or "", (claim.denominator or "",)):
        below = ledger.metric(name)
        if below is None or below.unit != metric.unit:
            continue
        keys = [key]
        if claim.denominator_when and claim.denominator_when != claim.when:
            keys = dates(replace(claim, when=claim.denominator_when), below, ledger).meant
        elif isinstance(key, date) and below.kind == "flow":
            keys = dates(claim, below, ledger).meant
        for each in keys:
            if truth := divide(ledger.get(metric.name, key), ledger.get(name, each), 100 if percent else 1):
                unit, factor = ("percent", claim.number.factor) if percent else ("x", 1.0)
                yield Reading(truth, f"{metric.name}/{name}", key, unit, factor)
