"""The Celery app. Its one task holds a card's id; everything else is in the database."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from celery import Celery
from celery.worker import WorkController, state
from kombu.exceptions import ChannelError, OperationalError
from redis import RedisError

from storage.errors import BadInput, Problem, Unavailable
from whiteboard.engine.change import Ready
from whiteboard.signals import on_stop

log = logging.getLogger(__name__)

TASK = "whiteboard.run_card"
QUEUE = "whiteboard"


class Broker:
    def __init__(self, url: str) -> None:
        if not url.startswith(("redis://", "rediss://")):
            raise BadInput(
                "消息代理地址应形如 redis://host:6379/0",
                "The broker URL should look like redis://host:6379/0",
            )
        self._celery: Celery[Any] = Celery("whiteboard", broker=url, set_as_current=False)
        self._celery.conf.update(
            task_default_queue=QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            # With early acknowledgement or prefetching, a busy worker hoards cards that others could run.
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_disable_prefetch=True,
            worker_enable_remote_control=False,
            worker_enable_prefetch_count_reduction=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={
                # Redis need not keep a copy of each message until it is done: leases mend a lost worker.
                "ack_emulation": False,
                "priority_steps": [0, 1, 2],
                "socket_connect_timeout": 3,
                "socket_timeout": 10,
            },
        )

    def announce(self, cards: Sequence[Ready]) -> None:
        try:
            with self._celery.producer_or_acquire() as producer:
                producer.connection.ensure_connection(max_retries=0)
                for card in cards:
                    self._celery.send_task(TASK, [card.card_id], priority=card.priority, producer=producer)
        except (OperationalError, RedisError) as error:
            log.warning(
                "the broker is down; the watchdog will announce %d cards later: %s", len(cards), error
            )

    def backlog(self) -> int:
        try:
            with self._celery.producer_or_acquire() as producer:
                producer.connection.ensure_connection(max_retries=0)
                channel: Any = producer.connection.default_channel
                return int(channel.queue_declare(QUEUE, passive=True).message_count)
        except ChannelError:
            # In Redis, an empty queue does not exist.
            return 0
        except (OperationalError, RedisError) as error:
            raise Unavailable(f"消息代理不可用：{error}", f"The broker is unavailable: {error}") from error

    def work(self, run_card: Callable[[str], None], threads: int, drain: Callable[[], None]) -> None:
        """Run cards until SIGTERM or Ctrl-C. Then call `drain`, and wait for the cards that are running."""

        def stop() -> None:
            drain()
            state.should_stop = 0  # type: ignore[assignment]  # The exit code; the stubs allow only None.

        @self._celery.task(name=TASK, shared=False)
        def run(card_id: str) -> None:
            run_card(card_id)

        # The pool's threads look tasks up in the default app.
        self._celery.set_default()
        # Not Celery's Worker, which takes over logging and signals and prints to standard output.
        worker = WorkController(
            app=self._celery,
            pool="threads",
            concurrency=threads,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            ready_callback=lambda _consumer: log.info("worker ready", extra={"threads": threads}),
        )
        on_stop(stop)
        worker.start()
        log.info("worker stopped")
        if worker.exitcode:
            raise Problem("worker 因错误而退出，详见日志。", "The worker stopped on an error; see the log.")
