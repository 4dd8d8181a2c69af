"""The plan of a debate session, and the card that assembles its result from whatever finished."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Literal

from agents.desk import Desk
from agents.dossier import completed, delivered, dossier_of
from agents.findings import Said
from agents.plan import OUTPUT, CardSpec, Job, Outcome, Plan
from agents.stances import DIRECTION, STANCES, Stance
from committee.debate import guards
from committee.debate.cards import debate_cards, phase_of, record_of
from committee.debate.records import Cap, Confidence, Round, Speech, Standing, Verdict
from storage.frozen import Frozen
from storage.market.records import Pack
from storage.text import Lang, Text
from whiteboard.flows.filing import Clerk
from whiteboard.flows.research import PACK, pack_spec
from whiteboard.flows.result import (
    Cited,
    Failure,
    Studied,
    Ticket,
    cite,
    doubts,
    failures_of,
    studied,
    warnings_in,
)

RECORD = "record"
MOST_REPEATS = 20

_RECORD = Text(zh="辩论记录", en="Record")
_RUN = Text(zh="第{}场 · ", en="Debate {} · ")
_FLIPPED = Text(
    zh="同一份资料的几场辩论得出了方向相反的裁决。",
    en="Debates on the same pack reached verdicts in opposite directions.",
)


class Format(Frozen):
    rounds: int
    judge: bool
    repeat: int


class ToVerify(Frozen):
    """The judge's own item, a sentence with a doubtful figure, or a gap in the pack."""

    origin: Literal["judge", "figure", "missing"]
    said: Said


class Debate(Frozen):
    rounds: tuple[Round, ...]
    sides: tuple[Standing, ...]
    # None without a judge, or if the judge's card did not finish.
    verdict: Verdict | None

    @property
    def speeches(self) -> list[Speech]:
        return [speech for round in self.rounds for speech in (round.bull, round.bear) if speech]


class Agreement(Frozen):
    # Of each debate, in order. None is one without a verdict.
    stances: tuple[Stance | None, ...]
    # The share of verdicts that have the reported stance, and that have its direction.
    same_stance: float
    same_direction: float
    flipped: bool


class DebateResult(Debate):
    # For scripts: plain text, in which figures that are not verified keep their marks.
    code: str
    name: str
    as_of: date
    stance: Stance | None
    confidence: Confidence | None
    thesis: str | None
    risks: tuple[str, ...]
    to_verify: tuple[str, ...]
    figures: tuple[Cited, ...]
    tickets: tuple[Ticket, ...]
    caps: tuple[Cap, ...]
    agreement: Agreement | None
    # For views: each text with its figures and its card.
    judged: bool
    risk_notes: tuple[Said, ...]
    verify_notes: tuple[ToVerify, ...]
    # The debates that --repeat held beside the reported one.
    others: tuple[Debate, ...]
    failures: tuple[Failure, ...]
    # What speakers called the company that is not its name.
    wrong_names: tuple[str, ...]
    company: Studied


def debate_plan(format: Format, lang: Lang) -> Plan:
    cards = [
        card
        for run in range(format.repeat)
        for card in debate_cards(
            PACK,
            lang,
            rounds=format.rounds,
            judge=format.judge,
            run=run,
            key=f"d{run + 1}-" if format.repeat > 1 else "",
            title=_RUN[lang].format(run + 1) if format.repeat > 1 else "",
        )
    ]
    record = CardSpec(
        key=RECORD,
        kind="record",
        title=_RECORD[lang],
        params=format.model_dump(),
        needs=(PACK,),
        after=tuple(card.key for card in cards),
    )
    return Plan(cards=(pack_spec(PACK, lang, {}), *cards, record), result=RECORD)


