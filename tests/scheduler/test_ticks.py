import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, time, timedelta

import pytest
import sqlalchemy as sa

from storage.clock import SHANGHAI, now, today
from storage.tables.sessions import sessions
from whiteboard.engine.records import Priority
from whiteboard.operations import schedule, topics
from whiteboard.operations.research import research

DAY = [f"2025-03-03T{hour:02}:{minute:02}" for hour in range(24) for minute in (0, 15, 30, 45)]
LIFTED = {"daily_tokens": 10**12, "max_open_sessions": 1000}


def fill(app, count):
    return [topics.add(app, f"示例精工第{n}条产线的回报如何？") for n in range(count)]


def spend(app, session, tokens, finished_at):
    with app.db.write() as connection:
        values = {"prompt_tokens": tokens, "status": "completed", "finished_at": finished_at}
        connection.execute(sa.update(sessions).where(sessions.c.id == session).values(values))


def test_a_day_with_an_empty_pool_has_96_ticks_and_24_seeded_sessions(apps):
    app = apps(**LIFTED)
    for slot in DAY:
        schedule.tick(app, slot)
    ticks = schedule.ticks(app, 1000)
    assert Counter((t.slot.minute, t.action, t.reason) for t in ticks) == {
        (0, "seeded", "seeded"): 24,
        **{(minute, "none", "empty"): 24 for minute in (15, 30, 45)},
    }
    opened = app.board.sessions(1000)
    assert {s.id for s in opened} == {t.session for t in ticks if t.session} and len(opened) == 24
    assert {s.as_of for s in opened} == {today()}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_day_with_a_full_pool_seeds_nothing(apps):
    app = apps(**LIFTED)
    fill(app, 97)
    assert Counter(schedule.tick(app, slot).action for slot in DAY) == {"promoted": 96}
    assert len(topics.pending(app)) == 1


def test_the_best_topic_goes_first_and_then_the_oldest(app):
    first, second = fill(app, 2)
    urgent = topics.add(app, "609902", priority=90)
    done = [schedule.tick(app, slot) for slot in DAY[:3]]
    assert [tick.topic for tick in done] == [urgent.id, first.id, second.id]
    assert app.board.summary(done[0].session).subject.code == "609902"


def test_the_slot_decides_whatever_zone_or_minute_names_it(app):
    assert schedule.tick(app, "2025-03-03T10:00+05:30").action == "none"
    assert schedule.tick(app, "2025-03-03T10:14:59").action == "seeded"
    assert schedule.tick(app, "2025-03-03T02:00Z").reason == "taken"


def test_topics_that_are_held_back_are_no_empty_pool(app):
    topic = topics.add(app, "白酒行业的库存周期走到了哪里？")
    tick = schedule.tick(app, DAY[0])
    assert (tick.action, tick.reason) == ("none", "held") and "rules model" in tick.detail
    # It stays for a model that can take it, and stands in no other topic's way.
    other = topics.add(app, "609901", priority=1)
    assert schedule.tick(app, DAY[1]).topic == other.id
    assert [t.id for t in topics.pending(app)] == [topic.id]


@pytest.mark.parametrize("pooled", [0, 5])
def test_many_schedulers_on_one_slot_open_one_session(apps, pooled):
    many = [apps() for _ in range(6)]
    fill(many[0], pooled)
    with ThreadPoolExecutor(6) as threads:
        done = list(threads.map(lambda app: schedule.tick(app, DAY[0]), many))
    assert Counter(tick.reason for tick in done) == {"promoted" if pooled else "seeded": 1, "taken": 5}
    assert len(many[0].board.sessions()) == len(many[0].board.archive.session_ids()) == 1
    assert len(topics.pending(many[0])) == max(0, pooled - 1)


@pytest.mark.parametrize(
    ("limit", "reason"), [({"max_open_sessions": 3}, "open_sessions"), ({"daily_tokens": 999_999}, "budget")]
)
def test_limits_hold_when_ticks_of_different_slots_race(apps, limit, reason):
    many = [apps(**limit) for _ in range(6)]
    fill(many[0], 6)
    with ThreadPoolExecutor(6) as threads:
        done = list(threads.map(schedule.tick, many, DAY))
    assert Counter(tick.reason for tick in done) == {"promoted": 3, reason: 3}
    assert len({tick.topic for tick in done if tick.topic}) == len(topics.pending(many[0])) == 3


def test_the_budget_counts_what_open_sessions_may_still_spend(apps):
    app = apps(daily_tokens=700_000)
    research(app, "609901")  # Manual work is outside it.
    first, second, third = (schedule.tick(app, slot) for slot in DAY[0:12:4])
    assert third.reason == "budget"
    spend(app, first.session, 100_001, now())
    assert schedule.tick(app, "2031-01-01T00:00").reason == "budget"
    spend(app, first.session, 100_000, now())
    assert schedule.tick(app, DAY[16]).action == "seeded"
    spend(app, second.session, 300_000, now() - timedelta(days=1))
    status = schedule.status(app)
    assert (status.spent, status.reserved, status.open_sessions) == (100_000, 300_000, 1)


def test_four_open_sessions_is_the_default_cap(app):
    assert [schedule.tick(app, slot).reason for slot in DAY[0:20:4]] == ["seeded"] * 4 + ["open_sessions"]


def test_a_pause_holds_until_the_operator_lifts_it(app):
    schedule.pause(app)
    assert schedule.turn_on(app, unless_paused=True).state == "paused"
    assert schedule.tick(app, DAY[0]).reason == "paused"
    assert schedule.turn_on(app).state == "on"
    assert schedule.tick(app, DAY[4]).action == "seeded"


def test_a_slot_that_lacked_a_model_can_be_run_again(apps):
    broken = apps(model=None)
    topic = topics.add(broken, "609901")
    tick = schedule.tick(broken, DAY[0])
    assert tick.reason == "error" and "No model" in tick.detail
    assert schedule.tick(apps(), DAY[0]).topic == topic.id


def test_a_crash_before_the_commit_leaves_the_slot_and_the_topic(app, database_url):
    topic = topics.add(app, "609901")
    script = (
        "import os; from whiteboard.engine import transitions; from whiteboard.cli.main import main;"
        "transitions.add = lambda *a, **k: os._exit(9); main()"
    )
    env = os.environ | {"WHITEBOARD_DATABASE_URL": database_url, "WHITEBOARD_MODEL": "rules"}
    assert subprocess.run([sys.executable, "-c", script, "tick", "--at", DAY[0]], env=env).returncode == 9
    assert schedule.tick(app, DAY[0]).topic == topic.id
    assert len(app.board.sessions()) == 1


def test_scheduled_sessions_wait_behind_manual_ones(app):
    session = schedule.tick(app, DAY[0]).session
    with app.db.read() as connection:
        assert (
            connection.scalar(sa.select(sessions.c.priority).where(sessions.c.id == session))
            > Priority.MANUAL
        )


def test_nightly_work_runs_once_a_night_within_the_budget(apps):
    def night(app, hour):
        at = datetime.combine(today(), time(hour, 5), SHANGHAI)
        return replace(schedule._ticker(app), clock=lambda: at).nightly()

    app = apps()
    app.engine.wait(research(app, "609901"))
    assert night(app, 1) is None
    assert night(apps(daily_tokens=1000), 2).reason == "budget"
    done = night(app, 3)
    assert app.board.summary(done.session).kind == "compaction"
    assert schedule.status(app).reserved == 300_000
    assert night(app, 4).reason == "taken"
