"""Spacing and a circuit breaker for each host, shared by every process that uses the cache."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from storage.errors import Unavailable
from storage.frozen import Frozen
from storage.market.live.cache import Cache
from storage.market.live.process import CallFailed


class Host(NamedTuple):
    name: str
    # Seconds from the end of one call to the start of the next.
    spacing: float


SSE = Host("query.sse.com.cn", 0.5)
SZSE = Host("www.szse.cn", 0.5)
BSE = Host("www.bse.cn", 0.5)
SINA = Host("finance.sina.com.cn", 1.0)
SINA_REPORTS = Host("quotes.sina.cn", 1.0)
TENCENT = Host("proxy.finance.qq.com", 0.5)
CSINDEX = Host("www.csindex.com.cn", 1.0)
BAIDU = Host("gushitong.baidu.com", 0.5)
CNINFO = Host("www.cninfo.com.cn", 0.5)
CNINFO_FILES = Host("static.cninfo.com.cn", 0.3)
SHENWAN = Host("www.swsresearch.com", 1.0)
EASTMONEY_REPORTS = Host("emweb.securities.eastmoney.com", 0.5)
EASTMONEY_F10 = Host("datacenter.eastmoney.com", 0.3)
EASTMONEY_DATA = Host("datacenter-web.eastmoney.com", 0.3)
EASTMONEY_NOTICES = Host("np-anotice-stock.eastmoney.com", 0.5)
EASTMONEY_NEWS = Host("search-api-web.eastmoney.com", 1.0)
# It bans addresses for hours, so it is asked last and seldom.
EASTMONEY_QUOTES = Host("push2his.eastmoney.com", 5.0)

FAILURES = 3
FIRST_REST = 60.0
LONGEST_REST = 1800.0


class Streak(Frozen):
    """Failures in a row."""

    count: int = 0
    last: float = 0.0
    cause: str = ""

    @property
    def rest_ends(self) -> float:
        if self.count < FAILURES:
            return 0.0
        return self.last + min(LONGEST_REST, FIRST_REST * (1 << min(self.count - FAILURES, 10)))


class State(Frozen):
    called: float = 0.0
    # For the whole host, for a function, and for a function with its arguments.
    streaks: dict[str, Streak] = {}


class Hosts:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._started = time.time()

    @contextmanager
    def turn(self, host: Host, function: str, question: str) -> Iterator[None]:
        """Wait until the host may be called, and record how the call went."""
        key, scopes = f"hosts/{host.name}", (host.name, function, question)
        with self._cache.lock(key):
            state = self._cache.read(key, State) or State()
            remembered = time.time() - 2 * LONGEST_REST
            streaks = {scope: streak for scope, streak in state.streaks.items() if streak.last > remembered}
            for scope in scopes:
                self._refuse_if_resting(streaks.get(scope, Streak()))
            # The upper bound holds when the clock is set back.
            time.sleep(max(0.0, min(host.spacing, state.called + host.spacing - time.time())))
            try:
                yield
            except CallFailed as failure:
                # A stock without data raises what a block page does. So that never rests the host,
                # and rests the function only once several different questions have failed.
                blamed = [question] if question in streaks else [question, function]
                for scope in [host.name] if failure.network else blamed:
                    count = streaks.get(scope, Streak()).count + 1
                    streaks[scope] = Streak(count=count, last=time.time(), cause=str(failure))
                raise
            else:
                streaks = {scope: streak for scope, streak in streaks.items() if scope not in scopes}
            finally:
                self._cache.write(key, State(called=time.time(), streaks=streaks))

    def _refuse_if_resting(self, streak: Streak) -> None:
        now = time.time()
        # A process started since the last failure gets one trial: its operator may have mended the network.
        if self._started <= streak.last <= now < streak.rest_ends:
            left = f"{streak.rest_ends - now:.0f}"
            raise Unavailable(
                f"连续失败 {streak.count} 次，{left} 秒后再试（{streak.cause}）",
                f"resting for {left} s after {streak.count} failures in a row ({streak.cause})",
            )
