"""The chair lists what members agree on, and opens a hearing for each point."""

from collections.abc import Mapping, Sequence
from typing import Any

from agents.desk import Desk
from agents.dossier import delivered, findings_of, pack_card
from agents.findings import Finding, gist, says_something
from agents.lookup import look_up
from agents.plan import CardSpec, Job, Outcome
from agents.replies import one_of, shaped, some, words
from agents.speaker import Speaker
from committee import by_rules, prompts
from committee.records import Consensus, Point
from committee.replies import Listing, Proposal
from storage.errors import Problem
from storage.text import Lang, Text

KEY = "consensus"
CHAIR = "chair"
ADVOCATE = "devils-advocate"
MOST_POINTS = 3
# Characters of further facts and passages for a challenge or a rebuttal.
READING = 600
# The listing, a challenge and a rebuttal for each point, and the ruling.
MOST_CALLS = 2 * MOST_POINTS + 2

_LISTING = Text(zh="归纳共识", en="List the consensus")
_CHALLENGE = Text(zh="质询共识 {}", en="Challenge point {}")
_REBUTTAL = Text(zh="为共识 {} 答辩", en="Defend point {}")
_RULING = Text(zh="裁决", en="Rule on each point")


def consensus_card(pack: str, positions: Sequence[str], lang: Lang) -> CardSpec:
    """The card that starts a review of the cards whose keys are `positions`. It spawns the rest."""
    return CardSpec(
        key=KEY, kind="consensus", title=_LISTING[lang], analyst=CHAIR, needs=(pack,), after=tuple(positions)
    )


def list_points(desk: Desk, job: Job) -> Outcome:
    speaker = Speaker(desk, job)
    findings = [f for f in speaker.brief.findings if not f.asked_by] + findings_of(job, "analyst")
    if not findings:
        raise Problem(
            "没有分析师完成观点，委员会无从审议。",
            "No analyst finished a position, so there is nothing to review.",
        )
    # Letters, so that the chair weighs what was said and not who said it.
    positions = {chr(ord("A") + index): finding for index, finding in enumerate(findings)}
    listing = speaker.speak(
        "consensus",
        _shape(positions, job.lang),
        lambda: by_rules.listing(speaker.dossier, positions, MOST_POINTS),
        folder=prompts.FOLDER,
        positions=positions,
        most=MOST_POINTS,
    ).value
    points: dict[str, Point] = {}
    for proposal in listing.points:
        text = speaker.said(proposal.text)
        supporters = [positions[label].analyst for label in proposal.supporters if label in positions]
        if says_something(text):
            point = Point(
                text=text,
                assumption=speaker.said(proposal.assumption),
                supporters=tuple(dict.fromkeys(supporters)),
            )
            points.setdefault(gist(text.text), point)
    queries = (f"{point.assumption.text} {point.text.text}" for point in points.values())
    consensus = Consensus(
        points=tuple(points.values()),
        dissent=speaker.each(listing.dissent),
        readings=tuple(look_up(desk, speaker.brief, speaker.dossier, query, READING) for query in queries),
    )
    summary = " / ".join(point.text.marked for point in consensus.points)
    return delivered(consensus, summary, _hearings(job, consensus.points))


def _shape(positions: Mapping[str, Finding], lang: Lang) -> Any:
    proposal = shaped(
        Proposal,
        text=words(110, lang),
        supporters=some(one_of(positions), len(positions), least=1),
        assumption=words(90, lang),
    )
    return shaped(Listing, points=some(proposal, MOST_POINTS, least=1), dissent=some(words(150, lang), 2))


def _hearings(job: Job, points: Sequence[Point]) -> list[CardSpec]:
    """Stage 1, so that each card waits for the follow-ups and reads them."""
    pack = pack_card(job)
    assert pack
    needs = (pack.spec.key, KEY)
    cards: list[CardSpec] = []
    for number, point in enumerate(points, 1):
        challenge = CardSpec(
            key=f"challenge-{number}",
            kind="challenge",
            title=_CHALLENGE[job.lang].format(number),
            analyst=ADVOCATE,
            params={"point": number},
            needs=needs,
            stage=1,
        )
        cards.append(challenge)
        # A point that no member holds has no one to defend it, and ends disputed.
        if point.supporters:
            rebuttal = {
                "key": f"rebuttal-{number}",
                "kind": "rebuttal",
                "title": _REBUTTAL[job.lang].format(number),
                "analyst": point.supporters[0],
                "needs": (*needs, challenge.key),
            }
            cards.append(challenge.model_copy(update=rebuttal))
    ruling = CardSpec(
        key="ruling",
        kind="ruling",
        title=_RULING[job.lang],
        analyst=CHAIR,
        needs=needs,
        after=tuple(card.key for card in cards),
        stage=1,
    )
    return [*cards, ruling] if cards else []
