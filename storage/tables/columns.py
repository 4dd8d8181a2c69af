"""What the tables share."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlmodel import SQLModel


class Moment(sa.TypeDecorator[datetime]):
    """A timezone-aware time, stored in UTC."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def table_of(model: type[SQLModel]) -> sa.Table:
    """A model's table, for statements built once: they cost a quarter of an ORM session."""
    return SQLModel.metadata.tables[str(model.__tablename__)]
