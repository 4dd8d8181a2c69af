"""A sample's first card: the dated pack, masked. The library is not searched, since it cannot be masked."""

from collections.abc import Iterator

from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier, delivered
from agents.gather import prefix
from agents.plan import OUTPUT, Job, Outcome
from committee.debate import by_rules
from storage.errors import BadInput, Problem, Unavailable
from storage.market.mask import mask
from storage.market.pack import load_pack
from storage.market.records import Cutoff, Pack
from whiteboard.flows.backtest.records import PROFILE, Pattern, Profile, Subject

# A move of this many percent over the 60 trading days before the cut-off.
RALLY = 20


def prepare(desk: Desk, job: Job) -> Outcome:
    brief, subject, lang = Brief.of(job), Subject.model_validate(job.spec.params), job.lang
    cutoff = Cutoff(day=subject.as_of)
    try:
        pack = load_pack(desk.source(brief.data), subject.company, cutoff, lambda text: job.note(text[lang]))
    except (BadInput, Unavailable):
        raise
    except Problem as problem:
        # Nothing was published by then. That is a result to count, and no retry would change it.
        return delivered(Dossier(lang=lang, skipped=(problem.text,)), problem.text[lang])
    if subject.mask:
        pack = mask(pack)
    dossier = Dossier(lang=lang, packs=(pack,))
    text = prefix(dossier, brief.model_copy(update={"cutoff": Cutoff(day=pack.as_of)}), lang)
    profile = Profile(rules_stance=by_rules.stance(pack)[0], patterns=tuple(_patterns(pack)))
    files = {
        OUTPUT: dossier.model_copy(update={"prefix": text}).model_dump_json(exclude_defaults=True),
        PROFILE: profile.model_dump_json(),
    }
    return Outcome(f"{pack.name} {pack.as_of}", files)


def _patterns(pack: Pack) -> Iterator[Pattern]:
    move = next((fact.value for fact in pack.facts if fact.metric == "return_60d"), 0)
    if abs(move) >= RALLY:
        yield "after_rally" if move > 0 else "after_fall"
    if any(gap.reason == "stale" for gap in pack.missing):
        yield "stale_data"
