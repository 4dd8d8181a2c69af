"""Commands on market data."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from whiteboard.cli.console import print_json, running
from whiteboard.cli.options import AsOf, Data, Json, Language
from whiteboard.views.printable import printable

if TYPE_CHECKING:
    from storage.market.importing import Transfer
    from storage.market.source import Progress
    from storage.text import Lang

commands = typer.Typer()
folders = typer.Typer(help="Bring files into a data folder, or save a source as one.", no_args_is_help=True)
commands.add_typer(folders, name="data")

Replace = Annotated[bool, Option("--replace", help="Overwrite values that the folder already holds.")]

_PARTS = {
    "bars": "日线",
    "statements": "财务报表",
    "announcements": "公告",
    "news": "新闻",
    "readings": "其他序列",
    "benchmark": "基准指数",
}


def show_progress(lang: "Lang") -> "Progress":
    return lambda step: print(printable(step[lang]), file=sys.stderr)


@commands.command()
def pack(
    stock: Annotated[str, Argument(help="A code or a name.")],
    as_of: AsOf = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Show what the analysts would be given."""
    from storage.market.render import render
    from whiteboard.operations import market

    with running(as_json, data=data, lang=lang) as app:
        found = market.pack(app, stock, as_of, show_progress(app.settings.lang))
        if as_json:
            print_json(found)
        else:
            print(printable(render(found, app.settings.lang)))


@folders.command("import")
def import_(
    files: Annotated[list[Path], Argument(help="Bars, statements or announcements: CSV, text or Excel.")],
    to: Annotated[Path | None, Option("--to", help="The data folder; by default the one in use.")] = None,
    stock: Annotated[
        str | None, Option("--stock", "--code", help="The stock, if the file does not say.")
    ] = None,
    name: Annotated[str | None, Option("--name", help="The company's name.")] = None,
    kind: Annotated[str | None, Option("--kind", help="general, bank, broker or insurer.")] = None,
    unadjusted: Annotated[bool, Option("--unadjusted", help="Keep prices that only look adjusted.")] = False,
    replace: Replace = False,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Merge your own files into a data folder."""
    from whiteboard.operations import market

    with running(as_json, data=data, lang=lang) as app:
        done = market.import_data(
            app, files, to, stock=stock, name=name, kind=kind, unadjusted=unadjusted, replace=replace
        )
        _report(done, app.settings.lang, as_json)


@folders.command()
def export(
    stocks: Annotated[list[str], Argument(help="Codes or names.")],
    to: Annotated[Path, Option("--to", help="The data folder to write.")],
    as_of: Annotated[
        str | None, Option("--as-of", metavar="DATE", help="Fetch what a pack on this day needs.")
    ] = None,
    replace: Replace = False,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Save stocks from the current source as a data folder."""
    from whiteboard.operations import market

    with running(as_json, data=data, lang=lang) as app:
        done = market.export_data(app, stocks, to, as_of, replace, show_progress(app.settings.lang))
        _report(done, app.settings.lang, as_json)


def _report(done: "Transfer", lang: "Lang", as_json: bool) -> None:
    for failure in done.failures:
        print(printable(failure[lang]), file=sys.stderr)
    if as_json:
        print_json(done)
    else:
        print(printable("\n".join(_lines(done, lang))))
    if done.failures:
        raise typer.Exit(1)


def _lines(done: "Transfer", lang: "Lang") -> list[str]:
    zh, lines = lang == "zh", []
    for entry in done.saved:
        what = f"{_PARTS[entry.part]} {entry.rows} 条" if zh else f"{entry.part}, {entry.rows} rows"
        who = f"{Path(entry.origin).name}: {entry.code}".strip()
        lines.append(f"{who} {what}, {entry.first} – {entry.last}")
        lines += [f"  {note[lang]}" for note in entry.notes]
    added, same, kept, replaced = (done.values.get(key, 0) for key in ("added", "same", "kept", "replaced"))
    lines.append(
        f"{done.folder}：新增 {added} 个值，已有 {same} 个，覆盖 {replaced} 个。"
        if zh
        else f"{done.folder}: {added} values added, {same} already there, {replaced} replaced."
    )
    if kept:
        lines.append(
            f"{kept} 个值与文件夹中已有的不同，保留了原值；加 --replace 可覆盖。"
            if zh
            else f"{kept} values differ from the folder's, which were kept. Add --replace to overwrite them."
        )
    return lines
