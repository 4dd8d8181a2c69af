import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import sqlalchemy as sa

from storage.clock import now
from storage.tables.schedule import watches
from storage.tables.sessions import cards, sessions
from tests.scripted import MODEL
from tests.sessions import AS_OF, REFUSED, RIGHT, STOCK, WRONG
from whiteboard.app import App
from whiteboard.operations import notifications
from whiteboard.settings import load

JSON = {"Content-Type": "application/json"}
NOTE = "示例精工控股股东质押了所持股份的六成，质权人为某证券公司。"


def upload(api, name="note.txt", text=NOTE, status=201, **fields):
    return api.ok("POST", "/api/documents", status, files={"file": (name, text.encode("gbk"))}, data=fields)


def test_every_kind_of_session_runs_and_is_listed_in_pages(api):
    research = api.ended(api.start(question="应收账款有没有风险？", lang="zh"))
    assert research["result"]["points"] and research["subject"] == {"code": STOCK, "name": "示例精工"}
    backtest = {"kind": "backtest", "stocks": [STOCK], "dates": ["2024-06-28"], "horizon": 20}
    assert api.ok("POST", "/api/estimates", json=backtest)["stocks"] == 1
    orders = [
        {"kind": "debate", "rounds": 1},
        {"kind": "committee"},
        {"kind": "committee", "subject": "", "session": research["id"]},
        backtest | {"subject": "", "as_of": None},
        {"kind": "compaction", "subject": "", "as_of": None},
    ]
    ended = [api.ended(api.start(**order)) for order in orders]
    assert [(s["kind"], s["status"]) for s in ended] == [(order["kind"], "completed") for order in orders]
    first = api.get("/api/sessions?limit=4")
    rest = api.get(first.links["next"]["url"])
    assert [s["id"] for s in first.json() + rest.json()] == [s["id"] for s in reversed([research, *ended])]
    assert not rest.links
    assert [s["id"] for s in api.ok("GET", "/api/sessions", params={"q": "应收账款", "status": "completed"})][
        -1
    ] == research["id"]

    report = api.get(f"/api/sessions/{research['id']}/report")
    assert "示例精工" in report.text and report.headers["content-type"].startswith("text/markdown")
    assert api.ok("GET", f"/api/cards/{research['id']}.report")["files"]
    analyst = next(card["analyst"] for card in research["cards"] if card["kind"] == "analyst")
    version = api.ok("GET", f"/api/analysts/{analyst}/versions")[0]
    assert api.ok("GET", f"/api/analysts/{analyst}/memory?version=1")["version"] == version
    ticket = api.ok("GET", "/api/tickets")[0]["id"]
    assert api.ok("POST", f"/api/tickets/{ticket}/resolve", json={"note": "已核实"})["status"] == "resolved"


def test_a_requests_budget_holds_for_that_session_alone(desk, serve):
    api = serve(model=MODEL)
    poor, usual = api.ended(api.start(max_tokens=9000)), api.ended(api.start())
    assert (poor["status"], usual["status"]) == ("partial", "completed")
    assert poor["usage"]["prompt_tokens"] + poor["usage"]["completion_tokens"] <= 9000
    assert [item["session"] for item in api.ok("GET", "/api/attention") if item["kind"] == "partial"] == [
        poor["id"]
    ]
    api.ok("POST", f"/api/sessions/{poor['id']}/retry", json={"max_tokens": 300_000})
    assert api.ended(poor["id"])["status"] == "completed"


def test_a_failed_card_is_retried_and_todays_spend_counts_only_todays_cards(desk, serve, database_url):
    api, desk.replies = serve(model=MODEL, database_url=database_url), {"ruling": REFUSED}
    before = api.ended(api.start())
    assert api.ok("GET", "/api/spend")["calls"] == before["usage"]["calls"]
    with api.app.db.write() as connection:
        connection.execute(sa.update(sessions).values(created_at=now() - timedelta(days=2)))
        connection.execute(sa.update(cards).values(started_at=now() - timedelta(days=2)))
    desk.replies, ruling = {}, f"{before['id']}.ruling"
    assert api.post(f"/api/cards/{before['id']}.pack/retry").status_code == 422
    api.ok("POST", f"/api/cards/{ruling}/retry")
    assert api.ended(before["id"])["status"] == "completed"
    card, spend = api.ok("GET", f"/api/cards/{ruling}"), api.ok("GET", "/api/spend")
    usage = card["telemetry"]["usage"]
    assert [call["attempt"] for call in card["calls"]] == [1, 2]
    assert (spend["tokens"], spend["unpriced"]) == (usage["prompt_tokens"] + usage["completion_tokens"], True)


