import shutil
import threading
from datetime import date

import pytest
import sqlalchemy as sa
from pydantic_core import to_json
from sqlmodel import SQLModel

from agents.memory.records import Subject, Version
from agents.plan import Outcome
from storage.errors import Unavailable
from storage.market.folder import FolderSource
from storage.market.sources import SAMPLE
from storage.tables import institute as tables
from tests import engines
from tests.institute import (
    JANUARY,
    JUNE,
    LEAD,
    MARCH,
    POINT,
    answering,
    compact,
    everything,
    notes,
    prompts_of,
    rejecting,
)
from tests.scripted import MODEL, Reply
from tests.sessions import AS_OF, REFUSED, RIGHT, STOCK, WRONG, cards
from tests.talkative import Talkative
from whiteboard.engine.rebuild import rebuild
from whiteboard.institute.records import Compacted, Raised, Ticketed
from whiteboard.operations import memory, research
from whiteboard.operations.repair import rebuild as rebuild_all
from whiteboard.writers import WRITERS

REASONING = "纪要只说我没有给出证据，并没有证明我错了。"


def archived(app):
    with app.db.read() as connection:
        rows = connection.execute(sa.select(tables.versions).order_by(tables.versions.c.id)).all()
    return rows, [dict(app.board.archive.read_files(row.card, row.attempt)) for row in rows]


def forget_everything(app):
    with app.db.write() as connection:
        for table in reversed(SQLModel.metadata.sorted_tables):
            if not table.name.startswith("library"):
                connection.execute(sa.delete(table))


def test_the_committee_leaves_every_memory_byte_identical(desk, run, app):
    first = desk.research(**rejecting())
    compact(desk, run)
    before, shown = archived(app), run("memory", "show", "--json")
    assert before[0] and shown
    desk.research(command="committee", **rejecting("另一个会被否决的观点。"))
    run("committee", "--session", first["id"], "--model", MODEL, "--json")
    assert (archived(app), run("memory", "show", "--json")) == (before, shown)
    assert "另一个会被否决的观点。" in [letter["text"] for letter in run("memory", "inbox", LEAD, "--json")]


def test_reasoning_about_minutes_enters_memory_and_no_earlier_session_sees_it(stored, desk, run):
    desk.research(as_of=JUNE, **rejecting())
    assert run("memory", "show", LEAD, "--json")["version"] is None
    session = compact(desk, run, answering("change", REASONING, on_minutes="纪要让我改用现金流检验渠道。"))
    assert (
        session["kind"] == "compaction"
        and POINT in desk.prompts("compaction")[0] + desk.prompts("compaction")[-1]
    )
    assert [(n["text"], n["reason"]) for n in notes(run, "retracted")] == [(POINT, REASONING)]
    assert run("memory", "inbox", LEAD, "--json") == []
    assert notes(run, "retracted", "--as-of", "2024-06-13") == []

    january = prompts_of(desk, JANUARY)
    assert not any(text in january for text in (REASONING, POINT, "改用现金流", "你的记忆", "收件箱"))
    assert all(text in prompts_of(desk, JUNE) for text in (REASONING, "改用现金流"))


def test_june_never_reaches_january_even_before_compaction(desk):
    desk.research(
        as_of=JUNE, **rejecting("六月才知道的事。", analyst={"view": "六月的观点。", "followups": []})
    )
    assert "六月" not in prompts_of(desk, JANUARY)
    assert "六月才知道的事" in prompts_of(desk, "2024-06-17")


def echo(request):
    """An analyst that remembers whichever months it was shown."""
    months = [month for month in ("一月", "六月") if month in request.prompt]
    return {"stance": "记得" + "和".join(months), "lesson": "教训来自" + months[-1]}


def test_one_compaction_of_two_dates_keeps_them_apart(stored, desk, run):
    for day, view in ((JUNE, "六月的观点。"), (JANUARY, "一月的观点。")):
        desk.research(as_of=day, analyst={"view": view})
    compact(desk, run, lambda request: echo(request) if "月的观点" in request.prompt else {})
    march = prompts_of(desk, MARCH)
    assert "记得一月" in march and "六月" not in march


