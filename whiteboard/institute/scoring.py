"""Scores calls whose horizon has passed. What comes of it is dated by the horizon's end."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from agents.memory.records import Letter, digest
from agents.stances import HORIZON, STANCES
from storage.errors import Problem
from storage.frozen import Frozen
from storage.market.hindsight import Held, Hindsight
from storage.market.names import resolve
from storage.market.source import Source
from storage.text import Lang, Text
from whiteboard.institute.records import VERDICTS, Call, Score, hit

# No further stock's prices are fetched after this long, so that a slow source cannot hold up compaction.
PATIENCE_SECONDS = 600

_RESULT = Text(
    zh="{dated} {stance}，{verdict}。程序按行情计算："
    "此后 {days} 个交易日该股 {stock:+.1%}，基准 {benchmark:+.1%}。",
    en="{stance} on {dated}: {verdict}. By code, from prices: over the next {days} trading days "
    "the stock returned {stock:+.1%} and the benchmark {benchmark:+.1%}.",
)
_THEN = Text(zh="当时的观点：", en="The view then: ")
_OBSTACLES = {
    "suspended": Text(zh="起算日停牌", en="it was suspended on the entry day"),
    "no_prices": Text(zh="行情缺失或中断", en="its bars are missing or have ended"),
    "no_pct_change": Text(zh="缺少涨跌幅（pct_change）", en="its bars have no pct_change"),
    "no_benchmark": Text(zh="缺少基准", en="there is no benchmark"),
}
_SLOW = Text(zh="数据源太慢，留待下次", en="the source is slow, so they wait for the next compaction")
_UNSCORED = Text(zh="{} 的判断未能计分：{}", en="Calls on {} were not scored: {}")


class Scores(Frozen):
    scores: tuple[Score, ...] = ()
    # What each analyst is told.
    letters: tuple[Letter, ...] = ()
    # Why calls stay unscored. They are tried again next time.
    unscored: tuple[Text, ...] = ()


def score(calls: Iterable[Call], source: Callable[[str], Source], lang: Lang) -> Scores:
    stocks = defaultdict(list)
    for call in calls:
        stocks[call.data, call.subject.key].append(call)
    scored, causes = [], list[tuple[str, Text]]()
    deadline = time.monotonic() + PATIENCE_SECONDS
    for (data, code), made in stocks.items():
        if time.monotonic() > deadline:
            causes.append((code, _SLOW))
            continue
        try:
            hindsight = Hindsight(source(data).prices(resolve(source(data), code)))
        except Problem as problem:
            causes.append((code, problem.text))
            continue
        for call in made:
            if isinstance(held := hindsight.after(call.dated, HORIZON), Held):
                scored.append(_scored(call, held, lang))
            elif held != "too_recent":
                causes.append((code, _OBSTACLES[held]))
    return Scores(
        scores=tuple(result for result, _ in scored),
        letters=tuple(letter for _, letter in scored),
        unscored=tuple(
            Text(zh=_UNSCORED.zh.format(code, cause.zh), en=_UNSCORED.en.format(code, cause.en))
            for code, cause in dict.fromkeys(causes)
        ),
    )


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
