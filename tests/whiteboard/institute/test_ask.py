from tests.institute import LEAD, POINT, rejecting
from tests.scripted import MODEL
from tests.sessions import AS_OF, REFUSED, RIGHT, STOCK, WRONG, cards


def attempts(session):
    return {card["id"]: card["attempt"] for card in session["cards"]}


def test_an_answer_is_checked_and_joins_the_report_without_running_it_again(stored, desk, run):
    session = desk.research(**rejecting())
    desk.replies = {"ask": {"answer": RIGHT + WRONG}}
    answered = run("ask", session["id"], "收入到底是多少？", "--json")
    assert [figure["status"] for figure in answered["answer"]["figures"]] == ["verified", "contradicted"]
    assert answered["analyst"] == LEAD
    asked = next(request for request in desk.server.requests if request.kind == "ask")
    assert asked.messages[0] == desk.server.requests[0].messages[0] and f"存疑争议点: {POINT}" in asked.prompt

    after = run("show", session["id"], "--json")
    assert after["status"] == "completed" and attempts(after) == attempts(session) | {answered["card"]: 1}
    report = run("report", session["id"]).stdout
    assert "收入到底是多少" in report and "有误，应为29.76亿元" in report
    run("rebuild")
    assert run("report", session["id"]).stdout == report


def test_it_prints_the_marked_answer_with_its_sources(run):
    session = run("demo", "--json")
    printed = run("ask", session["id"], "营业收入增长如何？", "--analyst", "估值分析师").stdout
    assert "估值分析师" in printed and "29.76亿元[✓" in printed and "statements" in printed


def test_retrying_another_card_neither_pays_for_the_answer_again_nor_changes_it(desk, run):
    session = desk.research(rebuttal=REFUSED, code=1)
    desk.replies = {"ask": {"answer": "最初的回答。"}}
    run("ask", session["id"], "为什么存疑？")
    desk.replies = {"ask": {"answer": "第二个回答。"}}
    assert run("retry", session["id"], "--json")["status"] == "completed"
    assert len(desk.prompts("ask")) == 1 and "最初的回答" in run("report", session["id"]).stdout


def test_a_failed_question_names_its_cause_and_can_be_retried(desk, run):
    session = desk.research()
    desk.replies = {"ask": REFUSED}
    assert "whiteboard retry" in run("ask", session["id"], "为什么？", code=1).stderr
    desk.replies = {"ask": {"answer": RIGHT}}
    after = run("retry", session["id"], "--json")
    assert after["status"] == "completed" and cards(after, "report")[0]["attempt"] == 1


def test_it_reads_nothing_that_the_library_gained_later(desk, run, tmp_path):
    session = desk.research()
    (note := tmp_path / "note.md").write_text(
        "示例精工 609901 应收账款的秘密是提前确认收入。", encoding="utf-8"
    )
    run("docs", "add", note, "--date", "2024-12-01")
    run("ask", session["id"], "应收账款的秘密是什么？")
    assert "提前确认" not in desk.prompts("ask")[0]


def test_a_debate_takes_questions_too(desk, run):
    session = run("debate", STOCK, "--as-of", AS_OF, "--model", "rules", "--json")
    desk.replies = {"ask": {"answer": RIGHT}}
    answered = run("ask", session["id"], "空方最强的论据是什么？", "--model", MODEL, "--json")
    assert answered["analyst"] == "chair" and "空方 1: " in desk.prompts("ask")[0]
    assert "空方最强的论据" in run("report", session["id"]).stdout


def test_bad_questions_add_no_card(run):
    session = run("demo", "--json")["id"]
    compaction = run("memory", "compact", "--model", "rules", "--json")["id"]
    for args in (("nope", "why"), (session, " "), (session, "长" * 1100), (compaction, "why"),
                 (session, "why", "--analyst", "nobody-at-all")):  # fmt: skip
        run("ask", *args, code=2)
    assert cards(run("show", session, "--json"), "ask") == []
