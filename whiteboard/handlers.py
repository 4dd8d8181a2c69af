"""Which handler does each kind of card."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from agents.analyst import follow_up, state_position
from agents.desk import Desk
from agents.gather import gather
from agents.plan import Handler, Job, Outcome
from committee.consensus import list_points
from committee.debate.debater import argue
from committee.debate.judge import judge, judge_alone
from committee.hearing import challenge, rebut
from committee.ruling import rule
from whiteboard.flows import ask, compaction
from whiteboard.flows.backtest.sample import prepare
from whiteboard.flows.backtest.score import score
from whiteboard.flows.backtest.summary import summarise
from whiteboard.flows.debate import write_record
from whiteboard.flows.planner import plan
from whiteboard.flows.report import write_report
from whiteboard.flows.seed import choose

if TYPE_CHECKING:
    from whiteboard.app import App

KINDS: Mapping[str, Callable[[Desk, Job], Outcome]] = {
    "pack": gather,
    "seed": choose,
    "planner": plan,
    "analyst": state_position,
    "followup": follow_up,
    "consensus": list_points,
    "challenge": challenge,
    "rebuttal": rebut,
    "ruling": rule,
    "report": write_report,
    "bull": argue,
    "bear": argue,
    "judge": judge,
    "record": write_record,
    "sample": prepare,
    "single": judge_alone,
    "score": score,
    "summary": summarise,
    "ask": ask.answer,
    "scoring": compaction.file_scores,
    "compaction": compaction.compact,
    "compacted": compaction.summarise,
}


def handlers(app: "App") -> Mapping[str, Handler]:
    desk = Desk(roster=app.roster, models=app.models, shelf=app.library, past=app.past, source=app.source)
    return {kind: partial(handle, desk) for kind, handle in KINDS.items()}
