"""An archive in a folder."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from storage.archive.store import Damaged
from storage.errors import Unavailable

PARTIAL = ".part"


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, key: str, data: bytes, *, sync: bool = True) -> None:
        path = self._root / key
        partial = Path(f"{path}.{secrets.token_hex(4)}{PARTIAL}")
        with self._reachable():
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb", buffering=len(data) + 2) as file:
                file.write(data)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)

    def get(self, key: str) -> bytes:
        with self._reachable():
            try:
                return (self._root / key).read_bytes()
            except FileNotFoundError:
                raise Damaged(key) from None

    def names(self, folder: str) -> list[str]:
        path = self._root / folder
        with self._reachable():
            found = [child.name for child in path.iterdir()] if path.is_dir() else []
        return sorted(name for name in found if not name.endswith(PARTIAL) and not name.startswith("."))

    def delete(self, key: str) -> None:
        with self._reachable():
            (self._root / key).unlink(missing_ok=True)

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"{self._root}: {error.strerror}"
            raise Unavailable(f"归档不可用：{cause}", f"The archive is unavailable: {cause}") from error
