"""Commands that read sessions and cards."""

import typer

commands = typer.Typer()
