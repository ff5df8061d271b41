"""The methods that learn from relationships: a graph and a Recipe in, a vector for each node reached out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.embed import rules, skipgram, training
from qa_agent.embed.recipe import Recipe
from qa_agent.embed.rng import alias_table, seeded_state
from qa_agent.embed.training import NOISE_POWER, Batch, Corpus
from qa_agent.embed.walks import Rule, starts_of, walk

SMALL_KIND = 0.2
PILOT_NODES = 2_000_000
CHUNK = 20_000


class Vectors(NamedTuple):
    nodes: np.ndarray
    values: np.ndarray

    def table(self, count: int) -> np.ndarray:
        """A row for every node of the graph; zeros for those with no vector."""
        rows = np.zeros((count, self.values.shape[1]), np.float32)
        rows[self.nodes] = self.values
        return rows


def complete(graph: GraphArrays, recipe: Recipe) -> Recipe:
    """The recipe with a metapath or pattern, if its method needs one and none was given."""
    if recipe.method.startswith("metapath") and not recipe.metapath:
        return replace(recipe, metapath=rules.usual_metapath(rules.within(graph, recipe.types)))
    if recipe.method == "regpattern2vec" and not recipe.pattern:
        return replace(recipe, pattern=rules.ANY_PATTERN)
    return recipe


def rule_for(graph: GraphArrays, recipe: Recipe) -> Rule:
    """Raises UsageError if the recipe names something that the graph lacks."""
    recipe, graph = complete(graph, recipe), rules.within(graph, recipe.types)
    match recipe.method:
        case "subgraph2vec":
            return rules.subgraph(graph)
        case "metapath2vec" | "metapath2vec++":
            return rules.metapath(graph, recipe.metapath)
        case "regpattern2vec":
            return rules.pattern(graph, recipe.pattern)
    return rules.uniform(graph, recipe.p, recipe.q)


def learn(graph: GraphArrays, recipe: Recipe, rule: Rule | None = None) -> Vectors:
    rule = rule or rule_for(graph, recipe)
    if recipe.method == "line":
        return _line(rule, recipe)
    starts = starts_of(rule)
    visits = _visits(rule, starts, recipe)
    noise = alias_table(visits**NOISE_POWER, noise_groups(graph, recipe, visits > 0))
    size, seen = len(starts) * recipe.walks, np.zeros(graph.count + 1, bool)  # the last is for -1

    def make(batch: np.ndarray, state: np.ndarray) -> Batch:
        walks = walk(rule, batch, recipe.length, state)
        seen[walks] = True
        return Batch(walks, noise)

    batches = _rounds(starts, recipe.walks, training.batch_size(size, recipe.length), recipe.seed)
    orders = ((len(batch), partial(make, batch)) for batch in batches)
    model = skipgram.new_model(graph.count, recipe.dimensions, recipe.seed)
    training.fit(model, Corpus(size, orders, recipe.window), recipe, f"Training {recipe.method}")
    return read_out(model, np.flatnonzero(seen[:-1]), recipe.dimensions)


def noise_groups(graph: GraphArrays, recipe: Recipe, walked: np.ndarray) -> np.ndarray:
    """A negative is drawn from the group of the node that it stands against."""
    if recipe.method == "metapath2vec++":
        return rules.kinds(graph, complete(graph, recipe).metapath)[0]
    if recipe.method not in ("subgraph2vec", "regpattern2vec"):
        return np.zeros(graph.count, np.int32)
    # Within a small label, a negative is too often a true neighbour, so small labels share a group.
    kinds = rules.kinds(graph)[0]
    return np.where(np.bincount(kinds, walked)[kinds] >= SMALL_KIND * walked.sum(), kinds + 1, 0)


def read_out(model: skipgram.Model, nodes: np.ndarray, dimensions: int) -> Vectors:
    """Each node's input vector plus its output vector less their mean. It uses up the model.

    Inputs alone say that two nodes keep the same company; with the outputs, also that they keep each other's. The
    outputs' mean only acts as a bias, and would swamp a cosine.
    """
    inputs, outputs = (table.reshape(-1, model.stride)[:, :dimensions] for table in model[:2])
    parts = [slice(at, at + CHUNK) for at in range(0, len(nodes), CHUNK)]
    mean = sum(outputs[nodes[part]].sum(axis=0, dtype=np.float64) for part in parts) / len(nodes)
    values = inputs[: len(nodes)]
    # Rows only move towards the front, so a third table is never needed.
    for part in parts:
        values[part] = inputs[nodes[part]] + outputs[nodes[part]] - np.float32(mean)
    return Vectors(nodes, values)


def _rounds(starts: np.ndarray, rounds: int, size: int, seed: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng(seed)
    for _ in range(rounds):
        order = random.permutation(starts)
        yield from (order[at : at + size] for at in range(0, len(order), size))


def _visits(rule: Rule, starts: np.ndarray, recipe: Recipe) -> np.ndarray:
    """How often walks meet each node, from a few rounds of them."""
    visits = np.zeros(len(rule.adjacency.runs))
    rounds = min(recipe.walks, 1 + PILOT_NODES // (len(starts) * recipe.length))
    state = seeded_state(recipe.seed, 0, 1)
    for batch in _rounds(starts, rounds, training.BATCH_NODES // recipe.length, recipe.seed):
        np.add.at(visits, walk(rule, batch, recipe.length, state).ravel(), 1.0)
    return visits[:-1]


def _line(rule: Rule, recipe: Recipe) -> Vectors:
    """Half the dimensions for first-order nearness and half for second-order, each of unit length."""
    degrees, ends = rule.adjacency.degrees, rule.adjacency.neighbour
    nodes = np.flatnonzero(degrees)
    noise = alias_table(degrees**NOISE_POWER, np.zeros(len(degrees), np.int32))
    size = len(nodes) * recipe.walks * recipe.length

    def make(count: int, state: np.ndarray) -> Batch:
        # A step from the end of a random edge is a random edge.
        return Batch(walk(rule, ends[np.random.default_rng(state).integers(len(ends), size=count)], 2, state), noise)

    values, half = np.empty((len(nodes), recipe.dimensions), np.float32), recipe.dimensions // 2
    for order, columns in (("first", values[:, :half]), ("second", values[:, half:])):
        model = skipgram.new_model(len(degrees), columns.shape[1], recipe.seed, tied=order == "first")
        training.fit(model, pairs(size, make), recipe, f"Training line, {order} order")
        columns[:] = model.inputs.reshape(-1, model.stride)[nodes, : columns.shape[1]]
        columns /= np.sqrt(np.einsum("ij,ij->i", columns, columns))[:, None]
    return Vectors(nodes, values)


def pairs(size: int, *makers: Callable[[int, np.ndarray], Batch]) -> Corpus:
    """About `size` sampled edges, from the makers in turn. An edge's first node predicts its second."""
    count = training.batch_size(size, 2)
    turns = -(-size // count)
    orders = ((count, partial(makers[turn % len(makers)], count)) for turn in range(turns))
    return Corpus(turns * count, orders, one_way=True)
