"""Commands about analysts, their memories, tickets and questions."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from whiteboard.cli.console import print_json, running, say
from whiteboard.cli.options import Data, Json, Language, MaxCost, MaxTokens, ModelName

commands = typer.Typer()
memory = typer.Typer(help="Read analysts' standing memories, or bring them up to date.", no_args_is_help=True)
tickets = typer.Typer(help="List what a person must settle, or resolve it.")
commands.add_typer(memory, name="memory")
commands.add_typer(tickets, name="tickets")

Who = Annotated[str | None, Argument(metavar="[ANALYST]", help="An id or a name.")]
Limit = Annotated[int, Option("--limit", min=1, max=1000)]
Offset = Annotated[int, Option("--offset", min=0, max=10**9)]
Sample = Annotated[
    bool | None,
    Option(
        "--sample/--real",
        help="The sample's fictional companies, or real ones. Default: real, once there are any.",
    ),
]


@commands.command()
def analysts(
    analyst: Who = None,
    limit: Limit = 20,
    offset: Offset = 0,
    sample: Sample = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """List the analysts with their records, or one analyst's calls."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli import institute_text as text
        from whiteboard.operations import analysts as operations

        profiles = operations.analysts(app, sample)
        if analyst is None:
            print_json(profiles) if as_json else text.print_analysts(profiles, app.settings.lang)
            return
        who = operations.analyst_named(app, analyst).id
        profile = next(profile for profile in profiles if profile.id == who)
        calls = operations.calls_of(app, who, limit, offset, sample)
        if as_json:
            print_json({**dict(profile), "calls": calls.items})
        else:
            text.print_calls(profile, calls, app.settings.lang)


@memory.command("show")
def show_memory(
    analyst: Who = None,
    as_of: Annotated[
        str | None, Option("--as-of", metavar="DATE", help="As a session with this cut-off would find it.")
    ] = None,
    version: Annotated[int | None, Option("--version", help="An earlier version, by number.")] = None,
    sample: Sample = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Show an analyst's memory and inbox, or every memory that there is."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli import institute_text as text
        from whiteboard.operations import memory as operations

        if analyst is None:
            views = operations.memories(app, as_of, version, sample)
            print_json(views) if as_json else text.print_memories(views, app.settings.lang)
            return
        view = operations.memory(app, analyst, as_of, version, sample)
        if as_json:
            print_json(view)
        else:
            inbox = operations.inbox(app, analyst, as_of, sample=sample)
            text.print_memory(view, inbox, app.settings.lang)


@memory.command("inbox")
def show_inbox(
    analyst: Annotated[str, Argument(metavar="ANALYST", help="An id or a name.")],
    limit: Limit = 20,
    offset: Offset = 0,
    sample: Sample = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """List the minutes, leads and replies that an analyst's memory has yet to take in."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli import institute_text as text
        from whiteboard.operations import memory as operations

        page = operations.inbox(app, analyst, None, limit, offset, sample)
        print_json(page.items) if as_json else text.print_inbox(page, app.settings.lang)


@memory.command()
def compact(
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    model: ModelName = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Score the calls that are due, and have each analyst with something new revise its memory."""
    with running(as_json, model=model, data=data, lang=lang, max_tokens=max_tokens, max_cost=max_cost) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import memory as operations

        if session := operations.compact(app):
            follow(app, session, as_json)
        elif as_json:
            print_json(None)
        else:
            say(app.settings.lang, "没有需要整理的新材料。", "Nothing new to take in.")


@tickets.callback(invoke_without_command=True)
@tickets.command("list")
def list_tickets(
    context: typer.Context,
    status: Annotated[Literal["open", "resolved", "all"], Option("--status")] = "open",
    kind: Annotated[Literal["disputed", "undefended", "verify"] | None, Option("--kind")] = None,
    code: Annotated[str | None, Option("--code", help="Only those on this six-digit code.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    sample: Sample = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """List tickets, newest first."""
    if context.invoked_subcommand:
        return
    with running(as_json, lang=lang) as app:
        from whiteboard.cli import institute_text as text
        from whiteboard.operations import tickets as operations

        page = operations.tickets(app, None if status == "all" else status, kind, code, limit, offset, sample)
        print_json(page.items) if as_json else text.print_tickets(page, app.settings.lang)


@tickets.command()
def resolve(
    ticket: Annotated[str, Argument(metavar="TICKET")],
    words: Annotated[str, Argument(metavar="[NOTE]", help="What you found.")] = "",
    note: Annotated[str, Option("--note", help="The same, as a flag.")] = "",
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Close a ticket with a note, which goes to the analysts concerned."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli import institute_text as text
        from whiteboard.operations import tickets as operations

        resolved = operations.resolve(app, ticket, f"{words} {note}")
        print_json(resolved) if as_json else text.print_resolved(resolved, app.settings.lang)


@commands.command()
def ask(
    session: Annotated[str, Argument(metavar="SESSION")],
    question: Annotated[str, Argument(metavar="QUESTION")],
    analyst: Annotated[
        str | None,
        Option("--analyst", help="Who answers. Default: the session's lead analyst, or the chair."),
    ] = None,
    model: Annotated[str | None, Option("--model", help="Default: the session's own.")] = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Ask a finished session a question. The answer uses its evidence, and is checked."""
    with running(as_json, lang=lang, max_tokens=max_tokens, max_cost=max_cost) as app:
        from whiteboard.cli.follow import follow_question
        from whiteboard.operations import ask as operations

        follow_question(
            app, operations.ask(app, session, question, analyst, model, max_tokens, max_cost), as_json
        )
