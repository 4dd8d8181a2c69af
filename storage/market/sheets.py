"""The rows of a text file, a gzipped one or a workbook, before anything is known of their meaning."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from storage.errors import BadInput
from storage.files import COLOURS, MB, decode, read_bytes, shown

# Every A-share company's statements since 1990 come to about 100 MB.
MAX_BYTES = 256 * MB
MAX_CELLS = 20_000_000

# A line of text stays unsplit until it is asked for.
Row = str | list[str]


def read_sheets(path: Path) -> Iterator[tuple[str, Iterator[str] | list[list[str]]]]:
    """Each sheet's name, with its lines or cells. Content decides: brokers name text files .xls."""
    from python_calamine import CalamineError

    data = read_bytes(path, MAX_BYTES)
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise _too_large(path)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            yield from _workbook(path, data)
            return
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, CalamineError) as error:
        raise BadInput(
            f"{path} 已损坏、已加密或不是表格：{error}",
            f"{path} is damaged, encrypted or not a table: {error}",
        ) from None
    text = COLOURS.sub("", decode(data, str(path))).lstrip("\ufeff")
    yield shown(path), (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _too_large(path: Path) -> BadInput:
    return BadInput(
        f"{path} 展开后超过 {MAX_BYTES // MB} MB 或 {MAX_CELLS:,} 个单元格的上限。",
        f"{path} unpacks to more than the limit of {MAX_BYTES // MB} MB or {MAX_CELLS:,} cells.",
    )


def _check_size(path: Path, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise _too_large(path)
        # The reader allocates a sheet's whole rectangle, so one far-off cell could exhaust memory.
        for name in archive.namelist():
            rows = width = 0
            if "worksheets/" in name:
                for cell in re.finditer(rb'\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>', archive.read(name)):
                    rows = max(rows, int(cell[2]))
                    width = max(width, sum((c - 64) * 26**i for i, c in enumerate(reversed(cell[1]))))
            if rows * width > MAX_CELLS:
                raise _too_large(path)


def _workbook(path: Path, data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    from python_calamine import CalamineWorkbook

    if data.startswith(b"PK"):
        _check_size(path, data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        yield f"{shown(path)} [{name}]", [[str(cell).removesuffix(".0") for cell in row] for row in rows]
