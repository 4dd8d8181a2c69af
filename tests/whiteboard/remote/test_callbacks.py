import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import httpx
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from standardwebhooks import Webhook

from storage.clock import now
from storage.tables.remote import callback_deliveries
from tests.engines import card, session
from tests.runners import SECRET, Pair
from tests.servers import wait_for
from whiteboard.remote.news import deliver


def signed(job_id="job_unknown", delivery="msg_1", secret=SECRET, age=0, body=None):
    body = json.dumps({"type": "job.finished", "job_id": job_id}).encode() if body is None else body
    at = now() - timedelta(seconds=age)
    signature = Webhook(secret).sign(delivery, at, body)
    stamp = str(int(at.timestamp()))
    headers = {"webhook-id": delivery, "webhook-timestamp": stamp, "webhook-signature": signature}
    return {"content": body, "headers": headers}


def deliveries(pair):
    with pair.app.db.read() as connection:
        return connection.scalars(sa.select(callback_deliveries.c.id)).all()


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Pair(tmp_path_factory.mktemp("desk")) as pair, httpx.Client(base_url=pair.desk_url) as client:
        yield pair, lambda request: client.post("/api/callbacks", **request)


def with_header(name, value):
    return signed() | {"headers": signed()["headers"] | {name: value}}


@pytest.mark.parametrize(
    "request_",
    [
        lambda: {"content": signed()["content"]},
        lambda: signed(secret="whsec_b3RoZXI="),
        lambda: signed(age=600),
        lambda: signed(age=-600),
        lambda: signed() | {"content": signed("job_other")["content"]},
        lambda: with_header("webhook-id", "msg_2"),
        lambda: with_header("webhook-signature", "v1,%%%a"),
        lambda: with_header("webhook-signature", b"v1,\xff"),
        lambda: with_header("webhook-timestamp", "nan"),
    ],
)
def test_a_missing_wrong_or_stale_signature_is_refused(desk, request_):
    pair, post = desk
    assert post(request_()).status_code == 401
    assert "msg_1" not in deliveries(pair)


@given(st.binary(max_size=40) | st.text().map(lambda text: signed(text)["content"]))
def test_any_signed_body_is_taken_or_refused_as_malformed(desk, body):
    assert desk[1](signed(delivery="msg_any", body=body)).status_code in (200, 400)


def test_an_unknown_job_is_acknowledged_and_a_huge_body_is_not_read(desk):
    _, post = desk
    assert post(signed(delivery="msg_unknown")).status_code == 200
    assert post(signed(body=b" " * 70_000)).status_code == 413


def test_without_a_secret_every_callback_is_refused(start):
    assert httpx.post(f"{start(callback_secret=None).desk_url}/api/callbacks", **signed()).status_code == 401


def test_fifty_concurrent_copies_of_a_callback_harvest_once(start, database_url):
    pair = start(push=False, database_url=database_url)
    pair.may_answer.clear()
    session_id = pair.engine.open(session(card("a")))
    pair.until_parked()
    pair.may_answer.set()
    (job_id,) = pair.jobs()
    wait_for(lambda: pair.queue.state(job_id).reply)
    together, request = Barrier(50), signed(job_id)

    def post(_):
        together.wait()
        return client.post(f"{pair.desk_url}/api/callbacks", **request).raise_for_status().json()["status"]

    with ThreadPoolExecutor(50) as pool, httpx.Client(timeout=60, headers={"connection": "close"}) as client:
        assert Counter(pool.map(post, range(50))) == {"accepted": 1, "duplicate": 49}
    ended = pair.ended(session_id)
    assert (ended.result, ended.usage.calls, ended.cards[0].attempt) == ("a", 1, 2)
    assert pair.requests == {"PUT": 1, "POST": 50, "GET": 1}
    assert deliveries(pair) == ["msg_1"]


def test_a_callback_is_only_a_hint_and_its_repeat_is_not_even_that(start):
    pair = start()
    pair.may_answer.clear()
    session_id = pair.engine.open(session(card("a")))
    pair.until_parked()
    for _ in range(2):
        httpx.post(f"{pair.desk_url}/api/callbacks", **signed(*pair.jobs())).raise_for_status()
        pair.until_parked()
        assert pair.app.board.cards(session_id)[0].attempt == 2
    pair.may_answer.set()
    assert pair.ended(session_id).result == "a"
    assert len(pair.orders) == 1


def test_with_every_callback_dropped_the_results_are_the_same(start):
    def results(pair):
        plan = session(card("a"), card("b", params={"words": ["x", "y"]}), card("c", "a b"))
        ended = pair.ended(pair.engine.open(plan))
        return ended.status, ended.result, ended.usage, [each.telemetry.summary for each in ended.cards]

    pushed, polled = start(), start(push=False, poll_seconds=0.1)
    assert results(pushed) == results(polled)
    assert (polled.requests["POST"], len(polled.orders)) == (0, 4)


def test_a_callback_that_comes_before_the_card_has_parked_is_not_lost(start):
    pair = start()
    pair.may_answer.clear()
    handle = pair.handle

    def slow_to_park(job):
        try:
            return handle(job)
        finally:
            pair.may_answer.set()
            wait_for(lambda: deliveries(pair))

    pair.handle = slow_to_park
    assert pair.ended(pair.engine.open(session(card("a")))).result == "a"


def test_old_deliveries_are_forgotten(start):
    pair = start()
    ledger = pair.engine.ledger
    deliver(ledger, "old", "job")
    ledger.clock = lambda: now() + timedelta(days=8)
    deliver(ledger, "new", "job")
    assert deliveries(pair) == ["new"]
