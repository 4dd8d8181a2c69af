import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.followups import extract, needs_model

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/followups.jsonl").open("rb")]
RISK = '{"role":"risk","question":"核查对外担保"}'
MACRO = '{"role":"macro","question":"判断降息节奏"}'

# Model-labelled. Each reply is followed by its requests, as desk:a word of the question.
MORE = [
    (f"```json\n{MACRO}\n```\n上面这条作废，以下面为准：\n```json\n{RISK}\n```", "risk:担保"),
    (f"{MACRO}\nScratch that. Here is the real one:\n{RISK}", "risk:担保"),
    (f"[{MACRO},{RISK}]\n撤回给宏观组的请求。", "risk:担保"),
    (f"以下请求已作废：\n{MACRO}\n最终版：\n{RISK}", "risk:担保"),
    (f"{RISK}\n公司撤回了上述定增申请。", "risk:担保"),
    (f"For example:\n{MACRO}\nI have no requests.", ""),
    (f"{MACRO}\n以上只是格式示例。", ""),
    (f"按要求的格式如下：\n{RISK}", "risk:担保"),
    (f'{{"completed":[{MACRO}],"followups":[{RISK},{RISK}]}}', "risk:担保"),
    ('[{"role":"macro","question":"判断降息节奏","status":"done"}]', ""),
    (f"先想想 {MACRO}</think>{RISK}", "risk:担保"),
    (f"<think>草稿 {MACRO}", ""),
    (f'{{"followups":[{RISK},{{"role":"quant","question":"回测减持后的', "risk:担保"),
    (f'```json\n{{"followups":[{RISK},{{"role":"quant","question":"回测减\n```', "risk:担保"),
    ('{"role":"risk","question":"所谓"抽屉协议"是否存在"}', "risk:抽屉协议"),
    ('{"role":"risk","question":"核查“明股实债”，以及担保"}', "risk:以及担保"),
    ("{'role': 'credit', 'question': 'What is the company's debt wall?'}", "credit:wall"),
    ('{role: "quant", // who\n question: "算一下贝塔"}', "quant:贝塔"),
    ('{"role":"quant" "question":"算一下贝塔"}', "quant:贝塔"),
    ("｛“角色”：“信评”，“任务”：“查短债，看展期”｝", "credit:看展期"),
    ('{"followups":{"风控":"核查担保","量化":["算贝塔"]}}', "risk:担保 quant:贝塔"),
    ('{"follow_ups":["风控：核查担保","请量化组算一下贝塔"]}', "risk:担保 quant:贝塔"),
    ("- 会计：核对应收账款账龄\n- 会计：核对应付账款账龄", "accounting:应收 accounting:应付"),
    ('{"role":"风控","question":"已披露的担保是否完整"}', "risk:担保"),
    ('{"role":"user","content":"请风控核查担保"}', ""),
    (f"担保需要请风控看一下。\n{RISK}", "risk:担保"),
    ("followups:\n- question: >\n    Check the covenant\n    headroom\n  role: credit", "credit:headroom"),
    ("- role: esg\n  priority: 1\n  question: 'Fines: any open?'", "esg:open"),
    ("协作请求：\n  - 角色：舆情\n    问题：投诉是否发酵", "sentiment:投诉"),
    ("1. 角色：风控；问题：核查担保\n2. 角色：量化；问题：算贝塔", "risk:担保 quant:贝塔"),
    ("<followup><role>risk</role><question>核查担保</question></followup>", "risk:担保"),
    ("| 角色 | 问题 |\n|---|---|\n| 风控 | 担保规模 |\n| 宏观组 | 汇率走向 |", "risk:担保 macro:汇率"),
    ("## 待办\n- [x] 风控：核查担保\n- [ ] **量化组**：算贝塔\n- 宏观：无\n"
     "- 会计：核对账龄（已完成）", "quant:贝塔"),
    ("已完成：\n- 风控：核查担保\n待跟进：\n- 信用组 → 中票续发安排\n"
     "- 风水顾问：看看朝向", "credit:中票 unknown:朝向"),
    ("主要风险：\n- 宏观：需求走弱\n- 政策：补贴退坡\n- 行业：竞争加剧\n- 估值：估值偏高", ""),
    ("请风控查一下担保，量化组算一下贝塔。", "risk:担保 quant:贝塔"),
    ("商誉占净资产四成。请会计组复核一下。", "accounting:商誉"),
    ("存货跌价的计提依据，还需要会计同事再核实。", "accounting:跌价"),
    ("能不能请信用分析师看看永续债的条款？", "credit:永续债"),
    ("风控同事，麻烦看下质押的平仓线。", "risk:平仓线"),
    ("希望白酒行业研究员补充批价数据。", "industry:批价"),
    ("Could the credit desk check the maturities? Macro does not need to weigh in.", "credit:maturities"),
    ("No need to bother macro, but please ask the quant team to test the seasonality.", "quant:seasonality"),
    ("@risk can you size the guarantees? @宏观组 这次不用看了。", "risk:guarantees"),
    ("@宏观 @策略 明年利率怎么看？", "macro:利率 strategy:利率"),
    ("It would help if the macro team could tell us about the yuan.", "macro:yuan"),
    ("请法务顾问核查违约条款。", "unknown:违约"),
    ("后续：风控：核查担保；量化：算贝塔", "risk:担保 quant:贝塔"),
    ("Follow-ups:\n- Ask macro about copper\n- Check covenants (credit)", "macro:copper credit:covenants"),
    ("后续工作：\n- 风控：如果股价跌破10元，再评估质押\n- 量化组 算贝塔", "quant:贝塔"),
    ('{"需要协助":[{"请谁":"宏观组","做什么":"判断利率"}]}', "macro:利率"),
    (f"毛利率可能下滑，需要确认订单是否取消：\n{RISK}\n以上数据如有误请指正。", "risk:担保"),
    ("后续关注：\n- 政策：补贴退坡\n需要量化分析涨价的影响。", ""),
    ("@风控 感谢上次的核查。", ""),
    ("如果下季度毛利率继续下滑，再请行业研究员看看竞争格局。", ""),
    ("If the pledge ratio rises, we would ask risk control to review it.", ""),
    ("上周已经请风控核查过担保。", ""),
    ("本想请量化组回测一下，但样本太少，算了。", ""),
    ("暂不需要信用分析师介入。也不必请宏观组判断汇率。", ""),
    ("行业复苏需要政策支持，建议公司财务部门加强回款，请注意风险。", ""),
    ("I don't think we need the policy analyst to look at this.", ""),
    ("The credit analyst already confirmed the covenant headroom.", ""),
]  # fmt: skip


