"""The command that checks the figures in any note."""

import typer

commands = typer.Typer()
