"""One attempt's calls: reserved, archived as they arrive, retried, and repaired once."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from threading import Thread

from agents.models.backoff import Backoff
from agents.models.failures import problem
from agents.models.journal import Call, Journal, Runners
from agents.models.protocol import RUNNER, Answer, Ceiling, Message, Model, Prompt, R, Reply, Request
from agents.models.reading import Blank, CutOff, Unusable, read, without_thinking
from agents.models.shape import schema_of, sketch
from agents.models.speech import Speech
from agents.plan import Job, Stopped, Usage
from storage.clock import now
from storage.errors import Problem
from storage.text import Text

BLANK_RETRIES = 2
# A repair quotes the bad reply, unless it ran away.
QUOTED_CHARS = 6000
STOP_POLL_SECONDS = 0.1

_SHAPE = Text(
    zh="只回复 JSON（≤为字数或条数上限）：", en="Reply in JSON only (≤ bounds characters or items): "
)
_REPAIR = Text(
    zh="上一次回复无法使用：{}。请按要求的格式重新给出完整的 JSON，不要写别的。",
    en="Your last reply cannot be used: {}. Give only the whole JSON again, in the required shape.",
)
_WAITING = Text(
    zh="{model} 调用失败，{seconds:.0f} 秒后重试", en="{model} failed; retrying in {seconds:.0f} s"
)
_AGAIN = Text(zh="回复无法使用，正在重新询问", en="The reply was unusable; asking again")


class Caller:
    def __init__(
        self,
        job: Job,
        model: Callable[[str], Model],
        seconds: float,
        waits: Sequence[float],
        runners: Runners | None = None,
    ) -> None:
        self._job = job
        self._model = model
        self._seconds = seconds
        self._waits = waits
        self._runners = runners
        self._journal = Journal(job)

    def ask(self, model: str, request: Request[R]) -> Answer[R]:
        """Raises `Problem` (`Unavailable` if trying later may help), `BudgetSpent` or `Stopped`."""
        prompt = self._prompt(request)
        ask = _digest(model, prompt)
        archived = self._journal.take(ask)
        for call in archived:
            with suppress(Unusable):
                return Answer(read(call.reply, request.reply), call.reply.text, model)
        # Unusable replies are replayed too, so a crash neither pays for them again nor earns a second repair.
        replies = [call.reply for call in archived if call.attempt >= self._job.retried_at]
        blanks, repaired = 0, False
        while True:
            reply = replies.pop(0) if replies else self._reply(model, ask, prompt, request.stream)
            try:
                return Answer(read(reply, request.reply), reply.text, model)
            except Unusable as cause:
                if isinstance(cause, Blank) and blanks < BLANK_RETRIES:
                    blanks += 1
                elif not repaired and not isinstance(cause, Blank):
                    prompt, repaired = self._repair(prompt, reply, cause), True
                else:
                    raise Problem(
                        f"{model} 再次询问后仍未给出可用的回复：{cause.text.zh}。"
                        "请重试这张卡片，或换一个模型。",
                        f"{model} gave no usable reply, even when asked again: {cause.text.en}. "
                        "Retry the card, or use another model.",
                    ) from None
            self._job.note(_AGAIN[self._job.lang])

    def _prompt(self, request: Request[R]) -> Prompt:
        schema = schema_of(request.reply)
        prefix = [Message(role="system", content=request.prefix)] if request.prefix else []
        return Prompt(
            messages=_add([*prefix, *request.turns], _SHAPE[self._job.lang] + sketch(schema)),
            kind=request.kind or self._job.spec.kind,
            schema=schema,
            temperature=request.temperature,
            max_tokens=request.max_tokens,
            by_rules=request.by_rules,
        )

    def _repair(self, prompt: Prompt, reply: Reply, cause: Unusable) -> Prompt:
        said = without_thinking(reply.text)
        quote = not isinstance(cause, CutOff) and len(said) <= QUOTED_CHARS
        messages = [*prompt.messages, *([Message(role="assistant", content=said)] if quote else [])]
        return replace(
            prompt,
            messages=_add(messages, _REPAIR[self._job.lang].format(cause.text[self._job.lang])),
            max_tokens=prompt.max_tokens * (2 if reply.finish == "length" else 1),
        )

    def _reply(self, model: str, ask: str, prompt: Prompt, stream: bool) -> Reply:
        if self._runners and model.startswith(RUNNER):
            # The runner has done the waiting and retrying.
            if (reply := self._runners.call(self._job, self._journal, model, ask, prompt)).fault:
                raise problem(model, reply)
            return reply
        backoff = Backoff(self._waits)
        while (reply := self._call(model, ask, prompt, stream)).fault:
            if (seconds := backoff.after(reply)) is None:
                raise problem(model, reply)
            self._job.note(_WAITING[self._job.lang].format(model=model, seconds=seconds))
            if self._job.stop.wait(seconds):
                raise Stopped
        return reply

    def _call(self, name: str, ask: str, prompt: Prompt, stream: bool) -> Reply:
        job = self._job
        if job.stop.is_set():
            raise Stopped
        model = self._model(name)
        ceiling = model.ceiling(prompt)
        held = ExitStack()
        if ceiling:
            held.enter_context(job.meter.reserve(ceiling.provider, ceiling.tokens, ceiling.cost))
        started, began = now(), time.monotonic()
        arrival: Future[Reply] = Future()

        def say(words: str) -> None:
            if not job.stop.is_set() and time.monotonic() < began + self._seconds:
                with suppress(Stopped):
                    job.stream(words)

        def complete() -> None:
            try:
                arrival.set_result(
                    model.complete(prompt, Speech(prompt.schema, say).feed if stream else None)
                )
            except Exception as error:  # noqa: BLE001 - raised again on the thread that waits
                arrival.set_exception(error)

        def settle() -> Reply:
            with held:
                arrived = wait([arrival], began + self._seconds - time.monotonic()).done
                reply = arrival.result() if arrived else Reply(fault="timeout")
                if ceiling and reply.fault == "timeout":
                    reply = reply.model_copy(update={"usage": _at_most(ceiling)})
                call = Call(
                    ask=ask,
                    model=name,
                    analyst=job.spec.analyst,
                    attempt=job.attempt,
                    started=started,
                    seconds=round(time.monotonic() - began, 3),
                    messages=prompt.messages,
                    temperature=prompt.temperature,
                    max_tokens=prompt.max_tokens,
                    reply=reply,
                )
                self._journal.add(call)
            return reply

        def settle_late() -> None:
            with suppress(Stopped, Problem):
                settle()

        if not ceiling:
            complete()
            return settle()
        # A blocked read cannot be interrupted, so the call gets a thread that can be left behind.
        Thread(target=complete, name="model-call", daemon=True).start()
        while not wait([arrival], STOP_POLL_SECONDS).done and time.monotonic() < began + self._seconds:
            if job.stop.is_set():
                # The provider bills the call anyway: keep its reservation, and archive what it brings.
                Thread(target=settle_late, name="late-reply", daemon=True).start()
                raise Stopped
        return settle()


def _at_most(ceiling: Ceiling) -> Usage:
    """A provider may finish and bill a call that we gave up on, and never says for how much."""
    sent = ceiling.tokens - ceiling.written
    return Usage(calls=1, prompt_tokens=sent, completion_tokens=ceiling.written, cost=ceiling.cost)


def _add(messages: Sequence[Message], text: str) -> tuple[Message, ...]:
    """End the prompt with this text. Some chat templates refuse two user turns in a row."""
    if messages and messages[-1].role == "user":
        return (*messages[:-1], Message(role="user", content=f"{messages[-1].content}\n\n{text}"))
    return (*messages, Message(role="user", content=text))


def _digest(model: str, prompt: Prompt) -> str:
    turns = [(message.role, message.content) for message in prompt.messages]
    request = [model, turns, prompt.schema, prompt.temperature, prompt.max_tokens]
    return hashlib.sha256(json.dumps(request).encode()).hexdigest()
