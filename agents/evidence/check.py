"""Checks every figure and quotation in a text. No model is involved."""

import weakref
from collections.abc import Collection, Sequence

from agents.evidence import companies, quotes
from agents.evidence.claims import read_claims
from agents.evidence.english import english_names
from agents.evidence.layout import unwrap
from agents.evidence.ledger import Ledger
from agents.evidence.marks import MARKS
from agents.evidence.records import Checked, Figure
from agents.evidence.tokens import Scanner, fold
from agents.evidence.verdict import judge
from storage.library.records import Passage
from storage.market.records import Pack

# By identity, since hashing a pack reads every fact. An entry goes when its pack does.
_LEDGERS: dict[int, Ledger] = {}


def _ledger(pack: Pack) -> Ledger:
    if id(pack) not in _LEDGERS:
        _LEDGERS[id(pack)] = Ledger(pack)
        weakref.finalize(pack, _LEDGERS.pop, id(pack), None)
    return _LEDGERS[id(pack)]


def check(
    text: str, packs: Sequence[Pack], passages: Sequence[Passage] = (), names: Collection[str] = ()
) -> Checked:
    """The first pack is the subject. `names` are listed companies' names, best given as a set."""
    plain = unwrap(fold(MARKS.sub(lambda match: " " * len(match.group()), text)))
    listed = companies.listed_in(plain, names)
    scanner = Scanner(plain, companies.directory(packs, listed) | english_names(text, packs))
    ledgers = {pack.code: _ledger(pack) for pack in reversed(packs)}
    subject = ledgers[packs[0].code] if packs else None
    claims = read_claims(scanner, text)
    figures: list[Figure] = []
    for claim in claims:
        if claim.follows and figures and figures[-1].status == "verified":
            claim.period = figures[-1].period
        figures.append(judge(claim, ledgers.get(claim.company or "", subject), text))

    quoted = quotes.quoted(text)
    unsettled = [
        index
        for index, (claim, figure) in enumerate(zip(claims, figures, strict=True))
        if figure.status in ("unverified", "opinion") and claim.metric != "view" and not claim.denied
    ]
    sources = quotes.sources(packs, passages) if quoted or unsettled else []
    for index in unsettled if sources else ():
        # A forecast that a source states, such as the company's own guidance, is a report of it.
        if citation := quotes.cite(claims[index], text, sources):
            figures[index] = figures[index].model_copy(update={"status": "unverified", "citation": citation})
    return Checked(
        text=text,
        figures=tuple(figures),
        quotations=tuple(quotes.quotation(match, sources) for match in quoted),
        wrong_names=companies.wrong_names(scanner, packs, listed),
    )
