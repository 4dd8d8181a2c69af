"""What changed between two reports on one stock. Code compares them; no model is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from agents.findings import Said
from agents.stances import STANCES
from committee.debate.records import CONFIDENCES
from storage.market.amounts import format_value
from storage.market.metrics import label
from storage.text import Lang
from whiteboard.engine.records import SessionSummary
from whiteboard.flows.debate import DebateResult
from whiteboard.flows.result import Result
from whiteboard.views.document import Block, Bullets, Evidence, Heading, Label, Line, Paragraph, Span, Table
from whiteboard.views.sources import Sources
from whiteboard.views.wording import words_of


@dataclass(frozen=True)
class _Standing:
    """What one report held."""

    values: dict[str, str]
    # By their wording without figures, so that one that was only brought up to date is the same.
    risks: Mapping[str, Line]
    upheld: Mapping[str, Line]


def changes(
    earlier: SessionSummary, before: Result | DebateResult, after: Result | DebateResult, lang: Lang
) -> list[Block]:
    words, colon = words_of("changes", lang), words_of("research", lang)["colon"]
    then, now = (_standing(result, earlier.subject.code, lang) for result in (before, after))
    rows = [
        [name, then.values[name], value]
        for name, value in now.values.items()
        if then.values.get(name, value) != value
    ]
    lists = {
        "new_risk": _only(now.risks, then.risks),
        "gone_risk": _only(then.risks, now.risks),
        "new_point": _only(now.upheld, then.upheld),
        "gone_point": _only(then.upheld, now.upheld),
    }
    items: list[Line] = [
        [Label(words[name], "warning" if name == "new_risk" else "plain"), colon, *spans]
        for name, texts in lists.items()
        for spans in texts
    ]
    return [
        Heading([words["title"]], role="changes"),
        Paragraph([Label(words["against"].format_map(dict(earlier)), "quiet")]),
        *([Table(words["headers"].split("|"), rows)] if rows else []),
        *([Bullets(items)] if items else []),
        *([] if rows or items else [Paragraph([words["nothing"]])]),
    ]


def _standing(result: Result | DebateResult, code: str | None, lang: Lang) -> _Standing:
    words, values = words_of("changes", lang), {}
    if isinstance(result, DebateResult):
        if result.stance and result.confidence:
            values[words["stance"]] = STANCES[result.stance][lang]
            values[words["confidence"]] = CONFIDENCES[result.confidence][lang]
        companies, upheld = [result.company], []
    else:
        for finding in result.findings:
            if finding.stance and (name := result.names.get(finding.analyst)):
                values[name[lang]] = STANCES[finding.stance][lang]
        companies = list(result.companies)
        upheld = [hearing.point.text for hearing in result.minutes.hearings if hearing.status == "upheld"]
    for company in (company for company in companies if company.code == code):
        values[words["statement"]] = str(company.latest_statement or "—")
        for fact in company.headline:
            # A flow is comparable only with its period beside it.
            period = "" if fact.period.count("-") == 2 else f" ({fact.period})"
            values[label(fact.metric, lang)] = format_value(fact.value, fact.unit, lang, fact.error) + period
    sources = Sources("", companies, result.figures, lang)
    risks, points = (
        {_wording(said): list(map(_unnumbered, sources.spans(said))) for said in texts}
        for texts in (result.risk_notes, upheld)
    )
    return _Standing(values, risks, points)


def _unnumbered(span: Span) -> Span:
    """The report's table of sources has no rows for this section."""
    if isinstance(span, Evidence) and span.number:
        return replace(span, mark=span.mark.replace(str(span.number), "", 1))
    return span


def _only(ours: Mapping[str, Line], theirs: Mapping[str, Line]) -> list[Line]:
    return [line for wording, line in ours.items() if wording not in theirs]


def _wording(said: Said) -> str:
    # The first sentence makes the claim. Those after it give the figures of the day.
    opening = said.text.replace(". ", "。").partition("。")[0]
    return "".join(filter(str.isalpha, opening)).lower()
