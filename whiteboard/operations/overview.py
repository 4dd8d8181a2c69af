"""Today's spend, and what needs the operator's attention."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Literal

import sqlalchemy as sa

from storage.clock import SHANGHAI, now, today
from storage.frozen import Frozen
from storage.tables.outbox import deliveries
from storage.tables.schedule import outdated_reports, slots, watches
from storage.tables.sessions import cards, sessions
from storage.text import Text
from whiteboard.app import App
from whiteboard.operations import tickets

DAY, LATELY = timedelta(days=1), timedelta(days=7)
# A ready card that waits this long, while no card runs anywhere, has no worker.
STALLED = timedelta(minutes=1)
MOST_OF_A_KIND = 10

Kind = Literal[
    "no_model",
    "no_worker",
    "schedule",
    "watchlist",
    "notify",
    "failed",
    "partial",
    "paused",
    "outdated",
    "tickets",
]


class Spend(Frozen):
    """On today's date in Shanghai, by manual and unattended work together."""

    day: date
    sessions: int
    calls: int
    tokens: int
    # US dollars and yuan, of the calls whose price is known.
    cost: float
    yuan: float
    # Some calls had no known price, so the true cost is higher.
    unpriced: bool


class Attention(Frozen):
    kind: Kind
    # What is wrong, and what to do.
    text: Text
    session: str | None = None
    title: str | None = None


_STOPPED: dict[Kind, Text] = {
    "failed": Text(zh="没有得出报告，请查看原因后重试。", en="It has no report. See why, and retry."),
    "partial": Text(
        zh="报告不完整，可重试未完成的卡片。", en="Its report is partial. Retry what is missing."
    ),
    "paused": Text(zh="已中断，可以继续。", en="It was interrupted, and can be resumed."),
}
_TICKS = {
    "budget": Text(zh="今天的自动研究预算已用完。", en="Today's budget for unattended work is spent."),
    "error": Text(
        zh="上一次调度失败，原因见调度记录。", en="The last tick failed. The tick history says why."
    ),
}


def spend(app: App) -> Spend:
    """Of a session that opened before today, only the cards that ran today count."""
    midnight = datetime.combine(day := today(), time(), SHANGHAI)
    opened_today = sa.select(
        sa.func.count(),
        sa.func.sum(sessions.c.calls),
        sa.func.sum(sessions.c.prompt_tokens + sessions.c.completion_tokens),
        sa.func.sum(sessions.c.cost),
        sa.func.count().filter(sessions.c.unpriced),
    ).where(sessions.c.created_at >= midnight)
    calls, sent, written = (
        cards.c.telemetry["usage", name].as_integer()
        for name in ("calls", "prompt_tokens", "completion_tokens")
    )
    cost = cards.c.telemetry["usage", "cost"].as_float()
    active = sa.union(
        *(
            sa.select(sessions.c.id, sessions.c.created_at).where(still)
            for still in (sessions.c.status == "running", sessions.c.finished_at >= midnight)
        )
    ).subquery()
    carried_over = sa.select(
        sa.func.count(cards.c.session_id.distinct()),
        sa.func.sum(calls),
        sa.func.sum(sent + written),
        sa.func.sum(cost),
        sa.func.count().filter(calls > 0, cost.is_(None)),
    ).where(
        cards.c.session_id.in_(sa.select(active.c.id).where(active.c.created_at < midnight)),
        cards.c.started_at >= midnight,
    )
    with app.db.read() as connection:
        rows = [connection.execute(query).one() for query in (opened_today, carried_over)]
    count, made, tokens, dollars, unpriced = (sum(filter(None, pair)) for pair in zip(*rows, strict=True))
    return Spend(
        day=day,
        sessions=count,
        calls=made,
        tokens=tokens,
        cost=round(dollars, 9),
        yuan=round(dollars * app.settings.yuan_per_dollar, 6),
        unpriced=unpriced > 0,
    )


def attention(app: App) -> list[Attention]:
    """What stops all work comes first. Of each kind about sessions, the latest ten."""
    with app.db.read() as connection:
        found = [
            *_workers(connection),
            *_unattended(connection),
            *_stopped(connection),
            *_outdated(connection),
        ]
    if count := tickets.tickets(app, limit=1).total:
        text = Text(zh=f"{count} 张工单待核实。", en=f"Open tickets to verify: {count}.")
        found.append(Attention(kind="tickets", text=text))
    return [*_settings(app), *found]


