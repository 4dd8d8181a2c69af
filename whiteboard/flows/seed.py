"""A seeded session. Code draws companies at random, and the model chooses one and what to ask of it."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from pydantic import model_validator

from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier, delivered
from agents.findings import says_something
from agents.gather import prefix
from agents.plan import CardSpec, Filing, Job, Outcome, Plan
from agents.replies import one_of, shaped, words
from agents.speaker import Speaker
from storage.errors import Problem
from storage.frozen import Frozen
from storage.market.names import mentioned, tidy
from storage.market.records import Company
from storage.text import Lang, Text
from whiteboard.flows.research import PACK, PLANNER, seats_of, study, with_report

SEED = "seed"
# Left to itself, a model names the same few famous companies every hour.
CANDIDATES = 12
TITLE = Text(zh="随机选题", en="Choose a subject")


class Draw(Frozen):
    """A seed card's parameters."""

    seed: str
    # Codes of stocks researched lately, which are drawn only when there is nothing else.
    avoid: tuple[str, ...] = ()


class Choice(Frozen):
    code: str
    question: str = ""


class Chosen(Filing):
    """The session's subject, which its row learns when the seed card commits."""

    KIND = "subject"
    code: str
    name: str
    title: str


def seed_plan(draw: Draw, lang: Lang) -> Plan:
    card = CardSpec(
        key=SEED, kind=SEED, title=TITLE[lang], analyst=PLANNER, params=draw.model_dump(mode="json")
    )
    return with_report([card], lang, needs=(SEED,))


def choose(desk: Desk, job: Job) -> Outcome:
    brief, lang = Brief.of(job), job.lang
    source = desk.source(brief.data)
    covered = {company.code: company for company in source.covered()}
    drawn = _drawn(list(covered.values()), Draw.model_validate(job.spec.params))
    if not drawn:
        raise Problem(
            "数据源中没有任何公司的财报或行情。", "The data source has no company's statements or bars."
        )

    def meant(text: str) -> Company | None:
        return next((covered[c.code] for c in mentioned(source, text) if c.code in covered), None)

    class Known(Choice):
        @model_validator(mode="after")
        def _has_data(self) -> Self:
            # Raised here, the fault goes back to the model.
            if meant(self.code) is None:
                raise ValueError("code must be the six-digit code of one of the companies listed")
            return self

    bare = Dossier(lang=lang)
    speaker = Speaker(desk, job, bare.model_copy(update={"prefix": prefix(bare, brief, lang)}))
    shape: type[Choice] = shaped(
        Known, code=one_of(company.code for company in drawn), question=words(60, lang)
    )
    choice = speaker.speak(
        SEED, shape, lambda: Choice(code=drawn[0].code), temperature=1, companies=drawn
    ).value
    company, said = meant(choice.code), speaker.said(choice.question)
    assert company
    question = said.marked if says_something(said) else ""
    seats = seats_of(desk.roster.panel(company), question)
    name = tidy(company.name)
    chosen = Chosen(code=company.code, name=name, title=" ".join([name, company.code, *question.split()]))
    outcome = delivered(chosen, chosen.title, study(PACK, seats, lang, [company]))
    return replace(outcome, records=[chosen.record])


def _drawn(companies: Sequence[Company], draw: Draw) -> list[Company]:
    """The same for every attempt at the card, so that a retry reuses its call."""
    fresh = [company for company in companies if company.code not in draw.avoid] or companies
    return random.Random(draw.seed).sample(fresh, min(CANDIDATES, len(fresh)))
