import signal
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.errors import BadInput
from tests.serving import TOKEN, Client, bearer, command
from tests.sessions import STOCK
from whiteboard.app import App
from whiteboard.operations import tokens
from whiteboard.settings import load
from whiteboard.web.process import serve as start
from whiteboard.web.veil import veiled


def operations(api):
    paths = api.ok("GET", "/openapi.json")["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


def test_only_the_health_check_answers_without_the_token(api):
    others = [("GET", path) for path in ("/", "/openapi.json", "/docs", "/sessions/x", "/login", "/healthz/")]
    routes = [*operations(api), *others, ("POST", "/login"), ("POST", "/logout")]
    assert len(routes) > 40
    with Client(api.url, None) as stranger:
        for headers in (
            {},
            bearer("wrong"),
            {"Authorization": "Bearer"},
            {"Authorization": f"Basic {TOKEN}"},
        ):
            answers = {route: stranger.request(*route, headers=headers).status_code for route in routes}
            assert {route: code for route, code in answers.items() if code != 401} == {
                ("GET", "/healthz"): 200
            }


def test_a_read_only_token_reads_and_checks_and_changes_nothing(api, run):
    reader = bearer(run("tokens", "create", "intern", "--read-only", "--json")["token"])
    assert api.ok("GET", "/api/sessions", headers=reader) == []
    assert api.ok("POST", "/api/check", headers=reader, json={"stock": STOCK, "text": "无"})["figures"] == []
    changes = {route for route in operations(api) if route[0] != "GET"}
    allowed = {route for route in changes if api.request(*route, headers=reader).status_code != 403}
    assert allowed == {("POST", "/api/check"), ("POST", "/api/callbacks")}


def test_revoking_a_token_ends_its_login_and_its_open_stream(api, run):
    made = run("tokens", "create", "laptop", "--json")
    with Client(api.url, None) as browser:
        assert browser.get("/login", params={"token": made["token"]}).status_code == 303
        with browser.events("/api/events") as events:
            next(events)
            assert run("tokens", "revoke", "laptop", "--json")["revoked_at"]
            assert list(events) == []
        assert browser.get("/api/sessions").status_code == 401
    assert api.get("/api/sessions", headers=bearer(made["token"])).status_code == 401
    assert "token" not in run("tokens", "list", "--json")[0]
    run("tokens", "revoke", "nobody", code=2)


def test_neither_the_stored_digest_nor_the_cookie_is_a_token(api, home):
    token = tokens.create(api.app, "a", "operator").token
    with Client(api.url, None) as browser:
        header = browser.post("/login", data={"token": token}).headers["set-cookie"]
        ((name, cookie),) = browser.cookies.items()
    assert "HttpOnly" in header and "SameSite=lax" in header
    stored = b"".join(path.read_bytes() for path in home.glob("whiteboard.db*"))
    digest = tokens.cookie_for(cookie)
    assert digest.encode() in stored and token.encode() not in stored and cookie.encode() not in stored
    with Client(api.url, None) as other:
        for headers in (bearer(cookie), bearer(digest), {"Cookie": f"{name}={digest}"}):
            assert other.get("/api/sessions", headers=headers).status_code == 401


def test_a_blank_token_setting_lets_no_one_in(serve):
    api = serve(token=" ")
    cookie = {"Cookie": f"whiteboard_{api.base_url.port}={tokens.cookie_for(' ')}"}
    with Client(api.url, None) as stranger:
        assert stranger.get("/api/sessions", headers=cookie).status_code == 401
    assert tokens.first(api.app)


def test_another_site_cannot_use_the_cookie_or_steer_the_login(api):
    with Client(api.url, None) as browser:
        for onward, expected in (
            ("/sessions/s1", "/sessions/s1"),
            ("//other.test", "/"),
            ("/\\other.test", "/"),
        ):
            assert (
                browser.get("/login", params={"token": TOKEN, "next": onward}).headers["location"] == expected
            )
        for headers, status in (
            ({"Origin": "http://other.test"}, 403),
            ({"Origin": "null"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Sec-Fetch-Site": "same-site"}, 403),
            ({"Origin": api.url}, 200),
            ({"Sec-Fetch-Site": "same-origin"}, 200),
        ):
            assert browser.put("/api/schedule", json={"on": False}, headers=headers).status_code == status
        browser.post("/logout")
        assert browser.get("/api/sessions").status_code == 401


def test_a_host_name_must_be_one_that_the_settings_give(serve, monkeypatch):
    monkeypatch.setenv("WHITEBOARD_HOSTS", "Desk.test, web:8000")
    api = serve()
    for host, status in (
        ("rebound.test", 400),
        ("desk.test", 200),
        ("web:8000", 200),
        ("[::1]:80", 200),
        ("[", 400),
    ):
        assert api.get("/api/sessions", headers={"Host": host}).status_code == status
    assert api.put("/api/schedule", json={"on": False}, headers={"Origin": "https://desk.test"}).is_success


def test_answers_and_refusals_forbid_remote_and_inline_content(api):
    for response in (
        api.get("/api/sessions"),
        api.get("/api/sessions", headers=bearer("no")),
        api.get("/nowhere"),
    ):
        assert response.headers["content-security-policy"].startswith("default-src 'none'")
        assert response.headers["x-content-type-options"] == "nosniff"


def test_a_body_is_limited_with_or_without_a_length(api):
    piece, json = b" " * (1 << 20), {"Content-Type": "application/json"}
    for body in (piece * 9, iter([piece] * 9)):
        assert api.post("/api/sessions", content=body, headers=json).status_code == 413


def test_the_first_start_prints_a_link_that_is_never_logged_and_stops_with_streams_open(tmp_path):
    with (tmp_path / "log").open("w") as log, command(log=log) as (process, printed):
        assert printed["url"].startswith("http://127.0.0.1:")
        with Client(printed["url"], None) as browser:
            assert browser.get(printed["login"] + "x").status_code == 401
            assert browser.get(printed["login"]).status_code == 303
            assert browser.ok("GET", "/api/schedule")["state"] == "unset"
            assert browser.ended(browser.start())["status"] == "completed"
            with browser.events("/api/events") as events:
                next(events)
                process.send_signal(signal.SIGTERM)
                list(events)
        assert process.wait(30) == 0
    logged = (tmp_path / "log").read_text()
    assert "/login" in logged and printed["login"].partition("=")[2] not in logged
    assert '"error"' not in logged


def test_a_first_token_is_made_only_when_no_one_could_log_in():
    with socket.create_server(("127.0.0.1", 0)) as taken, App(load()) as app:
        with pytest.raises(BadInput, match="Cannot listen"):
            start(app, "127.0.0.1", taken.getsockname()[1], print)
        assert tokens.first(app.under(token=load(token="set").token)) is None
        assert tokens.first(app).role == "operator"
        assert tokens.first(app) is None


@given(
    st.text("ab 数据：(", max_size=8),
    st.sampled_from(["/srv/my data/bars/1.csv", "/var/lib/x.db", "redis://h:1/0"]),
)
def test_an_error_keeps_its_words_and_loses_the_servers_places(before, place):
    settings = load(data="/srv/my data", home="/srv/home")
    shown = veiled(settings, f"{before} {place}: no 收入/利润/现金 for a/b/c")
    assert shown.startswith(before) and shown.endswith("no 收入/利润/现金 for a/b/c")
    assert not any(part in shown for part in ("srv", "my data", "var", "h:1"))
