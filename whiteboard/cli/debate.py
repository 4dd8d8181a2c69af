"""The debate command."""

from typing import Annotated

import typer
from typer import Argument, Option

from whiteboard.cli.console import running
from whiteboard.cli.options import AsOf, Data, Json, Language, MaxCost, MaxTokens, ModelName

commands = typer.Typer()

BullModel = Annotated[str | None, Option("--bull-model", help="Another model for the bull.")]
BearModel = Annotated[str | None, Option("--bear-model", help="Another model for the bear.")]
JudgeModel = Annotated[str | None, Option("--judge-model", help="Another model for the judge.")]


def model_flags(
    model: str | None, bull: str | None, bear: str | None, judge: str | None
) -> dict[str, object]:
    """With a model for every role, no default is needed."""
    roles = {kind: name for kind, name in (("bull", bull), ("bear", bear), ("judge", judge)) if name}
    return {"model": model or (judge if bull and bear else None), "models": roles or None}


@commands.command()
def debate(
    stock: Annotated[str, Argument(metavar="STOCK", help="A code or a name.")],
    as_of: AsOf = None,
    rounds: Annotated[int, Option("--rounds", help="From 1 to 5.")] = 3,
    no_judge: Annotated[bool, Option("--no-judge", help="Give the transcript and no verdict.")] = False,
    repeat: Annotated[int, Option("--repeat", help="Debate this often, to see how far verdicts agree.")] = 1,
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
    """Have a bull and a bear argue over a stock, and a judge rule on the checked record."""
    models = model_flags(model, bull_model, bear_model, judge_model)
    with running(as_json, data=data, lang=lang, max_tokens=max_tokens, max_cost=max_cost, **models) as app:
        from whiteboard.cli.follow import follow
        from whiteboard.operations import debate as operations

        opened = operations.debate(
            app, stock, as_of, rounds=rounds, judge=not no_judge, repeat=repeat, stream=not as_json
        )
        follow(app, opened, as_json)
