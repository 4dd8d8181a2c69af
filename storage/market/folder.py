"""A data folder as a source."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from storage.errors import BadInput
from storage.market import readers
from storage.market.layout import read_tables
from storage.market.records import Company, Cutoff
from storage.market.sheets import Row
from storage.market.source import History, Progress
from storage.market.table import Columns, Table
from storage.text import Text

T = TypeVar("T")

# Ten years of one company's bars take about 1 MB.
CACHED_FILES = 48


def locate(folder: Path, stem: str) -> Path | None:
    """The file for a part of a data folder, plain or gzipped."""
    found = [path for suffix in (".csv", ".csv.gz") if (path := folder / f"{stem}{suffix}").is_file()]
    if len(found) > 1:
        raise BadInput(
            f"{found[0]} 与 {found[1]} 同时存在，请只保留一个。",
            f"Both {found[0]} and {found[1]} exist. Keep one.",
        )
    return found[0] if found else None


def _indexed(table: Table) -> tuple[Table, dict[str, list[tuple[int, Row]]]]:
    return table, table.by_code()


class FolderSource:
    def __init__(self, folder: Path) -> None:
        if not locate(folder, "companies"):
            raise BadInput(
                f"{folder} 不是数据文件夹：其中没有 companies.csv。"
                "数据源可以是 akshare、sample 或数据文件夹。",
                f"{folder} is not a data folder: it has no companies.csv. Use akshare, "
                "sample or a data folder.",
            )
        self.folder = folder
        self._lock = threading.Lock()
        self._cache: OrderedDict[str, tuple[object, Any]] = OrderedDict()

    def _file(self, stem: str, read: Callable[[Table], T]) -> T | None:
        # Parsing holds the GIL anyway, so one lock costs nothing and no file is parsed twice at once.
        with self._lock:
            if (path := locate(self.folder, stem)) is None:
                return None
            status = path.stat()
            stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
            if stem not in self._cache or self._cache[stem][0] != stamp:
                self._cache[stem] = stamp, read(read_tables(path)[0])
            self._cache.move_to_end(stem)
            if len(self._cache) > CACHED_FILES:
                self._cache.popitem(last=False)
            return cast(T, self._cache[stem][1])

    def _whole(self, stem: str, read: Callable[[Columns], list[T]]) -> list[T]:
        return self._file(stem, lambda table: read(Columns(table, table.rows))) or []

    def _of(self, company: Company, stem: str, read: Callable[[Columns], list[T]]) -> list[T]:
        if (indexed := self._file(stem, _indexed)) is None:
            return []
        table, groups = indexed
        return read(Columns(table, groups.get(company.code, [])))

    def companies(self) -> Sequence[Company]:
        return self._whole("companies", readers.read_companies)

    def unlisted(self) -> Sequence[Text]:
        return ()

    def covered(self) -> Sequence[Company]:
        indexed = self._file("statements", _indexed)
        codes = {path.name.partition(".")[0] for path in self.folder.glob("bars/*.csv*")}
        codes.update(indexed[1] if indexed else ())
        return [company for company in self.companies() if company.code in codes]

    def disclosures(self, company: Company) -> History:
        return History(
            company,
            statements=self._of(company, "statements", readers.read_statements),
            announcements=self._of(company, "announcements", readers.read_notices),
        )

    def prices(self, company: Company) -> History:
        stem = f"bars/{company.code}"
        return History(
            company,
            bars=self._whole(stem, readers.read_bars),
            bars_source=f"{stem}.csv",
            valuation_source=f"{stem}.csv",
            benchmark=self._whole("benchmark", readers.read_benchmark),
            benchmark_source="benchmark.csv",
        )

    def history(self, company: Company, cutoff: Cutoff, progress: Progress) -> History:
        return replace(
            self.prices(company),
            statements=self._of(company, "statements", readers.read_statements),
            announcements=self._of(company, "announcements", readers.read_notices),
            news=self._of(company, "news", readers.read_notices),
            readings=self._of(company, "readings", readers.read_readings),
        )
