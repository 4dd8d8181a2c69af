"""/healthz and /metrics. The figures come from the database, so they cover every worker."""

from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

import sqlalchemy as sa
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agents.plan import CardStatus
from storage.clock import now
from storage.errors import Problem, Unavailable
from storage.tables.remote import remote_jobs
from storage.tables.sessions import cards, sessions
from whiteboard.app import App
from whiteboard.engine.budget import WANTED
from whiteboard.engine.records import SessionStatus


def open_router(app: App) -> APIRouter:
    routes = APIRouter()

    @routes.get("/healthz", responses={503: {"description": "The database does not answer."}})
    def healthz(response: Response) -> dict[str, str]:
        try:
            with app.db.read() as connection:
                connection.execute(sa.select(sessions.c.id).limit(1))
        except Problem:
            # Anyone may ask, so the cause is not given.
            response.status_code = 503
            return {"status": "unavailable"}
        return {"status": "ok"}

    return routes


def metrics_router(app: App) -> APIRouter:
    routes = APIRouter()

    @routes.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Prometheus text."""
        return Response(generate_latest(_Figures(app)), media_type=CONTENT_TYPE_LATEST)

    return routes


class _Figures(Collector):
    def __init__(self, app: App) -> None:
        self._app = app

    def collect(self) -> Iterable[Metric]:
        with self._app.db.read() as connection:
            found = [*_work(connection), *_spending(connection)]
        if broker := self._app.broker:
            up = 1
            try:
                found.append(
                    _gauge("broker_messages", "Messages that no worker has taken.", broker.backlog())
                )
            except Unavailable:
                up = 0
            found.append(_gauge("broker_up", "Whether the broker answers.", up))
        return found


def _work(connection: sa.Connection) -> Iterator[Metric]:
    # Each query is answered from an index or reads only running cards.
    def count(column: sa.ColumnElement[str], *where: sa.ColumnElement[bool]) -> dict[str, int]:
        rows = connection.execute(sa.select(column, sa.func.count()).where(*where).group_by(column))
        return {name: number for name, number in rows}  # noqa: C416 - dict() would take it for a mapping

    running = cards.c.status == "running"
    by_status = dict.fromkeys(get_args(SessionStatus), 0) | count(sessions.c.status)
    yield _labelled("sessions", "Sessions.", "status", by_status)
    yield _labelled(
        "cards", "Cards.", "status", dict.fromkeys(get_args(CardStatus), 0) | count(cards.c.status)
    )
    slots = count(cards.c.provider, running, cards.c.provider.is_not(None))
    calling = {name: number for name, number in slots.items() if not name.startswith(WANTED)}
    yield _labelled("calls_in_flight", "Model calls being made.", "provider", calling)
    yield _labelled("remote_jobs", "Jobs away on a runner.", "runner", count(remote_jobs.c.runner))
    owners = count(cards.c.owner, running, cards.c.owner.is_not(None))
    yield _gauge("busy_workers", "Processes that hold a card.", len(owners))
    oldest = sa.select(cards.c.due_at).join(sessions).where(cards.c.status == "ready", ~sessions.c.paused)
    since = connection.scalar(oldest.order_by(cards.c.due_at).limit(1))
    waited = max(0, (now() - since).total_seconds()) if since else 0
    yield _gauge("oldest_ready_seconds", "How long the oldest ready card has waited for a worker.", waited)


def _spending(connection: sa.Connection) -> Iterator[Metric]:
    totals = {
        "model_calls": (sessions.c.calls, "Model calls made."),
        "prompt_tokens": (sessions.c.prompt_tokens, "Tokens sent to models."),
        "completion_tokens": (sessions.c.completion_tokens, "Tokens written by models."),
        "cost_dollars": (sessions.c.cost, "Cost of the calls whose price is known."),
    }
    sums = connection.execute(sa.select(*(sa.func.sum(column) for column, _ in totals.values()))).one()
    for (name, (_, meaning)), total in zip(totals.items(), sums, strict=True):
        yield CounterMetricFamily(f"whiteboard_{name}", meaning, float(total or 0))


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"whiteboard_{name}", meaning, value)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(f"whiteboard_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
