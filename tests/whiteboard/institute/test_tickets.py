import json
import re
import shutil

import pytest
import sqlalchemy as sa

from storage.market.sources import SAMPLE
from storage.tables.outbox import outbox
from tests.institute import JANUARY, JUNE, LEAD, POINT, answering, compact, notes, prompts_of, rejecting
from tests.scripted import MODEL
from tests.sessions import AS_OF, REFUSED, RIGHT, STOCK, ask

DEFENCE = "渠道库存没有上升，" + RIGHT


def tickets(run, kind, *args):
    return run("tickets", "list", "--kind", kind, *args, "--json")


def asked_to_answer(desk):
    asked = (r for r in desk.server.requests if r.kind == "analyst" and "rejected" in r.schema["properties"])
    return sum(bool(re.search(rf"view_\d.*{POINT}", request.prompt)) for request in asked)


def test_a_disputed_point_is_one_ticket_however_often_it_is_raised(stored, desk, run):
    first = desk.research(**rejecting())
    desk.research(as_of=JUNE, **rejecting("经销商渠道， 非常健康"))
    (ticket,) = tickets(run, "disputed")
    assert (ticket["text"], ticket["times"], ticket["session"]) == (POINT, 2, first["id"])
    desk.research(subject="609902", **rejecting())
    assert len(tickets(run, "disputed")) == 2 and len(tickets(run, "disputed", "--code", STOCK)) == 1
    assert tickets(run, "disputed", "--limit", "1", "--offset", "1") == [ticket]


def test_points_that_differ_in_a_figure_are_two_tickets(desk, run):
    for point in ("动销率变化1.5%。", "动销率变化15%。", "动销率变化-15%。"):
        desk.research(**rejecting(point))
    assert len(tickets(run, "disputed")) == 3


def test_a_resolved_ticket_stays_resolved_and_its_note_reaches_the_analyst(stored, desk, run):
    desk.research(**rejecting())
    (ticket,) = tickets(run, "disputed")
    run("tickets", "resolve", ticket["id"], code=2)
    run("tickets", "resolve", "t0", "--note", "x", code=2)
    run("tickets", "resolve", ticket["id"], "--note", "长" * 600, code=2)
    run("tickets", "resolve", ticket["id"], "--note", "走访发现压货30%[✓]。")
    assert "走访" in run("tickets", "resolve", ticket["id"], "另一个说法", code=2).stderr
    (reply,) = [letter for letter in run("memory", "inbox", LEAD, "--json") if letter["kind"] == "reply"]
    assert reply["reason"] == "走访发现压货30%[?未核实]。"

    # The operator wrote with hindsight, so only a session about the present reads it.
    assert "走访" not in prompts_of(desk, AS_OF, **rejecting())
    assert tickets(run, "disputed") == [] and len(tickets(run, "disputed", "--status", "resolved")) == 1
    run("research", STOCK, "--model", MODEL)
    assert sum("走访" in prompt for prompt in desk.prompts("analyst")) == 1


def test_a_retry_that_upholds_the_point_withdraws_its_ticket_and_its_rejection(desk, run):
    session = desk.research(**rejecting(rebuttal=REFUSED), code=1)
    assert len(tickets(run, "disputed")) == 1
    desk.replies = {"consensus": rejecting()["consensus"]}
    run("retry", session["id"])
    for _ in range(2):
        assert tickets(run, "disputed", "--status", "all") == []
        assert [letter["kind"] for letter in run("memory", "inbox", LEAD, "--json")] == ["minutes"]
        run("rebuild")


def test_a_debates_items_to_verify_become_tickets(run):
    for _ in range(2):
        result = run("debate", STOCK, "--as-of", AS_OF, "--model", "rules", "--json")["result"]
    assert len(tickets(run, "verify")) == len(set(result["to_verify"])) > 0


def test_new_tickets_are_announced_once_and_not_on_replay(desk, run, app, tmp_path, monkeypatch):
    def announced():
        with app.db.read() as connection:
            return connection.scalars(
                sa.select(outbox.c.message).where(outbox.c.event == "ticket.opened")
            ).all()

    run("demo")
    monkeypatch.setenv("WHITEBOARD_DATA", str(shutil.copytree(SAMPLE, tmp_path / "real")))
    replies = rejecting(analyst=answering("keep", DEFENCE))
    desk.research(**replies)
    desk.research(**replies)
    (message,) = announced()
    assert POINT in message["lines"][0]
    with app.db.write() as connection:
        connection.execute(sa.text("DELETE FROM outbox"))
        connection.execute(sa.text("DELETE FROM tickets"))
    run("rebuild")
    assert announced() == [] and tickets(run, "disputed")


def test_a_lead_reaches_the_colleagues_inbox_and_next_card(desk, run):
    desk.research("--max-depth", "0", analyst=ask("应收账款为什么增长得比收入快？"))
    assert "lead" in [letter["kind"] for letter in run("memory", "inbox", "earnings-quality", "--json")]
    assert "同事的线索：应收账款为什么" in prompts_of(desk, AS_OF)


def test_a_defence_costs_no_call_shows_in_the_report_and_is_owed_once(desk, run):
    first = desk.research(**rejecting())
    assert not any("rejected" in request.schema["properties"] for request in desk.server.requests)
    second = desk.research(analyst=answering("keep", DEFENCE))
    assert asked_to_answer(desk) == 1 and second["usage"]["calls"] == first["usage"]["calls"]
    report = run("report", second["id"]).stdout
    assert "对此前被否决观点的交代" in report and "渠道库存没有上升" in report
    desk.research()
    assert asked_to_answer(desk) == 1 and tickets(run, "undefended") == []
    compact(desk, run)
    assert [(note["text"], note["owes"]) for note in notes(run, "kept")] == [(POINT, [])]


def test_a_kept_view_without_a_defence_raises_a_ticket(desk, run):
    first = desk.research(**rejecting())
    second = desk.research(analyst=lambda request: json.dumps({"view": POINT, "analysis": RIGHT}))
    (ticket,) = tickets(run, "undefended")
    assert (ticket["text"], ticket["analysts"]) == (POINT, [LEAD])
    assert second["usage"]["calls"] == first["usage"]["calls"]
    assert "也没有辩护" in run("report", second["id"]).stdout


@pytest.mark.parametrize(("decision", "owed"), [("keep", 1), ("change", 0)])
def test_a_view_kept_at_compaction_is_owed_in_the_next_report_on_that_subject(desk, run, decision, owed):
    desk.research(as_of=JUNE, **rejecting())
    compact(desk, run, answering(decision, "我另有考虑。"))
    desk.research(subject="609902")
    desk.research(as_of=JANUARY)
    assert asked_to_answer(desk) == 0
    desk.research(analyst=answering("keep", DEFENCE))
    assert asked_to_answer(desk) == owed
    compact(desk, run)
    desk.research()
    assert asked_to_answer(desk) == owed


def test_a_point_that_was_never_heard_is_a_ticket_but_no_rejection(desk, run):
    desk.research(**rejecting(challenge=REFUSED), code=1)
    desk.research()
    assert len(tickets(run, "disputed")) == 1 and asked_to_answer(desk) == 0
