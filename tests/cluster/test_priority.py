from contextlib import ExitStack
from threading import Semaphore

from agents.plan import Outcome
from tests.engines import card, session, toy_engine
from tests.servers import wait_for
from whiteboard.engine.dispatch import Threads
from whiteboard.engine.records import Priority


def test_manual_work_starts_on_a_full_worker_and_takes_the_slot_that_another_frees(database_url, tmp_path):
    answers, calling = Semaphore(0), []

    def handle(job):
        with job.meter.reserve("toy", 1, 0):
            calling.append(job.spec.key)
            assert answers.acquire(timeout=60)
        return Outcome("ok")

    def wanted():
        with second.ledger.db.read() as connection:
            return (
                connection.exec_driver_sql("SELECT id FROM cards WHERE provider = 'wanted toy'")
                .scalars()
                .all()
            )

    def scheduled(engine, name):
        return engine.open(session(*(card(f"{name}{n}") for n in range(25)), priority=Priority.SCHEDULED))

    with ExitStack() as stack:
        first, second = (
            stack.enter_context(
                toy_engine(database_url, tmp_path, handle, dispatcher=Threads(3), threads=3, provider_calls=1)
            )
            for _ in range(2)
        )
        stack.callback(answers.release, 100)
        first.threads.start(first.runner.run_card)
        scheduled(first, "a")
        wait_for(lambda: calling)
        second.serve()
        scheduled(second, "b")
        wait_for(lambda: second.runner.crowded)

        manual = second.open(session(card("manual")))
        wait_for(lambda: f"{manual}.manual" in wanted())
        answers.release()
        wait_for(lambda: len(calling) == 2)
        assert calling[1] == "manual"
