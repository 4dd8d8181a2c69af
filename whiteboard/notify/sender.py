"""Works through the outbox. Any number of processes may do so at once."""

import logging
from collections.abc import Mapping
from threading import Event

from storage.clock import Clock
from storage.db import Database
from storage.errors import Problem
from whiteboard.notify import outbox
from whiteboard.notify.channels import connect
from whiteboard.notify.records import Channel

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0


class Sender:
    def __init__(self, db: Database, channels: Mapping[str, Channel], clock: Clock) -> None:
        self._db = db
        self._channels = channels
        self._clock = clock
        self._send = {name: connect(name, channel) for name, channel in channels.items()}

    def drain(self, channel: str, stop: Event | None = None) -> None:
        """Send what is due, up to the first failure: the next would most likely fail too."""
        while not (stop and stop.is_set()):
            with self._db.write() as connection:
                outbox.route(connection, self._channels, self._clock())
                delivery = outbox.claim(connection, channel, self._clock())
            if delivery is None:
                return
            try:
                error = self._send[channel](delivery.message, delivery.created_at)
            except Exception as fault:  # noqa: BLE001 - a library's own message may hold the address
                error = type(fault).__name__
            with self._db.write() as connection:
                outbox.settle(connection, delivery, error, self._clock())
            if error:
                log.warning("notification %s did not reach %s: %s", delivery.message.id, channel, error)
                return

    def keep_draining(self, channel: str, stop: Event) -> None:
        """Each channel has a thread of its own for this, so that one that hangs holds up no other."""
        while not stop.is_set():
            try:
                self.drain(channel, stop)
            except Problem as problem:
                log.warning("the outbox could not be read: %s", problem)
            stop.wait(POLL_SECONDS)
