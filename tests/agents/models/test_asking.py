import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from threading import Barrier, Event

import pytest

from agents.models.gateway import MOST_STREAMS
from agents.models.protocol import RULES
from agents.plan import BudgetSpent, Stopped, Usage
from storage.errors import Problem, Unavailable
from tests.jobs import make_job, next_attempt
from tests.scripted import MODEL, Raw, Reply

GOOD = {"stance": "bullish", "thesis": "现金流稳健。", "risks": ["库存上升"]}
UNREADABLE = "综合来看可以买入，但也不排除卖出。"


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_the_prefix_is_sent_untouched_and_the_shape_ends_the_prompt(server, ask):
    ask()
    [sent] = server.requests
    assert sent.messages[0] == {"role": "system", "content": "规则与资料包"}
    assert sent.prompt.endswith('{"stance":"bullish"|"bearish","thesis":str≤60,"risks":[str]≤2}')
    assert "JSON" in sent.prompt
    assert sent.kind == "judge"


def test_the_exact_prompt_and_reply_are_archived_with_their_author(server, ask, job):
    text = '好的：\n```json\n{"stance": "bullish", "thesis": "稳"}\n```'
    server.script = [Reply(text, usage={"prompt_tokens": 70_000, "completion_tokens": 9})]
    answer = ask(prefix="资" * 70_000)
    [call] = job.calls.all
    assert [message.model_dump() for message in call.messages] == server.requests[0].messages
    assert (call.reply.text, call.model, call.analyst, call.reply.status) == (text, MODEL, "chair", 200)
    assert answer.text == text
    assert job.meter.trace.usage == Usage(calls=1, prompt_tokens=70_000, completion_tokens=9, cost=None)
    assert job.meter.trace.prompt_chars == len(server.requests[0].prompt)
    assert job.meter.trace.prompt_preview.startswith("请裁决")


def test_spending_is_recorded_while_its_reservation_is_held(server, ask, job):
    held = []
    job.meter.record = lambda _: held.append(job.meter.held)
    ask()
    assert (held, job.meter.held) == ([1], 0)


def test_the_reservation_covers_a_tokenizer_that_spends_a_token_on_every_byte(server, ask, job):
    ask(task="龘" * 1000, max_tokens=500)
    [(provider, tokens, cost)] = job.meter.reservations
    assert (provider, cost) == ("hosted_vllm", None)
    assert tokens >= len(server.requests[0].prompt.encode()) + 500


def test_a_call_that_could_pass_the_budget_is_not_made(server, ask):
    with pytest.raises(BudgetSpent):
        ask(job=make_job(max_tokens=2000))
    assert not server.requests


def test_a_server_that_reports_no_usage_still_spends_the_budget(server, ask, job):
    server.script = [Reply(GOOD, usage={"prompt_tokens": 0, "completion_tokens": 0})]
    ask()
    assert job.meter.trace.usage.prompt_tokens > 0
    assert job.meter.trace.usage.completion_tokens > 0


def test_a_wrong_reply_is_repaired_with_its_cause(server, ask, job):
    server.script = [GOOD | {"stance": "hold"}, GOOD]
    assert ask().value.stance == "bullish"
    first, second = server.requests
    assert second.messages[:2] == first.messages
    assert "hold" in second.messages[2]["content"]
    assert "stance" in second.messages[3]["content"]
    assert job.meter.trace.usage.calls == 2


def test_an_unreadable_verdict_gets_one_repair_and_never_a_default(server, ask):
    server.script = [UNREADABLE] * 5
    with pytest.raises(Problem, match="no usable reply") as caught:
        ask()
    assert not isinstance(caught.value, Unavailable)
    assert len(server.requests) == 2


