"""Tokens, and the keys that make a repeated request harmless."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from storage.tables.columns import Moment, table_of


class TokenRow(SQLModel, table=True):
    __tablename__ = "tokens"

    id: str = Field(primary_key=True)
    name: str
    role: str
    # Neither the token nor its cookie can be worked out from this.
    digest: str = Field(unique=True)
    created_at: datetime = Field(sa_type=Moment)
    revoked_at: datetime | None = Field(sa_type=Moment)


class IdempotencyRow(SQLModel, table=True):
    __tablename__ = "idempotency_keys"

    # Digests: of the key with the caller who sent it, and of what was asked for under it.
    key: str = Field(primary_key=True)
    request: str
    # The id of what the request made.
    created: str
    created_at: datetime = Field(sa_type=Moment)


tokens = table_of(TokenRow)
idempotency_keys = table_of(IdempotencyRow)
