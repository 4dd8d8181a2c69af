import gzip
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.errors import BadInput
from storage.market import sheets
from storage.market.cells import read_number
from storage.market.folder import FolderSource
from storage.market.layout import read_tables
from storage.market.readers import read_bars, read_statements
from storage.market.records import Company, Cutoff
from storage.market.table import Columns

CLEAN = "date,close,volume\n2024-03-01,1700.5,1200000\n2024-03-25,1688,900\n"
BARS = [(date(2024, 3, 1), 1700.5, 1_200_000), (date(2024, 3, 25), 1688, 900)]


def rows(path, content=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_tables(path)[0]
    return Columns(table, table.rows)


def bars(path, content=None):
    return [(bar.date, bar.close, bar.volume) for bar in read_bars(rows(path, content))]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace(",", ";").replace("\n", "\r"),
        "行情,导出\n\n日期,收盘价(元),成交量(手)\n2024年3月25日,1688,9\n,,\n2024/3/1,1700.5,12000\n来源:某处".encode(
            "gbk"
        ),
        'Date, Close, Volume\n01/03/2024,"1,700.50",120万\n25/03/2024,1688,900\nTotal,,1200900\n',
        "date\tclose\tvolume\n45352\t1700.5\t1.2E+06\n20240325\t1688\t900\n20240325\t1688\t900\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert bars(tmp_path / "a.csv", content) == BARS


def test_a_workbook_reads_like_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["说明"])
    sheet = book.create_sheet()
    for row in [["某公司行情"], ["日期", "收盘", "成交量"], *BARS]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert bars(tmp_path / "a.xlsx") == BARS
    sheet["XFD1000000"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(BadInput, match="limit"):
        bars(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("date,close\n01/03/2024,5\n", "line 2: '01/03/2024' in date"),
        ("date;close\n2024-03-01;12,5\n", "'12,5' in close"),
        ("date,close\n2024-03-01,inf\n", "not a number"),
        ("date,close\n2024-03-01,1,700.5\n", "more cells"),
        ("date,close\n2024-03-01,5\n2024-03-01,6\n", "line 3: 2024-03-01 is given twice"),
        ('date,close\n2024-03-01,"5\n', "quoting"),
        ("date,close,close\n", "two columns"),
        ("", "no known header"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        (b"PK\x03\x04junk", "damaged"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        bars(tmp_path / "a.csv", content)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_BYTES", 1000)
    with pytest.raises(BadInput, match="unpacks"):
        bars(tmp_path / "a.csv.gz", gzip.compress(CLEAN.encode() * 100))


@pytest.mark.parametrize(
    "content",
    [
        "报告期,营业收入(万元),基本每股收益\n2023-12-31,1.1,0.5\n",
        "报告期,营业收入,基本每股收益\n,万元,元\n2023-12-31,1.1,0.5\n",
        "单位：万元\n报告期,营业收入,基本每股收益\n2023年报,1.1,0.5\n",
        "报表日期\t20231231\t19700101\n单位\t万元\t\n一、营业收入\t1.1\t0\n存货\t0\t0\n基本每股收益(元/股)\t0.5\t0\n",
    ],
)
def test_stated_units_scale_amounts_and_a_missing_date_is_the_deadline(tmp_path, content):
    (statement,) = read_statements(rows(tmp_path / "a.csv", content))
    assert statement.values == {"revenue": 11000, "eps": 0.5}
    assert (statement.published, statement.assumed) == (date(2024, 4, 30), True)


def test_any_date_in_a_table_settles_whether_days_come_first(tmp_path):
    (statement,) = read_statements(
        rows(tmp_path / "a.csv", "period_end,published,eps\n31/12/2023,03/04/2024,1\n")
    )
    assert statement.published == date(2024, 4, 3)


@given(st.decimals(-(10**12), 10**12, places=2))
def test_numbers_survive_thousands_separators(number):
    assert read_number(f"{number:,}") == float(number)


CELLS = st.sampled_from(["2024-03-31", "1", "-", '"', "1e999", "1e99亿", "(3)", ".", ""]) | st.text(
    max_size=6
)


@given(
    st.sampled_from(["date,close,revenue\n", "报表日期,20231231\n", ""]),
    st.lists(st.lists(CELLS, max_size=4)),
)
def test_any_table_gives_ordered_records_or_bad_input(tmp_path_factory, header, lines):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    for read in (read_bars, read_statements):
        with suppress(BadInput):
            records = read(rows(path, header + "\n".join(map(",".join, lines))))
            days = [record.date if read is read_bars else record.period_end for record in records]
            assert days == sorted(days)


def test_a_folder_reads_only_the_company_asked_for_and_notices_changes(tmp_path):
    (tmp_path / "companies.csv").write_text("code,name\n1,甲\n000002,乙\n", encoding="utf-8")
    text = "code,period_end,published,revenue\n1,2023-12-31,2024-03-01,{}\n000002,nonsense,,\n"
    (tmp_path / "statements.csv").write_text(text.format(5))
    source = FolderSource(tmp_path)

    def revenue(_=None):
        history = source.history(Company(code="000001", name="甲"), Cutoff(day=date(2024, 4, 1)), print)
        return history.statements[0].values["revenue"]

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(revenue, range(32))) == {5}
    (tmp_path / "statements.csv").write_text(text.format(66))
    assert revenue() == 66
