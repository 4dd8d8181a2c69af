from tests.scripted import MODEL, Scripted
from whiteboard.app import App
from whiteboard.operations import repair, schedule, topics
from whiteboard.settings import load


def seeded(app, hour=10):
    session = schedule.tick(app, f"2025-03-03T{hour}:00").session
    app.engine.wait(session)
    return app.board.session(session)


def test_the_model_chooses_the_subject_and_is_corrected_if_it_has_no_data(monkeypatch):
    choices = iter([{"code": "600519", "question": "?"}, {"code": "609903", "question": "亏损能否收窄？"}])
    with Scripted(lambda request: next(choices) if request.kind == "seed" else None) as server:
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        with App(load(model=MODEL)) as app:
            session = seeded(app)
    assert (session.status, session.title) == ("completed", "乌有影业 609903 亏损能否收窄？")
    assert session.subject.code == "609903"
    asked = [request.prompt for request in server.requests if request.kind == "analyst"]
    assert asked and all("亏损能否收窄" in prompt and "乌有影业" in prompt for prompt in asked)


def test_seeds_keep_off_recent_stocks_and_a_rebuild_restores_the_subject(home):
    with App(load(model="rules")) as app:
        found = []
        for hour in (10, 11, 12):
            found.append(seeded(app, hour))
            for topic in topics.pending(app):
                topics.remove(app, topic.id)
    assert {session.subject.code for session in found} == {"609901", "609902", "609903"}
    with App(load(database_url=f"sqlite:///{home / 'new.db'}")) as app:
        repair.rebuild(app)
        assert app.board.summary(found[0].id).subject == found[0].subject


def test_only_companies_with_data_are_drawn(market):
    with App(load(data=str(market / "real"))) as app:
        source = app.source()
        assert 0 < len(source.covered()) < len(source.companies())
        assert all(source.disclosures(c).statements or source.prices(c).bars for c in source.covered())
