from contextlib import ExitStack

import sqlalchemy as sa

from tests.servers import wait_for
from whiteboard.app import App
from whiteboard.web import feed


def until(events, wanted):
    return next((number, data) for number, data in events if data and wanted(data))


def test_a_stream_follows_cards_that_run_elsewhere_and_resumes_where_it_broke(serve, database_url):
    api = serve(working=False, database_url=database_url)
    session = api.start()
    path = f"/api/sessions/{session}/events"
    with api.events(path) as events, App(api.app.settings) as worker:
        first = next(events)
        worker.engine.wait(session)
        seen = [first, *events]
    numbers = [number for number, _ in seen]
    assert numbers == sorted(set(numbers)) == [data["number"] for _, data in seen]
    assert (seen[-1][1]["type"], seen[-1][1]["card_id"]) == ("completed", None)
    stored = [event.number for event in api.app.board.events(session)]
    assert set(stored) <= set(numbers)
    with api.events(path, params={"after": 1}, headers={"Last-Event-ID": str(stored[9])}) as events:
        assert [number for number, _ in events] == stored[10:]
    with api.events(path, params={"after": 10**12}) as events:
        assert list(events) == []
    assert api.get("/api/sessions/s0/events").status_code == 404


def test_a_board_that_stays_sees_a_later_retry_and_a_long_history_arrives_whole(serve, monkeypatch):
    monkeypatch.setattr("whiteboard.operations.events.MOST_EVENTS", 3)
    api = serve(working=False)
    session = api.start()
    last = api.ok("POST", f"/api/sessions/{session}/cancel")["last_event"]
    with api.events(f"/api/sessions/{session}/events?stay=true") as events:
        assert [next(events)[0] for _ in range(last)] == list(range(1, last + 1))
        api.ok("POST", f"/api/sessions/{session}/retry")
        assert until(events, lambda event: event["card_id"] is None)[1]["type"] == "running"


def test_the_home_stream_tells_of_sessions_that_open_or_end_even_while_it_was_away(serve, database_url):
    api = serve(working=False, database_url=database_url)
    old = api.start()
    api.ok("POST", f"/api/sessions/{old}/cancel")
    with api.events("/api/events") as events:
        assert next(events)[1] is None
        session = api.start()
        last, summary = next(events)
        assert (summary["id"], summary["status"]) == (session, "running")
    api.ok("POST", f"/api/sessions/{session}/cancel")
    with api.events("/api/events", headers={"Last-Event-ID": str(last)}) as events:
        assert next(events)[1]["status"] == "cancelled"
        api.ok("POST", f"/api/sessions/{old}/retry")
        assert next(events)[1]["id"] == old


def test_open_streams_share_one_look_and_closed_ones_cost_nothing(serve, monkeypatch):
    api, looks, since = serve(working=False), [], feed.events_since
    sessions = [api.start() for _ in range(3)]
    queries = []
    sa.event.listen(api.app.db._pool, "before_cursor_execute", lambda *args: queries.append(args[2]))

    def counted(app, places):
        before = len(queries)
        news = since(app, places)
        looks.append((len({place.session_id for place in places}), len(queries) - before))
        return news

    with ExitStack() as stack:
        for session in sessions * 7:
            next(stack.enter_context(api.events(f"/api/sessions/{session}/events")))
        monkeypatch.setattr(feed, "events_since", counted)
        wait_for(lambda: len(looks) >= 3)
        assert set(looks) == {(3, 1)}
    wait_for(api.server.state.feed._watcher.done)
