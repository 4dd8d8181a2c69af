"""The only module that imports akshare. It runs as a child process and answers one JSON line with another.

akshare sets almost no timeouts and embeds a JavaScript engine that can crash the interpreter, so none of
it runs beside finished work.
"""

import ast
import faulthandler
import json
import os
import sys
import time
from queue import SimpleQueue
from threading import Thread
from typing import Any

import requests

# Seconds to connect and to wait for bytes, where akshare names none.
TIMEOUT = (6.0, 20.0)
# One akshare call can be dozens of requests to one host.
PAUSE = 0.1
REFUSALS = {403, 429, 456}
DOCUMENT_BYTES = 10 << 20
DOCUMENT_CHARACTERS = 20_000


def frame(akshare: Any, function: str, args: dict[str, str], columns: list[str]) -> list[dict[str, Any]]:
    call = getattr(akshare, function)
    try:
        found = call(**args)
    finally:
        # The exchanges' lists are otherwise remembered for the life of the process.
        if hasattr(call, "cache_clear"):
            call.cache_clear()
    if not len(found.columns):
        raise ValueError("the reply has no columns")
    found = found[[column for column in dict.fromkeys(columns) if column in found.columns]]
    if not len(found.columns):
        raise ValueError(f"the reply has no column {columns[0]}")
    rows: list[dict[str, Any]] = found.astype(object).where(found.notna(), None).to_dict("records")
    return rows


def document(url: str) -> list[dict[str, Any]]:
    from storage.library.documents import parse_document

    data = bytearray()
    # A redirect could lead away from the publisher's own host.
    with requests.get(
        url, stream=True, allow_redirects=False, headers={"User-Agent": "Mozilla/5.0"}
    ) as reply:
        if reply.status_code != 200:
            raise ValueError(f"HTTP {reply.status_code}")
        for chunk in reply.iter_content(1 << 16):
            data += chunk
            if len(data) > DOCUMENT_BYTES:
                raise ValueError(f"the document is over {DOCUMENT_BYTES >> 20} MB")
    pages = parse_document(bytes(data), "announcement.pdf").pages
    return [{"text": "\n\n".join(pages)[:DOCUMENT_CHARACTERS]}]


def restrain_requests() -> None:
    send = requests.Session.send
    ready = 0.0

    def paced(self: requests.Session, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        nonlocal ready
        time.sleep(max(0.0, ready - time.monotonic()))
        reply = send(self, request, **{**options, "timeout": options.get("timeout") or TIMEOUT})
        ready = time.monotonic() + PAUSE
        # akshare ignores the status, and would report a ban as a parsing error.
        if reply.status_code in REFUSALS:
            raise requests.ConnectionError(f"refused with HTTP {reply.status_code}")
        return reply

    requests.Session.send = paced  # type: ignore[method-assign]


def answer(line: bytes) -> dict[str, Any]:
    asked = json.loads(line)
    # This timer needs no GIL, so it ends even an orphan that is stuck in native code.
    faulthandler.dump_traceback_later(asked["seconds"] + 2, exit=True)
    try:
        import akshare

        # Sina's adjustment factors would otherwise be run as Python code.
        if sina := sys.modules.get("akshare.stock.stock_zh_a_sina"):
            vars(sina)["eval"] = ast.literal_eval
        if asked["function"] == "document":
            return {"rows": document(**asked["args"])}
        return {"rows": frame(akshare, asked["function"], asked["args"], asked["columns"])}
    except Exception as error:  # noqa: BLE001 - akshare raises anything, and this is a process boundary.
        name = type(error).__name__
        network = isinstance(error, OSError) or type(error).__module__ == "akshare.exceptions"
        # These messages run to a paragraph, and hold the address of any proxy.
        unreached = isinstance(error, requests.ConnectionError) and error.request is not None
        detail = "no connection" if unreached or name == "NetworkError" else " ".join(str(error).split())
        return {"error": f"{name}: {detail[:120]}", "network": network}
    finally:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    # Whatever a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    lines: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        # The pipe closes however the parent ends.
        os._exit(0)

    Thread(target=listen, daemon=True).start()
    restrain_requests()
    while True:
        print(json.dumps(answer(lines.get()), default=str), file=answers, flush=True)


if __name__ == "__main__":
    main()
