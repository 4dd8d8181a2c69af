"""Opening a debate. Bad input is refused here, before anything is stored or spent."""

from collections.abc import Callable

from committee.debate.cards import MOST_ROUNDS, ROUNDS
from storage.errors import BadInput
from storage.market.names import resolve
from whiteboard.app import App
from whiteboard.engine.change import Change
from whiteboard.flows.debate import MOST_REPEATS, Format, debate_plan
from whiteboard.operations.briefs import brief_for, budget, new_session, with_budget


def debate(
    app: App,
    stock: str,
    as_of: str | None = None,
    *,
    rounds: int = ROUNDS,
    judge: bool = True,
    repeat: int = 1,
    stream: bool = True,
    alongside: Callable[[Change], None] | None = None,
) -> str:
    """Open a debate on a stock, and return the session's id. `stream` is for when someone watches."""
    if not 1 <= rounds <= MOST_ROUNDS:
        raise BadInput(
            f"--rounds 须在 1 到 {MOST_ROUNDS} 之间。", f"--rounds must be from 1 to {MOST_ROUNDS}."
        )
    if not 1 <= repeat <= MOST_REPEATS:
        raise BadInput(
            f"--repeat 须在 1 到 {MOST_REPEATS} 之间。", f"--repeat must be from 1 to {MOST_REPEATS}."
        )
    if repeat > 1 and not judge:
        raise BadInput(
            "--repeat 比较的是裁决，不能与 --no-judge 同用。",
            "--repeat compares verdicts, so it cannot go with --no-judge.",
        )
    brief = brief_for(app, resolve(app.source(), stock).code, None, as_of, ())
    plan = debate_plan(Format(rounds=rounds, judge=judge, repeat=repeat), app.settings.lang)
    session = new_session(app, "debate", brief.model_copy(update={"stream": stream}), plan)
    return app.engine.open(with_budget(session, budget(app, repeat * app.settings.max_tokens)), alongside)
