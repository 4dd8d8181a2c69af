"""An engine with toy handlers, for tests of the engine itself."""

import json
from contextlib import contextmanager
from datetime import date

from agents.plan import OUTPUT, CardSpec, Outcome, Plan
from storage.archive.store import open_store
from storage.clock import now
from storage.db import Database
from whiteboard.engine.archive import Archive
from whiteboard.engine.dispatch import Threads
from whiteboard.engine.engine import Engine
from whiteboard.engine.ids import key_of
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.records import NewSession, Policy


def card(key, needs="", after="", **more):
    return CardSpec(
        **{"key": key, "kind": "toy", "title": key, **more}, needs=needs.split(), after=after.split()
    )


def session(*cards, **more):
    plan = Plan(cards=cards, result=cards[-1].key)
    return NewSession(kind="toy", title="toy", as_of=date(2025, 1, 15), lang="en", plan=plan, **more)


def seen(job, **more):
    """An outcome that says how each parent had ended."""
    return Outcome("ok", {OUTPUT: json.dumps({key: p.status for key, p in job.parents.items()})}, **more)


@contextmanager
def toy_engine(
    database_url, archive_url, handler=seen, *, dispatcher=None, writers=None, clock=now, **policy
):
    db = Database(database_url)
    archive = Archive(open_store(str(archive_url)))
    ledger = Ledger(db, archive, dispatcher or Threads(16), writers or {}, Policy(**policy), clock)
    engine = Engine(ledger, lambda kind: handler)
    try:
        yield engine
    finally:
        engine.close()
        db.close()


def finish(engine, session_id):
    engine.wait(session_id)
    engine.ledger.finish_marking()
    return engine.board.session(session_id)


def states(view):
    return {key_of(c.id): "blocked" if c.blocked else c.status for c in view.cards}


def stored(view):
    """What a rebuild must give back."""
    return view.model_dump(
        exclude={"last_event": True, "finished_at": True, "cards": {"__all__": {"started_at"}}}
    )
