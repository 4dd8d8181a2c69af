"""Adding records to a data folder without losing what it holds."""

import csv
import gzip
import io
import math
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from filelock import FileLock

from storage.errors import BadInput
from storage.files import unwritable
from storage.market import readers
from storage.market.cells import is_blank, read_number
from storage.market.folder import locate
from storage.market.layout import read_tables
from storage.market.records import Company, Notice
from storage.market.source import Bar, Reading, Statement
from storage.market.table import FORMULA, Columns, Table

Value = str | float | date | None


def _cell(value: Value) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA) else value
    return "" if value is None else str(value).removesuffix(".0")


class _Draft:
    """One file being edited as text, so that columns and rows we do not know stay as they were."""

    def __init__(self, folder: Path, stem: str, header: Sequence[str]) -> None:
        found = locate(folder, stem)
        self.path = found or folder / f"{stem}.csv"
        table = read_tables(found)[0] if found else Table(stem, "", list(header), [])
        self.held = Columns(table, table.rows)
        readers.apply_tushare_units(table)
        if set(table.scales.values()) - {1} or "unit" in table.columns or readers.says_adjusted(self.held):
            raise BadInput(
                f"{self.path} 的单位或复权方式不是数据文件夹的标准，无法并入。请先把它导入一个新文件夹。",
                f"Cannot merge into {self.path}, whose units or prices are not a data folder's own. "
                "Import it into a new folder first.",
            )
        self.header, self.columns, self.rows = list(table.header), dict(table.columns), self.held.rows
        self.keys: dict[Hashable, int] | None = None
        self.changed = False

    def get(self, row: int, column: str) -> str:
        at, cells = self.columns.get(column, len(self.header)), self.rows[row]
        return cells[at] if at < len(cells) else ""

    def set(self, row: int, column: str, value: Value) -> None:
        if self.get(row, column) == _cell(value):
            return
        if column not in self.columns:
            self.columns[column] = len(self.header)
            self.header.append(column)
        self.rows[row] += [""] * (len(self.header) - len(self.rows[row]))
        self.rows[row][self.columns[column]] = _cell(value)
        self.changed = True

    def append(self, values: Mapping[str, Value]) -> int:
        self.rows.append([])
        for column, value in values.items():
            self.set(len(self.rows) - 1, column, value)
        return len(self.rows) - 1

    def content(self) -> bytes:
        rows = self.rows
        if self.keys and all(isinstance(key, date) for key in self.keys) and len(self.keys) == len(rows):
            rows = [rows[index] for _, index in sorted(self.keys.items())]
        text = io.StringIO()
        width = len(self.header)
        csv.writer(text).writerows([self.header, *((row + [""] * width)[:width] for row in rows)])
        data = text.getvalue().encode()
        return gzip.compress(data, mtime=0) if self.path.suffix == ".gz" else data


