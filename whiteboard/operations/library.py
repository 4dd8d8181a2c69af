"""Adding the operator's documents to the library, pinning them to a session, and searching them."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from storage.clock import today
from storage.errors import BadInput
from storage.files import read_bytes, shown
from storage.library.dates import day_in_name
from storage.library.documents import MAX_BYTES, Document, parse_document
from storage.library.records import Entry, Passage
from storage.market.cells import read_date, stock_code
from storage.market.cutoff import parse_cutoff
from storage.market.records import Cutoff
from storage.text import Text
from whiteboard.app import App

# A filing made on the eve of a weekend carries a date a few days ahead.
AHEAD = timedelta(days=3)


class Upload(NamedTuple):
    name: str
    data: bytes
    # The date that the operator gives it, as typed.
    date: str | None = None


class AfterCutoff(BadInput):
    """A pinned document is later than the cut-off. The session goes on without it."""


class Added(Entry):
    notes: tuple[Text, ...] = ()


# A file, or a document that the library already has.
Pinned = Path | Upload | Entry


def pin(app: App, file: Pinned, cutoff: Cutoff, codes: Sequence[str], warnings: list[Text]) -> str:
    """Keep a document for a session and return its id. An undated one is taken on the operator's word.

    What could not be read of it is added to `warnings`.
    """
    if isinstance(file, Entry):
        if file.undated or cutoff.admits(file.published):
            return file.id
        raise AfterCutoff(
            f"{file.title} 的日期是 {file.published}，晚于截止日 {cutoff.day}，本次不使用。",
            f"{file.title} is dated {file.published}, after the cut-off {cutoff.day}, and is left out.",
        )
    document, stated = read_dated(file, None)
    published = document.published
    if published is None or cutoff.admits(published):
        # The library may know a date for this text that the file does not show.
        entry = app.library.add(document, codes, redate=stated)
        if entry.undated or cutoff.admits(entry.published):
            warnings += document.warnings
            return entry.id
        published = entry.published
    raise after_cutoff(file.name, published, cutoff)


def after_cutoff(name: str, day: date, cutoff: Cutoff) -> AfterCutoff:
    return AfterCutoff(
        f"{name} 的日期是 {day}，晚于截止日 {cutoff.day}，本次不使用。可用 文件@日期 更正。",
        f"{name} is dated {day}, after the cut-off {cutoff.day}, and is left out. "
        "If that date is wrong, write FILE@DATE.",
    )


def add(app: App, files: Sequence[Path | Upload], day: str | None, stocks: Sequence[str]) -> list[Added]:
    """Add all the files, or none if one cannot be read."""
    codes = _codes(app, stocks)
    added = []
    for document, stated in [read_dated(file, day) for file in files]:
        entry = app.library.add(document, codes, redate=stated)
        added.append(Added(**entry.model_dump(), notes=_notes(entry, document)))
    return added


def search(app: App, query: str, as_of: str | None, stocks: Sequence[str], limit: int) -> list[Passage]:
    if not query.strip():
        raise BadInput("请输入要搜索的内容。", "Say what to search for.")
    return app.library.search(query, parse_cutoff(as_of), _codes(app, stocks), limit)


def read_dated(file: Path | Upload, day: str | None) -> tuple[Document, bool]:
    """The document with its date, and whether the operator stated that date."""
    if isinstance(file, Path):
        name, at, suffix = file.name.rpartition("@")
        dated = bool(at and name) and not file.exists()
        path = file.with_name(name) if dated else file
        file = Upload(shown(path.name), read_bytes(path, MAX_BYTES), suffix if dated else None)
    document = parse_document(file.data, file.name)
    stated = day if file.date is None else file.date
    # Where the name and the dateline differ, the later one cannot let the future in.
    found = max(filter(None, (day_in_name(file.name), document.published)), default=None)
    published = found if stated is None else _day(stated)
    if published and published > today() + AHEAD:
        raise BadInput(
            f"{file.name} 的日期 {published} 在未来。请用 文件@日期 给出发布日期。",
            f"{file.name} is dated {published}, in the future. Give its real date as FILE@DATE.",
        )
    return document.model_copy(update={"published": published}), stated is not None


def _day(text: str) -> date:
    try:
        return read_date(text)
    except ValueError:
        raise BadInput(
            f"无法确定文档日期“{text[:40]}”，请写成 2024-05-01 的形式。",
            f"Cannot read the document date {text[:40]!r}. Write it as 2024-05-01.",
        ) from None


def _codes(app: App, stocks: Sequence[str]) -> list[str]:
    from storage.market.names import resolve

    # A whole code needs no list of companies, which the live source would have to fetch.
    return [stock_code(stock) or resolve(app.source(), stock).code for stock in stocks]


def _notes(entry: Entry, document: Document) -> tuple[Text, ...]:
    if not entry.undated:
        return document.warnings
    undated = Text(
        zh=f"未注明日期：截止日早于 {entry.published} 的会话搜不到它。可带 --date 再添加一次。",
        en=f"Undated: no session before {entry.published} will find it. Add it again with --date.",
    )
    return undated, *document.warnings
