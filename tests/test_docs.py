"""The manual's commands work, its links lead somewhere, and it names every setting."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from docx import Document
from openpyxl import Workbook
from typer.main import get_command

import storage.market
from tests.scripted import MODEL, Scripted
from tests.storage.library.files import pdf
from whiteboard.cli.main import cli
from whiteboard.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
# These wait for a person or never end. Other tests run them; here their flags are checked.
ENDLESS = {"init", "serve", "scheduler", "worker", "runner", "mcp"}
# The manual's real companies are played by the sample's fictional ones.
CAST = {"609901": "600519", "示例精工": "贵州茅台", "609902": "000001", "虚构银行": "平安银行"}
NOTE = "渠道库存正常，经销商回款稳定。"


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    lines = (line for block in blocks for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("whiteboard ")]


def recast(text):
    return re.sub("|".join(CAST), lambda found: CAST[found[0]], text)


@pytest.fixture
def reader(tmp_path, monkeypatch, run):
    """A reader's machine: a model, market data, a channel, and the files that the examples name."""
    market = shutil.copytree(Path(storage.market.__file__).with_name("sample"), tmp_path / "data")
    for path in list(market.rglob("*.csv")):
        text = path.read_text("utf-8")
        rows = "".join(recast(line) for line in text.splitlines(True) if line.startswith(tuple(CAST)))
        path.with_name(recast(path.name)).write_text(text + rows, "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WHITEBOARD_DATA", str(market))
    monkeypatch.setenv("WHITEBOARD_MODEL", MODEL)

    Path("stocks.txt").write_text("600519\n")
    Path("note.md").write_text(NOTE, "utf-8")
    Path("pack.json").write_text(
        json.dumps({"name": "甲", "code": "600519", "as_of": "2025-01-15", "facts": []})
    )
    for name in ("prices.csv", "600519_日线.csv"):
        shutil.copy(market / "bars/600519.csv", name)
    book = Workbook()
    for row in (("报告期", "公告日期", "营业收入"), ("2023-12-31", "2024-04-03", 1e9)):
        book.active.append(row)
    book.save("600519_利润表.xlsx")
    for name in ("call-notes.docx", "点评.docx"):
        document = Document()
        document.add_paragraph(NOTE + name)
        document.save(name)
    for name in ("broker.pdf", "visit-notes.pdf", "调研纪要.pdf"):
        Path(name).write_bytes(pdf(NOTE + name))

    def reply(request):
        if request.path == "/hook":
            return 200, {}
        return request.filled(companies=["贵州茅台"]) if request.kind == "planner" else None

    with Scripted(reply) as server:
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        yield server


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_every_command_in_the_manual_works(page, reader, run, monkeypatch):
    if page.name == "notifications.md":
        channel = {"url": reader.url.replace("/v1", "/hook"), "secret": "whsec_" + "A" * 32}
        monkeypatch.setenv("WHITEBOARD_NOTIFY", json.dumps({"desk": channel}))
    for words in commands(page):
        if words[0] in ENDLESS:
            get_command(cli).commands[words[0]].make_context(words[0], words[1:])
            continue
        if "--model" in words and "/" in words[at := words.index("--model") + 1]:
            words[at] = MODEL
        if any("SESSION" in word for word in words):
            session = run("sessions", "--json")[0]["id"]
            words = [word.replace("SESSION", session) for word in words]
        if "ID" in words:
            words[words.index("ID")] = run("docs", "list", "--json")[0]["id"]
        run(*(Path(word).expanduser() if word.startswith("~") else word for word in words))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], anchor


def test_every_setting_and_command_is_named():
    settings, start = (
        (ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("configuration", "getting-started")
    )
    assert [name for name in Settings.model_fields if name != "home" and f"`{name}`" not in settings] == []
    assert [name for name in get_command(cli).commands if f"`{name}`" not in start] == []
