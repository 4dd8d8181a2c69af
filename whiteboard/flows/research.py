"""The plan of a research or committee session.

    pack → analysts → follow-ups ∥ consensus → challenges → rebuttals → ruling → report

A planner chooses the analysts for a free question. The consensus card spawns the committee's other cards.
"""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from agents.gather import Order, Seat
from agents.plan import CardSpec, Plan
from agents.roster import Analyst, Roster
from committee.consensus import MOST_CALLS, consensus_card
from storage.market.records import Company
from storage.text import Lang, Text

PACK = "pack"
PLANNER = "planner"
REPORT = "report"
MOST_COMPANIES = 5

_PACK = Text(zh="准备数据", en="Gather the evidence")
_PLANNER = Text(zh="拆解问题", en="Plan the research")
_POSITION = Text(zh="独立观点", en="Independent position")
_REPORT = Text(zh="报告", en="Report")


def panel_plan(roster: Roster, company: Company, lang: Lang) -> Plan:
    """Code picks the analysts, by the company's kind and industry."""
    return with_report(study(PACK, seats_of(roster.panel(company)), lang), lang, needs=(PACK,))


def review_plan(lang: Lang) -> Plan:
    """The positions are an earlier session's, and come with the brief."""
    return with_report(study(PACK, [], lang), lang, needs=(PACK,))


def question_plan(lang: Lang, *, evidence: bool) -> Plan:
    """With `evidence`, the question names companies or pins documents, and the planner reads them first."""
    first = [pack_spec(PACK, lang, {"calls": MOST_CALLS + 5})] if evidence else []
    needs = tuple(card.key for card in first)
    planner = CardSpec(key=PLANNER, kind="planner", title=_PLANNER[lang], analyst=PLANNER, needs=needs)
    return with_report([*first, planner], lang, needs)


def seats_of(analysts: Sequence[Analyst], question: str = "", first: int = 1) -> list[Seat]:
    return [Seat(key=f"a{n}-{a.id}", analyst=a.id, question=question) for n, a in enumerate(analysts, first)]


def pack_spec(key: str, lang: Lang, params: dict[str, JsonValue]) -> CardSpec:
    return CardSpec(key=key, kind="pack", title=_PACK[lang], params=params)


def study(
    pack: str,
    seats: Sequence[Seat],
    lang: Lang,
    companies: Sequence[Company] = (),
    titles: Mapping[str, str] | None = None,
    after: Mapping[str, tuple[str, ...]] | None = None,
) -> list[CardSpec]:
    """A pack card with the key `pack`, a card for each seat, and the card that starts their review."""
    order = Order(companies=tuple(companies), seats=tuple(seats), calls=len(seats) + MOST_CALLS)
    analysts = [
        CardSpec(
            key=seat.key,
            kind="analyst",
            title=(titles or {}).get(seat.key, _POSITION[lang]),
            analyst=seat.analyst,
            params={"question": seat.question} if seat.question else {},
            needs=(pack,),
            after=(after or {}).get(seat.key, ()),
        )
        for seat in seats
    ]
    return [
        pack_spec(pack, lang, order.model_dump(mode="json")),
        *analysts,
        consensus_card(pack, [seat.key for seat in seats], lang),
    ]


def with_report(cards: Sequence[CardSpec], lang: Lang, needs: tuple[str, ...]) -> Plan:
    # Without data there is nothing to report. Any other failure is named in a partial report.
    after = tuple(card.key for card in cards if card.key not in needs)
    report = CardSpec(key=REPORT, kind="report", title=_REPORT[lang], needs=needs, after=after, stage=2)
    return Plan(cards=(*cards, report), result=REPORT)
