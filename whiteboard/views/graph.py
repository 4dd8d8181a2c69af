"""Where each card and edge of a dependency graph goes: columns from left to right, parents first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from whiteboard.engine.records import CardView

WIDTH, HEIGHT = 164, 42
_ACROSS, _DOWN, _MARGIN = 28, 8, 4


class Node(NamedTuple):
    card: CardView
    x: float
    y: float


class Edge(NamedTuple):
    parent: str
    child: str
    path: str
    # The parent asked for the child.
    spawned: bool


class Graph(NamedTuple):
    width: float
    height: float
    nodes: Sequence[Node]
    edges: Sequence[Edge]


def lay_out(cards: Sequence[CardView]) -> Graph:
    """Edges to cards that are not given are left out."""
    by_id = {card.id: card for card in cards}
    parents = {
        card.id: {p for p in (*card.depends_on, card.spawned_by) if p and p in by_id} for card in cards
    }
    depth: dict[str, int] = {}
    above: dict[str, set[str]] = {}
    for id_ in TopologicalSorter(parents).static_order():
        implied = {ancestor for parent in parents[id_] for ancestor in above[parent]}
        above[id_] = implied | parents[id_]
        depth[id_] = max((depth[parent] + 1 for parent in parents[id_]), default=0)
        # A report waits for every card. Drawing the edges that a path already implies would hide the rest.
        parents[id_] -= implied
    columns = defaultdict(list)
    for card in cards:
        columns[depth[card.id]].append(card)
    tallest = max(map(len, columns.values()), default=0)
    nodes: dict[str, Node] = {}
    for number, column in sorted(columns.items()):
        # Beside their parents, so that few edges cross.
        column.sort(key=lambda card: fmean([nodes[parent].y for parent in parents[card.id]] or [0]))
        for row, card in enumerate(column):
            y = _MARGIN + (row + (tallest - len(column)) / 2) * (HEIGHT + _DOWN)
            nodes[card.id] = Node(card, _MARGIN + number * (WIDTH + _ACROSS), y)
    return Graph(
        width=len(columns) * (WIDTH + _ACROSS) - _ACROSS + 2 * _MARGIN,
        height=tallest * (HEIGHT + _DOWN) - _DOWN + 2 * _MARGIN,
        nodes=list(nodes.values()),
        edges=[_edge(nodes, parent, child) for child in nodes for parent in sorted(parents[child])],
    )


def _edge(nodes: Mapping[str, Node], parent: str, child: str) -> Edge:
    start, end = nodes[parent], nodes[child]
    x0, y0, x1, y1 = start.x + WIDTH, start.y + HEIGHT / 2, end.x, end.y + HEIGHT / 2
    bend = x1 - _ACROSS / 2
    path = f"M{x0:g} {y0:g}H{x1 - _ACROSS:g}C{bend:g} {y0:g} {bend:g} {y1:g} {x1:g} {y1:g}"
    return Edge(parent, child, path, end.card.spawned_by == parent)
