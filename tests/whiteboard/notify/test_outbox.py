import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, time, timedelta

import pytest
from standardwebhooks import Webhook

from storage.clock import SHANGHAI, now, today
from tests.servers import free_port, wait_for
from whiteboard.app import App
from whiteboard.notify import messages, outbox
from whiteboard.notify.records import Message
from whiteboard.notify.sender import Sender
from whiteboard.operations import notifications, repair, schedule
from whiteboard.operations.research import research
from whiteboard.settings import load

SECRET = "whsec_c2VjcmV0LW9mLXRoZS10ZXN0cy0wMTIzNDU2Nzg5"


@pytest.fixture
def app(database_url, receiver):
    notify = {"ops": {"url": receiver.url, "secret": SECRET}}
    with App(load(model="rules", lang="en", database_url=database_url, notify=notify)) as app:
        yield app


def verified(receiver, *events):
    found = [Webhook(SECRET).verify(body, headers) for headers, body in receiver.received]
    return [each for each in found if not events or each["type"] in events]


def queue(app, *ids, at=None):
    with app.db.write() as connection:
        for each in ids:
            outbox.enqueue(connection, Message(id=each, event="digest", title=each), at or now())


def drain(app, later=timedelta(0)):
    Sender(app.db, app.settings.notify, lambda: now() + later).drain("ops")


def test_endings_are_announced_once_and_not_by_a_cancel_or_a_rebuild(app, receiver):
    repair.cancel(app, research(app, "609902"))
    good = app.engine.wait(research(app, "609901")).id
    bad = app.engine.wait(research(app, "609901", as_of="1999-01-04")).id
    app.engine.ledger.finish_marking()
    repair.rebuild(app)
    drain(app)
    finished, failed = verified(receiver, "session.finished", "session.failed")
    assert (finished["type"], finished["data"]["session"]) == ("session.finished", good)
    assert app.board.session(good).result["conclusion"][:40] in finished["data"]["text"]
    assert (failed["type"], failed["data"]["session"]) == ("session.failed", bad)
    assert "no statements" in failed["data"]["text"]


def test_a_message_is_rolled_back_with_what_it_reports(app, receiver):
    with pytest.raises(ZeroDivisionError), app.db.write() as connection:
        outbox.enqueue(connection, Message(id="m", event="digest", title="t"), now())
        raise ZeroDivisionError
    drain(app)
    assert receiver.received == []


def test_a_failure_is_retried_later_under_the_same_id_then_given_up_then_sent_on_request(app, receiver):
    queue(app, "m", "m")
    receiver.status = 503
    drain(app)
    drain(app)
    assert len(receiver.received) == 1
    for days in range(1, 12):
        drain(app, timedelta(days=days))
    (delivery,) = notifications.deliveries(app)
    assert (delivery.status, delivery.attempts, delivery.error) == ("failed", 9, "HTTP 503")
    receiver.status = 204
    assert notifications.retry(app) == 1
    assert [d.status for d in notifications.deliveries(app)] == ["sent"]
    assert [headers["webhook-id"] for headers, _ in receiver.received] == ["m"] * 10


def test_a_sender_that_dies_loses_nothing(app, receiver):
    queue(app, "m")
    with app.db.write() as connection:
        outbox.route(connection, app.settings.notify, now())
        assert outbox.claim(connection, "ops", now())
    drain(app)
    assert receiver.received == []
    drain(app, outbox.LEASE)
    assert len(verified(receiver)) == 1


def test_many_senders_send_each_message_once(app, receiver):
    queue(app, *(ids := [f"m{n:02}" for n in range(12)]))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(drain, [app] * 4))
    assert sorted(each["data"]["title"] for each in verified(receiver)) == ids


def test_a_new_channel_gets_no_backlog_but_an_old_one_gets_all_it_missed(app, receiver):
    queue(app, "before", at=now() - timedelta(days=2))
    queue(app, "first")
    drain(app)
    queue(app, "missed", at=now() - timedelta(days=2))
    drain(app)
    assert [each["data"]["title"] for each in verified(receiver)] == ["first", "missed"]


def test_the_digest_goes_out_once_each_morning(app):
    session = app.engine.wait(research(app, "609901")).id
    for hour in (7, 8, 9, 13):
        notifications.morning(app, datetime.combine(today(), time(hour), SHANGHAI))
    with app.db.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM outbox WHERE event = 'digest'").scalar() == 1
        digest = messages.digest(connection, now(), "en")
    assert digest.data["finished"] == 1 and session in digest.lines[-1]


def test_the_background_sender_passes_a_dead_channel_and_honours_events(receiver):
    notify = {
        "dead": {"url": f"http://127.0.0.1:{free_port()}/", "secret": SECRET},
        "ops": {"url": receiver.url, "secret": SECRET},
        "picky": {"url": receiver.url, "secret": SECRET, "events": ["session.failed"]},
    }
    with App(load(notify=notify)) as app:
        queue(app, "m")
        stop = schedule.start(app)
        wait_for(lambda: sum(bool(d.error) or d.status == "sent" for d in notifications.deliveries(app)) >= 2)
        stop()
        found = {d.channel: d.status for d in notifications.deliveries(app) if d.message.id == "m"}
    assert found == {"dead": "pending", "ops": "sent"}


def test_a_command_sends_word_itself_and_leaves_the_address_nowhere(run, home, receiver, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("WHITEBOARD_NOTIFY__OPS__URL", receiver.url)
    monkeypatch.setenv("WHITEBOARD_NOTIFY__OPS__SECRET", SECRET)
    said = run("demo").output
    assert len(verified(receiver, "session.finished")) == 1
    receiver.status, sent = 307, len(receiver.received)
    said += run("notify", "test", code=1).output + caplog.text
    assert "HTTP 307" in said and len(receiver.received) == sent + 1
    kept = said.encode() + b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"hunter2" not in kept and SECRET[6:].encode() not in kept
