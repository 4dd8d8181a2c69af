import pytest

from tests.sessions import REFUSED, RIGHT, WRONG, ask, cards, statuses

POINTS = {
    "points": [
        {"text": "增长可以持续。", "supporters": ["A", "B"], "assumption": "客户会付款。"},
        {"text": "负债水平安全。", "supporters": ["C"], "assumption": "没有表外负债。"},
    ]
}


def rulings(*decided, **fields):
    return {
        "rulings": {f"point_{n}": {"reason": "理由", "status": s} for n, s in enumerate(decided, 1)}
    } | fields


@pytest.mark.parametrize(
    ("rebuttal", "bar"),
    [
        ("", "no_rebuttal"),
        ("众所周知，这家公司护城河深厚，毋庸置疑。", "no_evidence"),
        (WRONG, "wrong_rebuttal"),
        (f"2024年前三季度归母净利润为5.15亿元。{WRONG}", "wrong_rebuttal"),
        ("经销商动销率为87%[✓]。", "no_evidence"),
        ("公告称“公司的全部货款都已经收回到账”。", "no_evidence"),
    ],
)
def test_a_chair_who_upholds_everything_cannot_save_a_rebuttal_without_sound_evidence(desk, rebuttal, bar):
    session = desk.research(rebuttal={"rebuttal": rebuttal})
    (hearing,) = session["result"]["minutes"]["hearings"]
    assert (hearing["chair"], hearing["bar"], statuses(session)) == ("upheld", bar, ["disputed"])
    assert session["result"]["conclusion"] == ""
    assert [t["kind"] for t in session["result"]["tickets"]].count("disputed") == 1


@pytest.mark.parametrize("rebuttal", [RIGHT, "公告称“自制部件降低了单位成本”。"])
def test_a_verified_figure_or_a_found_quotation_stays_upheld(desk, rebuttal):
    assert statuses(desk.research(rebuttal={"rebuttal": rebuttal})) == ["upheld"]


def test_the_chair_may_find_checked_evidence_beside_the_point(desk):
    assert statuses(desk.research(ruling=rulings("disputed"))) == ["disputed"]


@pytest.mark.parametrize("kind", ["challenge", "rebuttal", "ruling"])
def test_a_failed_step_leaves_its_point_disputed_until_it_is_retried(desk, run, kind):
    session = desk.research(code=1, **{kind: REFUSED})
    assert (session["status"], statuses(session)) == ("partial", ["disputed"])
    assert cards(session, kind)[0]["id"] in [failure["card"] for failure in session["result"]["failures"]]
    desk.replies = {}
    again = run("retry", session["id"], "--json")
    assert (again["status"], statuses(again)) == ("completed", ["upheld"])
    assert len(desk.prompts("analyst")) == 4


def test_an_empty_challenge_is_no_challenge(desk):
    assert statuses(desk.research(challenge={"challenge": "无"})) == ["disputed"]


def test_a_point_with_a_wrong_figure_or_no_supporter_is_never_upheld(desk):
    points = [{"text": WRONG, "supporters": ["A"]}, {"text": "无人主张的观点。", "supporters": ["Z"]}]
    assert statuses(desk.research(consensus={"points": points})) == ["disputed", "disputed"]


def test_past_research_is_read_as_opinion_and_quoting_it_proves_nothing(desk):
    claim = "公司的主轴技术领先同行整整一代"
    desk.research(consensus={"points": [{"text": claim, "supporters": ["A"]}]})
    desk.server.requests.clear()
    session = desk.research(rebuttal={"rebuttal": f"过往研究称“{claim}”。"})
    assert all(claim in prompt and "观点，不是证据）" in prompt for prompt in desk.prompts("analyst"))
    assert statuses(session) == ["disputed"]


def test_research_from_a_later_cut_off_stays_out(desk):
    desk.research(consensus={"points": [{"text": "后来才知道的事", "supporters": ["A"]}]})
    desk.server.requests.clear()
    desk.research(as_of="2024-06-28")
    assert not any("后来才知道的事" in prompt for prompt in desk.prompts())


@pytest.mark.parametrize(
    ("conclusion", "relies_on", "stands"),
    [
        ("前景可期。", ["point_1"], True),
        ("前景可期。", ["point_1", "point_2"], False),
        ("前景可期。", [], False),
        ("前景可期，而且负债水平安全。", ["point_1"], False),
        ("前景可期，2024年9月30日资产负债率为44.25%。", ["point_1"], False),
        (WRONG, ["point_1"], False),
        ("前景可期，何况负债水平很安全。", ["point_1"], False),
        ("乌有影业（609901）前景可期。", ["point_1"], False),
    ],
)
def test_the_conclusion_cannot_lean_on_a_disputed_point(desk, conclusion, relies_on, stands):
    session = desk.research(
        consensus=POINTS,
        rebuttal=lambda r: (
            {"rebuttal": "2024年9月30日资产负债率为44.25%。"} if "负债水平安全" in r.prompt else {}
        ),
        ruling=rulings("upheld", "disputed", conclusion=conclusion, relies_on=relies_on),
    )
    assert session["result"]["conclusion"] == (conclusion if stands else "增长可以持续。")


