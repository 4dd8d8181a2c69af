"""Expected errors. Each names its cause and what to do next, and is shown without a traceback."""

from pydantic import ValidationError

from storage.text import Text


class Problem(Exception):
    """The work cannot be done, and trying again unchanged will not help."""

    def __init__(self, zh: str, en: str) -> None:
        super().__init__(zh, en)
        self.text = Text(zh=zh, en=en)

    def __str__(self) -> str:
        return self.text.en


class BadInput(Problem):
    """What the operator gave is wrong."""


class NotFound(BadInput):
    """The operator named something that does not exist."""


class Unavailable(Problem):
    """A service or source did not answer. The same request may succeed later."""


def causes_of(error: ValidationError, most: int | None = None) -> str:
    """Each wrong field and its fault. Values are left out, since one may be a key."""
    return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:most])
