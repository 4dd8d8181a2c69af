"""A session's row, as its manifest gives it."""

from typing import Any

from whiteboard.engine.archive import SessionManifest
from whiteboard.engine.ids import card_id
from whiteboard.engine.telemetry import clip


def settings_of(manifest: SessionManifest) -> dict[str, Any]:
    """The columns that an operator's retry may change."""
    session = manifest.session
    return {"revision": manifest.revision, "model": clip(session.model, 200), **session.limits.model_dump()}


def first_row(manifest: SessionManifest) -> dict[str, Any]:
    session = manifest.session
    return {
        **settings_of(manifest),
        **session.subject.model_dump(),
        **dict.fromkeys(("calls", "prompt_tokens", "completion_tokens", "cached_tokens", "last_event"), 0),
        "id": manifest.id,
        "kind": session.kind,
        "status": "running",
        "title": clip(session.title, 600),
        "as_of": session.as_of,
        "lang": session.lang,
        "priority": int(session.priority),
        "result_card": card_id(manifest.id, session.plan.result),
        "paused": False,
        "cost": 0.0,
        "unpriced": False,
        "created_at": manifest.created_at,
        "finished_at": None,
    }
