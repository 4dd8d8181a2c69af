"""Wiring. Each part is built on first use, so a command pays only for what it touches."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from storage.archive.store import Store, open_store
from storage.errors import BadInput
from whiteboard.settings import Settings

if TYPE_CHECKING:
    from agents.models.ask import Models
    from agents.roster import Roster
    from storage.db import Database
    from storage.library.library import Library
    from storage.market.source import Source


class App:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._sources: dict[str, Source] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        if "db" in vars(self):
            self.db.close()

    @cached_property
    def home(self) -> Path:
        home = self.settings.home
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cause = f"{home}: {error.strerror}"
            raise BadInput(f"无法使用主目录 {cause}", f"Cannot use the home folder {cause}") from None
        return home

    @cached_property
    def db(self) -> "Database":
        from storage.db import Database

        url = self.settings.database_url
        return Database(url.get_secret_value() if url else f"sqlite:///{self.home / 'whiteboard.db'}")

    @cached_property
    def store(self) -> Store:
        return open_store(self.settings.archive_url or str(self.home / "archive"))

    @cached_property
    def roster(self) -> "Roster":
        from agents.roster import load_roster

        return load_roster(self.settings.home / "roster.toml")

    @cached_property
    def models(self) -> "Models":
        from agents.models.ask import Models

        return Models(self.settings.model_options, self.settings.call_seconds)

    @cached_property
    def library(self) -> "Library":
        from storage.library.library import Library

        name = self.settings.embedding_model
        return Library(self.db, self.store, self.models.embedder(name) if name else None)

    def source(self, data: str | None = None) -> "Source":
        """The market data that `data` names, or that the settings do."""
        from storage.market.sources import open_source

        data = data or self.settings.data
        if data not in self._sources:
            self._sources[data] = open_source(data, self.settings.home / "cache")
        return self._sources[data]
