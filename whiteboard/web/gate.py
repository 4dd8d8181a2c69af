"""Every request passes here first, so a route is closed unless it is listed as open."""

import ipaddress
import logging
from collections.abc import Collection
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from storage.errors import Problem
from whiteboard.app import App
from whiteboard.operations import tokens
from whiteboard.web.errors import ReadOnly, Refusal, answer

log = logging.getLogger(__name__)

LOGIN = "/login"
OPEN = {("GET", "/healthz"), ("POST", "/api/callbacks")}
# These change nothing, though they are posted.
FOR_READERS = {"/api/check", "/logout"}
READING = ("GET", "HEAD")

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# A response that sets one of these itself keeps its own.
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class NoToken(Refusal):
    def __init__(self) -> None:
        super().__init__(
            401,
            "需要有效的令牌。在服务器上运行 whiteboard tokens create 可生成一个。",
            "A valid token is needed. Run `whiteboard tokens create` on the server to make one.",
        )


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, so two servers on one machine would log each other out.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"whiteboard_{port}" if port.isascii() and port.isdigit() else "whiteboard"


class Gate:
    def __init__(self, app: ASGIApp, desk: App) -> None:
        self._next = app
        self._app = desk
        self._hosts = {"localhost", *(_host_of(host) for host in desk.settings.hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._next(scope, receive, send)
        request, status = Request(scope), 0

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            if (request.method, scope["path"]) not in OPEN:
                await self._admit(request)
            await self._next(scope, receive, send_guarded)
        except ClientDisconnect:
            return None
        except Exception as error:
            if not isinstance(error, Problem):
                log.exception("a request failed")
            if not status:
                await answer(request, error)(scope, receive, send_guarded)
        if request.method not in READING or status >= 400:
            # Never the query, which holds the token of a login link.
            caller = getattr(request.state, "caller", None)
            log.info(
                "%s %r %s", request.method, scope["path"][:200], status, extra={"by": caller and caller.id}
            )
        return None

    async def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if not _known(_host_of(request.headers.get("host", "")), self._hosts):
            raise Refusal(
                400,
                "服务器不认识这个主机名。如果它确实属于你，请加入 WHITEBOARD_HOSTS。",
                "The server does not know this host name. If it is yours, add it to WHITEBOARD_HOSTS.",
            )
        changing = request.method not in READING
        if changing and _from_another_site(request, self._hosts - {"localhost"}):
            raise Refusal(403, "已拒绝来自其他网站的请求。", "A request from another site is refused.")
        if path == LOGIN:
            return  # Its token is in the link or the form, and the route checks it.
        cookie = _credential(request)
        if not (cookie and (caller := await run_in_threadpool(tokens.holder, self._app, cookie))):
            raise NoToken
        request.state.caller = caller
        if changing and caller.role != "operator" and path not in FOR_READERS:
            raise ReadOnly
        if "\0" in path or any("\0" in value for _, value in request.query_params.multi_items()):
            raise Refusal(400, "地址中不能有 NUL 字符。", "An address cannot hold a NUL character.")


def _credential(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    # Any other scheme is a proxy's own login.
    if scheme.lower() == "bearer":
        return tokens.cookie_for(token) if token.strip() else None
    return request.cookies.get(cookie_name(request))


def _host_of(address: str) -> str:
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def _known(host: str, names: Collection[str]) -> bool:
    """DNS rebinding needs a name, so any address is safe."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return bool(host) and host in names
    return True


def _from_another_site(request: Request, proxied: Collection[str]) -> bool:
    """Browsers send at least one of these headers with a change. Scripts send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    if (origin := request.headers.get("origin")) is None:
        return False
    # A proxy may have put its upstream's address in Host.
    source = origin.partition("://")[2]
    return source != request.headers.get("host") and source not in proxied
