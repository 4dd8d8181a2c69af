"""Commands that open a research session."""

import typer

commands = typer.Typer()
