"""How any card speaks: prompt, ask, check every word, and send wrong figures back once."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from agents import prompts
from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier, dossier_of
from agents.evidence.marks import contradicted
from agents.evidence.records import Figure
from agents.findings import Reading, Said, says_something
from agents.instructions import instructions_in
from agents.lookup import sources_on
from agents.memory.records import Recall
from agents.models.protocol import Answer, Message, R, Request
from agents.plan import Job
from agents.roster import Analyst
from storage.errors import Problem

# For the sources of one text.
MOST_SEARCHES = 4


class Speaker:
    """One attempt at a card that a model answers: as an analyst, or in a role such as a debater's."""

    def __init__(self, desk: Desk, job: Job, dossier: Dossier | None = None) -> None:
        self.desk = desk
        self.job = job
        self.brief = Brief.of(job)
        self.dossier = dossier or dossier_of(job)
        self._role = desk.roster[job.spec.analyst] if job.spec.analyst else None
        self.model = self.brief.model_for(job.spec.kind, self._role)
        self.recall = self.dossier.recalls.get(job.spec.analyst or "", Recall())
        self._caller = desk.models.caller(job)
        self._reading = Reading()
        self._checked: dict[str, Said] = {}
        self._sources_on = cache(partial(sources_on, desk, self.brief, self.dossier))

    @property
    def analyst(self) -> Analyst:
        assert self._role, "this card has no analyst"
        return self._role

    def speak(
        self,
        prompt: str,
        reply: type[R],
        by_rules: Callable[[], R],
        *,
        reading: Reading | None = None,
        folder: Path = prompts.FOLDER,
        temperature: float = 0.3,
        correct: bool = True,
        **values: object,
    ) -> Answer[R]:
        """Answer the prompt file `prompt`. Pass each text of the reply through `said` before keeping it."""
        self._reading = reading or Reading()
        task = prompts.render(prompt, self.job.lang, folder, role=self._role, reading=self._reading, **values)
        turns = [Message(role="user", content=task + self._recalled() + self._instructed())]
        request = Request(self.dossier.prefix, turns, reply, by_rules, temperature, stream=self.brief.stream)
        first = self._caller.ask(self.model, request)
        if not (correct and (wrong := self._wrong(first))):
            return first
        correction = prompts.render("correction", self.job.lang, figures=wrong)
        turns = [
            *turns,
            Message(role="assistant", content=first.value.model_dump_json()),
            Message(role="user", content=correction),
        ]
        # The first reply is paid for and its faults are marked, so it is kept unless this one improves on it.
        with suppress(Problem):
            second = self._caller.ask(self.model, replace(request, turns=turns, stream=False))
            if len(self._wrong(second)) < len(wrong):
                return second
        return first

    def read(
        self,
        prompt: str,
        reply: type[R],
        by_rules: Callable[[], R],
        *,
        folder: Path = prompts.FOLDER,
        kind: str | None = None,
        **values: object,
    ) -> Answer[R]:
        """A clerical call, which needs neither the pack nor a role."""
        turn = Message(role="user", content=prompts.render(prompt, self.job.lang, folder, **values))
        model = self.brief.models.get(prompt, self.model)
        return self._caller.ask(model, Request("", [turn], reply, by_rules, temperature=0, kind=kind))

    def said(self, text: str) -> Said:
        if text not in self._checked:
            card, passages = self.job.card_id, self._reading.passages
            said = self.dossier.check(text, card, passages)
            # It may repeat a source that only a colleague was shown.
            queries = list(dict.fromkeys(_unsourced(said)))[:MOST_SEARCHES]
            if more := [p for query in queries for p in self._sources_on(query)]:
                said = self.dossier.check(text, card, (*passages, *more))
            self._checked[text] = said
        return self._checked[text]

    def each(self, texts: list[str]) -> tuple[Said, ...]:
        """The texts that say something, once each."""
        return tuple(said for said in map(self.said, dict.fromkeys(texts)) if says_something(said))

    def _instructed(self) -> str:
        """Last in the card's own turn, so that the prefix which the session shares stays as it was."""
        job = self.job
        given = [
            self.said(i.text) for i in instructions_in(job.session_params) if job.spec.key not in i.missed_by
        ]
        return "\n" + prompts.render("instructions", job.lang, instructions=given) if given else ""

    def _recalled(self) -> str:
        """Only a position answers for rejected views. A rebuttal needs just where its speaker stands."""
        kind, recall = self.job.spec.kind, self.recall
        text = prompts.render(
            "notes",
            self.job.lang,
            notes=[n for n in recall.notes if kind != "rebuttal" or n.kind in ("stance", "retracted")],
            letters=recall.inbox if kind != "rebuttal" else (),
            rejections=recall.rejections if kind == "analyst" else (),
        )
        return text and f"\n{text}"

    def _wrong(self, answer: Answer[R]) -> list[Figure]:
        texts = _texts(answer.value.model_dump())
        found = (figure for text in texts for figure in contradicted(self.said(text)))
        return list({(figure.text, figure.fact_ids): figure for figure in found}.values())


def _unsourced(said: Said) -> Iterator[str]:
    """Quotations that were not found, and the words that lead up to figures that were not."""
    yield from (quotation.text for quotation in said.quotations if not quotation.citation)
    for figure in said.figures:
        if figure.status == "unverified" and not figure.citation:
            yield re.split(r"[。；;，\n]|[.,]\s", said.text[: figure.end])[-1]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