def test_what_fails_unattended_needs_attention(serve, desk, database_url):
    channel = {"url": desk.server.url, "secret": "whsec_c2VjcmV0"}
    api = serve(model=None, notify={"ops": channel}, database_url=database_url)
    desk.server.reply = lambda _: (500, {})
    notifications.send_test(api.app)
    api.ok("POST", "/api/ticks", json={"at": "2999-01-01T00:15"})
    api.ok("POST", "/api/topics", json={"text": STOCK})
    assert api.ok("POST", "/api/ticks")["reason"] == "error"
    api.ok("POST", "/api/watchlist", json={"stocks": [STOCK]})
    with api.app.db.write() as connection:
        connection.execute(sa.update(watches).values(error="The source did not answer."))
    kinds = [item["kind"] for item in api.ok("GET", "/api/attention")]
    assert kinds == ["no_model", "schedule", "watchlist", "notify"]
    assert "Notifications not delivered: 1" in api.get("/").text


def test_a_paused_session_needs_attention_and_can_be_resumed_or_cancelled(serve):
    api = serve(working=False, model=None)
    assert "No model is set" in api.ok("POST", "/api/sessions", 422, json={"subject": STOCK})["error"]
    api.app.engine.pause(session := api.start(model="rules"))
    assert [item["kind"] for item in api.ok("GET", "/api/attention")] == ["no_model", "paused"]
    api.ok("POST", f"/api/sessions/{session}/resume")
    with api.app.db.write() as connection:
        connection.execute(sa.update(cards).values(due_at=now() - timedelta(minutes=2)))
    assert [item["kind"] for item in api.ok("GET", "/api/attention")] == ["no_model", "no_worker"]
    assert api.get(f"/api/sessions/{session}/report").status_code == 409
    assert api.ok("POST", f"/api/sessions/{session}/cancel")["status"] == "cancelled"


def test_concurrent_copies_under_one_key_make_one_thing(serve, database_url):
    api = serve(database_url=database_url)

    def copies(path, body):
        key = {"Idempotency-Key": path}
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(lambda _: api.post(path, json=body, headers=key), range(6)))
        assert {answer.status_code for answer in answers} == {201}
        assert sum("idempotent-replayed" not in answer.headers for answer in answers) == 1
        assert api.post(path, json=body | {next(iter(body)): "估值"}, headers=key).status_code == 409
        (made,) = {answer.json()["id"] for answer in answers}
        return made

    session = copies("/api/sessions", {"subject": STOCK, "as_of": AS_OF})
    assert (
        api.app.board.archive.session_ids() == [session] == [s["id"] for s in api.ok("GET", "/api/sessions")]
    )
    api.ended(session)
    asked = copies(f"/api/sessions/{session}/questions", {"question": "毛利率如何？"})
    api.ended(session)
    assert [answer["card"] for answer in api.ok("GET", f"/api/sessions/{session}/questions")] == [asked]
    copies(f"/api/sessions/{session}/cards", {"analyst": "valuation"})
    topic = copies("/api/topics", {"text": "示例精工的存货是否过高？"})
    assert [t["id"] for t in api.ok("GET", "/api/topics?history=true") if t["source"] == "operator"] == [
        topic
    ]


def test_a_refused_request_leaves_its_key_free(api):
    for path, wrong, right in (
        ("/api/sessions", {"subject": "000000"}, {"subject": STOCK}),
        ("/api/watchlist", {"stocks": ["000000"]}, {"stocks": [STOCK]}),
    ):
        sent = [
            api.post(path, json=body, headers={"Idempotency-Key": path})
            for body in (wrong, right, right, wrong)
        ]
        assert [answer.status_code for answer in sent] == [422, 201, 201, 409]


