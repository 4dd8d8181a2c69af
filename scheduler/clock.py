"""Runs jobs by the clock in Shanghai. The only module that imports APScheduler."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger

from storage.clock import SHANGHAI
from storage.errors import Problem

log = logging.getLogger(__name__)

# A run may be this late, as after a suspend, and still fall within its own quarter of an hour.
GRACE_SECONDS = 14 * 60


class Duty(NamedTuple):
    name: str
    # The minute field of a cron line.
    minutes: str
    run: Callable[[], object]


def trigger(minutes: str) -> CronTrigger:
    return CronTrigger(minute=minutes, timezone=SHANGHAI)


def start(duties: Sequence[Duty]) -> Callable[[], None]:
    """Run the duties in the background until the function returned is called.

    Nothing is stored about missed runs, and those missed while suspended become one, so downtime
    causes no burst.
    """
    # It would otherwise log each run twice.
    logging.getLogger("apscheduler").setLevel(logging.WARNING)
    clock = BackgroundScheduler(
        timezone=SHANGHAI, job_defaults={"coalesce": True, "misfire_grace_time": GRACE_SECONDS}
    )
    for duty in duties:
        clock.add_job(_run, trigger(duty.minutes), [duty], name=duty.name)
    clock.start()
    return lambda: clock.shutdown(wait=True)


def _run(duty: Duty) -> None:
    try:
        duty.run()
    except Problem as problem:
        log.warning("the %s could not run: %s", duty.name, problem)
