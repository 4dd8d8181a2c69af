"""Ticks, the operator's switch, and the background work of `serve` and `scheduler`."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from threading import Event, Thread
from typing import TYPE_CHECKING

from scheduler import budget, pool, slots
from scheduler.records import Allowance, Spending, State, Tick, Topic
from scheduler.standing import researched
from scheduler.ticks import Alongside, Ticker
from storage.clock import now
from whiteboard.app import App
from whiteboard.engine.change import Change
from whiteboard.engine.records import Priority

if TYPE_CHECKING:
    from agents.brief import Brief
    from scheduler.clock import Duty

log = logging.getLogger(__name__)

# A seed keeps off stocks researched within this time.
SEED_REST = timedelta(days=3)
# For model calls in flight when the process is told to stop.
GRACE_SECONDS = 5


class Status(Allowance, Spending):
    state: State
    model: str | None
    topics: int
    next_slot: datetime


def tick(app: App, at: str | None = None) -> Tick:
    """Run the slot that `at` falls in, or the present one. The session that it opens is not waited for."""
    slot = slots.parse_slot(at) if at is not None else now()
    if app.settings.data != "akshare":
        from whiteboard.operations import watchlist

        # Looking in a folder is quick, so those who tick from cron need no second job.
        list(watchlist.check(app))
    return _ticker(app).tick(slot)


def nightly(app: App) -> Tick | None:
    """Compaction and scoring, if tonight's are due."""
    return _ticker(app).nightly()


def ticks(app: App, limit: int = 20, offset: int = 0, job: slots.Job = "tick") -> list[Tick]:
    """Latest slot first."""
    with app.db.read() as connection:
        return slots.history(connection, job, limit, offset)


def status(app: App) -> Status:
    at = now()
    with app.db.read() as connection:
        return Status(
            **dict(_allowance(app)),
            **dict(budget.spending(connection, at)),
            state=slots.state(connection),
            model=app.settings.model,
            topics=pool.size(connection, at),
            next_slot=slots.slot_of(at) + timedelta(minutes=slots.MINUTES),
        )


def turn_on(app: App, *, unless_paused: bool = False) -> Status:
    """Refused while no session could be opened. Show the operator the limits in what it returns."""
    _Opener(app).check()
    with app.db.write() as connection:
        slots.turn(connection, "on", only_if_unset=unless_paused)
    return status(app)


def pause(app: App) -> Status:
    """No new unattended session opens. Open ones run on."""
    with app.db.write() as connection:
        slots.turn(connection, "paused")
    return status(app)


def start(app: App) -> Callable[[], None]:
    """Run the clock, the watchlist and the outbox until the function returned is called.

    Until the operator turns the schedule on, no session opens.
    """
    from scheduler import clock
    from whiteboard.operations import notifications

    stopping = Event()
    stop_sending = notifications.start(app)
    stop_clock = clock.start(duties(app, stopping))

    def stop() -> None:
        stopping.set()
        stop_clock()
        if app.engine.threads:
            # A reply that arrives within the grace is archived, and so is not paid for again.
            draining = Thread(target=app.engine.drain, name="drain", daemon=True)
            draining.start()
            draining.join(GRACE_SECONDS)
        stop_sending()

    return stop


def duties(app: App, stopping: Event) -> list["Duty"]:
    """Each has its own thread and minutes, so that none can make a tick miss its slot."""
    from scheduler.clock import Duty
    from whiteboard.operations import notifications, watchlist

    def switched(job: slots.Job, run: Callable[[], Tick | None]) -> Callable[[], None]:
        def duty() -> None:
            with app.db.read() as connection:
                unset = slots.state(connection) == "unset"
            if not unset and (done := run()) and (done.session or done.detail):
                log.info("%s: %s %s", job, done.reason, done.detail, extra={"session": done.session})

        return duty

    def look() -> None:
        for news in takewhile(lambda _: not stopping.is_set(), watchlist.check(app)):
            if news.error:
                log.warning("disclosures of %s could not be checked: %s", news.code, news.error)

    return [
        Duty("tick", "0,15,30,45", switched("tick", lambda: _ticker(app).tick(now()))),
        Duty("nightly", "5,20,35,50", switched("nightly", lambda: nightly(app))),
        Duty("watchlist", "10,40", look),
        Duty("digest", "0,30", lambda: notifications.morning(app, now())),
    ]


def _allowance(app: App) -> Allowance:
    return Allowance.model_validate(app.settings, from_attributes=True)


def _ticker(app: App) -> Ticker:
    return Ticker(app.db, _Opener(app), _allowance(app), app.settings.lang, now)


def _within(alongside: Alongside) -> Callable[[Change], None]:
    return lambda change: alongside(change.connection, change.session_id)


@dataclass(frozen=True)
class _Opener:
    """Imports the flows only when a session is to be opened, which most ticks do not."""

    app: App

    def check(self) -> None:
        self._brief()

    def promote(self, topic: Topic, alongside: Alongside) -> str:
        from whiteboard.operations.research import research

        # An operator's words mean what they would to `research`.
        subject, question = (
            (topic.code, topic.question) if topic.code and topic.source != "operator" else (topic.text, None)
        )
        return research(
            self.app, subject, question, priority=Priority.SCHEDULED, alongside=_within(alongside)
        )

    def seed(self, slot: datetime, alongside: Alongside) -> str:
        from whiteboard.flows.seed import TITLE, Draw, seed_plan
        from whiteboard.operations.briefs import new_session

        app, lang = self.app, self.app.settings.lang
        with app.db.read() as connection:
            lately = tuple(researched(connection, now() - SEED_REST))[:200]
        plan = seed_plan(Draw(seed=slot.isoformat(), avoid=lately), lang)
        session = new_session(app, "research", self._brief(), plan, Priority.SCHEDULED)
        return app.engine.open(session.model_copy(update={"title": TITLE[lang]}), _within(alongside))

    def nightly(self, alongside: Alongside) -> str | None:
        from whiteboard.operations.memory import compact

        return compact(self.app, Priority.SCHEDULED, _within(alongside))

    def _brief(self) -> "Brief":
        from storage.market.cutoff import parse_cutoff
        from whiteboard.operations.briefs import base_brief

        # A folder that is not one is refused here, rather than by every session's first card.
        self.app.source()
        return base_brief(self.app, parse_cutoff(None), self.app.settings.data)
