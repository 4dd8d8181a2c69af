from threading import Event

import pytest

from tests.scripted import MODEL
from tests.servers import wait_for
from tests.sessions import REFUSED, WRONG
from whiteboard.operations import repair

QUESTION = "商誉有没有减值的风险？"
INSTRUCTION = "重点看海外客户的回款。"


@pytest.fixture
def api(desk, serve):
    return serve(model=MODEL)


def hold_analysts(desk):
    go = Event()
    desk.replies = {"analyst": lambda _request: go.wait(60) and {}}
    return go


def authors(session):
    return [finding["card"] for finding in session["result"]["findings"]]


def test_a_card_added_while_the_session_runs_is_in_its_report(desk, api):
    go, session = hold_analysts(desk), api.start()
    card = api.ok(
        "POST", f"/api/sessions/{session}/cards", json={"analyst": "valuation", "question": QUESTION}
    )
    go.set()
    ended = api.ended(session)
    assert card["id"] in authors(ended) and {each["attempt"] for each in ended["cards"]} == {1}


def test_a_card_added_afterwards_costs_one_call_and_survives_a_rebuild(desk, api):
    session = api.ended(api.start())["id"]
    made = len(desk.prompts())
    card = api.ok(
        "POST", f"/api/sessions/{session}/cards", json={"analyst": "valuation", "question": QUESTION}
    )
    ended = api.ended(session)
    assert ended["status"] == "completed" and card["id"] in authors(ended)
    assert [QUESTION in prompt for prompt in desk.prompts()[made:]] == [True]
    assert QUESTION in api.get(f"/api/sessions/{session}/report").text
    api.app.engine.ledger.finish_marking()
    assert repair.rebuild(api.app, session).whole
    rebuilt = api.ok("GET", f"/api/sessions/{session}")
    assert rebuilt["result"] == ended["result"]
    assert [each["depends_on"] for each in rebuilt["cards"]] == [
        each["depends_on"] for each in ended["cards"]
    ]
    assert api.post(f"/api/sessions/{session}/cards", json={"analyst": "zzzzqq"}).is_client_error


def test_an_instruction_reaches_later_cards_after_the_shared_prefix(desk, api):
    go, session = hold_analysts(desk), api.start(lang="zh")
    wait_for(lambda: len(desk.prompts("analyst")) == 4)
    for _ in range(2):
        api.ok("POST", f"/api/sessions/{session}/instructions", json={"text": INSTRUCTION + WRONG})
    go.set()
    api.ended(session)
    assert len(api.ok("GET", f"/api/sessions/{session}/instructions")) == 1
    requests = desk.server.requests
    assert all((INSTRUCTION in request.prompt) == (request.kind != "analyst") for request in requests)
    assert len({str(request.messages[0]) for request in requests}) == 1
    assert all(WRONG not in request.prompt for request in requests), "its wrong figure is marked"
    assert INSTRUCTION in api.get(f"/api/sessions/{session}/report").text
    assert api.post(f"/api/sessions/{session}/instructions", json={"text": "太晚了"}).status_code == 409


def test_an_instruction_does_not_make_a_retry_pay_again(desk, api):
    asks = {"followups": [{"desk": "accounting", "question": "应收账款为什么增长？"}]}
    desk.replies = {"analyst": asks, "followup": REFUSED}
    session = api.ended(api.start())["id"]
    api.ok("POST", f"/api/sessions/{session}/instructions", json={"text": INSTRUCTION})
    desk.replies, made = {}, len(desk.prompts())
    api.ok("POST", f"/api/sessions/{session}/retry")
    assert api.ended(session)["status"] == "completed"
    again = desk.server.requests[made:]
    assert {request.kind for request in again if INSTRUCTION in request.prompt} == {"followup"}
    assert not {"analyst", "consensus"} & {request.kind for request in again}
