"""Records on disk, written whole or not at all, and the locks that processes share over them."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from storage.archive.folder import FolderStore
from storage.archive.store import Damaged
from storage.errors import Unavailable

M = TypeVar("M", bound=BaseModel)

# Longer than any queue of calls, each with its deadline. Only a frozen process holds a lock this long.
LOCK_SECONDS = 900


class Cache:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._files = FolderStore(root)

    def read(self, key: str, record: type[M]) -> M | None:
        """None where the record is absent or damaged, since it can be fetched again."""
        try:
            return record.model_validate_json(gzip.decompress(self._files.get(f"{key}.json.gz")))
        except (Damaged, OSError, EOFError, zlib.error, ValidationError):
            return None

    def write(self, key: str, record: BaseModel) -> None:
        self._files.put(f"{key}.json.gz", gzip.compress(record.model_dump_json().encode(), 3), sync=False)

    @contextmanager
    def lock(self, key: str) -> Iterator[None]:
        path = self._root / f"{key}.lock"
        lock = FileLock(path, timeout=LOCK_SECONDS, poll_interval=0.02)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise Unavailable(f"另一个进程一直占用 {path}", f"another process keeps hold of {path}") from None
        except OSError as error:
            cause = f"{self._root}: {error.strerror}"
            raise Unavailable(f"无法使用缓存 {cause}", f"cannot use the cache {cause}") from None
        try:
            yield
        finally:
            lock.release()
