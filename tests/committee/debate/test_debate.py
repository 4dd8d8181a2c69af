"""Whole debates on the sample company, through the command, against a scripted server."""

import itertools
import re
import sys
import threading

import pytest

from benchmarks.debate import full_length
from committee.debate.records import ANGLES
from tests.scripted import MODEL, Reply, Scripted

DEBATE = ("debate", "609901", "--as-of", "2025-01-15")
FALSE = "2024年前三季度营业收入为9876.54亿元。"
GOOD = [
    "2024年前三季度营业收入为29.76亿元。",
    "2024年前三季度归母净利润为5.15亿元。",
    "市盈率TTM为23.23倍。",
    "2024年前三季度毛利率为35.80%。",
]
BAD = [
    "2024年前三季度经营现金流为9829.63万元。",
    "2024年9月30日应收账款为13.75亿元。",
    "2024年9月30日有息负债为7.57亿元。",
]
VERDICT = {
    "thesis": "增长仍快，但现金流落后。",
    "risks": ["回款恶化。"],
    "to_verify": ["查问询函回复。"],
    "stance": "lean_bullish",
    "confidence": "high",
}


def said(request, points):
    own = {"conclusion": f"{request.kind}的私下结论", "confidence": "high"}
    if "catalysts" in request.schema["properties"]:
        return dict(itertools.zip_longest(ANGLES, points, fillvalue="")) | own
    return {"points": points} | own


def script(bull=GOOD, bear=BAD, judge=VERDICT):
    def reply(request):
        given = {"bull": bull, "bear": bear, "judge": judge}.get(request.kind)
        given = given(request) if callable(given) else given
        return said(request, given) if isinstance(given, list) else given

    return reply


@pytest.fixture
def server(monkeypatch):
    with Scripted(script()) as server:
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        monkeypatch.setenv("WHITEBOARD_MODEL", MODEL)
        yield server


def tasks(server, kind):
    return [request.messages[1]["content"] for request in server.requests if request.kind == kind]


def test_a_debate_is_seven_calls_with_four_in_series_and_little_unshared_text(run, server):
    together = threading.Barrier(2, timeout=30)

    def reply(request):
        if request.kind != "judge":
            together.wait()
        return full_length(request)

    server.reply, server.delay = reply, 0.05
    session = run(*DEBATE, "--json")
    assert sorted(r.kind for r in server.requests) == ["bear"] * 3 + ["bull"] * 3 + ["judge"]
    assert server.calls_in_series() == 4
    for speech in (round[side] for round in session["result"]["rounds"] for side in ("bull", "bear")):
        parts = [*(a["said"] for a in speech["arguments"]), speech["admission"], speech["conclusion"]]
        assert 550 <= sum(len(part["text"]) for part in parts if part) <= 610
    assert server.unshared_chars() < 20_000
    assert len({request.messages[0]["content"] for request in server.requests}) == 1
    assert {(r.kind, r.body["temperature"]) for r in server.requests} == {
        ("bull", 0.7),
        ("bear", 0.7),
        ("judge", 0.2),
    }
    assert not any(request.body.get("stream") for request in server.requests)


def test_an_even_debate_keeps_the_judges_confidence(run, server):
    result = run(*DEBATE, "--json")["result"]
    assert (result["code"], result["as_of"]) == ("609901", "2025-01-15")
    assert (result["stance"], result["confidence"], result["caps"]) == ("lean_bullish", "high", [])
    assert [(side["evidenced"], side["confidence"]) for side in result["sides"]] == [(4, "high"), (3, "high")]
    assert result["to_verify"] == ["查问询函回复。", "缺少新闻"]
    assert [ticket["text"] for ticket in result["tickets"]] == result["to_verify"]


def test_the_opener_is_asked_to_rebut_no_one(run, server):
    run(*DEBATE, "--json")
    for opening, rebuttal, _ in (tasks(server, "bull"), tasks(server, "bear")):
        assert not re.search("反驳|对方", opening)
        assert "反驳" in rebuttal


def test_each_sees_only_public_arguments_of_earlier_rounds(run, server):
    turn = itertools.count()

    def bull(request):
        return Reply(said(request, [f"多方论据{'子丑寅'[next(turn)]}"]), reasoning="多方的内心独白")

    server.reply = script(bull=bull)
    run(*DEBATE, "--json")
    heard = [re.findall("多方论据(.)", task) for task in tasks(server, "bear") + tasks(server, "judge")]
    assert heard == [[], ["子"], ["子", "丑"], ["子", "丑", "寅"]]
    assert not any("私下结论" in r.prompt or "内心独白" in r.prompt for r in server.requests)


