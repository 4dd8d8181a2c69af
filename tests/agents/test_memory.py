import re
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.findings import Said
from agents.memory import comply, recall, revise
from agents.memory.records import Letter, Memory, Note, Rejection, Remembered, Subject, shorten

PIECES = ["营收", "1,234.56亿元[✓]", "9.5%[✗应为4.3%]", "7%[?引述，实为8%]", "，", "。", ". ", " margin "]


def note(kind, day, key="600000", text=None):
    dated = date(2020, 1, 1) + timedelta(days=day)
    return Note(kind=kind, subject=Subject(key=key, name=key), dated=dated, text=text or f"{kind} {day}")


def reckoned(reply):
    rejection = Rejection(letters=("a",), dated=date.min, text="渠道健康", reason="")
    (found,) = comply.reckonings([rejection], reply, lambda text: Said(text=text, card="", lang="zh"), "zh")
    return found


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(1, 200))
def test_shortening_never_parts_a_figure_from_its_digits_or_its_mark(text, size):
    short = shorten(text, size)
    assert len(short.encode()) <= size + len("…".encode())
    for piece in PIECES[1:4]:
        short = short.replace(piece, "")
    assert not re.search(r"[\d\[\]]", short)


@given(st.recursive(st.none() | st.text(max_size=8) | st.integers(), lambda inner: st.lists(inner, max_size=2)
       | st.dictionaries(st.sampled_from(["view_1", "decision", "reason"]), inner)))  # fmt: skip
def test_any_reply_gives_one_reckoning_and_no_silent_change(reply):
    found = reckoned(reply)
    assert found.decision == "keep" or found.reason


@pytest.mark.parametrize(
    ("answer", "decision", "defended"),
    [
        ({"decision": "keep", "reason": "库存没有上升"}, "keep", True),
        ({"decision": " Change", "reason": "回款变差了"}, "change", True),
        ({"decision": "keep", "reason": "无"}, "keep", False),
        ({"decision": "keep", "reason": "渠道健康。"}, "keep", False),
        ({"decision": "change"}, "keep", False),
        ("keep", "keep", False),
    ],
)
def test_a_decision_counts_only_with_a_reason(answer, decision, defended):
    for reply in ({"view_1": answer}, [answer]):
        found = reckoned(reply)
        assert (found.decision, found.reason is not None) == (decision, defended)


def test_memory_is_bounded_and_forgets_the_oldest_subjects():
    kinds = [*revise.MOST, "lesson"]
    kept = list(revise._bounded([note(kind, day, str(day // 10)) for day in range(1000) for kind in kinds]))
    assert len(kept) == revise.MOST_SUBJECTS * sum(revise.MOST.values()) + revise.MOST_LESSONS
    assert {n.subject.key for n in kept} == {str(key) for key in range(100 - revise.MOST_SUBJECTS, 100)}


def test_what_a_card_loads_is_short_and_on_its_subject():
    long = [note(kind, -day, text=f"{day}" + "字" * 190) for day in range(9) for kind in recall.NOTES]
    memory = Memory(notes=(note("stance", 1, "000001"), *long))
    letters = [Letter(id=n.text, analyst="a", **dict(n) | {"kind": "lead"}) for n in long]
    loaded = recall._recall(Remembered(memory=memory, letters=letters), "600000", ["600000"])
    assert loaded.notes[0] == long[0] and {n.subject.key for n in loaded.notes} == {"600000"}
    size = sum(len(item.text.encode()) for item in (*loaded.notes, *loaded.inbox))
    assert 0 < size <= recall.NOTES_ROOM + recall.LETTERS_ROOM
