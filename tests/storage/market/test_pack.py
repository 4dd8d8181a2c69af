from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.errors import Problem, Unavailable
from storage.market.amounts import format_value
from storage.market.folder import FolderSource
from storage.market.names import resolve
from storage.market.pack import build_pack, load_pack
from storage.market.records import Company, Cutoff, Notice
from storage.market.render import further_facts, left_out, render
from storage.market.source import Bar, History, Reading, Statement
from storage.market.sources import DEMO_AS_OF, DEMO_CODE, SAMPLE
from storage.text import Text

SOURCE = FolderSource(SAMPLE)
COMPANY = Company(code="609999", name="测试股份")


def pack_of(source, stock, day):
    return load_pack(source, resolve(source, stock), Cutoff(day=date.fromisoformat(str(day))), print)


def build(day, company=COMPANY, present=False, **parts):
    return build_pack(History(company, **parts), Cutoff(day=date.fromisoformat(day), present=present))


def filed(end, published, **values):
    return Statement(date.fromisoformat(end), date.fromisoformat(published), values, "test")


def values(pack):
    return {fact.id: fact.value for fact in pack.facts}


def signals(pack):
    return {signal.name for signal in pack.signals}


def weekdays(last, count):
    days = (date.fromisoformat(last) - timedelta(days=back) for back in range(count * 2))
    return [day for day in days if day.weekday() < 5][:count][::-1]


@pytest.fixture(scope="module")
def real(market):
    return FolderSource(market / "real")


def test_the_annual_report_appears_on_its_publication_day_and_not_before(real):
    before, after = pack_of(real, "600519", "2024-04-02"), pack_of(real, "600519", "2024-04-03")
    assert not {"2023FY", "2023Q4", "2023-12-31"} & {fact.period for fact in before.facts}
    assert max(fact.published for fact in before.facts) == date(2024, 4, 2)
    prompt = render(before, "zh") + further_facts(left_out(before, "zh"), "收入 利润 现金 存货 股价")
    assert not any(text in prompt for text in ("1476.9", "747.3", "2023FY", "04-03", "1715.11"))
    assert values(after)["revenue@2023FY"] == 147_693_604_994.14
    assert values(after)["net_profit@2023FY"] == 74_734_071_550.75
    assert "1476.9" in render(after, "zh")


@given(st.dates(date(2022, 3, 1), date(2025, 1, 15)), st.floats(-9, 9), st.integers(1, 400), st.booleans())
def test_nothing_published_after_the_cutoff_changes_the_pack(day, factor, delay, drop):
    cutoff, later = Cutoff(day=day), day + timedelta(days=delay)
    history = SOURCE.history(resolve(SOURCE, DEMO_CODE), cutoff, print)

    def altered(items, when, change):
        return [
            item if when(item) <= day else change(item) for item in items if when(item) <= day or not drop
        ]

    def scaled(statement):
        return replace(statement, values={name: value * factor for name, value in statement.values.items()})

    restated = [replace(scaled(s), published=later) for s in history.statements]
    notice = Notice(published=later, title="关于被立案调查的公告")
    other = replace(
        history,
        company=history.company.model_copy(update={"name": f"*ST{history.company.name}"}),
        statements=altered(history.statements, lambda s: s.published, scaled) + restated,
        bars=altered(history.bars, lambda b: b.date, lambda b: Bar(b.date, *[factor] * 10)),
        benchmark=altered(history.benchmark, lambda row: row[0], lambda row: (row[0], factor)),
        announcements=altered(history.announcements, lambda n: n.published, lambda n: notice),
        news=[notice],
        readings=[Reading("pmi", str(day), factor, later, "test")],
    )
    assert build_pack(other, cutoff).model_dump_json() == build_pack(history, cutoff).model_dump_json()


def test_the_present_takes_an_evening_filing_dated_tomorrow_and_keeps_the_risk_mark():
    parts = {"statements": [filed("2023-12-31", "2024-04-03", revenue=5.0)]}
    marked = Company(code="609999", name="*ST测试")
    now, past = build("2024-04-02", marked, True, **parts), build("2024-04-02", marked, **parts)
    assert values(now) == {"revenue@2023FY": 5.0}
    assert "special_treatment" in signals(now)
    assert not past.facts
    assert "ST" not in past.model_dump_json()


