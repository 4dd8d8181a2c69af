"""What any session opens with: its brief, its models and its limits."""

from collections.abc import Sequence
from pathlib import Path

from agents.brief import Brief
from agents.models.protocol import RULES
from agents.plan import Plan
from storage.errors import BadInput
from storage.library.documents import clean
from storage.market.cutoff import parse_cutoff
from storage.market.names import is_stock, mentioned, resolve, tidy, unmarked
from storage.market.records import Cutoff
from storage.text import Text
from whiteboard.app import App
from whiteboard.engine.records import Limits, NewSession, Priority, Subject
from whiteboard.flows.research import MOST_COMPANIES
from whiteboard.operations.library import AfterCutoff, Pinned, pin

# Anything longer is a document, and can be pinned as one.
LONGEST_QUESTION = 20_000


def base_brief(app: App, cutoff: Cutoff, data: str) -> Brief:
    """The settings that the session keeps, once its models are known to be usable."""
    settings = app.settings
    if not settings.model:
        raise BadInput(
            "还没有设置模型。请运行 whiteboard init，或用 --model、WHITEBOARD_MODEL 指定模型，"
            "例如 deepseek/deepseek-flash（需要 DEEPSEEK_API_KEY）；没有密钥时可用 --model rules。",
            "No model is set. Run `whiteboard init`, or name one with --model or WHITEBOARD_MODEL, such as "
            "deepseek/deepseek-flash (which needs DEEPSEEK_API_KEY). With no key, use --model rules.",
        )
    models = {settings.model, *settings.models.values(), *(a.model for a in app.roster if a.model)}
    tokens = settings.max_tokens
    for model in sorted(models):
        app.models.check(model)
        if not settings.max_cost:
            continue
        # A thousand tokens, divided about as a session's are.
        if (price := app.models.price(model, 850, 150)) is None:
            raise BadInput(
                f"{model} 的价格未知，无法遵守费用上限。请在 model_options 中写明价格，或改用 --max-tokens。",
                f"The price of {model} is unknown, so a cost limit cannot hold. "
                "Give its price in model_options, or use --max-tokens.",
            )
        tokens = min(tokens, int(1000 * settings.max_cost / price)) if price else tokens
    if models != {RULES} and settings.broker_url is None:
        app.models.warm()
    return Brief(
        cutoff=cutoff,
        data=data if data in ("akshare", "sample") else str(Path(data).expanduser().resolve()),
        model=settings.model,
        models=settings.models,
        followups_per_card=settings.followups_per_card,
        max_tokens=tokens,
    )


def brief_for(
    app: App, subject: str, question: str | None, as_of: str | None, docs: Sequence[Pinned]
) -> Brief:
    subject, cutoff, source = subject.strip(), parse_cutoff(as_of), app.source()
    if not subject:
        raise BadInput("请给出一只股票或一个问题。", "Give a stock or a question.")
    brief = base_brief(app, cutoff, app.settings.data)
    stock = resolve(source, subject) if is_stock(source, subject[:LONGEST_QUESTION]) else None
    question = clean_question("\n".join(filter(None, (None if stock else subject, question))))
    named = mentioned(source, question) if question else []
    companies = tuple(dict.fromkeys([stock, *named] if stock else named))
    if len(companies) > MOST_COMPANIES:
        raise BadInput(
            f"问题提到了 {len(companies)} 家公司，一次最多研究 {MOST_COMPANIES} 家。",
            f"The question names {len(companies)} companies; a session takes at most {MOST_COMPANIES}.",
        )
    if not companies and brief.model_for("planner", app.roster["planner"]) == RULES:
        raise BadInput(
            "规则模型只能研究问题里点名的公司，而这个问题没有提到数据源中的任何公司。请写出代码或简称，或换用语言模型。",
            "The rules model studies only the companies that a question names, and this one names none that "
            "the data source has. Give a code or a name, or use a language model.",
        )
    brief = brief.model_copy(update={"stock": stock, "companies": companies, "question": question})
    return with_documents(app, brief, docs)


def clean_question(text: str) -> str:
    if len(text) > LONGEST_QUESTION:
        raise BadInput(
            f"问题超过 {LONGEST_QUESTION:,} 字。请把材料存成文件，用 --doc 指定。",
            f"The question is over {LONGEST_QUESTION:,} characters. "
            "Save the material as a file, and pin it with --doc.",
        )
    return clean(text)


def with_documents(app: App, brief: Brief, docs: Sequence[Pinned]) -> Brief:
    documents, codes = list(brief.documents), [company.code for company in brief.companies]
    left_out: list[Text] = []
    for doc in docs:
        try:
            documents.append(pin(app, doc, brief.cutoff, codes, left_out))
        except AfterCutoff as late:
            left_out.append(late.text)
    return brief.model_copy(
        update={"documents": tuple(dict.fromkeys(documents)), "left_out": tuple(left_out)}
    )


def new_session(
    app: App, kind: str, brief: Brief, plan: Plan, priority: Priority = Priority.MANUAL
) -> NewSession:
    settings, subject = app.settings, Subject()
    if company := brief.stock or (brief.companies[0] if len(brief.companies) == 1 else None):
        # Today's ST mark would tell a past session what became of the company.
        subject = Subject(code=company.code, name=(tidy if brief.cutoff.present else unmarked)(company.name))
    watched = brief.stream and settings.stream and priority == Priority.MANUAL
    named = f"{subject.name} {subject.code} " if brief.stock else ""
    return NewSession(
        kind=kind,
        title=" ".join((named + brief.question).split())[:200],
        subject=subject,
        as_of=brief.cutoff.day,
        lang=settings.lang,
        model=brief.model,
        priority=priority,
        limits=Limits(
            # A committee hears positions as they stand. What members ask for is kept as leads.
            max_depth=0 if kind == "committee" else settings.max_depth,
            max_optional=settings.followups_per_session,
            max_tokens=settings.max_tokens,
            max_cost=settings.max_cost,
        ),
        params=brief.model_dump(mode="json") | {"stream": watched},
        plan=plan,
    )


def budget(app: App, needed: int) -> int:
    """The default grows with the job. A limit that the operator set holds as it is."""
    settings = app.settings
    return (
        settings.max_tokens if "max_tokens" in settings.model_fields_set else max(settings.max_tokens, needed)
    )


def with_budget(session: NewSession, tokens: int) -> NewSession:
    return session.model_copy(update={"limits": session.limits.model_copy(update={"max_tokens": tokens})})
