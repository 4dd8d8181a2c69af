"""Sees a session to its end in the terminal, and prints what came of it."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable

import typer

from storage.errors import Problem
from storage.text import Lang, Text
from whiteboard.app import App
from whiteboard.cli.console import print_json, terminal, worded
from whiteboard.cli.live_board import live_board
from whiteboard.engine.ids import session_of
from whiteboard.engine.records import SessionView
from whiteboard.operations.reports import answers, report_of
from whiteboard.views.board import STATES
from whiteboard.views.document import Document
from whiteboard.views.institute import questions
from whiteboard.views.printable import printable
from whiteboard.views.terminal import to_terminal

MOST_ERRORS = 3
PATIENCE_SECONDS = 5
_NO_WORKER = Text(
    zh="还没有 worker 领取这个会话。请确认 whiteboard worker 正在运行。",
    en="No worker has taken this session yet. Check that `whiteboard worker` is running.",
)


def follow_question(app: App, card_id: str, as_json: bool) -> None:
    """Only this card counts: the rest of the session may have been partial before it was asked."""
    lang, session = app.settings.lang, _wait(app, session_of(card_id), as_json)
    card = next(card for card in session.cards if card.id == card_id)
    answered = [each for each in answers(app, session) if each.card == card_id]
    if not answered:
        cause = f"{card.telemetry.error or STATES[card.status][lang]}\nwhiteboard retry {card_id}"
        raise Problem(f"问题没有得到回答：{cause}", f"The question was not answered: {cause}")
    if as_json:
        print_json(answered[0])
    else:
        terminal().print(to_terminal(Document(session.title, list(questions(session.id, answered, lang)))))


def _wait(app: App, session_id: str, as_json: bool) -> SessionView:
    lang = app.settings.lang
    _say(worded(lang, f"会话 {session_id}", f"Session {session_id}"))
    if threading.current_thread() is threading.main_thread():
        # Being told to stop is handled as Ctrl-C is.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with live_board(app, session_id, lang) as update:
            app.engine.wait(session_id, update if app.engine.threads else _hinting(app, session_id, update))
    except KeyboardInterrupt:
        _leave(app, session_id, lang)
        if as_json:
            print_json(app.board.session(session_id))
        raise typer.Exit(1) from None
    return app.board.session(session_id)


def _hinting(app: App, session_id: str, update: Callable[[], None]) -> Callable[[], None]:
    """In a cluster this process runs no cards, so with no worker it would wait for ever in silence."""
    due = time.monotonic() + PATIENCE_SECONDS

    def watch() -> None:
        nonlocal due
        update()
        if time.monotonic() > due:
            due = math.inf
            if app.board.counts(session_id).keys() <= {"ready", "waiting"}:
                _say(_NO_WORKER[app.settings.lang])

    return watch


def follow(app: App, session_id: str, as_json: bool) -> None:
    lang, session = app.settings.lang, _wait(app, session_id, as_json)
    if as_json:
        print_json(session)
    elif session.result is not None:
        terminal().print(to_terminal(report_of(app, session)))
    if app.settings.notify:
        _notify(app)
    if session.status != "completed":
        _explain(session, lang)
        raise typer.Exit(1)


def _notify(app: App) -> None:
    """No server may be running to send word of the session. What fails here stays in the outbox."""
    from whiteboard.operations.notifications import send_due

    try:
        send_due(app)
    except Problem as problem:
        _say(problem.text[app.settings.lang])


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
        if any(card.telemetry.over_budget for card in session.cards):
            retry += " --max-tokens N"
        _say(
            worded(lang, f"重试（已完成的调用不再付费）：{retry}", f"Retry, reusing finished calls: {retry}")
        )


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
