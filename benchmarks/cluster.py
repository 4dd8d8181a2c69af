"""The engine through Celery, Redis and PostgreSQL, against DBOS queues on the same PostgreSQL server.

Each has one process that runs steps, and both commit with PostgreSQL's default, synced, durability.
Ours also writes its archive, to a folder. DBOS is timed at two polling intervals and the better is kept.
"""

import multiprocessing
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from multiprocessing.synchronize import Semaphore
from threading import Event

from benchmarks.engine import pause, plan_of
from benchmarks.graphs import Graph, chain, fan_out
from benchmarks.table import Row, median_seconds
from tests.engines import toy_engine
from tests.servers import Postgres, Redis
from whiteboard.engine.change import Ready
from whiteboard.worker import Broker

LENGTH, WIDTH, REPEATS = 200, 500, 3
SPAWN = multiprocessing.get_context("spawn")


@contextmanager
def running(target: Callable[..., None], *arguments: object) -> Iterator[None]:
    (process := SPAWN.Process(target=target, args=arguments)).start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def work(database_url: str, archive: str, broker_url: str) -> None:
    broker = Broker(broker_url)
    with toy_engine(database_url, archive, pause, dispatcher=broker) as engine:
        engine.serve()
        broker.work(engine.runner.run_card, 64, lambda: None)


def ours(database_url: str, broker_url: str) -> list[float]:
    with (
        tempfile.TemporaryDirectory() as archive,
        toy_engine(database_url, archive, dispatcher=Broker(broker_url)) as engine,
        running(work, database_url, archive, broker_url),
    ):

        def run(graph: Graph) -> None:
            assert engine.wait(engine.open(plan_of(graph))).status == "completed"

        run(fan_out(20))
        return [median_seconds(partial(run, graph), REPEATS) for graph in (chain(LENGTH), fan_out(WIDTH))]


def acknowledge(broker_url: str, done: Semaphore) -> None:
    Broker(broker_url).work(lambda _card_id: done.release(), 64, lambda: None)


def celery_alone(broker_url: str) -> float:
    broker, done = Broker(broker_url), SPAWN.Semaphore(0)

    def run() -> None:
        broker.announce([Ready(0, 0, "none")] * WIDTH)
        for _ in range(WIDTH):
            done.acquire()

    with running(acknowledge, broker_url, done):
        run()
        return median_seconds(run, REPEATS)


def dbos(database_url: str) -> list[float]:
    from dbos import DBOS

    DBOS(config={"name": "peer", "system_database_url": database_url, "log_level": "ERROR"})
    ended = Event()

    # A step enqueues the next itself, which is faster than a driver that waits for each result.
    @DBOS.workflow()
    def link(queue: str, left: int) -> None:
        if left:
            queues[queue].enqueue(link, queue, left - 1)
        else:
            ended.set()

    @DBOS.workflow()
    def leaf() -> None:
        return None

    def run_chain(queue: str) -> None:
        ended.clear()
        queues[queue].enqueue(link, queue, LENGTH - 1)
        ended.wait()

    def run_fan_out(queue: str) -> None:
        for handle in [queues[queue].enqueue(leaf) for _ in range(WIDTH)]:
            handle.get_result(polling_interval_sec=0.01)

    DBOS.launch()
    queues, times = {}, []
    try:
        for interval in (0.01, 0.001):
            name = f"every-{interval}"
            queues[name] = DBOS.register_queue(name, polling_interval_sec=interval)
            queues[name].enqueue(leaf).get_result()
            times.append([median_seconds(partial(run, name), REPEATS) for run in (run_chain, run_fan_out)])
            DBOS.delete_queue(name)
    finally:
        DBOS.destroy()
    return [min(each) for each in zip(*times, strict=True)]


def measure() -> list[Row]:
    if not (shutil.which("redis-server") and shutil.which("postgres")):
        return [Row("Celery against DBOS", "not run: redis-server and postgres are not on PATH")]
    with Postgres() as postgres, Redis() as redis:
        mine, theirs = ours(postgres.new_database(), redis.url), dbos(postgres.new_database())
        floor = celery_alone(redis.url)
    rows = [
        Row(
            f"{name} empty cards, Celery and PostgreSQL",
            f"{own:.2f} s, {peer / own:.2f} times as fast as DBOS {version('dbos')} queues ({peer:.2f} s)",
            "twice as fast",
            peer >= 2 * own,
        )
        for name, own, peer in zip((f"Chain of {LENGTH}", f"Fan-out of {WIDTH}"), mine, theirs, strict=True)
    ]
    return [*rows, Row(f"{WIDTH} empty tasks through Celery alone, with no database", f"{floor:.2f} s")]
