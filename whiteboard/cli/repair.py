"""Commands that retry, resume, cancel and rebuild."""

from typing import Annotated

import typer

from whiteboard.cli.console import print_json, running, say
from whiteboard.cli.options import Json, Language, MaxCost, MaxTokens, ModelName

commands = typer.Typer()

CardOrSession = Annotated[str, typer.Argument(metavar="ID", help="A card or a session.")]


@commands.command()
def retry(
    some_id: CardOrSession,
    model: ModelName = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Run a failed card again, or all of a session's, reusing finished calls."""
    with running(as_json, lang=lang, max_tokens=max_tokens, max_cost=max_cost) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import repair

        follow(app, repair.retry(app, some_id, model, max_tokens, max_cost), as_json)


@commands.command()
def resume(
    session: Annotated[str, typer.Argument(metavar="SESSION")], lang: Language = None, as_json: Json = False
) -> None:
    """Continue an interrupted session, with the settings it began with."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import repair

        follow(app, repair.resume(app, session), as_json)


@commands.command()
def cancel(some_id: CardOrSession, lang: Language = None, as_json: Json = False) -> None:
    """Stop a card or a session."""
    with running(as_json, lang=lang) as app:
        from whiteboard.engine.ids import session_of
        from whiteboard.operations import repair

        stopped = len(repair.cancel(app, some_id))
        if as_json:
            print_json(app.board.session(session_of(some_id)))
        elif stopped:
            say(app.settings.lang, f"已取消 {stopped} 张卡片。", f"Cards cancelled: {stopped}.")
        else:
            say(app.settings.lang, f"{some_id} 已经结束。", f"{some_id} had already ended.")


@commands.command()
def rebuild(
    session: Annotated[str | None, typer.Argument(metavar="[SESSION]")] = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Restore sessions, memories and documents from the archive alone."""
    with running(as_json, lang=lang) as app:
        from storage.text import Text
        from whiteboard.operations import repair

        restored = repair.rebuild(app, session)
        if as_json:
            print_json(restored)
        else:
            words = {
                "rebuilt": Text(
                    zh="已恢复可读部分，其余请用 resume 重做", en="restored in part; `resume` redoes the rest"
                ),
                "kept": Text(
                    zh="归档已损坏，数据库中的记录未改动",
                    en="the archive is damaged, so its rows were left alone",
                ),
                "busy": Text(zh="正在运行，未改动", en="running now, so left alone"),
                "lost": Text(zh="无法恢复", en="cannot be restored"),
            }
            for each in restored.sessions:
                if each.outcome != "rebuilt" or each.damage:
                    print(f"{each.id}: {words[each.outcome][app.settings.lang]}", *each.damage, sep="\n  ")
            count = sum(each.outcome == "rebuilt" for each in restored.sessions)
            documents = restored.documents
            say(
                app.settings.lang,
                f"已恢复 {count} 个会话、{documents} 份文档。",
                f"Restored sessions: {count}; documents: {documents}.",
            )
        raise typer.Exit(0 if restored.whole else 1)
