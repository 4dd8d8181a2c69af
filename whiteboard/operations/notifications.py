"""Sending from the outbox, and seeing what became of its messages."""

import secrets
from collections.abc import Callable
from datetime import datetime, time
from threading import Event, Thread

from storage.clock import SHANGHAI, now
from storage.errors import BadInput
from storage.text import Text
from whiteboard.app import App
from whiteboard.notify import messages, outbox
from whiteboard.notify.channels import TIMEOUT
from whiteboard.notify.records import Delivery, Message
from whiteboard.notify.sender import Sender

# The digest goes out at the first chance between these.
MORNING = (time(8), time(12))


def deliveries(app: App, limit: int = 50, offset: int = 0) -> list[Delivery]:
    """Newest first."""
    with app.db.read() as connection:
        return outbox.history(connection, limit, offset)


def send_due(app: App) -> None:
    """One pass, for a command that ends a session while no server runs."""
    sender = Sender(app.db, app.settings.notify, now)
    for channel in app.settings.notify:
        sender.drain(channel)


def send_test(app: App) -> list[Delivery]:
    if not app.settings.notify:
        raise BadInput(
            "还没有设置通知渠道。请在 config.toml 中添加 [notify.名称] 和它的 url。",
            "No channel is set. Add [notify.NAME] with a url to config.toml.",
        )
    title = Text(zh="Whiteboard 测试通知", en="A test from Whiteboard")[app.settings.lang]
    message = Message(id=f"test-{secrets.token_hex(5)}", event="test", title=title)
    with app.db.write() as connection:
        outbox.enqueue(connection, message, now())
    send_due(app)
    with app.db.read() as connection:
        return outbox.history(connection, len(app.settings.notify), message_id=message.id)


def retry(app: App) -> int:
    """Try at once whatever has met an error, and return how many that is."""
    with app.db.write() as connection:
        count = outbox.retry(connection, now())
    send_due(app)
    return count


def morning(app: App, at: datetime) -> None:
    """Queue the day's digest, once, and drop old messages."""
    with app.db.write() as connection:
        outbox.prune(connection, at)
        if app.settings.notify and MORNING[0] <= at.astimezone(SHANGHAI).time() < MORNING[1]:
            outbox.enqueue(connection, messages.digest(connection, at, app.settings.lang), at)


def start(app: App) -> Callable[[], None]:
    """Send in the background until the function returned is called."""
    sender, stopping = Sender(app.db, app.settings.notify, now), Event()
    threads = [
        Thread(target=sender.keep_draining, args=(channel, stopping), name="outbox", daemon=True)
        for channel in app.settings.notify
    ]
    for thread in threads:
        thread.start()

    def stop() -> None:
        stopping.set()
        for thread in threads:
            thread.join(TIMEOUT)

    return stop
