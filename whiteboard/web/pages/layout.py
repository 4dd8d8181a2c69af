"""Renders a page in the caller's language, with what every template may use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Query, Request
from fastapi.responses import HTMLResponse

from agents.stances import STANCES
from committee.debate.records import CONFIDENCES
from whiteboard.app import App
from whiteboard.operations.reports import analyst_name
from whiteboard.views import graph, schedule
from whiteboard.views.board import STATES, moment, money, state_of
from whiteboard.views.html.render import environment
from whiteboard.views.wording import words_in
from whiteboard.web.errors import language
from whiteboard.web.gate import POLICY
from whiteboard.web.pages import assets
from whiteboard.web.veil import veiled

T = TypeVar("T")
FOLDER = Path(__file__).parent
PER_PAGE = 20
# plotly.js styles its charts inline, and the login page cannot fetch the stylesheet.
INLINE_STYLES = {
    "Content-Security-Policy": POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")
}

PageNumber = Annotated[int, Query(ge=1, le=10**6)]
Search = Annotated[str, Query(max_length=200)]


@dataclass(frozen=True)
class Paged(Generic[T]):
    rows: Sequence[T]
    number: int
    more: bool


def paged(read: Callable[[int, int], Sequence[T]], number: int, size: int = PER_PAGE) -> Paged[T]:
    """One page of `read(limit, offset)`."""
    found = read(size + 1, (number - 1) * size)
    return Paged(found[:size], number, len(found) > size)


def page(request: Request, app: App, template: str, /, **values: object) -> HTMLResponse:
    lang, caller = app.settings.lang, getattr(request.state, "caller", None)
    theme = request.cookies.get("theme")
    html = _templates.get_template(f"{template}.html").render(
        w=words_in(FOLDER / "words.toml", lang),
        lang=lang,
        theme=theme if theme in ("light", "dark") else None,
        path=request.url.path,
        caller=caller,
        operator=bool(caller and caller.role == "operator"),
        fictional=app.settings.data == "sample",
        here=partial(_here, request),
        name_of=partial(analyst_name, app),
        money=partial(money, yuan_per_dollar=app.settings.yuan_per_dollar, lang=lang),
        veiled=partial(veiled, app.settings),
        **values,
    )
    response = HTMLResponse(html.encode(errors="replace"))
    if request.query_params.get("lang") == lang:
        response.set_cookie("lang", lang, max_age=365 * 86400, samesite="lax")
    return response


def error_page(request: Request, status: int, cause: str) -> HTMLResponse:
    app: App = request.app.state.app.under(lang=language(request))
    if hasattr(request.state, "caller"):
        response = page(request, app, "error", status=status, cause=cause)
    else:
        tried = request.url.path == "/login"
        style = assets.content("style.css").decode()
        response = page(request, app, "login", status=status, cause=cause, tried=tried, style=style)
        response.headers.update(INLINE_STYLES)
    response.status_code = status
    return response


def _here(request: Request, **changes: object) -> str:
    """This page's address, with some of its parameters changed. None takes one out."""
    kept = {name: value for name, value in request.query_params.items() if name not in ("lang", "token")}
    query = urlencode({name: value for name, value in (kept | changes).items() if value not in (None, "")})
    # Two slashes would begin the name of another host.
    return "/" + request.url.path.lstrip("/\\") + (f"?{query}" if query else "")


def _seconds(seconds: float) -> str:
    return f"{max(seconds, 0.1):.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60)} s"


_templates = environment(FOLDER / "templates")
_templates.filters |= {"moment": moment, "seconds": _seconds, "grouped": "{:,}".format, "state": state_of}
_templates.globals |= {
    "asset": assets.address,
    "STATES": STATES,
    "STANCES": STANCES,
    "CONFIDENCES": CONFIDENCES,
    "graph": graph,
    "wording": schedule,
}
