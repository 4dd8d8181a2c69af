"""How every command opens the application, prints, and reports an expected error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from whiteboard.views.printable import printable

if TYPE_CHECKING:
    from rich.console import Console

    from storage.text import Lang
    from whiteboard.app import App


@contextmanager
def running(as_json: bool, **flags: object) -> Iterator["App"]:
    """The application under these flags. An expected error becomes a message and an exit code."""
    from storage.errors import BadInput, Problem
    from storage.text import storable
    from whiteboard.app import App
    from whiteboard.settings import load

    lang: Lang = "en" if flags.get("lang") == "en" else "zh"
    try:
        settings = load(**flags)
        lang = settings.lang
        with App(settings) as app:
            yield app
    except Problem as problem:
        cause = storable(problem.text[lang])
        print(printable(cause), file=sys.stderr)
        if as_json:
            print_json({"error": cause})
        raise typer.Exit(2 if isinstance(problem, BadInput) else 1) from None


def print_json(value: object) -> None:
    from pydantic_core import to_json

    sys.stdout.buffer.write(to_json(value, indent=2, inf_nan_mode="null") + b"\n")
    sys.stdout.flush()


def terminal(*, stderr: bool = False) -> "Console":
    """A console on which strings are never read as Rich markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_table(headers: list[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        # The first column is an id, which must stay whole to be copied.
        table.add_column(header, no_wrap=index == 0, overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    terminal().print(table)


def worded(lang: "Lang", zh: str, en: str) -> str:
    return zh if lang == "zh" else en


def say(lang: "Lang", zh: str, en: str) -> None:
    print(printable(worded(lang, zh, en)))
