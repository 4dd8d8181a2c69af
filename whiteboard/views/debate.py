"""The body of a debate's report: the risks and what to verify, then the verdict, then the record."""

from collections.abc import Iterator

from agents.findings import Said
from agents.stances import STANCES
from committee.debate.records import ANGLES, CONFIDENCES, PHASES, SIDES, Confidence, Speech
from storage.text import Lang
from whiteboard.engine.ids import key_of
from whiteboard.engine.records import SessionView
from whiteboard.flows.debate import DebateResult, ToVerify
from whiteboard.views.document import (
    Block,
    Bullets,
    Document,
    Heading,
    Label,
    Line,
    Paragraph,
    Span,
    Table,
    section,
)
from whiteboard.views.sources import Sources
from whiteboard.views.wording import words_of


def body(session: SessionView, lang: Lang) -> Document:
    writer = _Writer(session, lang)
    company = writer.words["company"].format(name=writer.result.name, code=writer.result.code)
    return Document(writer.words["debate"].format(company), list(writer.blocks()))


class _Writer:
    def __init__(self, session: SessionView, lang: Lang) -> None:
        self.session_id = session.id
        self.lang = lang
        self.words = words_of("research", lang) | words_of("debate", lang)
        self.result = result = DebateResult.model_validate(session.result)
        self.sources = Sources(session.id, [result.company], result.figures, lang)
        self.models = {speech.model for speech in result.speeches}

    def blocks(self) -> Iterator[Block]:
        result, words = self.result, self.words
        yield from section(words["caution"], list(self._cautions()), "caution")
        if result.judged:
            risks: list[Line] = [self.sources.spans(risk) for risk in result.risk_notes]
            if result.verdict and not risks:
                risks = [[words["no_risks"]]]
            yield from section(words["risks"], risks, "risks")
            yield from section(
                words["to_verify"], [self._to_verify(note) for note in result.verify_notes], "to_verify"
            )
            yield from self._verdict()
            yield from self._agreement()
            yield from self._sides() if self.models else ()
        for round in (round for round in result.rounds if round.bull or round.bear):
            title = words["round"].format(number=round.number, phase=PHASES[round.phase][self.lang])
            yield Heading([title], role="round")
            for name, speech in zip(SIDES.values(), (round.bull, round.bear), strict=True):
                model = f" ({speech.model})" if speech and len(self.models) > 1 else ""
                yield Heading([name[self.lang] + model], level=3)
                yield Bullets(list(self._speech(speech))) if speech else Paragraph([words["unfinished"]])
        yield from self.sources.blocks()

    def _cautions(self) -> Iterator[Line]:
        result, words = self.result, self.words
        for gap in result.company.grave_gaps:
            yield [Label(words[gap.reason], "warning"), words["colon"], gap.text[self.lang]]
        if result.failures:
            cause = "spent" if any(failure.over_budget for failure in result.failures) else "failures"
            yield [Label(words["partial"], "warning"), words["colon"], words[cause].format(self.session_id)]
        for failure in result.failures:
            if failure.error:
                yield [failure.title, words["colon"], failure.error]
        for name in result.wrong_names:
            yield [words["wrong_name"].format(name)]

    def _to_verify(self, note: ToVerify) -> Line:
        origin = self.words.get(f"from_{note.origin}", "").format(key_of(note.said.card))
        return [*self.sources.spans(note.said), *([Label(origin, "quiet")] if origin else [])]

    def _verdict(self) -> Iterator[Block]:
        result, words, lang, colon = self.result, self.words, self.lang, self.words["colon"]
        yield Heading([words["verdict"]], role="conclusion")
        if (verdict := result.verdict) is None:
            yield Paragraph([words["no_verdict"]])
            return
        confidence = self._confidence(result.confidence, verdict.stated_confidence)
        thesis = self.sources.spans(verdict.thesis) if verdict.thesis.text else [words["no_thesis"]]
        caps: list[Line] = [
            [Label(words["cap"].format(CONFIDENCES[cap.most][lang]), "warning"), colon, cap.text[lang]]
            for cap in result.caps
        ]
        yield Bullets(
            [
                [Label(words["stance"]), colon, STANCES[verdict.stance][lang]],
                [Label(words["confidence"]), colon, confidence],
                [Label(words["thesis"]), colon, *thesis],
                *caps,
            ]
        )

    def _agreement(self) -> Iterator[Block]:
        if agreement := self.result.agreement:
            words = self.words
            names = [
                STANCES[stance][self.lang] if stance else words["no_stance"] for stance in agreement.stances
            ]
            values = dict(agreement) | {"count": len(names), "stances": words["comma"].join(names)}
            yield Heading([words["agreement"]])
            yield Paragraph([words["agreed"].format_map(values)])

    def _sides(self) -> Iterator[Block]:
        rows = [
            [
                SIDES[standing.side][self.lang],
                str(standing.evidenced),
                str(standing.inadmissible),
                self._confidence(standing.confidence, standing.stated_confidence),
            ]
            for standing in self.result.sides
        ]
        yield Heading([self.words["sides"]])
        yield Table(self.words["side_headers"].split("|"), rows)

    def _speech(self, speech: Speech) -> Iterator[Line]:
        words = self.words
        for argument in speech.public:
            lead: list[Span] = [] if argument.admissible else [Label(words["not_counted"], "warning"), " "]
            if argument.angle:
                lead += [Label(ANGLES[argument.angle][self.lang]), words["colon"]]
            yield [*lead, *self.sources.spans(argument.said)]
        if not speech.public:
            yield [words["silent"]]
        yield from self._field("admission", speech.admission)
        yield from self._field("own_conclusion", speech.conclusion)

    def _field(self, name: str, said: Said | None) -> Iterator[Line]:
        if said:
            yield [Label(self.words[name]), self.words["colon"], *self.sources.spans(said)]

    def _confidence(self, final: Confidence | None, stated: Confidence | None) -> str:
        if final is None or stated is None:
            return "—"
        lowered = self.words["lowered"].format(CONFIDENCES[stated][self.lang]) if final != stated else ""
        return CONFIDENCES[final][self.lang] + lowered
