"""Bringing a user's own files into a data folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from storage.errors import BadInput
from storage.frozen import Frozen
from storage.market import readers
from storage.market.cells import read_code
from storage.market.layout import read_tables
from storage.market.merging import Merge, merging
from storage.market.metrics import STATEMENT_COLUMNS
from storage.market.names import tidy
from storage.market.records import Company, Kind
from storage.market.source import Bar
from storage.market.table import Columns, Table
from storage.market.vetting import vet_bars, vet_statements
from storage.text import Text

_CODE = re.compile(
    r"(?i)(?:(?:sh|sz|bj)[.#]?)?(?<!\d)(?:00|30|60|68|92|43|83|87)\d{4}(?!\d)(?:\.(?:sh|sz|bj))?"
)
_KIND_WORDS: dict[str, Kind] = {
    "银行|农商行": "bank",
    "证券": "broker",
    "保险|人寿|人保|太保|中国平安": "insurer",
}


class Saved(Frozen):
    """What one file, or the source, gave for one company."""

    origin: str
    code: str
    part: str
    rows: int
    first: date
    last: date
    notes: tuple[Text, ...] = ()


class Transfer(Frozen):
    folder: Path
    saved: tuple[Saved, ...]
    # Counts of values: added, same, kept (the folder had a different one) and replaced.
    values: dict[str, int]
    # Parts that the source failed to supply.
    failures: tuple[Text, ...] = ()


@dataclass(frozen=True)
class Hints:
    """What the operator knows and the files may not say."""

    code: str | None = None
    name: str | None = None
    kind: Kind | None = None
    unadjusted: bool = False


def saved(origin: str, code: str, part: str, days: Sequence[date], notes: Sequence[Text] = ()) -> Saved:
    return Saved(
        origin=origin,
        code=code,
        part=part,
        rows=len(days),
        first=min(days),
        last=max(days),
        notes=tuple(notes),
    )


def import_files(paths: Sequence[Path], folder: Path, hints: Hints, replace: bool) -> Transfer:
    """All of the files, or none of them if any is bad."""
    tables = [(path, table) for path in paths for table in read_tables(path)]
    with merging(folder, replace) as merge:
        entries = [entry for path, table in tables for entry in _import(merge, path, table, hints)]
    return Transfer(folder=folder, saved=tuple(entries), values=merge.counts)


def _part(table: Table) -> str:
    columns = table.columns.keys()
    if "date" in columns and columns & set(Bar._fields[1:]):
        return "bars"
    if columns & {"period_end", "period", "date"} and columns & set(STATEMENT_COLUMNS):
        return "statements"
    if {"published", "title"} <= columns:
        return "announcements"
    raise BadInput(
        f"{table.name} 既不是日线也不是财务报表：日线需要日期列和价格列，报表需要报告期和科目。"
        "没有日期的行情列表无法导入。",
        f"{table.name} holds neither bars nor statements: bars need a date and prices, "
        "statements a period and "
        "line items. A list of quotes without dates cannot be imported.",
    )


def _code_in(text: str, table: Table) -> str | None:
    try:
        codes = {read_code(code) for code in _CODE.findall(text)}
    except ValueError:
        raise BadInput(
            f"{table.name} 是指数而不是股票。若要用作基准，请把文件命名为 benchmark。",
            f"{table.name} is an index, not a stock. To use it as the benchmark, name the file benchmark.",
        ) from None
    return codes.pop() if len(codes) == 1 else None


def _companies(path: Path, table: Table, hints: Hints) -> dict[str, Columns]:
    if "code" in table.columns:
        groups = table.by_code()
    elif code := _code_in(table.title, table) or hints.code or _code_in(path.name, table):
        groups = {code: table.rows}
    else:
        raise BadInput(
            f"无法得知 {table.name} 是哪只股票，请加 --stock 代码。",
            f"Nothing says which stock {table.name} is about. Add --stock CODE.",
        )
    if hints.code and groups and hints.code not in groups:
        found = ", ".join(list(groups)[:5])
        raise BadInput(
            f"{table.name} 是 {found} 的数据，不是 {hints.code}。",
            f"{table.name} is about {found}, not {hints.code}.",
        )
    if (hints.name or hints.kind) and not hints.code and len(groups) > 1:
        raise BadInput(
            f"{table.name} 含多只股票，--name 和 --kind 须与 --stock 同用。",
            f"{table.name} holds several stocks, so --name and --kind need --stock.",
        )
    return {code: Columns(table, rows) for code, rows in groups.items() if hints.code in (None, code)}


def _company(code: str, rows: Columns, hints: Hints) -> Company:
    titled = re.search(rf"{code}\s+(.{{2,10}}?)\s+日线", rows.table.title)
    name = tidy(hints.name or (rows.texts("name") or [""])[-1] or (titled[1] if titled else code))
    kind = hints.kind or next((kind for words, kind in _KIND_WORDS.items() if re.search(words, name)), None)
    return Company(code=code, name=name, kind=kind) if kind else Company(code=code, name=name)


def _import(merge: Merge, path: Path, table: Table, hints: Hints) -> Iterator[Saved]:
    part, empty = _part(table), True
    is_benchmark = part == "bars" and path.name.lower().startswith("benchmark.")
    if is_benchmark and (closes := readers.read_benchmark(Columns(table, table.rows))):
        merge.benchmark(closes)
        yield saved(table.name, "", "benchmark", [day for day, _ in closes])
        return
    for code, rows in _companies(path, table, hints).items():
        days, notes = _save(merge, part, code, rows, hints)
        if days:
            empty = False
            merge.company(_company(code, rows, hints))
            yield saved(table.name, code, part, days, notes)
        elif notes:
            raise BadInput(f"{table.name}：{notes[-1].zh}", f"{table.name}: {notes[-1].en}")
    if empty:
        raise BadInput(f"{table.name} 有表头但没有数据。", f"{table.name} has a header and no data.")


def _save(merge: Merge, part: str, code: str, rows: Columns, hints: Hints) -> tuple[list[date], list[Text]]:
    if part == "announcements":
        notices = readers.read_notices(rows)
        merge.notices(part, code, notices)
        return [notice.published for notice in notices], []
    if part == "bars":
        bars, notes = vet_bars(rows, hints.unadjusted)
        bars = [bar for bar in bars if any(value is not None for value in bar[1:])]
        merge.bars(code, bars)
        days = [bar.date for bar in bars]
    else:
        statements, notes = readers.read_statements(rows), []
        vet_statements(rows.table, statements)
        merge.statements(code, statements)
        days = [statement.period_end for statement in statements]
        if count := sum(statement.assumed for statement in statements):
            notes.append(
                Text(
                    zh=f"{count} 期没有公告日：文件夹中也没有时，假定为法定披露期限并加以标注。",
                    en=f"{count} periods have no publication date. Unless the folder knows it, "
                    "it is the legal deadline, labelled as assumed.",
                )
            )
    used = rows.table.columns.values()
    unused = [text for index, text in enumerate(rows.table.header) if text and index not in used]
    if days and unused:
        names = ", ".join(name[:20] for name in unused[:6]) + (
            f" … (+{len(unused) - 6})" if len(unused) > 6 else ""
        )
        notes.append(Text(zh=f"未使用：{names}", en=f"Not used: {names}"))
    return days, notes
