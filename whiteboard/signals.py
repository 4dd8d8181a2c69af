"""How a long-running process is told to stop."""

import signal
import time
from collections.abc import Callable

_STOPPING = (signal.SIGTERM, signal.SIGINT)


def on_stop(stop: Callable[[], None]) -> None:
    """Call `stop` at SIGTERM or Ctrl-C. A second signal ends the process at once."""

    def handle(_signal: int, _frame: object) -> None:
        for number in _STOPPING:
            signal.signal(number, signal.SIG_DFL)
        stop()

    for number in _STOPPING:
        signal.signal(number, handle)


def until_signalled() -> Callable[[], None]:
    """A function that waits for a signal sent from now on.

    A KeyboardInterrupt would do harm if it came during start-up, and an Event's lock cannot be taken
    in a handler.
    """
    heard: list[bool] = []
    on_stop(lambda: heard.append(True))

    def wait() -> None:
        while not heard:
            time.sleep(0.1)

    return wait
