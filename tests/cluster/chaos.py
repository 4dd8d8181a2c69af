"""Three Celery workers on real Redis, PostgreSQL and SeaweedFS, each of which is broken in turn.

The test runs one round of faults. For a long run: python -m tests.cluster.chaos 5000
"""

import json
import os
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa
from redis import Redis as RedisClient

from agents.plan import OUTPUT
from storage.tables.sessions import cards, events
from tests.cluster.processes import Processes
from tests.cluster.toy import STEPS
from tests.engines import card, session
from tests.servers import Postgres, Redis, Seaweed, wait_for
from whiteboard.app import App
from whiteboard.engine.change import Ready
from whiteboard.settings import load

MIDDLE = [f"m{n}" for n in range(8)]
GRAPH = [card("root"), *(card(key, "root") for key in MIDDLE), card("end", " ".join(MIDDLE))]
CARDS_PER_ROUND = 1000


class Cluster:
    def __init__(self, app, processes, redis, postgres, seaweed):
        self.app, self.processes = app, processes
        self.redis, self.postgres, self.seaweed = redis, postgres, seaweed
        self.workers = [self.worker() for _ in range(3)]
        for worker in self.workers:
            worker.ready()

    def worker(self):
        return self.processes.start("worker", "--threads", 8, module="tests.cluster.toy")

    def rows(self, query):
        def read():
            with self.app.db.read() as connection:
                return connection.execute(query).all()

        return self.app.engine.ledger.patiently(read)()

    def count(self, *states):
        return self.rows(sa.select(sa.func.count()).where(cards.c.status.in_(states)))[0][0]

    def held_by(self, worker):
        """How many calls each of its cards has archived."""
        mine = sa.and_(cards.c.status == "running", cards.c.owner.contains(f" {worker.popen.pid} "))
        rows = self.rows(sa.select(cards.c.telemetry).where(mine))
        return [telemetry.get("usage", {}).get("calls", 0) for (telemetry,) in rows]

    def catch_a_worker(self):
        """Freeze one while it holds a card whose next attempt could pay for a call again."""

        def caught():
            for worker in self.workers:
                if any(self.held_by(worker)):
                    worker.send(signal.SIGSTOP)
                    if any(self.held_by(worker)):
                        return worker
                    worker.send(signal.SIGCONT)
            return None

        return wait_for(caught, what="a busy worker")

    def kill_a_worker(self):
        (worker := self.catch_a_worker()).kill()
        self.workers.remove(worker)
        self.workers.append(self.worker())

    def freeze_a_worker_past_its_lease(self):
        worker = self.catch_a_worker()
        wait_for(lambda: not self.held_by(worker), what="its cards to be taken from it")
        worker.send(signal.SIGCONT)

    def wipe_redis(self):
        with RedisClient.from_url(self.redis.url) as client:
            client.flushall()
        self.redis.stop()
        time.sleep(0.5)
        self.redis.start()

    def restart_postgres(self):
        # A worker that starts without its database exits, for its supervisor to start it again.
        for worker in self.workers:
            worker.ready()
        # An immediate shutdown, so that it starts by recovering from a crash.
        self.postgres.stop()
        time.sleep(0.5)
        self.postgres.start()

    def stop_the_object_store(self):
        self.seaweed.stop()
        time.sleep(0.5)
        self.seaweed.start()

    def repeat_messages(self):
        # Whatever their state: waiting, running and completed cards must all ignore it.
        latest = sa.select(cards.c.priority, cards.c.position, cards.c.id)
        found = self.rows(latest.order_by(cards.c.finished_at.desc()).limit(100))
        self.app.broker.announce([Ready(*row) for row in found] * 2)


FAULTS = (
    Cluster.repeat_messages,
    Cluster.kill_a_worker,
    Cluster.freeze_a_worker_past_its_lease,
    Cluster.wipe_redis,
    Cluster.restart_postgres,
    Cluster.stop_the_object_store,
)


@contextmanager
def cluster_in(folder, lease_seconds):
    with ExitStack() as stack:
        seaweed, redis, postgres = (stack.enter_context(server()) for server in (Seaweed, Redis, Postgres))
        variables = seaweed.variables | {
            "WHITEBOARD_HOME": str(folder / "home"),
            "WHITEBOARD_DATA": "sample",
            "WHITEBOARD_DATABASE_URL": postgres.new_database(),
            "WHITEBOARD_BROKER_URL": redis.url,
            "WHITEBOARD_ARCHIVE_URL": "s3://whiteboard/chaos",
            "WHITEBOARD_LEASE_SECONDS": str(lease_seconds),
            "TOY_BILL": str(folder / "bill"),
        }
        stack.enter_context(patch.dict(os.environ, variables))
        app = stack.enter_context(App(load()))
        yield Cluster(app, stack.enter_context(Processes(folder)), redis, postgres, seaweed)


