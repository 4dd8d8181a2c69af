"""Runs first in the akshare child, cuts it off from the network, and answers from the folder STANDIN names.

With a file `real` there, the installed akshare runs against the canned replies in http.json.
Otherwise a module that serves the frames in that folder takes its place.
"""

import io
import json
import os
import socket
import sys
import time
import types
from pathlib import Path
from threading import Event
from urllib.parse import unquote_plus


def log(folder, **entry):
    with (folder / "calls.jsonl").open("a") as file:
        file.write(json.dumps({**entry, "pid": os.getpid(), "at": time.time()}) + "\n")


def replace_http(folder):
    import requests

    def refuse(*_args):
        raise AssertionError("a test tried the network")

    def send(_adapter, request, timeout=None, **_options):
        asked = unquote_plus(f"{request.url} {request.body or ''}")
        log(folder, url=asked, timeout=timeout)
        routes = json.loads((folder / "http.json").read_text())
        route = next((route for route in routes if route["match"] in asked), None)
        if route is None:
            raise requests.ConnectionError("Remote end closed connection", request=request)
        reply = requests.Response()
        reply.status_code, reply.url, reply.request, reply.encoding = (
            route["status"],
            request.url,
            request,
            "utf-8",
        )
        reply.headers.update(route["headers"])
        reply.raw = io.BytesIO(route["body"].encode("latin-1"))
        return reply

    socket.socket.connect = socket.getaddrinfo = refuse
    requests.adapters.HTTPAdapter.send = send
    time.sleep = lambda _seconds: None
    if (folder / "real").exists():
        import curl_cffi.requests

        # The news is fetched by libcurl, which no patch to Python's sockets would stop.
        curl_cffi.Curl.perform = refuse
        curl_cffi.requests.get = requests.get


def serve_frames(folder):
    def function(name):
        if name.startswith("__"):
            raise AttributeError(name)

        def call(**args):
            import pandas as pd

            log(
                folder,
                function=name,
                args=args,
                environment=sorted(os.environ),
                tqdm=os.getenv("TQDM_DISABLE"),
            )
            paths = [*(folder / f"{name}.{value}.json" for value in args.values()), folder / f"{name}.json"]
            path = next((path for path in paths if path.exists()), None)
            if path is None:
                raise ConnectionError("Remote end closed connection")
            served = json.loads(path.read_text())
            print("noise on standard output")
            Event().wait(served.get("wait", 0))
            if "signal" in served:
                os.kill(os.getpid(), served["signal"])
            if "error" in served:
                raise TypeError(served["error"])
            return pd.read_csv(served["csv"]) if "csv" in served else pd.DataFrame(served["rows"])

        return call

    sys.modules["akshare"] = module = types.ModuleType("akshare")
    module.__getattr__ = function


if "storage.market.live.child" in sys.orig_argv:
    try:
        replace_http(here := Path(os.environ["STANDIN"]))
        if not (here / "real").exists():
            serve_frames(here)
    except BaseException:  # noqa: BLE001 - Python would carry on, with the network in reach.
        os._exit(70)
