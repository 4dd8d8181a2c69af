"""Paging and idempotency keys, which work alike on every route."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Query, Request, Response

from whiteboard.operations.idempotency import Key, Made
from whiteboard.web.context import Operator

T = TypeVar("T")
MOST_PER_PAGE = 200


class _Page:
    def __init__(self, request: Request, response: Response, limit: int, offset: int) -> None:
        self._request, self._response, self._limit, self._offset = request, response, limit, offset

    def of(self, read: Callable[[int, int], Sequence[T]]) -> list[T]:
        """One page of `read(limit, offset)`. A `Link` header names the next, if there is one."""
        found = read(self._limit + 1, self._offset)
        if len(found) > self._limit:
            following = self._request.url.include_query_params(offset=self._offset + self._limit)
            self._response.headers["Link"] = f'<{following.path}?{following.query}>; rel="next"'
        return list(found[: self._limit])


async def _page(
    request: Request,
    response: Response,
    limit: Annotated[int, Query(ge=1, le=MOST_PER_PAGE)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> _Page:
    return _Page(request, response, limit, offset)


async def _key(
    caller: Operator,
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=255,
            description="The same request under the same key returns what the first one made.",
        ),
    ] = None,
) -> Key | None:
    return Key(caller.id, key) if key else None


def created(response: Response, made: Made) -> str:
    if made.replayed:
        response.headers["Idempotent-Replayed"] = "true"
    return made.id


Page = Annotated[_Page, Depends(_page)]
IdempotencyKey = Annotated[Key | None, Depends(_key)]
