"""Every change of a card's state. Each update names the state, and the attempt, that it expects.

waiting → ready → running → completed, failed or cancelled

A parked card is running, but no process holds it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam as bound

from agents.plan import CardSpec, Refusal, Usage
from storage.tables.remote import remote_jobs
from storage.tables.sessions import cards, edges, events
from whiteboard.engine import allowance, graph, ids
from whiteboard.engine.archive import CardManifest
from whiteboard.engine.change import Change, Ready, Writer
from whiteboard.engine.records import Limits, Telemetry
from whiteboard.engine.telemetry import clip

Card = sa.Row[*tuple[Any, ...]]

# What a card gives up when it stops running.
_IDLE = {"owner": None, "due_at": None, "provider": None, "reserved_tokens": 0, "reserved_cost": 0.0}

# The statements that every card meets are built once.
_THIS = cards.c.id == bound("card")
_HELD = sa.and_(_THIS, cards.c.status == "running", cards.c.attempt == bound("held"))
_OURS = sa.and_(cards.c.session_id == bound("session"), ~cards.c.superseded)
_CLAIM = (
    sa.update(cards)
    .where(_THIS, cards.c.status == "ready", cards.c.due_at <= bound("now"))
    .where(cards.c.crashes < bound("most_crashes"))
    .values(status="running", attempt=cards.c.attempt + 1)
    .returning(*cards.c["id", "spec", "attempt", "retried_at", "excused", "crashes", "telemetry"])
)
_HOLDING = sa.select(cards.c.telemetry, cards.c.depth).where(_HELD)
_SET = sa.update(cards).where(_THIS)
_SET_HELD = sa.update(cards).where(_HELD)
_MEET = sa.update(edges).where(edges.c.parent_id == bound("card")).values(met=True)
_UNBLOCK = (
    sa.update(cards)
    .where(cards.c.status.concat("") == "waiting")  # The concat keeps SQLite from searching by status.
    .where(~sa.exists().where(edges.c.child_id == cards.c.id, edges.c.met == sa.false()))
    .values(status="ready")
    .returning(cards.c.priority, cards.c.position, cards.c.id)
)
_UNBLOCK_CHILDREN = _UNBLOCK.where(
    cards.c.id.in_(sa.select(edges.c.child_id).where(edges.c.parent_id == bound("card")))
)
_ACTIVE = (
    sa.select(cards.c.id)
    .where(cards.c.session_id == bound("session"))
    .where(sa.or_(cards.c.status == "ready", cards.c.status == "running"))
    .limit(1)
)


def add(change: Change, specs: Sequence[CardSpec], *, added: bool) -> None:
    """Put the plan's cards on the board, or later ones that an operator `added`.

    A result card that closes after one of them takes it in, and runs again if it has begun.
    """
    nodes, result = _nodes(change), ids.key_of(change.session["result_card"])
    stale = result in nodes and any(spec.stage < nodes[result].stage for spec in specs)
    if stale:
        nodes[result] = nodes[result]._replace(status="waiting")
    _insert(change, specs, nodes, added=added, spawner=None, depth=0)
    if stale:
        reopen(change, [change.session["result_card"]])
    else:
        _reopen_session(change)
        _unblock_all(change)


def claim(change: Change, card_id: str, owner: str, until: datetime, crashes: int = 10**9) -> Card | None:
    """Take a ready card, unless it has been running in `crashes` lost processes or more."""
    if change.session["paused"]:
        return None
    values = {"owner": owner, "due_at": until, "started_at": change.at, "most_crashes": crashes}
    card = change.connection.execute(_CLAIM, {"card": card_id, "now": change.at, **values}).first()
    if card is not None:
        change.emit("running", card_id)
    return card


def force_claim(change: Change, card_id: str, attempt: int, started_at: datetime | None) -> None:
    """The claim that an archived attempt once made. Only `rebuild` may skip the guard."""
    values = {"status": "running", "attempt": attempt, "started_at": started_at}
    change.connection.execute(_SET, {"card": card_id, **values})


def release(change: Change, card_id: str, attempt: int, not_before: datetime, crashed: bool = False) -> None:
    """Give up an attempt that went wrong, so that another can be made."""
    update = _SET_HELD.values(crashes=cards.c.crashes + int(crashed))
    _make_ready(change, update, not_before, card=card_id, held=attempt)


def hand_back(change: Change, card_id: str, attempt: int) -> None:
    """Give up an attempt through no fault of the card's, so that it does not count towards the cap."""
    _make_ready(change, _SET_HELD.values(excused=cards.c.excused + 1), change.at, card=card_id, held=attempt)