def check(text, expected):
    found = extract(text)
    assert [request.desk for request in found] == [desk for desk, _ in expected]
    for request, (_, about) in zip(found, expected, strict=True):
        assert about in request.question
    assert not needs_model(text)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_messy_replies_are_read_without_a_model(case):
    check(case["text"], [(each["role"], each["about"]) for each in case["expected"]])


@pytest.mark.parametrize(("text", "expected"), MORE, ids=range(len(MORE)))
def test_other_replies_of_the_same_kinds_are_read(text, expected):
    check(text, [pair.split(":") for pair in expected.split()])


@pytest.mark.parametrize(
    "text",
    [
        "海外子公司的税务安排我看不懂，最好有人能帮忙捋一捋。",
        "质押这件事恐怕得留给风控那边了。",
        "It would be worth getting a second opinion from the credit desk on the bonds.",
        '{"followups":[{"question":"核查对外担保的规模"}]}',
    ],
)
def test_a_request_that_code_cannot_read_goes_to_a_model(text):
    assert extract(text) == []
    assert needs_model(text)


def test_the_name_is_kept_as_written():
    assert extract('{"to":"白酒分析师","ask":"批价走势"}')[0].name == "白酒分析师"


@given(st.text("营收担保账龄 ab,:{}[]\"'“”，：\\", max_size=30), st.booleans(), st.sampled_from([None, 2]))
def test_a_well_formed_question_comes_back_whole(words, escaped, indent):
    question = " ".join(f"核查{words}情况".split())
    text = json.dumps(
        {"followups": [{"role": "risk", "question": question}]}, ensure_ascii=escaped, indent=indent
    )
    assert [request.question for request in extract(text)] == [question]


def test_a_reply_cut_anywhere_never_yields_half_a_question():
    text = f'{{"followups":[{RISK},{MACRO}]}}'
    for end in range(len(text) + 1):
        whole = [question for question in ("核查对外担保", "判断降息节奏") if f'{question}"' in text[:end]]
        assert [request.question for request in extract(text[:end])] == whole


PIECES = [
    *"{}[]\"'“”:：,，\n|@-\\ 。",
    "role",
    "question",
    "请",
    "风控",
    "核查",
    "```",
    "<think>",
    "作废",
    RISK,
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60))
def test_any_text_is_read_without_an_error(pieces):
    assert all(request.question for request in extract("".join(pieces)))


@pytest.mark.parametrize("unit", ['{"a":', "[", '{"', "<think>", "请风控", "role: x\n"])
def test_a_reply_stuck_in_a_loop_asks_for_little(unit):
    assert len(extract(unit * 3000)) <= 2
