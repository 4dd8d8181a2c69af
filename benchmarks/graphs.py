"""The graphs that the engine and its peers are timed on: each node's seconds and parents, in order."""

import random

Graph = dict[str, tuple[float, list[str]]]


def chain(length: int) -> Graph:
    return {f"n{n}": (0, [f"n{n - 1}"] if n else []) for n in range(length)}


def fan_out(width: int) -> Graph:
    leaves: Graph = {f"n{n}": (0, ["root"]) for n in range(width)}
    return {"root": (0, []), **leaves, "join": (0, list(leaves))}


def uneven(seed: int) -> Graph:
    """Five layers of six, in which a node takes 20 to 600 ms and has two parents in the layer above."""
    chance = random.Random(seed)
    graph: Graph = {}
    for layer in range(5):
        for n in range(6):
            parents = [f"n{layer - 1}-{p}" for p in chance.sample(range(6), 2)] if layer else []
            graph[f"n{layer}-{n}"] = (chance.choice([0.02, 0.05, 0.1, 0.3, 0.6]), parents)
    return graph | {"join": (0, list(graph))}


def critical_path(graph: Graph) -> float:
    ends: dict[str, float] = {}
    for name, (seconds, parents) in graph.items():
        ends[name] = seconds + max((ends[parent] for parent in parents), default=0)
    return max(ends.values())
