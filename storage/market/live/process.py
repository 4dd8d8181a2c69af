"""The parent's side of the child process: one call at a time, each under a hard deadline."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from threading import Event, Lock, Timer

from storage.errors import Unavailable
from storage.market.live.table import Row

# Importing akshare and pandas from a cold disk.
START_SECONDS = 15.0
# The child holds well over 100 MB, so a server does not keep it between sessions.
IDLE_SECONDS = 30.0
REPLY_BYTES = 64 << 20
SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|^WHITEBOARD_.*_URL$", re.IGNORECASE)


class CallFailed(Unavailable):
    """`network` says that the host is at fault. Otherwise it may only have had no such data."""

    def __init__(self, zh: str, en: str, *, network: bool = False) -> None:
        super().__init__(zh, en)
        self.network = network


class Child:
    def __init__(self) -> None:
        self._turn = Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._idle: Timer | None = None

    def call(
        self, function: str, args: Mapping[str, str], columns: Sequence[str], seconds: float
    ) -> list[Row]:
        with self._turn:
            if self._idle:
                self._idle.cancel()
            if self._process is None or self._process.poll() is not None:
                self._stop()
                self._process = _start()
                seconds += START_SECONDS
            asked = {"function": function, "args": dict(args), "columns": columns, "seconds": seconds}
            reply = json.loads(self._exchange(self._process, json.dumps(asked), seconds))
            self._idle = _timer(IDLE_SECONDS, self.close)
        if "error" in reply:
            raise CallFailed(reply["error"], reply["error"], network=reply["network"])
        rows: list[Row] = reply["rows"]
        return rows

    def close(self) -> None:
        with self._turn:
            self._stop()

    def _exchange(self, process: "subprocess.Popen[bytes]", asked: str, seconds: float) -> bytes:
        assert process.stdin and process.stdout
        late = Event()

        def expire() -> None:
            late.set()
            process.kill()

        deadline = _timer(seconds, expire)
        line = b""
        try:
            with suppress(OSError):
                process.stdin.write(asked.encode() + b"\n")
                process.stdin.flush()
                line = process.stdout.readline(REPLY_BYTES)
        finally:
            deadline.cancel()
            # An unread answer would be taken for the next call's.
            if not line.endswith(b"\n"):
                self._stop()
        if line.endswith(b"\n"):
            return line
        if late.is_set():
            raise CallFailed(f"{seconds:.0f} 秒内没有应答", f"no answer in {seconds:.0f} s", network=True)
        code = process.returncode
        raise CallFailed(f"akshare 进程意外退出（{code}）", f"the akshare process died ({code})")

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            # Leaving the block closes the pipes and reaps the process.
            with suppress(OSError), process:
                process.kill()


def _start() -> "subprocess.Popen[bytes]":
    environment = {name: value for name, value in os.environ.items() if not SECRET.search(name)}
    return subprocess.Popen(
        # -P keeps the working folder off the import path.
        [sys.executable, "-P", "-m", "storage.market.live.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**environment, "TQDM_DISABLE": "1", "OPENBLAS_NUM_THREADS": "1"},
    )


def _timer(seconds: float, action: Callable[[], None]) -> Timer:
    timer = Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
