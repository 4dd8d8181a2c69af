import psycopg

from tests.engines import card, finish, session, toy_engine


def test_no_card_is_written_through_a_pipeline_in_which_a_frozen_worker_would_keep_its_locks(
    postgres_url, tmp_path, monkeypatch
):
    monkeypatch.delattr(psycopg.Cursor, "executemany")
    with toy_engine(postgres_url, tmp_path) as engine:
        session_id = engine.open(session(card("a"), card("b", "a"), card("c", "a")))
        assert finish(engine, session_id).status == "completed"
