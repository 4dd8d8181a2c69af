"""The pack card: it gathers the evidence and freezes it, so that every later prompt can be repeated."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from agents import estimates, prompts
from agents.brief import Brief
from agents.desk import Desk
from agents.dossier import Dossier, delivered
from agents.lookup import look_up, within
from agents.memory.recall import recall_all
from agents.plan import Job, Outcome
from storage.errors import Problem, Unavailable
from storage.frozen import Frozen
from storage.library.records import SOURCES, Origin, Passage
from storage.market import trend
from storage.market.names import listed_names
from storage.market.pack import usable_pack
from storage.market.records import Company, Pack
from storage.market.render import render
from storage.text import Lang, Text

# In characters: what search adds to the prefix and to one analyst's card, and the excerpt of long documents.
FOUND = 1200
OPINION = 400
READING = 600
EXCERPT = 3000
# Past this, pinned documents would overflow most models' context, and cards get excerpts alone.
WHOLE_BYTES = 300_000

_SUMMARY = Text(zh="{name}：{facts} 项数据，{signals} 个信号", en="{name}: {facts} facts, {signals} signals")


class Seat(Frozen):
    """An analyst's card, for which the pack card looks up further material."""

    key: str
    analyst: str
    question: str = ""


class Order(Frozen):
    """A pack card's parameters."""

    # Beside those in the brief.
    companies: tuple[Company, ...] = ()
    seats: tuple[Seat, ...] = ()
    # Model calls that will follow, apart from follow-ups.
    calls: int = 0


def gather(desk: Desk, job: Job) -> Outcome:
    brief, order, lang = Brief.of(job), Order.model_validate(job.spec.params), job.lang
    packs, trends, skipped = (brief.packs, (), ()) if brief.packs else _load(desk, job, brief, order)
    for pack in packs:
        for notice in pack.announcements:
            if notice.body:
                desk.shelf.add_text(notice.title, notice.body, "announcement", notice.published, [pack.code])
    pinned = tuple(passage for id_ in brief.documents for passage in desk.shelf.read(id_, brief.cutoff))
    found = _found(desk, job, brief, packs)
    if not (packs or pinned):
        raise Problem(
            f"截至 {brief.cutoff.day} 没有可用于这个问题的数据。请在问题中写明公司，或用 --doc 指定文件。",
            f"There is no data for this question as of {brief.cutoff.day}. "
            "Name a company in it, or pin a file with --doc.",
        )

    listed = listed_names(desk.source(brief.data))
    dossier = Dossier(lang=lang, listed=listed, packs=packs, skipped=skipped, pinned=pinned, found=found)
    if brief.question:
        dossier = dossier.model_copy(update={"question": dossier.check(brief.question, job.card_id)})
    dossier = _fit(dossier, brief, order, lang)
    readings = {
        seat.key: look_up(desk, brief, dossier, seat.question or _interests(desk, brief, seat), READING)
        for seat in order.seats
    }
    summary = " / ".join(
        _SUMMARY[lang].format(name=p.name, facts=len(p.facts), signals=len(p.signals)) for p in packs
    )
    recalls = recall_all(desk.past, job.session_id, brief, packs)
    outcome = delivered(dossier.model_copy(update={"readings": readings, "recalls": recalls}), summary)
    return replace(outcome, files={**outcome.files, trend.FILE: trend.TRENDS.dump_json(trends).decode()})


def prefix(dossier: Dossier, brief: Brief, lang: Lang, *, whole: bool = True) -> str:
    return prompts.render(
        "prefix",
        lang,
        day=brief.cutoff.day,
        packs=[render(pack, lang) for pack in dossier.packs],
        skipped=dossier.skipped,
        pinned=dossier.pinned if whole else _openings(dossier.pinned),
        whole=whole,
        found=dossier.found,
        question=dossier.question,
    )


def _found(desk: Desk, job: Job, brief: Brief, packs: Sequence[Pack]) -> tuple[Passage, ...]:
    """Sources on the question and the companies, then a little past research."""
    codes = [pack.code for pack in packs]
    queries = [query for query in (brief.question, *(pack.name for pack in packs)) if query]

    def hits(*origins: Origin) -> dict[Passage, None]:
        # Searched apart, or months of research on a stock would crowd out its announcements.
        found = (desk.shelf.search(query, brief.cutoff, codes, 12, origins) for query in queries)
        return dict.fromkeys(chain.from_iterable(found))

    # A pack card that runs again would otherwise find its own session's minutes.
    others = (hit for hit in hits("research") if job.session_id not in hit.title)
    opinions = sorted(others, key=lambda hit: hit.published)
    sources = (hit for hit in hits(*SOURCES) if hit.document_id not in brief.documents)
    return (*within(sources, FOUND), *within(reversed(opinions), OPINION, least=1))


def _fit(dossier: Dossier, brief: Brief, order: Order, lang: Lang) -> Dossier:
    """Pinned documents go into every prompt if the budget allows, or else to as many analysts as it does."""
    size, seats = sum(len(passage.text.encode()) for passage in dossier.pinned), len(order.seats)
    text, readers = prefix(dossier, brief, lang), None
    followups = seats * brief.followups_per_card

    def left_after(calls: int) -> int:
        return brief.max_tokens - estimates.calls(text, calls)

    if size > WHOLE_BYTES or (left_after(order.calls + followups) < 0 and size > 3 * EXCERPT):
        text, each, count = prefix(dossier, brief, lang, whole=False), estimates.reading(size), 0
        # A reader holds a token for every byte while it runs. The first starts at once, and the others
        # may start after the follow-ups, but before the committee.
        if size <= min(WHOLE_BYTES, left_after(seats)) and each <= left_after(order.calls):
            spare = min(left_after(seats + followups) - size, left_after(order.calls + followups) - each)
            count = 1 + max(0, spare) // each
        readers = tuple(seat.key for seat in order.seats[:count])
    closing = estimates.calls(text, order.calls - seats)
    return dossier.model_copy(update={"prefix": text, "readers": readers, "closing_tokens": closing})


def _openings(pinned: Sequence[Passage]) -> list[Passage]:
    documents = dict.fromkeys(passage.document_id for passage in pinned)
    share = EXCERPT // max(1, len(documents))
    return [
        p for id_ in documents for p in within([p for p in pinned if p.document_id == id_], share, least=1)
    ]


def _interests(desk: Desk, brief: Brief, seat: Seat) -> str:
    return f"{brief.question} {desk.roster[seat.analyst].method.zh}"


def _load(
    desk: Desk, job: Job, brief: Brief, order: Order
) -> tuple[tuple[Pack, ...], tuple[trend.Trend, ...], tuple[Text, ...]]:
    """The packs, and why any is absent. A question about several companies can do without some."""
    source, packs, trends, skipped = desk.source(brief.data), [], [], []
    for company in (*brief.companies, *order.companies):
        try:
            history = source.history(company, brief.cutoff, lambda text: job.note(text[job.lang]))
            packs.append(usable_pack(history, brief.cutoff))
            trends.append(trend.trend_of(history, brief.cutoff, packs[-1]))
        except Problem as problem:
            if company == brief.stock or isinstance(problem, Unavailable):
                raise
            skipped.append(problem.text)
    if skipped and not packs:
        raise Problem(" ".join(text.zh for text in skipped), " ".join(text.en for text in skipped))
    return tuple(packs), tuple(trends), tuple(skipped)
