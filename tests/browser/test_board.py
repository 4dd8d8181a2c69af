import re
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.scripted import MODEL, Raw, Reply, _completion
from tests.sessions import AS_OF, REFUSED, RIGHT, STOCK, WRONG, ask

MARKUP = (
    '<script>alert(1)</script><img src="http://127.0.0.1:9/x" onerror="alert(2)"> ![x](http://127.0.0.1:9/y)'
)
QUESTION = "应收账款的增长是否快于收入？"


@pytest.fixture
def server(desk, serve):
    return serve(model=MODEL)


@pytest.fixture
def gate():
    """Holds a scripted reply back until the test has looked."""
    gate = Event()
    yield gate
    gate.set()


def by(analyst, reply, otherwise=None):
    def answer(request):
        ours = analyst.lower() in request.messages[1]["content"].lower()
        return reply(request) if ours else otherwise or {}

    return answer


def test_a_session_is_started_watched_repaired_and_read(desk, server, visit, gate):
    def held(_request):
        gate.wait(60)
        return ask(QUESTION) | {"analysis": RIGHT + WRONG}

    desk.replies = {"analyst": by("Valuation analyst", held), "challenge": REFUSED}
    page = visit(server)
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    page.get_by_label("Stock or question").fill("示例")
    expect(page.locator("#stocks option")).to_have_attribute("value", STOCK)
    page.get_by_label("Stock or question").fill(STOCK)
    page.get_by_label("Cut-off (blank: now)").fill(AS_OF)
    page.get_by_role("button", name="Start").click()

    expect(page.locator("#column-running .card", has_text="Valuation analyst")).to_be_visible()
    spawned = page.locator(".card", has_text=QUESTION).filter(has_text="Asked for by Valuation analyst")
    expect(spawned).to_have_count(0)
    gate.set()
    expect(spawned).to_be_visible()
    expect(page.locator(".node", has_text=QUESTION)).to_be_visible()

    expect(page.locator("#session-status")).to_have_text("Partial")
    failed = page.locator(".card.failed")
    expect(failed).to_contain_text("Content Exists Risk")
    del desk.replies["challenge"]
    failed.get_by_role("button", name="Retry").click()
    expect(page.locator("#session-status")).to_have_text("Completed")
    expect(page.locator("#column-completed .card", has_text="Attempt 2").first).to_be_visible()

    page.get_by_role("link", name="Read the report").click()
    expect(page.locator("[data-chart].js-plotly-plot")).to_have_count(3)
    wrong = page.locator(".figure.contradicted").first
    expect(wrong).to_contain_text(re.compile("9876.54亿元.*wrong"))
    wrong.locator("label").click()
    note = page.locator(":popover-open")
    for detail in ("2024-9M revenue 2.98 billion yuan", "statements.csv", "2024-10-", "Valuation analyst"):
        expect(note).to_contain_text(detail)
    note.get_by_role("link").click()
    expect(page.locator("#workspace .figure.verified")).to_contain_text("29.76亿元")
    page.locator("#column-completed").get_by_role("link", name="Rule on each point").click()
    expect(page.locator("#workspace h2").first).to_have_text("Rule on each point")
    node, frame = (page.locator(part).bounding_box() for part in (".node.open", ".graph .scroll"))
    assert node["x"] + node["width"] <= frame["x"] + frame["width"]


def test_a_reply_full_of_script_tags_is_text_everywhere(desk, server, visit, gate, tmp_path):
    fields = {"view": MARKUP, "analysis": MARKUP, "risks": [MARKUP], "to_verify": [MARKUP], "followups": []}

    def streamed(request):
        *words, ending = _completion(request, Reply(request.filled(**fields))).body.rsplit("data: ", 3)

        def pieces():
            for piece in words[0].split("\n\n")[:-1]:
                yield piece + "\n\n"
                gate.wait(0.03)
            gate.wait(60)
            yield "".join(f"data: {piece}" for piece in (*words[1:], ending))

        return Raw(200, pieces(), {"Content-Type": "text/event-stream"})

    desk.replies = {"analyst": by("Valuation analyst", streamed)}
    session = server.start(question=MARKUP)
    page = visit(server, f"/sessions/{session}?card=a2-valuation")
    expect(page.locator("#stream")).to_contain_text(MARKUP)
    page.reload()
    expect(page.locator("#stream")).to_contain_text(MARKUP)
    gate.set()
    expect(page.locator("#workspace .document")).to_contain_text("<script>alert(")
    server.ended(session)

    saved = tmp_path / "report.html"
    saved.write_bytes(server.get(f"/api/sessions/{session}/report?format=html").content)
    tabs = [f"/sessions/{session}?card=a2-valuation&tab={tab}" for tab in ("prompt", "files")]
    paths = [*tabs, f"/sessions/{session}/report", "/", "/tickets", "/analysts/valuation"]
    for address in [*(server.url + path for path in paths), saved.as_uri()]:
        page.goto(address)
        expect(page.locator("body")).to_contain_text("<script>alert(")
        assert page.locator("img, main script, article script").count() == 0
    expect(page.locator("[data-chart].js-plotly-plot")).to_have_count(3)


def test_an_update_keeps_focus_scroll_typing_and_the_workspace_and_then_all_is_quiet(
    desk, server, visit, gate
):
    desk.replies = {"analyst": lambda _: gate.wait(60) and {}}
    page = visit(server, f"/sessions/{server.start()}?card=pack&tab=files")
    page.locator("#workspace summary", has_text="output.json").click()
    page.locator(".work").evaluate("work => work.scrollTop = 300")
    page.get_by_text("Add a card", exact=True).click()
    page.locator("#card-question").press_sequentially("half a")
    gate.set()
    expect(page.locator("#session-status")).to_have_text("Completed")
    page.keyboard.type(" thought")
    expect(page.locator("#card-question")).to_have_value("half a thought")
    assert page.locator(".work").evaluate("work => work.scrollTop") == 300

    page.wait_for_function("() => !catchingUp")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.wait_for_timeout(1500)
    assert requests == []

    page.keyboard.press("Control+Enter")
    expect(page.locator("#column-completed .card", has_text="half a thought")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#workspace")).to_have_count(0)
    expect(page.locator("a:focus")).to_have_id(re.compile(r"open-.*\.pack"))


def test_a_board_catches_up_after_its_connection_drops(desk, server, visit, gate):
    desk.replies = {"analyst": lambda _: gate.wait(60) and {}}
    session = server.start()
    page = visit(server, "/healthz")
    page.route("**/events?*", lambda route: route.abort())
    page.goto(f"{server.url}/sessions/{session}")
    expect(page.get_by_text("The connection dropped")).to_be_visible()
    gate.set()
    server.ended(session)
    page.unroute("**/events?*")
    expect(page.locator("#session-status")).to_have_text("Completed")
    expect(page.get_by_text("The connection dropped")).to_be_hidden()
