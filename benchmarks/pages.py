"""Every page of the real `serve` process, on a full database, and a board with thousands of cards."""

import tempfile
from pathlib import Path

import sqlalchemy as sa

from benchmarks.table import Row
from benchmarks.web import AS_OF, CARDS, SESSIONS, answer_time, fill, serving, settings_in
from storage.tables.sessions import cards
from whiteboard.app import App
from whiteboard.operations import backtest, research, watchlist

# Three stocks on so many dates make a board of about 5,000 cards.
DATES = 208


def _more(home: Path) -> tuple[str, str, int]:
    """A report that has an earlier one to compare with, a large backtest, and the number of its cards."""
    with App(settings_in(home)) as app:
        stocks = [company.code for company in app.source().covered()]
        watchlist.add(app, stocks)
        later = app.engine.wait(research.research(app, stocks[0], as_of=AS_OF)).id
        days = [f"2024-{1 + n // 28:02}-{1 + n % 28:02}" for n in range(DATES)]
        planned = backtest.plan(app, stocks, ",".join(days)).session
        # Running it would take minutes, so it opens paused and half of its cards are marked as done.
        large = app.engine.open(planned, lambda change: change.set(paused=True))
        with app.db.write() as connection:
            half = sa.and_(cards.c.session_id == large, cards.c.position < len(planned.plan.cards) // 2)
            connection.execute(sa.update(cards).where(half).values(status="completed"))
        return later, large, len(planned.plan.cards)


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        opened = fill(home := Path(folder))
        report, large, size = _more(home)
        board = f"/sessions/{opened['research']}"
        pages = {
            "home, with search and paging": ["/", "/?q=600123", "/?q=nothing", "/?p=490"],
            "a board and a card's workspace": [
                board,
                f"{board}?card=ruling",
                f"{board}?card=ruling&tab=prompt",
            ],
            f"a board of {size:,} cards": [f"/sessions/{large}", f"/sessions/{large}?q=2024-03-05"],
            "reports": [
                f"/sessions/{each}/report" for each in (report, opened["debate"], opened["committee"])
            ],
            "topics, watchlist and documents": ["/topics", "/topics?history=1", "/watchlist", "/documents"],
            "tickets": ["/tickets", "/tickets?q=600123"],
            "analysts": ["/analysts", "/analysts/valuation"],
        }
        with serving(home) as client:
            slowest = {
                name: max(answer_time(client, path) for path in paths) for name, paths in pages.items()
            }
    stored = f"{SESSIONS:,} sessions and {CARDS:,} cards"
    return [
        Row(f"Pages, {stored}: {name} (p95 of the slowest)", f"{time:.0f} ms", "under 100 ms", time < 100)
        for name, time in slowest.items()
    ]
