"""What travels between a desk and a runner. docs/runner.md describes it for other implementations."""

from typing import Literal

from pydantic import Field, SecretStr
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from agents.models.protocol import Message, Prompt, Reply, Schema
from storage.errors import BadInput
from storage.frozen import Frozen

JOB_ID = r"^[a-z0-9_]{1,64}$"
FINISHED = "job.finished"


class Order(Frozen):
    """One model call, to be made elsewhere."""

    kind: str
    messages: tuple[Message, ...] = Field(min_length=1)
    reply_schema: Schema
    temperature: float
    max_tokens: int = Field(gt=0)
    # Lower goes first.
    priority: int = 0
    # How long the desk will wait, queueing included.
    seconds: float = Field(gt=0, le=30 * 86400)

    @property
    def prompt(self) -> Prompt:
        def no_rules() -> Frozen:
            raise AssertionError("the rules model never runs remotely")

        return Prompt(
            self.messages, self.kind, self.reply_schema, self.temperature, self.max_tokens, no_rules
        )


class JobState(Frozen):
    # None until the job has finished.
    reply: Reply | None = None
    status: Literal["pending", "finished"]


class Callback(Frozen):
    type: str
    job_id: str = ""


def webhook(secret: SecretStr) -> Webhook:
    try:
        return Webhook(secret.get_secret_value())
    except (ValueError, EmptyWebhookSecretError):
        how = 'echo "whsec_$(openssl rand -base64 32)"'
        raise BadInput(
            f"WHITEBOARD_CALLBACK_SECRET 应为 whsec_ 加 base64。生成方法：{how}",
            f"WHITEBOARD_CALLBACK_SECRET should be whsec_ and then base64. Make one with: {how}",
        ) from None
