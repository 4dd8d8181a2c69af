"""Commands that open a research session."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from whiteboard.cli.console import running
from whiteboard.cli.options import AsOf, Data, Docs, Json, Language, MaxCost, MaxTokens, ModelName

commands = typer.Typer()


def _watched(as_json: bool) -> bool | None:
    """Off where no one would see the words arrive; otherwise as the settings say."""
    return None if sys.stderr.isatty() and not as_json else False


@commands.command()
def demo(lang: Language = None, as_json: Json = False) -> None:
    """Research a fictional company with the rules model. Needs no key or network."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import research as operations

        follow(app, operations.demo(app), as_json)


@commands.command()
def research(
    subject: Annotated[str, Argument(metavar="STOCK-OR-QUESTION", help="A code, a name, or a question.")],
    question: Annotated[str | None, Option("--question", help="What to ask about the stock.")] = None,
    as_of: AsOf = None,
    max_depth: Annotated[int | None, Option("--max-depth", help="Generations of follow-ups.")] = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    doc: Docs = None,
    model: ModelName = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Have analysts study a stock or a question, and the committee challenge what they agree on."""
    limits = {"max_depth": max_depth, "max_tokens": max_tokens, "max_cost": max_cost}
    with running(as_json, model=model, data=data, lang=lang, stream=_watched(as_json), **limits) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import research as operations

        follow(app, operations.research(app, subject, question, as_of, doc or ()), as_json)


@commands.command()
def committee(
    subject: Annotated[
        str | None, Argument(metavar="STOCK-OR-MOTION", help="A code, a name, or a claim to test.")
    ] = None,
    session: Annotated[
        str | None, Option("--session", metavar="ID", help="Review this session's findings.")
    ] = None,
    as_of: AsOf = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    doc: Docs = None,
    model: ModelName = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Put a stock, a motion or an earlier session before the devil's advocate."""
    limits = {"max_tokens": max_tokens, "max_cost": max_cost}
    with running(as_json, model=model, data=data, lang=lang, stream=_watched(as_json), **limits) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import research as operations

        if session:
            opened = operations.review(app, session, subject, as_of, doc or ())
        else:
            opened = operations.committee(app, subject or "", as_of, doc or ())
        follow(app, opened, as_json)