def _settings(app: App) -> Iterator[Attention]:
    if not app.settings.model:
        text = Text(
            zh="还没有设置模型。请设置 WHITEBOARD_MODEL 后重启；在此之前可以选用规则模型。",
            en="No model is set. Set WHITEBOARD_MODEL and restart; until then, choose the rules model.",
        )
        yield Attention(kind="no_model", text=text)


def _unattended(connection: sa.Connection) -> Iterator[Attention]:
    """What fails while nobody is looking."""
    at = now()
    # A future slot that was run by hand says nothing of how the schedule is doing.
    ticks = sa.select(slots.c.reason).where(slots.c.job == "tick", slots.c.slot.between(at - DAY, at))
    if text := _TICKS.get(connection.scalar(ticks.order_by(slots.c.slot.desc()).limit(1)) or ""):
        yield Attention(kind="schedule", text=text)
    if count := connection.scalar(
        sa.select(sa.func.count()).where(watches.c.watched, watches.c.error.is_not(None))
    ):
        text = Text(
            zh=f"{count} 只自选股的披露未能检查。",
            en=f"Stocks whose disclosures could not be checked: {count}.",
        )
        yield Attention(kind="watchlist", text=text)
    unsent = deliveries.c.status.in_(("pending", "failed")), deliveries.c.error.is_not(None)
    if count := connection.scalar(
        sa.select(sa.func.count()).where(*unsent, deliveries.c.due_at > at - LATELY)
    ):
        text = Text(
            zh=f"{count} 条通知未送达。whiteboard notify list 可查看原因。",
            en=f"Notifications not delivered: {count}. `whiteboard notify list` says why.",
        )
        yield Attention(kind="notify", text=text)


def _workers(connection: sa.Connection) -> Iterator[Attention]:
    at = now()
    held = sa.select(cards.c.id).where(
        cards.c.status == "running", cards.c.owner.is_not(None), cards.c.due_at > at
    )
    waiting = sa.select(cards.c.id).join(sessions).where(cards.c.status == "ready", ~sessions.c.paused)
    if connection.scalar(waiting.where(cards.c.due_at < at - STALLED).limit(1)) and not connection.scalar(
        held.limit(1)
    ):
        text = Text(
            zh="有卡片在排队，却没有进程在执行。请启动 whiteboard worker。",
            en="Cards are ready and nothing runs them. Start `whiteboard worker`.",
        )
        yield Attention(kind="no_worker", text=text)


def _stopped(connection: sa.Connection) -> Iterator[Attention]:
    newest = sa.select(sessions.c.id, sessions.c.title).order_by(sessions.c.created_at.desc())
    for kind, text in _STOPPED.items():
        if kind == "paused":
            query = newest.where(sessions.c.status == "running", sessions.c.paused)
        else:
            query = newest.where(sessions.c.status == kind, sessions.c.finished_at > now() - LATELY)
        for row in connection.execute(query.limit(MOST_OF_A_KIND)):
            yield Attention(kind=kind, text=text, session=row.id, title=row.title)


def _outdated(connection: sa.Connection) -> Iterator[Attention]:
    """Until the stock has been researched again."""
    marks, later = outdated_reports, sessions.alias()
    redone = sa.exists().where(
        later.c.code == marks.c.code,
        later.c.created_at > marks.c.at,
        later.c.as_of >= sessions.c.as_of,
        later.c.status == "completed",
    )
    query = (
        sa.select(marks.c.session, marks.c.title.label("news"), marks.c.published, sessions.c.title)
        .join(sessions, sessions.c.id == marks.c.session)
        .where(marks.c.at > now() - LATELY, ~redone)
    )
    for row in connection.execute(query.order_by(marks.c.at.desc()).limit(MOST_OF_A_KIND)):
        text = Text(
            zh=f"报告之后有新的披露（{row.published}）：{row.news}",
            en=f"Disclosed since the report ({row.published}): {row.news}",
        )
        yield Attention(kind="outdated", text=text, session=row.session, title=row.title)
