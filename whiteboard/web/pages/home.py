"""Starting a session, and finding one."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from committee.debate.cards import MOST_ROUNDS, ROUNDS
from storage.clock import now, today
from whiteboard.engine.records import SessionStatus
from whiteboard.operations import backtest, orders, overview, watchlist
from whiteboard.web.context import Here
from whiteboard.web.pages.layout import PageNumber, Search, page, paged

MOST_RUNNING = 8

router = APIRouter()


@router.get("/")
def home(
    request: Request,
    app: Here,
    q: Search = "",
    status: SessionStatus | Literal[""] = "",
    p: PageNumber = 1,
    subject: Search = "",
) -> Response:
    after = int(now().timestamp() * 1000)
    recent = paged(lambda limit, offset: app.board.sessions(limit, offset, status, q.strip()), p)
    return page(
        request,
        app,
        "home",
        after=after,
        recent=recent,
        outdated=watchlist.outdated(app, [session.id for session in recent.rows]),
        running=paged(lambda limit, offset: app.board.sessions(limit, offset, "running"), 1, MOST_RUNNING),
        spend=overview.spend(app),
        attention=overview.attention(app),
        models=orders.models(app),
        defaults={
            **{name: getattr(app.settings, name) for name in ("max_tokens", "max_cost", "max_depth")},
            "rounds": ROUNDS,
            "most_rounds": MOST_ROUNDS,
            "horizon": backtest.HORIZON,
            "today": today(),
        },
        q=q,
        status=status,
        subject=subject,
    )
