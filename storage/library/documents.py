"""The text of a PDF, DOCX, Markdown or text file."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from io import BytesIO
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import TYPE_CHECKING

from storage.errors import BadInput
from storage.files import COLOURS, MB, decode, read_bytes
from storage.frozen import Frozen
from storage.library.dates import dateline
from storage.text import Text

if TYPE_CHECKING:
    from docx.oxml.xmlchemy import BaseOxmlElement

MAX_BYTES = 100 * MB
MAX_PAGES = 2000
MAX_CHARACTERS = 3_000_000
MAX_UNZIPPED = 300 * MB
# Parsed XML takes many times its size in memory.
MAX_XML = 60 * MB
LONGEST_TITLE = 120

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff\ufffe\uffff\ud800-\udfff]")
# PDFium is not thread-safe, even across documents.
_pdfium = Lock()


class Document(Frozen):
    title: str
    pages: list[str]
    # The day it plainly states as its own, if any.
    published: date | None = None
    # Whether its pages are the ones a reader sees. Only a PDF fixes them.
    paged: bool = False
    # The numbers of pages without text, such as scans.
    blank_pages: tuple[int, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join(self.pages)

    @property
    def warnings(self) -> tuple[Text, ...]:
        if not (blank := len(self.blank_pages)):
            return ()
        title, pages = self.title, len(self.pages)
        unread = Text(
            zh=f"{title}：{pages} 页中有 {blank} 页没有文字（可能是扫描页），未读取。",
            en=f"{title}: {blank} of {pages} pages have no text, perhaps scans, and were not read.",
        )
        return (unread,)


def read_document(path: Path) -> Document:
    return parse_document(read_bytes(path, MAX_BYTES), path.name)


def parse_document(data: bytes, name: str) -> Document:
    if len(data) > MAX_BYTES:
        raise _over(name, f"{MAX_BYTES // MB} MB", f"{MAX_BYTES // MB} MB")
    path = PurePosixPath(name.replace("\\", "/"))
    suffix = path.suffix.lower()
    paged = suffix == ".pdf" or data.startswith(b"%PDF-")
    if not data:
        pages = []
    elif paged:
        pages = _pdf_pages(data, name)
    elif suffix == ".docx":
        pages = [_docx_text(data, name)]
    elif suffix in ("", ".md", ".markdown", ".txt", ".text"):
        pages = [decode(data, name)]
    else:
        raise BadInput(
            f"不支持 {name} 的格式。请另存为 PDF、DOCX、Markdown 或文本（.txt）。",
            f"{name} is not a supported format. Save it as PDF, DOCX, Markdown or text (.txt).",
        )
    _check_length(sum(map(len, pages)), name)
    pages = [clean(page) for page in pages]
    if not any(pages):
        raise BadInput(f"{name} 是空的，没有文字。", f"{name} is empty: it holds no text.")
    heading = re.match(r"# +(.+)", pages[0])
    return Document(
        title=clean(heading[1] if heading else path.stem)[:LONGEST_TITLE],
        pages=pages,
        published=dateline("\n".join(pages)),
        paged=paged,
        blank_pages=tuple(number for number, page in enumerate(pages, 1) if paged and not _has_words(page)),
    )


def clean(text: str) -> str:
    """Text with one kind of line end, and nothing that a database or terminal would choke on."""
    lines = COLOURS.sub("", text).splitlines()
    return _UNPRINTABLE.sub("", "\n".join(line.rstrip() for line in lines)).strip()


def _has_words(page: str) -> bool:
    # A scan often carries its page number as text, and nothing else.
    return any(map(str.isalpha, page))


def _pdf_pages(data: bytes, name: str) -> list[str]:
    import pypdfium2

    pages: list[str] = []
    length = 0
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise _over(name, f"{MAX_PAGES} 页", f"{MAX_PAGES} pages")
            for index in range(len(pdf)):
                with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
                    length += text.count_chars()
                    _check_length(length, name)
                    pages.append(text.get_text_bounded())
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise BadInput(
                f"{name} 已加密。请另存一份不带密码的副本。",
                f"{name} is encrypted. Save a copy without a password.",
            ) from None
        raise _damaged(name, "PDF") from None
    if not any(map(_has_words, pages)):
        raise BadInput(
            f"{name} 没有文字层，可能是扫描件。请先做文字识别（OCR）。",
            f"{name} has no text layer and may be scanned. Run OCR on it first.",
        )
    return pages


def _docx_text(data: bytes, name: str) -> str:
    import zlib
    from zipfile import BadZipFile, ZipFile

    import docx

    if data.startswith(_COMPOUND_FILE):
        raise BadInput(
            f"{name} 已加密，或是旧版 .doc 文件。请另存为不带密码的 DOCX。",
            f"{name} is encrypted, or an old .doc file. Save it as DOCX without a password.",
        )
    try:
        with ZipFile(BytesIO(data)) as package:
            parts = package.infolist()
            if sum(part.file_size for part in parts) > MAX_UNZIPPED:
                raise _over(name, f"解压后 {MAX_UNZIPPED // MB} MB", f"{MAX_UNZIPPED // MB} MB unzipped")
            markup = 0
            for part in parts:
                # A part may lie about its name and size. Reading in steps fails on its checksum
                # before python-docx would inflate it whole.
                with package.open(part) as file:
                    if b"<" in file.read(8) or part.filename.endswith((".xml", ".rels")):
                        markup += part.file_size
                    if markup > MAX_XML:
                        raise _over(
                            name, f"解压后 {MAX_XML // MB} MB XML", f"{MAX_XML // MB} MB of XML unzipped"
                        )
                    while file.read(MB):
                        pass
        return "\n".join(_docx_lines(docx.Document(BytesIO(data)).element.body))
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        SyntaxError,
        RuntimeError,
        AttributeError,
    ):
        raise _damaged(name, "DOCX") from None


def _docx_lines(parent: "BaseOxmlElement") -> Iterator[str]:
    # python-docx's own text leaves out tracked insertions and content controls.
    for child in parent:
        if child.tag == f"{_WORD}p":
            runs = child.iter(f"{_WORD}r")
            yield "".join(run.text or "" for run in runs if next(run.iterancestors(*_HIDDEN), None) is None)
        elif child.tag == f"{_WORD}tr":
            cells = (" ".join(_docx_lines(cell)) for cell in child if cell.tag in _CELLS)
            yield f"| {' | '.join(' '.join(cell.split()) for cell in cells)} |"
        else:
            yield from _docx_lines(child)


_CELLS = (f"{_WORD}tc", f"{_WORD}sdt")
# Tracked deletions, and the second copy that Word keeps of each text box.
_HIDDEN = (f"{_WORD}del", f"{_WORD}moveFrom", "{*}Fallback")


def _check_length(length: int, name: str) -> None:
    if length > MAX_CHARACTERS:
        raise _over(name, f"{MAX_CHARACTERS:,} 字", f"{MAX_CHARACTERS:,} characters")


def _over(name: str, zh: str, en: str) -> BadInput:
    return BadInput(
        f"{name} 超过上限（{zh}）。请拆分后再试。", f"{name} is over the limit of {en}. Split it."
    )


def _damaged(name: str, kind: str) -> BadInput:
    return BadInput(f"{name} 已损坏，或不是 {kind} 文件。", f"{name} is damaged, or is not a {kind} file.")
