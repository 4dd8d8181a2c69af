"""A document as HTML. Jinja escapes every string, so nothing that a model wrote is markup."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from storage.market.amounts import format_value
from storage.market.metrics import label
from storage.text import Lang
from whiteboard.flows.result import Studied
from whiteboard.views.charts import DOWN, MAIN, MUTED, UP, Figure, plotly_script
from whiteboard.views.document import Block, Document, Evidence, Heading
from whiteboard.views.html.outline import Section, fields, outline
from whiteboard.views.sources import MOST_FACTS
from whiteboard.views.wording import words_of

FOLDER = Path(__file__).parent
STYLE, SCRIPT = FOLDER / "document.css", FOLDER / "charts.js"
# Key data and charts follow these, so that what could cost money is still read first.
_FIRST = ("caution", "risks", "to_verify", "conclusion")
# The theme's variable for each colour that a figure names.
_PALETTE = {UP: "--up", DOWN: "--down", MAIN: "--accent", MUTED: "--faint"}
_MARK = re.compile(r"\[([✗?§][^\[\]]*)\]")
_TONES = {"✗": "contradicted", "?": "unverified", "§": "cited"}


@dataclass(frozen=True)
class Exhibits:
    """What HTML shows of a report beside its text."""

    companies: Sequence[Studied] = ()
    charts: Sequence[Figure] = ()
    # Who wrote each card, by its id. Nobody, where code did.
    authors: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rendered:
    html: Markup
    # Each section's anchor and title.
    contents: Sequence[tuple[str, str]]


def _marked(text: str) -> Markup:
    """Text whose marks are only characters, as in a summary. With no source to open, a tick is left out."""
    chip = Markup('<small class="mark {}">{}</small>')
    pieces = _MARK.split(text.replace("[✓]", ""))
    return Markup().join(
        chip.format(_TONES[piece[0]], piece) if at % 2 else piece for at, piece in enumerate(pieces)
    )


def environment(folder: Path) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters["marked"] = _marked
    return templates


_templates = environment(FOLDER)
_templates.globals |= {"fields": fields, "label": label, "format_value": format_value}
_templates.tests["numeric"] = re.compile(r"(?!.*\d-\d)[-+\d.,%–— ]*").fullmatch
_templates.filters["kind"] = lambda part: type(part).__name__


def to_fragment(
    blocks: Sequence[Block],
    exhibits: Exhibits,
    lang: Lang,
    link: Callable[[str], str] | None = None,
    *,
    as_spoken: bool = False,
) -> Rendered:
    """`link` gives the address of a card's workspace, where there is a server to show it.

    `as_spoken` puts a debate's verdict after its rounds.
    """
    words, root = words_of("html", lang), outline(blocks)
    sections = [section for section in root.parts if section.role != "headline"]
    if exhibits.charts or any(company.headline for company in exhibits.companies):
        after = max((at + 1 for at, section in enumerate(sections) if section.role in _FIRST), default=0)
        title = words["headline" if exhibits.companies else "charts"]
        sections.insert(after, Section(Heading([title], role="headline")))
    roles = [section.role for section in sections]
    if as_spoken and "round" in roles and "conclusion" in roles:
        last = max(at for at, role in enumerate(roles) if role == "round")
        sections.insert(last, sections.pop(roles.index("conclusion")))
    anchors = [
        section.role if section.role not in ("", "round") else f"part-{at}"
        for at, section in enumerate(sections)
    ]
    notes: dict[tuple[Any, ...], tuple[str, Evidence]] = {}

    def note(figure: Evidence) -> str:
        """The id of what the figure's mark opens. Repeats of a figure share one."""
        key = (figure.text, figure.mark, figure.card, figure.citation, *figure.facts[:MOST_FACTS])
        return notes.setdefault(key, (f"figure-{len(notes)}", figure))[0]

    html = _templates.get_template("document.html").render(
        lead=root.blocks,
        sections=list(zip(anchors, sections, strict=True)),
        exhibits=exhibits,
        note=note,
        notes=notes,
        serial=count().__next__,
        link=link,
        palette=_PALETTE,
        most_facts=MOST_FACTS,
        words=words,
        lang=lang,
    )
    return Rendered(Markup(html), [(anchor, s.title) for anchor, s in zip(anchors, sections, strict=True)])


def to_html(document: Document, exhibits: Exhibits, lang: Lang) -> bytes:
    """One file. Its policy lets it run its own scripts, and load nothing."""
    scripts = [path.read_text(encoding="utf-8") for path in (plotly_script(), SCRIPT) if exhibits.charts]
    digests = (b64encode(sha256(script.encode()).digest()).decode() for script in scripts)
    page = _templates.get_template("file.html").render(
        lang=lang,
        title=document.title,
        body=to_fragment(document.blocks, exhibits, lang).html,
        style=Markup(STYLE.read_text(encoding="utf-8")),
        scripts=map(Markup, scripts),
        allowed=" ".join(f"'sha256-{digest}'" for digest in digests) or "'none'",
    )
    return page.encode(errors="replace")
