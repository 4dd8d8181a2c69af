"""A frame as it crosses from the child, and the reading of its cells."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

Row = Mapping[str, object]


class Table(NamedTuple):
    rows: Sequence[Row]
    fetched: datetime


def number(cell: object) -> float | None:
    if isinstance(cell, bool) or not isinstance(cell, int | float | str):
        return None
    try:
        value = float(cell)
    except (ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


def day(cell: object) -> date | None:
    """The date in `2024-10-26`, `2024-10-26 00:00:00` or `20241026`."""
    try:
        return date.fromisoformat(str(cell)[:10])
    except ValueError:
        return None


def words(cell: object) -> str:
    """A cell's text without the tags that search results are highlighted with."""
    return "" if cell is None else re.sub(r"</?em>", "", str(cell)).strip()


def code(cell: object) -> str:
    return words(cell).zfill(6)


def series(table: Table, dates: str, values: str) -> dict[date, float]:
    """One column by date, oldest first."""
    pairs = ((day(row[dates]), number(row[values])) for row in table.rows)
    return dict(sorted((when, value) for when, value in pairs if when and value is not None))
