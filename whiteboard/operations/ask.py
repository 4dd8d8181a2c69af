"""Putting a question to a finished session."""

import secrets
from collections.abc import Callable

from agents.plan import CardSpec
from storage.errors import BadInput
from whiteboard.app import App
from whiteboard.engine import ids
from whiteboard.engine.change import Change
from whiteboard.engine.records import SessionView
from whiteboard.engine.telemetry import clip
from whiteboard.flows.ask import KIND, STAGE, Inquiry
from whiteboard.operations.analysts import analyst_named
from whiteboard.operations.repair import check_model, limits_of
from whiteboard.operations.workspaces import pack_card_of

# A card's parameters live in its row.
QUESTION_BYTES = 3000


def ask(
    app: App,
    session_id: str,
    question: str,
    analyst: str | None = None,
    model: str | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    alongside: Callable[[Change, str], None] | None = None,
) -> str:
    """Add the card and return its id, without waiting. It spends from the session's budget, which
    `max_tokens` and `max_cost` replace. `model` is for this card alone."""
    session = app.board.session(session_id)
    question = " ".join(clip(question, 2 * QUESTION_BYTES).split())
    if not question:
        raise BadInput("请写出要问的问题。", "Give a question.")
    if session.kind not in ("research", "committee", "debate"):
        raise BadInput(
            f"只能向研究、委员会或辩论会话提问，而 {session.id} 是 {session.kind}。",
            f"Only research, a committee or a debate takes questions, and {session.id} is a {session.kind}.",
        )
    pack = pack_card_of(session.cards)
    if session.result is None or not pack:
        raise BadInput(
            f"会话 {session.id} 还没有结果可供提问。whiteboard show {session.id} 可查看它的卡片。",
            f"Session {session.id} has no result yet. `whiteboard show {session.id}` lists its cards.",
        )
    result = app.board.archive.latest_session(session.id).session.plan.result
    inquiry = Inquiry(question=question, result=result, model=model)
    if len(inquiry.model_dump_json(include={"question"}).encode()) > QUESTION_BYTES:
        raise BadInput(
            f"问题最多约 {QUESTION_BYTES // 3} 字。",
            f"A question holds about {QUESTION_BYTES:,} bytes at most.",
        )
    who = _lead(app, session) if analyst is None else analyst_named(app, analyst).id
    check_model(app, model or session.model)
    if limits := limits_of(max_tokens, max_cost):
        app.engine.amend(session.id, {}, limits)
    card = CardSpec(
        key=f"{KIND}-{secrets.token_hex(3)}",
        kind=KIND,
        title=question,
        analyst=who,
        params=inquiry.model_dump(),
        needs=(ids.key_of(pack.id), result),
        stage=STAGE,
    )
    card_id = ids.card_id(session.id, card.key)
    app.engine.add(session.id, [card], (lambda change: alongside(change, card_id)) if alongside else None)
    return card_id


def _lead(app: App, session: SessionView) -> str:
    """The session's first analyst. A debate has none, so the chair answers, who takes no side."""
    cards = (card.analyst for card in session.cards if card.kind == "analyst" and card.analyst in app.roster)
    return next(cards, None) or "chair"
