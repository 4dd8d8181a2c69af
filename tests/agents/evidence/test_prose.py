"""Paragraphs as analysts and debaters write them. Each is given with the marks it should get."""

import re

import pytest

from agents.evidence.check import check
from benchmarks.figures import CASES
from whiteboard.operations.check import read_packs

MAKER, FOOD, *_ = read_packs(CASES / "packs.json")
SIGNS = {"verified": "✓", "contradicted": "✗", "unverified": "?", "opinion": "○"}


def remarked(marked, *packs):
    text = re.sub(r"<.>", "", marked)
    for figure in reversed(check(text, packs or [MAKER]).figures):
        text = f"{text[: figure.end]}<{SIGNS[figure.status]}>{text[figure.end :]}"
    return text


@pytest.mark.parametrize(
    "marked",
    [
        "营收增速逐季放缓，从2024Q2的19.2%<✓>降至2024Q3的14.5%<✓>。",
        "2024Q3营收增速从14.5%<?>升至19.2%<✗>。",
        "2024年前三个季度单季营收分别为10.76亿<✓>、13.48亿<✓>、12.44亿元<✓>。",
        "2024年前三个季度单季营收分别为12.44亿<?>、13.48亿<✓>、10.76亿元<?>。",
        "毛利率先升后降（28.9%<✓>→31.2%<✓>→30.4%<✓>）。",
        "2024Q3营收增速较二季度放缓4.8个百分点<✓>。",
        "2024Q3营收12.44亿元<✓>，但较Q2的13.48亿元<✓>下降7.7%<✓>。",
        "2024年前三季度营收36.67亿元<✓>，而2023年同期为31.33亿元<✓>。",
        "2024年前三季度营收增长17.0%<✓>，较2023年的16.0%<✓>加快。",
        "2024Q3营收增速（14.5%<✓>）低于利润增速（31.7%<✓>）。",
    ],
)
def test_trends_and_series_are_read_period_by_period(marked):
    assert remarked(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "2024年上半年盈利改善：毛利率30.2%<✓>，归母净利润2.67亿元<✓>。",
        "较去年明显改善：2024年上半年毛利率为30.2%<✓>，营收36.67亿元<✗>。",
        "跑输基准：1月15日涨跌幅为-1.26%<✓>。",
    ],
)
def test_a_remark_before_a_colon_does_not_change_the_figure_after_it(marked):
    assert remarked(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "Lanxiu Precision posted Q3 2024 revenue of RMB 1.24 billion<✓>.",
        "Heting Foods posted Q3 2024 revenue of RMB 1.24 billion<?>. Gross margin was 30.4%<?>.",
        "Gross margin at Foxconn was 30.4%<?> in Q3 2024.",
        "CATL's Q3 2024 gross margin was 30.4%<?>.",
        "Misty Peak (608901) had a good year. Misty Peak's Q3 2024 gross margin was 30.4%<✓>.",
        "Input costs were stable. Encouragingly, gross margin was 30.4%<✓> in Q3 2024.",
    ],
)
def test_an_english_name_is_the_subject_only_if_it_is_known_to_be(marked):
    assert remarked(marked) == marked


def test_a_comparison_leaves_the_subject_in_place():
    marked = "与禾汀食品相比，2024Q3毛利率30.4%<✓>，低于禾汀食品（42.4%<✓>）。"
    assert remarked(marked, MAKER, FOOD) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "2024Q3营收12.44亿元<✓>，其中精密件12.44亿元<?>。",
        "营收43.90亿元<✓>，同比增长17.0%<?>。",
        "2024Q3营收同比少增14.5%<?>。",
        "2024Q3毛利率没有超过30%<?>。",
        "3年前营收36.67亿元<?>。",
        "按20倍<?>PE计算，股价为16.9元<?>。",
        "净利率11.2%<✓>意味着每100元<?>收入有11元<?>利润。",
        "Over the past two years, revenue has grown 36%<?>.",
    ],
)
def test_doubt_means_unverified(marked):
    assert remarked(marked) == marked


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("billion yuan", "1.24<✓>"), ("100 million yuan", "12.44<✓>"), ("USD bn", "1.24<?>")],
)
def test_a_rows_heading_gives_its_unit(heading, cell):
    marked = f"|metric|2024Q3|\n|-|-|\n|revenue ({heading})|{cell}|"
    assert remarked(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "## 2023年回顾\n- 前三季度营收：36.67亿元<?>\n- 上半年营收：20.47亿元<✓>",
        "去年同期，公司三季度毛利率为30.4%<?>。",
        "去年同期营收31.33亿元<✓>，净利润3.15亿元<✓>。",
        "Two years ago, first-half revenue was RMB 2.42 billion<?>.",
        "1月初股价只有21.16元<?>。",
        "2024Q1至Q3营收12.44亿元<✗>。",
    ],
)
def test_the_latest_figure_does_not_pass_for_another_times(marked):
    assert remarked(marked) == marked


@pytest.mark.parametrize(
    "marked",
    [
        "剔除一次性收益，2024Q3净利润为1.42亿元<?>。2024Q3营收12.44亿元<✓>。",
        "2024Q3摊销前利润1.42亿元<?>。",
        "分产品看，轴承表现突出，2024Q3收入12.44亿元<?>。",
    ],
)
def test_the_reported_figure_does_not_pass_for_an_adjusted_one_or_a_part(marked):
    assert remarked(marked) == marked


def test_a_list_of_rises_and_falls_keeps_its_order():
    marked = "期末应收账款和存货较年初分别增长45.5%<✓>和下降6.9%<✓>。"
    assert remarked(marked) == marked
    assert "✓" not in remarked("期末应收账款和存货较年初分别下降6.9%和增长45.5%。")
