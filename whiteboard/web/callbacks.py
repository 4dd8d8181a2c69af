"""POST /api/callbacks: a runner says that a job has ended. The signature stands in for the token."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError
from standardwebhooks import WebhookVerificationError

from storage.errors import Unavailable
from whiteboard.app import App
from whiteboard.engine.telemetry import clip
from whiteboard.remote.news import deliver
from whiteboard.remote.protocol import FINISHED, Callback, webhook

MOST_BYTES = 64 << 10
LONGEST_ID = 256

_REFUSALS = {
    400: "The body or the webhook-id is malformed.",
    401: "The signature is missing, wrong or stale, or WHITEBOARD_CALLBACK_SECRET is not set.",
    413: "The body is too large.",
    503: "The database is unavailable. Send it again later.",
}


def router(app: App) -> APIRouter:
    routes = APIRouter(max_body_size=MOST_BYTES)
    secret = app.settings.callback_secret
    verifier = webhook(secret) if secret else None

    @routes.post("/api/callbacks", responses={code: {"description": why} for code, why in _REFUSALS.items()})
    async def callback(request: Request) -> dict[str, str]:
        """Signed as Standard Webhooks. The body is `{"type": "job.finished", "job_id": ID}`."""
        if verifier is None:
            raise _refusal(401)
        body = await request.body()
        try:
            verifier.verify(body, dict(request.headers), json_parse=False)
        except (WebhookVerificationError, ValueError):
            raise _refusal(401) from None
        try:
            told = Callback.model_validate_json(body)
        except ValidationError:
            raise _refusal(400) from None
        if len(delivery_id := request.headers["webhook-id"]) > LONGEST_ID:
            raise _refusal(400)
        if told.type != FINISHED:
            return {"status": "ignored"}
        try:
            first = await run_in_threadpool(
                deliver, app.engine.ledger, delivery_id, clip(told.job_id, LONGEST_ID)
            )
        except Unavailable:
            raise _refusal(503) from None
        return {"status": "accepted" if first else "duplicate"}

    return routes


def _refusal(status: int) -> HTTPException:
    return HTTPException(status, _REFUSALS[status])