class Merge:
    """Changes to a data folder. A value that is already there wins unless `replace` is set."""

    def __init__(self, folder: Path, replace: bool) -> None:
        self._folder, self._replace = folder, replace
        self.drafts: dict[str, _Draft] = {}
        # Values that were added, the same, kept in spite of a different one, or replaced.
        self.counts: Counter[str] = Counter()
        self._periods: dict[tuple[str, date], list[tuple[int, Statement]]] = defaultdict(list)

    def _draft(self, stem: str, *header: str) -> _Draft:
        if stem not in self.drafts:
            self.drafts[stem] = _Draft(self._folder, stem, header)
        return self.drafts[stem]

    def _put(self, draft: _Draft, row: int, column: str, value: Value) -> None:
        held = draft.get(row, column)
        if value is None or value == "":
            return
        if is_blank(held):
            outcome = "added"
        elif held == _cell(value) or (isinstance(value, float) and _equals(held, value)):
            outcome = "same"
        else:
            outcome = "replaced" if self._replace else "kept"
        self.counts[outcome] += 1
        if outcome in ("added", "replaced"):
            draft.set(row, column, value)

    def _upsert(
        self,
        stem: str,
        key: Mapping[str, Value],
        values: Mapping[str, Value],
        held_keys: Callable[[Columns], Iterable[Hashable]],
    ) -> None:
        draft = self._draft(stem, *key, *values)
        if draft.keys is None:
            draft.keys = {held: row for row, held in enumerate(held_keys(draft.held))}
        parts = tuple(key.values())
        name = parts[0] if len(parts) == 1 else parts
        if name not in draft.keys:
            draft.keys[name] = draft.append(key)
        for column, value in values.items():
            self._put(draft, draft.keys[name], column, value)

    def company(self, company: Company) -> None:
        # A blank name or kind reads as the default, and leaves room for a better-informed import.
        values = {
            "name": company.name if company.name != company.code else None,
            "kind": company.kind if "kind" in company.model_fields_set else None,
            "industry": company.industry,
        }
        self._upsert("companies", {"code": company.code}, values, Columns.codes)

    def bars(self, code: str, bars: Iterable[Bar]) -> None:
        for bar in bars:
            values = dict(zip(Bar._fields[1:], bar[1:], strict=True))
            self._upsert(f"bars/{code}", {"date": bar.date}, values, lambda rows: rows.dates("date"))

    def benchmark(self, closes: Iterable[tuple[date, float]]) -> None:
        for day, close in closes:
            self._upsert("benchmark", {"date": day}, {"close": close}, lambda rows: rows.dates("date"))

    def notices(self, stem: str, code: str, notices: Iterable[Notice]) -> None:
        def held(rows: Columns) -> Iterable[Hashable]:
            return zip(
                rows.codes(), rows.dates("published"), rows.texts("title"), rows.texts("url"), strict=True
            )

        for notice in notices:
            key: dict[str, Value] = {"code": code, **notice.model_dump(exclude={"body"})}
            self._upsert(stem, key, {"body": notice.body}, held)

    def readings(self, code: str, readings: Iterable[Reading]) -> None:
        def held(rows: Columns) -> Iterable[Hashable]:
            return zip(
                rows.codes(), rows.texts("metric"), rows.texts("period"), rows.dates("published"), strict=True
            )

        for metric, period, value, published, source in readings:
            key: dict[str, Value] = {"code": code, "metric": metric, "period": period, "published": published}
            self._upsert("readings", key, {"value": value, "source": source}, held)

    def statements(self, code: str, statements: Iterable[Statement]) -> None:
        first = "statements" not in self.drafts
        draft = self._draft("statements", "code", "period_end", "published")
        if first:
            draft.held.table.require("code", "period_end")
            for row, (owner, dated) in enumerate(
                zip(draft.held.codes(), readers.statement_dates(draft.held), strict=True)
            ):
                self._periods[owner, dated.period_end].append((row, dated))
        for statement in statements:
            rows = self._rows_for(draft, code, statement)
            for metric, value in statement.values.items():
                row = next((row for row in reversed(rows) if not is_blank(draft.get(row, metric))), rows[-1])
                self._put(draft, row, metric, value)

    def _rows_for(self, draft: _Draft, code: str, new: Statement) -> list[int]:
        """The rows that a statement belongs in, oldest first. One with a new date is a restatement."""
        held = self._periods[code, new.period_end]
        held.sort(key=lambda entry: entry[1].published)
        if new.assumed and (known := [row for row, old in held if not old.assumed]):
            return known
        for index, (row, old) in enumerate(held):
            if old.assumed and not new.assumed:
                draft.set(row, "published", new.published)
                draft.set(row, "assumed", None)
                held[index] = row, Statement(old.period_end, new.published, {}, old.source)
        same_day = [(row, old) for row, old in held if old.published == new.published]
        # Statements from different sources keep their own rows, so that each fact keeps its source.
        rows = [row for row, old in same_day if old.source == new.source] or [
            row for row, old in same_day if row < len(draft.held.lines) or new.source == readers.STATEMENTS
        ]
        if not rows:
            source = None if new.source == readers.STATEMENTS else new.source
            dates: dict[str, Value] = {"period_end": new.period_end, "published": new.published}
            rows = [
                draft.append(
                    {"code": code, **dates, "assumed": "true" if new.assumed else None, "source": source}
                )
            ]
            held.append((rows[0], new))
        return rows


def _equals(held: str, value: float) -> bool:
    try:
        return math.isclose(read_number(held) or 0.0, value, rel_tol=1e-12)
    except ValueError:
        return False


@contextmanager
def merging(folder: Path, replace: bool) -> Iterator[Merge]:
    """Nothing is written unless the block ends well, and then each file is swapped in whole."""
    staged: dict[Path, Path] = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            merge = Merge(folder, replace)
            yield merge
            for draft in merge.drafts.values():
                if draft.changed:
                    path = draft.path.resolve()
                    path.parent.mkdir(exist_ok=True)
                    staged[path] = path.with_name(f".{path.name}.part")
                    staged[path].write_bytes(draft.content())
                    if path.exists():
                        shutil.copymode(path, staged[path])
            for path, part in staged.items():
                part.replace(path)
    except OSError as error:
        raise unwritable(folder, error) from None
    finally:
        for part in staged.values():
            part.unlink(missing_ok=True)
