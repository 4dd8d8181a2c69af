"""Building a pack: the one place where the cut-off is applied."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from storage.errors import Problem, Unavailable
from storage.market import trading
from storage.market.fundamentals import statement_facts
from storage.market.gaps import find_gaps
from storage.market.metrics import METRICS
from storage.market.names import tidy, unmarked
from storage.market.records import Company, Cutoff, Fact, Notice, Pack, fact_id
from storage.market.signals import find_signals
from storage.market.source import History, Progress, Reading, Source
from storage.text import joined

ANNOUNCEMENT_DAYS, MOST_ANNOUNCEMENTS = 365, 200
NEWS_DAYS, MOST_NEWS = 30, 10
READINGS_PER_METRIC = 6


def load_pack(source: Source, company: Company, cutoff: Cutoff, progress: Progress) -> Pack:
    return usable_pack(source.history(company, cutoff, progress), cutoff)


def usable_pack(history: History, cutoff: Cutoff) -> Pack:
    """The company's pack, or a Problem if there is nothing to research."""
    pack = build_pack(history, cutoff)
    readings = {reading.metric for reading in history.readings}
    if any(fact.metric not in readings for fact in pack.facts):
        return pack
    who = f"{pack.code} {pack.name}"
    if causes := history.unavailable.values():
        cause = joined(causes)
        raise Unavailable(
            f"未能获取 {who} 的财报和行情：{cause.zh}。请运行 whiteboard doctor。",
            f"Could not fetch statements or bars for {who}: {cause.en}. Run whiteboard doctor.",
        )
    raise Problem(
        f"数据源中没有 {who} 在 {cutoff.day} 及以前公开的财报或行情。请换一个截止日或数据源。",
        f"The source has no statements or bars for {who} published by {cutoff.day}. "
        "Try another cut-off or source.",
    )


def build_pack(history: History, cutoff: Cutoff) -> Pack:
    known = cut(history, cutoff)
    company, bars = known.company, known.bars
    facts = [
        *statement_facts(known.statements, company.kind),
        *trading.daily_facts(bars, known.bars_source),
        *trading.return_facts(
            bars, company.code, known.bars_source, dict(known.benchmark), known.benchmark_source
        ),
        *trading.valuation_facts(bars, known.valuation_source or known.bars_source),
        *_reading_facts(known.readings),
    ]
    pack = Pack(
        code=company.code,
        name=company.name,
        as_of=cutoff.day,
        kind=company.kind,
        industry=company.industry,
        facts=tuple(facts),
        missing=find_gaps(known, facts, cutoff),
        announcements=tuple(known.announcements),
        news=tuple(known.news),
    )
    return pack.model_copy(update={"signals": find_signals(pack)})


def cut(history: History, cutoff: Cutoff) -> History:
    """Only what was public. Nothing after this sees the full history, so nothing can leak from it."""
    name = history.company.name
    name = tidy(name) if cutoff.present or history.name_dated else unmarked(name)
    return replace(
        history,
        company=history.company.model_copy(update={"name": name}),
        statements=[s for s in history.statements if s.values and cutoff.admits(s.published)],
        # Some vendors give a suspended day a row, with no volume.
        bars=[bar for bar in history.bars if bar.date <= cutoff.day and bar.volume != 0],
        benchmark=[row for row in history.benchmark if row[0] <= cutoff.day],
        readings=[reading for reading in history.readings if cutoff.admits(reading.published)],
        announcements=_recent(history.announcements, cutoff, ANNOUNCEMENT_DAYS)[-MOST_ANNOUNCEMENTS:],
        news=_recent(history.news, cutoff, NEWS_DAYS)[-MOST_NEWS:],
    )


def _recent(notices: Iterable[Notice], cutoff: Cutoff, days: int) -> list[Notice]:
    start = cutoff.day - timedelta(days=days)
    recent = {notice for notice in notices if notice.published >= start and cutoff.admits(notice.published)}
    return sorted(recent, key=lambda notice: (notice.published, notice.title, notice.url, notice.body))


def _reading_facts(readings: Sequence[Reading]) -> list[Fact]:
    series: dict[str, dict[str, Reading]] = defaultdict(dict)
    for reading in sorted(readings, key=lambda reading: (reading.published, reading)):
        series[reading.metric][reading.period] = reading
    return [
        Fact(id=fact_id(metric, reading.period), unit=known.unit, **reading._asdict())
        for metric in sorted(series)
        if (known := METRICS.get(metric)) and known.kind == "market"
        for reading in list(series[metric].values())[-READINGS_PER_METRIC:]
    ]
