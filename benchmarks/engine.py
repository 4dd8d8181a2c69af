"""The embedded engine against LangGraph with its SQLite checkpointer, on the same graphs.

Both commit every step to SQLite in WAL mode before the next begins, and neither syncs each commit.
"""

import operator
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Annotated, TypedDict
from unittest import mock

from agents.plan import Job, Outcome
from benchmarks.graphs import Graph, chain, critical_path, fan_out, uneven
from benchmarks.table import Row
from storage.archive.folder import FolderStore
from tests.engines import card, session, toy_engine
from whiteboard.engine.dispatch import Threads

REPEATS = 5


def plan_of(graph: Graph):
    return session(
        *(card(name, " ".join(parents), params={"seconds": s}) for name, (s, parents) in graph.items())
    )


def pause(job: Job) -> Outcome:
    if seconds := job.spec.params["seconds"]:
        time.sleep(seconds)
    return Outcome("")


def ours(graph: Graph, folder: Path, handler: Callable[[Job], Outcome] = pause) -> float:
    plan = plan_of(graph)
    with toy_engine(
        f"sqlite:///{folder}/a.db", folder / "archive", handler, dispatcher=Threads(64)
    ) as engine:
        started = time.perf_counter()
        assert engine.wait(engine.open(plan)).status == "completed"
        return time.perf_counter() - started


def ours_without_archive(graph: Graph, folder: Path) -> float:
    objects: dict[str, bytes] = {}
    put = lambda _store, key, data, sync=True: objects.__setitem__(key, data)  # noqa: E731
    with mock.patch.multiple(FolderStore, put=put, get=lambda _store, key: objects[key]):
        return ours(graph, folder)


class State(TypedDict):
    done: Annotated[int, operator.add]


def langgraph(graph: Graph, folder: Path) -> float:
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph

    def step(seconds: float) -> Callable[[State], State]:
        return lambda _state: (seconds and time.sleep(seconds)) or {"done": 1}

    builder = StateGraph(State)
    for name, (seconds, parents) in graph.items():
        builder.add_node(name, step(seconds))
        builder.add_edge(parents if len(parents) > 1 else parents[0] if parents else START, name)
    connection = sqlite3.connect(folder / "peer.db", check_same_thread=False)
    connection.execute("PRAGMA synchronous=NORMAL")
    saver = SqliteSaver(connection)
    saver.setup()
    compiled = builder.compile(checkpointer=saver)
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 10_000, "max_concurrency": 64}
    started = time.perf_counter()
    assert compiled.invoke({"done": 0}, config, durability="sync")["done"] == len(graph)
    return time.perf_counter() - started


def medians(graph: Graph, *runs: Callable[[Graph, Path], float], repeats: int = REPEATS) -> list[float]:
    """The runs take turns, so that a busy moment costs each of them alike."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(repeats):
        for run, seconds in zip(runs, times, strict=True):
            with tempfile.TemporaryDirectory() as folder:
                seconds.append(run(graph, Path(folder)))
    return [statistics.median(seconds) for seconds in times]


def hand_off() -> float:
    """From one handler's return to the next one's start: the archive, the commit and the claim."""
    starts: list[float] = []

    def note(job: Job) -> Outcome:
        starts.append(time.perf_counter())
        return Outcome("", {"output.json": "{}"})

    with tempfile.TemporaryDirectory() as folder:
        ours(chain(200), Path(folder), note)
    return statistics.median(later - earlier for earlier, later in pairwise(starts))


def measure() -> list[Row]:
    peer = f"LangGraph {version('langgraph')} StateGraph"
    delay = hand_off()
    rows = [
        Row("A card starts after its last parent, embedded", f"{delay * 1000:.1f} ms", "10 ms", delay < 0.01)
    ]
    for name, graph in (("Chain of 200", chain(200)), ("Fan-out of 500", fan_out(500))):
        bare, whole, theirs = medians(graph, ours_without_archive, ours, langgraph)
        measured = (
            f"{bare:.2f} s, {bare / theirs:.2f} × {peer} ({theirs:.2f} s); {whole:.2f} s with the archive"
        )
        rows.append(Row(f"{name} empty cards, embedded", measured, "no slower", bare <= theirs))
    graphs = [uneven(seed) for seed in range(5)]
    floor = sum(map(critical_path, graphs))
    mine, theirs = map(sum, zip(*(medians(g, ours, langgraph, repeats=1) for g in graphs), strict=True))
    measured = f"{mine / floor - 1:.1%} over the critical path; {peer} {theirs / floor - 1:.0%} over"
    return [*rows, Row("Five uneven graphs of 31 cards", measured, "within 5%", mine < 1.05 * floor)]
