"""The `whiteboard` command. Command modules import the application only when a command runs."""

import gc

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


def main() -> None:
    # Imports make many objects and no garbage. Collecting them by Python's default, and once more at
    # exit, takes a quarter of a short command's time.
    gc.set_threshold(100_000, 10, 10)
    try:
        cli(prog_name="whiteboard")
    finally:
        gc.freeze()
