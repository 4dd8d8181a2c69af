"""Whole texts in the archive, from which the library's rows can be made again."""

import gzip
import zlib

from pydantic_core import from_json

from storage.archive.store import Damaged, Store
from storage.errors import Problem
from storage.frozen import Frozen
from storage.library.passages import cut
from storage.library.records import Entry

FORMAT = 1
FOLDER = "library"
SUFFIX = ".json.gz"


class Original(Frozen):
    format: int = FORMAT
    entry: Entry
    pages: list[str]
    paged: bool


def pieces(pages: list[str], paged: bool) -> list[tuple[int | None, str]]:
    return [(number if paged else None, text) for number, page in enumerate(pages, 1) for text in cut(page)]


def key_of(document_id: str) -> str:
    return f"{FOLDER}/{document_id}{SUFFIX}"


def archived(store: Store) -> list[str]:
    return [name.removesuffix(SUFFIX) for name in store.names(FOLDER) if name.endswith(SUFFIX)]


def save(store: Store, original: Original) -> None:
    store.put(key_of(original.entry.id), gzip.compress(original.model_dump_json().encode(), 6, mtime=0))


def load(store: Store, document_id: str) -> Original:
    key = key_of(document_id)
    try:
        value = from_json(gzip.decompress(store.get(key)))
        if value["format"] > FORMAT:
            raise Problem(
                f"归档对象 {key} 来自更新的 Whiteboard，请先升级本程序。",
                f"The archive's {key} was made by a newer Whiteboard. Upgrade this program.",
            )
        return Original.model_validate(value)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise Damaged(key) from None
