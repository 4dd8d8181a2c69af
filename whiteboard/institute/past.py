"""The read-only view of memories and mail that handlers are given."""

from collections.abc import Collection
from datetime import date

import sqlalchemy as sa

from agents.memory.records import INBOX, Memory, Remembered, Version
from agents.plan import OUTPUT
from storage.db import Database
from storage.market.records import Cutoff
from storage.tables import institute as tables
from storage.tables.sessions import sessions
from whiteboard.engine.archive import Archive
from whiteboard.institute import mail, versions

# On one session's subjects. Only a desk that never compacts comes near it, and then the oldest wait.
MOST_LETTERS = 500


class StoredPast:
    def __init__(self, db: Database, archive: Archive) -> None:
        self._db = db
        self._archive = archive

    def remembered(
        self, session_id: str, subjects: Collection[str], fictional: bool, cutoff: Cutoff
    ) -> dict[str, Remembered]:
        day = date.max if cutoff.present else cutoff.day
        wanted = (tables.mail.c.subject.in_(subjects), tables.mail.c.kind.in_((*INBOX, "response")))
        with self._db.read() as connection:
            if connection.scalar(sa.select(sessions.c.kind).where(sessions.c.id == session_id)) == "backtest":
                return {}
            # Letters first: if a compaction commits in between, they are read twice rather than never.
            letters = mail.read(connection, mail.unread(fictional, day), *wanted, limit=MOST_LETTERS)
            heads = versions.heads(connection, fictional, day)
        return {
            analyst: Remembered(
                memory=self.memory(heads[analyst]) if analyst in heads else Memory(),
                letters=tuple(letter for letter in letters if letter.analyst == analyst),
            )
            for analyst in sorted({*heads, *(letter.analyst for letter in letters)})
        }

    def memory(self, version: Version) -> Memory:
        return Memory.model_validate_json(self._archive.files(version.card, version.attempt)[version.file])

    def output(self, card_id: str) -> str | None:
        attempts = [attempt for attempt, name in self._archive.objects(card_id) if name == "files.json.gz"]
        return self._archive.files(card_id, max(attempts)).get(OUTPUT) if attempts else None


def showing_sample(connection: sa.Connection, sample: bool | None) -> bool:
    """Unless the operator chooses, lists are about the sample's companies only until there is real work."""
    if sample is not None:
        return sample
    real = (sa.exists().where(~table.c.fictional) for table in (tables.mail, tables.tickets))
    return not connection.scalar(sa.select(sa.or_(*real)))
