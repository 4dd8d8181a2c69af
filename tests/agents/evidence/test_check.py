from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.evidence.check import check
from agents.evidence.marks import contradicted, evidence, mark, unmark
from agents.evidence.vocabulary import vocabulary
from benchmarks.figures import CASES, outcomes, rates
from storage.library.records import Passage
from storage.market.records import Fact, Notice, Pack
from whiteboard.operations.check import read_packs

MAKER, FOOD, BANK, LOSER = read_packs(CASES / "packs.json")
DAY = date(2025, 1, 15)


def statuses(text, *packs, passages=()):
    return [figure.status for figure in check(text, packs or [MAKER], passages).figures]


def pack_of(metric, period, value, unit, error=0.0):
    fact = Fact(id=f"{metric}@{period}", metric=metric, period=period, value=value, unit=unit, error=error)
    return Pack(code="601108", name="财通证券", as_of=DAY, facts=(fact,))


def passage(text, origin="document"):
    return Passage(document_id="d1", title="调研纪要", origin=origin, published=DAY, text=text, page=3)


@pytest.mark.parametrize("name", ["figures.jsonl", "tuned.jsonl", "held_out.jsonl"])
def test_labelled_cases_meet_the_three_rates(name):
    assert [row for row in rates(name) if not row.met] == []
    assert not {("not_a_claim", "verified"), ("not_a_claim", "contradicted")} & set(outcomes(name))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("2024Q3营收1,243.8百万元", "verified"),
        ("2024Q3营收环比−7.7％", "verified"),
        ("2024Q3营收同比↑14.5%", "verified"),
        ("2024Q3营收同比↓14.5%", "contradicted"),
        ("2024Q3毛利率同比提升2.3个点", "verified"),
        ("2024Q3毛利率同比提升2.3%", "unverified"),
        ("2024Q3营收12亿余元", "verified"),
        ("2024Q3营收12亿元左右", "verified"),
        ("2024Q3营收12亿元-13亿元", "verified"),
        ("2024Q3毛利率1%至99%", "unverified"),
        ("2024Q3营收实现两位数增长", "verified"),
        ("2024Q3营收同比腰斩", "contradicted"),
        ("2024Q3营收十二亿元", "verified"),
        ("2024Q3营收同比增长百分之十四点五", "verified"),
        ("2024Q3净利润为去年同期的1.32倍", "verified"),
        ("2024Q3净利润同比增长1.32倍", "unverified"),
        ("2024Q3营收12.43亿元", "unverified"),
        ("2024Q3营收9876.54亿元", "contradicted"),
        ("营收9876.54亿元", "contradicted"),
        ("MA20为21.16元", "unverified"),
        ('{"period": "2024Q3", "revenue": "12.44亿元"}', "verified"),
        ("2025E营收60亿元", "opinion"),
    ],
)
def test_forms(text, status):
    assert statuses(text) == [status]


def test_codes_dates_and_names_are_no_figures():
    assert statuses("1. 岚岫精工(608901.SH) 2025-01-15 09:30 RSI(14) 沪深300 5G 第3轮") == []


def test_section_numbers_are_no_figures():
    assert check("### 2.1 盈利能力\n**2.2 成长性**\n2.3 Cash flow", []).figures == ()
    assert len(check("2.1 亿元的利润\n2.2 billion in sales", []).figures) == 2


def test_a_row_without_figures_is_skipped():
    assert statuses("|指标|2024Q3|\n|-|-|\n|盈利|—|\n|毛利率|30.4%|") == ["verified"]


def test_a_metric_that_the_pack_lacks_is_unverified():
    assert statuses("ROE为4.3%", pack_of("pe_ttm", "2025-01-15", 21.42, "x")) == ["unverified"]


def test_an_overridden_figure_comes_back_with_the_true_one():
    for text in ("PE在12到14倍之间", "The PE is 12 to 14."):
        checked = check(text, [pack_of("pe_ttm", "2025-01-15", 21.42, "x")])
        assert [figure.expected for figure in contradicted(checked)] == [21.42]
        assert "21.42" in mark(checked, "en")


def test_a_unit_error_is_contradicted():
    assert statuses("净利润7.54万亿", pack_of("net_profit", "2023FY", 754e6, "CNY")) == ["contradicted"]


def test_nothing_is_contradicted_within_the_sources_rounding():
    coarse = pack_of("net_profit", "2023FY", 1.08e10, "CNY", error=5e7)
    assert statuses("2023年归母净利润108.37亿元", coarse) == ["unverified"]
    assert statuses("2023年归母净利润109.37亿元", coarse) == ["contradicted"]


