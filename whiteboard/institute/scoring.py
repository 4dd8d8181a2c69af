"""Scores calls whose horizon has passed. What comes of it is dated by the horizon's end."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from agents.memory.records import Letter, digest
from agents.stances import HORIZON, STANCES
from storage.errors import Problem
from storage.market.hindsight import Held, Hindsight
from storage.market.names import resolve
from storage.market.source import Source
from storage.text import Lang, Text
from whiteboard.institute.calls import VERDICTS, hit
from whiteboard.institute.records import Call, Score

log = logging.getLogger(__name__)

_RESULT = Text(
    zh="{dated} {stance}，{verdict}。程序按行情计算："
    "此后 {days} 个交易日该股 {stock:+.1%}，基准 {benchmark:+.1%}。",
    en="{stance} on {dated}: {verdict}. By code, from prices: over the next {days} trading days "
    "the stock returned {stock:+.1%} and the benchmark {benchmark:+.1%}.",
)
_THEN = Text(zh="当时的观点：", en="The view then: ")


def score(
    calls: Iterable[Call], source: Callable[[str], Source], lang: Lang
) -> Iterator[tuple[Score, Letter]]:
    """A call whose prices are not to be had stays unscored, and is tried again next time."""
    stocks = defaultdict(list)
    for call in calls:
        stocks[call.data, call.subject.key].append(call)
    for (data, code), made in stocks.items():
        try:
            hindsight = Hindsight(source(data).prices(resolve(source(data), code)))
        except Problem as problem:
            log.warning("calls on %s were not scored: %s", code, problem)
            continue
        obstacles = set()
        for call in made:
            if isinstance(held := hindsight.after(call.dated, HORIZON), Held):
                yield _scored(call, held, lang)
            elif held != "too_recent":
                obstacles.add(held)
        if obstacles:
            log.warning("some calls on %s were not scored: %s", code, ", ".join(sorted(obstacles)))


def _scored(call: Call, held: Held, lang: Lang) -> tuple[Score, Letter]:
    result = Score(
        call_id=call.id,
        entry=held.entry,
        exit=held.exit,
        stock_return=held.stock,
        benchmark_return=held.benchmark,
    )
    text = _RESULT[lang].format(
        dated=call.dated,
        stance=STANCES[call.stance][lang],
        verdict=VERDICTS[hit(call, result)][lang],
        days=HORIZON,
        stock=held.stock,
        benchmark=held.benchmark,
    )
    return result, Letter(
        id=digest("score", call.id),
        analyst=call.analyst,
        kind="score",
        subject=call.subject,
        dated=held.exit,
        text=text,
        reason=_THEN[lang] + call.view,
    )
