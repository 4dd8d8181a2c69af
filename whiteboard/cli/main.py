"""The `whiteboard` command. Command modules import the application only when a command runs."""

import gc
import io
import sys

import typer

from whiteboard.cli import (
    backtest,
    check,
    data,
    debate,
    docs,
    doctor,
    init,
    institute,
    processes,
    repair,
    research,
    schedule,
    serve,
    sessions,
)
from whiteboard.cli.console import print_json

cli = typer.Typer(
    help="A research desk for Chinese A-shares that checks every figure by code. Not investment advice.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (
    init,
    research,
    debate,
    backtest,
    data,
    check,
    sessions,
    repair,
    institute,
    schedule,
    docs,
    doctor,
    serve,
    processes,
):
    cli.add_typer(group.commands)


def collect_less_often() -> None:
    """Imports make many objects and no garbage. Python's default spends a fifth of a command on them."""
    gc.set_threshold(100_000, 10, 10)


def main() -> None:
    collect_less_often()
    for stream in (sys.stdout, sys.stderr):
        # Marks such as ✓ exist in neither ASCII nor GBK, which a pipe's locale may be.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cli(prog_name="whiteboard")
    except SystemExit as leaving:
        # Typer has printed a usage error for a person, and a program that asked for JSON needs it too.
        if isinstance(leaving.__context__, typer.TyperException) and "--json" in sys.argv:
            print_json({"error": leaving.__context__.format_message()})
        raise
    finally:
        # Nor need they be searched once more at exit.
        gc.freeze()
