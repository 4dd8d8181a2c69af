"""The report's card. Code assembles the result from whatever finished, and names what did not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier, delivered, dossier_of, findings_of, output_of, pack_card
from agents.findings import Finding, Reading, Referral, Said, gist, says_something
from agents.instructions import instructions_in
from agents.plan import Job, Outcome
from committee.records import BARS, STATUSES, Hearing
from committee.ruling import minutes_of
from storage.text import Lang, Text
from whiteboard.flows.filing import Clerk
from whiteboard.flows.pitches import pitches
from whiteboard.flows.planner import Planned
from whiteboard.flows.research import PLANNER
from whiteboard.flows.result import (
    Lead,
    Result,
    Ruled,
    Ticket,
    Unasked,
    cite,
    claim,
    doubts,
    failures_of,
    studied,
    warnings_in,
)

_ASSUMED = Text(zh="{}，但前提未经验证：{}", en="{}, on an assumption that nobody checked: {}")
_TITLE = Text(zh="{}研究纪要（{}）", en="Research minutes on {} ({})")


def write_report(desk: Desk, job: Job) -> Outcome:
    brief, dossier, lang = Brief.of(job), dossier_of(job), job.lang
    findings = [*brief.findings, *findings_of(job, "analyst"), *findings_of(job, "followup")]
    minutes = minutes_of(job)
    disputed = [hearing for hearing in minutes.hearings if hearing.status == "disputed"]
    asked = (lead for finding in findings for lead in _leads(job, finding))
    leads = list({(lead.analyst or lead.to, gist(lead.question.text)): lead for lead in asked}.values())
    named = (risk for finding in findings for risk in finding.risks)
    signals = warnings_in(dossier, pack.id) if (pack := pack_card(job)) else ()
    risks = _distinct([*named, *signals]) or _assumptions(dossier, minutes.hearings)
    upheld = [hearing for hearing in minutes.hearings if hearing.status == "upheld"]
    relied_on = (said for h in upheld for said in (h.point.text, h.rebuttal) if said)
    doubtful_first = sorted(minutes.hearings, key=lambda hearing: hearing.status == "upheld")
    to_verify = _distinct(
        [
            *(hearing.falsifier for hearing in doubtful_first if hearing.falsifier),
            *doubts([*relied_on, *minutes.struck]),
            *(item for finding in findings for item in finding.to_verify),
            *(lead.question for lead in leads if lead.why == "no_data"),
        ]
    )
    said = [
        *([dossier.question] if dossier.question else []),
        *(text for finding in findings for text in finding.said),
        *minutes.said,
        *risks,
    ]
    figures = cite(said)
    concluded = [minutes.conclusion] if minutes.conclusion else [hearing.point.text for hearing in upheld]
    result = Result(
        conclusion=" ".join(said.plain for said in concluded),
        points=tuple(_ruled(hearing, lang) for hearing in minutes.hearings),
        risks=tuple(item.plain for item in risks),
        to_verify=tuple(item.plain for item in to_verify),
        figures=figures,
        tickets=(
            *(Ticket(kind="disputed", text=h.point.text.plain, card=h.point.text.card) for h in disputed),
            *(Ticket(kind="verify", text=item.plain, card=item.card) for item in to_verify),
        ),
        question=dossier.question,
        reviews=brief.reviews,
        minutes=minutes,
        findings=tuple(map(_without_readings, findings)),
        risk_notes=risks,
        verify_notes=to_verify,
        leads=tuple(leads),
        failures=failures_of(job),
        warnings=(*brief.left_out, *_warnings(job, dossier, findings, said)),
        companies=tuple(studied(pack, figures) for pack in dossier.packs),
        documents=tuple(dict.fromkeys(passage.title for passage in dossier.pinned)),
        names={a.id: a.name for a in desk.roster if a.id in _involved(job, findings)},
    )
    _shelve(desk, job, dossier, minutes.hearings)
    records = [*pitches(brief, result), *Clerk(job, dossier).research(result)]
    return replace(delivered(result, result.conclusion), records=records)


def _ruled(hearing: Hearing, lang: Lang) -> Ruled:
    chair = hearing.reason.plain if hearing.reason else ""
    reason = BARS[hearing.bar][lang] if hearing.bar else chair
    return Ruled(text=hearing.point.text.plain, status=hearing.status, reason=reason)


def _assumptions(dossier: Dossier, hearings: Sequence[Hearing]) -> tuple[Said, ...]:
    """Where nobody names a risk, the risk is what everybody took for granted."""
    form, points = _ASSUMED[dossier.lang], (h.point for h in hearings if says_something(h.point.assumption))
    return _distinct(
        dossier.check(form.format(p.text.text.rstrip("。."), p.assumption.text), p.assumption.card)
        for p in points
    )


def _distinct(texts: Iterable[Said]) -> tuple[Said, ...]:
    """Without texts that repeat an earlier one's words, or argue from just the same figures."""
    kept: list[Said] = []
    for said in filter(says_something, texts):
        claims = set(map(claim, said.figures))
        if not any(
            claims == set(map(claim, other.figures))
            and (len(claims) > 1 or gist(said.text) == gist(other.text))
            for other in kept
        ):
            kept.append(said)
    return tuple(kept)