def test_bad_input_is_refused_with_its_cause_and_stores_nothing(serve, database_url, desk):
    api = serve(database_url=database_url)
    for order, cause in (
        ({"subject": "609999"}, "no stock"),
        ({"subject": ""}, "stock or a question"),
        ({"as_of": "2999-01-01"}, "future"),
        ({"asof": AS_OF}, "asof"),
        ({"data": "sample"}, "data"),
        ({"model": MODEL}, "settings name"),
        ({"documents": ["notes/a.txt"]}, "no document"),
        ({"kind": "debate", "question": "为什么？"}, "takes no question"),
        ({"question": "a\0b"}, "NUL"),
        ({"question": "\ud800"}, "question"),
        ({"\ud800": 1}, "unicode"),
        ({"max_tokens": 10**30}, "max_tokens"),
        ({"max_cost": float("nan")}, "max_cost"),
    ):
        answer = api.post("/api/sessions", content=json.dumps({"subject": STOCK} | order), headers=JSON)
        assert answer.status_code == 422 and cause in answer.json()["error"], answer.text
    for body in (b"{", b"\xff", b"[" * 100_000, b'{"max_tokens": ' + b"9" * 5000 + b"}"):
        assert api.post("/api/sessions", content=body, headers=JSON).status_code in (400, 422)
    assert "Content-Type" in api.post("/api/sessions", data={"subject": STOCK}).json()["error"]
    for path in (
        "sessions?q=%00",
        "sessions/%00",
        f"sessions?offset={10**30}",
        "cards/a.b.c",
        "tickets/%ED%A0%80",
    ):
        assert api.get(f"/api/{path}").is_client_error
    assert api.ok("GET", "/api/sessions") == desk.prompts() == []
    assert "没有" in api.get("/api/sessions/s0?lang=zh").json()["error"]


def test_a_request_of_the_wrong_shape_is_refused_in_chinese_too(api):
    for order, cause in (
        ({"max_tokens": 0}, "max_tokens：须大于 0"),
        ({"max_depth": "x"}, "max_depth：应是整数"),
        ({"asof": AS_OF}, "asof：没有这个字段"),
        ({"kind": "debate", "max_depth": 1}, "不接受 max_depth"),
    ):
        assert cause in api.ok("POST", "/api/sessions?lang=zh", 422, json=order)["error"]
    assert "没有这个地址" in api.ok("GET", "/api/nothing?lang=zh", 404)["error"]


def test_no_view_of_a_failed_call_names_the_models_endpoint(desk, serve):
    api, refusal = serve(model=MODEL), (400, {"error": {"message": f"Refused by {desk.server.url}"}})
    desk.replies = {"ruling": refusal}
    session = api.ended(api.start())["id"]
    paths = [f"/api/cards/{session}.ruling", f"/api/sessions/{session}"]
    paths += [f"/sessions/{session}?card=ruling&tab={tab}" for tab in ("output", "prompt", "attempts")]
    assert all("Refused by" in api.get(path).text for path in paths)
    paths += [f"/api/sessions/{session}/{view}" for view in ("events", "report", "report?format=json")]
    assert [path for path in paths if desk.server.url in api.get(path).text] == []


def test_an_upload_is_found_and_pinned_unless_it_is_after_the_cutoff(desk, serve):
    api = serve(model=MODEL)
    kept = upload(api, "C:\\notes\\质押.txt", date="2024-12-01", stocks=[STOCK])
    late = upload(api, "late.txt", "示例精工此后被立案调查。", date="2025-06-01")
    assert kept["title"].startswith("质押") and "x.exe" in upload(api, "x.exe", "\0\1", 422)["error"]
    assert api.ok("GET", "/api/documents/search?q=质押")[0]["document_id"] == kept["id"]
    session = api.ended(api.start(documents=[kept["id"], late["id"]]))
    assert all(NOTE in prompt and "立案调查" not in prompt for prompt in desk.prompts("analyst"))
    assert any("after the cut-off" in warning["en"] for warning in session["result"]["warnings"])
    api.ok("DELETE", f"/api/documents/{late['id']}")
    assert late["id"] not in [entry["id"] for entry in api.ok("GET", "/api/documents")]