def test_january_researched_late_neither_leaks_nor_displaces_june(desk, run):
    desk.research(as_of=JUNE, analyst={"view": "六月的观点。"})
    compact(desk, run, {"stance": "六月的立场。"})
    desk.research(as_of=JANUARY, **rejecting("一月被否决的观点。"))
    compact(desk, run, answering("change", "回头看六月就知道。", stance="一月的立场，写于六月之后。"))
    march = prompts_of(desk, MARCH)
    assert "六月" not in march and "一月被否决的观点" in march
    assert [note["text"] for note in notes(run, "stance")] == ["六月的立场。"]


def test_figures_in_memory_carry_their_marks(desk, run):
    desk.research(analyst={"view": WRONG})
    compact(desk, run, {"stance": RIGHT + WRONG.replace("亿元", "亿元[✓]"), "lesson": RIGHT})
    assert all("9876.54亿元[✗" in prompt for prompt in desk.prompts("compaction") if "9876" in prompt)
    (stance,), (lesson,) = notes(run, "stance", "--as-of", AS_OF), notes(run, "lesson", "--as-of", AS_OF)
    assert "29.76亿元[✓]" in stance["text"] and "9876.54亿元[✗应为29.76亿元]" in stance["text"]
    assert "29.76亿元[?未核实]" in lesson["text"]


def test_a_card_loads_its_own_memory_on_its_own_subject(desk, run):
    desk.research()
    compact(
        desk,
        run,
        lambda r: {"stance": "机械的立场。", "lesson": "通用的教训。"} if "机械" in r.prompt else {},
    )
    prompts_of(desk, AS_OF)
    assert ["机械的立场" in prompt for prompt in desk.prompts("analyst")].count(True) == 1
    assert all("机械的立场" not in request.messages[0]["content"] for request in desk.server.requests)
    assert "机械的立场" not in "".join(desk.prompts("ruling") + desk.prompts("challenge"))
    assert "机械的立场" not in prompts_of(desk, AS_OF, subject="609902")


def test_a_retried_card_sends_the_prompt_it_sent_before(desk, run):
    desk.research(**rejecting())
    desk.server.requests.clear()
    failed = desk.research(analyst=REFUSED, code=1)
    before = sorted(desk.prompts("analyst"))
    compact(desk, run, answering("change", REASONING))
    desk.server.requests.clear()
    run("retry", failed["id"], "--json")
    assert sorted(desk.prompts("analyst")) == before


def test_only_analysts_with_something_new_get_a_card(run):
    assert run("memory", "compact", "--model", "rules", "--json") is None
    demo = run("demo", "--json")
    session = run("memory", "compact", "--model", "rules", "--json")
    spoke = {card["analyst"] for card in cards(demo, "analyst") + cards(demo, "followup")}
    assert {card["analyst"] for card in cards(session, "compaction")} == spoke
    assert run("memory", "compact", "--model", "rules", "--json") is None
    assert all(note["owes"] for note in notes(run, "kept")) and "坚持" in run("memory", "show", LEAD).stdout
    assert "记忆整理" in run("report", session["id"]).stdout
    assert run("demo", "--json")["usage"] == demo["usage"]


def test_two_compactions_at_once_lose_nothing(stored, app, run):
    app.engine.wait(research.research(app, STOCK, as_of=AS_OF))
    first = memory.compact(app)
    app.engine.pause(first)
    app.engine.wait(research.research(app, "609902", as_of=AS_OF))
    second = memory.compact(app)
    for session in (second, first):
        app.engine.resume(session)
        assert app.engine.wait(session).status == "completed"
    if third := memory.compact(app):
        app.engine.wait(third)
    subjects = {note.subject.key for note in memory.memory(app, "valuation").notes if note.kind == "stance"}
    assert subjects == {STOCK, "609902"} and memory.compact(app) is None
    numbers = [version.number for version in memory.history(app, "valuation").items]
    assert numbers == list(range(len(numbers), 0, -1))