def test_a_disputed_point_is_found_clause_by_clause_but_an_upheld_one_like_it_is_not_taken_for_it(desk):
    texts = ("营业收入保持较快增长。", "渠道库存健康，营业利润保持较快增长。")

    def concluded(conclusion):
        return desk.research(
            consensus={"points": [{"text": text, "supporters": ["A"]} for text in texts]},
            ruling=rulings("upheld", "disputed", conclusion=conclusion, relies_on=["point_1"]),
        )["result"]["conclusion"]

    assert concluded("看好，因为营业收入保持较快增长。") == "看好，因为营业收入保持较快增长。"
    assert concluded("看好，因为渠道库存健康。") == texts[0]


@pytest.mark.parametrize("sentence", ["经销商动销率为87%。", "预计经销商动销率将达87%。"])
def test_an_invented_figure_is_struck_from_the_conclusion_and_listed_for_a_person(desk, run, sentence):
    session = desk.research(
        rebuttal={"rebuttal": RIGHT + "经销商动销率为87%。"},
        ruling=rulings("upheld", conclusion="前景可期。" + sentence, relies_on=["point_1"]),
    )
    assert session["result"]["conclusion"] == "前景可期。"
    assert session["result"]["to_verify"].count("经销商动销率为87%[?未核实]。") == 1
    assert "已被删去" in run("report", session["id"]).stdout


def test_a_point_listed_twice_is_heard_once_and_no_dissent_is_none(desk):
    points = [{"text": text, "supporters": ["A"]} for text in ("增长可以持续。", "增长可以持续")]
    session = desk.research(consensus={"points": points, "dissent": ["无明显分歧。"]})
    assert (statuses(session), session["result"]["minutes"]["dissent"]) == (["upheld"], [])


def test_positions_are_independent_and_the_chair_is_blind(desk):
    session = desk.research(
        analyst={"view": "独有的观点"},
        consensus=POINTS,
        rebuttal={"rebuttal": f"作为估值分析师，我指出{RIGHT}"},
    )
    assert not any("独有的观点" in prompt for prompt in desk.prompts("analyst"))
    members = {card["analyst"] for card in cards(session, "analyst")}
    names = [session["result"]["names"][member]["zh"] for member in members]
    chair = "".join(desk.prompts("consensus") + desk.prompts("ruling"))
    assert "估值分析师" in names
    assert not any(name in chair for name in names)
    assert {card["analyst"] for card in cards(session, "challenge")}.isdisjoint(members)
    leads = [card["analyst"] for card in sorted(cards(session, "rebuttal"), key=lambda card: card["id"])]
    assert leads == ["machinery", "downside-risk"]


def test_challenges_read_the_follow_ups(desk):
    desk.research(analyst=ask("应收账款为何上升？"), followup={"answer": "因为放宽了账期。"})
    assert "因为放宽了账期。" in desk.prompts("challenge")[0]
    assert "因为放宽了账期。" not in desk.prompts("consensus")[0]


def test_a_leading_question_is_put_as_a_hypothesis(desk):
    desk.research("--question", "为什么被低估？")
    assert all("为什么被低估？\n问题里的说法是待检验的假设" in prompt for prompt in desk.prompts())


def test_the_committee_reviews_an_earlier_session_without_asking_its_analysts_again(desk, run):
    first = desk.research(analyst={"view": "早先的观点"})
    desk.server.requests.clear()
    second = run("committee", "--session", first["id"], "--model", "hosted_vllm/scripted", "--json")
    assert (second["kind"], second["as_of"], second["subject"]) == (
        "committee",
        first["as_of"],
        first["subject"],
    )
    assert not desk.prompts("analyst")
    assert "早先的观点" in desk.prompts("consensus")[0]
    run("committee", "--session", first["id"], "--model", "rules", "--as-of", "2024-01-02", code=2)
    run("committee", "609902", "--session", first["id"], "--model", "rules", code=2)


def test_the_committee_takes_a_motion(desk):
    session = desk.research(command="committee", subject="示例精工的增长是可持续的，应当重点关注")
    assert (session["subject"]["code"], statuses(session)) == ("609901", ["upheld"])
    assert all("增长是可持续的" in prompt for prompt in desk.prompts("analyst"))
