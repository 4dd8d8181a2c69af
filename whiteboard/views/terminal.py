"""A document for Rich to print. Text is never read as markup or as control codes."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from whiteboard.cli.console import printable
from whiteboard.views.document import Block, Bullets, Document, Evidence, Heading, Label, Line, Paragraph

TONES = {"plain": "bold", "good": "bold green", "warning": "bold yellow", "quiet": "dim"}
MARKS = {"verified": "green", "contradicted": "bold red", "unverified": "yellow", "opinion": "dim"}


def to_terminal(document: Document) -> RenderableType:
    parts = [part for block in document.blocks for part in _block(block)]
    return Group(_line([document.title], "bold underline"), *parts)


def _block(block: Block) -> Iterator[RenderableType]:
    if isinstance(block, Heading):
        yield Text()
        yield _line(block.text, "bold cyan" if block.level == 2 else "bold")
    elif isinstance(block, Paragraph):
        yield _line(block.text)
    elif isinstance(block, Bullets):
        grid = Table.grid(padding=(0, 1))
        grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for item in block.items:
            grid.add_row("•", _line(item))
        yield grid
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for header in block.headers:
            table.add_column(_line([header]), overflow="fold")
        for row in block.rows:
            table.add_row(*(_line([cell]) for cell in row))
        yield table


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
