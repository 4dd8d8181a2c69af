"""A file that lists stocks: typed by hand, or saved from a spreadsheet or a broker's watchlist."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from storage.errors import BadInput
from storage.market.cells import fold, read_code
from storage.market.headers import read_header
from storage.market.names import looks_like_stock, resolve, tidy
from storage.market.records import Company
from storage.market.sheets import Row, read_sheets
from storage.market.source import Source

MOST_LINES = 50_000
MOST_LINE_CHARS = 100_000
HEADER_WITHIN = 30

_SEPARATORS = re.compile(r"[,\t;|、]")
# A space that parts two entries, and not one inside a name such as 万 科A.
_GAP = re.compile(r"(?<=\d) +| +(?=[A-Za-z.]{0,3}\d)|(?<=\.[A-Za-z]{2}) +|(?<=[一-鿿][一-鿿A]) +(?=\S\S)")
_REMARK = re.compile(r"#|//|数据来源|sep=", re.IGNORECASE)
_TITLE = re.compile(r"股票|自选|列表|名单|成分|导出|stock|list|export|universe|code", re.IGNORECASE)
# Tongdaxin's watchlists put the exchange's number before the code.
_TONGDAXIN = re.compile(r"(?:1(?=6)|0(?=[03])|2(?=[489]))([0-9]{6})")


def read_stock_list(path: Path, source: Source) -> list[Company]:
    """Each company once, in the file's order. A line that names none is refused, never skipped."""
    finder, found = _Finder(source), list[Company]()
    for name, rows in read_sheets(path):
        lines: list[Row] = list(islice(rows, MOST_LINES + 1))
        if len(lines) > MOST_LINES or any(len(line) > MOST_LINE_CHARS for line in lines):
            raise BadInput(
                f"{name} 超过 {MOST_LINES:,} 行，或有一行超过 {MOST_LINE_CHARS:,} 字，不像股票名单。",
                f"{name} has over {MOST_LINES:,} lines, or one of over {MOST_LINE_CHARS:,} characters, "
                "which no list of stocks does.",
            )
        for line, cells in _entries(list(_rows(name, lines))):
            try:
                found += finder.in_row(cells, may_be_title=not found)
            except BadInput as error:
                cause = error.text
                raise BadInput(
                    f"{name} 第 {line} 行：{cause.zh}", f"{name}, line {line}: {cause.en}"
                ) from None
    if not found:
        raise BadInput(
            f"{path} 里没有股票。请每行写一个代码或简称。",
            f"{path} lists no stocks. Write a code or a name on each line.",
        )
    return list(dict.fromkeys(found))


def _rows(name: str, lines: list[Row]) -> Iterator[list[str]]:
    """A row of cells for each line. A quoted cell may span several, and empty rows keep the count."""
    yield from ([fold(cell) for cell in line] for line in lines if isinstance(line, list))
    texts = (_with_commas(line) for line in lines if isinstance(line, str))
    reader, done = csv.reader(texts, skipinitialspace=True, strict=True), 0
    try:
        for row in reader:
            yield [fold(cell) for cell in row]
            yield from [[]] * (reader.line_num - done - 1)
            done = reader.line_num
    except csv.Error:
        raise BadInput(
            f"{name} 第 {done + 1} 行的引号不成对。", f"{name}, line {done + 1}: bad quoting."
        ) from None


def _with_commas(line: str) -> str:
    text = fold(line.replace("\t", ",")).rstrip("\x1a")
    if '"' not in text:
        text = text.partition(" #")[0]
    return (_SEPARATORS if _SEPARATORS.search(text) else _GAP).sub(",", text)


def _entries(rows: list[list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and cells: only the column of codes or names, under a header that has one."""
    start, column = 0, slice(None)
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        if any(re.fullmatch(r"\D{0,3}\d{6}\D{0,5}", cell) for cell in row):
            break
        names = [header.name if (header := read_header(cell)) else "" for cell in row]
        if wanted := next((name for name in ("code", "name") if name in names), None):
            start, column = index + 1, slice(names.index(wanted), names.index(wanted) + 1)
            break
    for line, row in enumerate(rows[start:], start + 1):
        filled = [cell for cell in row if cell]
        if filled and not _REMARK.match(filled[0]) and (not start or row != rows[start - 1]):
            yield line, [cell for cell in row[column] if cell] or filled


class _Finder:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._codes = {company.code: company for company in source.companies()}
        self._names = {tidy(company.name): company for company in self._codes.values()}

    def in_row(self, cells: list[str], *, may_be_title: bool) -> list[Company]:
        codes = {cell: code for cell in cells if (code := _code(cell))}
        short = [cell for cell in codes if cell.isdigit() and len(cell) < 6]
        if short and len(codes) > 1:
            raise BadInput(
                f"分不清 {short[0]} 是代码还是别的数字。请写全六位，或加上表头“代码”。",
                f"Cannot tell whether {short[0]} is a code. Write all six digits, or head the column “code”.",
            )
        words = [cell for cell in cells if cell not in codes]
        found = [self._codes.get(code) or resolve(self._source, code) for code in codes.values()]
        if len(codes) == 1:
            # Words beside one code describe it. A mistyped code, or another company, must not pass as a note.
            words = [
                w for w in words if tidy(w) in self._names or re.fullmatch(r"\w{0,2}\d{5,7}(\.\D\D)?", w)
            ]
        elif not codes and may_be_title and self._is_title(" ".join(words)):
            return []
        return found + [self._names.get(tidy(word)) or resolve(self._source, word) for word in words]

    def _is_title(self, text: str) -> bool:
        names_one = any(tidy(word) in self._names for word in (text, *text.split()))
        return not names_one and (
            bool(_TITLE.search(text)) or (" " not in text and not looks_like_stock(text))
        )


def _code(cell: str) -> str | None:
    if match := _TONGDAXIN.fullmatch(cell):
        return match[1]
    with suppress(ValueError):
        return read_code(cell)
    return None
