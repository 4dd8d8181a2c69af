"""Comply or explain: the part of a reply in which an analyst answers for views that were rejected."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

from pydantic import JsonValue, WithJsonSchema, create_model

from agents.by_rules import noticed, sentences
from agents.evidence.marks import unmark
from agents.findings import Reckoning, Said, says_something
from agents.memory.records import Decision, Rejection
from agents.models.protocol import R
from agents.replies import WIDTH
from storage.market.records import Pack
from storage.text import Lang, Text

REASON = 140

_STANDS = Text(zh="数据仍然显示这一点，我保留这个判断", en="The data still show it, so I keep the view")
_YIELDS = Text(
    zh="现有数据里没有支持它的信号，我撤回这个判断",
    en="No signal in the data at hand supports it, so I withdraw the view",
)


def answering(reply: type[R], rejections: Sequence[Rejection], lang: Lang) -> type[R]:
    """`reply`, with the field `rejected` if there is something to answer.

    Anything is let through, since a missing answer earns a ticket and not a repair call.
    """
    if not rejections:
        return reply
    one = {
        "type": "object",
        "properties": {
            "decision": {"type": "string", "enum": ["keep", "change"]},
            "reason": {"type": "string", "maxLength": REASON * WIDTH[lang]},
        },
    }
    schema = {"type": "object", "properties": dict.fromkeys(_labels(rejections), one)}
    field: Any = (Annotated[JsonValue, WithJsonSchema(schema)], None)
    return create_model(reply.__name__, __base__=reply, rejected=field)


def reckonings(
    rejections: Sequence[Rejection], reply: JsonValue, check: Callable[[str], Said], lang: Lang
) -> Iterator[Reckoning]:
    """One for each rejection. Without a decision and a reason, the view counts as kept and undefended."""
    # A model that is not held to the schema may give a list, in the same order.
    given = dict(zip(_labels(rejections), reply, strict=False)) if isinstance(reply, list) else reply
    for label, rejection in zip(_labels(rejections), rejections, strict=True):
        answer = given.get(label) if isinstance(given, dict) else None
        answer = answer if isinstance(answer, dict) else {}
        written = answer.get("reason")
        reason = check(written[: 4 * REASON * WIDTH[lang]] if isinstance(written, str) else "")
        changed = str(answer.get("decision")).strip().lower() == "change"
        # Saying the view again is no defence of it.
        argued = says_something(reason) and reason.text.strip("。. ") not in unmark(rejection.text)
        decision: Decision = "change" if changed and argued else "keep"
        yield Reckoning(rejection=rejection, decision=decision, reason=reason if argued else None)


def by_rules(packs: Sequence[Pack], rejections: Sequence[Rejection], lang: Lang) -> JsonValue:
    """It keeps a view for as long as the signal behind it lasts."""
    signals, answers = noticed(packs, lang), dict[str, JsonValue]()
    other: Lang = "en" if lang == "zh" else "zh"
    for label, rejection in zip(_labels(rejections), rejections, strict=True):
        # It may have been said in the other language.
        view = unmark(rejection.text)
        own = next(
            (n for n in signals if n.claim in view or n.signal.claim[other].rstrip("。.") in view), None
        )
        if own:
            answers[label] = {"decision": "keep", "reason": sentences([_STANDS[lang], own.text], lang)}
        else:
            answers[label] = {"decision": "change", "reason": sentences([_YIELDS[lang]], lang)}
    return answers


def _labels(rejections: Sequence[Rejection]) -> list[str]:
    return [f"view_{number}" for number in range(1, len(rejections) + 1)]
