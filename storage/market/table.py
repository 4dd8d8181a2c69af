"""A table of market data, and its cells as dates, numbers and text."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar

from storage.errors import BadInput
from storage.market import cells
from storage.market.headers import read_header, unit_scale
from storage.market.metrics import METRICS
from storage.market.sheets import Row

T = TypeVar("T")

FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")
_TOTALS = {"合计", "总计", "平均", "total", "totals", "sum", "average"}
_STATED_UNIT = re.compile(r"(?:单位|unit)\s*:\s*([^\s,;()\"]+)", re.IGNORECASE)


@dataclass
class Table:
    name: str
    # Whatever stands above the header.
    title: str
    header: list[str]
    # Each with its line number.
    rows: list[tuple[int, Row]]
    delimiter: str = ","
    columns: dict[str, int] = field(default_factory=dict)
    scales: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        stated = _STATED_UNIT.search(cells.fold(self.title))
        money = unit_scale(stated[1]) if stated else None
        for index, text in enumerate(self.header):
            if (column := read_header(text)) is None:
                continue
            if column.name in self.columns:
                if self.header[self.columns[column.name]] == text:
                    raise BadInput(
                        f"{self.name} 有两列都叫“{text}”。", f"{self.name} has two columns {text!r}."
                    )
                if text != column.name:
                    continue
            self.columns[column.name] = index
            if scale := column.scale or (money if is_money(column.name) else None):
                self.scales[column.name] = scale
        self._take_units_row()

    def _take_units_row(self) -> None:
        """A row under the header that holds nothing but units."""
        parts = self.split(self.rows[0][1]) if self.rows else []
        scales = {at: unit_scale(text.strip("()（） ")) for at, text in enumerate(parts) if text.strip()}
        if scales and all(scales.values()):
            del self.rows[0]
            self.scales |= {name: scale for name, at in self.columns.items() if (scale := scales.get(at))}

    def split(self, row: Row) -> list[str]:
        return row.split(self.delimiter) if isinstance(row, str) else row

    @cached_property
    def date_order(self) -> cells.Order | None:
        """Day first or month first, if any date in the table settles it."""
        texts = (text for _, row in self.rows for text in self.split(row))
        return next(filter(None, map(cells.date_order, texts)), None)

    def require(self, *names: str) -> None:
        if absent := ", ".join(name for name in names if name not in self.columns):
            raise BadInput(f"{self.name} 缺少列：{absent}", f"{self.name} has no column for: {absent}")

    def bad(self, line: int, zh: str, en: str) -> BadInput:
        return BadInput(f"{self.name} 第 {line} 行：{zh}", f"{self.name}, line {line}: {en}")

    def by_code(self) -> dict[str, list[tuple[int, Row]]]:
        """The rows of each company, splitting each line only as far as its code."""
        self.require("code")
        at, groups = self.columns["code"], defaultdict(list)
        for row in self.rows:
            parts = row[1].split(self.delimiter, at + 1) if isinstance(row[1], str) else row[1]
            code = parts[at] if at < len(parts) else ""
            if len(code) == 6 and code.isascii() and code.isdigit():
                groups[code].append(row)
            else:
                for code in Columns(self, [row]).codes():
                    groups[code].append(row)
        return dict(groups)


def is_money(column: str) -> bool:
    return column == "amount" or (column in METRICS and METRICS[column].unit == "CNY")


class Columns:
    """Some rows of a table, read a column at a time. An absent column reads as blank."""

    def __init__(self, table: Table, rows: Sequence[tuple[int, Row]]) -> None:
        self.table = table
        self.lines: list[int] = []
        self.rows: list[list[str]] = []
        width = len(table.header)
        for line, row in rows:
            parts = table.split(row)
            if not parts[0][:1].isdigit() and self._is_remark(parts):
                continue
            if len(parts) > width and "".join(parts[width:]).strip():
                raise table.bad(
                    line,
                    "单元格比表头多；含分隔符的内容须加引号。",
                    "more cells than headers. Quote any value that holds the separator.",
                )
            self.lines.append(line)
            self.rows.append(parts)
        self._cells: list[tuple[str, ...]] = list(zip_longest(*self.rows, fillvalue=""))

    def _is_remark(self, parts: list[str]) -> bool:
        """A blank row, a footer, a total or the header again."""
        filled = [text for part in parts if (text := part.strip())]
        if not filled or filled[0].lower().rstrip(":：") in _TOTALS or filled[0].startswith("#"):
            return True
        lone = len(filled) == 1 and not filled[0][0].isdigit()
        return lone or filled == [text for text in self.table.header if text]

    def raw(self, name: str) -> Sequence[str]:
        index = self.table.columns.get(name, len(self._cells))
        return self._cells[index] if index < len(self._cells) else [""] * len(self.lines)

    def texts(self, name: str) -> list[str]:
        """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
        return [
            text[1:] if text.startswith("'") and text[1:].startswith(FORMULA) else text.strip()
            for text in self.raw(name)
        ]

    def _each(self, name: str, read: Callable[[str], T], zh: str, en: str) -> list[T]:
        values = []
        for line, text in zip(self.lines, self.raw(name), strict=True):
            try:
                values.append(read(text))
            except ValueError:
                shown = text.strip()[:40]
                raise self.table.bad(line, f"{name} 列的“{shown}”{zh}", f"{shown!r} in {name} {en}") from None
        return values

    def codes(self) -> list[str]:
        return self._each("code", cells.read_code, "不是股票代码。", "is not a stock code.")

    def numbers(self, name: str) -> list[float | None]:
        scale = self.table.scales.get(name, 1)
        try:
            plain = [float(text) if text else None for text in self.raw(name)]
            if scale == 1 and math.isfinite(sum(filter(None, plain))):
                return plain
        except ValueError:
            pass
        return self._each(
            name,
            lambda text: cells.read_number(text, scale),
            "不是数字（小数点须用“.”）。",
            "is not a number (the decimal mark must be a point).",
        )

    def dates(self, name: str) -> list[date]:
        try:
            return list(map(date.fromisoformat, self.raw(name)))
        except ValueError:
            return self._each(name, self._date_reader(name), *_NOT_A_DATE)

    def optional_dates(self, name: str) -> list[date | None]:
        read = self._date_reader(name)
        return self._each(name, lambda text: None if cells.is_blank(text) else read(text), *_NOT_A_DATE)

    def _date_reader(self, name: str) -> Callable[[str], date]:
        # Looking through the whole table is worth it only where a date ends with its year.
        unsure = any(re.match(r"\s*\d\d?[-/.]", text) for text in self.raw(name))
        order = self.table.date_order if unsure else None
        return lambda text: cells.read_day(text, order)


_NOT_A_DATE = ("不是明确的日期，请写成 2025-01-15。", "is not an unambiguous date. Write it as 2025-01-15.")
