import socket

import pytest

from storage.market.live import hosts
from storage.market.live.probe import DOCUMENT
from tests.scripted import MODEL, Scripted
from tests.storage.market.live.vendors import NOW, Vendors, pdf, serve_market


def checks(run, *args, code=0):
    printed = run("doctor", "--lang", "en", "--json", *args, code=code)
    assert printed["ok"] == (code == 0)
    return {check["name"]: check for check in printed["checks"]}


@pytest.fixture
def closed_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_clean_machine_passes_and_is_told_what_live_use_lacks(run, home):
    found = checks(run)
    assert {name: check["status"] for name, check in found.items()} == {
        **dict.fromkeys(("data", "database", "archive", "roster"), "ok"),
        **dict.fromkeys(("model", "live_data"), "lacking"),
    }
    assert "WHITEBOARD_MODEL" in run("doctor").stdout
    assert list((home / "archive").iterdir()) == []


def test_each_broken_part_is_named_with_advice_and_without_its_password(
    run, monkeypatch, tmp_path, closed_port
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WHITEBOARD_ARCHIVE_URL", str(tmp_path / "file" / "archive"))
    monkeypatch.setenv(
        "WHITEBOARD_DATABASE_URL", f"postgresql+psycopg://me:hunter22@127.0.0.1:{closed_port}/db"
    )
    monkeypatch.setenv("WHITEBOARD_BROKER_URL", f"redis://:hunter22@127.0.0.1:{closed_port}/0")
    found = checks(run, "--data", tmp_path, "--model", "nobody", code=1)
    failed = {name: check for name, check in found.items() if check["status"] == "failed"}
    assert failed.keys() == {"data", "database", "archive", "broker", "model:nobody"}
    assert all(check["advice"] and " " in check["detail"] for check in failed.values())
    assert "hunter22" not in str(found)


def test_every_configured_model_is_asked_once_and_its_key_is_not_printed(run, monkeypatch):
    def answer(request):
        if request.body["model"] == "refusing":
            return 401, {"error": {"message": "Incorrect API key: sk-0123456789abcdef"}}
        return {"ok": True}

    with Scripted(answer) as server:
        for name, value in {**server.env, "HOSTED_VLLM_API_KEY": "sk-0123456789abcdef"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("WHITEBOARD_MODELS", f'{{"ruling": "hosted_vllm/refusing", "report": "{MODEL}"}}')
        found = checks(run, "--model", MODEL, code=1)
        assert len(server.requests) == 2
    assert (found[f"model:{MODEL}"]["status"], found["model:hosted_vllm/refusing"]["status"]) == (
        "ok",
        "failed",
    )
    assert "0123456789abcdef" not in str(found)


def test_a_clusters_services_are_probed(run, monkeypatch, broker_url, postgres_url):
    monkeypatch.setenv("WHITEBOARD_BROKER_URL", broker_url)
    monkeypatch.setenv("WHITEBOARD_DATABASE_URL", postgres_url)
    found = checks(run)
    assert (found["broker"]["status"], found["database"]["detail"]) == ("ok", "PostgreSQL")


def test_live_data_fails_only_when_no_source_of_a_needed_part_answers(run, monkeypatch, tmp_path):
    vendors = Vendors(tmp_path / "vendors")
    for name, value in vendors.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("storage.clock.now", lambda: NOW)
    monkeypatch.setattr("storage.market.live.probe.CHILDREN", 1)
    monkeypatch.setattr(hosts.time, "sleep", lambda _seconds: None)
    serve_market(vendors)
    vendors.http(DOCUMENT.url, pdf("Notice"))
    vendors.drop("stock_news_em")
    found = checks(run, "--data", "akshare")
    statuses = [found[f"data:{part}"]["status"] for part in ("shanghai", "announcement_text", "bars", "news")]
    assert statuses == ["ok", "ok", "degraded", "degraded"]

    vendors.drop("stock_zh_a_daily")
    bars = checks(run, "--data", "akshare", code=1)["data:bars"]
    assert (bars["status"], "finance.sina.com.cn" in bars["detail"], "--data" in bars["advice"]) == (
        "failed",
        True,
        True,
    )
