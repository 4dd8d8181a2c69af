"""Whole sessions on the fictional sample, answered by a scripted model."""

import pytest

from tests.scripted import MODEL, Scripted

STOCK = "609901"
AS_OF = "2025-01-15"
RIGHT = "2024年前三季度营业收入为29.76亿元。"
WRONG = "2024年前三季度营业收入为9876.54亿元。"
REFUSED = (400, {"error": {"message": "Content Exists Risk"}})


class Desk:
    """Give a card kind a reply: fields to replace, a function of the request, or what `Scripted` takes."""

    def __init__(self, run):
        self._run = run
        self.replies = {}
        self.server = Scripted(self._reply)

    def research(self, *args, subject=STOCK, command="research", as_of=AS_OF, code=0, **replies):
        self.replies = replies
        return self._run(command, subject, "--as-of", as_of, "--model", MODEL, *args, "--json", code=code)

    def prompts(self, kind=None):
        return [request.prompt for request in self.server.requests if kind in (None, request.kind)]

    def _reply(self, request):
        usual = {
            "analyst": {"followups": []},
            "followup": {"followups": []},
            "rebuttal": {"rebuttal": RIGHT},
        }.get(request.kind, {})
        reply = self.replies.get(request.kind, {})
        reply = reply(request) if callable(reply) else reply
        return request.filled(**usual | reply) if isinstance(reply, dict) else reply


@pytest.fixture
def desk(run, monkeypatch):
    desk = Desk(run)
    with desk.server:
        for name, value in desk.server.env.items():
            monkeypatch.setenv(name, value)
        yield desk


def cards(session, kind):
    return [card for card in session["cards"] if card["kind"] == kind]


def statuses(session):
    return [point["status"] for point in session["result"]["points"]]


def ask(*questions, desk="accounting"):
    return {"followups": [{"desk": desk, "question": question} for question in questions]}
