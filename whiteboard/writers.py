"""The writer of each kind of record that a card may commit with its result."""

from collections.abc import Mapping

from pydantic import JsonValue

from whiteboard.engine.change import ENDED, Change, Writer
from whiteboard.institute import calls, mail, tickets, versions
from whiteboard.institute.records import Called, Compacted, Posted, Scored, Ticketed
from whiteboard.notify.messages import write_ending
from whiteboard.schedule_records import write_pitches, write_subject


def _outside_backtests(write: Writer) -> Writer:
    """A backtest runs production cards, and must leave no trace among real work."""

    def guarded(change: Change, card_id: str, data: Mapping[str, JsonValue]) -> None:
        if change.session["kind"] != "backtest":
            write(change, card_id, data)

    return guarded


WRITERS: dict[str, Writer] = {
    ENDED: write_ending,
    "pitches": write_pitches,
    "subject": write_subject,
    Compacted.KIND: versions.write,
    Posted.KIND: _outside_backtests(mail.write),
    Called.KIND: _outside_backtests(calls.write),
    Scored.KIND: _outside_backtests(calls.write_scores),
    Ticketed.KIND: _outside_backtests(tickets.write),
}
