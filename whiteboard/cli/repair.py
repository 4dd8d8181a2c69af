"""Commands that retry, resume, cancel and rebuild."""

import typer

commands = typer.Typer()
