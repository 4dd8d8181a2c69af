"""Sending one message to one channel: a signed webhook, or a chat or mailbox through Apprise.

An address is a secret, so no error here repeats it, or any text from the far end.
"""

import logging
import re
import unicodedata
from collections.abc import Callable
from datetime import datetime
from functools import partial
from urllib.parse import urlsplit

from pydantic_core import to_json

from storage.clock import now
from storage.errors import BadInput
from whiteboard.notify.records import Channel, Message

TIMEOUT = 10
SERVICES = ("feishu", "dingtalk", "wecombot", "mailto", "mailtos")
# Their webhooks answer 200 to anything, and would drop our JSON without a word.
_CHAT_HOSTS = ("open.feishu.cn", "oapi.dingtalk.com", "qyapi.weixin.qq.com")

# Sends a message that was made at that time. Returns None, or a cause that is safe to store.
Send = Callable[[Message, datetime], str | None]
Sign = Callable[[str, datetime, bytes], str]

# Chat clients act on <at> tags and @names even in plain text, and link whatever looks like an address.
_INERT = str.maketrans({"<": "＜", ">": "＞", "@": "＠"})
_LINKING = re.compile(r"(?<=\w)\.(?=[A-Za-z]{2})|:(?=//)|(?<=\])\(|(?<=\d)\.(?=\d{1,3}\.\d{1,3}\.\d)")


def inert(text: str) -> str:
    """One line in which a chat or mail client finds no mention, link or header."""
    visible = (c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cc", "Cf"))
    return _LINKING.sub(lambda m: "（" if m[0] == "(" else f"[{m[0]}]", "".join(visible).translate(_INERT))


def connect(name: str, channel: Channel) -> Send:
    """Check a channel's settings, without contacting it."""
    # These libraries log the addresses that they request.
    for library in ("httpx", "httpcore", "urllib3"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    url = channel.url.get_secret_value().strip()
    try:
        parts = urlsplit(url)
        scheme, host = parts.scheme, parts.hostname
    except ValueError:
        scheme = host = ""
    if scheme in ("http", "https") and host and host not in _CHAT_HOSTS:
        return _webhook(name, url, channel)
    if scheme in SERVICES and (send := _service(url)):
        return send
    forms = "https://…, feishu://TOKEN, dingtalk://SECRET@TOKEN, wecombot://KEY, mailtos://…"
    raise BadInput(
        f"notify.{name}.url 无法使用。请写成以下形式之一：{forms}",
        f"notify.{name}.url cannot be used. Write it as one of: {forms}",
    )


def _webhook(name: str, url: str, channel: Channel) -> Send:
    from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

    try:
        signer = Webhook(channel.secret.get_secret_value() if channel.secret else "")
    except (EmptyWebhookSecretError, ValueError):
        how = "whsec_$(openssl rand -base64 32)"
        raise BadInput(
            f"webhook 需要签名密钥。请把 notify.{name}.secret 设为 {how}",
            f"A webhook needs a signing key. Set notify.{name}.secret to {how}",
        ) from None
    return partial(_post, url, signer.sign)


def signed_headers(sign: Sign, delivery_id: str, body: bytes) -> dict[str, str]:
    at = now()
    return {
        "content-type": "application/json",
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": sign(delivery_id, at, body),
    }


def _post(url: str, sign: Sign, message: Message, made: datetime) -> str | None:
    import httpx

    data = {**message.data, "title": message.title, "text": "\n".join(message.lines)}
    body = to_json({"type": message.event, "timestamp": made, "data": data})
    headers = signed_headers(sign, message.id, body)
    try:
        # Streamed, so that the answer's body is never read. Redirects are not followed.
        with httpx.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT) as answer:
            return None if answer.is_success else f"HTTP {answer.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return type(error).__name__


def _service(url: str) -> Send | None:
    from apprise import Apprise, AppriseAsset, NotifyFormat

    # Its warnings may quote the far end. They are read for error codes, and go no further.
    log = logging.getLogger("apprise")
    log.setLevel(logging.WARNING)
    log.propagate = False
    sender = Apprise(asset=AppriseAsset(app_id="Whiteboard", app_desc="Whiteboard", async_mode=False))
    # The last value of an option wins, so no address can turn the text into Markdown or HTML.
    plain = f"{url}{'&' if '?' in url else '?'}format=text&overflow=split&emojis=no"
    if not sender.add([plain]):
        return None

    def send(message: Message, _made: datetime) -> str | None:
        title = inert(message.title)
        body = "\n".join(map(inert, message.lines)) or title
        result = sender.notify(body, title, body_format=NotifyFormat.TEXT, log_level=logging.WARNING)
        if result:
            return None
        codes = (
            m[1] for entry in result.logs() if (m := re.search(r"(?:error|code)=(\d{1,8})", entry.message))
        )
        return next((f"error {code}" for code in codes), "refused or unreachable")

    return send
