"""Long-running processes."""

from typing import Annotated

import typer

from whiteboard.cli.console import running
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

        if app.broker is None:
            raise BadInput(
                "worker 需要 WHITEBOARD_BROKER_URL（redis://…）。不设置时，卡片由命令自己运行。",
                "A worker needs WHITEBOARD_BROKER_URL (redis://…). Without one, commands run their own cards.",
            )
        app.engine.serve()
        app.broker.work(app.engine.runner.run_card, app.settings.threads)
