"""Prompts are Jinja files named NAME.LANG.jinja. A missing variable is an error."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from storage.text import Lang

FOLDER = Path(__file__).parent


@cache
def _environment(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader([folder, FOLDER]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def render(name: str, lang: Lang, folder: Path = FOLDER, /, **values: object) -> str:
    """A prompt from `folder`. It may include the files kept here, such as a card's reading."""
    return _environment(folder).get_template(f"{name}.{lang}.jinja").render(values).strip()
