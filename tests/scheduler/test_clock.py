from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
from apscheduler.schedulers import base
from hypothesis import given
from hypothesis import strategies as st

from scheduler import clock
from scheduler.slots import parse_slot
from storage.clock import SHANGHAI, now
from storage.errors import BadInput
from whiteboard.operations import schedule, topics


def duty(app, name):
    return next(duty for duty in schedule.duties(app, Event()) if duty.name == name)


def test_the_clock_fires_in_each_of_a_days_96_slots():
    trigger, fired = clock.trigger(duty(None, "tick").minutes), []
    at = start = datetime(2025, 3, 3, tzinfo=SHANGHAI)
    while (at := trigger.get_next_fire_time(None, at)) < start + timedelta(days=1):
        fired.append(at)
        at += timedelta(seconds=1)
    assert fired == [start + timedelta(minutes=15 * n) for n in range(96)]


def test_a_suspend_of_hours_causes_one_run(monkeypatch):
    woken, runs, ran = [], [], Event()

    class Jumping(datetime):
        @classmethod
        def now(cls, tz=None):
            # The job is scheduled five hours ago, and looked at again in the present.
            woken.append(True)
            return datetime.now(tz) - timedelta(hours=5 if len(woken) == 1 else 0)

    monkeypatch.setattr(base, "datetime", Jumping)
    stop = clock.start([clock.Duty("tick", "*", lambda: (runs.append(now()), ran.set()))])
    assert ran.wait(5)
    stop()
    assert len({run.minute for run in runs}) == len(runs)


def test_the_background_clock_opens_nothing_until_it_is_turned_on(app):
    topics.add(app, "609901")
    for each in schedule.duties(app, Event()):
        each.run()
    assert app.board.sessions() == [] and schedule.ticks(app) == []
    schedule.turn_on(app)
    duty(app, "tick").run()
    assert [tick.action for tick in schedule.ticks(app)] == ["promoted"]


@given(st.datetimes(datetime(2000, 1, 1), datetime(2999, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_a_time_falls_in_the_quarter_hour_that_holds_it(moment):
    slot = parse_slot(moment.isoformat())
    assert timedelta(0) <= moment - slot < timedelta(minutes=15) and slot.timestamp() % 900 == 0


@pytest.mark.parametrize("text", ["", "noon", "2025-03-03", "2025-03-03T25:00", "0001-01-01T00:00+14:00"])
def test_what_names_no_time_is_refused(text):
    with pytest.raises(BadInput):
        parse_slot(text)
