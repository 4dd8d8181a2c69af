"""A board as a page shows it. The work grows with what is shown, however many cards the session has."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from storage.clock import now
from storage.tables.sessions import cards, edges, events, sessions
from whiteboard.app import App
from whiteboard.engine.change import unknown
from whiteboard.engine.records import CardView

COLUMNS = {
    "queued": ("waiting", "ready"),
    "running": ("running",),
    "stopped": ("failed", "cancelled"),
    "completed": ("completed",),
}
PER_COLUMN = 40
# Past this, a graph is drawn around one card, since the whole could not be read.
WHOLE_GRAPH = 60
NEIGHBOURS = 10


@dataclass(frozen=True)
class Column:
    name: str
    total: int
    cards: Sequence[CardView]


@dataclass(frozen=True)
class Kanban:
    columns: Sequence[Column]
    drawn: Sequence[CardView]
    # The card around which the graph is drawn, when it is not whole.
    centre: str | None
    # Every card above, and those that asked for them.
    cards: Mapping[str, CardView]
    # The titles that more than one analyst's card has.
    shared: Collection[str]


@dataclass(frozen=True)
class Progress:
    # The event after which to listen: the latest, or the one before the text of the running cards.
    after: int
    paused: bool
    max_tokens: int


def progress(app: App, session_id: str) -> Progress:
    """Read it before the session and its cards, so that no later change is missed."""
    running = sa.select(cards.c.id).where(cards.c.session_id == session_id, cards.c.status == "running")
    said = sa.select(sa.func.min(events.c.number) - 1).where(
        events.c.card_id.in_(running), events.c.type.in_(("note", "text"))
    )
    after = sa.func.coalesce(said.scalar_subquery(), sessions.c.last_event)
    query = sa.select(after, sessions.c.paused, sessions.c.max_tokens).where(sessions.c.id == session_id)
    with app.db.read() as connection:
        if row := connection.execute(query).first():
            return Progress(*row)
    raise unknown(session_id)


def kanban(app: App, session_id: str, search: str = "", page: int = 0, centre: str | None = None) -> Kanban:
    ours = [cards.c.session_id == session_id, ~cards.c.superseded]
    fields = (cards.c.id, cards.c.title, cards.c.analyst)
    wanted = [sa.or_(*(field.icontains(search, autoescape=True) for field in fields))] if search else []
    count = sa.select(cards.c.status, sa.func.count().label("cards")).where(*ours, *wanted)
    with app.db.read() as connection:
        counts = {row.status: row.cards for row in connection.execute(count.group_by(cards.c.status))}
        chosen = {
            name: connection.scalars(
                sa.select(cards.c.id)
                .where(*ours, *wanted, cards.c.status.in_(states))
                .order_by(cards.c.position)
                .limit(PER_COLUMN)
                .offset(page * PER_COLUMN)
            ).all()
            for name, states in COLUMNS.items()
        }
        drawn = set(connection.scalars(sa.select(cards.c.id).where(*ours).limit(WHOLE_GRAPH + 1)))
        if len(drawn) > WHOLE_GRAPH:
            first = (id_ for name in ("stopped", "running", "queued", "completed") for id_ in chosen[name])
            centre = centre or next(first, min(drawn))
            drawn = _around(connection, centre)
        else:
            centre = None
    found = {card.id: card for card in app.board.cards(session_id, drawn.union(*chosen.values()))}
    if askers := {card.spawned_by for card in found.values() if card.spawned_by} - set(found):
        found |= {card.id: card for card in app.board.cards(session_id, askers)}
    listed = set().union(*chosen.values())
    # In the order in which they ran, or will. A closing card is planned before the cards that it waits for.
    at = now()
    ordered = sorted(found.values(), key=lambda card: (card.started_at or at, len(card.depends_on)))
    # A card may have moved between the two reads, and goes where it is now.
    columns = [
        Column(
            name,
            sum(counts.get(state, 0) for state in states),
            [card for card in ordered if card.id in listed and card.status in states],
        )
        for name, states in COLUMNS.items()
    ]
    titles = Counter(card.title for card in found.values() if card.analyst)
    shared = {title for title, times in titles.items() if times > 1}
    return Kanban(columns, [card for card in found.values() if card.id in drawn], centre, found, shared)


def _around(connection: sa.Connection, centre: str) -> set[str]:
    """Its ancestors and descendants, a few of each generation."""
    found = {centre}
    for near, far in ((edges.c.child_id, edges.c.parent_id), (edges.c.parent_id, edges.c.child_id)):
        generation = {centre}
        while generation and len(found) < WHOLE_GRAPH:
            query = sa.select(far).where(near.in_(generation)).distinct().order_by(far).limit(NEIGHBOURS)
            generation = set(connection.scalars(query)) - found
            found |= generation
    return found