def test_what_an_overtaken_compaction_alone_took_in_is_unread_again(tmp_path, database_url):
    def forked(job):
        version = Version(
            id=job.session_id, analyst="a", fictional=False, number=1, base=None, dated=date(2025, 1, 1),
            card=job.card_id, attempt=1,
        )  # fmt: skip
        return Outcome("", records=[Compacted(version=version, letters=(job.session_id,)).record])

    with engines.toy_engine(database_url, tmp_path / "archive", forked, writers=WRITERS) as engine:
        plan = engines.session(engines.card("a")).model_copy(update={"kind": "compaction"})
        opened = [engines.finish(engine, engine.open(plan)).id for _ in range(3)]
        taken = sa.select(tables.intake.c.letter_id).join(tables.versions).where(tables.versions.c.kept)
        with engine.ledger.db.read() as connection:
            assert connection.scalars(taken).all() == opened[-1:]


def test_a_spent_budget_keeps_the_steps_that_were_paid_for(desk, run):
    for day in (JANUARY, JUNE):
        desk.research(as_of=day)
    paid = {"prompt_tokens": 7000, "completion_tokens": 100}

    desk.replies = {"compaction": lambda request: Reply(request.filled(), usage=paid)}
    session = run("memory", "compact", "--model", MODEL, "--max-tokens", "33000", "--json", code=0)
    assert any(each["left"] for each in session["result"]["memories"])
    compact(desk, run)
    assert compact(desk, run) is None


@pytest.mark.parametrize("kind", ["research", "committee", "backtest"])
def test_no_other_kind_of_session_can_write_memory(tmp_path, kind):
    version = Version(
        id="v", analyst="a", fictional=False, number=1, base=None, dated=date.min, card="c", attempt=1
    )
    record = Compacted(version=version, letters=("l",)).record
    url, handler = f"sqlite:///{tmp_path / 'db'}", lambda job: Outcome("", records=[record])
    with engines.toy_engine(url, tmp_path / "archive", handler, writers=WRITERS) as engine:
        view = engines.finish(
            engine, engine.open(engines.session(engines.card("a")).model_copy(update={"kind": kind}))
        )
        assert view.status == "failed" and "Only a compaction" in view.cards[0].telemetry.error
        rebuild(engine.ledger, view.id, "en")
        with engine.ledger.db.read() as connection:
            assert connection.execute(sa.select(tables.versions)).all() == []


def test_a_backtest_reads_and_writes_nothing(app, run):
    app.engine.wait(research.demo(app))
    before, seen = everything(run), []
    ticket = Raised(id="t1", kind="verify", subject=Subject(key=STOCK, name=""), as_of=date.min, text="x")

    def handler(job):
        seen.append(app.past.remembered(job.session_id, [STOCK], True, memory.parse_cutoff(None)))
        return Outcome("", records=[Ticketed(tickets=(ticket,)).record])

    app._handlers = {"toy": handler}
    plan = engines.session(engines.card("a"))
    app.engine.wait(app.engine.open(plan.model_copy(update={"kind": "backtest"})))
    assert seen == [{}] and everything(run) == before
    app.engine.wait(app.engine.open(plan))
    assert seen[1] and everything(run) != before


def test_fictional_companies_stay_out_of_real_work(desk, run, tmp_path, monkeypatch):
    desk.research(**rejecting())
    compact(desk, run, {"lesson": "示例公司的教训。"})
    run("demo")
    # The same codes, as real companies.
    monkeypatch.setenv("WHITEBOARD_DATA", str(shutil.copytree(SAMPLE, tmp_path / "real")))
    assert compact(desk, run) is None
    prompts = prompts_of(desk, AS_OF)
    assert "示例公司的教训" not in prompts and "收件箱" not in prompts and "view_1" not in prompts
    assert not any(ticket["subject"]["fictional"] for ticket in run("tickets", "--json"))
    assert run("memory", "show", "--json") == [] and run("memory", "show", "--sample", "--json")


