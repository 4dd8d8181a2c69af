"""Commands on the library of documents."""

import typer

commands = typer.Typer()
