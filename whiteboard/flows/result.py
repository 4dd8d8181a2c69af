"""A research or committee session's result. It holds the facts it cites, so a view needs nothing else."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Literal

from agents.by_rules import noticed
from agents.dossier import Dossier
from agents.evidence.records import Figure
from agents.findings import Finding, Said
from agents.lookup import latest
from agents.plan import Job
from committee.records import Minutes, Status
from committee.striking import doubtful, joined, sentences
from storage.frozen import Frozen
from storage.market.metrics import describe
from storage.market.periods import end_of
from storage.market.records import ESSENTIAL, Fact, Gap, Pack
from storage.text import Text

Unasked = Literal["unknown_colleague", "no_data", "per_card", "depth", "count", "budget", "failed"]
# What a reader wants at hand, whatever the analysts chose to cite.
HEADLINE = (
    *("revenue", "revenue_yoy", "net_profit", "net_profit_yoy", "gross_margin", "roe"),
    *("close", "market_cap", "pe_ttm", "pe_percentile", "pb"),
)


class Cited(Figure):
    """A figure in something that `card` said. Offsets are into that text."""

    card: str
    introduced_by: str


class Studied(Frozen):
    """A company, and the part of its pack that the result refers to."""

    code: str
    name: str
    facts: dict[str, Fact]
    headline: tuple[Fact, ...]
    missing: tuple[Gap, ...]
    # When the latest statement was published, and the latest trading day with data.
    latest_statement: date | None
    latest_bar: date | None

    @property
    def grave_gaps(self) -> list[Gap]:
        """Those that a reader must know of before anything else."""
        return [g for g in self.missing if g.reason in ("stale", "unavailable") or g.item in ESSENTIAL]


class Ruled(Frozen):
    text: str
    status: Status
    reason: str


class Lead(Frozen):
    """A question for a colleague that was not answered in this session."""

    question: Said
    asked_by: str
    to: str
    analyst: str | None
    why: Unasked


class Ticket(Frozen):
    """Something for a person to settle."""

    kind: Literal["disputed", "verify"]
    text: str
    card: str


class Failure(Frozen):
    card: str
    title: str
    analyst: str | None
    error: str | None
    over_budget: bool


class Result(Frozen):
    # For scripts: plain text, in which figures that are not verified keep their marks.
    conclusion: str
    points: tuple[Ruled, ...]
    risks: tuple[str, ...]
    to_verify: tuple[str, ...]
    figures: tuple[Cited, ...]
    tickets: tuple[Ticket, ...]
    # For views: each text with its figures and its card.
    question: Said | None
    reviews: str | None
    minutes: Minutes
    findings: tuple[Finding, ...]
    risk_notes: tuple[Said, ...]
    verify_notes: tuple[Said, ...]
    leads: tuple[Lead, ...]
    failures: tuple[Failure, ...]
    warnings: tuple[Text, ...]
    companies: tuple[Studied, ...]
    documents: tuple[str, ...]
    # Analysts' names, by id.
    names: dict[str, Text]


def claim(figure: Figure) -> tuple[object, ...]:
    """What makes two figures the same claim. A right one is the same however it is rounded."""
    wording = "" if figure.status == "verified" else figure.text
    return figure.status, figure.code, figure.metric, figure.period, figure.fact_ids, wording, figure.citation


def cite(texts: Iterable[Said]) -> tuple[Cited, ...]:
    """Every figure in texts that are given in the order they were said."""
    first: dict[tuple[object, ...], str] = {}
    return tuple(
        Cited(**dict(figure), card=said.card, introduced_by=first.setdefault(claim(figure), said.card))
        for said in dict.fromkeys(texts)
        for figure in said.figures
    )


def doubts(texts: Iterable[Said]) -> Iterator[Said]:
    """The sentence in which each doubtful figure first appears."""
    seen: set[tuple[object, ...]] = set()
    for sentence in (sentence for said in texts if doubtful(said) for sentence in sentences(said)):
        if claims := set(map(claim, doubtful(sentence))) - seen:
            seen |= claims
            yield joined([sentence], sentence)


def warnings_in(dossier: Dossier, card: str) -> tuple[Said, ...]:
    """The packs' negative signals, which are risks whether or not a model mentioned them."""
    found = noticed(dossier.packs, dossier.lang)
    return tuple(dossier.check(n.stated, card) for n in found if n.signal.tone == "negative")


def failures_of(job: Job) -> tuple[Failure, ...]:
    """The card's parents that did not complete."""
    return tuple(
        Failure(
            card=p.id, title=p.spec.title, analyst=p.spec.analyst, error=p.error, over_budget=p.over_budget
        )
        for p in job.parents.values()
        if p.status != "completed"
    )


def studied(pack: Pack, figures: Sequence[Figure]) -> Studied:
    cited = {fact_id for figure in figures if figure.code == pack.code for fact_id in figure.fact_ids}
    kinds = [(fact, metric.kind) for fact in pack.facts if (metric := describe(fact.metric))]
    statements = [fact for fact, kind in kinds if kind == "flow" and fact.published]
    bars = [fact.period for fact in pack.facts if fact.metric in ("close", "pct_change")]
    # Growth on a loss is not computed, and an older period's would pass for the latest.
    reported = max((end_of(fact.period) for fact in statements), default=date.min)
    headline = (fact for metric in HEADLINE if (fact := latest(pack, metric)))
    return Studied(
        code=pack.code,
        name=pack.name,
        facts={fact.id: fact for fact in pack.facts if fact.id in cited},
        headline=tuple(f for f in headline if not f.metric.endswith("_yoy") or end_of(f.period) >= reported),
        missing=pack.missing,
        latest_statement=max((fact.published for fact in statements if fact.published), default=None),
        latest_bar=date.fromisoformat(max(bars)) if bars else None,
    )