def park(change: Change, card_id: str, attempt: int) -> None:
    """Let go of a card until `wake`, or until its remote job's deadline."""
    job = change.connection.execute(sa.select(remote_jobs).where(remote_jobs.c.card_id == card_id)).first()
    # A quick job's callback can come before this commits.
    if job is None or job.news:
        hand_back(change, card_id, attempt)
    else:
        values = _IDLE | {"due_at": job.deadline}
        change.connection.execute(_SET_HELD, {"card": card_id, "held": attempt, **values})


def wake(change: Change, card_id: str) -> None:
    """Make a parked card ready. Any other card is left as it is."""
    parked = _SET.where(cards.c.status == "running", cards.c.owner.is_(None))
    _make_ready(change, parked.values(excused=cards.c.excused + 1), change.at, card=card_id)


def _make_ready(change: Change, update: sa.Update, not_before: datetime, **names: object) -> None:
    update = update.returning(cards.c.priority, cards.c.position, cards.c.id)
    if row := change.connection.execute(
        update, names | _IDLE | {"status": "ready", "due_at": not_before}
    ).first():
        forget_progress(change, row.id)
        change.emit("ready", row.id)
        if not_before <= change.at:
            change.ready.append(Ready(*row))


def finish(
    change: Change,
    manifest: CardManifest,
    writers: Mapping[str, Writer],
    refused: Mapping[str, Refusal] | None = None,
) -> Mapping[str, Refusal] | None:
    """Accept an attempt's result, and return which of its cards were refused; or None if it is stale."""
    held = {"card": manifest.card_id, "held": manifest.attempt}
    card = change.connection.execute(_HOLDING, held).first()
    if card is None:
        return None
    telemetry = manifest.telemetry
    charge(change, card.telemetry, telemetry.usage)
    change.emit(manifest.status, manifest.card_id)
    if manifest.cards:
        refused = _spawn(change, manifest, card.depth, refused)
        left_out = {key: why for key, why in refused.items() if why != "budget"}
        telemetry = telemetry.model_copy(update={"refused": left_out})
    values = {"status": manifest.status, "telemetry": telemetry, "finished_at": manifest.finished_at}
    change.connection.execute(_SET_HELD, held | _IDLE | values)
    for record in manifest.records:
        writers[record.kind](change, manifest.card_id, record.data)

    released = len(change.ready)
    if manifest.status == "failed":
        _give_up_on(change, [manifest.card_id])
    elif change.connection.execute(_MEET, {"card": manifest.card_id}).rowcount:
        _unblock(change, _UNBLOCK_CHILDREN, card=manifest.card_id)
        if manifest.cards:
            _unblock_all(change)
    if len(change.ready) == released:
        settle(change)
    return refused or {}


def cancel(change: Change, card_ids: Collection[str]) -> dict[str, tuple[int, Telemetry]]:
    """Cancel those of the cards that are unfinished, and return the attempt and telemetry of each."""
    cancelled = {}
    for chunk in _chunks(card_ids):
        stop = sa.update(cards).where(cards.c.id.in_(chunk), cards.c.status.in_(graph.UNFINISHED))
        stop = stop.values(**_IDLE, status="cancelled", finished_at=change.at)
        for card in change.connection.execute(stop.returning(cards.c.id, cards.c.attempt, cards.c.telemetry)):
            cancelled[card.id] = (card.attempt, Telemetry.model_validate(card.telemetry))
            change.emit("cancelled", card.id)
    if cancelled:
        forget_progress(change, *cancelled)
        _give_up_on(change, cancelled)
        settle(change)
    return cancelled


