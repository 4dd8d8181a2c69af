"""Reading analysts' memories and inboxes, and opening the session that compacts them."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta

import sqlalchemy as sa

from agents.memory.records import INBOX, Letter, Note, Version
from agents.stances import HORIZON
from storage.clock import today
from storage.errors import BadInput, NotFound
from storage.frozen import Frozen
from storage.market.cutoff import parse_cutoff
from storage.tables import institute as tables
from storage.text import Text
from whiteboard.app import App
from whiteboard.engine.change import Change
from whiteboard.engine.records import Limits, NewSession, Priority
from whiteboard.institute import calls, mail, versions
from whiteboard.institute.past import showing_sample
from whiteboard.institute.records import Page
from whiteboard.operations.analysts import analyst_named

_TITLE = Text(zh="整理记忆", en="Memory compaction")


class MemoryView(Frozen):
    analyst: str
    name: Text
    # Whether this is its memory of the sample's fictional companies.
    sample: bool
    # None until its first compaction.
    version: Version | None
    notes: tuple[Note, ...]


def memory(
    app: App, analyst: str, as_of: str | None = None, number: int | None = None, sample: bool | None = None
) -> MemoryView:
    """An analyst's latest memory, or as it stood on a day, or one version of it."""
    if as_of is not None and number is not None:
        raise BadInput("日期和版本号只能指定一个。", "Give a date or a version, not both.")
    who = analyst_named(app, analyst)
    with app.db.read() as connection:
        sample = showing_sample(connection, sample)
        version = versions.heads(connection, sample, _day(as_of)).get(who.id)
    if number is not None:
        if not (version and 1 <= number <= version.number):
            raise NotFound(
                f"{who.id} 的记忆没有第 {number} 版。", f"The memory of {who.id} has no version {number}."
            )
        version = history(app, who.id, 1, version.number - number, sample).items[0]
    notes = app.past.memory(version).notes if version else ()
    return MemoryView(analyst=who.id, name=who.name, sample=sample, version=version, notes=notes)


def memories(
    app: App, as_of: str | None = None, number: int | None = None, sample: bool | None = None
) -> list[MemoryView]:
    """The memory of every analyst who has one."""
    with app.db.read() as connection:
        heads = versions.heads(connection, showing_sample(connection, sample), _day(as_of))
    known = (a.id for a in app.roster if a.id in heads and heads[a.id].number >= (number or 0))
    return [memory(app, analyst, as_of, number, sample) for analyst in known]


def history(
    app: App, analyst: str, limit: int = 20, offset: int = 0, sample: bool | None = None
) -> Page[Version]:
    """The versions of an analyst's memory, newest first."""
    who, table = analyst_named(app, analyst), tables.versions
    with app.db.read() as connection:
        ours = (versions.line(who.id, showing_sample(connection, sample)), table.c.kept)
        query = sa.select(table).where(*ours).order_by(table.c.number.desc()).limit(limit).offset(offset)
        found = tuple(Version.model_validate(row) for row in connection.execute(query).mappings())
        total = connection.scalar(sa.select(sa.func.count()).where(*ours))
    return Page[Version](items=found, total=total or 0, offset=offset)


def inbox(
    app: App,
    analyst: str,
    as_of: str | None = None,
    limit: int = 20,
    offset: int = 0,
    sample: bool | None = None,
) -> Page[Letter]:
    """Minutes, leads and replies that the analyst's memory had not taken in, newest first."""
    who = analyst_named(app, analyst)
    with app.db.read() as connection:
        unread = mail.unread(showing_sample(connection, sample), _day(as_of))
        where = (unread, tables.mail.c.analyst == who.id, tables.mail.c.kind.in_(INBOX))
        letters = mail.read(connection, *where, limit=limit, offset=offset)
        total = connection.scalar(sa.select(sa.func.count()).where(*where))
    return Page[Letter](items=tuple(letters), total=total or 0, offset=offset)


def compact(
    app: App, priority: Priority = Priority.MANUAL, alongside: Callable[[Change], None] | None = None
) -> str | None:
    """Open a compaction, which also scores the calls that are due. Its id, or None if nothing is new."""
    # Only this operation needs the models and the market data, which are slow to import.
    from agents.models.protocol import RULES
    from whiteboard.flows.compaction import MOST_LETTERS, Agenda, Backlog, compaction_plan
    from whiteboard.institute.scoring import score
    from whiteboard.operations.briefs import base_brief

    settings, backlogs, due = app.settings, [], []
    # A paid model is not spent on the demo's companies unless they are what the operator works on.
    for fictional in (False, True) if settings.data == "sample" or settings.model == RULES else (False,):
        with app.db.read() as connection:
            due += calls.unscored(connection, fictional, today() - timedelta(days=HORIZON * 7 // 5))
        heads, waiting = _waiting(app, fictional)
        called = {call.analyst for call in due if call.subject.fictional == fictional}
        for analyst in (analyst.id for analyst in app.roster if waiting[analyst.id] or analyst.id in called):
            letters = sorted(waiting[analyst], key=lambda letter: letter.dated)
            backlogs.append(
                Backlog(
                    analyst=analyst,
                    fictional=fictional,
                    base=heads.get(analyst),
                    letters=tuple(letters[:MOST_LETTERS]),
                    unread=len(letters),
                )
            )
    # Only a card may wait for the network. A folder tells at once whether it has the prices yet.
    news = any(each.letters for each in backlogs) or any(call.data == "akshare" for call in due)
    if not (news or score(due, app.source, settings.lang).scores):
        return None
    brief = base_brief(app, parse_cutoff(None), settings.data)
    agenda = Agenda(**dict(brief), backlogs=tuple(backlogs), due=tuple(due))
    session = NewSession(
        kind="compaction",
        title=_TITLE[settings.lang],
        as_of=agenda.cutoff.day,
        lang=settings.lang,
        model=agenda.model,
        priority=priority,
        limits=Limits(max_tokens=settings.max_tokens, max_cost=settings.max_cost),
        params=agenda.model_dump(mode="json"),
        plan=compaction_plan(agenda, settings.lang),
    )
    return app.engine.open(session, alongside)


def _waiting(app: App, fictional: bool) -> tuple[dict[str, Version], dict[str, list[Letter]]]:
    """Each analyst's latest version, and the letters that it has not taken in, oldest first."""
    oldest = (tables.mail.c.created_at, tables.mail.c.id)
    query = sa.select(tables.mail.c.letter).where(mail.unread(fictional)).order_by(*oldest)
    while True:
        waiting: dict[str, list[Letter]] = defaultdict(list)
        with app.db.read() as connection:
            heads = versions.heads(connection, fictional)
            for letter in map(Letter.model_validate, connection.scalars(query).all()):
                waiting[letter.analyst].append(letter)
            # Another compaction may have committed between the two reads.
            if heads == versions.heads(connection, fictional):
                return heads, waiting


def _day(as_of: str | None) -> date:
    return date.max if as_of is None else parse_cutoff(as_of).day
