"""Long-running processes."""

import typer

commands = typer.Typer()
