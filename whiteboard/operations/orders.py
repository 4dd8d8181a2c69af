"""What a caller over HTTP or MCP may ask for. No field names a path, an endpoint or a command."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agents.models.protocol import RULES
from storage.errors import BadInput
from storage.text import Lang
from whiteboard.app import App
from whiteboard.engine.change import Change
from whiteboard.operations import repair, research
from whiteboard.operations.idempotency import Claim, Key, Made, once


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


# Stating a length also makes pydantic refuse half of a surrogate pair.
Words = Annotated[str, Field(max_length=200), AfterValidator(_storable)]
Prose = Annotated[str, Field(max_length=research.LONGEST_QUESTION), AfterValidator(_storable)]


class Order(BaseModel):
    # A misspelt budget or cut-off must not be passed over.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Budget(Order):
    model: Words | None = Field(None, description="`rules`, or a model that the server's settings name.")
    max_tokens: int | None = Field(None, gt=0, le=10**10)
    max_cost: float | None = Field(None, gt=0, le=10**6, description="US dollars.")


class SessionOrder(Budget):
    kind: Literal["research", "committee"] = "research"
    subject: Prose = Field("", description="A stock's code or name, a question, or a committee's motion.")
    question: Prose | None = Field(None, description="Research: what to ask about the stock.")
    as_of: Words | None = Field(
        None, description="The cut-off day, such as 2025-01-15. Default: the present."
    )
    documents: list[Words] = Field([], max_length=50, description="Ids of documents to pin.")
    lang: Lang | None = None
    max_depth: int | None = Field(None, ge=0, le=10, description="Generations of follow-ups.")
    session: Words | None = Field(None, description="Committee: the session whose findings it reviews.")


def models(app: App) -> list[str]:
    """Those that a caller may choose, the default first."""
    settings = app.settings
    named = [settings.model, *settings.models.values(), *(analyst.model for analyst in app.roster)]
    named += [*settings.model_options, *(f"runner/{name}" for name in settings.runners), RULES]
    return [name for name in dict.fromkeys(named) if name and name != settings.embedding_model]


def open_session(app: App, order: SessionOrder, key: Key | None = None) -> Made:
    return once(app, key, f"session {order.model_dump_json()}", lambda claim: _open(app, order, claim))


def retry(app: App, some_id: str, budget: Budget) -> str:
    _allow(app, budget.model)
    return repair.retry(app, some_id, budget.model, budget.max_tokens, budget.max_cost)


def _open(app: App, order: SessionOrder, claim: Claim) -> str:
    def alongside(change: Change) -> None:
        claim(change.connection, change.session_id)

    _allow(app, order.model)
    app = app.under(**order.model_dump(include={*Budget.model_fields, "lang", "max_depth"}))
    documents = [app.library.entry(document) for document in order.documents]
    if order.kind == "research":
        return research.research(
            app, order.subject, order.question, order.as_of, documents, alongside=alongside
        )
    if order.session:
        return research.review(app, order.session, order.subject, order.as_of, documents, alongside=alongside)
    return research.committee(app, order.subject, order.as_of, documents, alongside=alongside)


def _allow(app: App, model: str | None) -> None:
    if model is not None and model not in (allowed := models(app)):
        names = ", ".join(allowed)
        raise BadInput(
            f"只能选用服务器设置中已有的模型：{names}",
            f"Choose a model that the server's settings name: {names}",
        )