def write_record(_desk: Desk, job: Job) -> Outcome:
    format, dossier = Format.model_validate(job.spec.params), dossier_of(job)
    pack, pack_card = dossier.packs[0], job.parents[PACK].id
    debates = [_debate(job, run, format.rounds) for run in range(format.repeat)]
    reported = _middle(debates)
    verdict, agreement = reported.verdict, _agreement(debates, reported)
    caps = verdict.caps if verdict else ()
    if agreement and agreement.flipped:
        caps += (Cap(reason="flipped", most="low", text=_FLIPPED),)

    spoken = [said for speech in reported.speeches for said in speech.said]
    risks = (verdict and verdict.risks) or (warnings_in(dossier, pack_card) if format.judge else ())
    asked = verdict.to_verify if verdict else ()
    said = [*spoken, *((verdict.thesis, *verdict.struck) if verdict else ()), *risks, *asked]
    notes = (
        *(ToVerify(origin="judge", said=item) for item in asked),
        *(ToVerify(origin="figure", said=item) for item in doubts([s for s in said if s not in asked])),
        *(ToVerify(origin="missing", said=item) for item in _gaps(pack, pack_card, job.lang)),
    )
    figures = cite(said)
    result = DebateResult(
        **dict(reported),
        code=pack.code,
        name=pack.name,
        as_of=pack.as_of,
        stance=verdict and verdict.stance,
        confidence=verdict and guards.capped(verdict.confidence, caps),
        thesis=verdict and verdict.thesis.plain,
        risks=tuple(risk.plain for risk in risks),
        to_verify=tuple(note.said.plain for note in notes),
        figures=figures,
        tickets=tuple(Ticket(kind="verify", text=n.said.plain, card=n.said.card) for n in notes if verdict),
        caps=caps,
        agreement=agreement,
        judged=format.judge,
        risk_notes=risks,
        verify_notes=notes,
        others=tuple(debate for debate in debates if debate is not reported),
        failures=failures_of(job),
        wrong_names=tuple(dict.fromkeys(name for text in said for name in text.wrong_names)),
        company=studied(pack, figures),
    )
    tickets = Clerk(job, dossier).to_verify(note.said for note in notes if verdict)
    return replace(delivered(result, result.thesis or ""), records=tickets)


def _debate(job: Job, run: int, rounds: int) -> Debate:
    record = record_of(job, run)
    spoke = {(speech.round, speech.side): speech for speech in record}
    judge = next((card for card in completed(job, "judge") if card.spec.params["run"] == run), None)
    return Debate(
        rounds=tuple(
            Round(
                number=n, phase=phase_of(n, rounds), bull=spoke.get((n, "bull")), bear=spoke.get((n, "bear"))
            )
            for n in range(1, rounds + 1)
        ),
        sides=guards.standings(record),
        verdict=Verdict.model_validate_json(judge.read(OUTPUT)) if judge else None,
    )


def _middle(debates: Sequence[Debate]) -> Debate:
    """The debate with the median stance. Of two, the one nearer to neutral."""
    scale = list(STANCES)
    ranked = sorted(
        (scale.index(debate.verdict.stance), run) for run, debate in enumerate(debates) if debate.verdict
    )
    if not ranked:
        return debates[0]
    medians = ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2]
    return debates[min(medians, key=lambda median: abs(median[0] - scale.index("neutral")))[1]]


def _agreement(debates: Sequence[Debate], reported: Debate) -> Agreement | None:
    if len(debates) == 1 or reported.verdict is None:
        return None
    stances = tuple(debate.verdict and debate.verdict.stance for debate in debates)
    directions = Counter(DIRECTION[stance] for stance in stances if stance)
    return Agreement(
        stances=stances,
        same_stance=stances.count(reported.verdict.stance) / directions.total(),
        same_direction=directions[DIRECTION[reported.verdict.stance]] / directions.total(),
        flipped=bool(directions[1] and directions[-1]),
    )


def _gaps(pack: Pack, card: str, lang: Lang) -> Iterator[Said]:
    """What is stale or could not be fetched, each by itself, and then all that is absent."""
    for gap in pack.missing:
        if gap.reason in ("stale", "unavailable"):
            yield Said(text=gap.text[lang], card=card, lang=lang)
    if absent := [gap.text[lang] for gap in pack.missing if gap.reason == "absent"]:
        yield Said(text=("；" if lang == "zh" else "; ").join(absent), card=card, lang=lang)
