"""The desk as a whole."""

from fastapi import APIRouter

from storage.frozen import Frozen
from storage.text import Lang
from whiteboard.operations import orders, overview
from whiteboard.operations.tokens import Caller
from whiteboard.web.context import Here, Reader

router = APIRouter(tags=["overview"])


class Defaults(Frozen):
    caller: Caller
    lang: Lang
    model: str | None
    models: list[str]
    max_depth: int
    max_tokens: int
    max_cost: float | None
    yuan_per_dollar: float


@router.get("/settings")
def read_settings(app: Here, caller: Reader) -> Defaults:
    """Who is calling, what a session gets by default, and the models that may be chosen."""
    return Defaults.model_validate({**dict(app.settings), "caller": caller, "models": orders.models(app)})


@router.get("/spend")
def read_spend(app: Here) -> overview.Spend:
    return overview.spend(app)


@router.get("/attention")
def list_attention(app: Here) -> list[overview.Attention]:
    return overview.attention(app)
