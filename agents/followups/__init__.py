"""Requests that an analyst makes of colleagues, read by code from a reply in any format."""

from agents.followups.reply import Reply, Request
from agents.roster import Roster, load_roster

__all__ = ["Request", "extract", "needs_model"]


def extract(text: str, roster: Roster | None = None) -> list[Request]:
    """The requests that stand at the end of the reply, in order, without duplicates."""
    return Reply(text, roster or load_roster()).requests()


def needs_model(text: str, roster: Roster | None = None) -> bool:
    """Whether the reply seems to ask a colleague for something that `extract` could not read."""
    return Reply(text, roster or load_roster()).unread()
