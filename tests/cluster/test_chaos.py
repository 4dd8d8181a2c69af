from tests.cluster import chaos
from tests.engines import card, session, states
from whiteboard.app import App
from whiteboard.settings import load


def test_every_session_finishes_once_whatever_breaks(tmp_path):
    counts = chaos.run(tmp_path, 180, lease_seconds=3)
    assert counts["cards that ran more than once"] >= 2, "the faults met running cards"


def test_a_card_that_always_kills_its_worker_fails_at_the_cap_and_its_neighbours_do_not(
    broker_url, processes, tmp_path
):
    processes.variables = {
        "WHITEBOARD_BROKER_URL": broker_url,
        "WHITEBOARD_MAX_ATTEMPTS": 3,
        "TOY_BILL": tmp_path / "bill",
    }

    def keep_one_worker():
        if not any(worker.alive for worker in processes.started):
            processes.start("worker", module="tests.cluster.toy")

    slow = [card(key, params={"seconds": 0.4}) for key in ("a", "b")]
    with App(load(broker_url=broker_url)) as app:
        session_id = app.engine.open(session(card("deadly", params={"deadly": True}), *slow))
        app.engine.wait(session_id, keep_one_worker)
        ended = app.board.session(session_id)
    assert states(ended) == {"deadly": "failed", "a": "completed", "b": "completed"}
    assert "Tried 3 times" in ended.cards[0].telemetry.error
    assert sum(not worker.alive for worker in processes.started) == ended.cards[0].attempt == 3
