"""Adds the pages to the server."""

from fastapi import FastAPI

from whiteboard.web.pages import assets, board, home, institute, report, schedule
from whiteboard.web.pages.layout import error_page


def install(server: FastAPI) -> None:
    server.state.error_page = error_page
    for area in (assets, home, board, report, schedule, institute):
        server.include_router(area.router, include_in_schema=False)
