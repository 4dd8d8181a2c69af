"""The cut-off that an operator asks for."""

from storage.clock import today
from storage.errors import BadInput
from storage.market.cells import read_date
from storage.market.records import Cutoff

FIRST_YEAR = 1990


def parse_cutoff(text: str | None) -> Cutoff:
    """The end of the day that `text` names, or the present for None."""
    if text is None:
        return Cutoff(day=today(), present=True)
    try:
        day = read_date(text)
    except ValueError:
        raise BadInput(
            f"无法确定“{text[:40]}”是哪一天，请写成 2025-01-15 的形式。",
            f"Cannot tell which day {text[:40]!r} is. Write it as 2025-01-15.",
        ) from None
    if day > today():
        raise BadInput(
            f"截止日 {day} 在未来，上海今天是 {today()}。",
            f"The cut-off {day} is in the future: in Shanghai it is {today()}.",
        )
    if day.year < FIRST_YEAR:
        raise BadInput(
            f"截止日 {day} 早于 A 股开市。", f"The cut-off {day} is before A-shares began to trade."
        )
    return Cutoff(day=day)
