"""Long-running processes."""

from typing import Annotated

import typer

from whiteboard.cli.console import print_json, running
from whiteboard.cli.options import Json

commands = typer.Typer()


@commands.command()
def worker(
    threads: Annotated[int | None, typer.Option("--threads", "--concurrency", help="Cards at once.")] = None,
    as_json: Json = False,
) -> None:
    """Run cards from the Redis broker until stopped."""
    with running(as_json, threads=threads) as app:
        from storage.errors import BadInput
        from whiteboard import logs

        if app.broker is None:
            raise BadInput(
                "worker 需要 WHITEBOARD_BROKER_URL（redis://…）。不设置时，卡片由命令自己运行。",
                "A worker needs WHITEBOARD_BROKER_URL (redis://…). Without it, commands run their cards.",
            )
        logs.configure(app.settings)
        app.models.warm()
        app.engine.serve(working=True)
        cards = app.engine.runner
        app.broker.work(cards.run_card, app.settings.threads, cards.drain)
        app.engine.drain()
    if as_json:
        print_json({"status": "stopped"})


@commands.command()
def runner(
    model: Annotated[str | None, typer.Option(help="The litellm model that answers.")] = None,
    command: Annotated[
        str | None, typer.Option(help="A program that answers instead: prompt on stdin, reply on stdout.")
    ] = None,
    callback_url: Annotated[str | None, typer.Option(help="The desk's /api/callbacks address.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Jobs at once.")] = 8,
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8790,
    as_json: Json = False,
) -> None:
    """Answer another machine's model calls until stopped. Needs WHITEBOARD_RUNNER_TOKEN."""
    if model and command:
        raise typer.BadParameter("give --model or --command, not both")
    with running(as_json, model=model) as app:
        from whiteboard import logs
        from whiteboard.remote.server import serve

        logs.configure(app.settings)
        serve(app, host, port, command, callback_url, jobs)
    if as_json:
        print_json({"status": "stopped"})


@commands.command()
def health(as_json: Json = False) -> None:
    """Exit 0 if the database, the archive and any broker answer. For health checks; it calls no model."""
    with running(as_json) as app:
        app.board.sessions(limit=1)
        app.store.names("health")
        if app.broker:
            app.broker.backlog()
    if as_json:
        print_json({"status": "ok"})
    else:
        print("ok")