def _leads(job: Job, finding: Finding) -> Iterator[Lead]:
    for referral in finding.referrals:
        if why := referral.held or _unanswered(job, finding, referral):
            yield Lead(
                question=referral.question,
                asked_by=finding.analyst,
                to=referral.to,
                analyst=referral.analyst,
                why=why,
            )


def _unanswered(job: Job, finding: Finding, referral: Referral) -> Unasked | None:
    asker = next((parent for parent in job.parents.values() if parent.id == finding.card), None)
    if asker is None or referral.key is None:
        return None
    if refusal := asker.refused.get(referral.key):
        return None if refusal == "merged" else refusal
    card = job.parents.get(referral.key)
    if card and card.status == "completed":
        return None
    return "budget" if card and card.over_budget else "failed"


def _without_readings(finding: Finding) -> Finding:
    """Passages would make the result many times longer, and the asker's card has them."""
    return finding.model_copy(
        update={"referrals": tuple(r.model_copy(update={"reading": Reading()}) for r in finding.referrals)}
    )


def _involved(job: Job, findings: Sequence[Finding]) -> set[str | None]:
    asked = (referral.analyst for finding in findings for referral in finding.referrals)
    return {*asked, *(f.analyst for f in findings), *(parent.spec.analyst for parent in job.parents.values())}


def _warnings(
    job: Job, dossier: Dossier, findings: Sequence[Finding], said: Sequence[Said]
) -> Iterator[Text]:
    for name, card in {name: text.card for text in reversed(said) for name in text.wrong_names}.items():
        yield Text(
            zh=f"卡片 {card} 把研究对象写成了“{name}”，它的判断可能说的是另一家公司。",
            en=f"Card {card} calls the subject “{name}”, so its judgement may be about another company.",
        )
    yield from dossier.skipped
    for given in instructions_in(job.session_params):
        text = dossier.check(given.text, job.card_id).plain
        yield Text(
            zh=f"操作员中途给出了补充要求，此后开始的卡片读到了它：{text}",
            en=f"Cards that started after the operator gave this instruction read it: {text}",
        )
    if dossier.readers is not None:
        count = len(dossier.readers)
        yield Text(
            zh=f"指定的文件较长：{count} 位分析师读了全文，其余卡片读的是开头和与各自问题相关的段落。",
            en=f"The pinned documents are long. Analysts who read them whole: {count}. "
            "Other cards read their openings and the passages that bear on their own question.",
        )
    planned = output_of(job, PLANNER, Planned) or Planned()
    if unknown := ", ".join(planned.unknown_companies):
        yield Text(
            zh=f"规划员提到的这些公司无法确定，没有研究：{unknown}",
            en=f"The planner named companies that could not be identified, and were not studied: {unknown}",
        )
    if unknown := ", ".join(planned.unknown_analysts):
        yield Text(
            zh=f"规划员把问题分给了名单上没有的人，这些卡片没有执行：{unknown}",
            en=f"The planner gave cards to analysts not on the roster, and they did not run: {unknown}",
        )
    for card in (finding.card for finding in findings if finding.unread_requests):
        yield Text(
            zh=f"卡片 {card} 似乎提出了追问，但未能读出。",
            en=f"Card {card} seems to ask for a follow-up, which could not be read.",
        )


def _shelve(desk: Desk, job: Job, dossier: Dossier, hearings: Sequence[Hearing]) -> None:
    """Keep the committee's rulings for later sessions, which read them as opinion."""
    if not any(hearing.chair for hearing in hearings):
        return
    brief, lang = Brief.of(job), job.lang
    lines = (f"{STATUSES[h.status][lang]}: {h.point.text.marked} {_ruled(h, lang).reason}" for h in hearings)
    names = ", ".join(pack.name for pack in dossier.packs) or brief.question[:40]
    codes = [pack.code for pack in dossier.packs]
    text = "\n".join([names, *lines])
    title = _TITLE[lang].format(names, job.session_id)
    desk.shelf.add_text(title, text, "research", dossier.latest_date(brief.cutoff.day), codes)
