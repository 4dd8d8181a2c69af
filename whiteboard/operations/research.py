"""Opening research and committee sessions. Bad input is refused here, before anything is stored or spent."""

from collections.abc import Callable, Sequence

from agents.brief import Brief
from agents.dossier import Dossier
from agents.models.protocol import RULES
from agents.plan import OUTPUT
from storage.errors import BadInput
from storage.market.cutoff import parse_cutoff
from storage.market.names import is_stock, resolve
from storage.market.records import Cutoff
from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from whiteboard.app import App
from whiteboard.engine.change import Change
from whiteboard.engine.records import Limits, Priority
from whiteboard.flows.research import panel_plan, question_plan, review_plan
from whiteboard.flows.result import Result
from whiteboard.handlers import KINDS
from whiteboard.operations.briefs import base_brief, brief_for, clean_question, new_session, with_documents
from whiteboard.operations.library import Pinned
from whiteboard.operations.workspaces import pack_card_of


def research(
    app: App,
    subject: str,
    question: str | None = None,
    as_of: str | None = None,
    docs: Sequence[Pinned] = (),
    *,
    priority: Priority = Priority.MANUAL,
    alongside: Callable[[Change], None] | None = None,
) -> str:
    """Open a session on a stock or a free question, and return its id."""
    brief = brief_for(app, subject, question, as_of, docs)
    if brief.stock:
        plan = panel_plan(app.roster, brief.stock, app.settings.lang)
    else:
        plan = question_plan(app.settings.lang, evidence=bool(brief.companies or brief.documents))
    return app.engine.open(new_session(app, "research", brief, plan, priority), alongside)


def committee(
    app: App,
    subject: str,
    as_of: str | None = None,
    docs: Sequence[Pinned] = (),
    *,
    alongside: Callable[[Change], None] | None = None,
) -> str:
    """Open a review of a stock or a motion."""
    brief = brief_for(app, subject, None, as_of, docs)
    return _convene(app, brief, alongside)


def review(
    app: App,
    session_id: str,
    motion: str | None,
    as_of: str | None,
    docs: Sequence[Pinned] = (),
    *,
    alongside: Callable[[Change], None] | None = None,
) -> str:
    """Open a review of an earlier session, on the packs that it froze."""
    session = app.board.session(session_id)
    pack = pack_card_of(session.cards)
    result = session.result if isinstance(session.result, dict) else {}
    # A debate has no positions, so members take theirs on its thesis.
    findings, thesis = (
        Result.model_validate(result).findings if "findings" in result else (),
        result.get("thesis"),
    )
    if not pack or not (findings or thesis):
        raise BadInput(
            f"会话 {session_id} 还没有可供审议的观点。",
            f"Session {session_id} has no findings to review yet.",
        )
    if as_of is not None and parse_cutoff(as_of).day != session.as_of:
        raise BadInput(
            f"会话 {session_id} 的截止日是 {session.as_of}，审议它不能改用别的日期。",
            f"Session {session_id} is as of {session.as_of}, and cannot be reviewed as of another day.",
        )
    earlier = Brief.model_validate(app.board.archive.latest_session(session_id).session.params)
    frozen = Dossier.model_validate_json(app.board.files(pack)[OUTPUT]).packs
    cutoff = Cutoff(day=session.as_of)
    if motion and is_stock(app.source(earlier.data), motion):
        if resolve(app.source(earlier.data), motion).code not in [each.code for each in frozen]:
            raise BadInput(
                f"会话 {session_id} 研究的不是 {motion}。", f"Session {session_id} is not about {motion}."
            )
        motion = None
    brief = base_brief(app, cutoff, earlier.data).model_copy(
        update={
            "stock": earlier.stock,
            "companies": earlier.companies,
            "question": clean_question(motion or (thesis if isinstance(thesis, str) else earlier.question)),
            "documents": earlier.documents,
            "reviews": session_id,
            "packs": frozen,
            "findings": findings,
        }
    )
    return _convene(app, with_documents(app, brief, docs), alongside)


def demo(app: App) -> str:
    """Research the sample's fictional company. No setting can make this call a paid model."""
    company = resolve(app.source("sample"), DEMO_CODE)
    brief = Brief(
        stock=company,
        companies=(company,),
        cutoff=Cutoff(day=DEMO_AS_OF),
        data="sample",
        model=RULES,
        models=dict.fromkeys(KINDS, RULES),
        recall=False,
    )
    session = new_session(app, "research", brief, panel_plan(app.roster, company, app.settings.lang))
    return app.engine.open(session.model_copy(update={"limits": Limits()}))


def _convene(app: App, brief: Brief, alongside: Callable[[Change], None] | None) -> str:
    lang = app.settings.lang
    if brief.findings:
        plan = review_plan(lang)
    elif brief.companies:
        plan = panel_plan(app.roster, brief.companies[0], lang)
    else:
        plan = question_plan(lang, evidence=bool(brief.documents))
    return app.engine.open(new_session(app, "committee", brief, plan), alongside)
