from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scheduler import pool
from scheduler.likeness import alike, gist
from scheduler.records import Pitch
from storage.clock import now
from storage.errors import BadInput
from whiteboard.operations import repair, schedule, topics
from whiteboard.operations.research import demo, research


def same(one, other):
    return alike(gist(one, "600519", "贵州茅台"), gist(other, "600519", "贵州茅台"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("贵州茅台的毛利率为何下降？", "请问茅台毛利率为什么下降"),
        ("600519.SH 现金流质量怎么样?", "贵州茅台的现金流质量如何？"),
        ("茅台的渠道库存是否过高", "茅台渠道库存是否已过高呢？"),
        ("Why is the margin of 600519 falling?", "why is 600519's margin falling"),
    ],
)
def test_rewordings_are_alike(one, other):
    assert same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2024年第三季度毛利率下降的主要原因是什么", "2024年第三季度净利率下降的主要原因是什么"),
        ("2023年的应收账款为什么大幅增长", "2024年的应收账款为什么大幅增长"),
        ("应收账款为什么大幅增长", "2024年应收账款为什么大幅增长"),
        ("高端产品提价能够持续", "高端产品提价不能够持续"),
        ("贵州茅台", "贵州茅台的估值"),
    ],
)
def test_another_metric_period_or_sign_is_another_question(one, other):
    assert not same(one, other)


@given(st.text(), st.text())
def test_likeness_is_reflexive_and_symmetric(one, other):
    assert same(one, one) and same(one, other) == same(other, one)


def test_a_twin_is_merged_and_keeps_the_higher_priority(app):
    first = topics.add(app, "示例精工的应收账款为何增长？", priority=20)
    assert topics.add(app, "609901 应收账款为什么增长", priority=80).merged_into == first.id
    topics.add(app, "虚构银行的应收账款为何增长？")
    assert [(t.code, t.priority) for t in topics.pending(app)] == [("609901", 80), ("609902", 50)]


def test_a_recent_session_answers_a_topic_whichever_came_first(app):
    before = topics.add(app, "虚构银行")
    session = research(app, "609902")
    assert topics.add(app, "609902").merged_into == before.id
    assert schedule.tick(app, "2025-03-03T10:15").reason == "empty"
    assert {t.id: t.session for t in topics.history(app)}[before.id] == session
    assert topics.add(app, "609902").session == session


def test_a_cancelled_or_past_session_answers_nothing(app):
    repair.cancel(app, research(app, "609901"))
    research(app, "609901", as_of="2025-01-15")
    assert topics.add(app, "609901").status == "pending"


def test_an_expired_topic_leaves_the_pool_empty(app):
    topics.add(app, "609901", days=1e-9)
    assert [t.status for t in topics.history(app)] == ["expired"]
    assert schedule.tick(app, "2025-03-03T10:00").action == "seeded"


def test_one_seed_cannot_keep_the_pool_full(apps):
    app, generations = apps(max_open_sessions=100, daily_tokens=10**9), []
    slot = now().replace(minute=0)
    tick = schedule.tick(app, slot.isoformat())
    while tick.session:
        questions = [f"第{len(generations)}组第{n}个问题" for n in range(8)]
        pitches = [Pitch(source="lead", text=q, question=q, code="609901", priority=40) for q in questions]
        with app.db.write() as connection:
            for _ in range(2):  # As when its report is retried.
                pool.add_leads(connection, tick.session, pitches, now())
        generations += [(t.generation, t.priority) for t in topics.pending(app, 1)]
        tick = schedule.tick(app, (slot := slot + timedelta(hours=1)).replace(minute=15).isoformat())
    assert generations == [(1, 40)] * 3 + [(2, 20)] * 3
    assert tick.reason == "empty"


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_only_a_session_about_the_present_pitches_and_a_rebuild_does_not(apps):
    app = apps(max_depth=0)
    for session in (demo(app), research(app, "609901", as_of="2025-01-15")):
        app.engine.wait(session)
    assert topics.history(app) == []
    app.engine.wait(session := research(app, "609901"))
    pitched = topics.pending(app)
    assert pitched and {(t.origin, t.code, t.generation) for t in pitched} == {(session, "609901", 1)}
    app.engine.ledger.finish_marking()
    restored = apps(database_url=f"sqlite:///{app.home / 'restored.db'}")
    assert repair.rebuild(restored).whole and topics.history(restored) == []


def test_a_lead_on_a_stock_that_the_source_lacks_is_dropped(app):
    with app.db.write() as connection:
        pool.add(connection, Pitch(source="lead", text="q", question="q", code="600519", priority=9), now())
    assert schedule.tick(app, "2025-03-03T10:15").action == "none"
    assert [(t.status, "600519" in t.note) for t in topics.history(app)] == [("removed", True)]


def test_a_full_pool_refuses_more(app, monkeypatch):
    monkeypatch.setattr(pool, "MOST_PENDING", 1)
    topics.add(app, "609901")
    with pytest.raises(BadInput, match="already holds"):
        topics.add(app, "609902")