def reopen(change: Change, card_ids: Collection[str]) -> None:
    """Run cards again, and everything that went ahead without them.

    What those descendants spawned is superseded, since they may now ask for something else. Their
    earlier attempts stay in the archive, and calls whose prompt has not changed are reused.
    """
    run = change.connection.execute
    ours = {"session": change.session_id}
    again = set(card_ids)
    frontier = set(again)
    while frontier:
        frontier = {edge.child_id for edge in _edges_from(change, frontier)} - again
        again |= frontier
    spawned = run(sa.select(cards.c.id, cards.c.spawned_by).where(_OURS), ours)
    superseded = {card.id for card in spawned if card.spawned_by in again}
    for chunk in _chunks(again):
        run(sa.update(edges).where(edges.c.parent_id.in_(chunk)).values(met=False))
        wait = sa.update(cards).where(cards.c.id.in_(chunk), cards.c.status != "waiting")
        wait = wait.values(**_IDLE, status="waiting", finished_at=None, retried_at=cards.c.attempt + 1)
        wait = wait.values(excused=0, crashes=0)
        for card in run(wait.returning(cards.c.id, cards.c.telemetry)).all():
            run(_SET, {"card": card.id, "telemetry": Telemetry(usage=card.telemetry.get("usage", {}))})
            change.emit("waiting", card.id)
    for chunk in _chunks(superseded):
        run(sa.delete(edges).where(sa.or_(edges.c.parent_id.in_(chunk), edges.c.child_id.in_(chunk))))
        run(sa.update(cards).where(cards.c.id.in_(chunk)).values(status="cancelled", superseded=True))
    _reopen_session(change)
    _unblock_all(change)
    settle(change)


def charge(change: Change, telemetry: Mapping[str, Any], total: Usage) -> None:
    """Bring the session's usage in line with a card's new total. The caller saves that in its row."""
    if not total.calls:
        return
    before, session = Usage.model_validate(telemetry.get("usage", {})), change.session
    counts = ("calls", "prompt_tokens", "completion_tokens", "cached_tokens")
    change.set(
        **{name: session[name] + getattr(total, name) - getattr(before, name) for name in counts},
        cost=session["cost"] + (total.cost or 0) - (before.cost or 0),
        unpriced=session["unpriced"] or total.cost is None,
    )


def forget_progress(change: Change, *card_ids: str) -> None:
    """Streamed text is only for watching: the whole reply is in the archive."""
    for chunk in _chunks(card_ids):
        progress = sa.and_(events.c.card_id.in_(chunk), events.c.type.in_(("note", "text")))
        change.connection.execute(sa.delete(events).where(progress))


def settle(change: Change) -> None:
    """End the session if none of its cards can still run."""
    ours = {"session": change.session_id}
    if change.connection.execute(_ACTIVE, ours).first():
        return
    whole, result = True, None
    everything = sa.select(cards.c.id, cards.c.status).where(_OURS)
    for card in change.connection.execute(everything, ours):
        whole &= card.status == "completed"
        if card.id == change.session["result_card"]:
            result = card.status
    if result == "completed":
        status = "completed" if whole else "partial"
    else:
        status = "cancelled" if result == "cancelled" else "failed"
    change.set(status=status, finished_at=change.at)
    change.emit(status)


def _reopen_session(change: Change) -> None:
    change.set(status="running", finished_at=None, paused=False)
    change.emit("running")


def _nodes(change: Change) -> dict[str, graph.Node]:
    columns = (cards.c[name] for name in graph.Node._fields)
    rows = change.connection.execute(
        sa.select(cards.c.id, *columns).where(_OURS), {"session": change.session_id}
    )
    return {ids.key_of(row[0]): graph.Node(*row[1:]) for row in rows}


def _spawn(
    change: Change, manifest: CardManifest, depth: int, refused: Mapping[str, Refusal] | None
) -> dict[str, Refusal]:
    existing, spawner = _nodes(change), ids.key_of(manifest.card_id)
    if refused is None:
        limits = Limits.model_validate(change.session)
        after = existing | {spawner: existing[spawner]._replace(status=manifest.status)}
        refused = graph.refusals(manifest.cards, after, depth, limits, allowance.tokens_left(change.session))
    specs = [
        spec.model_copy(update={"needs": (*spec.needs, spawner)})
        for spec in manifest.cards
        if refused.get(spec.key) in (None, "budget")
    ]
    _insert(change, specs, existing, added=True, spawner=manifest.card_id, depth=depth)
    for key in (key for key, why in refused.items() if why == "budget"):
        _hold_back(change, ids.card_id(change.session_id, key))
    return dict(refused)


