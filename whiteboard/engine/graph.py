"""Which cards may join a session, and with which edges. No database code."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from agents.plan import CardSpec, Refusal
from storage.errors import Problem
from whiteboard.engine.ids import KEY
from whiteboard.engine.records import Limits

UNFINISHED = ("waiting", "ready", "running")
MOST_CARDS = 200_000
MOST_SPEC_BYTES = 4096
# A question is a repeat if another to the same analyst holds all of it and is barely longer.
SHORTEST_REPEAT = 0.75


class BadPlan(Problem):
    def __init__(self, cause: str) -> None:
        super().__init__(f"卡片计划无效：{cause}", f"The plan is not valid: {cause}")


class Node(NamedTuple):
    """What the graph needs to know of a card that the session already has."""

    status: str
    stage: int
    depth: int
    added: bool
    analyst: str | None
    title: str
    reserved_tokens: int


class Edge(NamedTuple):
    parent: str
    child: str
    needs_success: bool


def validate(specs: Sequence[CardSpec], existing: Mapping[str, Node]) -> None:
    if len(specs) + len(existing) > MOST_CARDS:
        raise BadPlan(f"a session holds at most {MOST_CARDS:,} cards")
    stages = {key: node.stage for key, node in existing.items()}
    for spec in specs:
        if not KEY.fullmatch(spec.key) or spec.key in stages:
            raise BadPlan(f"the key {spec.key!r} is malformed or already taken")
        if len(spec.model_dump_json(include={"params"}).encode()) > MOST_SPEC_BYTES:
            raise BadPlan(f"the parameters of {spec.key} are over {MOST_SPEC_BYTES} bytes")
        stages[spec.key] = spec.stage
    for spec in specs:
        for parent in (*spec.needs, *spec.after):
            if parent not in stages:
                raise BadPlan(f"{spec.key} depends on {parent!r}, which does not exist")
            # Closing cards gain edges only from lower stages, so this keeps those edges out of cycles.
            if stages[parent] > spec.stage:
                raise BadPlan(f"{spec.key} depends on {parent}, which closes later")
    try:
        TopologicalSorter({spec.key: (*spec.needs, *spec.after) for spec in specs}).prepare()
    except CycleError as error:
        raise BadPlan("a cycle: " + " → ".join(error.args[1])) from None


def refusals(
    specs: Sequence[CardSpec], existing: Mapping[str, Node], depth: int, limits: Limits, tokens_left: float
) -> dict[str, Refusal]:
    """The optional cards that will not run, of those that a card at `depth` asks for."""
    asked = [(node.analyst, node.title) for node in existing.values() if node.depth]
    # What each card that is still at work will spend. A reservation is a bound, over twice the usual need.
    working = [n.reserved_tokens // 2 for n in existing.values() if n.status in UNFINISHED and not n.stage]
    refused: dict[str, Refusal] = {}
    for spec in specs:
        if not spec.optional:
            continue
        if any(analyst == spec.analyst and _alike(title, spec.title) for analyst, title in asked):
            refused[spec.key] = "merged"
        elif depth >= limits.max_depth:
            refused[spec.key] = "depth"
        elif len(asked) >= limits.max_optional:
            refused[spec.key] = "count"
        elif (
            spec.tokens and sum(max(spec.tokens, each) for each in [*working, 0]) > tokens_left - spec.leaves
        ):
            refused[spec.key] = "budget"
            asked.append((spec.analyst, spec.title))
        else:
            asked.append((spec.analyst, spec.title))
            working.append(spec.tokens)
    return refused


def edges_for(specs: Sequence[CardSpec], existing: Mapping[str, Node], added: bool) -> Iterator[Edge]:
    """The new cards' own edges and, when they are `added` to a session, those that closing cards gain."""
    earlier = {key: node.stage for key, node in existing.items() if node.added}
    new = {spec.key: spec.stage for spec in specs} if added else {}
    closing = {key: node.stage for key, node in existing.items() if node.stage and node.status == "waiting"}
    for spec in specs:
        parents = dict.fromkeys(spec.after, False) | dict.fromkeys(spec.needs, True)
        if spec.stage:
            parents = {key: False for key, stage in (earlier | new).items() if stage < spec.stage} | parents
        yield from (Edge(parent, spec.key, needed) for parent, needed in parents.items())
        yield from (Edge(spec.key, key, False) for key, stage in closing.items() if stage > spec.stage)


def _alike(one: str, other: str) -> bool:
    """Words may be added but none replaced: 应收 and 应付 differ by one character, as do two years."""
    from rapidfuzz.distance import LCSseq

    short, long = sorted(("".join(filter(str.isalnum, text)).lower() for text in (one, other)), key=len)
    return len(short) >= SHORTEST_REPEAT * len(long) and LCSseq.similarity(short, long) == len(short)
