"""Whiteboard's own commands as processes, each stopped by its id at the end of the test."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.servers import wait_for

ROOT = Path(__file__).parents[2]


class Process:
    def __init__(self, arguments, environment, log, module):
        self.log = log
        with log.open("wb") as file:
            self.popen = subprocess.Popen(
                [sys.executable, "-m", module, *map(str, arguments)],
                env=environment,
                cwd=ROOT,
                stdout=file,
                stderr=file,
            )

    @property
    def alive(self):
        return self.popen.poll() is None

    @property
    def events(self):
        """Its log. Every whole line must be JSON."""
        return [json.loads(line) for line in self.log.read_bytes().split(b"\n")[:-1]]

    def ready(self):
        def said_so():
            assert self.alive, f"exit code {self.popen.returncode}: {self.log.read_text()[-3000:]}"
            return b' ready"' in self.log.read_bytes()

        wait_for(said_so, 120, self.log.name)
        return self

    def send(self, number):
        self.popen.send_signal(number)

    def stop(self):
        self.send(signal.SIGTERM)
        return self.popen.wait(60)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Processes:
    def __init__(self, folder, **variables):
        self.folder = folder
        self.variables = variables
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            process.kill()

    def start(self, *arguments, module="whiteboard", **variables):
        environment = {name: str(value) for name, value in (os.environ | self.variables | variables).items()}
        log = self.folder / f"{arguments[0]}-{len(self.started)}.log"
        self.started.append(Process(arguments, environment, log, module))
        return self.started[-1]
