"""The checker's verdicts as marks in the text, and what counts for or against its writer."""

import re

from agents.evidence.records import Checked, Citation, Figure
from storage.text import Lang, Text

_WORDS = {
    "verified": Text(zh="✓", en="✓"),
    "contradicted": Text(zh="✗应为", en="✗ should be "),
    "unverified": Text(zh="?未核实", en="? unverified"),
    "denied": Text(zh="?引述，实为", en="? quoted; it is "),
    "cited": Text(zh="§见", en="§ from "),
    "unfound": Text(zh="?未找到原文", en="? not found in sources"),
}
_ID = r"[a-z][a-z0-9_]{0,40}@\d{4}[0-9a-z-]{1,8}"
# Our marks, whatever a model may write to look like them, and cited fact ids.
MARKS = re.compile(
    r"[\[【［(（] ?(?:[✓✔✅☑√✗✘❌×§]|[?？] ?(?:未|引述|unverified|quoted|not found)"
    r"|已核实|已验证|未核实|verified|unverified)"
    r"[^\[\]【】［］()（）\n]{0,120}[\]】］)）]"
    rf"|[\[【(（`] ?(?:\d{{6}}[:/])?{_ID}(?: ?[,，、;] ?{_ID}){{0,12}} ?[\]】)）`]"
    rf"|(?<![a-z0-9_]){_ID}|(?<=[\d%元亿万倍点]) ?[✓✔✅]\ufe0f?",
    re.IGNORECASE,
)


def mark(checked: Checked, lang: Lang) -> str:
    """The text with a mark after each figure and quotation. Opinions get none."""
    notes = [(figure.end, _note(figure, lang)) for figure in checked.figures if figure.status != "opinion"]
    for quotation in checked.quotations:
        words = _source(quotation.citation, lang) if quotation.citation else _WORDS["unfound"][lang]
        notes.append((quotation.end + 1, words))
    pieces, at = [], 0
    for end, note in sorted(notes):
        # Only the checker's own marks may reach a reader.
        pieces += [unmark(checked.text[at:end]), f"[{note}]"]
        at = end
    return "".join([*pieces, unmark(checked.text[at:])])


def _note(figure: Figure, lang: Lang) -> str:
    if figure.citation:
        return _source(figure.citation, lang)
    if figure.status == "contradicted" or (figure.denied and figure.status == "unverified"):
        return f"{_WORDS['denied' if figure.denied else 'contradicted'][lang]}{figure.expected_text}"
    return _WORDS[figure.status][lang]


def _source(citation: Citation, lang: Lang) -> str:
    # A title is untrusted, and must not close the mark or open a link.
    title = " ".join(re.sub(r"[^\w\s.-]", " ", citation.title).split())[:40]
    page = Text(zh=f" 第{citation.page}页", en=f", p. {citation.page}")[lang] if citation.page else ""
    return f"{_WORDS['cited'][lang]}{title}{page}"


def unmark(text: str) -> str:
    """The text without marks or fact ids, which a model may have copied or forged."""
    # Taking one mark out can close up another around it.
    for _ in range(4):
        text, count = MARKS.subn("", text)
        if not count:
            return text
    return re.sub("[✓✔✅☑√✗✘❌§]", "", text)


def evidence(checked: Checked) -> frozenset[str]:
    """The distinct facts and quotations that the text rests on."""
    facts = {each for figure in checked.figures if figure.status == "verified" for each in figure.fact_ids}
    quotes = {
        f"quote:{each.citation.document_id}:{each.text}" for each in checked.quotations if each.citation
    }
    return frozenset(facts | quotes)


def contradicted(checked: Checked) -> list[Figure]:
    """The figures that count against the writer. One quoted in order to deny it is not among them."""
    return [figure for figure in checked.figures if figure.status == "contradicted"]
