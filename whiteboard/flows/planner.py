"""The planner's card. A model proposes companies and cards for a free question; code decides what stands."""

from contextlib import suppress
from typing import Annotated, Self

from pydantic import Field, model_validator

from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier, delivered, dossier_of, own_words, pack_card
from agents.findings import says_something
from agents.gather import Seat, prefix
from agents.plan import Job, Outcome
from agents.replies import one_of, shaped, some, words
from agents.speaker import Speaker
from storage.errors import BadInput
from storage.frozen import Frozen
from storage.market.names import mentioned, resolve
from storage.market.records import Company
from storage.market.source import Source
from whiteboard.flows.research import MOST_COMPANIES, seats_of, study

MOST_CARDS = 4


class Assignment(Frozen):
    analyst: str
    question: str
    after: list[int] = []


class Outline(Frozen):
    companies: list[str] = []
    cards: list[Assignment]


class Planned(Frozen):
    """What the planner named that code could not use."""

    unknown_companies: tuple[str, ...] = ()
    unknown_analysts: tuple[str, ...] = ()


def plan(desk: Desk, job: Job) -> Outcome:
    brief, lang = Brief.of(job), job.lang
    source = desk.source(brief.data)
    speaker = Speaker(desk, job, dossier_of(job) if pack_card(job) else _bare(brief, job))
    members = desk.roster.members

    class Workable(Outline):
        @model_validator(mode="after")
        def _has_something_to_study(self) -> Self:
            # Raised here, the fault goes back to the model, and an operator's retry asks again.
            if not (brief.companies or brief.documents or any(_find(source, n) for n in self.companies)):
                raise ValueError("companies names no listed A-share company; give six-digit codes")
            return self

    card = shaped(
        Assignment,
        analyst=one_of(analyst.id for analyst in members),
        question=words(110, lang),
        after=some(Annotated[int, Field(json_schema_extra={"minimum": 1, "maximum": MOST_CARDS})], 2),
    )
    shape: type[Outline] = shaped(
        Workable,
        companies=some(words(20, lang), MOST_COMPANIES, least=1),
        cards=some(card, MOST_CARDS, least=2),
    )
    outline = speaker.speak(
        "planner", shape, lambda: Outline(cards=[]), analysts=members, most=MOST_COMPANIES
    ).value

    named = {name: _find(source, name) for name in outline.companies}
    every = {company.code: company for company in (*brief.companies, *named.values()) if company}
    companies = list(every.values())[:MOST_COMPANIES]
    first = companies[0] if companies else None
    seats: dict[int, Seat] = {}
    titles, after, strangers = {}, {}, []
    for number, assignment in enumerate(outline.cards, 1):
        analyst, question = desk.roster.match(assignment.analyst, first), speaker.said(assignment.question)
        if analyst is None:
            strangers.append(own_words(assignment.analyst)[:80])
        elif says_something(question) and not _repeats(seats, analyst.id, question.text):
            key = f"a{number}-{analyst.id}"
            # Only earlier cards count, so there can be no cycle.
            after[key] = tuple(seats[n].key for n in dict.fromkeys(assignment.after) if n in seats)
            seats[number] = Seat(key=key, analyst=analyst.id, question=question.text)
            titles[key] = question.marked
    chosen = list(seats.values())
    if len(chosen) < 2:
        # One voice is no committee, so the standing panel takes up the question as it was put.
        panel = desk.roster.panel(first or Company(code="", name=""))
        others = [analyst for analyst in panel if all(analyst.id != seat.analyst for seat in chosen)]
        chosen += seats_of(others, first=MOST_CARDS + 1 if chosen else 1)
    cards = study("evidence", chosen, lang, companies[len(brief.companies) :], titles, after)
    planned = Planned(
        unknown_companies=tuple(own_words(name) for name, company in named.items() if company is None),
        unknown_analysts=tuple(strangers),
    )
    return delivered(planned, ", ".join(company.name for company in companies), cards)


def _bare(brief: Brief, job: Job) -> Dossier:
    dossier = Dossier(lang=job.lang, question=Dossier(lang=job.lang).check(brief.question, job.card_id))
    return dossier.model_copy(update={"prefix": prefix(dossier, brief, job.lang)})


def _find(source: Source, name: str) -> Company | None:
    with suppress(BadInput):
        return resolve(source, name)
    # A name beside another company's code names two, and so neither.
    found = mentioned(source, name)
    return found[0] if len(found) == 1 else None


def _repeats(seats: dict[int, Seat], analyst: str, question: str) -> bool:
    return any((seat.analyst, seat.question) == (analyst, question) for seat in seats.values())
