"""Commands that read sessions and cards."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from whiteboard.cli.console import print_json, running
from whiteboard.cli.options import Json, Language

commands = typer.Typer()


@commands.command()
def sessions(
    search: Annotated[str | None, typer.Option(help="Part of a code, name or question.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000)] = 100,
    offset: Annotated[int, typer.Option(min=0, max=10**9)] = 0,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """List sessions, newest first."""
    with running(as_json, lang=lang) as app:
        found = app.board.sessions(limit, offset, search=search)
        if as_json:
            print_json(found)
        else:
            from whiteboard.cli.sessions_text import print_sessions

            print_sessions(app, found, more=offset + limit if len(found) == limit else None)


@commands.command()
def show(
    some_id: Annotated[str, typer.Argument(metavar="ID", help="A card or a session.")],
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Show a session's cards, or a card's exact prompts and replies."""
    with running(as_json, lang=lang) as app:
        from whiteboard.engine.ids import is_card
        from whiteboard.operations.workspaces import Workspace, workspace

        found = workspace(app, some_id) if is_card(some_id) else app.board.session(some_id)
        if as_json:
            return print_json(found)
        from whiteboard.cli.sessions_text import print_session, print_workspace

        return print_workspace(app, found) if isinstance(found, Workspace) else print_session(app, found)


@commands.command()
def report(
    session: Annotated[str, typer.Argument(metavar="SESSION")],
    format: Annotated[
        Literal["md", "html", "docx", "json", "csv"] | None,
        typer.Option(help="By default, that of the output file's ending, or else md. csv is a backtest's."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")] = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Print or save a session's report."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.sessions_text import write_report

        write_report(app, session, format, output, as_json)
