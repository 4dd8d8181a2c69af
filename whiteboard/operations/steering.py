"""Adding a card or an instruction to a session."""

import secrets
from collections.abc import Callable
from threading import Lock

from agents.instructions import PARAMETER, Instruction, instructions_in
from agents.models.protocol import RULES
from agents.plan import CardSpec
from storage.clock import now
from storage.errors import BadInput, Problem
from storage.library.documents import clean
from whiteboard.app import App
from whiteboard.engine import ids
from whiteboard.engine.change import Change
from whiteboard.engine.records import CardView
from whiteboard.operations.analysts import analyst_named

# A question lives in its card's row, and an instruction is paid for in every later call.
LONGEST = 600
MOST_INSTRUCTIONS = 10

# A session's parameters are read, changed and written back.
_amending = Lock()


def add_card(
    app: App,
    session_id: str,
    analyst: str,
    question: str = "",
    alongside: Callable[[Change, str], None] = lambda _change, _card_id: None,
) -> str:
    """Have an analyst take a position, and return the card's id. A finished report is written again."""
    session = app.board.session(session_id, with_result=False)
    if session.kind not in ("research", "committee"):
        raise BadInput(
            "只有研究和委员会会话可以添加卡片。", "Only research or a committee takes a further card."
        )
    who, question = analyst_named(app, analyst), _short(question)
    packs = [card for card in session.cards if card.kind == "pack"]
    planning = any(card.kind == "planner" and card.status != "completed" for card in session.cards)
    if planning or not packs or session.status in ("failed", "cancelled"):
        raise Problem(
            f"会话 {session.id} 还在规划，或已经中止。请稍候，或先重试它。",
            f"Session {session.id} is still being planned, or has stopped. Wait, or retry it first.",
        )
    card = CardSpec(
        key=f"x{secrets.token_hex(3)}-{who.id}",
        kind="analyst",
        title=question or who.name[app.settings.lang],
        analyst=who.id,
        params={"question": question or None, "added": True},
        needs=(ids.key_of(packs[-1].id),),
    )
    card_id = ids.card_id(session.id, card.key)
    app.engine.add(session.id, [card], lambda change: alongside(change, card_id))
    return card_id


def instructions(app: App, session_id: str) -> list[Instruction]:
    return instructions_in(app.board.archive.latest_session(app.board.summary(session_id).id).session.params)


def instruct(app: App, session_id: str, text: str) -> Instruction:
    """Cards that have yet to start will read it. Given again, the same text adds nothing."""
    if not (text := _short(text)):
        raise BadInput("请写出补充要求。", "Give the instruction.")
    with _amending:
        given = instructions(app, session_id)
        if same := next((each for each in given if each.text == text), None):
            return same
        session = app.board.session(session_id, with_result=False)
        if session.kind not in ("research", "committee", "debate") or session.model == RULES:
            raise BadInput(
                "只有使用语言模型的研究、委员会和辩论会话接受补充要求。",
                "Only research, a committee or a debate on a language model takes instructions.",
            )
        if len(given) >= MOST_INSTRUCTIONS:
            raise BadInput(
                f"一个会话最多 {MOST_INSTRUCTIONS} 条补充要求。",
                f"A session takes at most {MOST_INSTRUCTIONS} instructions.",
            )
        if session.status == "completed":
            raise Problem(
                f"会话 {session.id} 已经完成，没有卡片会读到它。可以提问，或添加一张卡片。",
                f"Session {session.id} is complete, so no card would read it. Ask a question, or add a card.",
            )
        begun = tuple(ids.key_of(card.id) for card in session.cards if _has_begun(card))
        given.append(Instruction(text=text, given_at=now(), missed_by=begun))
        app.engine.amend(session.id, {PARAMETER: [each.model_dump(mode="json") for each in given]}, {})
    return given[-1]


def _has_begun(card: CardView) -> bool:
    """A card that failed before it paid for anything starts afresh."""
    return card.status in ("running", "completed") or card.telemetry.usage.prompt_tokens > 0


def _short(text: str) -> str:
    if len(text := " ".join(clean(text).split())) > LONGEST:
        raise BadInput(f"最多 {LONGEST} 字。", f"Write at most {LONGEST} characters.")
    return text
