"""Private Redis, PostgreSQL and SeaweedFS servers on loopback, started from the programs on PATH."""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest

__all__ = ["broker_url", "database_url", "postgres", "postgres_url", "redis", "s3_url", "seaweed"]


def wait_for(condition, seconds=60, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port():
    """A port below the ephemeral range. SeaweedFS also binds each of its ports plus 10000."""
    while True:
        port = random.SystemRandom().randrange(10000, 20000)
        if not listening(port) and not listening(port + 10000):
            return port


def program(name):
    if path := shutil.which(name):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not on PATH")
    pytest.skip(f"{name} is not on PATH")


class Server:
    """A server that a test may kill and start again on the same port and data."""

    user = None

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="whiteboard-server-"))
        self.port = free_port()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        command = [str(part) for part in self.command()]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self.folder, user=self.user, env=self.environment()
            )
        wait_for(self.ready, what=command[0])

    def environment(self):
        return os.environ

    def ready(self):
        return listening(self.port)

    def stop(self):
        self.process.kill()
        self.process.wait()


class Redis(Server):
    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"


class Postgres(Server):
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None

    def command(self):
        data = self.folder / "data"
        if not data.exists():
            if self.user:
                shutil.chown(self.folder, self.user)
            initdb = [program("initdb"), "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8"]
            initdb += ["--no-locale", "--no-sync"]
            subprocess.run(initdb, user=self.user, cwd=self.folder, check=True, capture_output=True)
        return [program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", self.folder]

    def connect(self):
        import psycopg

        return psycopg.connect(host="127.0.0.1", port=self.port, user="postgres", autocommit=True)

    def ready(self):
        import psycopg

        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql+psycopg://postgres@127.0.0.1:{self.port}/{name}"


class Seaweed(Server):
    def __init__(self):
        super().__init__()
        self.ports = {name: free_port() for name in ("master", "volume", "filer")}
        self.variables = {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
        }

    def environment(self):
        return {**os.environ, **self.variables}

    def command(self):
        return [
            *(program("weed"), "server", f"-dir={self.folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *(f"-{name}.port={port}" for name, port in self.ports.items()),
            *("-s3", f"-s3.port={self.port}", "-s3.port.iceberg=0", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.preStopSeconds=0"),
        ]


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def seaweed():
    with Seaweed() as server:
        yield server


@pytest.fixture
def broker_url(redis):
    from redis import Redis as Client

    with Client.from_url(redis.url) as client:
        client.flushall()
    return redis.url


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture
def s3_url(seaweed, monkeypatch):
    for name, value in seaweed.variables.items():
        monkeypatch.setenv(name, value)
    return f"s3://whiteboard/{uuid.uuid4().hex}"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.db'}"
    return request.getfixturevalue("postgres_url")
