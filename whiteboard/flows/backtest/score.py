"""A stock's score card: the only code that sees prices after a cut-off. It calls no model."""

from datetime import date

from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import delivered, output_of
from agents.plan import Job, Outcome
from agents.stances import is_hit
from committee.debate.records import Verdict
from storage.market.hindsight import Hindsight
from whiteboard.flows.backtest.plan import key_of
from whiteboard.flows.backtest.records import PROFILE, Profile, Sample, Scores, Scoring


def score(desk: Desk, job: Job) -> Outcome:
    scoring = Scoring.model_validate(job.spec.params)
    hindsight = Hindsight(desk.source(Brief.of(job).data).prices(scoring.company))
    samples = tuple(_sample(job, scoring, day, hindsight) for day in scoring.dates)
    scored = sum(sample.status == "scored" for sample in samples)
    return delivered(Scores(samples=samples), f"{scored}/{len(samples)}")


def _sample(job: Job, scoring: Scoring, day: date, hindsight: Hindsight) -> Sample:
    company = scoring.company
    key = key_of(company.code, day)
    pack, judge = job.parents[f"{key}pack"], job.parents[f"{key}judge"]
    sample = Sample(code=company.code, name=company.name, as_of=day, status="failed", card=pack.id)
    if pack.status != "completed":
        return sample
    try:
        profile = Profile.model_validate_json(pack.read(PROFILE))
    except KeyError:
        return sample.model_copy(update={"status": "no_data"})
    if (verdict := output_of(job, f"{key}judge", Verdict)) is None:
        return sample.model_copy(update={"card": judge.id})

    # The rules model has no such card: alone, it reaches the stance that it does after a debate.
    alone = output_of(job, f"{key}single", Verdict) if f"{key}single" in job.parents else verdict
    one_sided = any(cap.reason in ("one_sided", "no_evidence") for cap in verdict.caps)
    fields: dict[str, object] = {
        "stance": verdict.stance,
        "confidence": verdict.confidence,
        "rules_stance": profile.rules_stance,
        "single_stance": alone and alone.stance,
        "patterns": (*profile.patterns, *(["one_sided"] if one_sided else [])),
        "card": judge.id,
    }
    held = hindsight.after(day, scoring.horizon)
    if isinstance(held, str):
        return sample.model_copy(update=fields | {"status": held})
    excess = held.stock - held.benchmark
    fields |= {
        "status": "scored",
        "stock_return": held.stock,
        "benchmark_return": held.benchmark,
        "excess_return": excess,
        "hit": is_hit(verdict.stance, excess),
        "entry": held.entry,
        "exit": held.exit,
        "suspended_days": held.suspended_days,
    }
    return sample.model_copy(update=fields)