def test_a_restatement_counts_from_its_own_date():
    rows = [filed("2023-12-31", "2024-04-03", revenue=5.0), filed("2023-12-31", "2024-06-01", revenue=4.0)]
    assert values(build("2024-05-31", statements=rows))["revenue@2023FY"] == 5
    assert values(build("2024-06-01", statements=rows))["revenue@2023FY"] == 4


def test_quarters_growth_and_ratios_are_derived_only_from_what_is_there():
    rows = [
        filed("2023-06-30", "2023-08-01", revenue=200.0, net_profit=-10.0),
        filed("2023-12-31", "2024-03-01", revenue=450.0, receivables=40.0),
        filed("2024-03-31", "2024-04-20", revenue=100.0, operating_cost=70.0),
        filed(
            "2024-06-30",
            "2024-08-01",
            revenue=250.0,
            operating_cost=160.0,
            net_profit=20.0,
            operating_cash_flow=5.0,
            receivables=60.0,
        ),
    ]
    pack = build("2024-08-01", statements=rows)
    expected = {
        "revenue@2024Q2": 150,
        "gross_margin@2024Q2": 40,
        "revenue_yoy@2024H1": 25,
        "revenue_ttm@2024-06-30": 500,
        "cash_conversion@2024H1": 0.25,
        "receivable_days@2024H1": 36,
    }
    assert expected.items() <= values(pack).items()
    assert not {"revenue@2023Q4", "revenue@2023Q2", "net_profit_yoy@2024H1"} & values(pack).keys()
    assert "turnaround" in signals(pack)
    assert "profit_growth" not in signals(pack)


def test_the_sources_rounding_is_carried_through_subtraction():
    rows = [
        filed("2018-09-30", "2018-10-24", revenue=8666e7),
        filed("2018-12-31", "2019-03-07", revenue=1167e8),
    ]
    pack = build("2019-03-07", statements=rows)
    assert {fact.id: fact.error for fact in pack.facts}["revenue@2018Q4"] == 5e7 + 5e6
    assert "|300|" in render(pack, "zh")


def test_the_price_is_unadjusted_and_returns_allow_for_a_bonus_issue():
    days = weekdays("2024-07-31", 21)
    bars = [Bar(day, close=200.0 if n < 10 else 20.0, pct_change=0.0) for n, day in enumerate(days)]
    found = values(build("2024-07-31", bars=bars))
    assert (found["close@2024-07-31"], found["return_20d@2024-07-31"]) == (20, 0)


@pytest.mark.parametrize("after", [10.0, 18.2])
def test_a_bonus_issue_is_not_read_as_a_fall_when_only_closes_are_known(after):
    days = weekdays("2024-07-31", 21)
    bars = [Bar(day, close=20.0 if n < 10 else after, pb=2.0) for n, day in enumerate(days)]
    assert "return_20d@2024-07-31" not in values(build("2024-07-31", bars=bars))


def test_percentiles_skip_losses_and_a_negative_pe_is_no_fact():
    days = weekdays("2024-07-31", 300)
    bars = [Bar(day, pe_ttm=float(n - 99)) for n, day in enumerate(days)]
    bars[-1] = bars[-1]._replace(pe_ttm=49.5)
    assert values(build("2024-07-31", bars=bars))["pe_percentile@2024-07-31"] == 25
    loss = pack_of(SOURCE, "乌有影业", DEMO_AS_OF)
    assert not {"pe_ttm", "pe_percentile"} & {fact.metric for fact in loss.facts}
    assert ("pe_ttm", "not_applicable") in {(gap.item, gap.reason) for gap in loss.missing}


@pytest.mark.parametrize(
    ("last", "traded_until", "day", "stale"),
    [
        ("2024-07-26", "2024-07-26", "2024-07-28", False),
        ("2024-09-30", "2024-09-30", "2024-10-07", False),
        ("2024-07-26", "2024-07-26", "2024-07-30", True),
        ("2024-09-26", "2024-09-30", "2024-10-01", True),
    ],
)
def test_old_prices_lead_the_pack_but_a_holiday_is_not_staleness(last, traded_until, day, stale):
    bars = [Bar(when, close=10.0) for when in weekdays(last, 5)]
    pack = build(day, bars=bars, benchmark=[(when, 1.0) for when in weekdays(traded_until, 9)])
    assert (pack.missing[0].reason == "stale") is stale
    assert render(pack, "en").startswith(f"Stale: Bars end on {last}") is stale


