"""What debaters and the judge are asked for. Each is flat and bounded, so that a small model can fill it."""

from functools import cache
from typing import Any

from pydantic import create_model, model_validator

from agents.models.reading import Prose
from agents.replies import shaped, some, words
from agents.stances import Stance
from committee.debate.records import ANGLES, Confidence, Phase, Side
from storage.frozen import Frozen
from storage.text import Lang

MOST_POINTS = 4
# Four points and a conclusion come to about 600 characters.
POINT, CLOSING_POINT, ADMISSION, CONCLUSION = 135, 115, 80, 60


class Spoken(Prose):
    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """With no schema enforced, a model may write null for nothing, or a whole speech for a list."""
        given = {name: value for name, value in fields.items() if value is not None}
        if isinstance(text := given.get("points"), str):
            return given | {"points": [], "prose": text}
        return given


class Digest(Frozen):
    points: list[str]


class Decided(Frozen):
    """Reasons come before the stance, so that the stance can follow from them."""

    thesis: str
    risks: list[str] = []
    to_verify: list[str] = []
    stance: Stance
    confidence: Confidence


@cache
def speech(side: Side, phase: Phase, lang: Lang) -> type[Spoken]:
    fields: dict[str, Any]
    if (side, phase) == ("bull", "opening"):
        fields = dict.fromkeys(ANGLES, words(POINT, lang))
    elif phase == "closing":
        fields = {
            "points": some(words(CLOSING_POINT, lang), MOST_POINTS, 1),
            "admission": words(ADMISSION, lang),
        }
    else:
        fields = {"points": some(words(POINT, lang), MOST_POINTS, 1)}
    fields |= {"conclusion": words(CONCLUSION, lang), "confidence": Confidence}
    # Prose fills none of them, and a side with nothing to say is weighed, not asked again.
    optional: dict[str, Any] = {name: (shape, None) for name, shape in fields.items()}
    return create_model("Spoken", __base__=Spoken, **optional)


@cache
def digest(lang: Lang) -> type[Digest]:
    return shaped(Digest, points=some(words(POINT, lang), MOST_POINTS, 1))


@cache
def decision(lang: Lang) -> type[Decided]:
    return shaped(
        Decided,
        thesis=words(300, lang),
        risks=some(words(120, lang), 5, 1),
        to_verify=some(words(100, lang), 5, 1),
    )
