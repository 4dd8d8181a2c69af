"""Whatever a model copies from its prompt must be verified."""

import os
import re

import pytest

from agents.evidence.check import check
from storage.market.cutoff import parse_cutoff
from storage.market.names import resolve
from storage.market.pack import load_pack
from storage.market.render import render
from storage.market.sources import open_source

SAMPLE = [("sample", code, "2025-01-15") for code in ("609901", "609902", "609903")]
REAL = [
    ("real", code, day)
    for code in ("600519", "000338", "000001", "000783", "601318", "300027", "002572")
    for day in ("2016-09-01", "2019-04-30", "2020-05-06")
]


@pytest.mark.parametrize(("data", "code", "day"), SAMPLE + REAL)
def test_every_figure_in_signals_and_rendered_tables_is_verified(data, code, day, tmp_path):
    if data == "real":
        if "WHITEBOARD_TEST_DATA" not in os.environ:
            pytest.skip("WHITEBOARD_TEST_DATA is not set")
        data = f"{os.environ['WHITEBOARD_TEST_DATA']}/real"
    source = open_source(data, tmp_path)
    pack = load_pack(source, resolve(source, code), parse_cutoff(day), lambda step: None)
    for lang in ("zh", "en"):
        # How stale the prices are is no fact of the company's.
        shown = re.sub(r"(?m)^(注意|Stale).*", "", render(pack, lang))
        texts = [shown, *(signal.text[lang] for signal in pack.signals)]
        figures = [figure for text in texts for figure in check(text, [pack]).figures]
        assert len(figures) > 40
        assert [figure for figure in figures if figure.status != "verified"] == []


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("市盈率处于近三年{}%分位", "verified"),
        ("市盈率处于过去36个月{}%分位", "verified"),
        ("市盈率处于近十年{}%分位", "unverified"),
        ("市盈率处于近十年9{}%分位", "unverified"),
        ("市盈率5年分位{}%", "unverified"),
        ("当前PE处于10年期{}%分位", "unverified"),
        ("当前PE处于今年以来{}%分位", "unverified"),
        ("近250个交易日，市盈率分位为{}%", "unverified"),
        ("当前PE处于历史6{}%分位", "unverified"),
        ("当前PE处于近三年6{}%分位", "contradicted"),
        ("近十年看，市盈率处于{}%分位", "unverified"),
        ("PE is at the {}th percentile of the past 10 years", "unverified"),
        ("近三年滚动净利润{}亿元", "unverified"),
    ],
)
def test_a_figure_over_another_stretch_of_time_is_not_the_packs(words, status, tmp_path):
    source = open_source("sample", tmp_path)
    pack = load_pack(source, resolve(source, "609901"), parse_cutoff("2025-01-15"), lambda step: None)
    [percentile] = [fact.value for fact in pack.facts if fact.metric == "pe_percentile"]
    [figure] = check(words.format(round(percentile, 1)), [pack]).figures
    assert figure.status == status
