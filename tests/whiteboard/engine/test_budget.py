import time
from threading import Event, Lock, Thread

import pytest

from agents.plan import Trace, Usage
from storage.errors import BadInput
from tests.engines import card, finish, seen, session, states
from tests.servers import wait_for
from whiteboard.engine.budget import Gate
from whiteboard.engine.records import Limits


def spending(reserved, used, cost=0.0, during=lambda: None):
    def handle(job):
        if job.spec.key != "end":
            with job.meter.reserve("provider", reserved, cost):
                during()
                job.meter.record(Trace(usage=Usage(calls=1, prompt_tokens=used, cost=cost)))
        return seen(job)

    return handle


def fan(count, **limits):
    keys = [f"c{n}" for n in range(count)]
    return session(*map(card, keys), card("end", after=" ".join(keys)), limits=Limits(**limits))


def test_parallel_cards_never_overspend_and_the_report_is_partial(start):
    engine = start(spending(1000, 1000))
    view = finish(engine, engine.open(fan(10, max_tokens=3500)))
    assert (view.status, view.usage.prompt_tokens) == ("partial", 3000)
    assert sum(c.telemetry.over_budget for c in view.cards) == 7


def test_a_card_waits_for_reservations_that_may_come_back(start):
    engine = start(spending(1000, 100))
    view = finish(engine, engine.open(fan(6, max_tokens=1500)))
    assert (view.status, view.usage.prompt_tokens) == ("completed", 600)


def test_a_cost_limit_holds_and_can_be_raised(start):
    engine = start(spending(1, 1, cost=0.25))
    view = finish(engine, engine.open(fan(4, max_cost=0.6)))
    assert (view.status, view.usage.cost) == ("partial", 0.5)
    engine.amend(view.id, {}, {"max_cost": 2})
    engine.retry(view.id)
    view = finish(engine, view.id)
    assert (view.status, view.usage.cost) == ("completed", 1)


def test_an_unknown_price_is_unknown_and_cannot_slip_under_a_cost_limit(start):
    engine = start(spending(1, 1, cost=None))
    assert finish(engine, engine.open(fan(1))).usage.cost is None
    view = finish(engine, engine.open(fan(1, max_cost=5)))
    assert (states(view)["c0"], view.usage.calls) == ("failed", 0)


def test_a_provider_limit_holds_across_processes(start):
    lock, inside, counts = Lock(), [], []

    def call():
        with lock:
            inside.append(1)
            counts.append(len(inside))
        time.sleep(0.05)
        inside.pop()

    engines = [start(spending(1, 1, during=call), provider_calls=3) for _ in range(2)]
    runs = [Thread(target=finish, args=[engine, engine.open(fan(10))]) for engine in engines]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert len(counts) == 20
    assert max(counts) <= 3


@pytest.mark.parametrize("mode", ["embedded"])
def test_a_follow_up_is_refused_when_the_closing_cards_would_starve(start):
    def handle(job):
        spending(400, 400)(job)
        return seen(
            job, cards=[card("more", optional=True, tokens=400, leaves=400)] if job.spec.key == "c0" else []
        )

    engine = start(handle)
    view = finish(engine, engine.open(fan(1, max_tokens=1000)))
    more = view.cards[-1]
    assert (view.status, more.status, more.attempt, more.telemetry.over_budget) == (
        "partial",
        "failed",
        0,
        True,
    )
    with pytest.raises(BadInput, match="lacks about"):
        engine.retry(view.id)

    engine.amend(view.id, {}, {"max_tokens": 10_000})
    engine.retry(view.id)
    view = finish(engine, view.id)
    assert (view.status, view.cards[-1].id) == ("completed", f"{view.id}.more")


def test_a_free_slot_goes_to_the_most_urgent_waiter():
    gate, order = Gate(1), []

    def wait(priority):
        with gate.slot(priority, Event()):
            order.append(priority)

    threads = [Thread(target=wait, args=[priority]) for priority in (2, 1, 1, 0)]
    with gate.slot(0, Event()):
        for thread in threads:
            thread.start()
        wait_for(lambda: len(gate._waiting) == 4)
    for thread in threads:
        thread.join()
    assert order == [0, 1, 1, 2]
