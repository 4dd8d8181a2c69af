"""There is no Docker engine in CI, so Compose reads the file, and its commands run here as processes."""

import configparser
import json
import os
import shlex
import shutil
import subprocess
import sys

import httpx
import pytest

from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from tests.cluster.processes import ROOT
from tests.runners import SECRET, TOKEN
from tests.servers import free_port, listening, program, wait_for
from whiteboard.settings import Settings, load

SECRETS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "S3_SECRET_KEY", "WHITEBOARD_TOKEN")
AGENT = "import json, sys; from tests.scripted import fill; "
AGENT += "print(json.dumps(fill(json.loads(sys.stdin.buffer.read().splitlines()[-1]))))"


@pytest.fixture
def compose(tmp_path):
    """Reads the compose file, with the example's .env filled in for the given names."""
    folder = shutil.copytree(ROOT / "deploy", tmp_path / "deploy", ignore=shutil.ignore_patterns(".env"))

    def read(*filled):
        text = (folder / "env.example").read_text()
        for name in filled:
            text = text.replace(f"\n{name}=\n", f"\n{name}={name.encode().hex()}\n")
        (folder / ".env").write_text(text)
        command = [program("docker-compose"), "config", "--format", "json"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return read


@pytest.mark.parametrize("missing", SECRETS)
def test_no_password_has_a_default(compose, missing):
    refused = compose(*(name for name in SECRETS if name != missing))
    assert refused.returncode
    assert missing in refused.stderr


def test_every_service_is_checked_and_only_the_web_is_published(compose):
    services = json.loads(compose(*SECRETS).stdout)["services"]
    assert all(service["healthcheck"]["test"] for service in services.values())
    published = [(name, port["host_ip"]) for name, it in services.items() for port in it.get("ports", [])]
    assert published == [("web", "127.0.0.1")]


def test_the_example_config_shows_the_defaults(home, monkeypatch):
    monkeypatch.delenv("WHITEBOARD_DATA")
    defaults = load()
    home.mkdir()
    shutil.copy(ROOT / "deploy/config.toml", home)
    assert load() == defaults


@pytest.mark.parametrize("path", sorted((ROOT / "deploy/systemd").iterdir()), ids=lambda path: path.name)
def test_each_unit_runs_a_command_and_those_that_drain_outwait_a_call(path, run):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(path)
    run(command := unit["Service"]["ExecStart"].split()[1], "--help")
    if command in ("worker", "runner"):
        assert unit["Service"].getint("TimeoutStopSec") > Settings.model_fields["call_seconds"].default


def test_the_compose_commands_run_a_session_with_a_remote_runner(
    compose, processes, broker_url, postgres_url, s3_url, seaweed, tmp_path
):
    services, port, far = json.loads(compose(*SECRETS).stdout)["services"], free_port(), free_port()
    given = services["web"]["environment"]
    processes.variables = {name: value for name, value in given.items() if name.startswith("WHITEBOARD_")} | {
        "WHITEBOARD_DATABASE_URL": postgres_url,
        "WHITEBOARD_BROKER_URL": broker_url,
        "WHITEBOARD_ARCHIVE_URL": s3_url,
        "WHITEBOARD_MODEL": "rules",
        "WHITEBOARD_MODELS__ANALYST": "runner/far",
        "WHITEBOARD_RUNNERS__FAR__URL": f"http://127.0.0.1:{far}",
        "WHITEBOARD_RUNNERS__FAR__TOKEN": TOKEN,
        "WHITEBOARD_CALLBACK_SECRET": SECRET,
        # So that only callbacks can bring the replies in.
        "WHITEBOARD_POLL_SECONDS": "3600",
    }

    def here(parts):
        moved = {"0.0.0.0": "127.0.0.1", "8000": str(port), "8333": str(seaweed.port)}
        for theirs, ours in moved.items():
            parts = [part.replace(theirs, ours) for part in parts]
        return parts

    names = ["web", "scheduler", *["worker"] * services["worker"]["deploy"]["replicas"]]
    started = [processes.start(*here(services[name]["command"])) for name in names]
    runner = processes.start(
        *("runner", "--port", far, "--command", shlex.join([sys.executable, "-c", AGENT])),
        *("--callback-url", f"http://127.0.0.1:{port}/api/callbacks"),
        WHITEBOARD_HOME=tmp_path / "far",
        WHITEBOARD_RUNNER_TOKEN=TOKEN,
    )
    runner.ready()
    wait_for(lambda: listening(port))
    headers = {"authorization": f"Bearer {given['WHITEBOARD_TOKEN']}"}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60) as web:
        asked = {"kind": "research", "subject": DEMO_CODE, "as_of": str(DEMO_AS_OF)}
        address = f"/api/sessions/{web.post('/api/sessions', json=asked).raise_for_status().json()['id']}"
        wait_for(lambda: web.get(address).json()["status"] != "running", 120)
        session = web.get(address).json()
        assert session["status"] == "completed"
        assert {card["telemetry"]["model"] for card in session["cards"] if card["kind"] == "analyst"} == {
            "runner/far"
        }
        assert "whiteboard_broker_up 1.0" in web.get("/metrics").text

    programs = {"whiteboard": [sys.executable, "-m", "whiteboard"], "python": [sys.executable]}
    for name in ("web", "worker"):
        _, first, *rest = here(services[name]["healthcheck"]["test"])
        subprocess.run([*programs[first], *rest], env=os.environ | processes.variables, cwd=ROOT, check=True)
    httpx.get(here(services["s3"]["healthcheck"]["test"])[-1]).raise_for_status()
    assert httpx.get(f"http://127.0.0.1:{seaweed.port}/whiteboard").status_code == 403
    assert [process.stop() for process in (*started, runner)] == [0] * 5


def test_the_health_check_fails_when_the_broker_is_down(run, monkeypatch):
    monkeypatch.setenv("WHITEBOARD_BROKER_URL", f"redis://:hunter2@127.0.0.1:{free_port()}/0")
    assert "hunter2" not in run("health", code=1).output