def test_calls_are_scored_once_and_dated_by_the_horizons_end(stored, desk, run):
    desk.research(as_of=JANUARY, analyst=lambda r: {"stance": "bullish" if "机械" in r.prompt else "bearish"})
    desk.research(as_of=JANUARY, analyst={"stance": "neutral"})
    session = compact(desk, run, lambda r: {"lesson": "事后的教训。"} if "程序按行情计算" in r.prompt else {})
    (call,) = run("analysts", LEAD, "--json")["calls"]
    score = call["score"]
    gain = score["stock_return"] - score["benchmark_return"]
    records = {each["id"]: each["record"] for each in run("analysts", "--json")}
    assert call["stance"] == "bullish" and call["hit"] == (gain > 0) and session["result"]["scored"] == 4
    assert records[LEAD]["hits"] + records["valuation"]["hits"] == 1 and records[LEAD]["backdated"] == 1
    assert records[LEAD]["excess_return"] == pytest.approx(gain) == -records["valuation"]["excess_return"]
    assert [note["dated"] for note in notes(run, "score")] == [score["exit"]] and score["exit"] > MARCH
    assert compact(desk, run) is None
    assert "%" in run("analysts", LEAD).stdout

    march = prompts_of(desk, MARCH)
    assert "你的记忆" in march and "事后的教训" not in march and "战绩：" not in march
    assert "事后的教训" in prompts_of(desk, score["exit"])


def test_live_prices_are_fetched_by_a_card_and_a_source_that_is_down_is_named(desk, run, monkeypatch):
    threads, down = [], []

    class Live(FolderSource):
        def prices(self, company):
            threads.append(threading.current_thread())
            if down:
                raise Unavailable("连不上行情服务。", "The price feed cannot be reached.")
            return super().prices(company)

    monkeypatch.setattr("storage.market.sources.open_source", lambda *_: Live(SAMPLE))
    desk.research("--data", "akshare", as_of=JANUARY)
    down.append(True)
    first, second = compact(desk, run), compact(desk, run)
    assert [len(session["result"]["memories"]) for session in (first, second)] == [4, 0]
    assert "连不上行情服务" in run("report", second["id"]).stdout
    down.clear()
    assert compact(desk, run)["result"]["scored"] == 4
    assert threads and threading.current_thread() not in threads


def test_the_archive_alone_brings_everything_back_in_any_order(stored, app, desk, run):
    desk.research(as_of=JANUARY, **rejecting())
    compact(desk, run, answering("keep", REASONING))
    desk.research(as_of=JUNE, **rejecting("另一个观点。"))
    run("tickets", "resolve", run("tickets", "--kind", "disputed", "--json")[0]["id"], "--note", "查过了。")
    before = everything(run)
    assert all(before)
    run("rebuild")
    assert everything(run) == before
    newest_first = [session.id for session in app.board.sessions()]
    for order in (newest_first, newest_first[::-1]):
        forget_everything(app)
        assert everything(run) != before
        for session in order:
            rebuild_all(app, session)
        assert everything(run) == before


def test_no_row_holds_large_text(desk, run, app):

    desk.server.reply = Talkative()
    desk.research("--max-depth", "0")
    run("memory", "compact", "--model", "rules")
    with app.db.read() as connection:
        for table in (tables.versions, tables.mail, tables.calls, tables.tickets):
            sizes = [len(to_json(row._asdict())) for row in connection.execute(sa.select(table))]
            assert 0 < max(sizes) < 3000


def test_unknown_analysts_and_versions_are_bad_input(run):
    assert "analysts" in run("memory", "show", "nobody-at-all", code=2).stderr
    assert "3" in run("memory", "show", LEAD, "--version", "3", code=2).stderr
    assert run("memory", "show", "估值分析师", "--json")["analyst"] == "valuation"