def run(folder, total, lease_seconds):
    """Returns counts, once every promise has been asserted."""
    faults = FAULTS * max(1, total // CARDS_PER_ROUND)
    numbers, opened = range(total // len(GRAPH)), []
    with cluster_in(folder, lease_seconds) as cluster:
        engine, began = cluster.app.engine, time.monotonic()
        for turn, fault in enumerate(faults):
            # Work arrives in waves, so that every fault meets running cards.
            for _ in numbers[turn :: len(faults)]:
                opened.append(engine.ledger.patiently(engine.open)(session(*GRAPH)))
            wait_for(lambda: cluster.count("running") >= 4, 120, f"cards to run before {fault.__name__}")
            fault(cluster)
            assert [worker.popen.poll() for worker in cluster.workers] == [None] * 3
            print(f"{time.monotonic() - began:5.0f} s  {fault.__name__}", file=sys.stderr)
            wait_for(lambda: cluster.count("ready") < 24, 300, "the backlog to shrink")
        ended = [engine.wait(session_id) for session_id in opened]
        seconds = time.monotonic() - began
        assert Counter(each.status for each in ended) == {"completed": len(numbers)}
        assert [worker.ready().stop() for worker in cluster.workers] == [0, 0, 0]
        lines = [line for worker in cluster.processes.started for line in worker.events]
        assert [
            line for line in lines if line["logger"].startswith("whiteboard") and "exception" in line
        ] == []
        return {
            "sessions completed": len(ended),
            **_check_cards(cluster, total),
            **_check_bill(folder / "bill", total),
            "stale results refused": sum(line["event"] == "stale result refused" for line in lines),
            "faults": len(faults),
            "seconds": round(seconds),
        }


def _check_cards(cluster, total):
    archive = cluster.app.board.archive
    attempts = dict(cluster.rows(sa.select(cards.c.id, cards.c.attempt)))
    done = sa.select(events.c.card_id).where(events.c.type == "completed", events.c.card_id.is_not(None))
    assert len(attempts) == total
    assert Counter(card_id for (card_id,) in cluster.rows(done)) == dict.fromkeys(attempts, 1)

    def check(card_id, attempt):
        assert archive.manifest(card_id, attempt).status == "completed"
        output = json.loads(archive.read_files(card_id, attempt)[OUTPUT])
        assert (output["attempt"], output["steps"]) == (attempt, list(STEPS))
        # What its children read is the result that was accepted.
        assert output["parents"] == {parent: attempts[parent] for parent in output["parents"]}
        assert len(list(archive.calls(card_id))) >= len(STEPS)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, attempts, attempts.values()))
    return {
        "cards with one accepted result and a readable workspace": len(attempts),
        "cards that ran more than once": sum(attempt > 1 for attempt in attempts.values()),
    }


def _check_bill(path, total):
    paid, archived = defaultdict(list), defaultdict(list)
    for line in map(json.loads, path.read_text().splitlines()):
        (paid if line["what"] == "paid" else archived)[line["card"], line["step"]].append(line)
    assert len(paid) == total * len(STEPS)
    # An attempt may repeat a call that was still in flight when it began, but none that was archived.
    twice = [
        payment
        for call, payments in paid.items()
        for payment in payments
        if any(reply["at"] < payment["began"] for reply in archived[call])
    ]
    assert twice == []
    first, second = STEPS
    reused = sum(
        payments[-1]["began"] > paid[card_id, first][-1]["began"]
        for (card_id, step), payments in paid.items()
        if step == second
    )
    return {
        "calls needed": len(paid),
        "calls repeated because they were in flight": sum(map(len, paid.values())) - len(paid),
        "cards that reused an archived call to make their next": reused,
        "archived calls paid for twice": len(twice),
    }


if __name__ == "__main__":
    logs = Path(tempfile.mkdtemp(prefix="whiteboard-chaos-"))
    print(f"The workers' logs are in {logs}", file=sys.stderr)
    print(json.dumps(run(logs, int(sys.argv[1]), lease_seconds=6), indent=2))
