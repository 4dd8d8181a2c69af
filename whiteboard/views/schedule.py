"""Words for the schedule's states and reasons, shared by the terminal and the pages."""

from scheduler.records import Allowance, Origin, Outdated, Reason, State, TopicStatus
from storage.text import Text

SWITCH: dict[State, Text] = {
    "unset": Text(zh="未开启", en="Off"),
    "on": Text(zh="已开启", en="On"),
    "paused": Text(zh="已暂停", en="Paused"),
}
ORIGINS: dict[Origin, Text] = {
    "operator": Text(zh="人工", en="Operator"),
    "lead": Text(zh="分析师线索", en="Lead"),
    "disputed": Text(zh="争议点", en="Disputed"),
    "watchlist": Text(zh="新披露", en="Watchlist"),
}
TOPIC_STATES: dict[TopicStatus, Text] = {
    "pending": Text(zh="待研究", en="Pending"),
    "promoted": Text(zh="已立项", en="Promoted"),
    "merged": Text(zh="已合并", en="Merged"),
    "expired": Text(zh="已过期", en="Expired"),
    "removed": Text(zh="已移除", en="Removed"),
}
REASONS: dict[Reason, Text] = {
    "promoted": Text(zh="选题已立项", en="A topic was promoted"),
    "seeded": Text(zh="整点且选题池为空，随机选题", en="Seeded: on the hour, with an empty pool"),
    "nightly": Text(zh="夜间评分与记忆压缩", en="Nightly scoring and compaction"),
    "empty": Text(zh="没有待办", en="Nothing was waiting"),
    "held": Text(zh="池中的选题都无法立项", en="No topic in the pool could be opened"),
    "paused": Text(zh="定时研究已暂停", en="The schedule is paused"),
    "budget": Text(
        zh="今日预算（daily_tokens）不够再开一个会话",
        en="The daily budget (daily_tokens) has no room for a session",
    ),
    "open_sessions": Text(
        zh="进行中的会话已达上限（max_open_sessions）",
        en="Open sessions are at their cap (max_open_sessions)",
    ),
    "error": Text(zh="无法开启会话", en="No session could be opened"),
    "taken": Text(zh="这个时段已经运行过", en="This slot has already run"),
}


def allowance_text(allowance: Allowance) -> Text:
    """What the operator is told on turning the schedule on."""
    daily, each, most = allowance.daily_tokens, allowance.max_tokens, allowance.max_open_sessions
    zh = f"无人值守时每天最多用 {daily:,} token，每个会话最多 {each:,}，同时最多 {most} 个会话。"
    en = f"Unattended work may spend {daily:,} tokens a day, {each:,} a session, {most} sessions at once."
    if each > daily:
        zh += "每日预算小于一个会话的预算（max_tokens），所以不会开启任何会话。"
        en += " The day's budget is less than one session's (max_tokens), so none will open."
    return Text(zh=zh, en=en)


def outdated_text(mark: Outdated) -> Text:
    return Text(
        zh=f"本报告已过时：它没有读到 {mark.published} 披露的《{mark.title}》。",
        en=f"This report is outdated: it has not read “{mark.title}”, published on {mark.published}.",
    )
