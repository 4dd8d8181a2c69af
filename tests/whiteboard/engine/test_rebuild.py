import json
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from agents.plan import Trace, Usage
from storage.errors import Problem
from storage.tables.sessions import cards
from tests.engines import card, finish, seen, session, states, stored, toy_engine
from whiteboard.engine.ids import key_of
from whiteboard.engine.rebuild import rebuild

embedded = pytest.mark.parametrize("mode", ["embedded"])


def busy(job):
    """Pays for a call, and then fails or spawns as its parameters say."""
    job.calls.append("{}")
    job.meter.record(Trace(usage=Usage(calls=job.attempt, prompt_tokens=10 * job.attempt)))
    if job.spec.params.get("fails", 0) >= job.attempt:
        raise Problem("坏了", "broken")
    key = job.spec.key
    asks = [card(f"{key}-f", optional=True, analyst=key, stage=job.spec.stage)]
    return seen(job, cards=asks if job.spec.params.get("asks") else [])


PLAN = session(card("a", params={"asks": True}), card("b", "a"), card("end", "a", "b", stage=1))


def restored(start, session_id, outcome="rebuilt"):
    engine = start(busy, empty_database=True)
    assert rebuild(engine.ledger, session_id, "en").outcome == outcome
    return engine


def test_the_archive_alone_gives_the_same_session(start):
    engine = start(busy)
    view = finish(engine, engine.open(PLAN))
    engine.add(view.id, [card("ask", "end", stage=2)])
    view = finish(engine, view.id)
    assert stored(restored(start, view.id).board.session(view.id)) == stored(view)


def test_damaged_rows_are_restored_in_place(start):
    engine = start(busy)
    view = finish(engine, engine.open(PLAN))
    with engine.ledger.db.write() as connection:
        connection.execute(sa.delete(cards).where(cards.c.id == f"{view.id}.b"))
        connection.execute(sa.update(cards).values(status="failed", telemetry="garbage"))
    assert rebuild(engine.ledger, view.id, "en").outcome == "rebuilt"
    assert stored(engine.board.session(view.id)) == stored(view)


@embedded
@pytest.mark.parametrize("lost", range(4))
def test_a_finished_attempt_is_kept_though_its_mark_was_never_written(start, tmp_path, lost):
    engine = start(busy)
    view = finish(engine, engine.open(PLAN))
    sorted(tmp_path.glob("archive/sessions/*/log/*"))[lost].unlink()
    assert stored(restored(start, view.id).board.session(view.id)) == stored(view)


@embedded
def test_a_damaged_archive_never_replaces_good_rows_but_gives_what_it_can(start, tmp_path):
    engine = start(busy)
    view = finish(engine, engine.open(PLAN))
    next(tmp_path.glob("archive/sessions/*/cards/b/*files*")).write_bytes(b"")
    outcome = rebuild(engine.ledger, view.id, "en")
    assert (outcome.outcome, "cards/b" in outcome.damage[0]) == ("kept", True)
    assert engine.board.session(view.id) == view

    engine = restored(start, view.id)
    assert states(engine.board.session(view.id)) == {
        "a": "completed",
        "a-f": "completed",
        "b": "ready",
        "end": "waiting",
    }
    engine.resume(view.id)
    assert finish(engine, view.id).result == view.result
    assert [attempt for attempt, _ in engine.board.archive.calls(f"{view.id}.b")] == [1, 2]


@embedded
def test_a_newer_format_is_refused_by_name(start, tmp_path):
    session_id = start().open(PLAN)
    path = next(tmp_path.glob("archive/sessions/*/session.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(Problem, match="newer Whiteboard"):
        restored(start, session_id)


@st.composite
def plans(draw):
    made = []
    for number in range(draw(st.integers(1, 6))):
        links = {c.key: draw(st.sampled_from(["", "needs", "after"])) for c in made}
        parents = (" ".join(key for key in links if links[key] == how) for how in ("needs", "after"))
        params = {"fails": draw(st.sampled_from([0, 0, 1, 2])), "asks": draw(st.booleans())}
        made.append(card(f"c{number}", *parents, params=params))
    return session(*made, card("end", after=" ".join(c.key for c in made), stage=1))


@given(plans(), st.data())
def test_any_graph_ends_can_be_retried_to_completion_and_is_rebuilt_at_each_step(plan, data):
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "archive")
        with toy_engine(f"sqlite:///{folder}/a.db", archive, busy) as engine:
            session_id = engine.open(plan)
            for key in data.draw(st.sets(st.sampled_from([c.key for c in plan.plan.cards[:-1]]), max_size=1)):
                engine.cancel(f"{session_id}.{key}")
            while True:
                view = finish(engine, session_id)
                assert view.result == {key_of(c.id): c.status for c in view.cards if key_of(c.id) != "end"}
                assert all(c.blocked for c in view.cards if c.status == "waiting")
                assert rebuild(engine.ledger, session_id, "en").outcome == "rebuilt"
                assert stored(engine.board.session(session_id)) == stored(view)
                stopped = [c.id for c in view.cards if c.status in ("failed", "cancelled")]
                if not stopped:
                    break
                engine.retry(data.draw(st.sampled_from([session_id, *stopped])))
            assert view.status == "completed"