def test_a_planted_figure_is_marked_struck_from_the_thesis_and_listed_for_a_person(run, server):
    thesis = f"公司仍在增长。{FALSE}{GOOD[1]}"
    server.reply = script(bull=[FALSE, *GOOD[1:]], judge=VERDICT | {"thesis": thesis})
    session = run(*DEBATE, "--json")
    result = session["result"]
    for task in (tasks(server, "bear")[1], tasks(server, "bull")[1], tasks(server, "judge")[0]):
        assert task.count("9876.54亿元") == task.count("9876.54亿元[✗应为29.76亿元]") > 0
    assert "（不计）2024年前三季度营业收入为9876.54" in tasks(server, "judge")[0]
    assert result["thesis"] == f"公司仍在增长。{GOOD[1]}"
    kept = result["verdict"]["thesis"]
    assert [kept["text"][f["start"] : f["end"]] for f in kept["figures"]] == ["5.15亿元"]
    assert sum("9876.54亿元[✗应为29.76亿元]" in item for item in result["to_verify"]) == 1
    assert {f["status"] for f in result["figures"] if "9876" in f["text"]} == {"contradicted"}
    assert (result["confidence"], result["sides"][0]["evidenced"]) == ("medium", 3)
    report = run("report", session["id"]).stdout
    assert re.findall("^## (.*)", report, re.M)[:3] == ["风险", "待人工核实", "裁决"]


def test_a_thesis_about_another_company_caps_the_confidence(run, server):
    server.reply = script(judge=VERDICT | {"thesis": "乌有影业（609901）增长仍快。"})
    result = run(*DEBATE, "--json")["result"]
    assert (result["confidence"], [cap["reason"] for cap in result["caps"]]) == ("low", ["wrong_company"])


def test_a_conclusion_slipped_in_among_the_points_does_not_reach_the_judge(run, server):
    server.reply = script(bear=[*BAD, "结论：必须卖出。"])
    run(*DEBATE, "--json")
    assert "必须卖出" not in tasks(server, "judge")[0]


def test_a_debate_that_never_began_shows_the_datas_warnings_and_no_empty_rounds(run, server):
    text = run(*DEBATE, "--max-tokens", 100, code=1).stdout
    assert "利润没有变成现金" in text
    assert not re.search("裁判没有列出风险|第2轮", text)


def test_a_planted_figure_reworded_as_a_forecast_is_struck_too(run, server):
    server.reply = script(bull=[FALSE], judge=VERDICT | {"thesis": "预计营业收入将达9876.54亿元。"})
    result = run(*DEBATE, "--json")["result"]
    assert (result["thesis"], result["confidence"]) == ("", "low")


@pytest.mark.parametrize(
    ("bear", "confidence"),
    [([], "low"), (["我没有什么可说的。"], "low"), ([FALSE], "low"), (BAD[:1] * 4, "medium")],
)
def test_a_bear_with_little_to_say_lowers_the_confidence(run, server, bear, confidence):
    server.reply = script(bear=bear)
    result = run(*DEBATE, "--json")["result"]
    assert (result["verdict"]["stated_confidence"], result["confidence"]) == ("high", confidence)
    assert [cap["reason"] for cap in result["caps"]] == ["one_sided"]
    assert [side["confidence"] for side in result["sides"]] == ["high", "medium"]


def test_stale_data_cap_the_confidence_and_lead_the_report(run, server):
    session = run("debate", "609901", "--as-of", "2025-12-31", "--json")
    assert session["result"]["confidence"] == "low"
    assert "stale" in [cap["reason"] for cap in session["result"]["caps"]]
    assert re.search("^## (.*)\n\n(.*)", run("report", session["id"]).stdout, re.M)[2].startswith(
        "- **数据过时"
    )


@pytest.mark.parametrize("reply", ["建议买入，但也可以卖出。" * 20, VERDICT | {"stance": "买入或卖出"}])
def test_an_unreadable_verdict_fails_its_card_and_a_retry_pays_only_for_it(run, server, reply):
    server.reply = script(judge=reply)
    session = run(*DEBATE, "--json", code=1)
    result = session["result"]
    assert [card["kind"] for card in session["cards"] if card["status"] == "failed"] == ["judge"]
    assert (result["stance"], result["confidence"], result["thesis"]) == (None, None, None)
    assert len(tasks(server, "judge")) == 2
    assert "没有评级" in run("report", session["id"]).stdout

    server.reply = script()
    assert run("retry", session["id"], "--json")["result"]["stance"] == "lean_bullish"
    assert len(server.requests) == 9


def test_a_spent_budget_ends_in_a_partial_record(run, server):
    session = run(*DEBATE, "--max-tokens", 15_000, "--json", code=1)
    assert session["usage"]["prompt_tokens"] + session["usage"]["completion_tokens"] <= 15_000
    assert session["result"]["stance"] is None
    assert session["result"]["rounds"][0]["bull"]
    assert "预算已用完" in run("report", session["id"]).stdout


