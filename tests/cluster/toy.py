"""`whiteboard` with toy cards, whose calls go through the real caller, journal and budget.

Each payment and each archived reply is also written to a bill that no fault in the cluster can touch.
"""

import json
import os
import signal
import time
from dataclasses import replace
from pathlib import Path

from agents.models.ask import Models
from agents.models.caller import Caller
from agents.models.protocol import Ceiling, Message, Reply, Request
from agents.plan import OUTPUT, Outcome, Usage
from storage.frozen import Frozen
from whiteboard.app import App
from whiteboard.cli.main import main

STEPS = ("first", "second")


class Echo(Frozen):
    step: str


class Till:
    """The model and the call log of one attempt."""

    def __init__(self, job):
        self.job = job
        self.began = time.time()
        self.earlier = job.calls.earlier

    def write(self, what, step):
        line = {"what": what, "card": self.job.card_id, "step": step, "at": time.time(), "began": self.began}
        with Path(os.environ["TOY_BILL"]).open("a") as bill:
            bill.write(json.dumps(line) + "\n")

    def ceiling(self, prompt):
        return Ceiling("toy", 100, 0.0)

    def complete(self, prompt, on_text):
        self.write("paid", step := prompt.messages[0].content.split()[0])
        time.sleep(self.job.spec.params.get("seconds", 0.1))
        return Reply(text=Echo(step=step).model_dump_json(), usage=Usage(calls=1, prompt_tokens=10))

    def append(self, call):
        self.job.calls.append(call)
        self.write("archived", json.loads(json.loads(call)["reply"]["text"])["step"])


def handle(job):
    if job.spec.params.get("deadly"):
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGKILL)
    till = Till(job)
    caller = Caller(replace(job, calls=till), lambda _name: till, 600, ())
    requests = [Request("", [Message(role="user", content=step)], Echo, None) for step in STEPS]
    output = {
        "steps": [caller.ask("toy", request).value.step for request in requests],
        "attempt": job.attempt,
        "parents": {parent.id: json.loads(parent.read(OUTPUT))["attempt"] for parent in job.parents.values()},
    }
    return Outcome("ok", {OUTPUT: json.dumps(output)})


if __name__ == "__main__":
    App.handler = lambda _app, _kind: handle
    Models.warm = lambda _models: None
    main()
