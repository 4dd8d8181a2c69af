import shutil
from itertools import count

import pytest

from agents.models.backoff import WAITS, Backoff
from storage.market.sources import SAMPLE
from tests.scripted import MODEL
from tests.sessions import AS_OF, REFUSED, STOCK, ask, cards, statuses

QUESTION = "专用设备龙头的现金流是否在恶化？"
RULES = ("--model", "rules")


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_demo_has_a_follow_up_an_upheld_point_and_a_disputed_one(run, monkeypatch, lang):
    monkeypatch.setenv("WHITEBOARD_MODELS", '{"chair": "hosted_vllm/never-called"}')
    session = run("demo", "--lang", lang, "--json")
    assert session["status"] == "completed"
    assert cards(session, "followup")
    assert set(statuses(session)) == {"upheld", "disputed"}
    assert {figure["status"] for figure in session["result"]["figures"]} == {"verified"}
    minutes = session["result"]["minutes"]
    assert minutes["conclusion"]["figures"] and not minutes["struck"]
    assert len({hearing["challenge"]["text"] for hearing in minutes["hearings"]}) == 3


@pytest.mark.parametrize(
    ("question", "answer"),
    [("为什么被严重高估？", "市盈率TTM为23.23倍"), ("董事长为人如何？", "回答不了这个问题")],
)
def test_the_rules_model_gives_the_data_on_a_question_or_says_that_it_cannot(run, question, answer):
    session = run("research", STOCK, "--question", question, "--as-of", AS_OF, *RULES, "--json")
    assert answer in session["result"]["conclusion"]


def test_the_rules_model_follows_the_data(run):
    def points(as_of):
        result = run("research", STOCK, "--as-of", as_of, *RULES, "--json")["result"]
        return {point["text"]: point["status"] for point in result["points"]}

    # Receivables begin to outrun revenue only in 2024.
    assert points("2023-11-15")["利润保持较快增长。"] == "upheld"
    assert points(AS_OF)["利润保持较快增长。"] == "disputed"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("609999", *RULES), "609999"),
        (("示例精功", *RULES), "示例精工"),
        (("", *RULES), "股票"),
        ((STOCK, "--as-of", "2999-01-01", *RULES), "未来"),
        ((STOCK,), "WHITEBOARD_MODEL"),
        ((QUESTION, *RULES), "规则模型"),
        ((STOCK, "--doc", "absent.txt", *RULES), "absent.txt"),
        ((STOCK, "--question", "长" * 20_001, *RULES), "--doc"),
        ((STOCK, "--max-depth", "-1", *RULES), "max_depth"),
    ],
)
def test_bad_input_is_refused_before_a_session_opens(run, args, cause):
    assert cause in run("research", *args, code=2).stderr
    assert run("sessions", "--json") == []


def test_no_usable_data_fails_before_a_token_is_spent(desk):
    assert desk.research(as_of="2001-01-01", code=1)["status"] == "failed"
    assert not desk.prompts()


@pytest.mark.parametrize(
    ("absent", "gap", "figure"),
    [("statements.csv", "缺少财务报表", "ROE为4.3%。"), ("bars", "缺少行情", "市盈率为12倍。")],
)
def test_absent_data_lead_the_report_cap_a_verdict_and_a_figure_in_their_place_is_unverified(
    desk, run, tmp_path, absent, gap, figure
):
    data = shutil.copytree(SAMPLE, tmp_path / "data", ignore=shutil.ignore_patterns(absent))
    session = desk.research("--data", data, analyst={"analysis": figure}, rebuttal={"rebuttal": figure})
    assert {each["status"] for each in session["result"]["figures"] if each["text"] in figure} == {
        "unverified"
    }
    assert statuses(session) == ["disputed"]
    text = run("report", session["id"]).stdout
    assert text.index(gap) < text.index("## 结论")
    debated = desk.research("--data", data, command="debate", judge={"confidence": "high"})["result"]
    assert debated["confidence"] == "low" and "no_data" in [cap["reason"] for cap in debated["caps"]]


def test_key_data_hold_no_growth_from_an_older_period(run):
    (company,) = run("research", "609903", "--as-of", AS_OF, *RULES, "--json")["result"]["companies"]
    assert {fact["period"] for fact in company["headline"]} == {"2024-9M", AS_OF}


