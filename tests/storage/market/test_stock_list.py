from contextlib import suppress
from types import SimpleNamespace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.errors import BadInput
from storage.market.records import Company
from storage.market.stock_list import read_stock_list

LISTED = {"600519": "贵州茅台", "000002": "万  科Ａ", "000001": "平安银行", "601318": "中国平安"}
SOURCE = SimpleNamespace(
    unlisted=tuple, companies=lambda: [Company(code=code, name=name) for code, name in LISTED.items()]
)


def codes(folder, text, encoding="utf-8"):
    (folder / "stocks.txt").write_bytes(text.encode(encoding))
    return [company.code for company in read_stock_list(folder / "stocks.txt", SOURCE)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "600519\r\n\r\n000002\r\n600519.SH",
        "sh600519 SZ000002",
        "600519.SH，000002.SZ；",
        "# 白酒\n600519  # 龙头\n2\n",
        "我的自选股\n贵州茅台\n万 科A\n",
        "茅台 万科A",
        "600519 贵州茅台\n000002 万 科A\n",
        "600519,万科A",
        "600519,贵州茅台,白酒\n000002,万科A,地产",
        "自选股 2024-01-05\n序号;名称;代码;最新价\n1;贵州茅台;600519;1700\n2;万科A;2;10.5\n数据来源:通达信",
        'Code\n="600519"\n\'000002\n',
        '代码,备注\n600519,"持有\n加仓"\n000002,\n',
        "1600519\n0000002\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert codes(tmp_path, text, encoding) == ["600519", "000002"]


def test_a_workbook_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["股票代码", "备注"], [600519, "持有"], [2, None]):
        book.active.append(row)
    book.save(tmp_path / "stocks.xlsx")
    assert [c.code for c in read_stock_list(tmp_path / "stocks.xlsx", SOURCE)] == ["600519", "000002"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("600519\n600591\n", "line 2.*600591"),
        ("贵州矛台\n000002\n", "line 1.*贵州矛台"),
        ("600519,6005190\n", "line 1.*6005190"),
        ("600519\n平安\n", "line 2.*several"),
        ("1,600519,贵州茅台\n", "line 1.*whether 1 is a code"),
        ("000001.SH\n", "line 1.*000001.SH"),
        ('600519,"持有\n000002\n', "line 1: bad quoting"),
        ("代码\n\n", "lists no stocks"),
        ("600519\n" * 50_001, "over 50,000 lines"),
    ],
    ids=range(9),
)
def test_a_line_that_names_no_one_stock_is_refused(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        codes(tmp_path, text)


@given(
    text=st.lists(st.sampled_from([*LISTED, *'\n\r\t\0 ,"#1²', "代码", "茅台", "sh"]), max_size=12).map(
        "".join
    )
)
def test_any_text_gives_stocks_or_a_clear_error(tmp_path_factory, text):
    with suppress(BadInput):
        found = codes(tmp_path_factory.mktemp("list"), text)
        assert found and len(found) == len(set(found))
