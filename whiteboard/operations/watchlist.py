"""The watchlist, and which reports are outdated."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from agents.plan import OUTPUT
from scheduler import watchlist
from scheduler.records import Disclosure, Outdated, Watch
from scheduler.watchlist import MOST_WATCHED, Lookout, News
from storage.clock import now, today
from storage.errors import NotFound, Unavailable
from storage.market.cells import split_code
from storage.market.names import resolve, tidy
from storage.market.records import Notice
from whiteboard.app import App

_REPORTS = {3: "第一季度报告", 6: "半年度报告", 9: "第三季度报告"}


def add(app: App, stocks: Sequence[str]) -> list[Watch]:
    """Watch all of the stocks, or none. What they have published so far is not news."""
    companies = [resolve(app.source(), stock) for stock in stocks]
    with app.db.write() as connection:
        for company in companies:
            watchlist.add(connection, company.model_copy(update={"name": tidy(company.name)}), now())
    codes = {company.code for company in companies}
    list(check(app, codes))
    return [watch for watch in watched(app) if watch.code in codes]


def watched(app: App, limit: int = MOST_WATCHED, offset: int = 0) -> list[Watch]:
    with app.db.read() as connection:
        return watchlist.watched(connection, limit, offset)


def remove(app: App, stock: str) -> Watch:
    """A stock that the source no longer lists can still be removed, by its code or its name."""
    watches = watched(app)
    code = given[0] if (given := split_code(stock)) else None
    code = code or next((w.code for w in watches if w.name == tidy(stock)), None)
    code = code or resolve(app.source(), stock).code
    if (watch := next((w for w in watches if w.code == code), None)) is None:
        raise NotFound(f"{code} 不在自选股中。", f"{code} is not on the watchlist.")
    with app.db.write() as connection:
        watchlist.remove(connection, code)
    return watch


def check(app: App, only: Collection[str] | None = None) -> Iterator[News]:
    """Look for new disclosures on watched and recently researched stocks, one stock at each step."""
    return Lookout(app.db, _Feed(app), app.settings.lang, now).check(only)


def outdated(app: App, session_ids: Sequence[str]) -> dict[str, Outdated]:
    """Those of the sessions whose reports are outdated, each with the disclosure that made it so."""
    with app.db.read() as connection:
        return {mark.session: mark for mark in watchlist.outdated(connection, session_ids)}


@dataclass(frozen=True)
class _Feed:
    app: App

    def published(self, code: str) -> set[Disclosure]:
        from storage.market.pack import ANNOUNCEMENT_DAYS

        source = self.app.source()
        history = source.disclosures(resolve(source, code))
        if (cause := history.unavailable.get("announcements")) and not history.announcements:
            raise Unavailable(cause.zh, cause.en)
        # No pack would hold an older one.
        start = today() - timedelta(days=ANNOUNCEMENT_DAYS)
        return {
            *(_announcement(notice) for notice in history.announcements if notice.published >= start),
            *(_filing(statement.period_end, statement.published) for statement in history.statements),
        }

    def read_by(self, session_id: str, code: str) -> set[Disclosure] | None:
        from agents.dossier import Dossier
        from storage.market.metrics import describe
        from storage.market.periods import end_of
        from whiteboard.operations.workspaces import pack_card_of

        board = self.app.board
        card = pack_card_of(board.cards(session_id))
        packs = Dossier.model_validate_json(board.files(card)[OUTPUT]).packs if card else ()
        if (pack := next((pack for pack in packs if pack.code == code), None)) is None:
            return None
        filed = (fact for fact in pack.facts if (metric := describe(fact.metric)) and metric.kind != "market")
        return {
            *map(_announcement, pack.announcements),
            *(_filing(end_of(fact.period), fact.published) for fact in filed if fact.published),
        }


def _announcement(notice: Notice) -> Disclosure:
    return Disclosure(
        published=notice.published, title=" ".join(notice.title.replace("\0", "").split())[:200]
    )


def _filing(period_end: date, published: date) -> Disclosure:
    """Named as the company's own announcement of it usually is."""
    title = f"{period_end.year}年{_REPORTS.get(period_end.month, '年度报告')}"
    return Disclosure(published=published, title=title)