@pytest.mark.parametrize("status", [429, 500])
def test_a_providers_bad_minute_loses_no_finished_call(desk, monkeypatch, status):
    monkeypatch.setattr("agents.models.caller.Backoff", lambda waits: Backoff([0] * len(waits)))
    tries = count(1)
    session = desk.research(ruling=lambda _: {} if next(tries) > len(WAITS) else (status, "busy"))
    assert sum(WAITS) > 60
    assert (statuses(session), len(desk.prompts("analyst"))) == (["upheld"], 4)
    assert {card["attempt"] for card in session["cards"]} == {1}


def test_stale_bars_lead_the_report(run):
    text = run("research", STOCK, "--as-of", "2025-12-01", *RULES).stdout
    assert (
        text.index("数据过时")
        < text.index("\n风险")
        < text.index("\n待人工核实")
        < text.index("\n共识与质询")
    )


def test_when_the_committee_cannot_sit_findings_are_shown_as_unreviewed(desk, run):
    session = desk.research(
        analyst=lambda r: REFUSED if "估值分析师" in r.prompt else {"view": "已完成的观点"},
        consensus=REFUSED,
        code=1,
    )
    assert (session["status"], statuses(session)) == ("partial", [])
    text = run("report", session["id"], "--format", "md").stdout
    for words in ("报告不完整", "a2-valuation", "未经审议", "已完成的观点"):
        assert words in text


def test_a_budget_too_small_for_any_call_still_ends_in_a_report(desk, run):
    session = desk.research("--max-tokens", 100, code=1)
    assert (session["status"], desk.prompts()) == ("partial", [])
    assert "预算已用完" in run("report", session["id"], "--format", "md").stdout


def test_a_raised_budget_runs_the_follow_ups_that_were_refused(desk, run, home):
    poor = desk.research("--max-tokens", 42_000, analyst=ask("存货周转是否变慢"), code=1)
    [held] = cards(poor, "followup")
    assert (cards(poor, "ruling")[0]["status"], held["status"]) == ("completed", "failed")
    assert "预算" in run("show", held["id"]).stdout
    run("rebuild")
    assert "预算还差" in run("retry", poor["id"], "--max-tokens", 43_000, "--json", code=2)["error"]
    assert run("show", poor["id"], "--json")["result"] == poor["result"]
    session = run("retry", poor["id"], "--max-tokens", 300_000, "--json")
    assert [card["status"] for card in cards(session, "followup")] == ["completed"]
    assert len(desk.prompts("analyst")) == 4
    for path in home.glob("whiteboard.db*"):
        path.unlink()
    run("rebuild")
    rebuilt = run("show", poor["id"], "--json")
    assert (rebuilt["status"], rebuilt["result"]) == ("completed", session["result"])


def test_a_cost_limit_makes_a_long_document_an_excerpt_before_it_fails_an_analyst(desk, home, tmp_path):
    home.mkdir()
    prices = "input_cost_per_token = 1e-6\noutput_cost_per_token = 4e-6"
    (home / "config.toml").write_text(f'[model_options."{MODEL}"]\n{prices}')
    (path := tmp_path / "long.txt").write_text("这是一份很长的调研记录，谈到了车间和渠道。\n" * 1800, "utf-8")
    assert desk.research("--doc", path, "--max-cost", 0.2)["usage"]["cost"] <= 0.2


def test_a_session_never_reads_its_own_minutes(desk, run, home):
    session = desk.research()
    for path in [*home.glob("whiteboard.db*"), *home.glob("archive/sessions/*/cards/pack/*-files.*")]:
        path.unlink()
    run("rebuild", code=1)
    paid = len(desk.prompts())
    assert cards(run("resume", session["id"], "--json"), "pack")[0]["attempt"] == 2
    assert len(desk.prompts()) == paid


