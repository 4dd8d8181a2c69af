"""The topics that a finished session leaves for the pool: disputed points, then unanswered leads."""

from agents.brief import Brief
from agents.findings import Said
from agents.plan import Record
from scheduler.records import Origin, Pitch, Pitches
from storage.market.names import unmarked
from storage.text import Text
from whiteboard.flows.result import Result

PRIORITIES: dict[Origin, int] = {"disputed": 40, "lead": 30}
MOST = 8
_DOUBT = Text(zh="这个判断是否成立：{}", en="Does this hold: {}")


def pitches(brief: Brief, result: Result) -> list[Record]:
    # A doubt about the past, the demo's included, is no question for today.
    if not brief.cutoff.present or not result.companies:
        return []
    # A point that is disputed only because a card failed needs a retry, not a session.
    doubts = [h.point.text for h in result.minutes.hearings if h.status == "disputed" and h.chair]
    leads = [lead.question for lead in result.leads if lead.why != "no_data"]
    found = [
        *(_pitch(result, "disputed", said) for said in doubts if _sound(said)),
        *(_pitch(result, "lead", said) for said in leads if _sound(said)),
    ]
    return [Pitches(pitches=tuple(found[:MOST])).record] if found else []


def _sound(said: Said) -> bool:
    """A wrong figure must not become another session's premise."""
    return not said.wrong_names and all(figure.status != "contradicted" for figure in said.figures)


def _pitch(result: Result, source: Origin, said: Said) -> Pitch:
    named = (c for c in result.companies if unmarked(c.name) in said.text or c.code in said.text)
    company = next(named, result.companies[0])
    text = " ".join(said.text.split())[:400]
    text = _DOUBT[said.lang].format(text) if source == "disputed" else text
    return Pitch(
        source=source,
        text=text,
        question=text,
        code=company.code,
        name=company.name,
        priority=PRIORITIES[source],
    )
