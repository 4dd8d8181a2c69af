"""What the notifications say."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import sqlalchemy as sa
from pydantic import JsonValue

from scheduler import budget, pool
from storage.clock import day_of
from storage.tables.institute import resolutions, tickets
from storage.tables.schedule import outdated_reports
from storage.tables.sessions import cards, sessions
from storage.text import Lang, Text
from whiteboard.engine.change import Change
from whiteboard.notify.outbox import enqueue
from whiteboard.notify.records import Message

MOST_ERRORS = 3
MOST_LISTED = 4

_ENDINGS = {
    "completed": Text(zh="已完成", en="Finished"),
    "partial": Text(zh="部分完成", en="Partly finished"),
    "failed": Text(zh="失败", en="Failed"),
}
_NOT_ADVICE = Text(zh="由程序生成，不构成投资建议。", en="Machine-written; not investment advice.")


def write_ending(change: Change, result_card: str, _data: Mapping[str, JsonValue]) -> None:
    """Report a session in the transaction that ends it. One that an operator cancelled is no news."""
    session, session_id = change.session, change.session_id
    status, lang = session["status"], session["lang"]
    if status not in _ENDINGS or (status == "completed" and session["kind"] == "compaction"):
        return
    telling = sa.select(cards.c.id, cards.c.status, cards.c.telemetry).where(
        cards.c.session_id == session_id, sa.or_(cards.c.id == result_card, cards.c.status == "failed")
    )
    found = change.connection.execute(telling).all()
    summary = next((card.telemetry.get("summary") for card in found if card.status == "completed"), None)
    errors = list(dict.fromkeys(card.telemetry.get("error") for card in found if card.status == "failed"))
    lines = [
        summary,
        *errors[:MOST_ERRORS],
        f"whiteboard {'retry' if status == 'failed' else 'report'} {session_id}",
        summary and _NOT_ADVICE[lang],
    ]
    message = Message(
        # A retried session ends again, at a later event.
        id=f"{session_id}-{session['last_event']}",
        event="session.finished" if status == "completed" else "session.failed",
        title=f"{_ENDINGS[status][lang]}: {session['title']}",
        lines=tuple(filter(None, lines)),
        data={"session": session_id, "as_of": str(session["as_of"])}
        | {name: session[name] for name in ("kind", "status", "code", "name")},
    )
    enqueue(change.connection, message, change.at)


def digest_id(at: datetime) -> str:
    return f"digest-{day_of(at)}"


def digest(connection: sa.Connection, at: datetime, lang: Lang) -> Message:
    """The last 24 hours, with what needs attention first."""
    since = at - timedelta(days=1)
    ended = connection.execute(
        sa.select(sessions.c.id, sessions.c.status, sessions.c.title)
        .where(sessions.c.finished_at >= since, sessions.c.status.in_(_ENDINGS))
        .order_by(sessions.c.status == "completed", sessions.c.finished_at.desc())
    ).all()
    stale = connection.execute(
        sa.select(outdated_reports.c.code, outdated_reports.c.title).where(outdated_reports.c.at >= since)
    ).all()
    unresolved = sa.select(sa.func.count(tickets.c.id.distinct())).where(
        ~tickets.c.fictional, tickets.c.id.not_in(sa.select(resolutions.c.ticket_id))
    )
    finished = sum(session.status == "completed" for session in ended)
    counts: dict[str, JsonValue] = {
        "finished": finished,
        "failed": len(ended) - finished,
        "open_tickets": connection.scalar(unresolved),
        "outdated": len(stale),
        "topics": pool.size(connection, at),
        "tokens": budget.spending(connection, at).spent,
    }
    overview = Text(
        zh="过去 24 小时：完成 {finished} 个会话，失败或部分完成 {failed} 个，{outdated} 份报告已过时。"
        "待处理工单 {open_tickets} 张，选题 {topics} 个，今日无人值守已用 {tokens:,} token。",
        en="Last 24 hours: {finished} sessions finished, {failed} failed or partial, {outdated} outdated. "
        "Open tickets: {open_tickets}. Topics: {topics}. Unattended tokens today: {tokens:,}.",
    )
    outdated = Text(zh="已过时", en="Outdated")[lang]
    lines = [
        overview[lang].format(**counts),
        *(f"{outdated}: {code} {title[:40]}" for code, title in list(dict.fromkeys(stale))[:MOST_LISTED]),
        *(f"{_ENDINGS[s.status][lang]}: {s.id} {s.title[:40]}" for s in ended),
    ]
    title = f"{Text(zh='Whiteboard 晨报', en='Whiteboard digest')[lang]} {day_of(at)}"
    return Message(id=digest_id(at), event="digest", title=title, lines=tuple(lines), data=counts)
