"""Commands on market data."""

import typer

commands = typer.Typer()
