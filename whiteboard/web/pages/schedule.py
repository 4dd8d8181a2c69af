"""The topic pool with its ticks, and the watchlist."""

from functools import partial

from fastapi import APIRouter, Request, Response

from storage.clock import now
from whiteboard.operations import reports, schedule, topics, watchlist
from whiteboard.web.context import Here
from whiteboard.web.pages.layout import PageNumber, page, paged

router = APIRouter()


@router.get("/topics")
def topic_pool(
    request: Request, app: Here, history: bool = False, p: PageNumber = 1, t: PageNumber = 1
) -> Response:
    return page(
        request,
        app,
        "topics",
        after=int(now().timestamp() * 1000),
        status=schedule.status(app),
        history=history,
        topics=paged(partial(topics.history if history else topics.pending, app), p),
        ticks=paged(partial(schedule.ticks, app), t),
        priority=topics.PRIORITY,
    )


@router.get("/watchlist")
def watched(request: Request, app: Here, p: PageNumber = 1) -> Response:
    watches = paged(partial(watchlist.watched, app), p)
    latest = reports.latest_on(app, [watch.code for watch in watches.rows])
    outdated = watchlist.outdated(app, [session.id for session in latest.values()])
    return page(request, app, "watchlist", watches=watches, latest=latest, outdated=outdated)
