"""Scripted replies for tests of memory, mail and tickets."""

from tests.scripted import MODEL
from tests.sessions import STOCK

POINT = "经销商渠道非常健康。"
JANUARY, MARCH, JUNE = "2024-01-15", "2024-03-15", "2024-06-14"
LEAD = "machinery"


def rejecting(point=POINT, **more):
    """Replies under which the lead analyst's one point is disputed."""
    return {
        "consensus": {"points": [{"text": point, "supporters": ["A"], "assumption": ""}]},
        "rebuttal": {"rebuttal": "我对此深信不疑。"},
    } | more


def upholding(**more):
    return {"consensus": rejecting()["consensus"]} | more


def answering(decision, reason, **fields):
    """A reply that answers for a rejected view, if it is asked to."""

    def reply(request):
        asked = request.schema["properties"].get("rejected", {}).get("properties", {})
        return fields | (
            {"rejected": {v: {"decision": decision, "reason": reason} for v in asked}} if asked else {}
        )

    return reply


def compact(desk, run, reply=None, *args, code=0):
    desk.replies = {"compaction": reply or {}}
    return run("memory", "compact", "--model", MODEL, *args, "--json", code=code)


def prompts_of(desk, as_of, subject=STOCK, **replies):
    """Every prompt of one more research session."""
    desk.server.requests.clear()
    desk.research(as_of=as_of, subject=subject, **replies)
    return "\n".join(desk.prompts())


def notes(run, kind, *args):
    return [n for n in run("memory", "show", LEAD, *args, "--json")["notes"] if n["kind"] == kind]


def everything(run):
    """All that the institute holds."""
    lists = (("memory", "show"), ("memory", "inbox", LEAD), ("analysts",), ("analysts", LEAD))
    return [run(*command, "--json") for command in (*lists, ("tickets", "--status", "all"))]
