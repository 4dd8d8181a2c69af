"""Puts the HTTP application together."""

from importlib.metadata import version

from fastapi import FastAPI

from storage.files import MB
from whiteboard.app import App
from whiteboard.web import callbacks, errors, health, login
from whiteboard.web.api import documents, events, institute, market, overview, schedule, sessions, steering
from whiteboard.web.context import BEARER
from whiteboard.web.feed import Feed
from whiteboard.web.gate import Gate
from whiteboard.web.pages import site
from whiteboard.web.veil import for_callers

MOST_BODY_BYTES = 8 * MB


def create_app(app: App) -> FastAPI:
    """Runs no card itself: whoever serves it also calls `app.engine.serve()`."""
    app = for_callers(app)
    server = FastAPI(
        title="Whiteboard",
        version=version("whiteboard"),
        # FastAPI's two viewers load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=MOST_BODY_BYTES,
        generate_unique_id_function=lambda route: route.name,
    )
    server.state.app, server.state.feed = app, Feed(app)
    server.add_middleware(Gate, desk=app)
    errors.install(server)
    for area in (sessions, steering, events, overview, market, documents, schedule, institute):
        server.include_router(area.router, prefix="/api", dependencies=[BEARER], responses=errors.DOCUMENTED)
    server.include_router(health.metrics_router(app), dependencies=[BEARER], responses=errors.DOCUMENTED)
    server.include_router(health.open_router(app))
    server.include_router(callbacks.router(app))
    server.include_router(login.router)
    site.install(server)
    return server
