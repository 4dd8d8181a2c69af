"""Values as they are written for a reader."""

from decimal import ROUND_HALF_UP, Decimal

from storage.market.records import Unit
from storage.text import Lang

_SCALES: dict[Lang, tuple[tuple[float, str], ...]] = {
    "zh": ((1e8, "亿"), (1e4, "万")),
    "en": ((1e9, " billion"), (1e6, " million")),
}
_SUFFIXES: dict[Unit, tuple[str, str]] = {
    "CNY": ("元", " yuan"),
    "CNY/share": ("元", " yuan"),
    "percent": ("%", "%"),
    "x": ("倍", "x"),
    "days": ("天", " days"),
    "shares": ("股", " shares"),
    "points": ("", ""),
}


def scale_for(size: float, lang: Lang) -> tuple[float, str]:
    return next((scale for scale in _SCALES[lang] if abs(size) >= scale[0]), (1.0, ""))


def digits(value: float, places: int, error: float = 0.0) -> str:
    """`value` rounded half up, to fewer places where the source's own rounding makes them noise."""
    while places and error > 10**-places:
        places -= 1
    if abs(value) >= 1e15:
        return f"{value:.0f}"
    rounded = Decimal(repr(value)).quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    return str(rounded or abs(rounded))


def format_value(value: float, unit: Unit, lang: Lang, error: float = 0.0) -> str:
    """1476.94亿元, 147.69 billion yuan, 18.04% and so on."""
    scale, word = scale_for(value, lang) if unit in ("CNY", "shares") else (1.0, "")
    places = 1 if unit in ("days", "points") else 0 if unit == "shares" and not word else 2
    return digits(value / scale, places, error / scale) + word + _SUFFIXES[unit][lang == "en"]
