"""The backtest command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from whiteboard.cli.console import running, worded
from whiteboard.cli.debate import BearModel, BullModel, JudgeModel, model_flags
from whiteboard.cli.options import Data, Json, Language, MaxCost, MaxTokens, ModelName
from whiteboard.views.printable import printable

if TYPE_CHECKING:
    from whiteboard.app import App
    from whiteboard.operations.backtest import Estimate

commands = typer.Typer()


@commands.command()
def backtest(
    stocks: Annotated[Path, Option("--stocks", metavar="FILE", help="A list of codes or names.")],
    dates: Annotated[list[str], Option("--dates", metavar="D,D", help="Past cut-offs.")],
    horizon: Annotated[int, Option("--horizon", metavar="DAYS", help="Trading days to hold.")] = 60,
    no_mask: Annotated[bool, Option("--no-mask", help="Show models the real name, code and years.")] = False,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FOLDER", help="For charts, CSV and JSON. Default: in the home folder."
        ),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask before using a paid model.")] = False,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    model: ModelName = None,
    bull_model: BullModel = None,
    bear_model: BearModel = None,
    judge_model: JudgeModel = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Debate stocks on past dates, and score the verdicts against what happened next."""
    models = model_flags(model, bull_model, bear_model, judge_model)
    with running(as_json, data=data, lang=lang, max_tokens=max_tokens, max_cost=max_cost, **models) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import backtest as operations

        planned = operations.plan(app, stocks, ",".join(dates), horizon, mask=not no_mask)
        if output:
            _write(output, {})
        _agree(app, planned.estimate, ask=not yes and sys.stdin.isatty())
        session_id = app.engine.open(planned.session)
        del planned
        try:
            follow(app, session_id, as_json)
        finally:
            _save(app, session_id, output or app.home / "backtests" / session_id)


def _agree(app: "App", estimate: "Estimate", *, ask: bool) -> None:
    from storage.errors import Problem
    from whiteboard.views.board import money
    from whiteboard.views.wording import words_of

    settings, lang = app.settings, app.settings.lang
    words = words_of("backtest", lang)
    cost = money(estimate.cost, settings.yuan_per_dollar, lang)
    over = estimate.tokens > estimate.max_tokens or (estimate.cost or 0) > (settings.max_cost or float("inf"))
    text = words["size"] + words["estimate" if estimate.calls else "free"] + words["over_limit"] * over
    print(
        text.format_map(dict(estimate) | {"samples": estimate.stocks * estimate.dates, "cost": cost}),
        file=sys.stderr,
    )
    question = worded(lang, "开始吗？", "Start?")
    if ask and estimate.cost != 0 and not typer.confirm(question, err=True):
        raise Problem("没有开始，也没有任何花费。", "Not started. Nothing was spent.")


def _save(app: "App", session_id: str, folder: Path) -> None:
    from whiteboard.operations.reports import backtest_files

    if files := backtest_files(app, session_id):
        _write(folder, files)


def _write(folder: Path, files: dict[str, bytes]) -> None:
    from storage.files import unwritable

    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            (folder / name).write_bytes(data)
            print(printable(str(folder / name)), file=sys.stderr)
    except OSError as error:
        raise unwritable(folder, error) from None
