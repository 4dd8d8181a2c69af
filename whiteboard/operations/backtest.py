"""Planning, pricing and opening a backtest."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from agents.brief import Brief
from agents.models.protocol import RULES
from storage.errors import BadInput
from storage.frozen import Frozen
from storage.market.cutoff import parse_cutoff
from storage.market.names import resolve
from storage.market.stock_list import read_stock_list
from storage.text import Text
from whiteboard.app import App
from whiteboard.engine.records import NewSession, Priority
from whiteboard.flows.backtest.plan import backtest_plan
from whiteboard.flows.backtest.records import Design
from whiteboard.operations.briefs import brief_for, budget, new_session, with_budget

HORIZON = 60
LONGEST_HORIZON = 1250
MOST_DATES = 250
MOST_SAMPLES = 20_000
# Tokens of each call's prompt with a full pack and speeches at their limit, by the kind that picks its model.
PROMPTS = {"bull": (3300, 4300, 5300), "bear": (3300, 4300, 5300), "judge": (6300, 3300)}
REPLY = 550
# Tokenizers differ, and some replies are repaired.
MARGIN = 2

_TITLE = Text(zh="{name}：{stocks} 只股票 × {dates} 个日期", en="{name}: {stocks} stocks × {dates} dates")


class Estimate(Frozen):
    stocks: int
    dates: int
    # Calls to language models. The rules model's are free.
    calls: int
    tokens: int
    # US dollars at list price, or None where a price is unknown.
    cost: float | None
    max_tokens: int


class Planned(Frozen):
    session: NewSession
    estimate: Estimate


def plan(
    app: App, stocks: Path | Sequence[str], dates: str, horizon: int = HORIZON, *, mask: bool = True
) -> Planned:
    """Nothing is stored or spent until the session is given to `app.engine.open`."""
    if not 1 <= horizon <= LONGEST_HORIZON:
        raise BadInput(
            f"--horizon 须在 1 到 {LONGEST_HORIZON} 个交易日之间。",
            f"--horizon must be from 1 to {LONGEST_HORIZON} trading days.",
        )
    days, source = read_dates(dates), app.source()
    if isinstance(stocks, Path):
        name, companies = stocks.name, read_stock_list(stocks, source)
    else:
        companies = list(dict.fromkeys(resolve(source, stock) for stock in stocks))
        name = " ".join(company.code for company in companies[:3]) + " …" * (len(companies) > 3)
    if (count := len(days) * len(companies)) > MOST_SAMPLES:
        raise BadInput(
            f"共 {count:,} 个样本，一次回测最多 {MOST_SAMPLES:,} 个。",
            f"That is {count:,} samples; a backtest takes at most {MOST_SAMPLES:,}.",
        )
    lang = app.settings.lang
    brief = brief_for(app, companies[0].code, None, str(days[-1]), ())
    brief = brief.model_copy(update={"stock": None, "companies": (), "stream": False})
    design = Design(horizon=horizon, masked=mask)
    cards = backtest_plan(companies, days, design, lang, single=brief.model_for("judge") != RULES)
    estimate = _estimate(app, brief, len(companies), days)
    title = _TITLE[lang].format(name=name[:100], stocks=len(companies), dates=len(days))
    session = new_session(app, "backtest", brief, cards, Priority.BACKTEST).model_copy(
        update={"title": title}
    )
    return Planned(session=with_budget(session, estimate.max_tokens), estimate=estimate)


def read_dates(text: str) -> list[date]:
    """Dates parted by commas, semicolons or spaces: each once, oldest first."""
    days: set[date] = set()
    # The comma in "Jun 30, 2021" is part of the date.
    for part in filter(str.strip, re.split(r"[,，;；、\n]", re.sub(r"([A-Za-z]\.? \d\d?),", r"\1", text))):
        spaced = part.split()
        several = len(spaced) > 1 and all(len(word) >= 8 and ":" not in word for word in spaced)
        days |= {parse_cutoff(word).day for word in (spaced if several else [part.strip()])}
    if not 1 <= len(days) <= MOST_DATES:
        raise BadInput(
            f"--dates 需要 1 到 {MOST_DATES} 个日期，如 2021-06-30,2021-12-31。",
            f"--dates needs from 1 to {MOST_DATES} dates, such as 2021-06-30,2021-12-31.",
        )
    return sorted(days)


def _estimate(app: App, brief: Brief, stocks: int, days: Sequence[date]) -> Estimate:
    samples = stocks * len(days)
    calls = [
        (model, sent)
        for kind, sizes in PROMPTS.items()
        if (model := brief.model_for(kind)) != RULES
        for sent in sizes
    ]
    prices = [app.models.price(model, sent, REPLY) for model, sent in calls]
    tokens = samples * sum(sent + REPLY for _, sent in calls)
    return Estimate(
        stocks=stocks,
        dates=len(days),
        calls=samples * len(calls),
        tokens=tokens,
        cost=None if None in prices else samples * sum(filter(None, prices)),
        max_tokens=budget(app, MARGIN * tokens),
    )
