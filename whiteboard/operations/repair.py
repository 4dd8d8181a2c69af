"""Retrying, resuming, cancelling and rebuilding."""

from storage.errors import BadInput
from storage.frozen import Frozen
from whiteboard.app import App
from whiteboard.engine import ids
from whiteboard.engine.change import unknown
from whiteboard.engine.rebuild import Rebuilt
from whiteboard.engine.rebuild import rebuild as rebuild_session
from whiteboard.institute import tickets


class Restored(Frozen):
    sessions: tuple[Rebuilt, ...]
    documents: int

    @property
    def whole(self) -> bool:
        return all(session.outcome == "rebuilt" and not session.damage for session in self.sessions)


def retry(
    app: App,
    some_id: str,
    model: str | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
) -> str:
    """Retry a card, or a session's failed cards, and return the session's id. What is given replaces
    the session's own setting."""
    session_id = ids.session_of(some_id)
    session = app.board.summary(session_id)
    chosen = [app.board.card(some_id)] if ids.is_card(some_id) else app.board.cards(session_id)
    if not any(card.status in ("failed", "cancelled") for card in chosen):
        if any(card.blocked for card in chosen):
            raise BadInput(
                f"{some_id} 在等待一张失败的卡片。请重试那张卡片，或运行 whiteboard retry {session_id}。",
                f"{some_id} waits for a failed card. Retry that, or run `whiteboard retry {session_id}`.",
            )
        raise BadInput(
            f"{some_id} 没有失败，也没有被取消，无需重试。中断的会话请用 resume 继续。",
            f"{some_id} has not failed or been cancelled. To continue an interrupted session, use `resume`.",
        )
    check_model(app, model or session.model)
    limits = limits_of(max_tokens, max_cost)
    if model or limits:
        app.engine.amend(session_id, {"model": model} if model else {}, limits)
    app.engine.retry(some_id)
    return session_id


def resume(app: App, some_id: str) -> str:
    session = app.board.summary(ids.session_of(some_id))
    if session.status == "running":
        check_model(app, session.model)
        app.engine.resume(session.id)
    return session.id


def cancel(app: App, some_id: str) -> list[str]:
    """Returns the ids of the cards that were stopped."""
    if ids.is_card(some_id):
        app.board.card(some_id)
    else:
        app.board.summary(some_id)
    return app.engine.cancel(some_id)


def rebuild(app: App, session_id: str | None = None) -> Restored:
    archive = app.board.archive
    archived = archive.session_ids()
    if session_id is not None:
        session_id = ids.session_of(session_id)
        if session_id not in archived:
            raise unknown(session_id)
    tickets.restore(app.db, app.store)
    chosen = archived if session_id is None else [session_id]
    sessions = tuple(rebuild_session(app.engine.ledger, each, app.settings.lang) for each in chosen)
    return Restored(sessions=sessions, documents=app.library.rebuild() if session_id is None else 0)


def check_model(app: App, model: str) -> None:
    # In a cluster the keys are the workers', and this process may have none.
    if model and app.engine.threads:
        app.models.check(model)


def limits_of(max_tokens: int | None, max_cost: float | None) -> dict[str, float]:
    """Those that were given, as `Engine.amend` takes them."""
    return {name: most for name, most in (("max_tokens", max_tokens), ("max_cost", max_cost)) if most}
