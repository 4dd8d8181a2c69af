"""A document for Rich to print. Text is never read as markup or as control codes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from whiteboard.views.document import Block, Bullets, Document, Evidence, Heading, Label, Line, Paragraph
from whiteboard.views.printable import printable

TONES = {"plain": "bold", "good": "bold green", "warning": "bold yellow", "quiet": "dim"}
MARKS = {"verified": "green", "contradicted": "bold red", "unverified": "yellow", "opinion": "dim"}
# What stays on one line: a word, or a figure with its unit and mark, and the punctuation around it.
_WHOLE = re.compile(
    r"[（“《]?(?:[!-Z^-~]{1,30}[万亿]*[元倍天股]?|.)(?:\[[^\]]{1,8}\])?[，。；：、！？）”》]* *"
)


@dataclass(frozen=True)
class _Wrapped:
    """Rich breaks lines at spaces, and so would cut Chinese text anywhere, even inside a figure."""

    text: Text
    bullet: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        breaks, used = [], 0
        for part in _WHOLE.finditer(self.text.plain):
            if used and used + cell_len(part[0].rstrip()) > options.max_width - len(self.bullet):
                breaks.append(part.start())
                used = 0
            used += cell_len(part[0])
        for index, line in enumerate(self.text.divide(breaks)):
            line.rstrip()
            yield Text.assemble(" " * len(self.bullet) if index else self.bullet, line)


def to_terminal(document: Document) -> RenderableType:
    parts = [part for block in document.blocks for part in _block(block)]
    return Group(_line([document.title], "bold underline"), *parts)


def _block(block: Block) -> Iterator[RenderableType]:
    if isinstance(block, Heading):
        yield Text()
        yield _Wrapped(_line(block.text, "bold cyan" if block.level == 2 else "bold"))
    elif isinstance(block, Paragraph):
        yield _Wrapped(_line(block.text))
    elif isinstance(block, Bullets):
        yield from (_Wrapped(_line(item), "• ") for item in block.items)
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for header in block.headers:
            table.add_column(_line([header]), overflow="fold")
        for row in block.rows:
            table.add_row(*(_line([cell]) for cell in row))
        yield table
        yield Text()


def _line(line: Line, style: str = "") -> Text:
    text = Text(style=style)
    for span in line:
        if isinstance(span, Label):
            text.append(printable(span.text), TONES[span.tone])
        elif isinstance(span, Evidence):
            text.append(printable(span.text)).append(printable(span.mark), MARKS[span.status])
        else:
            text.append(printable(span).replace("\n", " "))
    return text
