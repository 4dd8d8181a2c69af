from concurrent.futures import ThreadPoolExecutor
from datetime import date
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from docx.oxml import OxmlElement
from hypothesis import given
from hypothesis import strategies as st

from storage.errors import BadInput
from storage.library import documents
from storage.library.dates import dateline, day_in_name
from storage.library.documents import parse_document
from storage.library.passages import LONGEST, cut
from tests.storage.library.files import pdf, word

NOTE = "# 调研纪要\n日期：2024年5月6日\n\n控股股东质押了六成股份。"
LOCKED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"


def test_a_pdf_keeps_its_pages_even_when_read_from_many_threads():
    data = pdf("第一页的内容", "", "营业收入增长")
    with ThreadPoolExecutor(8) as pool:
        for document in pool.map(lambda _: parse_document(data, "年报.PDF"), range(16)):
            assert document.pages == ["第一页的内容", "", "营业收入增长"]
            assert (document.title, document.paged, document.blank_pages) == ("年报", True, (2,))


def test_a_docx_keeps_tables_in_place_and_follows_tracked_changes():
    def build(document):
        paragraph = document.add_paragraph("收入")
        for change, text in (("w:del", "下降"), ("w:ins", "增长")):
            tracked = OxmlElement(change)
            tracked.append(paragraph.add_run(text)._r)
            paragraph._p.append(tracked)
        for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("营收", "12亿元"), strict=True):
            cell.text = text
        document.add_paragraph("完")

    assert parse_document(word(build), "a.docx").pages == ["收入增长\n| 营收 | 12亿元 |\n完"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    document = parse_document(NOTE.replace("\n", "\r\n").encode(encoding), "a.md")
    assert (document.title, document.pages, document.published) == ("调研纪要", [NOTE], date(2024, 5, 6))


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "a.pdf", "empty"),
        (b" \n", "a.txt", "empty"),
        (pdf("", "2"), "a.pdf", "scanned"),
        (pdf("秘密", trailer=LOCKED), "a.pdf", "encrypted"),
        (b"<html>", "a.pdf", "damaged"),
        (b"\xd0\xcf\x11\xe0", "a.docx", "encrypted"),
        (b"PK\x03\x04", "a.docx", "damaged"),
        (b"x", "a.pptx", "not a supported format"),
        (b"x" * (documents.MAX_CHARACTERS + 1), "a.txt", "over the limit"),
    ],
    ids=range(9),
)
def test_an_unreadable_file_names_its_cause(data, name, cause):
    with pytest.raises(BadInput, match=cause):
        parse_document(data, name)


def test_a_zip_bomb_is_refused_before_it_is_unpacked():
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as package:
        package.writestr("word/document.xml", bytes(documents.MAX_XML + 1))
    with pytest.raises(BadInput, match="unzipped"):
        parse_document(file.getvalue(), "a.docx")


@pytest.mark.parametrize(
    "text",
    [
        "报告日期：2024-05-06\n正文",
        "---\ndate: 2024/5/6\n---\n正文",
        "Note\n**May 6, 2024**\nText",
        "正文\n青岚机电股份有限公司董事会\n二〇二四年五月六日",
        "2024 年 1 月 8 日\n正文\n2024 年 5 月 6 日",
    ],
)
def test_a_plain_dateline_is_read(text):
    assert dateline(text) == date(2024, 5, 6)


@pytest.mark.parametrize(
    "text",
    [
        "截至2024年5月6日，股东有三万户。",
        "资产负债表\n2023年12月31日",
        "成立日期：2001年5月6日",
        "05/06/2024",
    ],
)
def test_a_date_that_is_not_the_documents_own_is_not_taken(text):
    assert dateline(text) is None


def test_a_period_end_in_a_file_name_is_not_its_date():
    assert day_in_name("600519_20240506_点评.pdf") == date(2024, 5, 6)
    assert day_in_name("年报_2023-12-31.pdf") is None


@given(st.sampled_from(["a.pdf", "a.docx", "a.txt"]), st.integers(0, 40_000), st.binary(max_size=30))
def test_a_damaged_file_is_read_or_refused(name, at, junk):
    data = WHOLE[name]
    at %= len(data)
    try:
        assert parse_document(data[:at] + junk + data[at + len(junk) :], name).text
    except BadInput as error:
        assert name in str(error)


WHOLE = {"a.pdf": pdf(NOTE), "a.docx": word(lambda d: d.add_paragraph(NOTE)), "a.txt": NOTE.encode()}


@given(st.lists(st.sampled_from(["营业收入" * 9, "。", "\n", " ", "为1,234.56亿元"]), max_size=150))
def test_cutting_loses_nothing_and_splits_no_figure(parts):
    text = "".join(parts)
    passages = list(cut(text))
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage) <= LONGEST for passage in passages)
    assert sum(passage.count("1,234.56亿元") for passage in passages) == text.count("1,234.56亿元")
