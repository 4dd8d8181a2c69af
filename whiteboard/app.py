"""Wiring. Each part is built on first use, so a command pays only for what it touches."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from storage.archive.store import Store, open_store
from storage.clock import now
from storage.errors import BadInput, Unavailable
from whiteboard.settings import Settings

if TYPE_CHECKING:
    from agents.models.ask import Models
    from agents.plan import Handler
    from agents.roster import Roster
    from storage.db import Database
    from storage.library.library import Library
    from storage.market.source import Source
    from whiteboard.engine.board import Board
    from whiteboard.engine.engine import Engine
    from whiteboard.institute.past import StoredPast
    from whiteboard.remote.jobs import RemoteJobs
    from whiteboard.worker import Broker


T = TypeVar("T")


class part(cached_property[T]):
    """Built once, however many threads ask, and shared with the views that `App.under` makes."""

    @overload
    def __get__(self, app: None, owner: type[Any] | None = None) -> Self: ...
    @overload
    def __get__(self, app: object, owner: type[Any] | None = None) -> T: ...
    def __get__(self, app: Any, owner: type[Any] | None = None) -> Any:
        if app is None:
            return self
        if app._whole:
            return getattr(app._whole, self.func.__name__)
        with app._wiring:
            return super().__get__(app, owner)


class App:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._whole: App | None = None
        self._sources: dict[str, Source] = {}
        self._handlers: Mapping[str, Handler] = {}
        self._wiring = RLock()

    def under(self, **settings: object) -> "App":
        """The same parts, for operations that should read other settings. As with a flag, None changes none.

        The caller has validated the values. Parts keep the settings that the process began with.
        """
        view = App(self.settings.model_copy(update={k: v for k, v in settings.items() if v is not None}))
        view._whole = self
        return view

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        if "engine" in vars(self):
            # With the database down, leases run out instead.
            with suppress(Unavailable):
                self.engine.close()
        if "db" in vars(self):
            self.db.close()

    @part
    def home(self) -> Path:
        home = self.settings.home
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cause = f"{home}: {error.strerror}"
            raise BadInput(f"无法使用主目录 {cause}", f"Cannot use the home folder {cause}") from None
        return home

    @part
    def db(self) -> "Database":
        from storage.db import Database

        url = self.settings.database_url
        return Database(
            url.get_secret_value() if url else self.home / "whiteboard.db",
            min(15, max(3, self.settings.lease_seconds)),
        )

    @part
    def store(self) -> Store:
        return open_store(self.settings.archive_url or str(self.home / "archive"))

    @part
    def board(self) -> "Board":
        from whiteboard.engine.archive import Archive
        from whiteboard.engine.board import Board

        return Board(self.db, Archive(self.store))

    @part
    def broker(self) -> "Broker | None":
        if self.settings.broker_url is None:
            return None
        from whiteboard.worker import Broker

        return Broker(self.settings.broker_url.get_secret_value())

    @part
    def engine(self) -> "Engine":
        from whiteboard.engine.dispatch import Threads
        from whiteboard.engine.engine import Engine
        from whiteboard.engine.ledger import Ledger
        from whiteboard.engine.records import Policy
        from whiteboard.writers import WRITERS

        policy = Policy.model_validate(self.settings, from_attributes=True)
        dispatcher = self.broker or Threads(self.settings.threads)
        ledger = Ledger(self.db, self.board.archive, dispatcher, WRITERS, policy, now)
        return Engine(ledger, self.handler, self.remote.poll if self.remote else None)

    @part
    def remote(self) -> "RemoteJobs | None":
        if not self.settings.runners:
            return None
        from whiteboard.remote.jobs import RemoteJobs

        return RemoteJobs(self.settings, lambda: self.engine.ledger, self.store)

    def handler(self, kind: str) -> "Handler":
        if self._whole:
            return self._whole.handler(kind)
        with self._wiring:
            if not self._handlers:
                from whiteboard.handlers import handlers

                self._handlers = handlers(self)
        return self._handlers[kind]

    @part
    def roster(self) -> "Roster":
        from agents.roster import load_roster

        return load_roster(self.settings.home / "roster.toml")

    @part
    def models(self) -> "Models":
        from agents.models.ask import Models

        return Models(self.settings.model_options, self.settings.call_seconds, runners=self.remote)

    @part
    def library(self) -> "Library":
        from storage.library.library import Library

        name = self.settings.embedding_model
        return Library(self.db, self.store, self.models.embedder(name) if name else None)

    @part
    def past(self) -> "StoredPast":
        from whiteboard.institute.past import StoredPast

        return StoredPast(self.db, self.board.archive)

    def source(self, data: str | None = None) -> "Source":
        """The market data that `data` names, or that the settings do."""
        from storage.market.sources import open_source

        data = data or self.settings.data
        if self._whole:
            return self._whole.source(data)
        with self._wiring:
            if data not in self._sources:
                self._sources[data] = open_source(data, self.settings.home / "cache")
        return self._sources[data]
