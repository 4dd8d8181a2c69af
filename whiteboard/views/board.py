"""Words for the state, time and cost of sessions and cards."""

from datetime import datetime

from storage.clock import SHANGHAI, today
from storage.text import Lang, Text
from whiteboard.engine.records import CardView

STATES = {
    "waiting": Text(zh="等待", en="waiting"),
    "blocked": Text(zh="受阻", en="blocked"),
    "ready": Text(zh="就绪", en="ready"),
    "running": Text(zh="进行中", en="running"),
    "completed": Text(zh="完成", en="completed"),
    "partial": Text(zh="部分完成", en="partial"),
    "failed": Text(zh="失败", en="failed"),
    "cancelled": Text(zh="已取消", en="cancelled"),
}


def state_of(card: CardView) -> str:
    return "blocked" if card.blocked else card.status


def moment(at: datetime | None) -> str:
    """In Shanghai, and with its year unless that is this one."""
    if at is None:
        return "—"
    local = at.astimezone(SHANGHAI)
    return f"{local:%m-%d %H:%M}" if local.year == today().year else f"{local:%Y-%m-%d %H:%M}"


def money(dollars: float | None, yuan_per_dollar: float, lang: Lang) -> str:
    if dollars is None:
        return Text(zh="未知", en="unknown")[lang]
    places = 4 if 0 < dollars < 1 else 2
    return f"${dollars:.{places}f} (¥{dollars * yuan_per_dollar:.{places}f})"
