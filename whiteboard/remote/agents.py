"""What answers a runner's jobs: a litellm model, or a program. The runner's operator chooses, never a job."""

import json
import logging
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event
from typing import IO

from pydantic import JsonValue

from agents.models.backoff import WAITS, Backoff
from agents.models.gateway import Gateway, load, route
from agents.models.protocol import Reply
from agents.plan import Usage
from storage.errors import BadInput
from whiteboard.remote.protocol import Order

log = logging.getLogger(__name__)

# The event is set when the job is called off or out of time.
Agent = Callable[[Order, Event], Reply]

MOST_OUTPUT = 4 << 20


def model_agent(name: str, options: Mapping[str, JsonValue], call_seconds: float) -> Agent:
    gateway = Gateway(route(name, options), call_seconds)
    gateway.check()
    load()

    def answer(order: Order, stop: Event) -> Reply:
        backoff, usage = Backoff(WAITS), Usage()
        while True:
            reply = gateway.complete(order.prompt, None)
            usage += reply.usage
            if (seconds := backoff.after(reply)) is None or stop.wait(seconds):
                return reply.model_copy(update={"usage": usage})

    return answer


def command_agent(command: str) -> Agent:
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise BadInput(f"无法解析 --command：{error}", f"Cannot read --command: {error}") from None
    if not arguments or not shutil.which(arguments[0]):
        name = arguments[0] if arguments else ""
        raise BadInput(f"找不到可运行的程序 {name!r}。", f"There is no program {name!r} to run.")
    # An agent can be talked into printing its environment.
    environment = {
        name: value for name, value in os.environ.items() if not name.upper().startswith("WHITEBOARD_")
    }

    def answer(order: Order, stop: Event) -> Reply:
        # Files rather than pipes: nothing blocks on a program that does not read, or leaves a child behind.
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as errors,
        ):
            given.write(_as_text(order).encode())
            given.seek(0)
            process = subprocess.Popen(
                arguments, stdin=given, stdout=out, stderr=errors, env=environment, start_new_session=True
            )
            try:
                while process.poll() is None and max(_size(out), _size(errors)) <= MOST_OUTPUT:
                    if stop.wait(0.02):
                        return Reply(fault="timeout")
            finally:
                _end(process)
            if max(_size(out), _size(errors)) > MOST_OUTPUT:
                return Reply(fault="agent", error=f"it wrote more than {MOST_OUTPUT >> 20} MB")
            if process.returncode:
                errors.seek(max(0, _size(errors) - 2000))
                # Logged and not sent: it may quote this machine's keys.
                log.warning("the command failed: %s", errors.read().decode(errors="replace"))
                return Reply(fault="agent", error=f"exit code {process.returncode}")
            out.seek(0)
            return Reply(text=out.read().decode(errors="replace"), finish="stop")

    return answer


def _as_text(order: Order) -> str:
    turns = [
        f"Your earlier reply:\n{message.content}" if message.role == "assistant" else message.content
        for message in order.messages
    ]
    return "\n\n".join([*turns, f"JSON Schema:\n{json.dumps(order.reply_schema, ensure_ascii=False)}\n"])


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _end(process: subprocess.Popen[bytes]) -> None:
    """Stop the program and whatever it started."""
    if os.name == "posix":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
