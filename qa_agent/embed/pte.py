"""PTE: words learn from word-word, word-node and word-label networks, and a node is the mean of its words."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from qa_agent.algorithms.arrays import GraphArrays, distinct
from qa_agent.embed import memory, skipgram, training
from qa_agent.embed.methods import Vectors, pairs
from qa_agent.embed.recipe import Recipe
from qa_agent.embed.rng import alias_table
from qa_agent.embed.rules import kinds
from qa_agent.embed.training import NOISE_POWER, Batch
from qa_agent.errors import UsageError
from qa_agent.text import words


class Text(NamedTuple):
    """Every word in order: its number, its node, and the property value that it is part of."""

    word: np.ndarray
    node: np.ndarray
    passage: np.ndarray

    @property
    def nodes(self) -> np.ndarray:
        return distinct(self.node)


def read(texts: Iterable[tuple[int, str]]) -> Text:
    """Addresses and numbers are left out: they would outweigh a short name, and say nothing."""
    vocabulary: dict[str, int] = {}
    found, nodes, lengths = array("i"), array("i"), array("i")
    for node, text in texts:
        kept = [word for word in words(text) if word.isalpha()] if "://" not in text else []
        found.extend(vocabulary.setdefault(word, len(vocabulary)) for word in kept)
        nodes.append(node)
        lengths.append(len(kept))
    if len(vocabulary) < 2:
        raise UsageError("pte learns from the words in nodes' properties, and there are too few. Use another --method.")
    return Text(np.array(found), np.repeat(nodes, lengths), np.repeat(np.arange(len(nodes), dtype=np.int32), lengths))


def learn(graph: GraphArrays, text: Text, recipe: Recipe) -> Vectors:
    counts, (kind, labels), nodes = np.bincount(text.word), kinds(graph), text.nodes
    first_node, first_label = len(counts), len(counts) + graph.count
    memory.check(first_label + len(labels), len(text.word), recipe, tables=3)
    noise = alias_table(counts**NOISE_POWER, np.zeros(len(counts), np.int32))

    def places(count: int, state: np.ndarray) -> np.ndarray:
        return np.random.default_rng(state).integers(len(text.word), size=count)

    def batch(contexts: np.ndarray, at: np.ndarray) -> Batch:
        return Batch(np.column_stack([contexts, text.word[at]]).astype(np.int32), noise)

    def word_word(count: int, state: np.ndarray) -> Batch:
        at, random = places(count, state), np.random.default_rng([*state, 1])
        near = at + random.integers(1, recipe.window + 1, count) * random.choice([-1, 1], count)
        inside = near.clip(0, len(text.word) - 1)
        together = (near == inside) & (text.passage[inside] == text.passage[at])
        return batch(text.word[near[together]], at[together])

    def word_node(count: int, state: np.ndarray) -> Batch:
        return batch(first_node + text.node[at := places(count, state)], at)

    def word_label(count: int, state: np.ndarray) -> Batch:
        return batch(first_label + kind[text.node[at := places(count, state)]], at)

    model = skipgram.new_model(first_label + len(labels), recipe.dimensions, recipe.seed)
    corpus = pairs(len(nodes) * recipe.walks * recipe.length, word_word, word_node, word_label)
    training.fit(model, corpus, recipe, "Training pte")
    # All three networks predict words, so the words' outputs are the table that they share.
    meanings = model.outputs.reshape(-1, model.stride)[:first_node, : recipe.dimensions]
    shares = 1 / np.bincount(text.node).astype(np.float32)[text.node]
    means = csr_array((shares, (text.node, text.word)), (graph.count, first_node))[nodes] @ meanings
    return Vectors(nodes, means)
