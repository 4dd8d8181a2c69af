"""Commands on the library of documents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from whiteboard.cli.console import print_json, print_table, running, say
from whiteboard.cli.options import AsOf, Data, Json, Language
from whiteboard.views.printable import printable

if TYPE_CHECKING:
    from storage.library.records import Entry
    from storage.text import Lang

commands = typer.Typer()
docs = typer.Typer(help="Keep and search documents, announcements and past research.", no_args_is_help=True)
commands.add_typer(docs, name="docs")

Stocks = Annotated[list[str] | None, Option("--stock", help="The company it is about. May be repeated.")]

PAGE = 50
_ORIGINS = {"document": "文档", "announcement": "公告", "research": "研究"}


@docs.command()
def add(
    files: Annotated[
        list[Path], Argument(help="PDF, DOCX, Markdown or text. FILE@2024-05-01 dates one file.")
    ],
    day: Annotated[str | None, Option("--date", metavar="DATE", help="The day they were published.")] = None,
    stocks: Stocks = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Add documents, for any later session to find."""
    with running(as_json, data=data, lang=lang) as app:
        from whiteboard.operations import library

        added = library.add(app, files, day, stocks or [])
        language = app.settings.lang
        if as_json:
            print_json([{**e.model_dump(), "notes": [note[language] for note in e.notes]} for e in added])
            return
        _print_entries(list(added), language)
        for entry in added:
            for note in entry.notes:
                print(f"{entry.id}  {note[language]}")


@docs.command()
def search(
    query: Annotated[list[str], Argument(help="Keywords, or a question.")],
    as_of: AsOf = None,
    stocks: Stocks = None,
    limit: Annotated[int, Option(min=1, max=100, help="Most passages to show.")] = 8,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Show the passages that bear on a query, best first."""
    with running(as_json, data=data, lang=lang) as app:
        from whiteboard.operations import library

        found = library.search(app, " ".join(query), as_of, stocks or [], limit)
        if as_json:
            print_json(found)
            return
        zh = app.settings.lang == "zh"
        for passage in found:
            page = (
                "" if passage.page is None else f"  第 {passage.page} 页" if zh else f"  page {passage.page}"
            )
            print(printable(f"{passage.document_id}  {passage.published}  {passage.title}{page}"))
            print(printable("".join(f"    {line}\n" for line in passage.text.splitlines() if line)))
        if not found:
            say(app.settings.lang, "没有相关的段落。", "No passage bears on that.")


@docs.command("list")
def list_documents(
    page: Annotated[int, Option(min=1, max=1_000_000, help=f"Which page of {PAGE}.")] = 1,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """List the library, the latest added first."""
    with running(as_json, lang=lang) as app:
        entries = list(app.library.list(PAGE + 1, (page - 1) * PAGE))
        zh = app.settings.lang == "zh"
        if as_json:
            print_json(entries[:PAGE])
        elif not entries:
            say(
                app.settings.lang,
                "没有文档。用 whiteboard docs add 添加。",
                "No documents. `whiteboard docs add` adds one.",
            )
        else:
            _print_entries(entries[:PAGE], app.settings.lang)
            if entries[PAGE:]:
                print(f"{'下一页：' if zh else 'More: '}whiteboard docs list --page {page + 1}")


@docs.command()
def remove(
    document: Annotated[str, Argument(help="An id from `docs list`.")],
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Remove a document from the library. Sessions that read it keep what they read."""
    with running(as_json, lang=lang) as app:
        entry = app.library.remove(document)
        if as_json:
            print_json(entry)
        else:
            say(app.settings.lang, f"已移除 {entry.id}  {entry.title}", f"Removed {entry.id}  {entry.title}")


@docs.command()
def embed(lang: Language = None, as_json: Json = False) -> None:
    """Embed the documents that the embedding model has not: after setting one, an outage or a rebuild."""
    with running(as_json, lang=lang) as app:
        count = app.library.embed_missing()
        if as_json:
            print_json({"embedded": count})
        else:
            say(app.settings.lang, f"已嵌入 {count} 份文档。", f"Documents embedded: {count}.")


def _print_entries(entries: list["Entry"], lang: "Lang") -> None:
    zh = lang == "zh"
    rows = [
        [
            entry.id,
            ("未注明" if zh else "undated") if entry.undated else str(entry.published),
            _ORIGINS[entry.origin] if zh else entry.origin,
            " ".join(entry.codes),
            entry.title,
        ]
        for entry in entries
    ]
    print_table(
        ["ID", "日期", "类型", "股票", "标题"] if zh else ["ID", "Date", "Kind", "Stocks", "Title"], rows
    )
