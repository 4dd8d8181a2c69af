"""The command that probes sources, models and services."""

import typer

commands = typer.Typer()
