"""What a caller over HTTP or MCP may ask for. No field names a path, an endpoint or a command."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agents.models.protocol import RULES
from committee.debate.cards import MOST_ROUNDS, ROUNDS
from storage.errors import BadInput, Problem
from storage.text import Lang
from whiteboard.app import App
from whiteboard.engine.change import Change
from whiteboard.operations import ask, backtest, debate, memory, repair, research, steering
from whiteboard.operations.briefs import LONGEST_QUESTION
from whiteboard.operations.idempotency import Claim, Key, Made, once
from whiteboard.settings import MOST_TOKENS


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


# Stating a length also makes pydantic refuse half of a surrogate pair.
Words = Annotated[str, Field(max_length=200), AfterValidator(_storable)]
Prose = Annotated[str, Field(max_length=LONGEST_QUESTION), AfterValidator(_storable)]
Kind = Literal["research", "committee", "debate", "backtest", "compaction"]

# Beside the budget and the language, which every kind takes.
_TAKES: dict[Kind, set[str]] = {
    "research": {"subject", "as_of", "question", "documents", "max_depth"},
    "committee": {"subject", "as_of", "session", "documents"},
    "debate": {"subject", "as_of", "rounds", "judge"},
    "backtest": {"subject", "as_of", "stocks", "dates", "horizon"},
    "compaction": set(),
}


class Order(BaseModel):
    # A misspelt budget or cut-off must not be passed over.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Budget(Order):
    model: Words | None = Field(default=None, description="`rules`, or a model that the settings name.")
    max_tokens: int | None = Field(default=None, gt=0, le=MOST_TOKENS)
    max_cost: float | None = Field(default=None, gt=0, le=10**6, description="US dollars.")


class SessionOrder(Budget):
    kind: Kind = "research"
    subject: Prose = Field(default="", description="A stock's code or name, a question, or a motion.")
    as_of: Words | None = Field(default=None, description="The cut-off, as 2025-01-15. Default: the present.")
    lang: Lang | None = None
    question: Prose | None = Field(default=None, description="Research: what to ask about the stock.")
    documents: list[Words] = Field(default=[], max_length=50, description="Research, committee: ids to pin.")
    max_depth: int | None = Field(
        default=None, ge=0, le=10, description="Research: generations of follow-ups."
    )
    session: Words | None = Field(default=None, description="Committee: the session that it reviews.")
    rounds: int = Field(default=ROUNDS, ge=1, le=MOST_ROUNDS, description="Debate.")
    judge: bool = Field(default=True, description="Debate.")
    stocks: list[Words] = Field(default=[], max_length=6000, description="Backtest, beside any `subject`.")
    dates: list[Words] = Field(
        default=[], max_length=backtest.MOST_DATES, description="Backtest, beside any `as_of`."
    )
    horizon: int = Field(
        default=backtest.HORIZON, ge=1, le=backtest.LONGEST_HORIZON, description="Backtest: trading days."
    )


class CardOrder(Order):
    analyst: Words = Field(description="An id or a name from /api/analysts.")
    question: Prose = ""


class Question(Budget):
    question: Prose
    analyst: Words | None = Field(default=None, description="Default: the session's first analyst.")


def models(app: App) -> list[str]:
    """Those that a caller may choose, the default first."""
    settings = app.settings
    named = [settings.model, *settings.models.values(), *(analyst.model for analyst in app.roster)]
    named += [*settings.model_options, *(f"runner/{name}" for name in settings.runners), RULES]
    return [name for name in dict.fromkeys(named) if name and name != settings.embedding_model]


def open_session(app: App, order: SessionOrder, key: Key | None = None) -> Made:
    def make(claim: Claim) -> str:
        return _open(_ordered(app, order), order, lambda change: claim(change.connection, change.session_id))

    return once(app, key, f"session {order.model_dump_json(exclude_defaults=True)}", make)


def estimate(app: App, order: SessionOrder) -> backtest.Estimate:
    """What a backtest would cost. Nothing is stored or spent."""
    if order.kind != "backtest":
        raise BadInput("只有回测可以预估费用。", "Only a backtest has an estimate.")
    return _backtest(_ordered(app, order), order).estimate


def add_card(app: App, session_id: str, order: CardOrder, key: Key | None = None) -> Made:
    def make(claim: Claim) -> str:
        return steering.add_card(app, session_id, order.analyst, order.question, _within(claim))

    return once(app, key, f"card {session_id} {order.model_dump_json()}", make)


def put_question(app: App, session_id: str, order: Question, key: Key | None = None) -> Made:
    def make(claim: Claim) -> str:
        _allow(app, order.model)
        return ask.ask(app, session_id, **dict(order), alongside=_within(claim))

    return once(app, key, f"ask {session_id} {order.model_dump_json()}", make)


def retry(app: App, some_id: str, budget: Budget) -> str:
    _allow(app, budget.model)
    return repair.retry(app, some_id, budget.model, budget.max_tokens, budget.max_cost)


def _ordered(app: App, order: SessionOrder) -> App:
    given = {name for name, value in order.model_dump(exclude_defaults=True).items() if value != ""}
    if stray := ", ".join(sorted(given - _TAKES[order.kind] - {*Budget.model_fields, "kind", "lang"})):
        raise BadInput(f"{order.kind} 会话不接受 {stray}。", f"A {order.kind} session takes no {stray}.")
    _allow(app, order.model)
    return app.under(**order.model_dump(include={*Budget.model_fields, "lang", "max_depth"}))


def _open(app: App, order: SessionOrder, alongside: Callable[[Change], None]) -> str:
    subject, as_of = order.subject, order.as_of
    documents = [app.library.entry(document) for document in order.documents]
    match order.kind:
        case "research":
            return research.research(app, subject, order.question, as_of, documents, alongside=alongside)
        case "committee" if order.session:
            return research.review(app, order.session, subject, as_of, documents, alongside=alongside)
        case "committee":
            return research.committee(app, subject, as_of, documents, alongside=alongside)
        case "debate":
            return debate.debate(
                app, subject, as_of, rounds=order.rounds, judge=order.judge, alongside=alongside
            )
        case "backtest":
            return app.engine.open(_backtest(app, order).session, alongside)
        case _:
            if opened := memory.compact(app, alongside=alongside):
                return opened
            raise Problem("没有需要整理的新内容。", "No analyst has anything new to take in.")


def _backtest(app: App, order: SessionOrder) -> backtest.Planned:
    if not (stocks := list(filter(str.strip, [order.subject, *order.stocks]))):
        raise BadInput("回测需要至少一只股票。", "A backtest needs at least one stock.")
    return backtest.plan(app, stocks, "\n".join([order.as_of or "", *order.dates]), order.horizon)


def _within(claim: Claim) -> Callable[[Change, str], None]:
    return lambda change, card_id: claim(change.connection, card_id)


def _allow(app: App, model: str | None) -> None:
    if model is not None and model not in (allowed := models(app)):
        names = ", ".join(allowed)
        raise BadInput(
            f"只能选用服务器设置中已有的模型：{names}",
            f"Choose a model that the server's settings name: {names}",
        )
