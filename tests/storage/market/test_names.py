from contextlib import suppress
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.clock import today
from storage.errors import BadInput
from storage.market import periods
from storage.market.cutoff import parse_cutoff
from storage.market.metrics import label
from storage.market.names import is_stock, looks_like_stock, mentioned, resolve, search
from storage.market.records import Company

NAMES = {
    "600519": "贵州茅台",
    "000001": "平安银行",
    "601318": "中国平安",
    "000002": "万科A",
    "000004": "*ST国华",
    "300024": "机器人",
    "000333": "美的集团",
    "601398": "工商银行",
    "000858": "五粮液",
}
SOURCE = SimpleNamespace(
    unlisted=tuple, companies=lambda: [Company(code=code, name=name) for code, name in NAMES.items()]
)


@pytest.mark.parametrize(
    "text",
    [
        "600519",
        "600519.SH",
        "sh600519",
        "６００５１９",
        " 贵州 茅台 ",
        "茅台",
        "贵州茅台(600519)",
        "600519 茅台",
    ],
)
def test_a_stock_is_found_however_it_is_written(text):
    assert resolve(SOURCE, text).code == "600519"


def test_marks_and_share_classes_need_not_be_typed():
    assert [resolve(SOURCE, text).code for text in ("万  科Ａ", "万科", "ST国华")] == [
        "000002",
        "000002",
        "000004",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("平安", "000001 平安银行, 601318 中国平安"),
        ("贵州矛台", "Did you mean: 600519"),
        ("600591", "Did you mean: 600519"),
        ("sh000001", "no stock"),
        ("五粮液600519", "no stock"),
        ("000001 贵州茅台", "no stock"),
        ("", "no stock"),
    ],
)
def test_an_ambiguous_or_unknown_stock_is_never_guessed(text, said):
    with pytest.raises(BadInput, match=said):
        resolve(SOURCE, text)


def test_a_code_before_a_listed_name_is_a_stock_and_before_other_words_a_question():
    assert all(is_stock(SOURCE, text) for text in ("600519：贵州茅台", "600519 茅台", "000001 贵州茅台"))
    assert resolve(SOURCE, "600519：贵州茅台").code == "600519"
    questions = ("600519 三季报点评", "600519对比五粮液", "600519的现金流", "600519贵吗", "600519 risks")
    assert not any(is_stock(SOURCE, text) for text in questions)


def test_a_typo_is_a_stock_and_a_short_question_is_not():
    assert all(
        map(
            looks_like_stock,
            [
                "60051",
                "6005199",
                "贵州矛台",
                "moutai",
                "太钢不锈",
                "值得买",
                "*ST国华",
                "sh600519",
                "茅台",
            ],
        )
    )
    questions = [
        "茅台贵吗",
        "茅台能不能买",
        "分析600519",
        "白酒龙头的现金流在恶化",
        "Is Moutai cheap",
        "600519怎么样",
    ]
    assert not any(map(looks_like_stock, questions))


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("比较五粮液和茅台，以及600519的估值", ["000858", "600519"]),
        ("美的和工行谁更稳", ["000333", "601398"]),
        ("机器人和化工行业有完美的前景，祝平安", []),
        ("成交600519元，或1.000001倍", []),
    ],
)
def test_a_question_names_companies_but_ordinary_words_do_not(text, codes):
    assert [company.code for company in mentioned(SOURCE, text)] == codes


def test_search_takes_the_start_of_a_code_or_part_of_a_name():
    assert [company.code for company in search(SOURCE, "6013", 5)] == ["601318", "601398"]
    assert len(search(SOURCE, "银行", 1)) == 1


@pytest.mark.parametrize(
    "text", ["2024-04-03", "2024/4/3", "20240403", "2024年4月3日", "2024.04.03", "3 Apr 2024"]
)
def test_a_cutoff_is_read_in_its_common_spellings(text):
    assert parse_cutoff(text).model_dump() == {"day": date(2024, 4, 3), "present": False}


@pytest.mark.parametrize("text", ["03/04/2024", "2024-02-30", "2024", "", str(today() + timedelta(days=2))])
def test_an_ambiguous_impossible_or_future_cutoff_is_refused(text):
    with pytest.raises(BadInput):
        parse_cutoff(text)


@given(st.text(max_size=30) | st.from_regex(r"[0-9]{1,8}([-/.年月][0-9]{1,4}){0,3}", fullmatch=True))
def test_any_text_gives_an_answer_or_bad_input(text):
    with suppress(BadInput):
        assert parse_cutoff(text).day <= today()
    with suppress(BadInput):
        assert resolve(SOURCE, text).code in NAMES
    assert {company.code for company in mentioned(SOURCE, text)} <= NAMES.keys()


@given(st.dates(date(1990, 1, 1), date(2100, 1, 1)), st.integers(-20, 20))
def test_periods_round_trip_through_their_names(day, steps):
    for period in (periods.quarter(day), periods.year_to_date(day)):
        assert periods.parse(period.name) == period
        assert day <= periods.end_of(period.name) < period.deadline
    assert periods.quarter(day).shifted(steps).shifted(-steps) == periods.quarter(day)


def test_derived_metrics_have_labels():
    assert (label("revenue_yoy", "zh"), label("net_profit_ttm", "en")) == ("营业收入同比", "net profit TTM")
