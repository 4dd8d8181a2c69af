"""The body of a backtest's report, and its samples as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping

from agents.models.protocol import RULES
from agents.stances import STANCES
from committee.debate.records import CONFIDENCES
from storage.text import Lang
from whiteboard.engine.records import SessionView
from whiteboard.flows.backtest.findings import caveats, conclusion
from whiteboard.flows.backtest.records import BacktestResult, Sample, Tally
from whiteboard.views.document import Block, Document, Heading, Label, Paragraph, Table, section
from whiteboard.views.wording import words_of

MOST_WORST = 5


def body(session: SessionView, lang: Lang) -> Document:
    result = BacktestResult.model_validate(session.result)
    by_rules = {card.telemetry.model for card in session.cards if card.kind == "judge"} - {None} == {RULES}
    return Document(title(result, lang), list(_blocks(result, lang, by_rules)))


def title(result: BacktestResult, lang: Lang) -> str:
    stocks, dates = {s.code for s in result.samples}, {s.as_of for s in result.samples}
    return words_of("backtest", lang)["title"].format(stocks=len(stocks), dates=len(dates))


def methods(result: BacktestResult, lang: Lang) -> dict[str, Tally]:
    words = words_of("backtest", lang)
    return {words["debate"]: result.debate} | {words[name]: tally for name, tally in result.baselines.items()}


def to_csv(result: BacktestResult) -> bytes:
    """With a byte-order mark, without which Excel reads UTF-8 as GBK."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(field.alias or name for name, field in Sample.model_fields.items())
    writer.writerows(map(_cell, sample.model_dump(mode="json").values()) for sample in result.samples)
    return out.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""
    if isinstance(value, list):
        return " ".join(value)
    risky = isinstance(value, str) and (value.lstrip().startswith(tuple("=+-@")) or not value.isprintable())
    return f"'{value}" if risky else value


def _blocks(result: BacktestResult, lang: Lang, by_rules: bool) -> Iterator[Block]:
    words = words_of("backtest", lang)
    yield Paragraph(
        [
            Label(
                conclusion(result.finding, result.debate, lang),
                "plain" if result.finding == "better_than_a_coin" else "warning",
            )
        ]
    )
    yield Paragraph([words["method"].format(horizon=result.horizon, periods=result.periods)])
    yield from _table(words["counts"], words["count_headers"], list(_counts(result, words)))
    if result.counts["scored"]:
        yield from _tallies(words["methods"], methods(result, lang), words)
        if by_rules:
            yield Paragraph([Label(words["same_as_rules"], "quiet")])
        stances = [
            [STANCES[stance][lang], str(excess.samples), _signed(excess.mean), _signed(excess.median)]
            for stance, excess in result.by_stance.items()
        ]
        yield from _table(words["by_stance"], words["stance_headers"], stances)
        levels = {CONFIDENCES[level][lang]: tally for level, tally in result.by_confidence.items()}
        yield from _tallies(words["by_confidence"], levels, words)
        patterns = [
            [words[name], str(p.calls), str(p.misses), _rate(p.miss_rate), _rate(p.miss_rate_otherwise)]
            for name, p in result.by_pattern.items()
        ]
        yield from _table(words["by_pattern"], words["pattern_headers"], patterns)
        misses = sorted(
            (s for s in result.samples if s.hit is False), key=lambda s: -abs(s.excess_return or 0)
        )
        worst = [
            [
                f"{s.code} {s.name}",
                str(s.as_of),
                STANCES[s.stance][lang],
                _signed(s.excess_return),
                s.card or "",
            ]
            for s in misses[:MOST_WORST]
            if s.stance
        ]
        yield from _table(words["worst"], words["worst_headers"], worst)
    yield from section(words["caveats"], [[caveat] for caveat in caveats(result.masked, lang)])


def _counts(result: BacktestResult, words: Mapping[str, str]) -> Iterator[list[str]]:
    for status, count in result.counts.items():
        if status == "scored":
            yield [words[status], str(count), ""]
            if result.partly_suspended:
                yield [words["partly_suspended"], str(result.partly_suspended), ""]
        elif count:
            first = next(sample for sample in result.samples if sample.status == status)
            yield [words[status], str(count), f"{first.code} {first.as_of}"]


def _tallies(heading: str, tallies: Mapping[str, Tally], words: Mapping[str, str]) -> Iterator[Block]:
    rows = [
        [
            name,
            str(t.calls),
            _rate(t.hit_rate),
            " – ".join(map(_rate, t.interval or [None])),
            _signed(t.mean_gain),
        ]
        for name, t in tallies.items()
    ]
    return _table(heading, words["tally_headers"], rows)


def _table(heading: str, headers: str, rows: list[list[str]]) -> Iterator[Block]:
    if rows:
        yield Heading([heading])
        yield Table(headers.split("|"), rows)


def _rate(value: float | None) -> str:
    return "—" if value is None else f"{value:.1%}"


def _signed(value: float | None) -> str:
    return "—" if value is None else f"{value:+.1%}"
