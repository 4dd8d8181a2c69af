import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.dossier import Dossier
from committee.debate.text import own_points, split_conclusion
from committee.striking import joined, sentences

PIECES = [
    "营收",
    "1.5亿元",
    "12.3%",
    "。",
    "；",
    ". ",
    "\n",
    "“原话。还有”",
    "1、",
    "2. ",
    "（三）",
    "- ",
    "综上",
    "a",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@given(TEXTS)
def test_sentences_keep_their_figures_and_join_up_again(text):
    said = Dossier(lang="zh").check(text, "card")
    parts = list(sentences(said))
    assert joined(parts, said) == said
    assert all(part.text[f.start : f.end] == f.text for part in parts for f in part.figures)


@given(TEXTS)
def test_a_speechs_own_points_are_at_most_four_and_lose_no_word(text):
    points = own_points(text, 4)
    assert len(points) <= 4
    assert not points or re.findall("营收|亿元", "".join(points)) == re.findall("营收|亿元", text)


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("1. 增长快\n2. 估值低", ["增长快", "估值低"]),
        ("第一，增长快。第二，估值低。", ["增长快。", "估值低。"]),
        ("- Growth is fast\n- It is cheap", ["Growth is fast", "It is cheap"]),
        ("净利润为：1.5亿元。2.3倍的市净率不高。", []),
    ],
)
def test_numbered_items_are_structure_and_decimals_are_not(text, points):
    assert own_points(text, 4) == points


def test_a_summing_up_is_split_off():
    assert split_conclusion("Margins rose. In conclusion, buy.") == ("Margins rose.", "In conclusion, buy.")
