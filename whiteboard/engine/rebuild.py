"""Restores a session's rows from the archive alone, by repeating its log through the same transitions."""

from collections.abc import Mapping
from typing import Literal

import sqlalchemy as sa

from agents.plan import Refusal
from storage.archive.store import Damaged
from storage.db import insert_new
from storage.frozen import Frozen
from storage.tables.sessions import cards, edges, events, sessions
from storage.text import Lang
from whiteboard.engine import ids, transitions
from whiteboard.engine.archive import Archive, CardManifest, Entry
from whiteboard.engine.change import Change, Writer
from whiteboard.engine.lease import known_dead
from whiteboard.engine.ledger import Ledger
from whiteboard.engine.sessions import first_row


class Rebuilt(Frozen):
    id: str
    # "kept": the archive is damaged, so the database's copy was left alone. "busy": it is running now.
    outcome: Literal["rebuilt", "kept", "busy", "lost"]
    damage: tuple[str, ...] = ()


class Remains:
    """Everything the archive holds of a session, read before the transaction begins."""

    def __init__(self, archive: Archive, session_id: str, lang: Lang) -> None:
        self.session = archive.latest_session(session_id)
        self.numbers = archive.entry_numbers(session_id)
        self.entries: list[Entry] = []
        self.manifests: dict[str, dict[int, CardManifest]] = {}
        self.last_attempt: dict[str, int] = {}
        self.damage: list[str] = []
        for number in self.numbers:
            try:
                self.entries.append(archive.entry(session_id, number))
            except Damaged:
                # A power cut can empty an entry. Its attempt is adopted like any other without one.
                continue
        accepted = {entry.accepted for entry in self.entries if entry.accepted}
        for card_id in archive.card_ids(session_id):
            for attempt, name in archive.objects(card_id):
                self.last_attempt[card_id] = attempt
                if name == "manifest.json":
                    accepted.add((card_id, attempt))
        for card_id, attempt in sorted(accepted):
            try:
                manifest = archive.manifest(card_id, attempt)
                if manifest.telemetry.files:
                    archive.read_files(card_id, attempt)
                self.manifests.setdefault(card_id, {})[attempt] = manifest
            except Damaged as error:
                self.damage.append(error.text[lang])


def rebuild(ledger: Ledger, session_id: str, lang: Lang) -> Rebuilt:
    with ledger.db.read() as connection:
        before = connection.scalar(sa.select(sessions.c.last_event).where(sessions.c.id == session_id))
    try:
        remains = Remains(ledger.archive, session_id, lang)
    except Damaged as error:
        return Rebuilt(
            id=session_id, outcome="lost" if before is None else "kept", damage=(error.text[lang],)
        )
    if remains.damage and before is not None:
        return Rebuilt(id=session_id, outcome="kept", damage=tuple(remains.damage))

    row = first_row(remains.session)
    with ledger.db.write() as connection:
        insert_new(connection, sessions, row)
        change = Change(connection, session_id, remains.session.created_at, replay=True)
        ours = cards.c.session_id == session_id
        leases = sa.select(cards.c.owner).where(
            ours, cards.c.status == "running", cards.c.due_at > ledger.clock()
        )
        moved = change.session["last_event"] != (before or 0)
        if moved or not all(known_dead(owner) for owner in connection.scalars(leases)):
            return Rebuilt(id=session_id, outcome="busy")
        connection.execute(sa.delete(events).where(events.c.session_id == session_id))
        # By name rather than by cascade: a damaged database may hold edges whose cards are gone.
        connection.execute(
            sa.delete(edges).where(edges.c.child_id.between(f"{session_id}.", f"{session_id}.zzzz"))
        )
        connection.execute(sa.delete(cards).where(ours))
        # Later entries are named by event number, and must follow those that exist.
        change.set(**row | {"last_event": max([before or 0, *remains.numbers])})
        Replay(change, remains, ledger.writers).run()
        # Restoring must not start spending: an unfinished session waits for `resume`.
        change.set(paused=change.session["status"] == "running")
        change.save()
    return Rebuilt(id=session_id, outcome="rebuilt", damage=tuple(remains.damage))


