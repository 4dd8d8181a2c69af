"""Prints sessions, cards and reports for a person to read."""

import sys
from collections.abc import Sequence
from pathlib import Path

from agents.plan import Usage
from storage.clock import SHANGHAI
from storage.errors import BadInput
from storage.files import unwritable
from storage.text import Text
from whiteboard.app import App
from whiteboard.cli.console import print_json, print_table, say, terminal, worded
from whiteboard.engine.records import SessionSummary, SessionView
from whiteboard.operations.workspaces import Workspace
from whiteboard.views.board import STATES, money, state_of
from whiteboard.views.printable import printable


def print_sessions(app: App, sessions: Sequence[SessionSummary], more: int | None) -> None:
    lang = app.settings.lang
    if not sessions:
        say(lang, "没有会话。可以先试试 whiteboard demo。", "No sessions. Try `whiteboard demo`.")
        return
    headers = Text(
        zh="会话 开始 类型 状态 截止日 费用 主题", en="Session Opened Kind Status Cut-off Cost Subject"
    )
    rows = [
        [
            session.id,
            f"{session.created_at.astimezone(SHANGHAI):%m-%d %H:%M}",
            session.kind,
            STATES[session.status][lang],
            str(session.as_of),
            money(session.usage.cost, app.settings.yuan_per_dollar, lang),
            session.title,
        ]
        for session in sessions
    ]
    print_table(headers[lang].split(), rows)
    if more:
        say(lang, f"更早的会话：--offset {more}", f"Older sessions: --offset {more}")


def print_session(app: App, session: SessionView) -> None:
    from whiteboard.cli.live_board import card_table

    lang = app.settings.lang
    print(printable(f"{session.id}  {session.kind}  {STATES[session.status][lang]}  {session.title}"))
    cutoff = worded(lang, "截止日", "Cut-off")
    print(printable(f"{cutoff} {session.as_of} · {session.model} · {_usage(app, session.usage)}\n"))
    terminal().print(card_table(app, session.cards, lang))


def print_workspace(app: App, card: Workspace) -> None:
    """Plain prints, so that no prompt or reply is wrapped or cut."""
    lang, telemetry = app.settings.lang, card.telemetry
    name = next((analyst.name[lang] for analyst in app.roster if analyst.id == card.analyst), "")
    attempt = worded(lang, f"第 {card.attempt} 次尝试", f"attempt {card.attempt}")
    about = (
        card.analyst and f"{name} ({card.analyst})",
        telemetry.model,
        attempt,
        _usage(app, telemetry.usage),
    )
    lines = [f"{card.id}  {STATES[state_of(card)][lang]}  {card.title}", " · ".join(filter(None, about))]
    lines += filter(None, (telemetry.error, telemetry.summary))
    for number, call in enumerate(card.calls, 1):
        heading = Text(
            zh=f"调用 {number}（第 {call.attempt} 次尝试）", en=f"Call {number} (attempt {call.attempt})"
        )
        lines.append(f"\n===== {heading[lang]} · {call.model} · {call.seconds:.1f} s =====")
        for message in call.messages:
            lines += [f"----- {message.role} -----", message.content]
        lines += [f"----- {Text(zh='回复', en='reply')[lang]} -----", call.reply.text]
        if call.reply.fault:
            lines.append(f"[{call.reply.fault}] {call.reply.error}")
    if card.files:
        label = worded(lang, "文件（内容见 --json）", "Files (--json has their contents)")
        lines.append(f"\n{label}: {', '.join(card.files)}")
    print(printable("\n".join(lines)))


def write_report(app: App, session_id: str, format: str | None, output: Path | None, as_json: bool) -> None:
    from whiteboard.operations.reports import FORMATS, export

    ending = output.suffix.lower().lstrip(".") if output else ""
    format = format or (ending if ending in FORMATS else "json" if as_json and not output else "md")
    if format == "docx" and not output and (as_json or sys.stdout.isatty()):
        raise BadInput("DOCX 需要用 -o 指定文件。", "DOCX needs a file: give -o FILE.")
    data = export(app, session_id, format)
    if output:
        try:
            output.write_bytes(data)
        except OSError as error:
            raise unwritable(output, error) from None
        print_json({"file": output, "format": format}) if as_json else print(output)
    elif as_json and format != "json":
        print_json({"format": format, "text": data.decode()})
    else:
        sys.stdout.buffer.write(data if format == "docx" else printable(data.decode()).encode())


def _usage(app: App, usage: Usage) -> str:
    tokens = usage.prompt_tokens + usage.completion_tokens
    cost = money(usage.cost, app.settings.yuan_per_dollar, app.settings.lang)
    return worded(
        app.settings.lang,
        f"{usage.calls} 次调用 · {tokens:,} token · 费用 {cost}",
        f"{usage.calls} calls · {tokens:,} tokens · cost {cost}",
    )