def test_a_reply_cut_at_the_token_limit_is_asked_for_with_more_room(server, ask):
    server.script = [Reply("", finish="length", reasoning="想了很久"), GOOD]
    ask(max_tokens=300)
    assert [request.body["max_tokens"] for request in server.requests] == [300, 600]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "bad",
    [
        Raw(200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
        Raw(200, {"id": "x", "choices": None}),
        Raw(200, {"id": "x", "choices": []}),
        Raw(200, ""),
        Reply("   \n"),
        Reply(None),
        Reply('\n<think>也许是 {"stance": "bearish", "thesis": "x"}'),
    ],
)
def test_a_bad_answer_with_status_200_is_retried_and_never_used(server, ask, bad, stream):
    server.script = [bad, bad, GOOD]
    assert ask(stream=stream).value.stance == "bullish"
    server.script = [bad] * 10
    with pytest.raises(Problem):
        ask(job=make_job(), stream=stream)
    assert len(server.requests) <= 7


def test_a_later_attempt_reuses_replies_and_counts_them_once(server, ask, job):
    server.script = [UNREADABLE, GOOD]
    first = ask()
    for by_operator in (False, True):
        again = next_attempt(job, by_operator=by_operator)
        assert ask(job=again) == first
        assert again.meter.trace == job.meter.trace
    assert len(server.requests) == 2


def test_a_changed_request_is_not_answered_from_the_archive(server, ask, job):
    ask()
    again = next_attempt(job)
    ask(job=again, task="另一个问题")
    assert len(server.requests) == again.meter.trace.usage.calls == 2


def test_a_crash_before_the_repair_repeats_only_the_repair(server, ask, job):
    server.script = [UNREADABLE, GOOD, GOOD]
    ask()
    job.calls.entries.pop()
    ask(job=next_attempt(job))
    assert [len(request.messages) for request in server.requests] == [2, 4, 4]


def test_only_an_operators_retry_asks_an_unusable_request_afresh(server, ask, job):
    server.script = [UNREADABLE, UNREADABLE, GOOD]
    with pytest.raises(Problem):
        ask()
    with pytest.raises(Problem):
        ask(job=next_attempt(job))
    assert len(server.requests) == 2
    retried = next_attempt(job, by_operator=True)
    assert ask(job=retried).value.stance == "bullish"
    assert server.requests[2].messages == server.requests[0].messages
    assert retried.meter.trace.usage.calls == 3


def test_cancel_returns_at_once_and_the_late_reply_is_archived(server, ask, job):
    release = Event()

    def slow(_):
        job.stop.set()
        release.wait(30)

    server.reply = slow
    with pytest.raises(Stopped):
        ask()
    assert (job.calls.all, job.meter.held) == ([], 1)
    release.set()
    until(lambda: not job.meter.held)
    ask(job=next_attempt(job))
    assert len(server.requests) == job.meter.trace.usage.calls == 1


@pytest.mark.parametrize("stream", [False, True])
def test_the_deadline_ends_a_dripping_call_and_closes_its_connection(server, ask, job, stream):
    closed = Event()

    def drip():
        try:
            for piece in repeat("\n"):
                time.sleep(0.02)
                yield piece
        finally:
            closed.set()

    server.script = [Raw(200, drip())]
    with pytest.raises(Unavailable, match="call_seconds"):
        ask(seconds=0.4, stream=stream)
    assert [call.reply.fault for call in job.calls.all] == ["timeout"]
    assert job.meter.held == 0
    assert closed.wait(10)


@pytest.mark.parametrize("stream", [False, True])
def test_the_deadline_ends_a_silent_call_which_is_charged_the_most_it_could_cost(server, ask, job, stream):
    server.delay = 5
    with pytest.raises(Unavailable, match="call_seconds"):
        ask(seconds=0.2, stream=stream, options={"input_cost_per_token": 1e-6})
    usage, (call,) = job.meter.trace.usage, job.calls.all
    assert (usage.calls, usage.completion_tokens) == (1, call.max_tokens)
    assert usage.prompt_tokens >= sum(len(message.content.encode()) for message in call.messages)
    assert usage.cost >= (usage.prompt_tokens + usage.completion_tokens) * 1e-6