class Replay:
    def __init__(self, change: Change, remains: Remains, writers: Mapping[str, Writer]) -> None:
        self._change = change
        self._remains = remains
        self._writers = writers
        self._logged = {entry.accepted: entry.refused for entry in remains.entries if entry.accepted}

    def run(self) -> None:
        change = self._change
        transitions.add(change, self._remains.session.session.plan.cards, added=False)
        for entry in self._remains.entries:
            if entry.accepted:
                self._accept(*entry.accepted, entry.refused)
            elif entry.cancelled:
                self._cancel(entry)
            elif entry.added:
                self._adopt()
                change.at = entry.at
                if all(self._card(ids.card_id(change.session_id, key)) for key in _parents(entry)):
                    transitions.add(change, entry.added, added=True)
        self._adopt()
        # New attempts must not overwrite the calls of those that never finished.
        for card_id, attempt in self._remains.last_attempt.items():
            behind = sa.and_(cards.c.id == card_id, cards.c.attempt < attempt, cards.c.status != "completed")
            change.connection.execute(sa.update(cards).where(behind).values(attempt=attempt))

    def _accept(self, card_id: str, attempt: int, refused: Mapping[str, Refusal]) -> None:
        manifest = self._remains.manifests.get(card_id, {}).get(attempt)
        if manifest is None:
            return
        card = self._card(card_id)
        if card is None or card.status == "waiting":
            self._adopt()
            card = self._card(card_id)
        if card is None or card.status == "waiting":
            # A parent's workspace is damaged. This card will run again, reusing its calls.
            return
        if card.status != "ready":
            # Retries are not logged: a later result for a finished card says there was one.
            transitions.reopen(self._change, [card_id])
        self._finish(manifest, refused)

    def _cancel(self, entry: Entry) -> None:
        change = self._change
        self._adopt(but=entry.cancelled)
        change.at = entry.at
        found = {card_id: card for card_id in entry.cancelled if (card := self._card(card_id))}
        if retried := [card_id for card_id, card in found.items() if card.status in ("failed", "cancelled")]:
            transitions.reopen(change, retried)
        for card_id, (_, before) in transitions.cancel(change, found).items():
            attempt, telemetry = entry.cancelled[card_id]
            transitions.charge(change, before.model_dump(), telemetry.usage)
            restore = sa.update(cards).where(cards.c.id == card_id)
            change.connection.execute(restore.values(attempt=attempt, telemetry=telemetry))

    def _adopt(self, but: Mapping[str, object] | None = None) -> None:
        """Accept finished attempts that have no entry, as when the process died just before writing it."""
        unlogged = [
            manifest
            for card_id, manifests in self._remains.manifests.items()
            for attempt, manifest in manifests.items()
            if (card_id, attempt) not in self._logged and card_id not in (but or {})
            if attempt == self._remains.last_attempt.get(card_id)
        ]
        for manifest in sorted(unlogged, key=lambda manifest: manifest.finished_at):
            card = self._card(manifest.card_id)
            if card and card.status == "ready" and card.attempt < manifest.attempt:
                self._finish(manifest, None)

    def _finish(self, manifest: CardManifest, refused: Mapping[str, Refusal] | None) -> None:
        self._change.at = manifest.finished_at
        transitions.force_claim(self._change, manifest.card_id, manifest.attempt, manifest.started_at)
        transitions.finish(self._change, manifest, self._writers, refused)

    def _card(self, card_id: str) -> transitions.Card | None:
        return self._change.connection.execute(_CARD, {"card": card_id}).first()


_CARD = sa.select(cards.c.status, cards.c.attempt).where(
    cards.c.id == sa.bindparam("card"), ~cards.c.superseded
)


def _parents(entry: Entry) -> set[str]:
    parents = {key for spec in entry.added for key in (*spec.needs, *spec.after)}
    return parents - {spec.key for spec in entry.added}
