"""The body of a research or committee report. What could cost money comes first, and the working last."""

from collections.abc import Iterator, Sequence

from agents.findings import Finding, Said, says_something
from agents.stances import STANCES
from committee.records import BARS, STATUSES, Hearing
from committee.striking import doubtful
from storage.market.amounts import format_value
from storage.market.metrics import label
from storage.text import Lang
from whiteboard.engine.records import SessionView
from whiteboard.flows.result import Lead, Result
from whiteboard.views.document import Block, Bullets, Document, Heading, Label, Line, Paragraph, Span, section
from whiteboard.views.sources import Sources
from whiteboard.views.wording import words_of


def body(session: SessionView, lang: Lang) -> Document:
    writer = _Writer(session, lang)
    return Document(writer.title(), list(writer.blocks()))


class _Writer:
    def __init__(self, session: SessionView, lang: Lang) -> None:
        self.session = session
        self.lang = lang
        self.words = words_of("research", lang)
        self.result = result = Result.model_validate(session.result)
        self.sources = Sources(session.id, result.companies, result.figures, lang)
        self.authors = {card.id: card.analyst for card in session.cards}
        self.authors |= {finding.card: finding.analyst for finding in result.findings}

    def title(self) -> str:
        names = [self.words["company"].format(name=c.name, code=c.code) for c in self.result.companies]
        return self.words[self.session.kind].format(self.words["comma"].join(names)).strip(" :：")

    def blocks(self) -> Iterator[Block]:
        result, words, spans = self.result, self.words, self.sources.spans
        yield from map(Paragraph, self._scope())
        yield from section(words["caution"], list(self._cautions()), "caution")
        yield from section(words["risks"], [self._signed(risk) for risk in result.risk_notes], "risks")
        yield from section(
            words["to_verify"], [self._to_verify(item) for item in result.verify_notes], "to_verify"
        )
        yield from self._conclusion()
        yield from self._headline()
        if result.minutes.hearings:
            yield Heading([words["points"]], role="points")
        for number, hearing in enumerate(result.minutes.hearings, 1):
            yield from self._hearing(number, hearing)
        yield from section(words["dissent"], [spans(item) for item in result.minutes.dissent])
        reviewed = any(hearing.chair for hearing in result.minutes.hearings)
        positions = [self._position(finding) for finding in result.findings if not finding.asked_by]
        yield from section(words["findings" if reviewed else "unreviewed"], positions, "positions")
        yield from section(words["reckonings"], list(self._reckonings()))
        yield from section(words["followups"], [self._answer(f) for f in result.findings if f.asked_by])
        yield from section(words["leads"], [self._lead(lead) for lead in result.leads])
        yield from section(words["missing"], list(self._gaps()))
        yield from self.sources.blocks()

    def _scope(self) -> Iterator[Line]:
        result, words = self.result, self.words
        for company in result.companies:
            dates = {"statement": company.latest_statement, "bar": company.latest_bar}
            text = words["comma"].join(words[name].format(day) for name, day in dates.items() if day)
            yield [Label(self._of(company.name) + text[:1].upper() + text[1:], "quiet")]
        if result.reviews:
            yield [Label(words["reviews"].format(result.reviews), "quiet")]
        if result.documents:
            yield [Label(words["documents"].format(words["comma"].join(result.documents)), "quiet")]
        if result.question:
            yield self._field("motion" if self.session.kind == "committee" else "question", result.question)

    def _cautions(self) -> Iterator[Line]:
        result, words, lang = self.result, self.words, self.lang
        for company in result.companies:
            for gap in company.grave_gaps:
                name = self._of(company.name)
                yield [Label(words[gap.reason], "warning"), words["colon"], name, gap.text[lang]]
        spent = any(failure.over_budget for failure in result.failures)
        if result.failures:
            cause = words["spent" if spent else "failures"].format(self.session.id)
            yield [Label(words["partial"], "warning"), words["colon"], cause]
        # Cards that failed together, as on a bad key, share a line.
        causes: dict[str, list[str]] = {}
        for failure in result.failures:
            cause = words["over_budget"] if failure.over_budget else failure.error or words["not_run"]
            who = f"{failure.card} ({self._name(failure.analyst)})" if failure.analyst else failure.card
            causes.setdefault(cause, []).append(who)
        for cause, cards in causes.items():
            yield [words["comma"].join(cards), words["colon"], cause]
        for warning in result.warnings:
            yield [warning[lang]]

    def _to_verify(self, item: Said) -> Line:
        for number, hearing in enumerate(self.result.minutes.hearings, 1):
            if item == hearing.falsifier:
                return self._signed(item, self.words["falsifier"].format(number))
        return self._signed(item, self.words["doubtful"] if doubtful(item) else None)

    def _conclusion(self) -> Iterator[Block]:
        minutes, words = self.result.minutes, self.words
        yield Heading([words["conclusion"]], role="conclusion")
        if minutes.conclusion:
            yield Paragraph(self._signed(minutes.conclusion))
        if not any(hearing.chair for hearing in minutes.hearings):
            yield Paragraph([words["no_review" if self.result.failures else "no_points"]])
            return
        points = {
            status: [self.sources.spans(h.point.text) for h in minutes.hearings if h.status == status]
            for status in (("disputed",) if minutes.conclusion else STATUSES)
        }
        if minutes.struck:
            yield Paragraph([Label(words["struck"].format(len(minutes.struck)), "quiet")])
        if points.get("upheld"):
            yield Paragraph([words["withheld"] if minutes.withheld else "", words["upheld"]])
            yield Bullets(points["upheld"])
        elif not minutes.conclusion:
            yield Paragraph([words["none_upheld"]])
        if points["disputed"]:
            yield Paragraph([Label(words["disputed"], "warning")])
            yield Bullets(points["disputed"])

    def _headline(self) -> Iterator[Block]:
        lang, lines = self.lang, []
        for company in self.result.companies:
            periods: dict[str, list[str]] = {}
            for fact in company.headline:
                value = format_value(fact.value, fact.unit, lang, fact.error)
                periods.setdefault(fact.period, []).append(f"{label(fact.metric, lang)} {value}")
            for period, values in periods.items():
                lines.append(
                    [self._of(company.name), period, self.words["colon"], self.words["comma"].join(values)]
                )
        yield from section(self.words["headline"], lines, "headline")

    def _hearing(self, number: int, hearing: Hearing) -> Iterator[Block]:
        point, words = hearing.point, self.words
        status = Label(
            STATUSES[hearing.status][self.lang], "good" if hearing.status == "upheld" else "warning"
        )
        yield Heading([f"{number}. ", status, words["colon"], *self.sources.spans(point.text)], level=3)
        supporters = words["comma"].join(map(self._name, point.supporters)) or words["nobody"]
        items: list[Line] = [[Label(words["supporters"]), words["colon"], supporters]]
        parts = {"assumption": point.assumption, "challenge": hearing.challenge, "rebuttal": hearing.rebuttal}
        for name, said in parts.items():
            if said and says_something(said):
                items.append(self._field(name, said, signed=name == "rebuttal"))
        if hearing.bar:
            overruled = words["overruled"] if hearing.chair == "upheld" else ""
            items.append([Label(words["barred"]), words["colon"], BARS[hearing.bar][self.lang], overruled])
        # The reason for a ruling that code overturned would only mislead.
        if hearing.reason and hearing.reason.text and hearing.chair == hearing.status:
            items.append(self._field("ruling", hearing.reason))
        yield Bullets(items)

    def _position(self, finding: Finding) -> Line:
        asked = [*self.sources.spans(finding.question), " → "] if finding.question else []
        stance = self.words["signed"].format(STANCES[finding.stance][self.lang]) if finding.stance else ""
        return [self._author(finding), stance, self.words["colon"], *asked, *self._joined(finding.argument)]

    def _reckonings(self) -> Iterator[Line]:
        words = self.words
        for finding in self.result.findings:
            for each in finding.reckonings:
                view = words["rejected"].format(dated=each.rejection.dated, text=each.rejection.text)
                if each.reason:
                    answer = [Label(words[each.decision]), words["colon"], *self.sources.spans(each.reason)]
                else:
                    answer = [Label(words["undefended"], "warning")]
                yield [self._author(finding), view, *answer]

    def _answer(self, finding: Finding) -> Line:
        assert finding.question
        colon = self.words["colon"]
        question = [
            self.words["asks"].format(self._name(finding.asked_by)),
            *self.sources.spans(finding.question),
        ]
        said = says_something(finding.analysis)
        answer = self.sources.spans(finding.analysis) if said else [self.words["unanswered"]]
        return [*question, " ", self._author(finding), colon, *answer]

    def _lead(self, lead: Lead) -> Line:
        to = self._name(lead.analyst) if lead.analyst else lead.to
        note = self.words["lead"].format(asker=self._name(lead.asked_by), to=to, why=self.words[lead.why])
        return [*self.sources.spans(lead.question), Label(note, "quiet")]

    def _gaps(self) -> Iterator[Line]:
        for company in self.result.companies:
            if texts := [gap.text[self.lang] for gap in company.missing if gap not in company.grave_gaps]:
                yield [self._of(company.name), self.words["semicolon"].join(texts)]

    def _field(self, name: str, said: Said, *, signed: bool = False) -> Line:
        text = self._signed(said) if signed else self.sources.spans(said)
        return [Label(self.words[name]), self.words["colon"], *text]

    def _signed(self, said: Said, name: str | None = None) -> Line:
        author = self.authors.get(said.card)
        name = name or (self._name(author) if author else self.words["signal"])
        return [*self.sources.spans(said), Label(self.words["signed"].format(name), "quiet")]

    def _joined(self, texts: Sequence[Said]) -> list[Span]:
        return [span for said in texts for span in (*self.sources.spans(said), " ")]

    def _author(self, finding: Finding) -> Label:
        several = any(other.model != self.session.model for other in self.result.findings)
        return Label(self._name(finding.analyst) + (f" ({finding.model})" if several else ""))

    def _name(self, analyst: str | None) -> str:
        return name[self.lang] if (name := self.result.names.get(analyst or "")) else analyst or ""

    def _of(self, company: str) -> str:
        return company + self.words["colon"] if len(self.result.companies) > 1 else ""
