"""Prints analysts, memories and tickets for a person to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agents.memory.records import Letter
from agents.stances import HORIZON, STANCES
from storage.text import Lang, Text
from whiteboard.cli.console import print_table, say, terminal, worded
from whiteboard.engine.ids import session_of
from whiteboard.institute.records import VERDICTS, Page, Ticket
from whiteboard.institute.tickets import KINDS
from whiteboard.views import institute as views
from whiteboard.views.document import Block, Bullets, Document, Heading, Label, Line, Paragraph
from whiteboard.views.printable import printable
from whiteboard.views.terminal import to_terminal

if TYPE_CHECKING:
    from whiteboard.operations.analysts import Profile, ScoredCall
    from whiteboard.operations.memory import MemoryView

_RECORD = Text(
    zh="分析师|名称|判断|已计分|命中|平均超额|记忆|未读",
    en="Analyst|Name|Calls|Scored|Hits|Excess|Memory|Unread",
)
_CALLS = Text(
    zh="会话|截止日|股票|立场|收益|基准|结果", en="Session|As of|Stock|Stance|Return|Benchmark|Result"
)
_SCORING = Text(
    zh=f"判断在 {HORIZON} 个交易日后对照基准计分；中性不计命中。",
    en=f"A call is scored against the benchmark after {HORIZON} trading days. Neutral ones count as neither.",
)
_BACKDATED = Text(
    zh="其中 {} 个是对过去日期作出的，语言模型可能已经知道后来的走势。",
    en="{} were made about a past date, whose sequel a language model may know.",
)
_MORE = Text(zh="共 {} 条。后面的：--offset {}", en="{} in all. For more: --offset {}")
_TICKETS = Text(zh="工单", en="Tickets")
_RAISED = Text(zh="{name} · 截止日 {as_of} · 会话 {session}", en="{name} · as of {as_of} · session {session}")
_TIMES = Text(zh="（提出过 {} 次）", en=" (raised {} times)")
_RESOLVED = Text(zh=" 已解决：", en=" Resolved: ")
_HOW = Text(
    zh='解决：whiteboard tickets resolve 工单号 --note "查到了什么"',
    en='To resolve one: whiteboard tickets resolve ID --note "what you found"',
)


def print_analysts(profiles: Sequence["Profile"], lang: Lang) -> None:
    rows = [
        [
            profile.id,
            profile.name[lang],
            str(record.calls or ""),
            str(record.scored or ""),
            f"{record.hits}/{record.directional}" if record.directional else "",
            "" if record.excess_return is None else f"{record.excess_return:+.1%}",
            f"v{profile.memory.number}" if profile.memory else "",
            str(profile.unread or ""),
        ]
        for profile, record in ((profile, profile.record) for profile in profiles)
    ]
    print_table(_RECORD[lang].split("|"), rows)
    if any(profile.record.calls for profile in profiles):
        print(_SCORING[lang])
        if backdated := sum(profile.record.backdated for profile in profiles):
            print(_BACKDATED[lang].format(backdated))
        if profiles[0].sample:
            print(views.SAMPLE[lang])


def print_calls(profile: "Profile", calls: "Page[ScoredCall]", lang: Lang) -> None:
    print(printable(f"{profile.name[lang]}\n{profile.method[lang]}\n"))
    rows = [
        [
            session_of(call.card),
            str(call.dated),
            call.subject.name,
            STANCES[call.stance][lang],
            f"{call.score.stock_return:+.1%}" if call.score else "",
            f"{call.score.benchmark_return:+.1%}" if call.score else "",
            VERDICTS[call.hit][lang] if call.score else worded(lang, "未计分", "not scored"),
        ]
        for call in calls.items
    ]
    if rows:
        print_table(_CALLS[lang].split("|"), rows)
        _more(calls, lang)
        print()
    print_analysts([profile], lang)


def print_memory(view: "MemoryView", inbox: Page[Letter], lang: Lang) -> None:
    terminal().print(to_terminal(views.memory(view, inbox.items, inbox.total, lang)))


def print_memories(memories: Sequence["MemoryView"], lang: Lang) -> None:
    for view in memories:
        terminal().print(to_terminal(views.memory(view, (), 0, lang)), "")
    if not memories:
        print(views.EMPTY[lang])


def print_inbox(page: Page[Letter], lang: Lang) -> None:
    lines = [views.line(letter, lang, named=True) for letter in page.items]
    terminal().print(to_terminal(Document(views.INBOX[lang].format(page.total), [Bullets(lines)])))
    _more(page, lang)


def print_tickets(page: Page[Ticket], lang: Lang) -> None:
    if not page.items:
        say(lang, "没有符合条件的工单。", "No such tickets.")
        return
    blocks: list[Block] = []
    if page.items[0].subject.fictional:
        blocks.append(Paragraph([Label(views.SAMPLE[lang], "quiet")]))
    session = None
    for ticket in page.items:
        if ticket.session != session:
            session = ticket.session
            blocks.append(
                Heading([_RAISED[lang].format(name=ticket.subject.name, as_of=ticket.as_of, session=session)])
            )
        line: Line = [
            f"{ticket.id} ",
            Label(KINDS[ticket.kind][lang], "plain" if ticket.kind == "verify" else "warning"),
            f" {ticket.text}" + (f" → {ticket.reason}" if ticket.reason else ""),
            Label(_TIMES[lang].format(ticket.times) if ticket.times > 1 else "", "quiet"),
            Label(_RESOLVED[lang] + ticket.note if ticket.note else "", "good"),
        ]
        blocks.append(Bullets([line]))
    terminal().print(to_terminal(Document(_TICKETS[lang], blocks)), "")
    _more(page, lang)
    print(_HOW[lang])


def print_resolved(ticket: Ticket, lang: Lang) -> None:
    say(lang, f"工单 {ticket.id} 已解决。", f"Ticket {ticket.id} is resolved.")
    if told := ", ".join(ticket.analysts):
        say(lang, f"备注已放入收件箱：{told}", f"The note is in the inbox of: {told}")


def _more(page: Page[Any], lang: Lang) -> None:
    if (shown := page.offset + len(page.items)) < page.total:
        print(_MORE[lang].format(page.total, shown))