def test_no_judge_and_two_rounds_give_the_plain_transcript_and_stream_it(run, server):
    printed = run(*DEBATE, "--no-judge", "--rounds", 2)
    assert [bool(request.body.get("stream")) for request in server.requests] == [True] * 4
    assert "裁决" not in printed.stdout
    assert "第2轮：反驳" in printed.stdout
    lines = printed.stderr.replace("[✓]", "").splitlines()
    assert [line for line in lines if line.startswith("空方 · 第2轮")] == [
        f"空方 · 第2轮反驳 | {text}" for text in (*BAD, "bear的私下结论")
    ]


def test_a_line_reaches_a_pipe_before_its_speech_has_ended(run, server):
    from tests.scripted import Raw, _events

    heard = threading.Event()

    def pieces():
        for text in ('{"points": ["先到的一句", ', '"后到的一句"]}'):
            yield _events({"choices": [{"index": 0, "delta": {"content": text}}]}).body
            for _ in range(200):
                if "先到的一句".encode() in sys.stderr.buffer.getvalue():
                    heard.set()
                if "后到" in text or heard.wait(0.05):
                    break
            if "先到" in text and not heard.is_set():
                return
        yield _events({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}, "[DONE]").body

    server.reply = script(bear=lambda _: Raw(200, pieces(), {"Content-Type": "text/event-stream"}))
    assert "后到的一句" in run(*DEBATE, "--no-judge", "--rounds", 1).stderr
    assert heard.is_set()


def test_only_a_speech_without_structure_is_summarised(run, server):
    numbered = "".join(f"{n}、{text * 2}" for n, text in enumerate(GOOD, 1)) + "综上，强烈看多。"
    prose = "".join(BAD) * 2
    debaters = script(bull=numbered, bear=prose)
    digest = {"points": [BAD[0], "市盈率TTM为23.23倍。"]}
    server.reply = lambda request: digest if request.kind == "digest" else debaters(request)
    opening = run(*DEBATE, "--json")["result"]["rounds"][0]
    assert sum(request.kind == "digest" for request in server.requests) == 2
    assert len(opening["bull"]["arguments"]) == 4
    # The summariser's own figure is no argument of the bear's.
    assert [argument["said"]["text"] for argument in opening["bear"]["arguments"]] == BAD[:1]
    _, rebuttal, closing = tasks(server, "bull")
    assert "13.75亿元" in rebuttal
    assert "13.75亿元" not in closing
    assert "强烈看多" not in tasks(server, "judge")[0]


def test_loose_json_needs_no_repair(run, server):
    server.reply = script(bear={"points": f"1、{BAD[0]}2、{BAD[1]}", "admission": None, "conclusion": None})
    result = run(*DEBATE, "--json")["result"]
    assert (len(server.requests), result["sides"][1]["evidenced"]) == (7, 2)


def test_repeats_alternate_who_is_read_first_and_report_a_flip(run, server):
    def judge(request):
        task = request.messages[1]["content"]
        return VERDICT | {
            "stance": "bullish" if task.index("29.76") < task.index("13.75") else "lean_bearish"
        }

    server.reply = script(judge=judge)
    result = run(*DEBATE, "--repeat", 2, "--json")["result"]
    assert sorted(result["agreement"]["stances"]) == ["bullish", "lean_bearish"]
    assert (result["agreement"]["flipped"], result["agreement"]["same_stance"]) == (True, 0.5)
    assert (result["stance"], result["confidence"]) == ("lean_bearish", "low")
    assert not any(re.search("多方|空方", task) for task in tasks(server, "judge"))


def test_each_role_may_have_its_own_model(run, server, monkeypatch):
    monkeypatch.delenv("WHITEBOARD_MODEL")
    run(*DEBATE, "--bull-model", "hosted_vllm/a", "--bear-model", "rules", "--judge-model", "hosted_vllm/c")
    assert {(request.kind, request.body["model"]) for request in server.requests} == {
        ("bull", "a"),
        ("judge", "c"),
    }


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_the_rules_model_debates_with_verified_figures_and_a_rebuild_keeps_the_result(run, home, lang):
    session = run(*DEBATE, "--model", "rules", "--lang", lang, "--json")
    assert {figure["status"] for figure in session["result"]["figures"]} == {"verified"}
    assert all(side["evidenced"] for side in session["result"]["sides"])
    for path in home.glob("whiteboard.db*"):
        path.unlink()
    run("rebuild")
    assert run("show", session["id"], "--json")["result"] == session["result"]


@pytest.mark.parametrize(
    "args",
    [
        ("60990",),
        ("609901", "--rounds", 0),
        ("609901", "--repeat", 99),
        ("609901", "--repeat", 2, "--no-judge"),
    ],
)
def test_bad_input_opens_no_session(run, args):
    run("debate", *args, "--model", "rules", code=2)
    assert run("sessions", "--json") == []
