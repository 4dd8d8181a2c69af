import gzip
import itertools
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from tests.scripted import MODEL, Scripted
from tests.servers import wait_for

RESEARCH = ["research", DEMO_CODE, "--as-of", str(DEMO_AS_OF), "--model", MODEL, "--json"]


@contextmanager
def driver(server):
    command = [sys.executable, "-m", "tests.crash.driver"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | server.env, **pipes) as process:

        def run(arguments, home, point=-1):
            print(json.dumps([arguments, str(home), point]), file=process.stdin, flush=True)
            code = int(process.stdout.readline())
            return None if code == -signal.SIGKILL else json.loads(Path(f"{home}.out").read_text())

        yield run


def archived_prompts(home):
    calls = (json.loads(gzip.decompress(path.read_bytes())) for path in home.glob("archive/**/*call*.gz"))
    return ["".join(message["content"] for message in call["messages"]) for call in calls]


def essence(session):
    return [(card["id"], card["status"], card["attempt"], card["depends_on"]) for card in session["cards"]]


def test_after_kill_9_at_any_write_only_calls_in_flight_are_repeated(tmp_path):
    # Every eleventh point alternates before and after, and meets each kind of write. Set 1 for all.
    step = int(os.environ.get("WHITEBOARD_TEST_CRASH_STEP", "11"))
    with Scripted() as server, driver(server) as run:
        for point in itertools.count(1, step):
            home = tmp_path / str(point)
            if run(RESEARCH, home, point):
                break
            paid = archived_prompts(home)
            if not run(["sessions", "--json"], home):
                run(["rebuild", "--json"], home)
            if not (listed := run(["sessions", "--json"], home)):
                assert not paid
                continue
            server.requests.clear()
            session = run(["resume", listed[0]["id"], "--json"], home)
            assert session["status"] == "completed", point
            assert not {request.prompt for request in server.requests} & set(paid), point
            assert session["usage"]["calls"] == len(archived_prompts(home)), point

            for path in home.glob("whiteboard.db*"):
                path.unlink()
            run(["rebuild", "--json"], home)
            rebuilt = run(["show", session["id"], "--json"], home)
            assert (essence(rebuilt), rebuilt["result"]) == (essence(session), session["result"]), point
            assert rebuilt["usage"] == session["usage"], point
    assert point > 60


def test_ctrl_c_leaves_at_once_and_resume_repeats_only_the_last_call(run, monkeypatch):
    release = Event()

    def reply(request):
        if request.kind == "ruling":
            release.wait(100)

    with Scripted(reply) as server:
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        process = subprocess.Popen([sys.executable, "-m", "whiteboard", *RESEARCH], stdout=subprocess.PIPE)
        wait_for(lambda: any(request.kind == "ruling" for request in server.requests), 120)
        process.send_signal(signal.SIGINT)
        session = json.loads(process.communicate(timeout=30)[0])
        assert (process.returncode, session["status"]) == (1, "running")

        release.set()
        server.requests.clear()
        # The session runs with its own settings, not with today's.
        monkeypatch.setenv("WHITEBOARD_MODEL", "rules")
        assert run("resume", session["id"], "--json")["status"] == "completed"
        assert [request.kind for request in server.requests] == ["ruling"]