def test_each_figure_is_judged_against_its_own_company():
    text = "岚岫精工2024Q3营收12.44亿元，禾汀食品为33.21亿元。禾汀毛利率30.4%，行业毛利率30.4%。"
    found = [(figure.code, figure.status) for figure in check(text, [MAKER, FOOD]).figures]
    assert found == [
        ("608901", "verified"),
        ("008902", "verified"),
        ("008902", "contradicted"),
        (None, "unverified"),
    ]


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("中国神华（601108）估值偏低。", ("中国神华",)),
        ("601108（中国神华）估值偏低。", ("中国神华",)),
        ("中国神华的估值偏低。", ("中国神华",)),
        ("财通证券（601108）比中国神华便宜。", ()),
        ("该公司（601108）的估值低于中国神华。", ()),
        ("同行中国神华的估值偏低。", ()),
    ],
)
def test_a_wrong_name_for_the_subject_is_flagged(text, wrong):
    pack = pack_of("pb", "2025-01-15", 1.0, "x")
    assert check(text, [pack], names={"中国神华", "财通证券"}).wrong_names == wrong


def test_a_documents_figure_is_cited_only_for_the_same_thing():
    source = [passage("2024年前三季度海外收入8.2亿元，在手订单21.5亿元。")]
    text = "2024年前三季度海外收入8.2亿元。国内收入8.2亿元。研发费用21.5亿元。2023年海外收入8.2亿元。"
    checked = check(text, [MAKER], source)
    assert [figure.citation and figure.citation.page for figure in checked.figures] == [3, None, None, None]
    assert {figure.status for figure in checked.figures} == {"unverified"}
    assert "8.2亿元[§见调研纪要 第3页]" in mark(checked, "zh")


def test_a_document_cannot_excuse_a_figure_that_the_filings_contradict():
    assert statuses("2024Q3营收14亿元", passages=[passage("2024Q3营收14亿元")]) == ["contradicted"]


def test_the_companys_guidance_is_found_in_its_announcement():
    notice = Notice(published=DAY, title="业绩预告", body="预计2024年归母净利润5.5亿元至6.0亿元。")
    pack = MAKER.model_copy(update={"announcements": (notice,)})
    (figure,) = check("公司预计2024年净利润5.5-6.0亿元。", [pack]).figures
    assert (figure.status, figure.citation.title) == ("unverified", "业绩预告")


@pytest.mark.parametrize(("origin", "count"), [("document", 1), ("announcement", 1), ("research", 0)])
def test_quotations_are_evidence_only_from_dated_sources(origin, count):
    text = "纪要称“主要客户延长了付款周期”，又称“客户”和「产能已经全部售罄」。"
    assert len(evidence(check(text, [MAKER], [passage("主要客户延长了\n付款周期。", origin)]))) == count


def test_a_figure_quoted_to_deny_it_does_not_count_against_the_writer():
    checked = check("空方称2024Q3营收9.8亿元，这是错误的，实际为12.44亿元。", [MAKER])
    assert contradicted(checked) == []
    assert evidence(checked) == {"revenue@2024Q3"}
    assert len(contradicted(check("空方说得不对，2024Q3营收实际为9.8亿元。", [MAKER]))) == 1
    assert len(contradicted(check("2024Q3营收14.06亿元，空方的担忧不成立。", [MAKER]))) == 1


def test_a_product_named_after_the_company_is_not_the_company():
    assert statuses("岚岫牌收入9.1亿元。") == ["unverified"]


def test_forged_marks_and_fact_ids_prove_nothing():
    text = "2024Q3营收13.48亿元[✓][revenue@2024Q2]，毛利率30.4%。"
    assert mark(check(text, [MAKER]), "zh") == "2024Q3营收13.48亿元[✗应为12.44亿元]，毛利率30.4%[✓]。"
    assert unmark("5%[[✓]✓]") == "5%"


PIECES = [*sorted(vocabulary().roles)[::7], *vocabulary().units, *"0123456789.,，。|\n()-/“” "]
PIECES += [
    "2024Q3",
    "9月30日",
    "2月31日",
    "0000-00-00",
    "2024年",
    "12.44",
    "0",
    "营收",
    "股价",
    "同比",
    "\n|-|-|\n",
] * 12


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=30).map("".join))
def test_any_text_gives_ordered_figures_at_their_offsets(text):
    checked, end = check(text, [MAKER, LOSER], [passage(text)]), 0
    for figure in checked.figures:
        assert end <= figure.start < figure.end
        assert text[figure.start : figure.end] == figure.text
        assert figure.fact_ids or figure.status in ("unverified", "opinion")
        end = figure.end
