"""Every page of the real `serve` process, on a full database, and a board with thousands of cards."""

import tempfile
from pathlib import Path

import sqlalchemy as sa

from benchmarks.full_desk import AS_OF, fill, serving, settings_in
from benchmarks.table import Row
from benchmarks.web import slowest
from storage.tables.sessions import cards
from whiteboard.app import App
from whiteboard.operations import backtest, research, watchlist

# Three stocks on so many dates make a board of about 5,000 cards.
DATES = 208


def _more(home: Path, dates: int) -> tuple[str, str]:
    """A report that has an earlier one to compare with, and a large backtest."""
    with App(settings_in(home)) as app:
        stocks = [company.code for company in app.source().covered()]
        watchlist.add(app, stocks)
        later = app.engine.wait(research.research(app, stocks[0], as_of=AS_OF)).id
        days = [f"2024-{1 + n // 28:02}-{1 + n % 28:02}" for n in range(dates)]
        planned = backtest.plan(app, stocks, ",".join(days)).session
        # Running it would take minutes, so it is paused and half of its cards are marked as done.
        app.engine.threads.stop()
        app.engine.pause(large := app.engine.open(planned))
        with app.db.write() as connection:
            half = sa.and_(cards.c.session_id == large, cards.c.position < len(planned.plan.cards) // 2)
            connection.execute(sa.update(cards).where(half).values(status="completed"))
        return later, large


def pages(home: Path, opened: dict[str, str], dates: int = DATES) -> list[str]:
    report, large = _more(home, dates)
    board = f"/sessions/{opened['research']}"
    return f"""
        / /?q=600123 /?q=nothing /?p=49 /?p=490
        {board} {board}?card=ruling {board}?card=ruling&tab=prompt
        /sessions/{large} /sessions/{large}?q=2024-01-05
        /sessions/{report}/report /sessions/{opened["debate"]}/report /sessions/{opened["committee"]}/report
        /topics /topics?history=1 /watchlist /documents /tickets /tickets?q=600123
        /analysts /analysts/valuation
    """.split()


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = pages(home := Path(folder), fill(home))
        with serving(home) as client:
            return [slowest("pages, one a board of 5,000 cards,", client, paths)]
