import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from storage.clock import today
from whiteboard.operations import reports, schedule, topics, watchlist
from whiteboard.operations.research import research


@pytest.fixture
def app(apps, folder):
    return apps(data=str(folder))


def publish(folder, title, code="609901", days=0):
    with (folder / "announcements.csv").open("a", encoding="utf-8") as file:
        file.write(f"{code},{today() + timedelta(days=days)},{title},\n")


def finished(app, stock, **more):
    return app.engine.wait(research(app, stock, **more)).id


def pitched(app):
    return [topic for topic in topics.pending(app) if topic.source == "watchlist"]


def test_only_what_is_published_after_watching_is_news(app, folder):
    publish(folder, "旧公告")
    watchlist.add(app, ["示例精工"])
    assert [news.disclosures for news in watchlist.check(app)] == [()]
    publish(folder, "2020年的公告", days=-200)
    publish(folder, "股东大会通知")
    publish(folder, "别家的公告", code="609902")
    (news,) = watchlist.check(app)
    assert [d.title for d in news.disclosures] == ["股东大会通知"]
    publish(folder, "关于收到立案告知书的公告", days=1)
    list(watchlist.check(app))
    (topic,) = pitched(app)
    assert "立案" in topic.text and topic.priority > news.topic.priority


def test_an_announcement_outdates_the_reports_that_missed_it(app, folder):
    publish(folder, "读过的晚间公告", days=1)
    old, past = finished(app, "609901"), finished(app, "609901", as_of="2025-01-15")
    other = finished(app, "609902")
    publish(folder, "业绩预亏公告")
    tick = schedule.tick(app, "2025-03-03T10:15")
    marks = watchlist.outdated(app, [old, past, other])
    assert {session: mark.title for session, mark in marks.items()} == {old: "业绩预亏公告"}
    assert "This report is outdated" in reports.export(app, old, "md").decode()
    assert json.loads(reports.export(app, old, "json"))["outdated"]["title"] == "业绩预亏公告"
    assert "业绩预亏公告" in app.engine.wait(tick.session).title
    assert not any(news.disclosures or news.outdated for news in watchlist.check(app))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_report_that_read_the_announcement_stands_and_nothing_is_pitched(app, folder):
    watchlist.add(app, ["609901"])
    publish(folder, "业绩预亏公告")
    session = finished(app, "609901")
    list(watchlist.check(app))
    assert not watchlist.outdated(app, [session]) and not pitched(app)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_new_statement_is_a_filing(app, folder):
    session = finished(app, "609901")
    path = folder / "statements.csv"
    columns = path.read_text(encoding="utf-8").splitlines()[0].split(",")
    row = {"code": "609901", "period_end": "2025-06-30", "published": str(today()), "revenue": "1000000000"}
    with path.open("a", encoding="utf-8") as file:
        file.write(",".join(row.get(column, "") for column in columns) + "\n")
    later = finished(app, "609901")
    (news,) = watchlist.check(app)
    assert news.outdated == (session,)
    assert watchlist.outdated(app, [session, later])[session].title == "2025年半年度报告"


def test_two_processes_pitch_one_announcement_once(apps, app, folder):
    watchlist.add(app, ["609901"])
    publish(folder, "业绩预亏公告")
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(lambda each: list(watchlist.check(each)), [apps(data=str(folder)) for _ in range(4)])
        )
    assert len(topics.history(app)) == 1


def test_a_failed_check_is_shown_and_loses_nothing(app, folder):
    watchlist.add(app, ["609901", "609902"])
    publish(folder, "业绩预亏公告")
    good = (folder / "announcements.csv").read_bytes()
    (folder / "announcements.csv").write_bytes(good + b"609901,someday,x,\n")
    assert [bool(news.error) for news in watchlist.check(app)] == [True, False]
    assert "someday" in watchlist.watched(app)[0].error
    (folder / "announcements.csv").write_bytes(good)
    list(watchlist.check(app))
    assert len(pitched(app)) == 1 and watchlist.watched(app)[0].error is None


def test_a_removed_stock_is_no_longer_followed(app, folder):
    watchlist.add(app, ["609901"])
    watchlist.remove(app, "示例精工")
    publish(folder, "业绩预亏公告")
    assert list(watchlist.check(app)) == []
