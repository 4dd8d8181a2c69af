"""The checker's words, loaded from vocabulary.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import product

from storage.market.metrics import METRICS

Roles = dict[str, str]
_VALUED = {"part", "years_ago", "idiom", "size"}
_ALSO_WORDS = ("成", "手", "块", "k", "b", "point", "shares")


@dataclass(frozen=True)
class Vocabulary:
    roles: dict[str, Roles]
    # The lengths of the phrases that begin with two characters or an English word, longest first.
    lengths: dict[str, tuple[int, ...]]
    units: dict[str, tuple[str, float]]
    stands_for: dict[str, tuple[str, ...]]
    # English names that are not the pinyin of the Chinese one, with that Chinese name.
    english: dict[str, str]
    # The phrases that are a period or a number.
    valued: frozenset[str]
    # Found inside unknown words, these show them to be a time, a remark or a denial.
    times: re.Pattern[str]
    remarks: re.Pattern[str]
    denials: re.Pattern[str]


def _phrases(listed: str) -> list[str]:
    """The phrases of a list, with every choice in `净[利|利润]` spelt out."""
    return [
        "".join(pieces)
        for phrase in listed.split(",")
        for pieces in product(*(piece.split("|") for piece in re.split(r"[][]", phrase.strip())))
    ]


def opening(phrase: str) -> str:
    """The key of `lengths` for a phrase."""
    letters = len(phrase) - len(phrase.lstrip("abcdefghijklmnopqrstuvwxyz"))
    return phrase[: letters or 2]


@cache
def vocabulary() -> Vocabulary:
    tables = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
    stands_for = {name: tuple(_phrases(listed)) for name, listed in tables.pop("stands_for").items()}
    english = {form: name for name, listed in tables.pop("english").items() for form in _phrases(listed)}
    inside = {name: re.compile(pattern) for name, pattern in tables.pop("inside").items()}
    roles: dict[str, Roles] = {}
    for role, values in tables.items():
        for value, listed in values.items():
            for phrase in _phrases(listed):
                held = roles.setdefault(phrase, {})
                held[role] = f"{held[role]} {value}" if role == "aspect" and role in held else value
    for metric in METRICS.values():
        for label in (metric.zh.lower(), metric.en.lower(), metric.name):
            if label not in roles or roles[label].get("metric") == "other":
                roles[label] = {"metric": metric.name}
    units = {}
    for phrase, held in list(roles.items()):
        if "suffix" in held:
            held["owner"] = "other"
        if "unit" in held:
            kind, factor = held["unit"].split()
            units[phrase] = (kind, float(factor))
            # Away from a number, only the units of a table's heading mean anything.
            if kind in ("goods", "count", "index") or phrase in _ALSO_WORDS:
                del held["unit"]
                if not held:
                    del roles[phrase]
    lengths: dict[str, set[int]] = {}
    for phrase in roles:
        lengths.setdefault(opening(phrase), {1}).add(len(phrase))
    longest_first = {key: tuple(sorted(found, reverse=True)) for key, found in lengths.items()}
    valued = frozenset(phrase for phrase, held in roles.items() if held.keys() & _VALUED)
    return Vocabulary(roles, longest_first, units, stands_for, english, valued, **inside)
