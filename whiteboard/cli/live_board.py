"""Shows a running session on standard error: a live board on a terminal, plain lines elsewhere."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from agents.plan import SPEECH
from committee.debate.records import SIDES
from storage.text import Lang
from whiteboard.app import App
from whiteboard.cli.console import terminal
from whiteboard.engine import ids
from whiteboard.engine.records import CardView, Event
from whiteboard.views.board import STATES, state_of
from whiteboard.views.printable import printable

STYLES = {"running": "cyan", "completed": "green", "failed": "bold red", "blocked": "yellow"}
# A larger session is shown as a progress bar.
MOST_LISTED = 60
EVENTS_AT_ONCE = 1000
# Finished cards leave the board when a streaming reply would have fewer lines than this.
LEAST_LINES = 6


def card_table(app: App, cards: Sequence[CardView], lang: Lang, notes: dict[str, str] | None = None) -> Table:
    names = {analyst.id: analyst.name[lang] for analyst in app.roster}
    table = Table.grid(padding=(0, 2))
    # Without `notes` the table is there to be read and its ids copied, so nothing is cut short.
    for ratio in (None, None, None, 1):
        table.add_column(no_wrap=notes is not None or ratio is None, ratio=ratio, overflow="fold")
    table.expand = notes is not None
    for card in cards:
        state = state_of(card)
        about = Text(("↳ " if card.spawned_by else "") + printable(card.title).replace("\n", " "))
        if note := card.telemetry.error or (notes or {}).get(card.id):
            about.append("  " + printable(note), "red" if card.telemetry.error else "dim")
        name = card.id if notes is None else ids.key_of(card.id)
        analyst = names.get(card.analyst or "", card.analyst or "")
        table.add_row(Text(STATES[state][lang], STYLES.get(state, "dim")), name, analyst, about)
    return table


class Follower:
    """The session's cards as of its latest event, and what the running ones are saying."""

    def __init__(self, app: App, session_id: str) -> None:
        self.app = app
        self.session_id = session_id
        session = app.board.session(session_id, with_result=False)
        self.cards = {card.id: card for card in session.cards}
        self.notes: dict[str, str] = {}
        self.speech: defaultdict[str, str] = defaultdict(str)
        self._seen = session.last_event

    def catch_up(self) -> list[Event]:
        events = self.app.board.events(self.session_id, self._seen, EVENTS_AT_ONCE)
        for event in events:
            self._seen, card_id = event.number, event.card_id or ""
            if event.type == "text":
                self.speech[card_id] += event.text
            elif event.type == "note":
                self.notes[card_id] = event.text
            else:
                self.notes.pop(card_id, None)
                self.speech.pop(card_id, None)
        if any(event.type in STATES for event in events):
            self.cards = {card.id: card for card in self.app.board.cards(self.session_id)}
        return events


class Transcript:
    """Prints a debate's speeches for good, so that they can be read while it goes on.

    A terminal shows words as they arrive on the live board, and gets each whole speech, with its marks,
    here. A pipe has no board, so it gets each line as it ends, and then whatever is left or was marked down.
    """

    def __init__(self, follower: Follower, console: Console) -> None:
        self._follower = follower
        self._console = console
        self._printed: defaultdict[str, list[str]] = defaultdict(list)

    def print(self, events: Sequence[Event]) -> None:
        follower = self._follower
        for event in events:
            card = follower.cards.get(event.card_id or "")
            if card and event.type == "completed" and SPEECH in card.telemetry.files:
                self._say(card, follower.app.board.files(card)[SPEECH].splitlines())
        for card_id, text in () if self._console.is_terminal else follower.speech.items():
            if (card := follower.cards.get(card_id)) and card.kind in SIDES:
                self._say(card, text.split("\n")[:-1])

    def _say(self, card: CardView, lines: list[str]) -> None:
        printed = self._printed[card.id]
        for line in (line.strip() for line in lines):
            if line and line not in printed and line.replace("[✓]", "") not in printed:
                if not self._console.is_terminal:
                    self._console.print(printable(f"{card.title} | {line}"), soft_wrap=True)
                else:
                    heading = "" if printed else f"\n{printable(card.title)}\n"
                    self._console.print(Text.assemble((heading, "bold"), printable(f"  {line}")))
                printed.append(line)


@contextmanager
def live_board(app: App, session_id: str, lang: Lang) -> Iterator[Callable[[], None]]:
    """Yields a function that brings the display up to date."""
    console = terminal(stderr=True)
    if sum(app.board.counts(session_id).values()) > MOST_LISTED:
        draw = _Bar(app, session_id, lang, console).draw
    else:
        follower = Follower(app, session_id)
        transcript = Transcript(follower, console)

        def draw() -> RenderableType | None:
            events = follower.catch_up()
            transcript.print(events)
            if console.is_terminal:
                return _board(follower, lang, console)
            _print_lines(follower, events, lang, console)
            return None

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:

        def update() -> None:
            if (picture := draw()) is not None:
                live.update(picture, refresh=True)

        yield update
        update()


def _board(follower: Follower, lang: Lang, console: Console) -> RenderableType:
    """The cards, and the end of each reply. Rich crops what is taller than the screen from the bottom."""
    cards = list(follower.cards.values())
    speaking = [card for card in cards if follower.speech.get(card.id)]
    if len(cards) + LEAST_LINES * len(speaking) >= console.height:
        cards = [card for card in cards if card.status != "completed"]
    parts: list[RenderableType] = [card_table(follower.app, cards, lang, follower.notes)]
    for card in speaking:
        room = max(1, (console.height - len(cards) - 1) // len(speaking) - 2)
        lines = Text(printable(follower.speech[card.id][-700:]).rstrip()).wrap(console, console.width)
        parts += [Text(f"\n{printable(card.title)}", "bold"), *list(lines)[-room:]]
    return Group(*parts)


def _print_lines(follower: Follower, events: list[Event], lang: Lang, console: Console) -> None:
    for event in events:
        if (card := follower.cards.get(event.card_id or "")) is None:
            continue
        if event.type in ("completed", "failed", "cancelled") and SPEECH not in card.telemetry.files:
            line = f"{STATES[event.type][lang]}  {card.id}  {card.title}"
            console.print(printable(line), soft_wrap=True)
        elif event.type == "note":
            console.print(printable(f"…  {card.id}  {event.text}"), soft_wrap=True)


class _Bar:
    def __init__(self, app: App, session_id: str, lang: Lang, console: Console) -> None:
        self._count = partial(app.board.counts, session_id)
        self._lang = lang
        self._console = console
        self._next = 0.0
        self._tenths = -1

    def draw(self) -> RenderableType | None:
        if (started := time.monotonic()) < self._next:
            return None
        counts = self._count()
        # Counting takes longer as the session grows, so it is done less often.
        self._next = started + max(0.5, 50 * (time.monotonic() - started))
        total, done = sum(counts.values()), counts.get("completed", 0)
        words = "  ".join(
            f"{name[self._lang]} {counts[state]}" for state, name in STATES.items() if state in counts
        )
        if self._console.is_terminal:
            return Group(ProgressBar(total, done, width=50), Text(f"  {done / total:.0%}  {words}"))
        if (tenths := 10 * done // total) != self._tenths:
            self._tenths = tenths
            self._console.print(f"{done / total:.0%}  {words}")
        return None