def test_stocks_are_found_and_figures_checked(api):
    assert STOCK in [company["code"] for company in api.ok("GET", "/api/stocks?q=精工")]
    assert (
        max(f["published"] for f in api.ok("GET", f"/api/stocks/{STOCK}/pack?as_of={AS_OF}")["facts"])
        <= AS_OF
    )
    checked = api.ok("POST", "/api/check", json={"stock": STOCK, "as_of": AS_OF, "text": RIGHT + WRONG})
    assert [figure["status"] for figure in checked["figures"]] == ["verified", "contradicted"]


def test_a_topic_is_promoted_by_a_tick_and_the_schedule_is_switched(api):
    topic = api.ok("POST", "/api/topics", json={"text": STOCK})
    assert api.ok("PUT", "/api/schedule", json={"on": True})["state"] == "on"
    tick = api.ok("POST", "/api/ticks")
    assert (tick["action"], tick["topic"]) == ("promoted", topic["id"]) and api.ok("GET", "/api/ticks") == [
        tick
    ]
    assert api.ok("PUT", "/api/schedule", json={"on": False})["state"] == "paused"
    api.ok("POST", "/api/watchlist", json={"stocks": ["示例精工"]})
    assert [watch["code"] for watch in api.ok("GET", "/api/watchlist")] == [STOCK]
    api.ok("DELETE", f"/api/watchlist/{STOCK}")
    assert api.ok("GET", "/api/watchlist") == []


def test_errors_do_not_say_where_the_server_keeps_its_files(serve, tmp_path, monkeypatch):
    folder = tmp_path / "private data"
    (folder / "bars").mkdir(parents=True)
    (folder / "companies.csv").write_text(f"code,name\n{STOCK},示例精工\n", "utf-8")
    (folder / "bars" / f"{STOCK}.csv").write_text("date,close\nsoon,dear\n")
    api = serve(data=str(folder))
    session = api.ended(api.start())
    assert str(folder) in api.app.board.cards(session["id"])[0].telemetry.error
    for path in (f"stocks/{STOCK}/pack", f"sessions/{session['id']}", f"cards/{session['id']}.pack"):
        text = api.get(f"/api/{path}").text
        assert f"{STOCK}.csv" in text and "private" not in text and tmp_path.name not in text
    monkeypatch.setattr("whiteboard.operations.overview.spend", lambda _app: (folder / "gone").read_text())
    assert api.ok("GET", "/api/spend", 500) == {"error": "The server failed. Its log has the cause."}


def test_no_answer_names_the_data_folder(serve, market):
    api = serve(data=str(market / "real"))
    orders = [{"kind": kind, "subject": "600519"} for kind in ("research", "debate", "backtest")]
    ended = [
        api.ended(api.start(**order))
        for order in [*orders, {"kind": "compaction", "subject": "", "as_of": None}]
    ]
    paths = [f"/api/cards/{card['id']}" for session in ended for card in session["cards"]]
    ids = {
        "session_id": ended[0]["id"],
        "analyst": "valuation",
        "stock": "600519",
        "card_id": "",
        "ticket_id": "",
    }
    routes = api.ok("GET", "/openapi.json")["paths"]
    paths += [path.format(**ids) for path in routes if "get" in routes[path] and not path.endswith("events")]
    assert api.ok("GET", "/api/analysts/valuation/calls")
    assert [path for path in paths if str(market) in api.get(path).text] == []


def test_request_threads_share_one_of_each_part():
    with App(load()) as app, ThreadPoolExecutor(8) as pool:
        parts = list(pool.map(lambda n: (app.under(max_tokens=n).engine, app.under().source()), range(1, 9)))
        assert set(parts) == {(app.engine, app.source())}
        assert app.under(max_tokens=7, lang=None).settings.max_tokens == 7 != app.settings.max_tokens
