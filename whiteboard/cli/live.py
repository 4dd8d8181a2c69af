"""Sees a session to its end in the terminal, and prints what came of it."""

import signal
import sys
import threading

import typer

from storage.text import Lang, Text
from whiteboard.app import App
from whiteboard.cli.console import print_json, printable, terminal
from whiteboard.cli.watch import watching
from whiteboard.engine.records import SessionView
from whiteboard.operations.reports import report_of
from whiteboard.views.board import STATES
from whiteboard.views.terminal import to_terminal

MOST_ERRORS = 3


def follow(app: App, session_id: str, as_json: bool) -> None:
    lang = app.settings.lang
    _say(Text(zh=f"会话 {session_id}", en=f"Session {session_id}")[lang])
    if threading.current_thread() is threading.main_thread():
        # Being told to stop is handled as Ctrl-C is.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with watching(app, session_id, lang) as update:
            app.engine.wait(session_id, update)
    except KeyboardInterrupt:
        _leave(app, session_id, lang)
        if as_json:
            print_json(app.board.session(session_id))
        raise typer.Exit(1) from None

    session = app.board.session(session_id)
    if as_json:
        print_json(session)
    elif session.result is not None:
        terminal().print(to_terminal(report_of(app, session)))
    if session.status != "completed":
        _explain(session, lang)
        raise typer.Exit(1)


def _leave(app: App, session_id: str, lang: Lang) -> None:
    resume = f"whiteboard resume {session_id}"
    if app.engine.threads:
        app.engine.pause(session_id)
        text = Text(
            zh=f"已暂停，完成的工作都已保存。继续：{resume}",
            en=f"Paused; finished work is kept. Continue: {resume}",
        )
    else:
        cancel = f"whiteboard cancel {session_id}"
        text = Text(
            zh=f"会话仍在 worker 上运行。继续查看：{resume}；停止：{cancel}",
            en=f"The workers carry on. Watch again: {resume}. Stop them: {cancel}",
        )
    _say(text[lang])


def _explain(session: SessionView, lang: Lang) -> None:
    _say(f"\n{session.id}: {STATES[session.status][lang]}")
    causes = {card.telemetry.error: card.id for card in session.cards if card.status == "failed"}
    for cause, card_id in list(causes.items())[:MOST_ERRORS]:
        _say(f"  {card_id}: {cause}")
    if any(card.status in ("failed", "cancelled") for card in session.cards):
        retry = f"whiteboard retry {session.id}"
        _say(
            Text(zh=f"重试（已完成的调用不再付费）：{retry}", en=f"Retry, reusing finished calls: {retry}")[
                lang
            ]
        )


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
