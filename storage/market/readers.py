"""Records from a table's rows."""

import re
from dataclasses import replace
from datetime import date
from typing import get_args

from storage.errors import BadInput
from storage.market import periods
from storage.market.cells import fold
from storage.market.cutoff import FIRST_YEAR
from storage.market.headers import unit_scale
from storage.market.metrics import STATEMENT_COLUMNS
from storage.market.names import tidy
from storage.market.records import Company, Kind, Notice
from storage.market.source import Bar, Reading, Statement
from storage.market.table import Columns, Table, is_money

STATEMENTS = "statements.csv"

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_KINDS |= {"": "general", "通用": "general", "银行": "bank", "证券": "broker", "保险": "insurer"}
_ADJUSTED = re.compile(r"[前后]复权|(?<![a-z])(?:[qh]fq|adjusted)(?![a-z])", re.IGNORECASE)
_PRICES = ("open", "high", "low", "close")


def read_companies(rows: Columns) -> list[Company]:
    rows.table.require("code")
    companies = {}
    for line, code, name, kind, industry in zip(
        rows.lines, rows.codes(), *map(rows.texts, ("name", "kind", "industry")), strict=True
    ):
        if (known := _KINDS.get(fold(kind).lower())) is None:
            kinds = ", ".join(get_args(Kind))
            raise rows.table.bad(line, f"kind 须为 {kinds} 之一。", f"kind must be one of {kinds}.")
        companies[code] = Company(code=code, name=tidy(name) or code, kind=known, industry=industry)
    return list(companies.values())


def statement_dates(rows: Columns) -> list[Statement]:
    """Each row's period, publication date and source, without its values."""
    table = rows.table
    key = next((name for name in ("period_end", "period", "date") if name in table.columns), "period_end")
    table.require(key)
    dated = []
    columns = rows.dates(key), rows.optional_dates("published"), rows.texts("assumed"), rows.texts("source")
    for line, end, published, assumed, source in zip(rows.lines, *columns, strict=True):
        period = periods.year_to_date(end)
        if end != period.end or not 1980 < end.year < 2200:
            raise table.bad(line, f"{end} 不是季末。", f"{end} is not the end of a quarter.")
        if published and published <= end:
            raise table.bad(
                line,
                f"公告日 {published} 不在报告期末 {end} 之后。",
                f"published {published} is not after the period's end, {end}.",
            )
        guessed = not published or assumed.lower() in ("true", "1", "yes", "是")
        dated.append(Statement(end, published or period.deadline, {}, source or STATEMENTS, guessed))
    return dated


def read_statements(rows: Columns) -> list[Statement]:
    table = rows.table
    values = {name: rows.numbers(name) for name in STATEMENT_COLUMNS if name in table.columns}
    unscaled = [name for name in values if is_money(name) and name not in table.scales]
    statements: dict[tuple[date, date, str], Statement] = {}
    entries = zip(rows.lines, statement_dates(rows), rows.texts("unit"), strict=True)
    for index, (line, dated, unit) in enumerate(entries):
        found = {name: value for name, column in values.items() if (value := column[index]) is not None}
        if unit:
            if (scale := unit_scale(unit)) is None:
                raise table.bad(line, f"无法识别单位“{unit}”。", f"unknown unit {unit!r}.")
            found |= {name: round(found[name] * scale, 2) for name in unscaled if name in found}
        key = dated.period_end, dated.published, dated.source
        if twin := statements.get(key):
            if any(found.get(name, value) != value for name, value in twin.values.items()):
                raise _repeated(table, line, dated.period_end)
            found = {**twin.values, **found}
        if found:
            statements[key] = replace(dated, values=found)
    return [statements[key] for key in sorted(statements)]


def _repeated(table: Table, line: int, day: date) -> BadInput:
    return table.bad(line, f"{day} 重复出现且数值不同。", f"{day} is given twice with different values.")


def says_adjusted(rows: Columns) -> bool:
    """Whether the file itself says that its prices are adjusted. Baostock's flags 1 and 2 do."""
    flags = set(rows.texts("adjustment"))
    name = re.split(r"[/\\]", rows.table.name)[-1]
    return bool(flags & {"1", "2"} or _ADJUSTED.search(fold(" ".join([rows.table.title, name, *flags]))))


def without_prices(bar: Bar) -> Bar:
    # Vendors adjust by subtracting dividends, which distorts the daily change as well.
    return bar._replace(open=None, high=None, low=None, close=None, pct_change=None)


def apply_tushare_units(table: Table) -> None:
    """Tushare counts volume in lots and amounts in thousands, and its headers do not say so."""
    if {"trade_date", "vol"} <= {text.lower().replace(" ", "_") for text in table.header}:
        table.scales.setdefault("volume", 100)
        table.scales.setdefault("amount", 1000)


def read_bars(rows: Columns) -> list[Bar]:
    bars = read_bars_as_written(rows)
    return list(map(without_prices, bars)) if says_adjusted(rows) else bars


def read_bars_as_written(rows: Columns) -> list[Bar]:
    table = rows.table
    table.require("date")
    apply_tushare_units(table)
    values = {name: rows.numbers(name) for name in Bar._fields[1:]}
    for name in _PRICES:
        # Some vendors write a price of zero on a suspended day.
        values[name] = [price if price and price > 0 else None for price in values[name]]
    if "pct_change" not in table.columns:
        values["pct_change"] = [
            round((close / before - 1) * 100, 4) if close and before else None
            for close, before in zip(values["close"], rows.numbers("pre_close"), strict=True)
        ]
    bars: dict[date, Bar] = {}
    every = map(Bar._make, zip(rows.dates("date"), *values.values(), strict=True))
    for line, bar in zip(rows.lines, every, strict=True):
        if bar.date.year < FIRST_YEAR:
            raise table.bad(
                line, f"{bar.date} 早于 A 股开市。", f"{bar.date} is before A-shares began to trade."
            )
        if bars.setdefault(bar.date, bar) != bar:
            raise _repeated(table, line, bar.date)
    return [bars[day] for day in sorted(bars)]


def read_benchmark(rows: Columns) -> list[tuple[date, float]]:
    rows.table.require("date", "close")
    closes = zip(rows.dates("date"), rows.numbers("close"), strict=True)
    return sorted({day: close for day, close in closes if close}.items())


def read_notices(rows: Columns) -> list[Notice]:
    key = "date" if "date" in rows.table.columns and "published" not in rows.table.columns else "published"
    rows.table.require(key, "title")
    notices = [
        Notice(published=day, title=title, url=url, body=body)
        for day, title, url, body in zip(
            rows.dates(key), *map(rows.texts, ("title", "url", "body")), strict=True
        )
    ]
    return sorted(notices, key=lambda notice: notice.published)


def read_readings(rows: Columns) -> list[Reading]:
    rows.table.require("metric", "period", "value", "published")
    columns = rows.texts("metric"), rows.texts("period"), rows.numbers("value"), rows.dates("published")
    return [
        Reading(metric, period, value, published, source or "readings.csv")
        for metric, period, value, published, source in zip(*columns, rows.texts("source"), strict=True)
        if value is not None
    ]