@pytest.mark.parametrize("prefix", ["hosted_vllm", "openai", "deepseek"])
@pytest.mark.parametrize(
    "answer",
    [
        "application/json",
        "text/event-stream",
        (400, "该模型不支持流式输出"),
        (501, "Streaming not implemented"),
    ],
)
def test_a_server_that_cannot_stream_is_paid_once(server, ask, job, prefix, answer):
    refuses = isinstance(answer, tuple)
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": json.dumps(GOOD)},
        "finish_reason": "stop",
    }
    whole = {
        "choices": [choice],
        "usage": {"prompt_tokens": 70, "completion_tokens": 30, "total_tokens": 100},
    }

    def reply(request):
        if refuses:
            return answer if request.body.get("stream") else Raw(200, whole)
        return Raw(200, whole, {"Content-Type": answer})

    server.reply = reply
    options = {"api_base": server.url, "api_key": "none"}
    assert ask(f"{prefix}/m", options=options, stream=True).value.model_dump() == GOOD
    assert "".join(job.stream) == "现金流稳健。\n库存上升\n"
    usage = job.meter.trace.usage
    assert (usage.calls, usage.prompt_tokens, len(server.requests)) == (1, 70, 1 + refuses)


def test_a_stream_carries_the_words_and_neither_json_nor_reasoning(server, ask, job):
    server.script = [Reply(GOOD, reasoning="内心独白", usage={"prompt_tokens": 77, "completion_tokens": 11})]
    assert ask(stream=True).value.model_dump() == GOOD
    assert "".join(job.stream) == "现金流稳健。\n库存上升\n"
    assert (job.meter.trace.usage.prompt_tokens, job.meter.trace.usage.completion_tokens) == (77, 11)
    assert job.calls.all[0].reply.reasoning == "内心独白"


@pytest.mark.parametrize("ending", ["", 'data: {"error": {"message": "overloaded", "code": 500}}\n\n'])
def test_a_broken_stream_is_discarded_but_paid_for(server, ask, job, ending):
    event = (
        r'data: {"choices":[{"index":0,"delta":{"content":"{\"stance\":\"bearish\",\"thesis\":\"营收12"}}]}'
    )
    server.script = [Raw(200, f"{event}\n\n{ending}", {"Content-Type": "text/event-stream"}), GOOD]
    assert ask(stream=True).value.model_dump() == GOOD
    assert job.meter.trace.usage.calls == 2


def test_two_hundred_calls_are_in_flight_at_once_and_none_is_repeated(server, ask):
    everyone = Barrier(200)
    server.reply = lambda request: everyone.wait(90) * 0 or request.filled(thesis=request.prompt[:3])
    with ThreadPoolExecutor(200) as pool:
        answers = pool.map(lambda n: ask(job=make_job(), prefix=f"{n:03}", seconds=120), range(200))
        assert [answer.value.thesis for answer in answers] == [f"{n:03}" for n in range(200)]
    assert len(server.requests) == 200
    assert server.calls_in_series() == 1


def test_only_a_few_calls_stream_at_once_and_the_others_speak_when_they_end(server, ask):
    everyone, jobs = Barrier(12), [make_job() for _ in range(12)]
    server.reply = lambda _request: everyone.wait(90) * 0 or GOOD
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda job: ask(job=job, stream=True, seconds=120), jobs))
    assert sum(bool(request.body.get("stream")) for request in server.requests) == MOST_STREAMS
    assert {"".join(job.stream) for job in jobs} == {"现金流稳健。\n库存上升\n"}


def test_the_rules_model_is_archived_and_spends_nothing(ask, job):
    assert ask(RULES, stream=True).value.stance == "bearish"
    assert job.meter.trace.usage == Usage(calls=1)
    assert job.meter.reservations == []
    assert job.calls.all[0].model == RULES
    assert job.stream == ["利润没有现金支撑。\n"]


def test_rules_and_checking_a_usual_provider_do_not_import_litellm(server):
    code = (
        "import sys; from agents.models.ask import Models; models = Models({}, 1);"
        "models.check('rules'); models.probe('rules'); assert models.price('rules', 9, 9) == 0;"
        f"assert 'httpx' not in sys.modules; models.check({MODEL!r}); assert 'litellm' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_scripted_server_measures_depth_and_unshared_text(server, ask):
    server.delay = 0.01
    ask(task="甲")
    ask(task="乙")
    first, second = server.requests
    assert server.calls_in_series() == 2
    assert server.unshared_chars() == len(first.prompt) + len(second.prompt) - len("规则与资料包")
