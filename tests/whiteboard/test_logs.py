import json
import os
import subprocess
import sys

SCRIPT = """
import logging, os
from whiteboard import logs
from whiteboard.settings import load

logs.configure(load())
logging.getLogger("any").info("two\\nlines %s", os.environ["SOME_API_KEY"], extra={"card": "s1.a"})
raise ValueError(open(os.environ["WHITEBOARD_HOME"] + "/config.toml").read() + " and p@ss-w0rd")
"""
CONFIG = """
database_url = "postgresql://desk:p%40ss-w0rd@db/desk"
broker_url = "redis://:abc@broker"
runners.far = {url = "http://127.0.0.1:1", token = "runner-secret"}
model_options."openai/x" = {api_key = "model-secret", extra_headers = {x = "header-secret"}}
"""


def test_lines_are_json_with_their_ids_and_no_secret_even_in_a_traceback(home):
    home.mkdir()
    (home / "config.toml").write_text(CONFIG)
    environment = os.environ | {"SOME_API_KEY": "variable-secret"}
    ran = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    said, crashed = map(json.loads, ran.stderr.splitlines())
    assert (said["event"], said["card"], said["level"]) == ("two\nlines ***", "s1.a", "info")
    assert "ValueError" in crashed["exception"]
    assert not [secret for secret in ("-secret", "w0rd", "abc") if secret in ran.stderr]
