from datetime import date

import pytest

from storage.market.hindsight import Hindsight
from storage.market.records import Company
from storage.market.source import Bar, History

DAYS = [date(2024, 1, day) for day in (4, 5, 8, 9, 10, 11)]
INDEX = list(zip(DAYS, (90, 95, 100, 101, 102, 104), strict=True))
FRIDAY = DAYS[1]


def after(moves, cutoff=FRIDAY, horizon=3, benchmark=INDEX):
    """`...` is a day without a row. The closes halve each day, as bonus issues would make them."""
    bars = [
        Bar(day, close=200 / 2**n, pct_change=move)
        for n, (day, move) in enumerate(zip(DAYS, moves, strict=False))
        if move is not ...
    ]
    return Hindsight(History(Company(code="600000", name="甲"), bars=bars, benchmark=benchmark)).after(
        cutoff, horizon
    )


@pytest.mark.parametrize("cutoff", [FRIDAY, date(2024, 1, 7)])
def test_the_holding_begins_at_the_first_close_after_the_cut_off_and_ignores_unadjusted_prices(cutoff):
    held = after([5, 5, 9, 10, -10, 2], cutoff)
    assert (held.entry, held.exit) == (DAYS[2], DAYS[5])
    assert (held.stock, held.benchmark) == pytest.approx((1.1 * 0.9 * 1.02 - 1, 0.04))


def test_a_suspension_does_not_lengthen_the_holding():
    held = after([0, 0, 0, ..., 10, 7], horizon=2)
    assert (held.exit, held.stock, held.suspended_days) == (DAYS[4], pytest.approx(0.1), 1)


@pytest.mark.parametrize(
    ("obstacle", "moves", "options"),
    [
        ("suspended", [0, 0, ..., 1, 1, 1], {}),
        ("no_prices", [0, 0, 0, 1], {}),
        ("no_prices", [], {}),
        ("no_prices", [0] * 6, {"cutoff": date(2023, 6, 1)}),
        ("no_pct_change", [0, 0, 0, 1, None, 1], {}),
        ("no_benchmark", [0] * 6, {"benchmark": INDEX[:-1]}),
        ("too_recent", [0] * 6, {"horizon": 4}),
    ],
)
def test_what_cannot_be_scored_says_why(obstacle, moves, options):
    assert after(moves, **options) == obstacle