def _hold_back(change: Change, card_id: str) -> None:
    """A new card that the budget cannot spare fails unrun, so that `retry` can run it when it can."""
    # A card that was superseded has paid for calls already.
    before = change.connection.scalar(sa.select(cards.c.telemetry).where(_THIS), {"card": card_id}) or {}
    error = allowance.HELD_BACK[change.session["lang"]]
    telemetry = Telemetry(usage=before.get("usage", {}), error=error, over_budget=True)
    values = {"status": "failed", "telemetry": telemetry, "finished_at": change.at}
    change.connection.execute(_SET, {"card": card_id, **values})
    change.emit("failed", card_id)


def _insert(
    change: Change,
    specs: Sequence[CardSpec],
    existing: Mapping[str, graph.Node],
    *,
    added: bool,
    spawner: str | None,
    depth: int,
) -> None:
    if not specs:
        return
    graph.validate(specs, existing)
    run, session_id = change.connection.execute, change.session_id
    known = run(sa.select(cards.c.id).where(cards.c.session_id == session_id)).scalars().all()
    superseded, fresh = set(known), []
    for offset, spec in enumerate(specs):
        card_id = ids.card_id(session_id, spec.key)
        row = _IDLE | {
            "kind": spec.kind,
            "title": clip(spec.title, 900),
            "analyst": spec.analyst,
            # Edges are in their own table, and a closing card may have thousands.
            "spec": spec.model_copy(update={"needs": (), "after": ()}),
            "stage": spec.stage,
            "depth": depth + 1 if spec.optional else 0,
            "added": added,
            "spawned_by": spawner,
            "superseded": False,
            "status": "waiting",
        }
        if card_id in superseded:
            run(_SET, {"card": card_id, **row})
        else:
            start = {"attempt": 0, "retried_at": 0, "telemetry": {}, "priority": change.session["priority"]}
            fresh.append(
                {"id": card_id, "session_id": session_id, "position": len(known) + offset} | row | start
            )
        if added:
            change.emit("waiting", card_id)
    if fresh:
        run(sa.insert(cards), fresh)
    links = [
        {
            "parent_id": ids.card_id(session_id, edge.parent),
            "child_id": ids.card_id(session_id, edge.child),
            "needs_success": edge.needs_success,
            "met": edge.parent in existing and existing[edge.parent].status == "completed",
        }
        for edge in graph.edges_for(specs, existing, added)
    ]
    if links:
        run(sa.insert(edges), links)


def _unblock(change: Change, statement: sa.Executable, **values: object) -> None:
    for row in sorted(change.connection.execute(statement, {"due_at": change.at, **values})):
        change.ready.append(card := Ready(*row))
        change.emit("ready", card.card_id)


def _unblock_all(change: Change) -> None:
    """After the graph itself has changed, any waiting card may be free, or newly blocked."""
    dead = sa.select(cards.c.id).where(_OURS, cards.c.status.in_(("failed", "cancelled")))
    _give_up_on(change, change.connection.execute(dead, {"session": change.session_id}).scalars().all())
    _unblock(change, _UNBLOCK.where(cards.c.session_id == change.session_id))


def _give_up_on(change: Change, card_ids: Collection[str]) -> None:
    """Let cards that need only an ending go ahead without these cards, and without those they block."""
    dead, frontier, freed = set(card_ids), set(card_ids), set()
    while frontier:
        out = list(_edges_from(change, frontier))
        freed |= {edge.child_id for edge in out if not edge.needs_success}
        frontier = {edge.child_id for edge in out if edge.needs_success} - dead
        dead |= frontier
    for chunk in _chunks(dead):
        meet = sa.update(edges).where(edges.c.parent_id.in_(chunk), ~edges.c.needs_success)
        change.connection.execute(meet.values(met=True))
    for chunk in _chunks(freed):
        _unblock(change, _UNBLOCK.where(cards.c.id.in_(chunk)))


def _edges_from(change: Change, card_ids: Collection[str]) -> Iterator[Card]:
    for chunk in _chunks(card_ids):
        yield from change.connection.execute(sa.select(edges).where(edges.c.parent_id.in_(chunk))).all()


def _chunks(card_ids: Collection[str]) -> Iterator[list[str]]:
    """Databases limit a statement's parameters."""
    ordered = sorted(card_ids)
    return (ordered[start : start + 5000] for start in range(0, len(ordered), 5000))
