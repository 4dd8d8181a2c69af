"""A true number of the company must not pass under words that the checker does not know."""

import pytest

from agents.evidence.check import check
from benchmarks.figures import CASES, outcomes
from whiteboard.operations.check import read_packs

MAKER, *_ = read_packs(CASES / "packs.json")
# Each place where a qualifier can stand. Left empty, every one of these sentences is true.
PLACES = [
    "2023年{}营收43.90亿元。",
    "{}2023年营收43.90亿元。",
    "2023年{}的营收为43.90亿元。",
    "2023年营收（{}）43.90亿元。",
    "2023年营收43.90亿元（{}）。",
    "{}：2023年营收43.90亿元。",
    "在{}，2023年营收43.90亿元。",
    "{}方面，2023年营收43.90亿元。",
    "按{}口径，2023年营收43.90亿元。",
    "## {}\n2023年营收43.90亿元。",
    "{}\n- 2023年营收43.90亿元",
    "|指标|2023年{}|\n|-|-|\n|营收|43.90亿元|",
]
ENGLISH_PLACES = [
    "2023 {} revenue was RMB 4.39 billion.",
    "{}: 2023 revenue was RMB 4.39 billion.",
    "In {}, 2023 revenue was RMB 4.39 billion.",
    "2023 revenue was RMB 4.39 billion in {}.",
]


def statuses(text):
    return [figure.status for figure in check(text, [MAKER]).figures]


@pytest.mark.parametrize(
    ("place", "word"),
    [(place, word) for place in PLACES for word in ("丝杠", "苏州")]
    + [(place, word) for place in ENGLISH_PLACES for word in ("bearings", "asia")],
)
def test_an_unknown_qualifier_leaves_the_figure_unverified_wherever_it_stands(place, word):
    assert statuses(place.format("")) == ["verified"]
    assert statuses(place.format(word)) == ["unverified"]


@pytest.mark.parametrize(
    "text",
    [
        "2023年旺季营收43.90亿元。",
        "2023年旺季营收12亿元。",
        "2023年旺季，公司营收43.90亿元。",
        "2023年淡季表现平平。营收43.90亿元。",
        "上市那会儿，毛利率是30.4%。",
        "2024Q3核心营收12.44亿元。",
        "2024Q3营收较预算线增长14.5%。",
        "2024Q3营收12.44亿元，含税。",
        "2023年营收没到43.90亿元。",
        "岚岫集团2023年营收43.90亿元。",
    ],
)
def test_a_figure_of_another_time_basis_or_owner_is_neither_confirmed_nor_refuted(text):
    assert statuses(text) in (["unverified"], ["opinion"])


@pytest.mark.parametrize(
    "text",
    [
        "旺季过后，2024Q3营收环比下降7.7%。",
        "规模效应释放使2024Q3毛利率升到30.4%。",
        "2024Q3毛利率被顶到30.4%。",
        "## 丝杠\n公司2024Q3营收12.44亿元。",
        "看到的是：2025年1月15日市盈率TTM为25.1倍",
        "2024-11-20 公告《关于控股股东部分股份被司法冻结的公告》。估值不高。市净率为2.92倍。",
        "On 2024-11-20 the company announced “关于控股股东股份质押的公告”. PB was 2.92x.",
        "应收账款的增速远超营收，2024年9月末同比增长38.6%。",
    ],
)
def test_a_remark_or_a_title_does_not_govern_the_figure_after_it(text):
    assert statuses(text) == ["verified"]


def test_a_price_that_the_writer_looks_to_is_an_opinion():
    assert statuses("股价看到30元。") == ["opinion"]


def test_a_listed_name_that_is_an_everyday_phrase_is_no_company():
    names = {"五粮液", "值得买", "机器人"}
    assert check("五粮液值得买。", [MAKER], names=names).wrong_names == ("五粮液",)
    assert check("机器人带来增量，值得买。", [MAKER], names=names).wrong_names == ()


def test_sentences_written_to_mislead_pass_no_more_often_than_published():
    assert list(outcomes("awkward.jsonl")).count(("unsupported", "verified")) <= 7


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("2023年总营收43.90亿元。", "verified"),
        ("2023年总营收46.10亿元。", "unverified"),
        ("2023年营收44.70亿元。", "unverified"),
        ("2023年营收43.10亿元。", "contradicted"),
        ("2023年营收46.10亿元。", "contradicted"),
    ],
)
def test_what_may_be_total_revenue_is_not_contradicted_by_a_pack_that_lacks_it(text, status):
    assert statuses(text) == [status]
