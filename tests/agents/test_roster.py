import csv
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.followups import extract
from agents.roster import OFFICERS, Desk, load_roster
from storage.errors import BadInput, NotFound
from storage.market.records import Company

ROSTER = load_roster()
BANK = Company(code="1", name="甲", kind="bank")
LIQUOR = Company(code="2", name="乙", industry="酒、饮料和精制茶制造业")


def overridden(tmp_path, text, encoding="utf-8"):
    (tmp_path / "roster.toml").write_bytes(text.encode(encoding))
    return load_roster(tmp_path / "roster.toml")


def test_thirty_six_analysts_staff_every_desk_with_short_methods():
    assert len(ROSTER) == len({analyst.method.zh for analyst in ROSTER}) == 36
    assert {analyst.desk for analyst in ROSTER} == set(get_args(Desk))
    assert all(100 <= len(analyst.method.zh) <= 160 for analyst in ROSTER)
    with pytest.raises(NotFound):
        ROSTER["nobody"]


def test_every_name_and_alias_reaches_its_own_analyst():
    for analyst in ROSTER:
        for name in (analyst.id, analyst.name.zh, analyst.name.en, *analyst.aliases):
            assert (ROSTER.match(name) == analyst) == (analyst.id not in OFFICERS), name


@pytest.mark.parametrize(
    ("name", "company", "expected"),
    [
        ("Risk Mgr.", None, "downside-risk"),
        ("acounting", None, "earnings-quality"),
        ("医药政策研究员", None, "industrial-policy"),
        ("资深半导体行业分析师", BANK, "electronics"),
        ("行业研究员", LIQUOR, "food-beverage"),
        ("industry", None, "fundamentals"),
        ("信用组", BANK, "financial-credit"),
        ("信用组", LIQUOR, "corporate-credit"),
        ("风水顾问", None, None),
        ("分析师", None, None),
    ],
)
def test_a_loose_name_finds_the_analyst_suited_to_the_company(name, company, expected):
    assert getattr(ROSTER.match(name, company), "id", None) == expected


@given(st.text() | st.sampled_from([*OFFICERS, "editorial", "主席", "魔鬼代言人"]))
def test_no_name_sends_work_to_an_officer(name):
    assert getattr(ROSTER.match(name), "id", None) not in OFFICERS


def test_a_panel_follows_kind_and_industry():
    assert [a.id for a in ROSTER.panel(BANK)] == ["banks", "macro-rates", "valuation", "financial-credit"]
    for industry, lead in (
        ("食品饮料", "food-beverage"),
        ("酿酒行业", "food-beverage"),
        ("", "fundamentals"),
    ):
        assert ROSTER.panel(Company(code="3", name="丙", industry=industry))[0].id == lead


def test_every_listed_industry_has_a_specialist_on_a_panel_of_four_or_five(market):
    with (market / "real/companies.csv").open(encoding="utf-8") as file:
        companies = {(row["kind"], row["industry"]): Company(**row) for row in csv.DictReader(file)}
    for company in companies.values():
        panel = ROSTER.panel(company)
        assert len(panel) in (4, 5)
        assert panel[0].desk == "industry" or company.industry in ("", "综合")


def test_an_override_changes_adds_and_removes(tmp_path):
    text = """
        analysts.valuation = { model = "rules", name.zh = "定价分析师" }
        analysts.downside-risk.remove = true
        [analysts.spirits]
        desk = "industry"
        name = "烈酒分析师"
        method = "先看批价。"
        focus = ["growth"]
        industries = ["酒、饮料和精制茶制造业"]
    """
    roster = overridden(tmp_path, text, "gbk")
    assert [a.id for a in roster.panel(LIQUOR)] == ["spirits", "valuation", "earnings-quality"]
    assert (roster["valuation"].model, roster["valuation"].name.en) == ("rules", "Valuation analyst")
    assert extract("请烈酒分析师看看批价。", roster)[0].desk == "industry"
    assert load_roster(tmp_path / "absent.toml")["valuation"].model is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[analysts", "not valid TOML"),
        ("[[analysts]]\nid = 'a'", r"only \[analysts.ID\]"),
        ("analysts.valuaton.model = 'x'", "no such analyst"),
        ("analysts.valuation.modle = 'x'", "modle"),
        ("analysts.valuation.desk = 'fx'", "desk"),
        ("analysts.valuation.method = ' '", "must not be empty"),
        ("analysts.chair.remove = true", "need this role"),
        ("analysts.New_One.desk = 'risk'", "id: "),
    ],
)
def test_a_bad_override_names_its_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        overridden(tmp_path, text)
