"""What a speaking card leaves behind. Every word that a model wrote is kept with its marks."""

import re
from typing import Literal

from agents.evidence.marks import mark
from agents.evidence.records import Checked
from agents.memory.records import Decision, Rejection
from agents.stances import Stance
from storage.frozen import Frozen
from storage.library.records import Passage
from storage.text import Lang


def gist(text: str) -> str:
    """Its letters and digits. Near spellings stay apart: 应收 and 应付 differ by one character."""
    return "".join(filter(str.isalnum, text)).lower()


class Said(Checked):
    """Checked text, and the id of the card that wrote it."""

    card: str
    lang: Lang

    @property
    def marked(self) -> str:
        """The text as another card reads it."""
        return mark(self, self.lang)

    @property
    def plain(self) -> str:
        """The text for scripts, in which only figures that are not verified keep their marks."""
        doubtful = tuple(figure for figure in self.figures if figure.status in ("contradicted", "unverified"))
        return self.model_copy(update={"figures": doubtful, "quotations": ()}).marked


# What models write where they were asked to leave a field empty.
_NOTHING = re.compile(
    r"|(?:暂?无|没有)(?:(?:明显|重大|实质性?)?(?:分歧|异议))?|none|na|null|no(?:real)?dissent"
)


def says_something(said: Said) -> bool:
    return not _NOTHING.fullmatch(gist(said.text))


class Reading(Frozen):
    """What one card is given beside the prefix. Its parent freezes it, so a retry reads the same."""

    facts: str = ""
    passages: tuple[Passage, ...] = ()


class Referral(Frozen):
    """A question that one analyst puts to a colleague."""

    # The colleague as the asker named it, and the roster's analyst where one matches.
    to: str
    analyst: str | None
    question: Said
    # The key of the card asked for, or else why none was.
    key: str | None = None
    held: Literal["unknown_colleague", "no_data", "per_card"] | None = None
    reading: Reading = Reading()


class Reckoning(Frozen):
    """An analyst's answer for a view of its own that an earlier committee rejected."""

    rejection: Rejection
    decision: Decision
    # None when it kept the view and gave no defence.
    reason: Said | None


class Finding(Frozen):
    """An analyst's position, or the answer to a follow-up."""

    card: str
    analyst: str
    model: str
    # What this card in particular was asked, by the planner or by a colleague.
    question: Said | None = None
    asked_by: str | None = None
    view: Said | None = None
    stance: Stance | None = None
    analysis: Said
    reckonings: tuple[Reckoning, ...] = ()
    risks: tuple[Said, ...] = ()
    to_verify: tuple[Said, ...] = ()
    referrals: tuple[Referral, ...] = ()
    # The reply seemed to ask for a follow-up, but the call that would have read it failed.
    unread_requests: bool = False

    @property
    def argument(self) -> tuple[Said, ...]:
        return (self.view, self.analysis) if self.view else (self.analysis,)

    @property
    def said(self) -> list[Said]:
        asked = [self.question] if self.question else []
        rest = [*(r.question for r in self.referrals), *(r.reason for r in self.reckonings if r.reason)]
        return [*asked, *self.argument, *self.risks, *self.to_verify, *rest]
