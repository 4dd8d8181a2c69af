"""From the requests in an analyst's reply to follow-up cards. The engine applies depth, count and budget."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args

from pydantic import JsonValue, WithJsonSchema

from agents import estimates, roster
from agents.dossier import own_words, pack_card
from agents.findings import Referral, says_something
from agents.followups import extract, needs_model
from agents.lookup import answerable, look_up
from agents.models.protocol import RULES
from agents.plan import CardSpec
from agents.replies import WIDTH, shaped
from agents.speaker import Speaker
from storage.errors import Problem
from storage.frozen import Frozen
from storage.text import Lang

QUESTION = 90
# Characters of further facts and passages for a follow-up.
READING = 800
# Requests past this are a model in a loop, and are not kept even as leads.
MOST_REQUESTS = 12


class Requests(Frozen):
    # Read from the reply's text, which may hold them in any form.
    followups: JsonValue = None


class Referred(NamedTuple):
    referrals: tuple[Referral, ...]
    cards: tuple[CardSpec, ...]
    unread: bool


def requests_field(speaker: Speaker) -> Any:
    """The schema asks for a tidy list, but anything is let through: no request is worth a repair call."""
    return _requests(speaker.job.lang, max(1, speaker.brief.followups_per_card))


@cache
def _requests(lang: Lang, most: int) -> Any:
    desks = [desk for desk in get_args(roster.Desk) if desk != "editorial"]
    request = {
        "type": "object",
        "properties": {
            "desk": {"type": "string", "enum": desks},
            "question": {"type": "string", "maxLength": QUESTION * WIDTH[lang]},
        },
    }
    return Annotated[JsonValue, WithJsonSchema({"type": "array", "items": request, "maxItems": most})]


def refer(speaker: Speaker, reply: str) -> Referred:
    desk, job, brief, dossier = speaker.desk, speaker.job, speaker.brief, speaker.dossier
    requests, unread = extract(reply, desk.roster), False
    if speaker.model != RULES and needs_model(reply, desk.roster):
        try:
            shape = shaped(Requests, followups=requests_field(speaker))
            read = speaker.read("extraction", shape, Requests, text=reply).text
            # Read together, so that a request which both found is kept once.
            requests = extract(f"{reply}\n\n{read}", desk.roster)
        except Problem:
            unread = True

    referrals: list[Referral] = []
    asked = 0
    for request in requests[:MOST_REQUESTS]:
        if not says_something(question := speaker.said(request.question)):
            continue
        analyst = desk.roster.match(request.name, dossier.company)
        fate: dict[str, Any]
        if analyst is None:
            fate = {"held": "unknown_colleague"}
        elif not answerable(desk, brief, dossier, question.text):
            fate = {"held": "no_data"}
        elif asked >= brief.followups_per_card:
            fate = {"held": "per_card"}
        else:
            asked += 1
            reading = look_up(desk, brief, dossier, question.text, READING)
            fate = {"key": f"{job.spec.key}-f{asked}", "reading": reading}
        referrals.append(
            Referral(
                to=own_words(request.name)[:80], analyst=analyst and analyst.id, question=question, **fate
            )
        )
    return Referred(tuple(referrals), _cards(speaker, [r for r in referrals if r.key]), unread)


def _cards(speaker: Speaker, referrals: Sequence[Referral]) -> tuple[CardSpec, ...]:
    job, pack = speaker.job, pack_card(speaker.job)
    assert pack
    dossier = speaker.dossier
    return tuple(
        CardSpec(
            key=str(referral.key),
            kind="followup",
            title=referral.question.marked,
            analyst=referral.analyst,
            params={"asker": job.spec.key},
            needs=(pack.spec.key, job.spec.key),
            optional=True,
            tokens=0 if speaker.model == RULES else estimates.call(dossier.prefix),
            leaves=dossier.closing_tokens,
        )
        for referral in referrals
    )
