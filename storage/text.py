"""Wording in the product's two languages."""

from typing import Literal

from storage.frozen import Frozen

Lang = Literal["zh", "en"]


class Text(Frozen):
    zh: str
    en: str

    def __getitem__(self, lang: Lang) -> str:
        return self.zh if lang == "zh" else self.en
