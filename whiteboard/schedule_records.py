"""Writers of the records by which sessions feed the scheduler."""

from collections.abc import Mapping

from pydantic import JsonValue

from scheduler import pool
from scheduler.records import Pitches
from whiteboard.engine.change import Change


def write_pitches(change: Change, _card: str, data: Mapping[str, JsonValue]) -> None:
    # Restoring old sessions must not start spending on their leads.
    if not change.replay:
        pool.add_leads(change.connection, change.session_id, Pitches.model_validate(data).pitches, change.at)


def write_subject(change: Change, _card: str, data: Mapping[str, JsonValue]) -> None:
    """A seeded session learns its subject from its first card."""
    change.set(code=data["code"], name=data["name"], title=str(data["title"])[:200])
