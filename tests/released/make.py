"""Keeps a home folder made by this version, and what it answered: `python -m tests.released.make`."""

import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from typer.testing import CliRunner

from tests.scripted import MODEL, Scripted
from tests.sessions import AS_OF, REFUSED, STOCK
from whiteboard.cli.main import cli

LISTS = ("sessions", "tickets list", "topics list", "watch list", "docs list", "tokens list", "memory show")


def run(line, code=0):
    result = CliRunner().invoke(cli, [*line.split(), "--json"], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout)


def work():
    """One of everything that is stored."""
    Path("notes.md").write_text("经销商回款正常，在手订单21.5亿元。", "utf-8")
    Path("stocks.txt").write_text(STOCK, "utf-8")
    research = run(f"research {STOCK} --as-of {AS_OF} --doc notes.md@2025-01-10")["id"]
    run(f"ask {research} 应收账款为什么增长")
    run(f"debate 609902 --as-of {AS_OF} --lang en")
    run("backtest --stocks stocks.txt --dates 2024-06-28 -o backtest")
    run(f"tickets resolve {run('tickets list')[0]['id']} 已向公司核实")
    run("memory compact")
    run("topics add 609903 --days 365")
    run(f"watch add {STOCK}")
    run("tokens create reader --read-only")
    with Scripted(lambda request: REFUSED if request.kind == "ruling" else None) as server:
        os.environ.update(server.env)
        run(f"committee 609903 --as-of {AS_OF} --model {MODEL}", code=1)


def answers():
    found = {line: run(line) for line in LISTS}
    for session in found["sessions"]:
        line = f"show {session['id']}"
        found[line] = run(line)
        last = [card for card in found[line]["cards"] if card["telemetry"]["prompt_chars"]][-1:]
        found |= {f"show {card['id']}": run(f"show {card['id']}") for card in last}
    return found


if __name__ == "__main__":
    kept = Path(__file__).with_name(version("whiteboard")).resolve()
    for name in [name for name in os.environ if name.startswith("WHITEBOARD_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(WHITEBOARD_HOME="home", WHITEBOARD_DATA="sample", WHITEBOARD_MODEL="rules")
        work()
        Path("home/answers.json").write_text(json.dumps(answers(), ensure_ascii=False), "utf-8")
        shutil.make_archive(str(kept), "xztar", "home", owner="root", group="root")
