"""A document as a Word file, in Word's own styles so that a reader can restyle it."""

import io
import re
from collections.abc import Sequence

import docx
from docx.document import Document as File
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as Written
from rich.cells import cell_len

from storage.clock import now
from whiteboard.views.document import Block, Bullets, Document, Evidence, Heading, Label, Line, Paragraph

_GOOD, _WARN, _BAD, _QUIET, _INK = "0F6C78", "8F5A00", "B3265E", "5C6675", "181D26"
_TONES = {"good": _GOOD, "warning": _WARN, "quiet": _QUIET}
_MARKS = {"verified": _GOOD, "contradicted": _BAD, "unverified": _WARN, "opinion": _QUIET}
_SIZES = {"Normal": 10.5, "Title": 20, "Heading 1": 14, "Heading 2": 11}
_TEXT_MM = 170
# What XML cannot hold.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_docx(document: Document) -> bytes:
    file = docx.Document()
    _set_up(file, document.title)
    _write(file.add_paragraph(style="Title"), [document.title])
    for block in document.blocks:
        _add(file, block)
    out = io.BytesIO()
    file.save(out)
    return out.getvalue()


def _set_up(file: File, title: str) -> None:
    about, page = file.core_properties, file.sections[0]
    about.title, about.author, about.comments = _ILLEGAL.sub("", title)[:255], "Whiteboard", ""
    about.created = about.modified = now()
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    for name, size in _SIZES.items():
        style = file.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(_INK)
        # Theme fonts would win over named ones, and without an East Asian one Word picks a Japanese face.
        fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()
        for script, face in (("ascii", "Calibri"), ("hAnsi", "Calibri"), ("eastAsia", "Microsoft YaHei")):
            fonts.set(qn(f"w:{script}"), face)
    file.styles["Normal"].paragraph_format.space_after = Pt(5)


def _add(file: File, block: Block) -> None:
    if isinstance(block, Heading):
        _write(file.add_heading(level=block.level - 1), block.text)
    elif isinstance(block, Paragraph):
        _write(file.add_paragraph(), block.text)
    elif isinstance(block, Bullets):
        for item in block.items:
            _write(file.add_paragraph(style="List Bullet"), item)
    else:
        table = file.add_table(0, len(block.headers), "Light Shading Accent 1")
        rows = [block.headers, *block.rows]
        for column, width in zip(table.columns, _widths(rows), strict=True):
            column.width = Mm(width)
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.paragraphs[0].add_run(_ILLEGAL.sub("", text)).font.size = Pt(8.5)
        # The header repeats on each page.
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        file.add_paragraph()


def _widths(rows: Sequence[Sequence[str]]) -> list[float]:
    """In millimetres. Where a table is too wide, its prose wraps, and its numbers and dates do not."""
    needs = [5 + 1.8 * min(40, max(map(cell_len, cells))) for cells in zip(*rows, strict=True)]
    while sum(needs) > _TEXT_MM:
        needs[needs.index(max(needs))] -= 1
    return [need * _TEXT_MM / sum(needs) for need in needs]


def _write(paragraph: Written, line: Line) -> None:
    for span in line:
        run = paragraph.add_run(_ILLEGAL.sub("", span if isinstance(span, str) else span.text))
        if isinstance(span, Label):
            run.bold = span.tone != "quiet"
            if span.tone in _TONES:
                run.font.color.rgb = RGBColor.from_string(_TONES[span.tone])
        elif isinstance(span, Evidence):
            wrong = span.status == "contradicted"
            run.font.strike = wrong
            mark = paragraph.add_run(span.mark)
            mark.bold, mark.font.size = wrong, Pt(8.5)
            mark.font.color.rgb = RGBColor.from_string(_MARKS[span.status])
