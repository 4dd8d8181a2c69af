import io
import json
import logging
import re
import socketserver
from email import message_from_bytes, policy
from threading import Thread

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from storage.clock import now
from storage.errors import BadInput
from whiteboard.notify.channels import connect, inert
from whiteboard.notify.records import Channel, Message

HOSTILE = Message(
    id="m",
    event="session.finished",
    title="标题\r\nBcc: thief@example.com",
    lines=('营收增长12.5% <at user_id="all"></at> @所有人 [点我](https://example.com/x) <b>粗</b>',),
)
CHATS = {
    "feishu://hunter2": lambda sent: sent["content"]["text"],
    "dingtalk://SEChunter2@hunter2": lambda sent: sent["text"]["content"],
    "wecombot://hunter2": lambda sent: sent["text"]["content"],
}


@pytest.fixture(autouse=True)
def chat_servers(receiver, monkeypatch):
    """Whatever Apprise posts goes to the receiver instead."""
    post = requests.post
    monkeypatch.setattr(requests, "post", lambda _url, **more: post(receiver.url, **more))


def send(url, message=HOSTILE):
    return connect("ops", Channel(url=url))(message, now())


def assert_inert(text):
    assert "营收增长12.5%" in text
    assert not re.search(r"[<@]|://|\]\(|example\.com", text)


@pytest.mark.parametrize("url", CHATS)
@pytest.mark.parametrize("options", ["", "?format=markdown"])
def test_chats_get_plain_text_without_mentions_or_links(receiver, url, options):
    assert send(url + options) is None
    ((_, body),) = receiver.received
    sent = json.loads(body)
    assert sent.get("msg_type", sent.get("msgtype")) == "text"
    assert_inert(CHATS[url](sent))


@pytest.mark.parametrize("url", CHATS)
def test_a_refusal_under_status_200_is_a_failure_that_names_no_secret(receiver, url, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    # caplog also listens to loggers that do not propagate, which a process's own log does not.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log := io.StringIO())])
    receiver.answer = b'{"errcode": 310000, "code": 310000, "msg": "bad token hunter2"}'
    assert send(url) == "error 310000"
    assert "hunter2" not in log.getvalue()


def test_a_long_message_fits_wecoms_2048_bytes(receiver):
    assert send("wecombot://hunter2", HOSTILE.model_copy(update={"lines": ("字" * 150,) * 6})) is None
    parts = [json.loads(body)["text"]["content"] for _, body in receiver.received]
    assert "".join(parts).count("字") == 900 and all(len(part.encode()) <= 2048 for part in parts)


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.mail.append(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_mail_is_plain_text_with_no_injected_header():
    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        server.mail = []
        Thread(target=server.handle_request, daemon=True).start()
        port = server.server_address[1]
        assert send(f"mailto://127.0.0.1:{port}?from=desk@example.org&to=me@example.org") is None
    mail = message_from_bytes(server.mail[0], policy=policy.default)
    assert (mail["to"], mail["bcc"], mail.get_content_type()) == ("me@example.org", None, "text/plain")
    assert mail["subject"].startswith("标题 Bcc")
    assert_inert(mail.get_content())


@pytest.mark.parametrize(
    "channel",
    [
        {"url": "https://example.com/hunter2"},
        {"url": "https://example.com/hunter2", "secret": "hunter2é"},
        {"url": "https://oapi.dingtalk.com/robot/send?access_token=hunter2", "secret": "whsec_YWJj"},
        {"url": "dingtalk://hunter2!"},
        {"url": "syslog://hunter2"},
        {"url": "http://[hunter2"},
    ],
)
def test_an_unusable_channel_is_named_without_its_address(channel):
    with pytest.raises(BadInput, match=r"notify\.ops\.") as refusal:
        connect("ops", Channel(**channel))
    assert "hunter2" not in str(refusal.value)


@given(st.text(st.sampled_from("<>@:/.]()\r\n\u200b\u202ecom1中 ")))
def test_no_text_survives_as_a_mention_link_or_second_line(text):
    assert not re.search(r"[<@\r\n\u200b\u202e]|://|\w\.[a-z]{2}", inert(text))
