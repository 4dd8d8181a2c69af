"""Turns every error into `{"error": CAUSE}`, or into a page for a browser."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from storage.errors import BadInput, NotFound, Problem, Unavailable
from storage.frozen import Frozen
from storage.text import Lang, Text, storable
from whiteboard.operations.idempotency import KeyReused
from whiteboard.web import shapes
from whiteboard.web.veil import veiled

# Set `server.state.error_page` to one of these. It is given the status and the cause.
ErrorPage = Callable[[Request, int, str], Response]
MOST_CAUSES = 5

_CAUSES = {
    404: Text(zh="没有这个地址。", en="There is nothing at this address."),
    405: Text(zh="这个地址不接受这种请求方法。", en="This address does not take that method."),
    413: Text(
        zh="请求过大：文档最多 100 MB，回调 64 KB，其他请求 8 MB。",
        en="The body is too large. The limit is 100 MB for a document, 64 KB for a callback, and else 8 MB.",
    ),
    500: Text(zh="服务器出错，详情见其日志。", en="The server failed. Its log has the cause."),
}


class Error(Frozen):
    error: str


class Refusal(Problem):
    """A request that is turned away before any operation sees it."""

    def __init__(self, status: int, zh: str, en: str) -> None:
        super().__init__(zh, en)
        self.status = status


class ReadOnly(Refusal):
    def __init__(self) -> None:
        super().__init__(403, "这个令牌只能查看，不能更改。", "This token is read-only.")


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {"application/json": {"schema": Error.model_json_schema()}}}
    for status, meaning in {
        400: "The request cannot be read.",
        401: "The token is missing, wrong or revoked.",
        403: "The token is read-only, or the request came from another site.",
        404: "There is no such thing.",
        409: "It cannot be done as things stand, or the idempotency key was used for another request.",
        413: "The body is too large.",
        422: "Bad input.",
        503: "A service did not answer. Try again.",
    }.items()
}


def language(request: Request) -> Lang:
    """From `?lang=`, then the `lang` cookie, then the settings."""
    for chosen in (request.query_params.get("lang"), request.cookies.get("lang")):
        if chosen in ("zh", "en"):
            return "zh" if chosen == "zh" else "en"
    default: Lang = request.app.state.app.settings.lang
    return default


def install(server: FastAPI) -> None:
    server.state.error_page = None
    for kind in (Problem, HTTPException, RequestValidationError):
        server.add_exception_handler(kind, answer)


def answer(request: Request, error: Exception) -> Response:
    status, cause = _explained(request, error)
    cause = storable(cause)
    page: ErrorPage | None = request.app.state.error_page
    browsing = "text/html" in request.headers.get("accept", "")
    if page and browsing and not request.scope["path"].startswith("/api/"):
        response = page(request, status, cause)
    else:
        response = JSONResponse({"error": cause}, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _explained(request: Request, error: Exception) -> tuple[int, str]:
    lang = language(request)
    if isinstance(error, Refusal):
        return error.status, error.text[lang]
    if isinstance(error, Problem):
        return _status(request, error), veiled(request.app.state.app.settings, error.text[lang])
    if isinstance(error, RequestValidationError):
        return 422, "; ".join(shapes.cause(each, lang) for each in error.errors()[:MOST_CAUSES])
    if isinstance(error, HTTPException):
        status = error.status_code
        return status, _CAUSES[status][lang] if status in _CAUSES else str(error.detail)
    return 500, _CAUSES[500][lang]


def _status(request: Request, problem: Problem) -> int:
    # An unknown stock in a body is bad input: the address that it was sent to exists.
    if isinstance(problem, NotFound) and request.path_params:
        return 404
    if isinstance(problem, BadInput) and not isinstance(problem, KeyReused):
        return 422
    return 503 if isinstance(problem, Unavailable) else 409
