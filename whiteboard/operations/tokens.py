"""Making, recognising and revoking tokens.

A login cookie is the hash of its token, and the database keeps the hash of that. So a cookie is no
bearer token, a row is neither, and revoking the row ends both.
"""

import hashlib
import hmac
import secrets
from collections.abc import Collection
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from storage.clock import now
from storage.db import lock
from storage.errors import BadInput, NotFound
from storage.frozen import Frozen
from storage.tables.access import tokens
from whiteboard.app import App

Role = Literal["operator", "reader"]
LONGEST_NAME = 80
_LIVE = tokens.c.revoked_at.is_(None)


class Caller(Frozen):
    id: str
    name: str
    role: Role


class Token(Caller):
    created_at: datetime
    revoked_at: datetime | None = None


class NewToken(Token):
    # Shown this once.
    token: str


FROM_SETTINGS = Caller(id="settings", name="WHITEBOARD_TOKEN", role="operator")


def create(app: App, name: str, role: Role) -> NewToken:
    if not (0 < len(name := name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise BadInput(
            f"令牌名称应为 1 到 {LONGEST_NAME} 个可见字符。",
            f"A token's name is 1 to {LONGEST_NAME} printable characters.",
        )
    with app.db.write() as connection:
        return _insert(connection, name, role)


def first(app: App) -> NewToken | None:
    """An operator's token, if no one could log in as the operator without it."""
    if configured(app):
        return None
    with app.db.write() as connection:
        lock(connection, "tokens")
        if connection.execute(sa.select(tokens.c.id).where(_LIVE, tokens.c.role == "operator")).first():
            return None
        return _insert(connection, "first", "operator")


def listed(app: App) -> list[Token]:
    with app.db.read() as connection:
        rows = connection.execute(sa.select(tokens).order_by(tokens.c.created_at)).mappings()
        return [Token.model_validate(row) for row in rows]


def revoke(app: App, id_or_name: str) -> Token:
    known = listed(app)
    found = [t for t in known if t.id == id_or_name or (t.name == id_or_name and not t.revoked_at)]
    if not found:
        raise NotFound(
            f"没有令牌 {id_or_name!r}。whiteboard tokens list 可列出全部令牌。",
            f"There is no token {id_or_name!r}. `whiteboard tokens list` shows them.",
        )
    if len(found) > 1:
        ids = ", ".join(token.id for token in found)
        raise BadInput(
            f"多个令牌同名，请改用编号：{ids}", f"Several tokens have that name. Give an id: {ids}"
        )
    token = found[0].model_copy(update={"revoked_at": found[0].revoked_at or now()})
    with app.db.write() as connection:
        connection.execute(sa.update(tokens).where(tokens.c.id == token.id), {"revoked_at": token.revoked_at})
    return token


def configured(app: App) -> str:
    """WHITEBOARD_TOKEN. A blank one is none, since anyone could work out its cookie."""
    return app.settings.token.get_secret_value().strip() if app.settings.token else ""


def cookie_for(token: str) -> str:
    return _digest(token.strip())


def holder(app: App, cookie: str) -> Caller | None:
    """Who holds this cookie, or the token that it is made from."""
    digest, token = _digest(cookie), configured(app)
    if token and hmac.compare_digest(digest, _digest(cookie_for(token))):
        return FROM_SETTINGS
    with app.db.read() as connection:
        row = connection.execute(sa.select(tokens).where(tokens.c.digest == digest, _LIVE)).mappings().first()
    return Caller.model_validate(row) if row else None


def revoked(app: App, ids: Collection[str]) -> set[str]:
    with app.db.read() as connection:
        return set(connection.scalars(sa.select(tokens.c.id).where(tokens.c.id.in_(ids), ~_LIVE)))


def _insert(connection: sa.Connection, name: str, role: Role) -> NewToken:
    secret = "wb_" + secrets.token_urlsafe(32)
    token = Token(id="k" + secrets.token_hex(4), name=name, role=role, created_at=now())
    connection.execute(sa.insert(tokens), {**dict(token), "digest": _digest(cookie_for(secret))})
    return NewToken(**dict(token), token=secret)


def _digest(text: str) -> str:
    # A token that is made here is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
