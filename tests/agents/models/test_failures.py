import json
import socket

import pytest

from agents.models.ask import Models
from agents.models.backoff import WAITS
from agents.plan import Stopped
from storage.errors import Problem, Unavailable
from tests.scripted import MODEL, Raw, Reply

KEY = "f00dfeedc0ffee0123456789.AbCdEf"


def error(status, message, code=None, **headers):
    return Raw(status, {"error": {"message": message, "type": code, "code": code}}, headers)


@pytest.fixture
def waited(job):
    """The backoffs, which take no time, and how many reservations were held during each."""
    seen = []
    job.stop.wait = lambda seconds: seen.append((seconds, job.meter.held))
    return seen


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("prefix", "answer", "cause"),
    [
        ("deepseek", error(402, "Insufficient Balance"), "balance"),
        ("openai", error(402, "Payment required"), "balance"),
        ("dashscope", error(400, "Access denied", "Arrearage"), "balance"),
        ("anthropic", error(400, "Your credit balance is too low"), "balance"),
        ("moonshot", error(429, "Account suspended", "exceeded_current_quota_error"), "balance"),
        ("bigmodel", error(429, "请充值", "1113"), "balance"),
        ("openai", error(429, "You exceeded your quota", "insufficient_quota"), "balance"),
        ("openai", Raw(403, {"code": 30001, "message": "Sorry"}), "balance"),
        ("deepseek", error(400, "Content Exists Risk"), "content filter"),
        ("dashscope", error(400, "No", "data_inspection_failed"), "content filter"),
        ("dashscope", error(400, "No", "DataInspectionFailed"), "content filter"),
        ("moonshot", error(400, "Rejected", "content_filter"), "content filter"),
        ("zai", error(400, "No", "1301"), "content filter"),
        ("zai", Reply("部分", finish="sensitive"), "content filter"),
        ("hosted_vllm", error(400, "This model's maximum context length is 4096"), "does not fit"),
        ("dashscope", error(400, "Range of input length should be [1, 30720]"), "does not fit"),
        ("moonshot", error(400, "Your request exceeded model token limit"), "does not fit"),
        ("bigmodel", error(400, "超长", "1261"), "does not fit"),
        ("deepseek", error(401, "Authentication Fails"), "refused the key"),
        ("gemini", error(400, "API key not valid"), "refused the key"),
        ("ollama_chat", Raw(404, {"error": "model 'm' not found"}), "no such model"),
        ("deepseek", error(400, "Model Not Exist"), "no such model"),
        ("deepseek", error(422, "Bad parameter"), "rejected"),
    ],
)
def test_a_lasting_failure_is_named_and_not_retried(server, ask, job, prefix, answer, cause, stream):
    server.script = [answer]
    with pytest.raises(Problem, match=cause) as caught:
        ask(f"{prefix}/m", options={"api_base": server.url, "api_key": KEY}, stream=stream)
    assert not isinstance(caught.value, Unavailable)
    assert caught.value.text.zh != caught.value.text.en
    assert len(server.requests) == 1
    [call] = job.calls.all
    assert call.messages[0].content == "规则与资料包"
    assert job.meter.trace.status_code == getattr(answer, "status", 200)


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_bad_minute_is_outlasted_without_holding_a_slot(server, ask, job, waited, status):
    server.reply = lambda _: error(status, "Busy") if sum(s for s, _ in waited) < 90 else None
    ask(waits=WAITS)
    assert not any(held for _, held in waited)
    assert len(job.calls.all) == len(server.requests) == len(waited) + 1
    assert job.meter.trace.usage.calls == 1


def test_a_longer_outage_is_left_to_the_engine(server, ask):
    server.reply = lambda _: error(500, "Down")
    with pytest.raises(Unavailable, match="HTTP 500"):
        ask(waits=(0, 0))
    assert len(server.requests) == 3


@pytest.mark.parametrize("prefix", ["deepseek", "openai"])
def test_retry_after_is_obeyed(server, ask, waited, prefix):
    server.script = [error(429, "Slow down", **{"Retry-After": "42"}), {"stance": "bullish", "thesis": ""}]
    ask(f"{prefix}/m", options={"api_base": server.url, "api_key": KEY})
    assert waited == [(42, 0)]


@pytest.mark.parametrize(
    "answer",
    [
        error(429, "Allocated quota exceeded, please increase your quota limit.", "insufficient_quota"),
        error(429, "Your account is over its limit for this context window, try later"),
        Reply({"stance": "bearish", "thesis": "半"}, finish="insufficient_system_resource"),
        Reply({"stance": "bearish", "thesis": "半"}, finish="network_error"),
    ],
)
def test_a_passing_failure_in_disguise_is_retried(server, ask, answer):
    server.script = [answer]
    assert ask().value.stance == "bullish"


def test_cancel_ends_a_backoff(server, ask, job):
    server.reply = lambda _: job.stop.set() or error(429, "Busy")
    with pytest.raises(Stopped):
        ask(waits=(600,))


@pytest.mark.parametrize("prefix", ["hosted_vllm", "openai"])
def test_a_server_that_is_not_listening_is_named(server, ask, job, prefix):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        options = {"api_base": f"http://127.0.0.1:{silent.getsockname()[1]}/v1", "api_key": KEY}
        with pytest.raises(Unavailable, match="cannot be reached"):
            ask(f"{prefix}/m", options=options)
    assert job.meter.trace.status_code is None


@pytest.mark.parametrize("in_options", [False, True])
def test_keys_reach_no_message_archive_or_log(server, ask, job, monkeypatch, capfd, caplog, in_options):
    if not in_options:
        monkeypatch.setenv("HOSTED_VLLM_API_KEY", KEY)
    server.script = [error(401, f"密钥{KEY}无效, account org-0a1b2c3d4e <ak-f9e8d7c6b5> \x1b[2J")]
    with pytest.raises(Problem) as caught:
        ask(options={"api_key": KEY} if in_options else {})
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    printed = capfd.readouterr()
    everything = json.dumps([caught.value.args, job.calls.entries, printed.err, caplog.text])
    assert not any(secret in everything for secret in (KEY, "0a1b2c3d4e", "f9e8d7c6b5"))
    assert printed.out == ""


@pytest.mark.parametrize("stream", [False, True])
def test_a_key_echoed_in_a_reply_is_not_kept(server, ask, job, stream):
    server.script = [{"stance": "bullish", "thesis": f"密钥是{KEY}"}]
    assert ask(options={"api_key": KEY}, stream=stream).value.thesis == "密钥是***"
    assert KEY not in json.dumps(job.calls.entries)


def test_a_probe_is_one_small_call_with_no_retry(server):
    Models({}, 20).probe(MODEL)
    server.script = [error(500, "Down")]
    with pytest.raises(Unavailable):
        Models({}, 20).probe(MODEL)
    assert [request.body["max_tokens"] for request in server.requests] == [16, 16]
