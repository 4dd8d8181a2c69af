"""A desk with months of work stored, and the real `serve` process on it."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import takewhile
from pathlib import Path
from typing import Any

import httpx
import sqlalchemy as sa

from storage.tables import institute
from storage.tables.schedule import slots, topics
from storage.tables.sessions import cards, edges, sessions
from whiteboard.app import App
from whiteboard.institute.mail import date_readings
from whiteboard.operations import debate, memory, research
from whiteboard.settings import Settings

SESSIONS = 10_000
CARDS_EACH = 20
STORED = f"{SESSIONS:,} sessions and {SESSIONS * CARDS_EACH:,} cards"
TOKEN = "benchmark"
AS_OF = "2025-01-15"


def settings_in(home: Path) -> Settings:
    return Settings(
        home=home, data="sample", model="rules", database_url=None, broker_url=None, archive_url=None
    )


def fill(home: Path, count: int = SESSIONS) -> dict[str, str]:
    """Store sessions of 20 cards, with their edges, tickets, calls, mail, topics and ticks.

    The newest sessions really ran, and their ids are returned by kind. The others are copies of the research
    session's rows, a quarter of an hour apart, and have nothing in the archive.
    """
    with App(settings_in(home)) as app:
        stock = app.source().covered()[0].code
        opened = {
            "committee": research.committee(app, stock, AS_OF),
            "debate": debate.debate(app, stock, AS_OF),
            "research": research.research(app, stock, as_of=AS_OF),
        }
        for session_id in opened.values():
            app.engine.wait(session_id)
        opened["compaction"] = memory.compact(app) or ""
        app.engine.wait(opened["compaction"])
        with app.db.write() as connection:
            connection.exec_driver_sql("PRAGMA cache_size=-400000")
            _copy(connection, opened["research"], count - len(opened), count * CARDS_EACH)
    return opened


def _copy(connection: sa.Connection, original: str, count: int, all_cards: int) -> None:
    """In SQL, which is many times quicker than making each row here."""
    session = connection.execute(sessions.select().where(sessions.c.id == original)).mappings().one()
    dice, copies = random.Random(0), []
    for n in range(1, count + 1):
        code, at = f"{600000 + n % 2000}", session["created_at"] - timedelta(minutes=15 * n)
        status = dice.choices(["completed", "partial", "failed"], [94, 4, 2])[0]
        copy = {"id": f"s{dice.getrandbits(40):010x}", "code": code, "name": f"公司{code}", "status": status}
        copy |= {"title": f"公司{code} {code}", "result_card": f"{copy['id']}.report"}
        copies.append({**session, **copy, "created_at": at, "finished_at": at + timedelta(minutes=2)})
    connection.execute(sessions.insert(), copies)
    into = sa.select(sessions).where(sessions.c.created_at < copies[0]["finished_at"]).subquery()

    def repeat(table: sa.Table, ours: sa.ColumnElement[bool], **changed: sa.ColumnElement[Any]) -> None:
        columns = [changed.get(column.name, column) for column in table.c]
        rows = sa.select(*columns).select_from(into.join(table, ours))
        connection.execute(table.insert().from_select(list(table.c), rows))

    def moved(column: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
        return sa.func.replace(column, original, into.c.id, type_=sa.String)

    def of_original(column: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        return column.between(f"{original}.", f"{original}.zzzz")

    times = {"started_at": into.c.created_at, "finished_at": into.c.finished_at}
    ours = cards.c.session_id == original
    repeat(
        cards, ours, id=moved(cards.c.id), session_id=into.c.id, spawned_by=moved(cards.c.spawned_by), **times
    )
    # Further cards, as follow-ups would add, until there are enough.
    while connection.execute(sa.select(sa.func.count()).select_from(cards)).scalar_one() < all_cards:
        key = f".more-{dice.getrandbits(24):x}"
        repeat(cards, cards.c.id == f"{original}.ruling", id=into.c.id + key, session_id=into.c.id, **times)
    repeat(
        edges,
        of_original(edges.c.child_id),
        parent_id=moved(edges.c.parent_id),
        child_id=moved(edges.c.child_id),
    )
    for table in (institute.tickets, institute.mail):
        changed = {"card": moved(table.c.card), "subject": into.c.code, "created_at": into.c.created_at}
        repeat(table, of_original(table.c.card), id=table.c.id + into.c.id, **changed)
    repeat(institute.calls, sa.true(), id=institute.calls.c.id + into.c.id, created_at=into.c.created_at)
    # As on a desk that compacts every night: its calls are scored, and its mail has been read.
    day, calls, mail = sa.literal(session["as_of"]), institute.calls, institute.mail
    scored = sa.select(calls.c.id, day, day.label("exit"), sa.literal(0.02), sa.literal(0.01))
    connection.execute(institute.scores.insert().from_select(list(institute.scores.c), scored))
    version = connection.scalar(sa.select(institute.versions.c.id).limit(1))
    read = sa.select(mail.c.id, sa.literal(version)).where(
        mail.c.created_at < session["created_at"], ~mail.c.id.in_(sa.select(institute.intake.c.letter_id))
    )
    connection.execute(institute.intake.insert().from_select(list(institute.intake.c), read))
    date_readings(connection, sa.true())
    for table, rows in _schedule(copies).items():
        connection.execute(table.insert(), rows)


def _schedule(copies: Sequence[Mapping[str, object]]) -> dict[sa.Table, list[dict[str, object]]]:
    """Each session was a topic, which a tick promoted."""
    made: dict[sa.Table, list[dict[str, object]]] = {topics: [], slots: []}
    for copy in copies:
        topic, session, at = f"t{copy['id']}", copy["id"], copy["created_at"]
        pitch = {
            "text": copy["title"],
            "question": "",
            "code": copy["code"],
            "source": "lead",
            "priority": 40,
        }
        state = {"generation": 1, "status": "promoted", "note": "", "created_at": at, "expires_at": at}
        made[topics].append({"id": topic, "session": session, **pitch, **state})
        tick = {"job": "tick", "slot": at, "reason": "promoted", "detail": "", "at": at}
        made[slots].append({"topic": topic, "session": session, **tick})
    return made


@contextmanager
def serving(home: Path) -> Iterator[httpx.Client]:
    """`whiteboard serve` on this home, and a client that has its token."""
    ours = {"WHITEBOARD_HOME": str(home), "WHITEBOARD_TOKEN": TOKEN}
    env = {name: value for name, value in os.environ.items() if not name.startswith("WHITEBOARD_")} | ours
    flags = ["--port", "0", "--data", "sample", "--model", "rules", "--json"]
    command = [sys.executable, "-m", "whiteboard", "serve", *flags]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            url = json.loads(b"".join(takewhile(lambda line: line != b"}\n", process.stdout)) + b"}")["url"]
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
                yield client
        finally:
            process.terminate()
