"""How recent a copy must be to serve one request."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from storage import clock
from storage.clock import day_of
from storage.market.live.feed import DAY
from storage.market.records import Cutoff

# Trading ends at 15:00, and the fixed-price session of the growth boards at 15:30.
CLOSE = time(15, 30)


def closed_by(moment: datetime) -> date:
    """The last day whose trading was over at that moment."""
    local = moment.astimezone(clock.SHANGHAI)
    return local.date() if local.time() >= CLOSE else local.date() - DAY


class Need(NamedTuple):
    cutoff: Cutoff
    now: datetime
    # Only a copy fetched since this moment is sure to hold everything up to the cut-off.
    after: datetime

    @classmethod
    def at(cls, cutoff: Cutoff) -> "Need":
        now = clock.now()
        over = datetime.combine(cutoff.day + DAY, time(), clock.SHANGHAI)
        return cls(cutoff, now, now if cutoff.present else min(now, over))

    @classmethod
    def last_close(cls) -> "Need":
        now = clock.now()
        day = closed_by(now)
        return cls(Cutoff(day=day), now, datetime.combine(day, CLOSE, clock.SHANGHAI))

    @property
    def today(self) -> date:
        return day_of(self.now)

    @property
    def last_bar(self) -> date:
        """No finished bar is later than this."""
        closed = closed_by(self.now)
        return closed if self.cutoff.present else min(self.cutoff.day, closed)

    def within(self, *, hours: float) -> datetime:
        """For data that changes slowly, a copy this old will do."""
        return min(self.after, self.now - timedelta(hours=hours))
