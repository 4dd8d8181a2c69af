"""A card's id is its session's id and its key, so a rebuilt card has the id it had before."""

import re
import secrets

KEY = re.compile(r"[a-z0-9][a-z0-9_-]{0,199}")


def new_session_id() -> str:
    # The letter keeps spreadsheets and shells from reading an id as a number.
    return "s" + secrets.token_hex(5)


def card_id(session_id: str, key: str) -> str:
    return f"{session_id}.{key}"


def session_of(card_id: str) -> str:
    return card_id.partition(".")[0]


def key_of(card_id: str) -> str:
    return card_id.partition(".")[2]


def is_card(some_id: str) -> bool:
    return "." in some_id


def well_formed(some_id: str) -> bool:
    return all(KEY.fullmatch(part) for part in some_id.split(".", 1))
