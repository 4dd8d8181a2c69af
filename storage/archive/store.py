"""The object store behind the archive."""

from pathlib import Path
from typing import Protocol

from storage.errors import BadInput, Problem


class Damaged(Problem):
    """An object that should be in the archive is missing or unreadable."""

    def __init__(self, key: str) -> None:
        super().__init__(f"归档对象 {key} 缺失或已损坏。", f"The archive's {key} is missing or damaged.")


class Store(Protocol):
    """Keys are `/`-separated. Each method raises `Unavailable` when the store cannot be reached."""

    def put(self, key: str, data: bytes, *, sync: bool = True) -> None:
        """Write an object whole or not at all. With `sync`, it survives a power cut on return."""

    def get(self, key: str) -> bytes:
        """Raises `Damaged` if there is no such object."""

    def names(self, folder: str) -> list[str]:
        """The objects and folders directly under `folder`, sorted."""

    def delete(self, key: str) -> None: ...


def open_store(url: str) -> Store:
    if url.startswith("s3://"):
        from storage.archive.s3 import S3Store

        return S3Store(url)
    if "://" in url:
        raise BadInput(
            "归档地址应为文件夹或 s3://bucket/prefix。", "The archive is a folder or s3://bucket/prefix."
        )
    from storage.archive.folder import FolderStore

    return FolderStore(Path(url).expanduser())
