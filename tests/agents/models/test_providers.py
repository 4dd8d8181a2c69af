import pytest

from agents.models.ask import Models
from agents.models.providers import PROVIDERS
from storage.errors import BadInput, Problem
from tests.scripted import MODEL, Reply, embedding

GOOD = {"stance": "bullish", "thesis": "稳"}
OBJECT = {"response_format": {"type": "json_object"}}
DISABLED = {"thinking": {"type": "disabled"}}


@pytest.fixture
def local(server, monkeypatch):
    """Options that send any provider's calls to the scripted server."""
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    return {"api_base": server.url, "api_key": "test-key"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("prefix", [*PROVIDERS, "volcengine"])
def test_every_provider_is_retried_by_us_alone_on_fresh_connections(server, ask, job, local, prefix, stream):
    server.script = [
        (429, {"error": {"message": "Busy"}}),
        Reply(GOOD, usage={"prompt_tokens": 50, "completion_tokens": 7}),
    ]
    assert ask(f"{prefix}/unlisted", options=local, stream=stream).value.thesis == "稳"
    assert [request.headers["connection"] for request in server.requests] == ["close"] * 2
    assert [call.reply.status for call in job.calls.all] == [429, 200]
    assert "".join(job.stream) == ("稳\n" if stream else "")
    usage = job.meter.trace.usage
    assert (usage.prompt_tokens, usage.completion_tokens, usage.cost) == (50, 7, None)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("deepseek/deepseek-flash", OBJECT | DISABLED | {"max_tokens": 2000}),
        ("dashscope/qwen3.8-flash", OBJECT | {"enable_thinking": False}),
        ("dashscope/qwen3.7-plus", OBJECT),
        ("moonshot/kimi-k2.6", OBJECT | DISABLED),
        ("moonshot/kimi-k3", {"max_tokens": 6000}),
        ("bigmodel/glm-5.3-flash", OBJECT | {"reasoning_effort": "low", "max_tokens": 6000}),
        ("zai/glm-4.7-flash", OBJECT | DISABLED),
        ("anthropic/claude-haiku-5-5", DISABLED | {"max_tokens": 2000}),
        ("anthropic/claude-opus-5-5", {"max_tokens": 6000}),
        ("gemini/gemini-3.8-flash", {}),
        ("gpt-6-luna", {"reasoning_effort": "none", "max_completion_tokens": 2000}),
        ("openai/gpt-6.2-sol", {"reasoning_effort": "low", "max_completion_tokens": 6000}),
    ],
)
def test_json_mode_thinking_and_price_suit_the_model(server, ask, job, local, monkeypatch, model, expected):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    server.script = [GOOD]
    ask(model, options={} if "gpt" in model else local)
    assert {name: server.requests[0].body.get(name) for name in expected} == expected
    [(_, _, reserved)] = job.meter.reservations
    assert 0 <= job.meter.trace.usage.cost <= reserved


def test_configured_thinking_is_kept_and_given_room(server, ask, local):
    server.script = [GOOD]
    ask("dashscope/qwen3.8-flash", options=local | {"extra_body": {"enable_thinking": True}})
    assert (server.requests[0].body["enable_thinking"], server.requests[0].body["max_tokens"]) == (True, 6000)


def test_a_configured_token_limit_is_what_is_reserved(server, ask, job):
    ask(options={"max_tokens": 9000})
    assert server.requests[0].body["max_tokens"] == 9000 < job.meter.reservations[0][1]


def test_anthropic_is_told_to_cache_the_prefix(server, ask, local):
    server.script = [GOOD]
    ask("anthropic/claude-haiku-5-5", options=local)
    [block] = server.requests[0].body["system"]
    assert (block["text"], block["cache_control"]) == ("规则与资料包", {"type": "ephemeral"})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("model", "field"),
    [("deepseek/deepseek-flash", "prompt_cache_hit_tokens"), ("moonshot/kimi-k2.6", "cached_tokens")],
)
def test_cached_tokens_are_counted_and_discounted(server, ask, job, local, model, field, stream):
    server.script = [Reply(GOOD, usage={"prompt_tokens": 1000, "completion_tokens": 1, field: 990})]
    ask(model, options=local, stream=stream)
    assert job.meter.trace.usage.cached_tokens == 990
    assert 0 < job.meter.trace.usage.cost < Models({}, 1).price(model, 1000, 1) / 3


