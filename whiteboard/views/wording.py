"""A view's own words, kept in both languages in a TOML file beside it."""

import tomllib
from functools import cache
from pathlib import Path

from storage.text import Lang


def words_of(view: str, lang: Lang) -> dict[str, str]:
    return words_in(Path(__file__).with_name(f"{view}.toml"), lang)


@cache
def words_in(path: Path, lang: Lang) -> dict[str, str]:
    entries = tomllib.loads(path.read_text(encoding="utf-8"))
    return {name: wording[lang] for name, wording in entries.items()}