def test_code_keeps_only_the_sound_parts_of_a_plan(desk):
    plan = {
        "companies": ["示例精工", "不存在的公司", "609903"],
        "cards": [
            {"analyst": "earnings-quality", "question": "现金流如何？", "after": [1, 2]},
            {"analyst": "astrologer", "question": "运势如何？", "after": []},
            {"analyst": "corporate-credit", "question": "能否偿债？", "after": [1, 2]},
        ],
    }
    session = desk.research(subject=QUESTION, planner=plan, analyst={"view": "上游的结论"})
    first, second = cards(session, "analyst")
    assert first["id"] in second["depends_on"]
    assert second["id"] not in first["depends_on"]
    assert ["上游的结论" in prompt for prompt in desk.prompts("analyst")] == [False, True]
    result = session["result"]
    assert [company["code"] for company in result["companies"]] == ["609901", "609903"]
    assert [name in str(result["warnings"]) for name in ("不存在的公司", "astrologer")] == [True, True]
    assert statuses(session) == ["upheld"]


def test_a_plan_with_no_real_company_is_asked_for_again(desk, run):
    session = desk.research(subject=QUESTION, planner={"companies": ["不存在的公司"]}, code=1)
    assert (len(desk.prompts()), cards(session, "planner")[0]["status"]) == (2, "failed")
    desk.replies = {"planner": {"companies": [STOCK]}}
    assert run("retry", session["id"], "--json")["status"] == "completed"


def test_the_rules_model_answers_a_question_by_the_companies_it_names(run):
    session = run("research", "示例精工和乌有影业，谁的现金流更差？", "--as-of", AS_OF, *RULES, "--json")
    assert [company["name"] for company in session["result"]["companies"]] == ["示例精工", "乌有影业"]
    assert session["result"]["points"][0]["text"] == "示例精工：利润没有变成现金。"


def test_a_pinned_document_is_in_every_prompt_and_can_be_quoted(desk, tmp_path):
    (early := tmp_path / "调研.txt").write_text(
        "2024年12月1日\n\n车间三班倒，订单已经排到明年秋天。", "utf-8"
    )
    (late := tmp_path / "后来.txt").write_text("2025年3月1日\n\n董事长辞职了。", "utf-8")
    session = desk.research(
        "--doc", early, "--doc", late, rebuttal={"rebuttal": "调研称“订单已经排到明年秋天”。"}
    )
    assert all("车间三班倒" in prompt and "董事长辞职" not in prompt for prompt in desk.prompts())
    assert statuses(session) == ["upheld"]
    assert "后来.txt" in session["result"]["warnings"][0]["zh"]


def test_a_library_document_that_the_speaker_was_not_shown_can_still_be_quoted(desk, run, tmp_path):
    (note := tmp_path / "note.txt").write_text("2024年12月1日\n\n食堂的夜宵供应量翻了一番还不够吃。", "utf-8")
    run("docs", "add", note)
    session = desk.research(rebuttal={"rebuttal": "纪要称“食堂的夜宵供应量翻了一番”。"})
    assert not any("夜宵" in prompt for prompt in desk.prompts("rebuttal"))
    assert statuses(session) == ["upheld"]


def test_a_200_kb_document_is_read_whole_within_the_default_budget(desk, tmp_path):
    lines = [f"第{n}段：这是一份很长的调研记录，其中谈到了车间和渠道的种种情况。" for n in range(2200)]
    (path := tmp_path / "long.txt").write_text("\n".join(lines), "utf-8")
    assert path.stat().st_size > 200_000
    questions = iter(["存货周转是否变慢", "应收账款是否过快", "毛利率为何变化", "经营现金流如何"])
    session = desk.research("--doc", path, analyst=lambda _: ask(next(questions)))
    assert (session["status"], len(cards(session, "followup"))) == ("completed", 4)
    assert any(all(line in prompt for line in lines) for prompt in desk.prompts("analyst"))
    assert all(lines[0] in prompt for prompt in desk.prompts())


@pytest.mark.parametrize(("as_of", "seen"), [("2024-04-02", False), ("2024-04-03", True)])
def test_no_prompt_holds_an_annual_report_before_it_is_published(desk, market, as_of, seen):
    desk.research("--data", market / "real", subject="600519", as_of=as_of, rebuttal={"rebuttal": "无"})
    assert {"1476.9" in prompt for prompt in desk.prompts()} == {seen}
    assert {"2024-04-03" in prompt for prompt in desk.prompts()} == {seen}
