"""Runs commands in forked processes that kill themselves at a chosen write to the archive.

Forking spares each of them the import of litellm. A line of input is [arguments, home, point]; the answer
is the exit code. Point 2n kills the process before its n-th write, and 2n + 1 just after.
"""

import itertools
import json
import os
import signal
import sys
from pathlib import Path

from agents.models.gateway import load
from storage.archive.folder import FolderStore
from whiteboard.cli.main import cli


def kill_at(point):
    put, writes = FolderStore.put, itertools.count()

    def fatal_put(*args, **options):
        number = next(writes)
        if point == 2 * number:
            os.kill(os.getpid(), signal.SIGKILL)
        put(*args, **options)
        if point == 2 * number + 1:
            os.kill(os.getpid(), signal.SIGKILL)

    FolderStore.put = fatal_put


if __name__ == "__main__":
    import alembic.command  # noqa: F401

    import whiteboard.cli.follow
    import whiteboard.handlers  # noqa: F401

    load()
    for line in sys.stdin:
        arguments, home, point = json.loads(line)
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
            continue
        os.environ["WHITEBOARD_HOME"] = home
        sys.stdout = Path(f"{home}.out").open("w")  # noqa: SIM115
        kill_at(point)
        try:
            cli(arguments)
        except SystemExit as end:
            os._exit(end.code or 0)
