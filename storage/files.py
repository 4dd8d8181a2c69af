"""Reading the files that operators bring."""

import math
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from storage.errors import BadInput

MB = 1 << 20
# The colours in text saved from a terminal.
COLOURS = re.compile(r"\x1b\[[0-9;]{0,40}m")


def shown(path: Path | str) -> str:
    """The path as text that can be stored. A zip made on Windows unpacks to names that are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        cause = error.strerror
        raise BadInput(f"无法读取 {path}：{cause}", f"Cannot read {path}: {cause}") from None
    if len(data) > limit:
        size = f"{limit / MB:g} MB"
        raise BadInput(f"{path} 超过 {size} 的上限。", f"{path} is over the limit of {size}.")
    return data


def decode(data: bytes, name: str) -> str:
    """Text in any of the encodings that Chinese desktops save."""
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "gb18030"]
    # With any finite threshold, valid text is refused for looking untidy.
    match = from_bytes(data, cp_isolation=encodings, threshold=math.inf, enable_fallback=False).best()
    if match is None:
        raise BadInput(
            f"{name} 不是 UTF-8、UTF-16 或 GBK 文本。", f"{name} is not UTF-8, UTF-16 or GBK text."
        )
    return str(match)


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), str(path))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MB))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} 不是有效的 TOML：{error}", f"{path} is not valid TOML: {error}") from None


def unwritable(path: Path, error: OSError) -> BadInput:
    return BadInput(f"无法写入 {path}：{error.strerror}", f"Cannot write to {path}: {error.strerror}")
