import json
from threading import Barrier, Event

import pytest
import sqlalchemy as sa

from agents.plan import OUTPUT, Outcome, Record, Trace
from storage.errors import Problem, Unavailable
from storage.tables.sessions import cards
from tests.engines import card, finish, seen, session, states
from tests.servers import wait_for
from whiteboard.engine.graph import BadPlan
from whiteboard.engine.records import Limits, Priority


def failing(*keys):
    """A handler that fails these cards on their first attempt."""

    def handle(job):
        if job.spec.key in keys and job.attempt == 1:
            raise Problem("坏了", "broken")
        return seen(job)

    return handle


def test_a_card_starts_when_its_own_parents_finish(start):
    child_ran = Event()

    def handle(job):
        if job.spec.key == "slow":
            assert child_ran.wait(30)
        if job.spec.key == "child":
            child_ran.set()
        return seen(job)

    engine = start(handle)
    plan = session(card("slow"), card("quick"), card("child", "quick"), card("end", "slow child"))
    view = finish(engine, engine.open(plan))
    assert (view.status, view.result) == ("completed", {"slow": "completed", "child": "completed"})


def test_parents_that_finish_together_release_their_child(start):
    together = Barrier(8)

    def handle(job):
        if not job.parents:
            together.wait(30)
        return seen(job)

    engine = start(handle)
    parents = [card(f"p{n}") for n in range(8)]
    for _ in range(3):
        view = finish(engine, engine.open(session(*parents, card("child", " ".join(p.key for p in parents)))))
        assert [c.attempt for c in view.cards] == [1] * 9
        numbers = [event.number for event in engine.board.events(view.id)]
        assert numbers == list(range(1, view.last_event + 1))


def test_a_report_names_what_failed_and_one_retry_frees_the_branch(start):
    engine = start(failing("a"))
    view = finish(
        engine, engine.open(session(card("a"), card("b", "a"), card("c"), card("end", after="b c")))
    )
    assert states(view) == {"a": "failed", "b": "blocked", "c": "completed", "end": "completed"}
    assert (view.status, view.result["b"], view.cards[0].telemetry.error) == ("partial", "waiting", "broken")

    engine.retry(f"{view.id}.a")
    view = finish(engine, view.id)
    assert (view.status, view.result["b"]) == ("completed", "completed")
    assert [c.attempt for c in view.cards] == [2, 1, 1, 2]


def test_a_session_whose_result_is_blocked_fails(start):
    engine = start(failing("a"))
    view = finish(engine, engine.open(session(card("a"), card("end", "a"))))
    assert (view.status, view.result) == ("failed", None)


def test_closing_cards_wait_for_every_generation_of_spawned_cards(start):
    def handle(job):
        spawns = {
            "a": [card("f1", optional=True, title="first question")],
            "f1": [card("f2", optional=True, title="something else")],
            "chair": [card("challenge", stage=1)],
        }
        return seen(job, cards=spawns.get(job.spec.key, []))

    engine = start(handle)
    plan = session(card("a"), card("chair", "a"), card("end", "chair", stage=2), limits=Limits(max_depth=2))
    view = finish(engine, engine.open(plan))
    assert view.result == dict.fromkeys(["chair", "f1", "f2", "challenge"], "completed")
    challenge = engine.board.card(f"{view.id}.challenge")
    assert json.loads(engine.board.files(challenge)[OUTPUT]) == dict.fromkeys(
        ["chair", "f1", "f2"], "completed"
    )
    assert challenge.spawned_by == f"{view.id}.chair"


def test_duplicates_merge_and_depth_and_count_are_capped(start):
    def handle(job):
        asks = {
            "a": ["核对应收账款账龄", "请核对应收账款账龄。", "核对应付账款账龄", "质押比例"],
            "q0": ["更深的问题"],
        }
        titles = asks.get(job.spec.key, [])
        prefix = "q" if job.spec.key == "a" else "deep"
        return seen(job, cards=[card(f"{prefix}{n}", optional=True, title=t) for n, t in enumerate(titles)])

    engine = start(handle)
    view = finish(
        engine, engine.open(session(card("a"), card("end", "a", stage=1), limits=Limits(max_optional=2)))
    )
    refused = {key: why for c in view.cards for key, why in c.telemetry.refused.items()}
    assert refused == {"q1": "merged", "q3": "count", "deep0": "depth"}
    assert (view.status, set(view.result)) == ("completed", {"a", "q0", "q2"})


