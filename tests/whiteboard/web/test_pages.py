import re
import shutil
import tomllib
from string import Formatter

import pytest

from agents.plan import CardSpec, Plan
from tests.scripted import MODEL
from tests.serving import Client, bearer, command
from tests.sessions import AS_OF, RIGHT, STOCK, WRONG
from whiteboard.engine.records import NewSession
from whiteboard.operations import kanban, tokens
from whiteboard.web.pages.layout import FOLDER

BROWSER = {"Accept": "text/html"}
LISTS = ["/", "/topics", "/topics?history=1", "/watchlist", "/tickets", "/documents", "/analysts"]
TABS = ("output", "prompt", "files", "attempts", "telemetry")


def html(client, path, status=200, **headers):
    response = client.get(path, headers=BROWSER | headers)
    assert response.status_code == status, path
    return response.text


def test_the_demo_shows_every_page_in_both_languages_and_leaves_the_real_home_alone(home, tmp_path):
    database, scratch = tmp_path / "real.db", tmp_path / "scratch"
    scratch.mkdir()
    elsewhere = {"WHITEBOARD_DATABASE_URL": f"sqlite:///{database}", "TMPDIR": str(scratch)}
    with (
        command("--demo", **elsewhere) as (_, at),
        Client(at["url"], at["login"].partition("=")[2]) as client,
    ):
        sessions = client.ok("GET", "/api/sessions")
        assert {s["kind"] for s in sessions} == {"research", "committee", "debate", "backtest", "compaction"}
        assert {s["status"] for s in sessions} == {"completed"}
        paths = [*LISTS, "/documents?q=应收", "/analysts/valuation", "/analysts/valuation?version=1"]
        paths += [f"/sessions/{s['id']}{view}" for s in sessions for view in ("", "/report")]
        for lang, word in (("zh", "自选股"), ("en", "Watchlist")):
            assert all(word in html(client, path, Cookie=f"lang={lang}") for path in paths)
        cards = (card for s in sessions for card in client.ok("GET", f"/api/sessions/{s['id']}")["cards"])
        for card in {card["kind"]: card["id"] for card in cards}.values():
            for tab in TABS:
                shown = html(client, f"/sessions/{card.replace('.', '?card=')}&tab={tab}")
                assert f'id="work-{card}-{tab}"' in shown
        debate = next(s["id"] for s in sessions if s["kind"] == "debate")
        roles = re.findall(r'<section id="[^"]*" class="(\w+)"', html(client, f"/sessions/{debate}/report"))
        assert roles[0] == "risks" and roles[-3:] == ["round", "conclusion", "sources"]
    assert not home.exists() and not database.exists() and not list(scratch.iterdir())


def test_a_read_only_token_is_offered_nothing_that_it_cannot_do(api):
    session = api.ended(api.start())["id"]
    api.ok("POST", "/api/topics", json={"text": "609902"})
    api.ok("POST", "/api/watchlist", json={"stocks": [STOCK]})
    reader = bearer(tokens.create(api.app, "visitor", "reader").token)
    for path in [*LISTS, f"/sessions/{session}?card=pack", f"/sessions/{session}/report"]:
        assert "data-call" in html(api, path)
        assert "data-call" not in html(api, path, **reader)


def test_without_a_token_there_is_only_the_login_form(api):
    with Client(api.url, token=None) as stranger:
        for path in ("/", "/sessions/s1/report", "/static/pages.js", "/login?token=wrong"):
            page = html(stranger, path, 401)
            assert 'name="token"' in page and "<script" not in page and "=wrong" not in page


@pytest.mark.parametrize(
    ("path", "status"),
    [("/sessions/none", 404), ("/sessions/none/report", 404), ("/analysts/none", 404), ("/?p=0", 422)],
)
def test_a_wrong_address_gets_a_page_with_the_way_back(api, path, status):
    assert "Back to the sessions" in html(api, path, status)


def test_a_card_is_headed_by_its_analyst_and_its_summary_keeps_only_warnings(desk, serve):
    api, desk.replies = serve(model=MODEL), {"analyst": {"view": RIGHT + WRONG}}
    board = html(api, f"/sessions/{api.ended(api.start())['id']}")
    assert "data-soft>Valuation analyst</a>" in board and "data-soft>Independent position" not in board
    assert '9876.54亿元<small class="mark contradicted">✗' in board and "[✓]" not in board


def test_a_workspace_shows_a_stance_and_the_ruling_that_stands(desk, serve):
    api = serve(model=MODEL)
    desk.replies = {"analyst": {"stance": "lean_bearish"}, "rebuttal": {"rebuttal": WRONG}}
    session = api.ended(api.start())["id"]
    assert "leaning bearish" in html(api, f"/sessions/{session}?card=a2-valuation").lower()
    assert ">Disputed<" in html(api, f"/sessions/{session}?card=ruling")


def test_a_board_opens_without_its_archive(api, home):
    session = api.ended(api.start())["id"]
    shutil.rmtree(home / "archive" / "sessions" / session)
    api.app.board.archive.files.cache_clear()
    assert 'class="error"' in html(api, f"/sessions/{session}?card=ruling")


def test_a_report_that_is_not_written_says_what_to_do(api):
    session = api.ended(api.start(as_of="2001-01-15"))["id"]
    assert "Retry it there" in html(api, f"/sessions/{session}/report")


def test_a_large_board_is_paged_and_searched_and_draws_one_cards_neighbours(api):
    root = CardSpec(key="root", kind="pack", title="Fails, for want of a brief")
    leaves = [CardSpec(key=f"n{n}", kind="pack", title=f"Leaf {n}.", needs=("root",)) for n in range(1000)]
    plan = Plan(cards=(root, *leaves), result="n0")
    session = api.app.engine.open(NewSession(kind="backtest", title="t", as_of=AS_OF, plan=plan))
    api.app.engine.wait(session)

    first = html(api, f"/sessions/{session}")
    assert first.count('class="card blocked"') == kanban.PER_COLUMN and "1,000" in first
    assert first.count('class="node ') == 1 + kanban.NEIGHBOURS
    assert "Leaf 999." in html(api, f"/sessions/{session}?p=25") and "Leaf 999." not in first
    found = html(api, f"/sessions/{session}?q=leaf+777&card=n777")
    assert found.count('class="card ') == 1 and found.count('class="node ') == 2


def test_every_word_is_used_and_has_the_same_blanks_in_both_languages():
    words = tomllib.loads((FOLDER / "words.toml").read_text(encoding="utf-8"))
    templates = "".join(path.read_text(encoding="utf-8") for path in FOLDER.glob("templates/*"))
    named = set(re.findall(r"\bw\.(\w+)", templates)) - {"get"}
    families = tuple(re.findall(r'\bw(?:\[|\.get\()"(\w+)" ~', templates))
    assert named == {name for name in words if name in named or not name.startswith(families)}
    for name, wording in words.items():
        zh, en = (
            [part[1] for part in Formatter().parse(wording[lang]) if part[1] is not None] for lang in wording
        )
        assert zh == en, name
