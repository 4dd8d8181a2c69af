import re
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.evidence.check import check
from storage.market.folder import FolderSource
from storage.market.mask import mask
from storage.market.names import resolve
from storage.market.pack import build_pack
from storage.market.records import Cutoff, Notice
from storage.market.render import render
from storage.market.sources import DEMO_AS_OF, DEMO_CODE, SAMPLE
from storage.text import Text

REAL = re.compile(r"示例|精工|609901|张三|(?<![\d.])20[12]\d(?![\d.])|二〇")
SOURCE = FolderSource(SAMPLE)


def pack_of(day=DEMO_AS_OF, **changes):
    cutoff = Cutoff(day=day)
    return build_pack(replace(SOURCE.history(resolve(SOURCE, DEMO_CODE), cutoff, print), **changes), cutoff)


@pytest.mark.parametrize("day", [DEMO_AS_OF, date(2024, 2, 29), date(2025, 12, 31)])
def test_nothing_real_is_left_and_every_figure_still_verifies(day):
    pack = pack_of(day, unavailable={"news": Text(zh="sh609901 于 2025/1/15 超时", en="609901 timed out")})
    masked = mask(pack)
    assert [fact.value for fact in masked.facts] == [fact.value for fact in pack.facts]
    assert [signal.name for signal in masked.signals] == [signal.name for signal in pack.signals]
    assert not REAL.search(masked.model_dump_json())
    for lang in ("zh", "en"):
        assert not REAL.search(render(masked, lang))
        figures = [f for signal in masked.signals for f in check(signal.text[lang], [masked]).figures]
        assert {figure.status for figure in figures} == {"verified"}


def titled(title):
    notice = Notice(published=DEMO_AS_OF, title=title, url="609901", body="示例精工")
    return mask(pack_of(announcements=[notice], news=[notice], statements=[], bars=[]))


@pytest.mark.parametrize(
    ("title", "masked"),
    [
        ("示例精工：2024年第三季度报告", ["2036年第三季度报告"]),
        ("示例精密工业股份有限公司2023年年度报告", ["2035年年度报告"]),
        ("关于财务总监张三辞职的公告", ["关于财务总监、辞职的公告"]),
        ("关于控股股东张三承诺不减持的公告", ["关于控股股东、不减持的公告"]),
        ("关于最近五年未受行政处罚的公告", []),
        ("二〇二四年精工牌主轴发布会", []),
    ],
)
def test_a_title_keeps_its_subject_and_no_name(title, masked):
    assert [notice.title for notice in titled(title).announcements] == masked


@given(
    st.lists(
        st.sampled_from(["示例精工", "609901", "2024", "年", "报告", "减持", "张三", "-", "Q3"]), max_size=8
    )
)
def test_no_title_lets_anything_real_through(words):
    assert not REAL.search(titled("".join(words)).model_dump_json())
