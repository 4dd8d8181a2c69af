"""The command that checks the figures in any note."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from whiteboard.cli.console import print_json, print_table, running, say, worded
from whiteboard.cli.data import show_progress
from whiteboard.cli.options import AsOf, Data, Json, Language
from whiteboard.views.printable import printable

if TYPE_CHECKING:
    from agents.evidence.records import Checked, Figure
    from storage.market.records import Pack
    from storage.text import Lang

commands = typer.Typer()

_HEADERS = {
    "zh": ["行", "数字", "结论", "读作", "实际值", "依据"],
    "en": ["Line", "Figure", "Verdict", "Read as", "True value", "Basis"],
}
_QUOTED = "quoted from a document"
_STATUSES = {
    "verified": "已核实",
    "contradicted": "与数据不符",
    _QUOTED: "引自文档",
    "unverified": "未核实",
    "opinion": "观点",
}


@commands.command()
def check(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Notes: text, Markdown, PDF or DOCX.")
    ],
    pack: Annotated[Path | None, typer.Option("--pack", help="A pack saved by `pack --json`.")] = None,
    stock: Annotated[str | None, typer.Option("--stock", help="A code or a name.")] = None,
    as_of: AsOf = None,
    docs: Annotated[
        list[Path] | None,
        typer.Option("--doc", help="A document that the notes may quote, or FILE@DATE. May be repeated."),
    ] = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Check the figures in any note. Exits with 1 if one is contradicted."""
    from agents.evidence.marks import contradicted
    from storage.files import shown
    from whiteboard.operations.check import check_notes

    with running(as_json, data=data, lang=lang) as app:
        language = app.settings.lang
        packs, results = check_notes(app, files, pack, stock, as_of, docs or [], show_progress(language))
        notes = list(zip(files, results, strict=True))
        if as_json:
            print_json(
                [{"file": shown(file), **checked.model_dump(exclude={"text"})} for file, checked in notes]
            )
        else:
            for file, checked in notes:
                _show(file, checked, packs, language)
    if any(map(contradicted, results)):
        raise typer.Exit(1)


def _show(file: Path, checked: "Checked", packs: Sequence["Pack"], lang: "Lang") -> None:
    def status(name: str) -> str:
        return _STATUSES[name] if lang == "zh" else name

    counts = Counter(map(_verdict, checked.figures))
    listed = [name for name in _STATUSES if name != _QUOTED or counts[name]]
    print(printable(f"{file}: " + ", ".join(f"{status(name)} {counts[name]}" for name in listed)))
    published = {(pack.code, fact.id): fact.published for pack in packs for fact in pack.facts}
    rows, line, at = [], 1, 0
    for figure in checked.figures:
        line, at = line + checked.text.count("\n", at, figure.start), figure.start
        days = [day for each in figure.fact_ids if (day := published.get((figure.code or "", each)))]
        basis = " ".join([*figure.fact_ids, *([f"({max(days)})"] if days else [])])
        if source := figure.citation:
            basis = f"{source.title} p.{source.page}" if source.page else source.title
        rows.append(
            [
                str(line),
                figure.text,
                status(_verdict(figure)),
                _read_as(figure, lang),
                figure.expected_text or "",
                basis,
            ]
        )
    if rows:
        print_table(_HEADERS[lang], rows)
    for name in checked.wrong_names:
        say(lang, f"公司名称有误：{name}", f"Wrong name for the company: {name}")
    for quotation in checked.quotations:
        found = quotation.citation.title if quotation.citation else worded(lang, "未找到原文", "not found")
        print(printable(f"“{quotation.text}”: {found}"))


def _verdict(figure: "Figure") -> str:
    return _QUOTED if figure.citation else figure.status


def _read_as(figure: "Figure", lang: "Lang") -> str:
    from storage.market.metrics import label

    metric = "/".join(label(name, lang) for name in (figure.metric or "").split("/"))
    return f"{metric} {figure.period or ''}".strip()
