import random
from datetime import date

import pytest

from whiteboard.flows.backtest.records import Design, Sample
from whiteboard.flows.backtest.statistics import interval, periods_of
from whiteboard.flows.backtest.summary import summary
from whiteboard.views.backtest import to_csv
from whiteboard.views.charts import DOWN, UP, backtest_charts
from whiteboard.views.document import Document
from whiteboard.views.html.render import Exhibits, to_html

DESIGN = Design(horizon=60, masked=True)


def sample(stance, excess, year=2020, **fields):
    hit = None if stance == "neutral" else ("bullish" in stance) == (excess > 0)
    known = {
        "code": "600000",
        "name": "甲",
        "status": "scored",
        "confidence": "medium",
        "rules_stance": "bearish",
    }
    return Sample(**known | fields, as_of=date(year, 6, 30), stance=stance, excess_return=excess, hit=hit)


def test_the_interval_covers_a_coin_when_samples_of_a_date_move_together():
    chance, covered, naive = random.Random(1), 0, 0
    for _ in range(400):
        periods = [
            [chance.random() < rate for _ in range(75)]
            for rate in (chance.betavariate(5, 5) for _ in range(4))
        ]
        low, high = interval(periods)
        covered += low <= 0.5 <= high
        naive += abs(sum(map(sum, periods)) / 300 - 0.5) <= 1.96 * (0.25 / 300) ** 0.5
    assert covered >= 0.93 * 400 > 0.65 * 400 > naive


def test_independent_samples_get_wilsons_interval():
    # 60 of 100 is 50.2% to 69.1% in the textbooks.
    assert interval([[n < 60] for n in range(100)]) == pytest.approx((0.502, 0.691), abs=0.003)


def test_dates_whose_holdings_mostly_overlap_are_one_period():
    days = [date(2021, 3, 31), date(2021, 4, 1), date(2021, 4, 30), date(2021, 6, 30)]
    assert list(periods_of(days, 60).values()) == [days[0]] * 3 + [days[3]]
    assert interval([[True] * 300]) is None


def test_each_table_counts_the_right_samples():
    samples = [
        sample("bullish", 0.10, confidence="high"),
        sample("bullish", -0.30, 2021, patterns=("after_rally",)),
        sample("lean_bearish", -0.04),
        sample("neutral", 0.02, 2021),
        Sample(code="600001", name="乙", as_of=date(2020, 6, 30), status="suspended", stance="bullish"),
    ]
    result = summary(samples, DESIGN, "en")
    assert (result.debate.calls, result.hit_rate) == (3, 2 / 3)
    assert result.debate.mean_gain == pytest.approx((0.10 - 0.30 + 0.04) / 3)
    assert (result.counts["scored"], result.counts["suspended"]) == (4, 1)
    assert [(t.calls, t.hits) for t in result.baselines.values()] == [(0, 0), (4, 2), (4, 2)]
    assert result.by_stance["bullish"].mean == pytest.approx(-0.10)
    assert [t.hit_rate for t in result.by_confidence.values()] == [1, 0.5, None]
    rally = result.by_pattern["after_rally"]
    assert (rally.calls, rally.miss_rate, rally.miss_rate_otherwise) == (1, 1, 0)


@pytest.mark.parametrize(
    ("count", "years", "right", "finding"),
    [
        (49, 7, 10, "proves_nothing"),
        (200, 1, 9, "one_period"),
        (200, 7, 5, "like_a_coin"),
        (200, 7, 8, "better_than_a_coin"),
        (200, 7, 2, "worse_than_a_coin"),
    ],
)
def test_it_claims_no_more_than_the_samples_show(count, years, right, finding):
    samples = [sample("bullish", 0.1 if n % 10 < right else -0.1, 2015 + n % years) for n in range(count)]
    assert summary(samples, DESIGN, "en").finding == finding


def test_names_stay_text_in_the_csv_and_the_charts():
    name = "=1+1</script><img src=x>"
    result = summary([sample("bullish", 0.1, name=name), sample("bearish", -0.2)], DESIGN, "zh")
    text = to_csv(result).decode("utf-8-sig")
    assert f",'{name}," in text
    assert ",-0.2," in text
    assert b"<img src=x" not in to_html(
        Document("", []), Exhibits(charts=backtest_charts(result, "zh")), "zh"
    )
    colours = backtest_charts(result, "zh")[1]["data"][0]["marker"]["color"]
    assert (colours[0], colours[-1]) == (UP, DOWN)
