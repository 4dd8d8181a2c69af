"""A backtest's parameters and its result. Returns and rates are fractions."""

from datetime import date
from typing import Literal

from pydantic import ConfigDict, Field

from agents.stances import Stance
from committee.debate.records import Confidence
from storage.frozen import Frozen
from storage.market.records import Company

Status = Literal[
    "scored",
    # Nothing was published by the cut-off.
    "no_data",
    # A card of the sample failed, or its verdict could not be read.
    "failed",
    # The stock could not be bought on the first trading day.
    "suspended",
    "no_prices",
    "no_pct_change",
    "no_benchmark",
    "too_recent",
]
Pattern = Literal["after_rally", "after_fall", "stale_data", "one_sided"]
Finding = Literal["proves_nothing", "one_period", "like_a_coin", "better_than_a_coin", "worse_than_a_coin"]
Method = Literal["debate", "single", "rules", "always_bullish"]

PROFILE = "profile.json"


class Subject(Frozen):
    """A sample card's parameters."""

    company: Company
    as_of: date
    mask: bool


class Scoring(Frozen):
    """A score card's parameters: one stock on every date."""

    company: Company
    dates: tuple[date, ...]
    horizon: int


class Profile(Frozen):
    """What the scorer needs of a pack, so that it need not read the pack again."""

    rules_stance: Stance
    patterns: tuple[Pattern, ...]


class Sample(Frozen):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    code: str
    name: str
    as_of: date
    status: Status
    stance: Stance | None = None
    confidence: Confidence | None = None
    stock_return: float | None = Field(default=None, alias="return")
    benchmark_return: float | None = None
    excess_return: float | None = None
    # None for a neutral stance, which makes no call.
    hit: bool | None = None
    entry: date | None = None
    exit: date | None = None
    suspended_days: int = 0
    rules_stance: Stance | None = None
    single_stance: Stance | None = None
    patterns: tuple[Pattern, ...] = ()
    # The judge's card, or else the pack's or the score's where that gave nothing.
    card: str | None = None


class Scores(Frozen):
    samples: tuple[Sample, ...]


class Tally(Frozen):
    """How one method, or one group of the debate's verdicts, did."""

    samples: int
    # Samples with a bullish or bearish stance.
    calls: int
    hits: int
    hit_rate: float | None
    # 95%. None where the calls come from one period, which cannot show how periods differ.
    interval: tuple[float, float] | None
    # Of following each call: the excess return, with its sign turned for a bearish one.
    mean_gain: float | None


class Excess(Frozen):
    samples: int
    mean: float | None
    median: float | None


class Misjudged(Frozen):
    calls: int
    misses: int
    miss_rate: float | None
    # Among the calls without this pattern.
    miss_rate_otherwise: float | None


class Design(Frozen):
    """The summary card's parameters."""

    horizon: int
    masked: bool


class BacktestResult(Design):
    finding: Finding
    # The finding, and what can leak, in the session's language.
    conclusion: str
    caveats: tuple[str, ...]
    hit_rate: float | None
    interval: tuple[float, float] | None
    # Groups of dates whose holding periods mostly overlap count once.
    periods: int
    counts: dict[Status, int]
    # Scored samples that were suspended for part of the holding period.
    partly_suspended: int
    debate: Tally
    baselines: dict[Method, Tally]
    by_stance: dict[Stance, Excess]
    by_confidence: dict[Confidence, Tally]
    by_date: dict[date, Tally]
    by_pattern: dict[Pattern, Misjudged]
    samples: tuple[Sample, ...]
