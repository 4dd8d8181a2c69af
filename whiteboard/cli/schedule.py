"""Commands for unattended work: topics, ticks, the watchlist, the schedule and notifications."""

from typing import Annotated

import typer

from whiteboard.cli.console import print_json, running
from whiteboard.cli.options import Data, Json, Language, ModelName

commands = typer.Typer()
topics = typer.Typer(help="The pool of topics that ticks promote to sessions.", no_args_is_help=True)
watch = typer.Typer(help="Stocks whose new filings and announcements pitch topics.", no_args_is_help=True)
schedule = typer.Typer(help="Turn unattended work on or off, and see what it did.", no_args_is_help=True)
notify = typer.Typer(help="Test the notification channels, and see what was sent.", no_args_is_help=True)
for name, group in {"topics": topics, "watch": watch, "schedule": schedule, "notify": notify}.items():
    commands.add_typer(group, name=name)

Limit = Annotated[int, typer.Option(min=1, max=100_000)]
Offset = Annotated[int, typer.Option(min=0, max=10**9)]


@topics.command("add")
def add_topic(
    text: Annotated[str, typer.Argument(metavar="STOCK-OR-QUESTION")],
    priority: Annotated[int, typer.Option(help="From 0 to 100. Higher goes first.")] = 50,
    days: Annotated[float | None, typer.Option(help="Days until it expires.  [default: 7]")] = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Pitch a topic. One that is like another, or like a recent session, is merged with it."""
    with running(as_json, data=data, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_pitched
        from whiteboard.operations.topics import add

        topic = add(app, text, priority, days)
        print_json(topic) if as_json else print_pitched(topic, app.settings.lang)


@topics.command("list")
def list_topics(
    every: Annotated[bool, typer.Option("--all", help="Also promoted, merged and expired ones.")] = False,
    limit: Limit = 1000,
    offset: Offset = 0,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """List the pool, best first."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_topics
        from whiteboard.operations.topics import history, pending

        found = (history if every else pending)(app, limit, offset)
        print_json(found) if as_json else print_topics(found, app.settings.lang)


@topics.command("remove")
def remove_topic(
    topic_id: Annotated[str, typer.Argument(metavar="ID")], lang: Language = None, as_json: Json = False
) -> None:
    """Take a topic out of the pool."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_topics
        from whiteboard.operations.topics import remove

        topic = remove(app, topic_id)
        print_json(topic) if as_json else print_topics([topic], app.settings.lang)


@commands.command()
def tick(
    at: Annotated[
        str | None, typer.Option(metavar="ISO-TIME", help="The slot; Shanghai time unless it has an offset.")
    ] = None,
    model: ModelName = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Run one slot: promote the best topic or, on the hour with an empty pool, seed a session."""
    with running(as_json, model=model, data=data, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_tick
        from whiteboard.operations import schedule as operations

        done = operations.tick(app, at)
        print_json(done) if as_json else print_tick(app, done)
        if done.reason == "error":
            raise typer.Exit(1)


@watch.command("add")
def add_watch(
    stocks: Annotated[list[str], typer.Argument(metavar="STOCK...")],
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Watch stocks from now on."""
    with running(as_json, data=data, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_watches
        from whiteboard.operations.watchlist import add

        added = add(app, stocks)
        print_json(added) if as_json else print_watches(added, app.settings.lang)


@watch.command("list")
def list_watches(lang: Language = None, as_json: Json = False) -> None:
    """List the watched stocks."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_watches
        from whiteboard.operations.watchlist import watched

        print_json(watched(app)) if as_json else print_watches(watched(app), app.settings.lang)


@watch.command("remove")
def remove_watch(stock: str, data: Data = None, lang: Language = None, as_json: Json = False) -> None:
    """Stop watching a stock."""
    with running(as_json, data=data, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_unwatched
        from whiteboard.operations.watchlist import remove

        removed = remove(app, stock)
        print_json(removed) if as_json else print_unwatched(removed, app.settings.lang)


@watch.command("check")
def check_watches(data: Data = None, lang: Language = None, as_json: Json = False) -> None:
    """Look now for new filings and announcements on watched and recently researched stocks."""
    with running(as_json, data=data, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_news
        from whiteboard.operations.watchlist import check

        found = list(check(app))
        print_json(found) if as_json else print_news(found, app.settings.lang)
        if any(news.error for news in found):
            raise typer.Exit(1)


@schedule.command("on")
def turn_on(model: ModelName = None, data: Data = None, lang: Language = None, as_json: Json = False) -> None:
    """Let `serve` and `scheduler` open sessions, and say what they may spend. They use their own settings."""
    with running(as_json, model=model, data=data, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_status
        from whiteboard.operations import schedule as operations

        status = operations.turn_on(app)
        print_json(status) if as_json else print_status(app, status)


@schedule.command("off")
def turn_off(lang: Language = None, as_json: Json = False) -> None:
    """Pause: no tick opens a session. Those already open run on."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_status
        from whiteboard.operations.schedule import pause

        status = pause(app)
        print_json(status) if as_json else print_status(app, status)


@schedule.command("status")
def show_status(limit: Limit = 20, offset: Offset = 0, lang: Language = None, as_json: Json = False) -> None:
    """Show the limits, today's spending, and the ticks with their reasons."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_status, print_ticks
        from whiteboard.operations.schedule import status, ticks

        now, history, nights = status(app), ticks(app, limit, offset), ticks(app, 1, job="nightly")
        if as_json:
            return print_json({**dict(now), "ticks": history, "nightly": next(iter(nights), None)})
        print_status(app, now)
        return print_ticks([*nights, *history], app.settings.lang)


@commands.command()
def scheduler(
    standby: Annotated[
        bool, typer.Option("--standby", help="Leave it to `schedule on`, or the Topics page, to turn it on.")
    ] = False,
    model: ModelName = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Turn the schedule on, unless it is paused, and run it until stopped."""
    with running(as_json, model=model, data=data, lang=lang) as app:
        import sys

        from whiteboard import logs
        from whiteboard.cli.schedule_text import print_status
        from whiteboard.operations import schedule as operations
        from whiteboard.signals import until_signalled

        logs.configure(app.settings)
        wait, stop = until_signalled(), operations.start(app)
        try:
            status = operations.status(app) if standby else operations.turn_on(app, unless_paused=True)
            print_json(status) if as_json else print_status(app, status)
            sys.stdout.flush()
            app.engine.serve()
            wait()
        finally:
            stop()


@notify.command("test")
def send_test(lang: Language = None, as_json: Json = False) -> None:
    """Send a message to every channel."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_deliveries
        from whiteboard.operations import notifications

        sent = notifications.send_test(app)
        print_json(sent) if as_json else print_deliveries(sent, app.settings.lang)
        if any(delivery.status != "sent" for delivery in sent):
            raise typer.Exit(1)


@notify.command("list")
def list_deliveries(
    retry: Annotated[bool, typer.Option("--retry", help="First send again what has failed.")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """List deliveries, newest first."""
    with running(as_json, lang=lang) as app:
        from whiteboard.cli.schedule_text import print_deliveries
        from whiteboard.operations import notifications

        if retry:
            notifications.retry(app)
        found = notifications.deliveries(app, limit, offset)
        print_json(found) if as_json else print_deliveries(found, app.settings.lang)
