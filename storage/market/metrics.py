"""The metrics a pack can hold: their units, kinds and names in both languages."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from storage.market.records import Unit
from storage.text import Lang

MetricKind = Literal["flow", "balance", "ratio", "market"]


class Metric(NamedTuple):
    name: str
    unit: Unit
    kind: MetricKind
    zh: str
    en: str
    headers: Sequence[str] = ()
    topics: Sequence[str] = ()


def _load() -> dict[str, Metric]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Metric(name, **entry) for name, entry in entries.items()}


# Without the `_yoy` and `_ttm` forms, which `describe` derives.
METRICS: Mapping[str, Metric] = _load()
COMPUTED_RATIOS = ("cash_conversion", "receivable_days", "inventory_days", "debt_ratio")
# The value columns of statements.csv.
STATEMENT_COLUMNS = tuple(
    name for name, metric in METRICS.items() if metric.kind != "market" and name not in COMPUTED_RATIOS
)
# Ratios that describe a day, like a balance, and so take an ISO date as their period.
DATED_RATIOS = ("debt_ratio", "npl_ratio", "provision_coverage", "core_tier1_ratio", "solvency_ratio")


def describe(name: str) -> Metric | None:
    """A listed metric, or the year-on-year growth or trailing twelve months of one."""
    if name in METRICS:
        return METRICS[name]
    stem, _, suffix = name.rpartition("_")
    base = METRICS.get(stem)
    if base and suffix == "yoy":
        return Metric(name, "percent", "ratio", f"{base.zh}同比", f"{base.en} YoY", topics=base.topics)
    if base and suffix == "ttm":
        return Metric(name, base.unit, base.kind, f"{base.zh}TTM", f"{base.en} TTM", topics=base.topics)
    return None


def label(metric: str, lang: Lang) -> str:
    if (known := describe(metric)) is None:
        return metric
    return known.zh if lang == "zh" else known.en
