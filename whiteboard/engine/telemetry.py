"""Keeps what goes into rows small: a card's telemetry stays under 5 KB."""

from agents.plan import Trace
from whiteboard.engine.records import Telemetry

PREVIEW_CHARS = 240
MOST_FILES = 12


def clip(text: str, size: int) -> str:
    """At most `size` bytes of the text, without what PostgreSQL cannot store."""
    data = text[: size + 1].replace("\0", "").encode(errors="ignore")
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"


def bounded(
    trace: Trace,
    *,
    duration: float | None = None,
    files: tuple[str, ...] = (),
    summary: str = "",
    error: str | None = None,
    over_budget: bool = False,
) -> Telemetry:
    return Telemetry(
        usage=trace.usage,
        model=trace.model and clip(trace.model, 120),
        prompt_chars=trace.prompt_chars,
        prompt_preview=trace.prompt_preview[:PREVIEW_CHARS],
        status_code=trace.status_code,
        duration=duration and round(duration, 3),
        files=tuple(clip(name, 40) for name in files[:MOST_FILES]),
        summary=clip(summary, 600),
        error=error and clip(error, 900),
        over_budget=over_budget,
    )
