"""Flags that several commands share. Nothing here is slow to import, so `--help` stays quick."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Language = Annotated[str | None, Option("--lang", metavar="zh|en", help="Language of the output.")]
Data = Annotated[str | None, Option("--data", help="akshare, sample, or a data folder.")]
ModelName = Annotated[str | None, Option("--model", help="A litellm model name, or rules.")]
AsOf = Annotated[
    str | None,
    Option("--as-of", metavar="DATE", help="Use only what was published by the end of this day in Shanghai."),
]
MaxTokens = Annotated[int | None, Option("--max-tokens", help="Most tokens the session may spend.")]
MaxCost = Annotated[float | None, Option("--max-cost", help="Most US dollars the session may spend.")]
Docs = Annotated[
    list[Path] | None, Option("--doc", help="A PDF, DOCX, Markdown or text file to pin. May be repeated.")
]
