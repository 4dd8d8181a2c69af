"""Parts of reply schemas, whose bounds depend on the language and whose choices on the card."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Annotated, Any, cast

from pydantic import BaseModel, Field, WithJsonSchema, create_model

from agents.models.protocol import R
from storage.text import Lang

# How many characters say what one Chinese character does.
WIDTH: dict[Lang, int] = {"zh": 1, "en": 2}


@cache
def words(characters: int, lang: Lang) -> Any:
    """Text of up to so many Chinese characters, or as much thought in English."""
    return Annotated[str, Field(max_length=characters * WIDTH[lang])]


def one_of(values: Iterable[str]) -> Any:
    """A name from a list. Any other is let through, since dropping it is cheaper than a repair."""
    return Annotated[str, WithJsonSchema({"type": "string", "enum": list(values)})]


@lru_cache(maxsize=256)
def some(item: Any, most: int, least: int = 0) -> Any:
    """A bounded list. `least` is asked for, but a model that has nothing to list is believed."""
    return Annotated[list[item], Field(max_length=most, json_schema_extra={"minItems": least})]


def shaped(base: type[R], **fields: Any) -> type[R]:
    """`base` with these fields bounded. They keep their defaults, and new ones are required."""
    return cast("type[R]", _model(base, **fields))


# Building a type and its schema takes longer than the rest of a card's prompt.
@lru_cache(maxsize=256)
def _model(base: type[BaseModel], **fields: Any) -> type[BaseModel]:
    known = base.model_fields
    shapes: dict[str, Any] = {
        name: (shape, known[name].default if name in known else ...) for name, shape in fields.items()
    }
    return create_model(base.__name__, __base__=base, **shapes)
