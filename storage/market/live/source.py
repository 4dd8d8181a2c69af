"""The akshare source."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Lock

from storage.clock import today
from storage.errors import Unavailable
from storage.market.live import gather, notices
from storage.market.live.cache import Cache
from storage.market.live.fetcher import Fetcher
from storage.market.live.hosts import Hosts
from storage.market.live.listings import Listing, listings
from storage.market.live.need import Need
from storage.market.live.process import Child
from storage.market.records import Company, Cutoff
from storage.market.source import History, Progress
from storage.text import Text

FOLDER = "akshare"
# A search box asks for the companies at every key.
LIST_SECONDS = 600


class LiveSource:
    """Safe to share between threads. Processes with one `cache` share its copies and the hosts' limits."""

    def __init__(self, cache: Path) -> None:
        files = Cache(cache / FOLDER)
        self._fetcher = Fetcher(files, Hosts(files), Child())
        self._listing = Lock()
        self._listed: dict[str, Listing] = {}
        self._companies: Sequence[Company] = ()
        self._unlisted: Sequence[Text] = ()
        self._expires = 0.0

    def companies(self) -> Sequence[Company]:
        with self._listing:
            if time.monotonic() >= self._expires:
                self._listed, self._unlisted = listings(self._fetcher)
                self._companies = [
                    Company(code=code, name=listing.name) for code, listing in sorted(self._listed.items())
                ]
                self._expires = time.monotonic() + LIST_SECONDS
                for cause in self._unlisted:
                    # A question's mention of that exchange's stocks goes unnoticed.
                    logging.getLogger(__name__).warning(
                        "股票列表不全 / Some stocks cannot be listed: %a", cause.en
                    )
            return self._companies

    def unlisted(self) -> Sequence[Text]:
        self.companies()
        return self._unlisted

    def covered(self) -> Sequence[Company]:
        return [company for company in self.companies() if self._listed[company.code].trades_on(today())]

    def disclosures(self, company: Company) -> History:
        # A periodic report is announced too, so one list holds them all.
        got = notices.filings(self._fetcher, company.code, Need.at(Cutoff(day=today(), present=True)))
        return History(
            company,
            announcements=[filing.notice for filing in got.value or ()],
            unavailable={"announcements": got.failure} if got.failure else {},
        )

    def history(self, company: Company, cutoff: Cutoff, progress: Progress) -> History:
        need = Need.at(cutoff)
        news: SimpleQueue[Text | None] = SimpleQueue()
        fetcher = replace(self._fetcher, progress=news.put, abandoned=Event())
        listed = self._listings()
        with ThreadPoolExecutor(gather.THREADS, "live-data") as pool:
            try:
                gathered = pool.submit(gather.history, fetcher, pool, company, listed, need)
                gathered.add_done_callback(lambda _future: news.put(None))
                # `progress` runs in the caller's thread, and stops the fetching by raising.
                while text := news.get():
                    progress(text)
                return gathered.result()
            finally:
                fetcher.abandoned.set()

    def prices(self, company: Company) -> History:
        listing = self._listed.get(company.code) or Listing(company.code, company.name)
        return gather.prices(self._fetcher, company, listing, Need.last_close())

    def _listings(self) -> dict[str, Listing]:
        """Listing dates sharpen some checks, but a known company can be fetched without them."""
        try:
            self.companies()
        except Unavailable:
            return {}
        return self._listed
