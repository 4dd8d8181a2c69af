"""The topic pool, ticks, the schedule's switch and the watchlist."""

from fastapi import APIRouter, Response
from pydantic import Field

from scheduler.records import Outdated, Tick, Topic, Watch
from whiteboard.operations import idempotency, schedule, topics, watchlist
from whiteboard.operations.orders import Order, Prose, Words
from whiteboard.web.api.conventions import IdempotencyKey, Page, created
from whiteboard.web.context import Here
from whiteboard.web.veil import veiled_field

router = APIRouter(tags=["schedule"])


class NewTopic(Order):
    text: Prose = Field(description="A stock or a question.")
    priority: int = Field(default=topics.PRIORITY, ge=0, le=100)
    days: float | None = Field(default=None, gt=0, le=topics.MOST_DAYS, description="Until it expires.")


class Slot(Order):
    at: Words | None = Field(default=None, description="An ISO time in the slot. Default: now.")


class Switch(Order):
    on: bool


class Stocks(Order):
    stocks: list[Words] = Field(min_length=1, max_length=200)


@router.get("/topics")
def list_topics(app: Here, page: Page, history: bool = False) -> list[Topic]:
    """The pool, best first; or with `history`, topics in every state, newest first."""
    read = topics.history if history else topics.pending
    return [veiled_field(app, topic, "note") for topic in page.of(lambda *span: read(app, *span))]


@router.post("/topics", status_code=201)
def add_topic(app: Here, topic: NewTopic, key: IdempotencyKey, response: Response) -> Topic:
    """Its status says if it was merged with a topic or a recent session that is like it."""
    made = idempotency.once(
        app,
        key,
        f"topic {topic.model_dump_json()}",
        lambda claim: topics.add(app, topic.text, topic.priority, topic.days, claim).id,
    )
    return veiled_field(app, topics.find(app, created(response, made)), "note")


@router.delete("/topics/{topic_id}")
def remove_topic(app: Here, topic_id: Words) -> Topic:
    return veiled_field(app, topics.remove(app, topic_id), "note")


@router.get("/ticks")
def list_ticks(app: Here, page: Page) -> list[Tick]:
    """Latest slot first."""
    return [veiled_field(app, tick, "detail") for tick in page.of(lambda *span: schedule.ticks(app, *span))]


@router.post("/ticks")
def run_tick(app: Here, slot: Slot | None = None) -> Tick:
    """A slot runs once, however often this is called."""
    return veiled_field(app, schedule.tick(app, slot.at if slot else None), "detail")


@router.get("/schedule")
def read_schedule(app: Here) -> schedule.Status:
    return schedule.status(app)


@router.put("/schedule")
def switch_schedule(app: Here, switch: Switch) -> schedule.Status:
    """While it is on, sessions open and spend unattended, within the limits that this returns."""
    return schedule.turn_on(app) if switch.on else schedule.pause(app)


@router.get("/watchlist")
def list_watched(app: Here, page: Page) -> list[Watch]:
    return [
        veiled_field(app, watch, "error") for watch in page.of(lambda *span: watchlist.watched(app, *span))
    ]


@router.post("/watchlist", status_code=201)
def watch(app: Here, order: Stocks, key: IdempotencyKey) -> list[Watch]:
    """All of the stocks, or none."""
    with idempotency.repeatable(app, key, f"watch {order.model_dump_json()}"):
        return [veiled_field(app, watch, "error") for watch in watchlist.add(app, order.stocks)]


@router.delete("/watchlist/{stock}")
def unwatch(app: Here, stock: Words) -> Watch:
    return veiled_field(app, watchlist.remove(app, stock), "error")


@router.get("/sessions/{session_id}/outdated")
def read_outdated(app: Here, session_id: str) -> Outdated | None:
    """The disclosure that the session's report knows nothing of, if there is one."""
    return watchlist.outdated(app, [app.board.summary(session_id).id]).get(session_id)
