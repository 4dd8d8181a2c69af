"""What the engine keeps in the object store: enough to rebuild every session.

sessions/ID/session.json                 the plan and the session's own settings
sessions/ID/cards/KEY/0001-call-001.json.gz   a model call of attempt 1, written as it arrives
sessions/ID/cards/KEY/0001-files.json.gz      its files, and then
sessions/ID/cards/KEY/0001-manifest.json      how it ended, both written before the card commits
sessions/ID/log/00000042.json            what the database accepted, in order, written afterwards
"""

import zlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Literal, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from agents.plan import CardSpec, Record, Refusal
from storage.archive.store import Damaged, Store
from storage.errors import Problem
from storage.frozen import Frozen
from whiteboard.engine import ids
from whiteboard.engine.records import NewSession, Telemetry

FORMAT = 1
# zlib's name for the gzip container, whose checksum reveals damage.
GZIP = 31


class Versioned(Frozen):
    format: int = FORMAT


class SessionManifest(Versioned):
    id: str
    created_at: datetime
    revision: int = 0
    session: NewSession


class CardManifest(Versioned):
    card_id: str
    attempt: int
    status: Literal["completed", "failed"]
    telemetry: Telemetry
    cards: tuple[CardSpec, ...] = ()
    records: tuple[Record, ...] = ()
    started_at: datetime | None
    finished_at: datetime


class Entry(Versioned):
    """One accepted change: an attempt's result, cards that an operator added, or ones cancelled."""

    at: datetime
    accepted: tuple[str, int] | None = None
    refused: dict[str, Refusal] = {}
    added: tuple[CardSpec, ...] = ()
    cancelled: dict[str, tuple[int, Telemetry]] = {}


V = TypeVar("V", bound=Versioned)


class Archive:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Neither changes once written, and every child of a card reads the same files.
        self.files = lru_cache(maxsize=256)(self.read_files)
        self.session = lru_cache(maxsize=128)(self._session)

    def session_ids(self) -> list[str]:
        # A folder store keeps the empty folder of a session that never opened.
        return [name for name in self._store.names("sessions") if self._store.names(f"sessions/{name}")]

    def put_session(self, manifest: SessionManifest) -> None:
        self._store.put(f"sessions/{manifest.id}/session.json", to_json(manifest))

    def drop_session(self, session_id: str) -> None:
        """Take back the manifest of a session that never opened."""
        self._store.delete(f"sessions/{session_id}/session.json")

    def _session(self, session_id: str, _revision: int) -> SessionManifest:
        return self.latest_session(session_id)

    def latest_session(self, session_id: str) -> SessionManifest:
        return self._read(SessionManifest, f"sessions/{session_id}/session.json")

    def put_call(self, card_id: str, attempt: int, number: int, call: str) -> None:
        self._store.put(_key(card_id, attempt, f"call-{number:03}.json.gz"), _zip(call.encode()))

    def calls(self, card_id: str) -> Iterator[tuple[int, str]]:
        """Each call's attempt and JSON, oldest first."""
        for attempt, name in self.objects(card_id):
            if name.startswith("call-"):
                try:
                    yield attempt, self._unzip(_key(card_id, attempt, name)).decode()
                except Damaged:
                    # One lost call is asked for again; it must not cost the card its others.
                    continue

    def put_workspace(self, manifest: CardManifest, files: Mapping[str, str]) -> None:
        card_id, attempt = manifest.card_id, manifest.attempt
        if files:
            self._store.put(_key(card_id, attempt, "files.json.gz"), _zip(to_json(files)))
        self._store.put(_key(card_id, attempt, "manifest.json"), to_json(manifest))

    def manifest(self, card_id: str, attempt: int) -> CardManifest:
        return self._read(CardManifest, _key(card_id, attempt, "manifest.json"))

    def read_files(self, card_id: str, attempt: int) -> Mapping[str, str]:
        files: dict[str, str] = from_json(self._unzip(_key(card_id, attempt, "files.json.gz")))
        return files

    def card_ids(self, session_id: str) -> list[str]:
        return [ids.card_id(session_id, key) for key in self._store.names(f"sessions/{session_id}/cards")]

    def objects(self, card_id: str) -> list[tuple[int, str]]:
        """The attempt and name of everything archived for a card."""
        names = (name.partition("-") for name in self._store.names(_folder(card_id)))
        return [(int(attempt), name) for attempt, _, name in names if attempt.isdecimal()]

    def put_entry(self, session_id: str, number: int, entry: Entry) -> None:
        # Not synced: `rebuild` adopts a finished attempt whose entry is lost.
        key = f"sessions/{session_id}/log/{number:08}.json"
        self._store.put(key, to_json(entry), sync=entry.accepted is None)

    def entry_numbers(self, session_id: str) -> list[int]:
        stems = (name.removesuffix(".json") for name in self._store.names(f"sessions/{session_id}/log"))
        return [int(stem) for stem in stems if stem.isdecimal()]

    def entry(self, session_id: str, number: int) -> Entry:
        return self._read(Entry, f"sessions/{session_id}/log/{number:08}.json")

    def _unzip(self, key: str) -> bytes:
        try:
            return zlib.decompress(self._store.get(key), wbits=GZIP)
        except zlib.error:
            raise Damaged(key) from None

    def _read(self, model: type[V], key: str) -> V:
        data = self._store.get(key)
        try:
            if Versioned.model_validate_json(data).format > FORMAT:
                raise Problem(
                    f"{key} 由更新的 Whiteboard 写入，请先升级本程序。",
                    f"{key} was written by a newer Whiteboard. Upgrade this program.",
                )
            return model.model_validate_json(data)
        except ValidationError:
            raise Damaged(key) from None


def _folder(card_id: str) -> str:
    return f"sessions/{ids.session_of(card_id)}/cards/{ids.key_of(card_id)}"


def _key(card_id: str, attempt: int, name: str) -> str:
    return f"{_folder(card_id)}/{attempt:04}-{name}"


def _zip(data: bytes) -> bytes:
    return zlib.compress(data, level=3, wbits=GZIP)
