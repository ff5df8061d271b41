"""The walk engine. Every method's walk is a Rule: edges sorted into runs by a symbol, and an automaton over symbols."""

from typing import NamedTuple

import numpy as np

from qa_agent.algorithms.arrays import distinct
from qa_agent.embed.rng import compiled, inlined, integer_below, uniform

REJECTIONS = 32


class Adjacency(NamedTuple):
    """Each node's neighbours, in one sorted run for each symbol."""

    runs: np.ndarray  # by node: where its runs start
    edges: np.ndarray  # by run: where its edges start
    symbol: np.ndarray  # by run
    neighbour: np.ndarray  # by edge

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.edges[self.runs])

    @property
    def touched(self) -> int:
        """How many nodes are at either end of an edge."""
        return int(np.count_nonzero(self.degrees + np.bincount(self.neighbour, minlength=len(self.runs) - 1)))


class Rule(NamedTuple):
    adjacency: Adjacency
    moves: np.ndarray  # by state and symbol: the next state, or -1. A walk starts in state 0.
    runs_alike: bool = False  # choose a run first, each as likely as another, then an edge in it
    weights: np.ndarray = np.empty(0)  # the running total of the edges' weights; none for equal weights
    back: float = 1.0  # node2vec's 1/p; this and `away` need one run to a node
    away: float = 1.0  # node2vec's 1/q


def adjacency(count: int, source: np.ndarray, target: np.ndarray, symbol: np.ndarray | int = 0) -> Adjacency:
    """From one-way edges. Loops and repeats are dropped."""
    symbols = int(np.max(symbol, initial=0)) + 1
    proper = source != target
    keys, run = np.unique((source.astype(np.int64) * symbols + symbol)[proper], return_inverse=True)
    entries = distinct(run * count + target[proper])
    return Adjacency(
        np.searchsorted(keys, np.arange(count + 1) * symbols),
        np.searchsorted(entries, np.arange(len(keys) + 1) * count),
        (keys % symbols).astype(np.int32),
        (entries % max(count, 1)).astype(np.int32),
    )


def free_moves(edges: Adjacency) -> np.ndarray:
    """The automaton that allows every symbol."""
    return np.zeros((1, int(edges.symbol.max(initial=0)) + 1), np.int32)


def starts_of(rule: Rule) -> np.ndarray:
    """The nodes from which a first step can be taken."""
    open_before = np.r_[0, np.cumsum(rule.moves[0, rule.adjacency.symbol] >= 0)]
    return np.flatnonzero(np.diff(open_before[rule.adjacency.runs])).astype(np.int32)


def walk(rule: Rule, starts: np.ndarray, length: int, state: np.ndarray) -> np.ndarray:
    """A row of `length` nodes for each start. After a dead end, the row holds -1."""
    walks = np.full((len(starts), length), -1, np.int32)
    walks[:, 0] = starts
    _walk(rule, walks, np.zeros(len(starts), np.int32), state)
    return walks


@compiled
def _walk(rule: Rule, walks: np.ndarray, states: np.ndarray, state: np.ndarray) -> None:
    second_order = rule.back != 1 or rule.away != 1
    # All walks advance together, so that the processor can wait for several of them at once.
    for step in range(1, walks.shape[1]):
        for row in range(len(walks)):
            here = walks[row, step - 1]
            if here < 0:
                continue
            run = _choose_run(rule, here, states[row], state)
            if run < 0:
                continue
            states[row] = rule.moves[states[row], rule.adjacency.symbol[run]]
            if second_order and step > 1:
                walks[row, step] = _biased_neighbour(rule, run, walks[row, step - 2], state)
            else:
                walks[row, step] = _neighbour(rule, run, state)


@inlined
def _choose_run(rule: Rule, node: int, automaton: int, state: np.ndarray) -> int:
    chosen, total = -1, 0.0
    for run in range(rule.adjacency.runs[node], rule.adjacency.runs[node + 1]):
        if rule.moves[automaton, rule.adjacency.symbol[run]] >= 0:
            start, end = rule.adjacency.edges[run], rule.adjacency.edges[run + 1]
            if rule.runs_alike:
                weight = 1.0
            else:
                weight = rule.weights[end] - rule.weights[start] if len(rule.weights) else end - start
            total += weight
            if chosen < 0 or uniform(state) * total < weight:
                chosen = run
    return chosen


@inlined
def _neighbour(rule: Rule, run: int, state: np.ndarray) -> int:
    start, end = rule.adjacency.edges[run], rule.adjacency.edges[run + 1]
    if not len(rule.weights):
        return rule.adjacency.neighbour[start + integer_below(state, end - start)]
    point = rule.weights[start] + uniform(state) * (rule.weights[end] - rule.weights[start])
    return rule.adjacency.neighbour[_last_up_to(rule.weights, start, end, point)]


@inlined
def _last_up_to(values: np.ndarray, start: int, end: int, limit: float) -> int:
    """The last place in the sorted range whose value is at most `limit`, or else the first."""
    size = end - start
    while size > 1:
        half = size // 2
        start += half * (values[start + half] <= limit)
        size -= half
    return start


@inlined
def _bias(rule: Rule, previous: int, node: int) -> float:
    if node == previous:
        return rule.back
    run, edges = rule.adjacency.runs[previous], rule.adjacency
    near = edges.neighbour[_last_up_to(edges.neighbour, edges.edges[run], edges.edges[run + 1], node)] == node
    return 1.0 if near else rule.away


@inlined
def _biased_neighbour(rule: Rule, run: int, previous: int, state: np.ndarray) -> int:
    """node2vec's step by rejection, which needs no table for each edge."""
    start, end = rule.adjacency.edges[run], rule.adjacency.edges[run + 1]
    ceiling, floor = max(1.0, rule.away), min(1.0, rule.away)
    # A small p would raise the ceiling for every neighbour, so the way back gets its excess apart.
    excess = max(0.0, rule.back - ceiling)
    for _ in range(REJECTIONS):
        if excess > 0 and uniform(state) * (excess + ceiling * (end - start)) < excess:
            return previous
        node, height = rule.adjacency.neighbour[start + integer_below(state, end - start)], uniform(state) * ceiling
        if (node != previous and height < floor) or height < _bias(rule, previous, node):
            return node
    chosen, total = previous, 0.0
    for edge in range(start, end):
        weight = _bias(rule, previous, rule.adjacency.neighbour[edge])
        total += weight
        if uniform(state) * total < weight:
            chosen = rule.adjacency.neighbour[edge]
    return chosen