def test_prices_are_listed_configured_or_unknown():
    models = Models({MODEL: {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}}, 1)
    assert models.price(MODEL, 1000, 500) == pytest.approx(0.002)
    assert models.price("deepseek/deepseek-flash", 1000, 0) > 0
    assert models.price("hosted_vllm/other", 1000, 500) is None
    assert models.price("ollama_chat/qwen3", 1000, 500) is None


def test_ollamas_context_is_sized_to_the_prompt(server, ask, local):
    server.script = [GOOD]
    ask("ollama_chat/qwen3", options=local, prefix="营业收入同比增长。" * 1500)
    assert server.requests[0].body["options"]["num_ctx"] == 65_536
    assert server.requests[0].body["format"]["required"] == ["stance", "thesis", "risks"]


@pytest.mark.parametrize("model", ["ollama_chat/qwen3", MODEL])
@pytest.mark.parametrize(
    "prefix", ["营业收入同比增长。" * 1500, "revenue grew again " * 3300], ids=["zh", "en"]
)
def test_a_prompt_that_the_server_cut_fails_with_that_cause(server, ask, local, model, prefix):
    server.script = [Reply(GOOD, usage={"prompt_tokens": 2051, "completion_tokens": 9})]
    with pytest.raises(Problem, match="cut the prompt"):
        ask(model, options=local, prefix=prefix)
    assert len(server.requests) == 1


def test_a_whole_prompt_that_happens_to_be_that_long_is_accepted(server, ask):
    server.script = [Reply(GOOD, usage={"prompt_tokens": 2051, "completion_tokens": 9})]
    assert ask(prefix="营业收入同比增长。" * 400).value.thesis == "稳"


@pytest.mark.parametrize(
    ("model", "options", "named"),
    [
        ("deepseek/deepseek-flash", {}, "DEEPSEEK_API_KEY"),
        ("qwencloud/qwen3.8-flash", {}, "DASHSCOPE_API_KEY"),
        ("bigmodel/glm-5.3", {}, "BIGMODEL_API_KEY"),
        ("mistral/m", {}, "MISTRAL_API_KEY"),
        ("gpt-5.4-mini", {}, "OPENAI_API_KEY"),
        ("hosted_vllm/m", {}, "HOSTED_VLLM_API_BASE"),
        ("openai/org/m", {"api_base": "http://127.0.0.1/v1"}, "set its api_key"),
        ("openai/org/m", {"api_key": "os.environ/OTHER_API_KEY"}, "OTHER_API_KEY"),
        ("siliconflow/m", {}, "use openai/"),
        ("rule", {}, "Unknown model"),
        ("deepseek/", {}, "Unknown model"),
        ("", {}, "Unknown model"),
        ("deepseek/m", {"api_key": "k", "max_tokens": "many"}, "max_tokens"),
        ("deepseek/m", {"api_key": "k", "extra_body": "no"}, "extra_body"),
        ("deepseek/m", {"api_key": "k", "input_cost_per_token": -1}, "input_cost_per_token"),
        ("deepseek/m", {"api_key": "k", "n": 3}, "n:"),
    ],
)
def test_check_names_what_to_set(server, monkeypatch, model, options, named):
    monkeypatch.delenv("HOSTED_VLLM_API_BASE")
    with pytest.raises(BadInput, match=named):
        Models({model: options}, 1).check(model)


def test_another_service_gets_its_own_key_and_never_openais(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    monkeypatch.setenv("OTHER_API_KEY", "for-other")
    server.script = [GOOD]
    ask("openai/org/m", options={"api_base": server.url, "api_key": "os.environ/OTHER_API_KEY"})
    assert server.requests[0].headers["authorization"] == "Bearer for-other"
    assert server.requests[0].body["response_format"] == {"type": "json_object"}


@pytest.mark.parametrize("model", ["hosted_vllm/embed", "openai/org/embed", "dashscope/text-embedding-v4"])
def test_embeddings_are_batched_and_keep_their_order(server, local, model):
    texts = [f"第{n}段" for n in range(25)]
    embedder = Models({model: local}, 20).embedder(model)
    assert embedder.embed(texts) == [embedding(text) for text in texts]
    assert embedder.embed([]) == []
    assert (embedder.name, len(server.requests)) == (model, 3)
