"""The summary card. It reads the score cards' rows and no pack."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median
from typing import get_args

from agents.desk import Desk
from agents.dossier import delivered, output_of
from agents.plan import Job, Outcome
from agents.stances import STANCES, Stance
from committee.debate.records import CONFIDENCES
from storage.text import Lang
from whiteboard.flows.backtest.findings import caveats, conclusion, finding_of
from whiteboard.flows.backtest.records import (
    BacktestResult,
    Design,
    Excess,
    Misjudged,
    Pattern,
    Sample,
    Scores,
    Scoring,
    Status,
    Tally,
)
from whiteboard.flows.backtest.statistics import Bet, periods_of, tally


def summarise(_desk: Desk, job: Job) -> Outcome:
    result = summary(list(_samples(job)), Design.model_validate(job.spec.params), job.lang)
    return delivered(result, result.conclusion)


def summary(samples: Sequence[Sample], design: Design, lang: Lang) -> BacktestResult:
    scored = [sample for sample in samples if sample.status == "scored"]
    periods = periods_of((sample.as_of for sample in scored), design.horizon)

    def bets(
        group: Sequence[Sample], stance_of: Callable[[Sample], Stance | None] = lambda s: s.stance
    ) -> Tally:
        taken = ((stance_of(sample), sample) for sample in group)
        return tally([Bet(stance, s.excess_return or 0, periods[s.as_of]) for stance, s in taken if stance])

    debate, counts = bets(scored), Counter(sample.status for sample in samples)
    finding = finding_of(debate)
    return BacktestResult(
        **dict(design),
        finding=finding,
        conclusion=conclusion(finding, debate, lang),
        caveats=caveats(design.masked, lang),
        hit_rate=debate.hit_rate,
        interval=debate.interval,
        periods=len(set(periods.values())),
        counts={status: counts[status] for status in get_args(Status)},
        partly_suspended=sum(sample.suspended_days > 0 for sample in scored),
        debate=debate,
        baselines={
            "single": bets(scored, lambda sample: sample.single_stance),
            "rules": bets(scored, lambda sample: sample.rules_stance),
            "always_bullish": bets(scored, lambda _sample: "bullish"),
        },
        by_stance={stance: _excess([s for s in scored if s.stance == stance]) for stance in STANCES},
        by_confidence={level: bets([s for s in scored if s.confidence == level]) for level in CONFIDENCES},
        by_date={day: bets([s for s in scored if s.as_of == day]) for day in periods},
        by_pattern={pattern: _misjudged(scored, pattern) for pattern in get_args(Pattern)},
        samples=tuple(samples),
    )


def _samples(job: Job) -> Iterator[Sample]:
    for key, parent in job.parents.items():
        if scores := output_of(job, key, Scores):
            yield from scores.samples
            continue
        scoring = Scoring.model_validate(parent.spec.params)
        code, name = scoring.company.code, scoring.company.name
        for day in scoring.dates:
            yield Sample(code=code, name=name, as_of=day, status="failed", card=parent.id)


def _excess(group: Sequence[Sample]) -> Excess:
    values = [sample.excess_return or 0 for sample in group]
    return Excess(
        samples=len(values), mean=fmean(values) if values else None, median=median(values) if values else None
    )


def _misjudged(scored: Sequence[Sample], pattern: Pattern) -> Misjudged:
    calls = [sample for sample in scored if sample.hit is not None]
    within = [not sample.hit for sample in calls if pattern in sample.patterns]
    others = [not sample.hit for sample in calls if pattern not in sample.patterns]
    return Misjudged(
        calls=len(within),
        misses=sum(within),
        miss_rate=fmean(within) if within else None,
        miss_rate_otherwise=fmean(others) if others else None,
    )