def test_what_a_redone_card_spawned_is_replaced_by_what_it_spawns_now(start):
    def handle(job):
        if job.spec.key == "chair":
            keys = ["kept", "dropped"] if job.attempt == 1 else ["kept", "new"]
            return seen(job, cards=[card(key, stage=1) for key in keys])
        return failing("a")(job)

    engine = start(handle)
    view = finish(
        engine, engine.open(session(card("a"), card("chair", after="a"), card("end", "chair", stage=2)))
    )
    engine.retry(view.id)
    view = finish(engine, view.id)
    assert (view.status, set(view.result)) == ("completed", {"chair", "kept", "new"})
    assert "dropped" not in states(view)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ([card("a", "b"), card("b", "a")], "cycle"),
        ([card("a", "ghost")], "does not exist"),
        ([card("a"), card("a")], "already taken"),
        ([card("../a")], "malformed"),
        ([card("a", stage=1), card("b", "a")], "closes later"),
        ([card("a", params={"text": "长" * 2000})], "over 4096 bytes"),
    ],
)
@pytest.mark.parametrize("mode", ["embedded"])
def test_a_bad_plan_is_refused_and_leaves_nothing(start, plan, cause):
    engine = start()
    with pytest.raises(BadPlan, match=cause):
        engine.open(session(*plan))
    assert engine.board.sessions() == engine.board.archive.session_ids() == []


def test_records_commit_with_their_card_or_not_at_all(start):
    def write(change, card_id, data):
        change.set(title=data["title"])

    def handle(job):
        spawned = [card("x", "ghost")] if job.spec.key == "bad" else []
        return Outcome("", cards=spawned, records=[Record(kind="title", data={"title": job.spec.key})])

    engine = start(handle, writers={"title": write})
    view = finish(engine, engine.open(session(card("good"), card("bad", "good"))))
    assert (view.title, states(view)) == ("good", {"good": "completed", "bad": "failed"})


def test_an_outage_is_tried_again_later_and_fails_at_the_cap(start):
    def handle(job):
        raise Unavailable("不通", "no route")

    engine = start(handle, max_attempts=1)
    assert (
        finish(engine, engine.open(session(card("a")))).cards[0].telemetry.error == "Tried 1 times. no route"
    )

    engine = start(handle, max_attempts=2)
    card_id = engine.open(session(card("a"))) + ".a"
    engine.runner.run_card(card_id)
    engine.runner.run_card(card_id)
    waiting = engine.board.card(card_id)
    assert (waiting.status, waiting.attempt) == ("ready", 1)


def test_a_fault_in_a_handler_fails_its_card_without_storing_the_message(start):
    def handle(job):
        raise ValueError("sk-secret")

    engine = start(handle)
    error = finish(engine, engine.open(session(card("a")))).cards[0].telemetry.error
    assert "ValueError" in error
    assert "sk-secret" not in error


def test_cancelling_from_another_process_stops_the_handler_and_refuses_its_result(start):
    began, stopped = Event(), Event()

    def handle(job):
        began.set()
        if job.stop.wait(30):
            stopped.set()
        return seen(job)

    worker, operator = start(handle, lease_seconds=2), start()
    session_id = worker.open(session(card("a"), card("end", after="a")))
    worker.threads.start(worker.runner.run_card)
    worker.resume(session_id)
    assert began.wait(30)
    assert len(operator.cancel(session_id)) == 2
    assert stopped.wait(30)
    view = finish(worker, session_id)
    assert (view.status, set(states(view).values())) == ("cancelled", {"cancelled"})


def test_a_hanging_card_fails_at_its_deadline(start):
    never = Event()
    engine = start(lambda job: never.wait(30), card_seconds=0.1, lease_seconds=1)
    view = finish(engine, engine.open(session(card("a"))))
    never.set()
    assert "did not finish within 0.1 seconds" in view.cards[0].telemetry.error


def test_a_row_stays_small_whatever_the_card_reports(start):
    def handle(job):
        job.meter.record(Trace(model="模" * 999, prompt_chars=70_000, prompt_preview="长" * 70_000))
        job.stream("流" * 9000)
        return Outcome("结" * 70_000, {f"{'f' * 99}{n}": "文" * 70_000 for n in range(30)})

    engine = start(handle)
    view = finish(engine, engine.open(session(card("a"), params={"question": "问" * 70_000})))
    with engine.ledger.db.read() as connection:
        telemetry = connection.scalar(sa.select(cards.c.telemetry))
    assert len(json.dumps(telemetry)) <= 5000
    assert len(telemetry["prompt_preview"]) == 240
    assert list(engine.board.files(view.cards[0]).values()) == ["文" * 70_000] * 30
    assert not any(event.text for event in engine.board.events(view.id))


@pytest.mark.parametrize("mode", ["embedded"])
def test_manual_work_goes_before_scheduled_work_and_that_before_backtests(start):
    from whiteboard.engine.dispatch import Threads

    order, go = [], Event()

    def handle(job):
        order.append(job.spec.key)
        assert go.wait(30)
        return seen(job)

    engine = start(handle, dispatcher=Threads(1))
    engine.serve()
    engine.open(session(card("first")))
    wait_for(lambda: order)
    last = engine.open(session(card("backtest"), priority=Priority.BACKTEST))
    for _ in range(50):
        engine.open(session(card("scheduled"), priority=Priority.SCHEDULED))
    engine.open(session(card("manual")))
    go.set()
    finish(engine, last)
    assert order == ["first", "manual", *["scheduled"] * 50, "backtest"]
