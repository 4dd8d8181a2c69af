"""Expected errors. Each names its cause and what to do next, and is shown without a traceback."""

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
