import json
from contextlib import suppress
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from agents.models.protocol import Reply
from agents.models.reading import Unusable, read
from agents.models.shape import schema_of, sketch
from agents.models.speech import Speech
from tests.scripted import fill

GOOD = '{"stance": "bullish", "thesis": "稳"}'
WORDS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=19)


class Point(BaseModel):
    """For programmers."""

    title: str = Field(max_length=30, description="一句话")
    status: Literal["upheld", "disputed"]


class Minutes(BaseModel):
    points: list[Point] = Field(min_length=1, max_length=3)
    note: str | None = None


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{GOOD}\n```",
        f"结论 {{见下}}：\n{GOOD}\n以上。",
        f'\n<think>{{"stance": "bearish", "thesis": "x"}}</think>{GOOD}',
        f'{{"stance": "bearish" 不对</think>\n{GOOD}',
        f"{GOOD}\n{GOOD}",
        f'{{"result": {GOOD}}}',
        f"[{GOOD}]",
        "{'stance': 'bullish', thesis: '稳',}",
        "{“stance”:“bullish”,“thesis”:“稳”}",
        '{"stance"："bullish"，"thesis"："稳"}',
        '{"stance": " Bullish", "thesis": "稳\\u0000", "extra": 1}',
    ],
)
def test_loose_syntax_costs_no_second_call(verdict, text):
    assert read(Reply(text=text), verdict) == verdict(stance="bullish", thesis="稳")


@pytest.mark.parametrize(
    "text",
    [
        "建议买入，或者卖出",
        GOOD + GOOD.replace("bullish", "bearish"),
        GOOD + ' 更正：{"stance": "bear',
        '{"stance": "bullish", "thesis": "稳", "stance": "bearish"}',
        '{"stance": "bullish", "thesis": "稳", "stance": "bearish",}',
        '{"stance": "bullish"|"bearish", "thesis": "稳"}',
        '{"stance": null, "thesis": "稳"}',
        '{"thesis": "稳"}',
        '{"a":' * 5000,
    ],
    ids=lambda text: text[:60],
)
def test_an_ambiguous_reply_is_never_a_value(verdict, text):
    with pytest.raises(Unusable):
        read(Reply(text=text), verdict)


@given(WORDS, st.data())
def test_a_whole_reply_reads_back_and_no_beginning_of_it_does(words, data):
    minutes = Minutes(points=[Point(title=words, status="upheld")], note=f"</think>{words}")
    text = minutes.model_dump_json()
    assert read(Reply(text=text), Minutes) == minutes
    with pytest.raises(Unusable):
        read(Reply(text=text[: data.draw(st.integers(0, len(text) - 1))]), Minutes)


@given(
    st.lists(st.sampled_from([*"{}[]\"':,\\ 1", '"points"', "<think>", "</think>", "null", "\\ud83d", "稳"]))
)
def test_no_text_breaks_the_reader_or_the_stream(parts):
    with suppress(Unusable):
        assert read(Reply(text="".join(parts)), Minutes).points
    speech = Speech(schema_of(Minutes), str.encode)
    for part in parts:
        speech.feed(part)


def test_long_lists_and_prose_are_trimmed_at_a_sentence(verdict):
    reply = {"stance": "bullish", "thesis": "现金流连续八个季度为正。" * 9, "risks": list("abc")}
    value = read(Reply(text=json.dumps(reply)), verdict)
    assert (value.thesis, value.risks) == ("现金流连续八个季度为正。" * 4, ["a", "b"])


@pytest.mark.parametrize("figure", ["1,741.44亿元", "1.74万亿元", "15.71%", "3.2 billion"])
@pytest.mark.parametrize("served", [None, 60], ids=["by us", "by the server"])
def test_trimming_never_leaves_part_of_a_figure(verdict, figure, served):
    for lead in range(45, 61):
        thesis = ("字" * lead + figure + "字" * 20)[:served]
        kept = read(Reply(text=json.dumps({"stance": "bullish", "thesis": thesis})), verdict).thesis
        assert kept.strip("字…元") in ("", figure.strip("元"))


def test_the_schema_is_self_contained_and_keeps_its_bounds():
    schema = schema_of(Minutes)
    assert "$" not in json.dumps(schema)
    assert sketch(schema) == (
        '{"points":[{"title":str≤30(一句话),"status":"upheld"|"disputed"}]≥1≤3,"note":str|null}'
    )
    assert Minutes.model_validate(fill(schema)).points[0].status == "upheld"


@given(WORDS, WORDS, st.integers(1, 9), st.booleans())
def test_speech_is_the_same_however_the_stream_is_split(title, note, size, escaped):
    reply = {"points": [{"status": "upheld", "title": title}], "other": ["x"], "note": note}
    text = '<think>{"note": "私下"}</think>```json\n' + json.dumps(reply, ensure_ascii=escaped) + "```"
    said = []
    speech = Speech(schema_of(Minutes), said.append)
    for at in range(0, len(text), size):
        speech.feed(text[at : at + size])
    assert "".join(said) == f"{title}\n{note}\n"