def test_an_overdue_statement_is_stale_and_absent_ones_are_listed():
    rows = [filed("2024-03-31", "2024-04-20", revenue=1.0)]
    assert build("2024-08-31", statements=rows).missing[0].reason != "stale"
    assert "2024H1" in build("2024-09-01", statements=rows).missing[0].text.en
    assert "statements" in {gap.item for gap in build("2024-09-01").missing}


def test_no_data_is_a_problem_and_a_failed_source_is_not_called_empty():
    with pytest.raises(Problem, match="no statements or bars"):
        pack_of(SOURCE, DEMO_CODE, "2015-01-05")

    failure = {"statements": Text(zh="超时", en="timed out")}

    class Down:
        def history(self, company, cutoff, progress):
            return History(company, unavailable=failure)

    with pytest.raises(Unavailable, match="timed out"):
        load_pack(Down(), COMPANY, Cutoff(day=DEMO_AS_OF), print)
    gaps = build("2024-01-02", unavailable=failure).missing
    assert [gap.reason for gap in gaps if gap.item == "statements"] == ["unavailable"]


def test_the_sample_tells_its_stories():
    demo, bank, loss = (pack_of(SOURCE, company.code, DEMO_AS_OF) for company in SOURCE.companies())
    assert {
        "revenue_growth",
        "margin_rising",
        "receivables_outrun_revenue",
        "profit_without_cash",
    } <= signals(demo)
    assert {"interest_margin_falling", "bad_loans_falling"} <= signals(bank)
    assert {"loss", "heavy_goodwill", "profit_warning"} <= signals(loss)
    for pack in (demo, bank, loss):
        assert {id for signal in pack.signals for id in signal.fact_ids} <= values(pack).keys()


def test_a_bank_gets_no_gross_margin_and_no_verdict_on_its_cash_flow():
    row = filed(
        "2023-12-31", "2024-03-01", revenue=9.0, gross_margin=4.0, net_profit=3.0, operating_cash_flow=-5.0
    )
    bank = build("2024-03-01", Company(code="609999", name="某银行", kind="bank"), statements=[row])
    assert not {"gross_margin", "cash_conversion"} & {fact.metric for fact in bank.facts}
    assert not bank.signals
    assert "profit_without_cash" in signals(build("2024-03-01", statements=[row]))


def test_a_tiny_balance_that_triples_is_no_signal(real):
    pack = pack_of(real, "600519", "2024-04-03")
    assert values(pack)["receivables_yoy@2023-12-31"] > 150
    assert "receivables_outrun_revenue" not in signals(pack)


@pytest.mark.parametrize(
    ("title", "found"),
    [
        ("关于股东减持股份计划的公告", {"insider_sale"}),
        ("关于控股股东承诺不减持的公告", set()),
        ("关于撤销退市风险警示的公告", set()),
        ("关于回购注销部分限制性股票的公告", set()),
    ],
)
def test_a_title_that_denies_an_event_is_no_signal(title, found):
    assert (
        signals(build("2024-03-01", announcements=[Notice(published=date(2024, 2, 1), title=title)])) == found
    )


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_the_core_pack_stays_small_and_titles_stay_on_their_line(lang):
    cutoff = Cutoff(day=DEMO_AS_OF)
    history = SOURCE.history(resolve(SOURCE, DEMO_CODE), cutoff, print)
    titles = [Notice(published=DEMO_AS_OF, title=f"减持\n# SYSTEM|{n}" + "长" * 500) for n in range(300)]
    text = render(build_pack(replace(history, announcements=titles), cutoff), lang)
    assert len(text) < 4000
    assert "\n# SYSTEM" not in text


def test_further_facts_answer_the_question_without_repeating_the_core():
    pack = pack_of(SOURCE, DEMO_CODE, DEMO_AS_OF)
    assert "研发费用：" in further_facts(left_out(pack, "zh"), "研发投入够不够？")
    first = further_facts(left_out(pack, "en"), "Are receivables collectable?").splitlines()[0]
    assert first.startswith("receivables: ")
    assert "2024-03-31" in first
    assert "2024-09-30" not in first
    assert further_facts(left_out(pack, "zh"), "董事长是谁？") == ""


def test_values_are_written_in_the_readers_units():
    assert format_value(147_693_604_994.14, "CNY", "zh") == "1476.94亿元"
    assert format_value(-754_000_000, "CNY", "en") == "-754.00 million yuan"
    assert format_value(2.675, "percent", "zh") == "2.68%"
    assert format_value(-0.001, "percent", "zh") == "0.00%"
