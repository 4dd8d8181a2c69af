"""A document's flat blocks, nested into sections for layout."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from whiteboard.views.document import Block, Heading, Label, Line

_COLONS = ("：", ": ")


@dataclass
class Section:
    heading: Heading
    blocks: list[Block] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)

    @property
    def role(self) -> str:
        return self.heading.role

    @property
    def title(self) -> str:
        return "".join(span if isinstance(span, str) else span.text for span in self.heading.text)


def outline(blocks: Sequence[Block]) -> Section:
    """The root holds what comes before the first heading."""
    path = [Section(Heading([], level=1))]
    for block in blocks:
        if isinstance(block, Heading):
            while path[-1].heading.level >= block.level:
                path.pop()
            path[-1].parts.append(Section(block))
            path.append(path[-1].parts[-1])
        else:
            path[-1].blocks.append(block)
    return path[0]


def fields(items: Sequence[Line]) -> list[tuple[Line, Line]]:
    """Each item as a term and its text, if all of them read "label: text". Otherwise, none."""
    found = []
    for item in items:
        colon = next((at for at, span in enumerate(item[:3]) if span in _COLONS), None)
        if colon is None or not isinstance(item[0], Label):
            return []
        found.append((item[:colon], item[colon + 1 :]))
    return found
