"""A view's own words, kept in both languages in a TOML file beside it."""

import tomllib
from functools import cache
from pathlib import Path

from storage.text import Lang


@cache
def words_of(view: str, lang: Lang) -> dict[str, str]:
    entries = tomllib.loads(Path(__file__).with_name(f"{view}.toml").read_text(encoding="utf-8"))
    return {name: wording[lang] for name, wording in entries.items()}
