"""Checked text as spans, and the table that leads from each figure to its fact, source and card."""

from collections import Counter
from collections.abc import Mapping, Sequence

from agents.evidence.records import Citation, Figure, Quotation
from agents.findings import Said
from storage.market.amounts import format_value
from storage.market.metrics import label
from storage.market.records import Fact
from storage.text import Lang, Text
from whiteboard.flows.result import Cited, Studied, claim
from whiteboard.views.document import Block, Evidence, Heading, Label, Paragraph, Span, Table

# A return or a percentile rests on more facts than a row can show.
MOST_FACTS = 3

_MARKS = {
    "verified": Text(zh="[✓{number}]", en="[✓{number}]"),
    "contradicted": Text(zh="[✗{number} 有误，应为{expected}]", en="[✗{number} wrong: it is {expected}]"),
    "unverified": Text(zh="[未核实]", en="[unverified]"),
    "opinion": Text(zh="[预测或观点]", en="[opinion]"),
}
_QUOTED = Text(zh="[引{number}]", en="[doc {number}]")
_DENIED = Text(zh="[引述，实为{expected}]", en="[quoted; it is {expected}]")
_NOT_FOUND = Text(zh="[未找到出处]", en="[source not found]")
_TITLE = Text(zh="数字与出处", en="Figures and their sources")
_TALLY = Text(
    zh="程序核对了文中每个数字：{verified} 处与已公布数据一致（✓），{contradicted} 处有误（✗），"
    "{cited} 处仅见于文件（引），{unverified} 处未能核实，{opinion} 处是预测或观点。",
    en="Code checked every figure: {verified} agree with published data (✓), {contradicted} are wrong (✗), "
    "{cited} appear only in a document (doc), {unverified} could not be verified, and {opinion} are opinion.",
)
_HEADERS = Text(zh="#|文中|依据|来源|发布日|首见于", en="#|As written|Rests on|Source|Published|First in")
_PAGE = Text(zh="第 {} 页", en="page {}")
_ASSUMED = Text(zh="（假定）", en=" (assumed)")


class Sources:
    """Numbers figures in the order in which a report shows them. Make one for each report."""

    def __init__(
        self,
        session_id: str,
        companies: Sequence[Studied],
        figures: Sequence[Cited],
        lang: Lang,
        first: int = 1,
    ) -> None:
        self._session_id = session_id
        self._companies: Mapping[str | None, Studied] = {company.code: company for company in companies}
        self._introduced = {claim(figure): figure.introduced_by for figure in figures}
        self._lang = lang
        self._first = first
        self._rows: dict[tuple[object, ...], list[str]] = {}
        self._tally: Counter[str] = Counter()

    def spans(self, said: Said) -> list[Span]:
        spans: list[Span] = []
        at = 0
        found: list[Figure | Quotation] = [*said.figures, *said.quotations]
        # A quotation's mark follows its closing quote.
        ends = ((item.end + isinstance(item, Quotation), item) for item in found)
        for end, item in sorted(ends, key=lambda pair: pair[0]):
            # A quotation may hold figures, and is then marked after the last of its words.
            start = max(at, item.start)
            end += len(" yuan") * said.text.startswith(" yuan", end)
            text = said.text[start:end]
            marked = (
                self._figure(item, text, said) if isinstance(item, Figure) else self._quote(item, text, said)
            )
            spans += [said.text[at:start], marked]
            at = end
        return [*spans, said.text[at:]]

    def blocks(self) -> list[Block]:
        """The closing section. Ask for it after every text has been through `spans`."""
        if not (self._tally or self._rows):
            return []
        tally = Paragraph([Label(_TALLY[self._lang].format_map(self._tally), "quiet")])
        table = [Table(_HEADERS[self._lang].split("|"), list(self._rows.values()))] if self._rows else []
        return [Heading([_TITLE[self._lang]], role="sources"), tally, *table]

    def _figure(self, figure: Figure, text: str, said: Said) -> Evidence:
        lang, company = self._lang, self._companies.get(figure.code)
        facts = [company.facts[id_] for id_ in figure.fact_ids if id_ in company.facts] if company else []
        card = self._introduced.get(claim(figure), said.card)
        quoted = figure.citation if figure.status == "unverified" else None
        self._tally["cited" if quoted else figure.status] += 1
        number, written = None, figure.text + (" ✗" if figure.status == "contradicted" else "")
        if quoted:
            number = self._row(claim(figure), written, self._document(quoted), card)
        elif company and facts and figure.status in ("verified", "contradicted"):
            number = self._row(claim(figure), written, self._data(company, facts), card)
        denied = figure.denied and figure.status == "unverified" and figure.expected_text
        form = _QUOTED if quoted else _DENIED if denied else _MARKS[figure.status]
        mark = form[lang].format(number=number or "", expected=figure.expected_text)
        return Evidence(text, figure.status, mark, number, facts, figure.citation, card)

    def _quote(self, quotation: Quotation, text: str, said: Said) -> Evidence:
        if (citation := quotation.citation) is None:
            return Evidence(text, "unverified", _NOT_FOUND[self._lang], None, (), None, said.card)
        short = quotation.text if len(quotation.text) <= 24 else quotation.text[:23] + "…"
        number = self._row((quotation.text, citation), short, self._document(citation), said.card)
        return Evidence(
            text, "verified", _QUOTED[self._lang].format(number=number), number, (), citation, said.card
        )

    def _row(self, key: tuple[object, ...], written: str, basis: Sequence[str], card: str) -> int:
        row = [str(len(self._rows) + self._first), written, *basis, card.removeprefix(f"{self._session_id}.")]
        return int(self._rows.setdefault(key, row)[0])

    def _data(self, company: Studied, facts: Sequence[Fact]) -> list[str]:
        lang = self._lang
        values = [
            f"{f.period} {label(f.metric, lang)} {format_value(f.value, f.unit, lang, f.error)}"
            for f in facts[:MOST_FACTS]
        ]
        name = f"{company.name} " if len(self._companies) > 1 else ""
        dates = [f"{f.published}{_ASSUMED[lang] if f.assumed else ''}" for f in facts if f.published]
        return [
            name + "; ".join(values) + (" …" if len(facts) > MOST_FACTS else ""),
            "; ".join(dict.fromkeys(fact.source for fact in facts)),
            max(dates, default=""),
        ]

    def _document(self, citation: Citation) -> list[str]:
        page = _PAGE[self._lang].format(citation.page) if citation.page else "—"
        return [page, citation.title, str(citation.published)]
