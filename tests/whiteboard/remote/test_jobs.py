import httpx
from prometheus_client.parser import text_string_to_metric_families

from agents.models.protocol import Reply
from storage.errors import Unavailable
from tests.engines import card, session, states
from tests.runners import echo
from tests.servers import wait_for
from whiteboard.engine.records import Limits


def test_parked_cards_hold_no_thread_slot_lease_or_attempt(start, database_url):
    pair = start(threads=1, provider_calls=1, max_attempts=1, database_url=database_url)
    pair.may_answer.clear()
    session_id = pair.engine.open(session(*(card(k, params={"words": list("uvwxyz")}) for k in "abc")))
    pair.until_parked(3)
    wait_for(lambda: not pair.engine.runner.leases.any_held)
    families = text_string_to_metric_families(httpx.get(f"{pair.desk_url}/metrics").text)
    figures = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert figures["whiteboard_remote_jobs", "runner/far"] == figures["whiteboard_cards", "running"] == 3
    assert figures["whiteboard_busy_workers",] == 0
    pair.may_answer.set()
    ended = pair.ended(session_id)
    assert (ended.status, ended.result) == ("completed", "u v w x y z")
    assert (ended.usage.calls, ended.usage.cost, len(pair.orders)) == (18, 0.18, 18)
    assert pair.jobs() == pair.app.store.names("remote") == []


def test_parking_does_not_use_up_the_attempts_that_an_outage_needs(start):
    pair = start(max_attempts=2)
    pair.answer = lambda order: Reply(fault="busy") if len(pair.orders) == 3 else echo(order)
    assert pair.ended(pair.engine.open(session(card("a", params={"words": list("xyz")})))).result == "x y z"


def test_a_job_that_is_away_keeps_its_share_of_the_budget(start):
    pair = start()
    pair.may_answer.clear()
    pair.answer = lambda order: echo(order).model_copy(
        update={"usage": echo(order).usage.model_copy(update={"prompt_tokens": 6000})}
    )
    session_id = pair.engine.open(session(card("a"), card("b"), limits=Limits(max_tokens=10_000)))
    pair.until_parked()
    wait_for(lambda: pair.app.board.counts(session_id) == {"running": 2})
    pair.may_answer.set()
    ended = pair.ended(session_id)
    assert sorted(each.telemetry.over_budget for each in ended.cards) == [False, True]
    assert len(pair.orders) == 1


def test_a_runner_that_counts_nothing_is_charged_for_all_it_could_have_used(start):
    pair = start()
    pair.answer = lambda order: Reply(text=echo(order).text)
    usage = pair.ended(pair.engine.open(session(card("a")))).usage
    assert (usage.calls, usage.cost) == (1, None)
    assert usage.prompt_tokens > len(pair.orders[0].messages[0].content.encode())


def test_a_runner_that_forgot_a_job_is_sent_it_again(start):
    pair = start(push=False, poll_seconds=0.1)
    pair.may_answer.clear()
    session_id = pair.engine.open(session(card("a")))
    pair.until_parked()
    pair.queue.cancel(*pair.jobs())
    wait_for(lambda: len(pair.orders) == 2)
    pair.may_answer.set()
    assert pair.ended(session_id).result == "a"


def test_a_reply_outlives_its_runner_being_down_and_restarting(start):
    pair = start(push=False, poll_seconds=0.05, max_attempts=1)
    pair.may_answer.clear()
    session_id = pair.engine.open(session(card("a")))
    pair.until_parked()
    pair.down = True
    pair.may_answer.set()
    asked = pair.requests["GET"]
    wait_for(lambda: pair.queue.state(*pair.jobs()).reply and pair.requests["GET"] > asked + 1)
    pair.restart_runner()
    pair.down = False
    assert (pair.ended(session_id).result, len(pair.orders)) == ("a", 1)


def test_cancelling_calls_the_job_off_and_retrying_sends_a_new_one(start):
    pair = start()
    pair.may_answer.clear()
    session_id = pair.engine.open(session(card("a")))
    pair.until_parked()
    pair.engine.cancel(session_id)
    wait_for(lambda: pair.called_off)
    assert (pair.ended(session_id).status, pair.jobs()) == ("cancelled", [])
    pair.may_answer.set()
    pair.engine.retry(session_id)
    assert pair.ended(session_id).result == "a"


def test_a_job_that_never_ends_fails_its_card_at_the_deadline(start):
    pair = start(push=False, card_seconds=1.5)
    pair.may_answer.clear()
    pair.queue._agent = lambda order, stop: pair.may_answer.wait()
    ended = pair.ended(pair.engine.open(session(card("a"))))
    assert states(ended) == {"a": "failed"}
    assert "card_seconds" in ended.cards[0].telemetry.error
    assert pair.requests["DELETE"] == 1


def test_a_wrong_token_fails_the_card_with_that_cause(start):
    pair = start(token="not-the-runners-token")
    (failed,) = pair.ended(pair.engine.open(session(card("a")))).cards
    assert "refused the token" in failed.telemetry.error
    assert (failed.attempt, pair.orders) == (1, [])


def test_a_reply_to_a_prompt_that_has_since_changed_is_charged_but_not_used(start):
    pair = start()
    pair.may_answer.clear()
    session_id = pair.engine.open(session(card("old")))
    pair.until_parked()
    pair.words = lambda job: ["new"]
    pair.may_answer.set()
    ended = pair.ended(session_id)
    assert (ended.result, ended.usage.calls) == ("new", 2)


def test_a_reply_that_is_harvested_again_after_a_crash_is_counted_once(start):
    pair = start()
    harvested = pair.app.remote._harvested

    def crash(job, job_id):
        pair.app.remote._harvested = harvested
        raise Unavailable("", "")

    pair.engine.ledger.patiently = lambda work: work
    pair.app.remote._harvested = crash
    ended = pair.ended(pair.engine.open(session(card("a", params={"words": ["x", "y"]}))))
    assert (ended.result, ended.usage.calls, len(pair.orders)) == ("x y", 2, 2)
