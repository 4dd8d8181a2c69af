"""What a route may ask for: the application and the caller."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from whiteboard.app import App
from whiteboard.operations.tokens import Caller
from whiteboard.web.errors import ReadOnly, language

# The gate has checked the token before a route is chosen. This tells OpenAPI so.
BEARER = Depends(HTTPBearer(auto_error=False, description="An operator's or a read-only token."))


async def _app(request: Request) -> App:
    app: App = request.app.state.app
    return app.under(lang=language(request))


async def _reader(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _operator(caller: Annotated[Caller, Depends(_reader)]) -> Caller:
    if caller.role != "operator":
        raise ReadOnly
    return caller


# The application, set to the caller's language.
Here = Annotated[App, Depends(_app)]
Reader = Annotated[Caller, Depends(_reader)]
Operator = Annotated[Caller, Depends(_operator)]
