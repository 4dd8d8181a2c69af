"""Memories, a compaction's report, and answers to the operator's questions."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agents.memory.records import Letter, Note
from storage.text import Lang, Text
from whiteboard.engine.records import SessionView
from whiteboard.views.document import Block, Document, Heading, Label, Line, Paragraph, Table, section

if TYPE_CHECKING:
    from whiteboard.flows.ask import Answered
    from whiteboard.operations.memory import MemoryView

KINDS = {
    "stance": Text(zh="立场", en="Stance"),
    "kept": Text(zh="坚持", en="Kept"),
    "retracted": Text(zh="已撤回", en="Retracted"),
    "minutes": Text(zh="纪要", en="Minutes"),
    "reply": Text(zh="委托人答复", en="Operator's reply"),
    "tracking": Text(zh="跟踪", en="Tracking"),
    "score": Text(zh="战绩", en="Record"),
    "lesson": Text(zh="教训", en="Lesson"),
    "rejected": Text(zh="被否决", en="Rejected"),
    "lead": Text(zh="线索", en="Lead"),
}
SAMPLE = Text(
    zh="以下关于虚构的示例公司，与真实研究分开保存。",
    en="This is about the sample's fictional companies, kept apart from real work.",
)

_COLON = Text(zh="：", en=": ")
_OWED = Text(zh="（下一份报告须为它辩护）", en=" (owes a defence in its next report)")
_MEMORY = Text(zh="{}（{}）的记忆", en="Memory of {} ({})")
_VERSION = Text(
    zh="第 {number} 版 · 截止日不早于 {dated} 的会话可见 · 由卡片 {card} 写入",
    en="Version {number} · seen by sessions as of {dated} or later · written by card {card}",
)
EMPTY = Text(
    zh="还没有记忆。它由 whiteboard memory compact 写入。",
    en="No memory yet. `whiteboard memory compact` writes it.",
)
INBOX = Text(zh="收件箱（{} 封尚未整理）", en="Inbox ({} not yet taken in)")
_COMPACTION = Text(zh="记忆整理", en="Memory compaction")
_DONE = Text(zh="{} 份记忆已更新，{} 个判断已计分。", en="Memories updated: {}. Calls scored: {}.")
_REVISED = Text(
    zh="{name}：第 {number} 版，读入 {taken} 条", en="{name}: version {number}, letters taken in: {taken}"
)
_FICTIONAL = Text(zh="（示例公司）", en=" (sample companies)")
_LEFT = Text(zh="另有 {} 条留待下次整理。", en="Left for the next compaction: {}.")
_FAILED = Text(
    zh="这些卡片没有完成，它们的材料留待下次整理：{}",
    en="These cards did not finish, and their letters wait: {}",
)
_QUESTIONS = Text(zh="委托人的提问", en="The operator's questions")


def memory(view: "MemoryView", inbox: Sequence[Letter], unread: int, lang: Lang) -> Document:
    about = _VERSION[lang].format_map(dict(view.version)) if view.version else EMPTY[lang]
    blocks: list[Block] = [Paragraph([Label(about, "quiet")])]
    if view.sample:
        blocks.append(Paragraph([Label(SAMPLE[lang], "quiet")]))
    lessons = [note for note in view.notes if note.kind == "lesson"]
    subjects: dict[str, list[Note]] = {}
    for note in view.notes:
        if note not in lessons:
            subjects.setdefault(note.subject.key, []).append(note)
    for key, notes in subjects.items():
        blocks += section(f"{notes[0].subject.name} {key}", _lines(notes, lang, named=False))
    blocks += section(KINDS["lesson"][lang], _lines(lessons, lang))
    blocks += section(INBOX[lang].format(unread), [line(letter, lang, named=True) for letter in inbox])
    return Document(_MEMORY[lang].format(view.name[lang], view.analyst), blocks)


def compaction(session: SessionView, lang: Lang) -> Document:
    # `memory show` uses this module too, and need not import the models.
    from whiteboard.flows.compaction import Summary

    summary = Summary.model_validate(session.result)
    blocks: list[Block] = [Paragraph([_DONE[lang].format(len(summary.memories), summary.scored)])]
    if summary.failed:
        blocks.append(Paragraph([Label(_FAILED[lang].format(", ".join(summary.failed)), "warning")]))
    blocks += [Paragraph([Label(cause[lang], "warning")]) for cause in summary.unscored]
    for each in summary.memories:
        name = each.name[lang] + _FICTIONAL[lang] * each.version.fictional
        title = _REVISED[lang].format(name=name, number=each.version.number, taken=each.taken)
        blocks += section(title, _lines(each.notes, lang)) or [Heading([title])]
        if each.left:
            blocks.append(Paragraph([Label(_LEFT[lang].format(each.left), "warning")]))
    return Document(_COMPACTION[lang], blocks)


def questions(session_id: str, answers: Sequence["Answered"], lang: Lang, first: int = 1) -> Iterator[Block]:
    """Each question with its marked answer and its sources, which are numbered from `first`."""
    from whiteboard.views.sources import Sources

    if answers:
        yield Heading([_QUESTIONS[lang]], role="questions")
    for each in answers:
        sources = Sources(session_id, each.companies, each.figures, lang, first)
        yield Heading(sources.spans(each.question), level=3)
        yield Paragraph(
            [Label(f"{each.name[lang]} ({each.model})"), _COLON[lang], *sources.spans(each.answer)]
        )
        for table in sources.blocks():
            if isinstance(table, Table):
                first += len(table.rows)
                yield table


def _lines(notes: Sequence[Note], lang: Lang, named: bool = True) -> list[Line]:
    return [line(note, lang, named) for note in sorted(notes, key=lambda note: list(KINDS).index(note.kind))]


def line(item: Note | Letter, lang: Lang, named: bool) -> Line:
    return [
        Label(f"{item.dated} " + f"{item.subject.name} " * named, "quiet"),
        Label(KINDS[item.kind][lang]),
        _COLON[lang] + item.text + (f" → {item.reason}" if item.reason else ""),
        Label(_OWED[lang] if isinstance(item, Note) and item.owes else "", "warning"),
    ]
