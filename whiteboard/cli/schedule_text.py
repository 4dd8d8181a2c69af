"""Prints topics, ticks, watches and deliveries for a person to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scheduler.records import Tick, Topic, Watch
from storage.text import Lang, Text
from whiteboard.app import App
from whiteboard.cli.console import print_table, say
from whiteboard.notify.records import Delivery
from whiteboard.views.board import moment
from whiteboard.views.printable import printable
from whiteboard.views.schedule import ORIGINS, REASONS, SWITCH, TOPIC_STATES, allowance_text

if TYPE_CHECKING:
    from scheduler.watchlist import News
    from whiteboard.operations.schedule import Status

_SENT = {
    "pending": Text(zh="待重试", en="Pending"),
    "sent": Text(zh="已送达", en="Sent"),
    "failed": Text(zh="已放弃", en="Given up"),
}


def print_pitched(topic: Topic, lang: Lang) -> None:
    if other := topic.merged_into:
        say(lang, f"已并入相近的选题 {other}。", f"Merged with a topic like it: {other}.")
    elif other := topic.session:
        say(
            lang,
            f"近期的会话已研究过这个选题：whiteboard report {other}",
            f"A recent session has taken this up: whiteboard report {other}",
        )
    else:
        print_topics([topic], lang)


def print_topics(topics: Sequence[Topic], lang: Lang) -> None:
    rows = [
        [
            "\n→ ".join(filter(None, (topic.id, topic.session or topic.merged_into))),
            TOPIC_STATES[topic.status][lang],
            str(topic.priority),
            ORIGINS[topic.source][lang],
            moment(topic.expires_at),
            topic.name or "",
            f"{topic.text}\n{topic.note}".strip(),
        ]
        for topic in topics
    ]
    headers = Text(
        zh="选题 状态 优先级 来源 过期 股票 内容", en="Topic Status Priority From Expires Stock Text"
    )
    _table(lang, headers, rows, Text(zh="选题池是空的。", en="The pool is empty."))


def print_tick(app: App, tick: Tick) -> None:
    lang = app.settings.lang
    # An empty pool off the hour is a silent no-op, so that cron sends no mail.
    if tick.reason != "empty":
        print(printable("  ".join(_tick_row(tick, lang)).strip()))
    if tick.session and app.settings.broker_url is None:
        how = f"whiteboard resume {tick.session}"
        say(
            lang,
            f"它由 serve 或 scheduler 运行，也可以：{how}",
            f"`serve` or `scheduler` runs it, as does: {how}",
        )


def print_ticks(ticks: Sequence[Tick], lang: Lang) -> None:
    headers, none = (
        Text(zh="时段 会话 原因", en="Slot Session Reason"),
        Text(zh="还没有运行过。", en="No ticks yet."),
    )
    print()
    _table(lang, headers, [_tick_row(tick, lang) for tick in ticks], none)


def print_status(app: App, status: "Status") -> None:
    lang, model = app.settings.lang, status.model or "-"
    state, slot = SWITCH[status.state], moment(status.next_slot)
    say(lang, f"定时研究：{state.zh}。模型：{model}", f"Schedule: {state.en}. Model: {model}")
    print(allowance_text(status)[lang])
    say(
        lang,
        f"今日已用 {status.spent:,} token；{status.open_sessions} 个进行中的会话"
        f"还可能用 {status.reserved:,}。选题池有 {status.topics} 个选题。",
        f"Spent today: {status.spent:,} tokens. Open sessions: {status.open_sessions}, which may spend "
        f"{status.reserved:,} more. Topics in the pool: {status.topics}.",
    )
    if status.state == "on":
        say(
            lang,
            f"只要 serve 或 scheduler 在运行，下一个时段是 {slot}。暂停：whiteboard schedule off",
            f"While `serve` or `scheduler` runs, the next slot is {slot}. Pause: whiteboard schedule off",
        )
    else:
        say(lang, "开启：whiteboard schedule on", "Turn it on: whiteboard schedule on")


def print_watches(watches: Sequence[Watch], lang: Lang) -> None:
    rows = [[w.code, w.name, moment(w.checked_at), w.error or ""] for w in watches]
    headers = Text(zh="代码 名称 上次检查 错误", en="Code Name Checked Error")
    _table(lang, headers, rows, Text(zh="没有自选股。", en="No stock is watched."))


def print_unwatched(watch: Watch, lang: Lang) -> None:
    say(lang, f"已移除 {watch.code} {watch.name}。", f"Removed {watch.code} {watch.name}.")


def print_news(found: Sequence["News"], lang: Lang) -> None:
    rows = [
        [
            news.code,
            news.name,
            " ".join(news.outdated),
            news.error or "\n".join(f"{each.published} {each.title}" for each in news.disclosures),
        ]
        for news in found
        if news.error or news.disclosures or news.outdated
    ]
    none = Text(
        zh=f"检查了 {len(found)} 只股票，没有新披露。", en=f"Nothing new. Stocks checked: {len(found)}."
    )
    _table(lang, Text(zh="代码 名称 过时的报告 新披露", en="Code Name Outdated New"), rows, none)


def print_deliveries(deliveries: Sequence[Delivery], lang: Lang) -> None:
    rows = [
        [
            moment(d.created_at),
            d.channel,
            _SENT[d.status][lang],
            str(d.attempts),
            d.error or "",
            d.message.title,
        ]
        for d in deliveries
    ]
    headers = Text(zh="时间 渠道 状态 次数 错误 标题", en="Time Channel Status Tries Error Title")
    _table(lang, headers, rows, Text(zh="还没有通知。", en="No notifications yet."))


def _tick_row(tick: Tick, lang: Lang) -> list[str]:
    return [moment(tick.slot), tick.session or "", f"{REASONS[tick.reason][lang]}\n{tick.detail}".strip()]


def _table(lang: Lang, headers: Text, rows: list[list[str]], none: Text) -> None:
    print_table(headers[lang].split(), rows) if rows else print(none[lang])
