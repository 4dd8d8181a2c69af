"""Checks the figures in notes that the operator brings."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from agents.evidence.check import check
from agents.evidence.records import Checked
from storage.errors import BadInput, causes_of
from storage.files import COLOURS, MB, read_text, shown
from storage.library.records import Passage
from storage.market.records import Cutoff, Pack, fact_id

if TYPE_CHECKING:
    from storage.library.documents import Document
    from storage.market.source import Progress
    from whiteboard.app import App

MOST_CHARACTERS = 2_000_000
# Far more than any note, and little enough that no one request occupies the server.
LONGEST_NOTE = 200_000


def read_packs(path: Path) -> list[Pack]:
    """One pack or a list of them, as `pack --json` prints it. Facts need no id or source."""
    try:
        data = json.loads(read_text(path, 32 * MB))
        packs = [
            Pack.model_validate(_with_ids(each)) for each in (data if isinstance(data, list) else [data])
        ]
    except ValidationError as error:
        cause = causes_of(error, 1)
        raise BadInput(f"{path} 不是数据包：{cause}", f"{path} is not a pack: {cause}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} 不是有效的 JSON：{error}", f"{path} is not valid JSON: {error}") from None
    if not packs:
        raise BadInput(f"{path} 中没有数据包。", f"{path} holds no pack.")
    return packs


def _with_ids(pack: Any) -> Any:
    facts = pack.get("facts") if isinstance(pack, dict) else None
    if not isinstance(facts, list):
        return pack
    return pack | {
        "facts": [
            {"id": fact_id(fact.get("metric", ""), fact.get("period", ""))} | fact
            if isinstance(fact, dict)
            else fact
            for fact in facts
        ]
    }


def _pages(path: Path, progress: "Progress") -> Sequence[str]:
    if path.suffix.lower() not in (".pdf", ".docx"):
        return [read_text(path, 8 * MB)]
    from storage.library.documents import read_document

    document = read_document(path)
    for warning in document.warnings:
        progress(warning)
    return document.pages


def read_note(path: Path, progress: "Progress") -> str:
    # One character for one, so that offsets hold.
    text = re.sub(r"\r(?!\n)", "\n", "\n\n".join(_pages(path, progress)))
    text = COLOURS.sub(lambda code: " " * len(code.group()), text)
    if not text.strip():
        raise BadInput(f"{path} 中没有文字。", f"{path} holds no text.")
    if len(text) > MOST_CHARACTERS:
        raise BadInput(
            f"{path} 超过 {MOST_CHARACTERS:,} 个字符，请拆分后再核对。",
            f"{path} has over {MOST_CHARACTERS:,} characters. Split it and check the parts.",
        )
    return text


def check_notes(
    app: "App",
    files: Sequence[Path],
    pack: Path | None,
    stock: str | None,
    as_of: str | None,
    docs: Sequence[Path],
    progress: "Progress",
) -> tuple[list[Pack], list[Checked]]:
    """Each note's verdicts, and the packs that they rest on."""
    if (pack is None) == (stock is None):
        raise BadInput("请给出 --pack 或 --stock，且只给一个。", "Give either --pack or --stock.")
    if pack and as_of:
        raise BadInput(
            "数据包自带截止日，--as-of 只能与 --stock 同用。",
            "A pack has its own cut-off: --as-of goes with --stock.",
        )
    from whiteboard.operations.library import read_dated

    notes = [read_note(path, progress) for path in files]
    documents = [(path, read_dated(path, None)[0]) for path in docs]
    names: frozenset[str] = frozenset()
    if pack:
        packs = read_packs(pack)
        cutoff = Cutoff(day=min(each.as_of for each in packs))
    else:
        from storage.market.cutoff import parse_cutoff
        from storage.market.names import listed_names, resolve
        from storage.market.pack import load_pack

        cutoff, source = parse_cutoff(as_of), app.source()
        packs = [load_pack(source, resolve(source, stock or ""), cutoff, progress)]
        names = listed_names(source)
    passages = [each for path, document in documents for each in _passages(path, document, cutoff, progress)]
    return packs, [check(note, _subject_first(note, packs), passages, names) for note in notes]


def check_text(app: "App", text: str, stock: str, as_of: str | None) -> Checked:
    """A note that arrives without a file."""
    from storage.market.names import listed_names
    from whiteboard.operations import market

    return check(text, [market.pack(app, stock, as_of)], (), listed_names(app.source()))


def _passages(path: Path, document: "Document", cutoff: Cutoff, progress: "Progress") -> list[Passage]:
    """A document's pages, or none if it is later than the cut-off. An undated one is taken on trust."""
    day = document.published
    if day and not cutoff.admits(day):
        from whiteboard.operations.library import after_cutoff

        progress(after_cutoff(path.name, day, cutoff).text)
        return []
    for warning in document.warnings:
        progress(warning)
    return [
        Passage(
            document_id=shown(path),
            title=document.title,
            origin="document",
            published=day or cutoff.day,
            undated=day is None,
            text=text,
            page=page if document.paged else None,
        )
        for page, text in enumerate(document.pages, 1)
    ]


def _subject_first(note: str, packs: Sequence[Pack]) -> list[Pack]:
    """Of several packs, the subject is the one that the note names first."""

    def named_at(pack: Pack) -> int:
        return min((at for at in (note.find(pack.name), note.find(pack.code)) if at >= 0), default=len(note))

    return sorted(packs, key=named_at)
