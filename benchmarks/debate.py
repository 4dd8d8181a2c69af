"""A debate's calls and prompt sizes against a scripted server, with speeches of 600 characters."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import count, cycle
from typing import Any

from benchmarks.table import Row
from tests.scripted import MODEL, Received, Scripted

CALL_SECONDS = 1.0

_CLAUSES = cycle(
    [
        "2024年前三季度营业收入为29.76亿元，增长的来源还要看订单能否延续。",
        "2024年前三季度归母净利润为5.15亿元，利润的质量要与现金流对照着看。",
        "2024年9月30日应收账款为13.75亿元，回款是否放慢需要账龄来证实。",
    ]
)
_serial = count()


def full_length(request: Received) -> dict[str, Any]:
    """Every text at its limit, with true figures, and beginning unlike any other so that none is shared."""

    def filled(schema: dict[str, Any]) -> Any:
        if "enum" in schema:
            return schema["enum"][0]
        if schema["type"] == "array":
            return [filled(schema["items"]) for _ in range(schema["maxItems"])]
        text = chr(0x5000 + next(_serial) % 2000) + "："
        while len(longer := text + next(_CLAUSES)) < schema["maxLength"]:
            text = longer
        return text.ljust(schema["maxLength"] - 1, "述") + "。"

    return {name: filled(schema) for name, schema in request.schema["properties"].items()}


def measure() -> list[Row]:
    command = [sys.executable, "-m", "whiteboard", "debate", "609901", "--as-of", "2025-01-15", "--json"]
    with tempfile.TemporaryDirectory() as home, Scripted(full_length, delay=CALL_SECONDS) as server:
        outside = {name: value for name, value in os.environ.items() if not name.startswith("WHITEBOARD_")}
        own = {"WHITEBOARD_HOME": home, "WHITEBOARD_DATA": "sample", "WHITEBOARD_MODEL": MODEL}
        subprocess.run(command, env=outside | own | server.env, check=True, capture_output=True)
        seconds = time.monotonic() - server.requests[0].start
    calls, series, unshared = len(server.requests), server.calls_in_series(), server.unshared_chars()
    sent = sum(len(request.prompt) for request in server.requests)
    return [
        Row(
            "Debate: calls",
            f"{calls}, with {series} in series",
            "7, with 4 in series",
            (calls, series) == (7, 4),
        ),
        Row(
            "Debate: prompt outside a sent prefix",
            f"{unshared:,} of {sent:,} characters",
            "under 20,000",
            unshared < 20_000,
        ),
        Row(f"Debate: first call to exit, at {CALL_SECONDS:g} s a call", f"{seconds:.1f} s"),
    ]
