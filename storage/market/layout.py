"""Finding the table in a file: one reader for a data folder and for whatever is imported into one."""

import csv
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from storage.errors import BadInput
from storage.market import cells
from storage.market.headers import read_header
from storage.market.sheets import Row, read_sheets
from storage.market.table import Table

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 30
_KEYS = {"code", "date", "period_end", "period", "published"}

# An announcement's text is one cell.
csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))


def read_tables(path: Path) -> list[Table]:
    """The file's table, or one for each sheet of a workbook that has a header we know."""
    tables = [table for name, rows in read_sheets(path) if (table := _find_table(name, iter(rows)))]
    if not tables:
        raise BadInput(
            f"{path} 的前 {_HEADER_WITHIN} 行中没有可识别的表头，如“日期,收盘”或“报告期,营业收入”。",
            f"{path} has no known header, such as date,close or period_end,revenue, "
            f"in its first {_HEADER_WITHIN} lines.",
        )
    return tables


def _is_day(text: str) -> bool:
    try:
        return text.startswith("1970") or cells.read_day(text, "dmy").day >= 30
    except ValueError:
        return False


def _find_table(name: str, source: Iterator[Row]) -> Table | None:
    title: list[str] = []
    for line, row in enumerate(islice(source, _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            parts = row
            if isinstance(parts, str):
                parts = next(csv.reader([parts[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            header = [part.strip() for part in parts]
            known = {column.name for column in map(read_header, header) if column}
            filled = [text for text in header[1:] if text]
            across = bool(filled) and not header[0][:1].isdigit() and all(map(_is_day, filled))
            across = across and (len(filled) > 1 or "period_end" in known)
            if across or (len(known) > 1 and known & _KEYS):
                rows, delimiter = _body(name, source, line, delimiter)
                if across:
                    header, rows = _turn(header, rows, delimiter)
                return Table(name, " ".join(title), header, rows, delimiter)
        title.append(row if isinstance(row, str) else " ".join(row))
    return None


def _body(name: str, source: Iterator[Row], line: int, delimiter: str) -> tuple[list[tuple[int, Row]], str]:
    rows: list[tuple[int, Row]] = []
    for row in source:
        line += 1
        if isinstance(row, list):
            rows.append((line, row))
        elif text := row.rstrip("\r\n\x1a"):
            if not rows and delimiter not in text and text[0].isdigit():
                # Tongdaxin puts tabs in its header whatever separates the data.
                delimiter = max(_DELIMITERS, key=text.count)
            if '"' not in text:
                rows.append((line, text))
                continue
            rest = chain([row], map(str, source))
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                rows.append((line, next(reader)))
            except csv.Error as error:
                raise BadInput(
                    f"{name} 第 {line} 行的引号不成对：{error}", f"{name}, line {line}: bad quoting: {error}"
                ) from None
            line += reader.line_num - 1
    return rows, delimiter


def _turn(
    periods: list[str], rows: list[tuple[int, Row]], delimiter: str
) -> tuple[list[str], list[tuple[int, Row]]]:
    """A statement laid out as it is printed, with periods across, as one row for each period."""
    items: dict[str, list[str]] = {"period_end": periods[1:]}
    for _, row in rows:
        item, *values = row.split(delimiter) if isinstance(row, str) else row
        # The notes to a cash-flow statement reuse the income statement's names for other amounts.
        if item.strip().startswith(("附注", "补充资料")):
            break
        # Sina writes a bare 0 for what was not reported, and 0.00 for zero.
        if "".join(values).strip():
            items.setdefault(item.strip(), ["" if value.strip() == "0" else value for value in values])
    turned = enumerate(zip_longest(*items.values(), fillvalue=""), 2)
    # Sina also ends each row with an empty period dated 1970.
    return list(items), [(n, list(row)) for n, row in turned if row[0] and not row[0].startswith("1970")]
