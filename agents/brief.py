"""A session's own settings, fixed when it opens, so that a resumed session runs as it began."""

from agents.findings import Finding
from agents.plan import Job
from agents.roster import Analyst
from storage.frozen import Frozen
from storage.market.records import Company, Cutoff, Pack
from storage.text import Text


class Brief(Frozen):
    # None when the subject is a question or a motion.
    stock: Company | None = None
    # The stock, then the companies that the question names. A planner may add others.
    companies: tuple[Company, ...] = ()
    question: str = ""
    cutoff: Cutoff
    # `akshare`, `sample` or an absolute path.
    data: str
    model: str
    # Another model for a card kind, an analyst or a desk.
    models: dict[str, str] = {}
    # Ids of pinned documents, and why others were not admitted.
    documents: tuple[str, ...] = ()
    left_out: tuple[Text, ...] = ()
    followups_per_card: int = 2
    # For planning: the token limit, or what a cost limit buys if that is less.
    max_tokens: int = 300_000
    # False where no one watches replies arrive.
    stream: bool = True
    # False for the demo, which is the same however often it has been run.
    recall: bool = True
    # The session under review, with its frozen packs and its findings, which stand as the positions.
    reviews: str | None = None
    packs: tuple[Pack, ...] = ()
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, job: Job) -> "Brief":
        return cls.model_validate(job.session_params)

    def model_for(self, kind: str, analyst: Analyst | None = None) -> str:
        if analyst is None:
            return self.models.get(kind) or self.model
        chosen = (self.models.get(name) for name in (kind, analyst.id, analyst.desk))
        return next(filter(None, chosen), analyst.model or self.model)
