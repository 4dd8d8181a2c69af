from datetime import timedelta
from threading import Event, Thread

from agents.plan import OUTPUT, Outcome
from storage.clock import now
from tests.engines import card, finish, seen, session
from whiteboard.engine import transitions, watchdog
from whiteboard.engine.lease import known_dead, this_process


def claim(engine, card_id, owner):
    with engine.ledger.change(card_id.split(".")[0]) as change:
        assert transitions.claim(change, card_id, owner, now() + timedelta(hours=1))


def gone():
    machine, pid, created = this_process().split()
    return f"{machine} {pid} {int(created) - 1000}"


def test_only_a_process_of_this_machine_can_be_known_dead():
    assert known_dead(gone())
    assert not known_dead(this_process())
    assert not known_dead("elsewhere/1 1 1")


def test_an_attempt_that_lost_its_lease_cannot_complete_the_card(start):
    began, thaw, second_began, second_may_end = Event(), Event(), Event(), Event()

    def handle(job):
        (began if job.attempt == 1 else second_began).set()
        assert (thaw if job.attempt == 1 else second_may_end).wait(30)
        return Outcome("", {OUTPUT: str(job.attempt)})

    frozen, other = start(handle), start(handle, clock=lambda: now() + timedelta(minutes=5))
    session_id = frozen.open(session(card("a")))
    first = Thread(target=frozen.runner.run_card, args=[f"{session_id}.a"])
    first.start()
    assert began.wait(30)
    other.serve()
    other.resume(session_id)
    assert second_began.wait(30)
    thaw.set()
    first.join()
    assert other.board.card(f"{session_id}.a").status == "running"
    second_may_end.set()
    assert finish(other, session_id).result == 2


def test_the_heartbeat_keeps_a_long_card(start):
    def handle(job):
        job.stop.wait(1.5)
        return seen(job)

    engine = start(handle, lease_seconds=1)
    assert finish(engine, engine.open(session(card("a")))).cards[0].attempt == 1


def test_resume_takes_over_from_a_dead_process_but_not_from_a_live_one(start):
    engine = start()
    session_id = engine.open(session(card("dead"), card("live")))
    claim(engine, f"{session_id}.dead", gone())
    claim(engine, f"{session_id}.live", "elsewhere/1 1 1")
    engine.resume(session_id)
    assert [c.status for c in engine.board.cards(session_id)] == ["ready", "running"]


def test_a_card_that_keeps_killing_its_process_fails_at_the_cap(start):
    engine = start(max_attempts=3)
    session_id = engine.open(session(card("a")))
    for _ in range(3):
        claim(engine, f"{session_id}.a", gone())
        watchdog.rescue(engine.ledger)
    view = engine.board.session(session_id)
    assert view.status == "failed"
    assert view.cards[0].telemetry.error.startswith("Tried 3 times. The process")


def test_no_process_starts_a_paused_session(start):
    engine = start()
    session_id = engine.open(session(card("a")))
    engine.pause(session_id)
    engine.runner.run_card(f"{session_id}.a")
    assert engine.board.cards(session_id)[0].attempt == 0
    engine.resume(session_id)
    assert finish(engine, session_id).status == "completed"
