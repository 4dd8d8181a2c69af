"""The writer of each kind of record that a card may commit with its result."""

from collections.abc import Mapping

from pydantic import JsonValue

from scheduler import pool
from scheduler.records import Pitches
from whiteboard.engine.change import ENDED, Change, Writer
from whiteboard.institute import calls, mail, tickets, versions
from whiteboard.institute.records import Called, Compacted, Posted, Scored, Ticketed
from whiteboard.notify.messages import write_ending


def _write_pitches(change: Change, _card: str, data: Mapping[str, JsonValue]) -> None:
    # Restoring old sessions must not start spending on their leads.
    if not change.replay:
        pool.add_leads(change.connection, change.session_id, Pitches.model_validate(data).pitches, change.at)


def _write_subject(change: Change, _card: str, data: Mapping[str, JsonValue]) -> None:
    """A seeded session learns its subject from its first card."""
    change.set(code=data["code"], name=data["name"], title=str(data["title"])[:200])


def _outside_backtests(write: Writer) -> Writer:
    """A backtest runs production cards, and must leave no trace among real work."""

    def guarded(change: Change, card_id: str, data: Mapping[str, JsonValue]) -> None:
        if change.session["kind"] != "backtest":
            write(change, card_id, data)

    return guarded


WRITERS: dict[str, Writer] = {
    ENDED: write_ending,
    Pitches.KIND: _write_pitches,
    "subject": _write_subject,
    Compacted.KIND: versions.write,
    Posted.KIND: _outside_backtests(mail.write),
    Called.KIND: _outside_backtests(calls.write),
    Scored.KIND: _outside_backtests(calls.write_scores),
    Ticketed.KIND: _outside_backtests(tickets.write),
}
