"""A throwaway desk on the fictional sample, with a few finished sessions to look at."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from agents.models.protocol import RULES
from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from whiteboard.app import App
from whiteboard.operations import orders, topics, watchlist
from whiteboard.settings import Settings

_BANK, _STUDIO = "609902", "609903"
_AS_OF = str(DEMO_AS_OF)
# In this order, so that the last report has an earlier one to be compared with, and analysts have memories.
_SESSIONS = (
    orders.SessionOrder(
        kind="backtest", stocks=[DEMO_CODE, _BANK, _STUDIO], dates=["2023-11-15", "2024-05-15"]
    ),
    orders.SessionOrder(subject=DEMO_CODE, as_of="2024-09-13"),
    orders.SessionOrder(kind="committee", subject=_BANK, as_of=_AS_OF),
    orders.SessionOrder(kind="compaction"),
    orders.SessionOrder(kind="debate", subject=DEMO_CODE, as_of=_AS_OF),
    orders.SessionOrder(subject=DEMO_CODE, as_of=_AS_OF),
)


@contextmanager
def showroom(settings: Settings, model: str | None) -> Iterator[App]:
    """It lives in a temporary folder. The sessions made here use the rules model, and later ones `model`."""
    with TemporaryDirectory(prefix="whiteboard-demo-") as home:
        # From the defaults, since the operator's own settings may name a database, an archive or a channel.
        kept = {name: getattr(settings, name) for name in ("lang", "token", "hosts", "model_options")}
        own = Settings.model_construct(home=Path(home), data="sample", model=model or RULES, **kept)
        with App(own) as app:
            for order in _SESSIONS:
                app.engine.wait(orders.open_session(app.under(model=RULES), order).id)
            watchlist.add(app, [DEMO_CODE, _BANK])
            topics.add(app, _STUDIO)
            yield app
