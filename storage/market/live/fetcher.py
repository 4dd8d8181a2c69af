"""Gets a value from the first feed that has it, by way of the cache and the hosts' limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Event
from typing import Generic, TypeVar

from storage import clock
from storage.errors import Unavailable
from storage.market.live.cache import Cache
from storage.market.live.feed import Copy, Feed, Window
from storage.market.live.hosts import Hosts
from storage.market.live.process import CallFailed, Child
from storage.market.source import Progress
from storage.text import Text, joined

T = TypeVar("T")

# How long a fallback's copy, or one that ends early, is used before the better feeds are asked again.
SECOND_BEST = timedelta(hours=6)


@dataclass(frozen=True)
class Got(Generic[T]):
    """With a `failure`, any `value` is an older or incomplete copy."""

    value: T | None
    source: str = ""
    failure: Text | None = None


class Short(CallFailed):
    def __init__(self, copy: Copy) -> None:
        super().__init__("应答不完整，缺少较早的报告期", "the reply was cut short, and lacks earlier periods")
        self.copy = copy


@dataclass(frozen=True)
class Fetcher:
    cache: Cache
    hosts: Hosts
    child: Child
    progress: Progress = lambda _text: None
    abandoned: Event = field(default_factory=Event)

    def first(
        self, feeds: Sequence[Feed[T]], after: datetime, behind: Callable[[T], int] = lambda _value: 0
    ) -> Got[T]:
        """A value fetched no earlier than `after`.

        `behind` counts the days by which a value ends too early. The vendor may be stale or the stock
        suspended, so the other feeds are asked, and the one that reaches furthest is taken.
        """
        recently = max(after, clock.now() - SECOND_BEST)
        for feed in feeds:
            copy = self.saved(feed)
            if copy and _covers(copy, feed, after) and (feed is feeds[0] or copy.fetched >= recently):
                value = feed.read(copy.table)
                if not behind(value):
                    return Got(value, feed.source)
        answers: list[tuple[T, str]] = []
        leftovers: list[tuple[Copy, Feed[T]]] = []
        causes: list[Text] = []
        for feed in feeds:
            try:
                value = self._refreshed(feed, after, recently, behind)
            except Unavailable as failure:
                where = f"{feed.function} ({feed.host.name})"
                causes.append(Text(zh=f"{where}：{failure.text.zh}", en=f"{where}: {failure.text.en}"))
                if copy := failure.copy if isinstance(failure, Short) else self.saved(feed):
                    leftovers.append((copy, feed))
                continue
            if not behind(value):
                return Got(value, feed.source)
            answers.append((value, feed.source))
        if answers:
            return Got(*min(answers, key=lambda answer: behind(answer[0])))
        if not leftovers:
            return Got(None, failure=joined(causes))
        copy, feed = max(leftovers, key=lambda leftover: leftover[0].fetched)
        when = f"{copy.fetched.astimezone(clock.SHANGHAI):%Y-%m-%d %H:%M}"
        used = Text(
            zh=f"现用 {when} 取得的数据，可能不全",
            en=f"what was fetched at {when} is used, and may lack some",
        )
        return Got(feed.read(copy.table), feed.source, joined([*causes, used]))

    def saved(self, feed: Feed[T]) -> Copy | None:
        return self.cache.read(feed.key, Copy)

    def fetch(self, feed: Feed[T], window: Window | None, old: Copy | None = None) -> tuple[Copy, T]:
        """Call the feed now, and check its reply. Nothing is saved."""
        args = dict(feed.args)
        if window:
            days = (f"{window.start:{window.form}}", f"{window.end:{window.form}}")
            args.update(zip(window.arguments, days, strict=True))
        self._go_on()
        with self.hosts.turn(feed.host, feed.function, feed.key):
            self._go_on()
            what = " ".join([feed.function, *list(feed.args.values())[:1]])
            self.progress(Text(zh=f"正在获取 {what}", en=f"Fetching {what}"))
            rows = self.child.call(feed.function, args, [*feed.columns, *feed.optional], feed.seconds)
            now = clock.now()
            try:
                if rows and (absent := [column for column in feed.columns if column not in rows[0]]):
                    raise ValueError(f"no column {', '.join(absent)}")
                if window:
                    copy = (old or Copy(args=dict(feed.args), fetched=now, rows=[])).extended(
                        window, rows, now
                    )
                else:
                    copy = Copy(args=args, fetched=now, rows=[dict(row) for row in rows])
                if not copy.rows and not feed.may_be_empty:
                    raise ValueError("no rows")
                value = feed.read(copy.table)
            except ValueError as error:
                raise CallFailed(f"应答不可用（{error}）", f"unusable reply ({error})") from None
            if feed.short and feed.short(copy.table):
                raise Short(copy)
            return copy, value

    def _refreshed(self, feed: Feed[T], after: datetime, recently: datetime, behind: Callable[[T], int]) -> T:
        # Whoever waits here finds the first asker's copy, and makes no call.
        with self.cache.lock(feed.key):
            old = self.saved(feed)
            if old and _covers(old, feed, after):
                value = feed.read(old.table)
                if old.fetched >= recently or not behind(value):
                    return value
            if window := feed.window:
                part = (old.lacks(window, after) if old else None) or window
                window = part._replace(end=window.ahead) if window.ahead and part.end == window.end else part
            copy, value = self.fetch(feed, window, old)
            if feed.versioned and (old is None or old.rows != copy.rows):
                self.cache.write(f"versions/{feed.key}/{copy.fetched:%Y%m%dT%H%M%S.%fZ}", copy)
            self.cache.write(feed.key, copy)
            return value

    def _go_on(self) -> None:
        if self.abandoned.is_set():
            raise Unavailable("已取消", "cancelled")


def _covers(copy: Copy, feed: Feed[T], after: datetime) -> bool:
    return copy.lacks(feed.window, after) is None if feed.window else copy.fetched >= after
