"""A session's report, whatever its kind: a shared head and foot around the kind's own body."""

from collections.abc import Callable, Mapping, Sequence

from agents.models.protocol import RULES
from storage.errors import Problem
from storage.text import Lang, Text
from whiteboard.engine.records import SessionView
from whiteboard.flows.ask import Answered
from whiteboard.views import backtest, debate, institute, research
from whiteboard.views.board import money
from whiteboard.views.document import Document, Label, Paragraph, Table

BODIES: Mapping[str, Callable[[SessionView, Lang], Document]] = {
    "research": research.body,
    "committee": research.body,
    "debate": debate.body,
    "backtest": backtest.body,
    "compaction": institute.compaction,
}

_ABOUT = Text(
    zh="截止日 {as_of} · 模型 {models} · {calls} 次调用，{tokens:,} token · 费用 {cost} · 会话 {id}",
    en="As of {as_of} · model {models} · {calls} calls, {tokens:,} tokens · cost {cost} · session {id}",
)
_BY_RULES = Text(
    zh="rules 是规则模型：它只依据程序算出的信号立论，不是语言模型。",
    en="“rules” is no language model: it argues only from the signals that code computes.",
)
_DISCLAIMER = Text(
    zh="本报告由程序生成，不构成投资建议。数字核对无误，不代表推理正确。",
    en="This report is machine-written and is not investment advice. "
    "A verified figure does not make an argument right.",
)


def report(
    session: SessionView, lang: Lang, yuan_per_dollar: float, answers: Sequence[Answered] = ()
) -> Document:
    """`lang` is the language of the report's own words. What models wrote stays as they wrote it."""
    if session.result is None or session.kind not in BODIES:
        raise Problem(
            f"会话 {session.id} 没有报告。whiteboard show {session.id} 可查看它的卡片。",
            f"Session {session.id} has no report. `whiteboard show {session.id}` lists its cards.",
        )
    body = BODIES[session.kind](session, lang)
    models = list(dict.fromkeys(card.telemetry.model for card in session.cards if card.telemetry.model))
    usage = session.usage
    about = _ABOUT[lang].format(
        as_of=session.as_of,
        models=", ".join(models) or session.model,
        calls=usage.calls,
        tokens=usage.prompt_tokens + usage.completion_tokens,
        cost=money(usage.cost, yuan_per_dollar, lang),
        id=session.id,
    )
    head = [Paragraph([Label(about, "quiet")], role="about")]
    if RULES in models:
        head.append(Paragraph([Label(_BY_RULES[lang], "quiet")]))
    # The body's last table is its sources, whose numbers those of the answers continue.
    numbered = next((len(block.rows) for block in reversed(body.blocks) if isinstance(block, Table)), 0)
    asked = institute.questions(session.id, answers, lang, numbered + 1)
    return Document(body.title, [*head, *body.blocks, *asked, Paragraph([Label(_DISCLAIMER[lang], "quiet")])])
