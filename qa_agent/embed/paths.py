"""Counts of the paths of one to three steps between two nodes, by the types and directions along them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from qa_agent.embed.holdout import Relation
from qa_agent.embed.rng import inlined
from qa_agent.embed.walks import adjacency

TYPES = 11  # the rest count as one
SHAPES = 60
SAMPLE = 500
MOST_STEPS = 200_000  # for one pair; beyond it, paths through the busiest nodes are left out
_BASE = 2 * (TYPES + 1) + 1  # a path's shape is a number with a digit for each step


class Steps(NamedTuple):
    """Each node's edges. A digit is odd along a relationship's direction, and one more against it."""

    start: np.ndarray
    neighbour: np.ndarray
    digit: np.ndarray


def type_ranks(relation: Relation) -> np.ndarray:
    """Numbers the types, from the predicted one and then those most often met at its ends."""
    graph = relation.graph
    near = np.bincount(relation.stored.ravel(), minlength=graph.count) > 0
    met = np.bincount(graph.type[near[graph.source] | near[graph.target]], minlength=len(graph.types))
    met[relation.type] = len(graph.type) + 1
    return np.argsort(np.argsort(-met, kind="stable")).clip(max=TYPES)


def steps_of(relation: Relation, ranks: np.ndarray) -> Steps:
    graph, digit = relation.graph, 2 * ranks[relation.graph.type] + 1
    ends = np.r_[graph.source, graph.target], np.r_[graph.target, graph.source]
    edges = adjacency(graph.count, *ends, np.r_[digit, digit + 1])
    return Steps(edges.edges[edges.runs], edges.neighbour, edges.symbol.repeat(np.diff(edges.edges)))


def common_shapes(steps: Steps, links: np.ndarray) -> np.ndarray:
    """The shapes of path that join most of these pairs."""
    joined = (count_paths(steps, links[:SAMPLE], np.arange(_BASE**3))[0] > 0).sum(axis=0)
    return np.argsort(-joined, kind="stable")[: max(1, min(SHAPES, (joined > 1).sum()))]


def count_paths(steps: Steps, pairs: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair and shape: the paths, and the same with each divided by the roots of its inner nodes' degrees."""
    column = np.full(_BASE**3, -1, np.int32)
    column[shapes] = np.arange(len(shapes))
    counts, weights = np.zeros((2, len(pairs), len(shapes)), np.float32)
    _count(steps, np.ascontiguousarray(pairs, np.int32), column, counts, weights)
    return counts, weights


@njit(cache=True, nogil=True)
def _count(steps: Steps, pairs: np.ndarray, column: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> None:
    start, neighbour, digit = steps
    degree = np.diff(start)
    damping = 1 / np.sqrt(np.maximum(degree, 1))
    cost = np.array([degree[neighbour[start[node] : start[node + 1]]].sum() for node in range(len(degree))])
    arrivals = np.zeros(len(degree), np.int32)  # bit d: a step with digit d leads from this node to the far end
    for row in range(len(pairs)):
        # Two steps are listed from the cheaper end. From the tail, each shape is read backwards.
        backwards = cost[pairs[row, 1]] < cost[pairs[row, 0]]
        near, far = pairs[row, int(backwards)], pairs[row, 1 - int(backwards)]
        widest = MOST_STEPS // max(degree[near], 1) if cost[near] > MOST_STEPS else MOST_STEPS
        for edge in range(start[far], start[far + 1]):
            arrivals[neighbour[edge]] |= 1 << _turned(digit[edge])
        _add(arrivals[near], 0, 0, backwards, 1.0, column, counts[row], weights[row])
        for first in range(start[near], start[near + 1]):
            x = neighbour[first]
            if x == far:
                continue
            _add(arrivals[x], 0, digit[first], backwards, damping[x], column, counts[row], weights[row])
            for second in range(start[x], start[x + 1] if degree[x] <= widest else 0):
                y = neighbour[second]
                if arrivals[y] and y != near:
                    weight = damping[x] * damping[y]
                    _add(arrivals[y], digit[first], digit[second], backwards, weight, column, counts[row], weights[row])
        arrivals[neighbour[start[far] : start[far + 1]]] = 0


@inlined
def _turned(digit: int) -> int:
    return digit + 1 if digit % 2 else digit - 1


@inlined
def _add(
    last_steps: int,
    first: int,
    second: int,
    backwards: bool,
    weight: float,
    column: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Count the paths that take `first` and `second` (0 for no step) and then any of `last_steps`."""
    for last in range(1, _BASE):
        if not last_steps >> last:
            break
        if last_steps >> last & 1:
            shape, taken = np.int64(0), (np.int64(first), np.int64(second), last)
            for step in taken[::-1] if backwards else taken:
                if step:
                    shape = shape * _BASE + (_turned(step) if backwards else step)
            if column[shape] >= 0:
                counts[column[shape]] += 1
                weights[column[shape]] += weight
