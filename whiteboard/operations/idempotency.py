"""A request that is sent twice under one key makes one thing."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sa

from storage.clock import now
from storage.db import insert_new
from storage.errors import BadInput, Problem
from storage.tables.access import idempotency_keys
from whiteboard.app import App

# Called with the id of what is being made, in the transaction that makes it.
Claim = Callable[[sa.Connection, str], None]


class Key(NamedTuple):
    caller: str
    text: str


class Made(NamedTuple):
    id: str
    # An earlier request made it.
    replayed: bool


class KeyReused(BadInput):
    def __init__(self) -> None:
        super().__init__(
            "这个幂等键已用于另一个请求。新的请求请换用新的键。",
            "This idempotency key was used for a different request. Send a new request under a new key.",
        )


class _Taken(Exception):
    """A copy of the request committed first."""


def once(app: App, key: Key | None, request: str, make: Callable[[Claim], str]) -> Made:
    """Call `make`, unless `request` has been done under this key."""
    if key is None:
        return Made(make(lambda _connection, _id: None), replayed=False)
    row = {"key": _digest(f"{key.caller} {key.text}"), "request": _digest(request)}

    def earlier() -> Made | None:
        with app.db.read() as connection:
            query = sa.select(idempotency_keys).where(idempotency_keys.c.key == row["key"])
            found = connection.execute(query).first()
        if found and found.request != row["request"]:
            raise KeyReused
        return Made(found.created, replayed=True) if found else None

    def claim(connection: sa.Connection, created: str) -> None:
        if not insert_new(connection, idempotency_keys, {**row, "created": created, "created_at": now()}):
            raise _Taken

    try:
        return earlier() or Made(make(claim), replayed=False)
    except (_Taken, Problem):
        # What a copy has just made can also be the reason why this one is refused.
        if made := earlier():
            return made
        raise


@contextmanager
def repeatable(app: App, key: Key | None, request: str) -> Iterator[None]:
    """Around a request that makes the same thing however often it is done: refuse its key for any other."""

    def keep(claim: Claim) -> str:
        with app.db.write() as connection:
            claim(connection, "")
        return ""

    # A request that fails leaves its key free for the corrected one.
    once(app, key, request, lambda _claim: "")
    yield
    if key:
        once(app, key, request, keep)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
