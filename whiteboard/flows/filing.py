"""What a finished session leaves to the institute: letters for analysts, their calls, and tickets."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from agents.brief import Brief
from agents.dossier import Dossier, pack_card
from agents.evidence.marks import unmark
from agents.findings import Finding, Said
from agents.memory.recall import subject_of
from agents.memory.records import Letter, LetterKind, digest, shorten
from agents.plan import Job, Record
from committee.records import BARS, STATUSES, Hearing
from storage.text import Text
from whiteboard.flows.result import Result
from whiteboard.institute.records import Call, Called, Posted, Raised, Ticketed, TicketKind

# A row holds one text and one reason, and stays well under 5 KB.
TEXT_BYTES = 600
LONG_BYTES = 1200

_UNDEFENDED = Text(
    zh="分析师 {} 既没有放弃这个被否决的观点，也没有为它辩护。",
    en="Analyst {} neither gave up this rejected view nor defended it.",
)
# All but words and what changes a number's value: 1.5 is not 15, nor -5 5.
_ORNAMENT = re.compile(r"(?:(?![-.]\d)[^\w%])+")


class Clerk:
    def __init__(self, job: Job, dossier: Dossier) -> None:
        self._job = job
        self._brief = brief = Brief.of(job)
        self._dossier = dossier
        self._subject = subject_of(brief, dossier.packs)
        self._dated = dossier.latest_date(brief.cutoff.day)

    def research(self, result: Result) -> list[Record]:
        # A review's findings belong to the session that made them.
        own = [finding for finding in result.findings if finding.card.startswith(f"{self._job.session_id}.")]
        letters = [*self._work(own), *self._minutes(result), *self._leads(result, own)]
        return [
            Posted(letters=tuple(letters)).record,
            Called(calls=tuple(self._calls(own))).record,
            Ticketed(tickets=tuple(self._tickets(result, own))).record,
        ]

    def to_verify(self, items: Iterable[Said]) -> list[Record]:
        """A debate's speakers are sides and not analysts, so it leaves tickets alone."""
        return [Ticketed(tickets=tuple(self._ticket("verify", item.marked) for item in items)).record]

    def _work(self, findings: Sequence[Finding]) -> Iterator[Letter]:
        for finding in findings:
            if finding.view:
                yield self._letter(finding.analyst, "position", finding.view.marked, finding.analysis.marked)
                for item in finding.to_verify or finding.risks:
                    yield self._letter(finding.analyst, "doubt", item.marked)
            elif finding.question:
                yield self._letter(
                    finding.analyst, "answer", finding.question.marked, finding.analysis.marked
                )
            for each in finding.reckonings:
                if each.reason:
                    letter = self._letter(
                        finding.analyst, "response", each.rejection.text, each.reason.marked
                    )
                    yield letter.model_copy(
                        update={"decision": each.decision, "settles": each.rejection.letters}
                    )

    def _minutes(self, result: Result) -> Iterator[Letter]:
        lang = self._job.lang
        # A point that the committee failed to hear is disputed, but nobody has rejected it.
        heard = [
            hearing for hearing in result.minutes.hearings if hearing.chair and hearing.bar != "unchallenged"
        ]
        rulings = " ".join(f"({STATUSES[h.status][lang]}) {shorten(h.point.text.marked, 170)}" for h in heard)
        members = dict.fromkeys(finding.analyst for finding in result.findings if not finding.asked_by)
        for analyst in members if heard else ():
            yield self._letter(analyst, "minutes", rulings)
        for hearing in heard:
            for analyst in hearing.point.supporters if hearing.status == "disputed" else ():
                yield self._letter(analyst, "rejected", hearing.point.text.marked, self._why(hearing))

    def _leads(self, result: Result, own: Sequence[Finding]) -> Iterator[Letter]:
        cards = {finding.card for finding in own}
        for lead in result.leads:
            if lead.analyst and lead.question.card in cards:
                yield self._letter(lead.analyst, "lead", lead.question.marked)

    def _calls(self, findings: Sequence[Finding]) -> Iterator[Call]:
        subject, brief = self._subject, self._brief
        if all(pack.code != subject.key for pack in self._dossier.packs):
            return
        for finding in findings:
            if finding.stance and finding.view:
                yield Call(
                    id=digest(finding.analyst, subject.fictional, subject.key, self._dated),
                    analyst=finding.analyst,
                    subject=subject,
                    dated=self._dated,
                    stance=finding.stance,
                    view=shorten(finding.view.marked, TEXT_BYTES),
                    card=finding.card,
                    model=finding.model,
                    data=brief.data,
                    backdated=not brief.cutoff.present,
                )

    def _tickets(self, result: Result, own: Sequence[Finding]) -> Iterator[Raised]:
        hearings = result.minutes.hearings
        for hearing in hearings:
            if hearing.status == "disputed":
                point = hearing.point
                yield self._ticket("disputed", point.text.marked, self._why(hearing), point.supporters)
        for finding in own:
            for each in finding.reckonings:
                if each.reason is None:
                    reason = _UNDEFENDED[self._job.lang].format(finding.analyst)
                    yield self._ticket("undefended", each.rejection.text, reason, (finding.analyst,))
        authors = {finding.card: (finding.analyst,) for finding in result.findings}
        tested = {hearing.falsifier: hearing.point.supporters for hearing in hearings}
        for item in result.verify_notes:
            yield self._ticket("verify", item.marked, analysts=tested.get(item) or authors.get(item.card, ()))

    def _why(self, hearing: Hearing) -> str:
        if hearing.bar:
            return BARS[hearing.bar][self._job.lang]
        return hearing.reason.marked if hearing.reason else ""

    def _letter(self, analyst: str, kind: LetterKind, text: str, reason: str = "") -> Letter:
        pack = pack_card(self._job)
        return Letter(
            id=digest(self._job.session_id, analyst, kind, text, reason),
            analyst=analyst,
            kind=kind,
            subject=self._subject,
            dated=self._dated,
            text=shorten(text, TEXT_BYTES),
            reason=shorten(reason, LONG_BYTES if kind in ("position", "answer") else TEXT_BYTES),
            evidence=pack.id if pack else None,
        )

    def _ticket(self, kind: TicketKind, text: str, reason: str = "", analysts: Sequence[str] = ()) -> Raised:
        subject = self._subject
        words = _ORNAMENT.sub("", unicodedata.normalize("NFKC", unmark(text))).casefold()
        return Raised(
            # Each analyst answers for its own silence.
            id="t"
            + digest(kind, subject.fictional, subject.key, words, kind == "undefended" and analysts[0]),
            kind=kind,
            subject=subject,
            as_of=self._brief.cutoff.day,
            text=shorten(text, LONG_BYTES),
            reason=shorten(reason, TEXT_BYTES),
            analysts=tuple(analysts),
        )
