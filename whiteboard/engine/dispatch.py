"""Gets ready cards to whatever runs them. An announcement is only a hint: the claim decides."""

import heapq
from collections.abc import Callable, Sequence
from threading import Condition, Thread
from typing import Protocol

from whiteboard.engine.change import Ready


class Dispatcher(Protocol):
    def announce(self, cards: Sequence[Ready]) -> None:
        """Never raises: the watchdog announces again whatever stays ready."""

    def backlog(self) -> int:
        """How many announcements no one has taken yet."""


class Threads:
    """Runs cards in this process, most urgent first.

    Not a ThreadPoolExecutor, which has no priorities and makes Ctrl-C wait for the longest card.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._run: Callable[[str], None] | None = None
        self._queue: list[Ready] = []
        self._queued: set[str] = set()
        self._changed = Condition()
        self._threads = 0
        self._idle = 0

    def start(self, run: Callable[[str], None]) -> None:
        """Until this is called, announcements are dropped: the process may not stay to see them through."""
        self._run = run

    def stop(self) -> None:
        with self._changed:
            self._run = None
            self._queue.clear()
            self._queued.clear()
            self._changed.notify_all()

    def announce(self, cards: Sequence[Ready]) -> None:
        with self._changed:
            if self._run is None:
                return
            for card in cards:
                if card.card_id not in self._queued:
                    self._queued.add(card.card_id)
                    heapq.heappush(self._queue, card)
            self._call_for_a_thread()

    def backlog(self) -> int:
        return len(self._queue)

    def _call_for_a_thread(self) -> None:
        # Each thread that takes a card calls for the next, so quick cards are served by a few threads
        # and slow ones soon have one each.
        if not self._queue:
            return
        if self._idle:
            self._changed.notify()
        elif self._threads < self._most:
            self._threads += 1
            Thread(target=self._work, name="card", daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._idle += 1
                self._changed.wait_for(lambda: self._queue or self._run is None)
                self._idle -= 1
                if (run := self._run) is None:
                    self._threads -= 1
                    return
                card = heapq.heappop(self._queue)
                self._queued.remove(card.card_id)
                self._call_for_a_thread()
            run(card.card_id)
