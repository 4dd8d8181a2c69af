"""Cards, instructions and questions that an operator adds to a session."""

from fastapi import APIRouter, Response

from agents.instructions import Instruction
from whiteboard.engine.records import CardView
from whiteboard.flows.ask import Answered
from whiteboard.operations import idempotency, orders, reports, steering
from whiteboard.operations.orders import CardOrder, Order, Prose, Question
from whiteboard.web.api.conventions import IdempotencyKey, created
from whiteboard.web.context import Here

router = APIRouter(prefix="/sessions/{session_id}", tags=["steering"])


class NewInstruction(Order):
    text: Prose


@router.post("/cards", status_code=201)
def add_card(
    app: Here, session_id: str, order: CardOrder, key: IdempotencyKey, response: Response
) -> CardView:
    """An analyst takes a position, which the report then includes. A finished report is written again."""
    return app.board.card(created(response, orders.add_card(app, session_id, order, key)))


@router.post("/instructions", status_code=201)
def add_instruction(app: Here, session_id: str, order: NewInstruction, key: IdempotencyKey) -> Instruction:
    """Cards that have yet to start will read it."""
    with idempotency.repeatable(app, key, f"instruction {session_id} {order.text}"):
        return steering.instruct(app, session_id, order.text)


@router.get("/instructions")
def list_instructions(app: Here, session_id: str) -> list[Instruction]:
    return steering.instructions(app, session_id)


@router.post("/questions", status_code=201)
def ask_question(
    app: Here, session_id: str, order: Question, key: IdempotencyKey, response: Response
) -> CardView:
    """Returns the card that will answer, from the finished session's evidence and budget."""
    return app.board.card(created(response, orders.put_question(app, session_id, order, key)))


@router.get("/questions")
def list_answers(app: Here, session_id: str) -> list[Answered]:
    return reports.answers(app, app.board.session(session_id, with_result=False))
