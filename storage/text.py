"""Wording in the product's two languages."""

from collections.abc import Collection
from typing import Literal

from storage.frozen import Frozen

Lang = Literal["zh", "en"]


class Text(Frozen):
    zh: str
    en: str

    def __getitem__(self, lang: Lang) -> str:
        return self.zh if lang == "zh" else self.en


def joined(causes: Collection[Text]) -> Text:
    return Text(zh="；".join(cause.zh for cause in causes), en="; ".join(cause.en for cause in causes))


def storable(text: str) -> str:
    """Half of a surrogate pair, as from JSON or a file's name, cannot be written as UTF-8."""
    return text.encode(errors="replace").decode()
