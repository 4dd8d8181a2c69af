"""Trades a token for the login cookie."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from whiteboard.app import App
from whiteboard.operations import tokens
from whiteboard.web.context import Here
from whiteboard.web.gate import LOGIN, NoToken, cookie_name

COOKIE_DAYS = 30
MOST_BYTES = 8 << 10

router = APIRouter(include_in_schema=False, max_body_size=MOST_BYTES)


@router.get(LOGIN)
def by_link(request: Request, app: Here, token: str = "", next: str = "/") -> Response:
    return _log_in(request, app, token, next)


@router.post(LOGIN)
def by_form(
    request: Request, app: Here, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    return _log_in(request, app, token, next)


@router.post("/logout")
def log_out(request: Request) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(cookie_name(request))
    return response


def _log_in(request: Request, app: App, token: str, onward: str) -> Response:
    if not token.strip() or not tokens.holder(app, cookie := tokens.cookie_for(token)):
        raise NoToken
    here = re.fullmatch(r"/(?![/\\])[!-~]*", onward) and not onward.startswith(LOGIN)
    response = RedirectResponse(onward if here else "/", 303)
    # Lax, so that a link in a notification opens its report. The gate refuses changes from other sites.
    response.set_cookie(
        cookie_name(request),
        cookie,
        max_age=COOKIE_DAYS * 86400,
        httponly=True,
        samesite="lax",
        secure="https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")),
    )
    return response
