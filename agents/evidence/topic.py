"""What a text is talking about, carried from clause to clause."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter

from agents.evidence import scope
from agents.evidence.cues import ELSEWHERE, Base, Cues
from agents.evidence.when import When

_SILENCE = Cues()
_SPANS = frozenset(["single", "cumulative", "ttm"])


@dataclass(slots=True)
class Topic:
    """What a clause inherits. Lists are replaced and never changed, so a copy may share them."""

    companies: Sequence[str] = ()
    metrics: Sequence[str] = ()
    whens: Sequence[When] = ()
    bases: Sequence[Base] = ()
    distance: int = 2
    aspects: str = ""
    window: str | None = None
    loss: bool = False
    doubt: bool = False
    stale: bool = False
    stance: str | None = None
    unit: str | None = None
    # The other company was named, so the next sentence is still about it.
    named: bool = False
    adjusted: bool = False
    # The year was only one of several, or had its own figure, so the text may have left it behind.
    passing: bool = False
    # The period that a rate was last said to start from.
    origin: Base | None = None
    # A base named for the changes to come, as in 环比来看.
    frame: Sequence[Base] = ()
    # The sentence has gone back to an earlier period, as in 去年同期，营收….
    back_then: Sequence[Base] = ()
    # The questions that unknown words have left open.
    unread: scope.Open = scope.NOTHING
    # What the previous figure of the sentence said, for a figure that follows it with no words of its own.
    previous: Cues = field(default_factory=lambda: _SILENCE)

    def copy(self) -> "Topic":
        # dataclasses.replace takes four times as long, and this runs for every line and cell.
        return Topic(*_FIELDS(self))

    def next_sentence(self) -> "Topic":
        elsewhere = ELSEWHERE in self.companies
        return Topic(
            () if elsewhere and not self.named else self.companies,
            self.metrics,
            self.whens,
            aspects=self.aspects,
            loss=self.loss,
            doubt=elsewhere or self.doubt,
            stale=True,
            stance=self.stance and "spillover",
            unit=self.unit,
            named=self.named,
            passing=self.passing,
            back_then=self.back_then if self.frame else (),
            origin=self.origin,
            unread=scope.into_next_sentence(self.unread),
        )


_FIELDS = attrgetter(*(each.name for each in fields(Topic)))


def inherit(cues: Cues, topic: Topic, figures: bool, ratio: bool) -> None:
    said = cues.said
    if cues.metrics:
        if cues.metrics != topic.metrics:
            topic.loss = False
            topic.window = topic.window if topic.distance == 0 or not topic.previous.metrics else None
            topic.aspects = (
                topic.aspects.replace("ttm", "")
                if topic.previous.metrics and cues.metrics[-1] in ("pe_ttm", "pb")
                else topic.aspects
            )
        topic.metrics, topic.stale = cues.metrics, False
        if cues.numerator and cues.relation == "versus" and not figures:
            # 应收账款增速远超营收 is about receivables.
            topic.metrics, topic.doubt = [cues.numerator], True
    if "polarity" in said:
        topic.loss = said["polarity"] == "negative"
    if cues.whens and not (ratio and topic.whens and not cues.numerator):
        whens = [_in_context(when, cues, topic) for when in cues.whens]
        if cues.whens[-1].dated:
            years = {(when.year, when.years_ago) for when in (*topic.whens, *whens) if when.dated}
            topic.passing = len(years) > 1 or (
                whens[-1].part in (None, "FY") and bool(figures or cues.metrics)
            )
        topic.whens = whens
        topic.distance, topic.aspects, topic.window = 0, cues.aspects, None
    elif "latest" in cues.aspects:
        topic.whens, topic.aspects, topic.window = (), cues.aspects, None
    elif cues.aspects and "pe_ttm" not in topic.metrics and _SPANS.intersection(cues.aspects.split()):
        # The TTM of PE(TTM) says nothing of the figures after it.
        topic.aspects = cues.aspects
    _look_back(cues, topic, figures)
    if cues.bases:
        topic.frame = () if figures or cues.metrics or "direction" in said else cues.bases
    elif topic.frame and figures and ("direction" in said or "rate" in said) and not cues.reached:
        cues.bases = list(topic.frame)
    if "window" in said:
        topic.window = said["window"]
    if said.get("owner") == "self":
        topic.companies = () if ELSEWHERE in topic.companies else topic.companies
        topic.doubt = False
    if cues.companies and not cues.compared:
        # "As the industry recovered, revenue rose" is not about the industry.
        named = "named" in said
        about = figures or (cues.metrics and said.get("owner") != "other")
        if about or ELSEWHERE not in cues.companies or named or said.get("link") == "seen":
            topic.companies, topic.doubt, topic.named = cues.companies, False, named
        else:
            topic.doubt = True
    topic.adjusted = topic.adjusted or "adjusted" in said
    if "suppose" in said and (figures or cues.metrics):
        topic.doubt = True
    stance = said.get("stance")
    if stance == "guidance" or (stance == "forecast" and topic.stance != "guidance"):
        topic.stance = stance
    elif stance == "actual" or ("latest" in cues.aspects and topic.stance == "spillover"):
        topic.stance = None
    if "unit" in said and not figures:
        topic.unit = said["unit"]


def _look_back(cues: Cues, topic: Topic, figures: bool) -> None:
    """After 去年同期营收10亿元, the sentence's other levels are last year's too."""
    moved = "direction" in cues.said or "rate" in cues.said
    elsewhen = any(when.dated or not topic.frame for when in cues.whens)
    if elsewhen or "latest" in cues.aspects or cues.said.get("link") == "turn":
        topic.back_then = ()
    elif cues.earlier:
        opens = not (cues.relation or moved) and bool(cues.metrics or not figures)
        topic.back_then = cues.bases if opens else ()
    elif topic.back_then and figures and cues.metrics:
        cues.doubt = True
        if moved or cues.bases:
            cues.blind = True
        else:
            cues.bases, cues.earlier = list(topic.back_then), True


def _in_context(when: When, cues: Cues, topic: Topic) -> When:
    """The period with the year it leaves out, or, for 2023年同期, the part of the year."""
    if "same" in cues.aspects and when.dated and not when.part and not when.month:
        last = topic.whens[-1] if topic.whens else When(part="?")
        return when._replace(part=last.part, month=last.month, day=last.day)
    if when.dated or not topic.whens or not topic.whens[-1].dated:
        return when
    last = topic.whens[-1]
    same_thought = last.part not in (None, "FY") or not cues.metrics
    close = topic.distance < 2 and same_thought and last.borrowed != "passing"
    borrowed = "passing" if topic.passing and not close else "firm"
    return when._replace(year=last.year, years_ago=last.years_ago, borrowed=borrowed)
