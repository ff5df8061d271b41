"""The skip-gram and the methods, on arrays."""

import os
import subprocess
import sys
import threading
import tracemalloc
from collections import Counter

import numpy as np
import pytest

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.embed import methods, pte, skipgram, training
from qa_agent.embed.recipe import METHODS, Recipe
from qa_agent.embed.rng import alias_table, seeded_state

GROUPS, SIZE = 5, 200


def planted():
    """Nodes of two labels in five groups, with nine edges in ten inside a group."""
    random = np.random.default_rng(0)
    source = random.integers(SIZE, size=1600)
    target = (source + GROUPS * random.integers(1, SIZE // GROUPS, 1600) + (random.random(1600) < 0.1)) % SIZE
    labels = np.arange(SIZE) // GROUPS % 2
    return GraphArrays.of(SIZE + 1, source, target, source % 2, ("A", "B"), [*labels, 0], [("X",), ("Y",)])


def nearest_in_own_group(vectors):
    units = vectors.values / np.linalg.norm(vectors.values, axis=1, keepdims=True)
    nearest = (units @ units.T - 2 * np.eye(len(units))).argmax(axis=1)
    return (vectors.nodes[nearest] % GROUPS == vectors.nodes % GROUPS).mean()


@pytest.mark.parametrize(("dimensions", "length", "window"), [(128, 9, 4), (5, 2, 1), (40, 60, 25)])
def test_training_is_gradient_ascent_on_the_skip_gram_objective(dimensions, length, window):
    random, size = np.random.default_rng(0), 70
    model, noise = skipgram.new_model(size, dimensions, 0), alias_table(random.random(size), np.zeros(size, int))
    tables = [table.reshape(size, -1) for table in model[:2]]
    for table in tables:
        table[:, :dimensions] = random.normal(size=(size, dimensions)) * dimensions**-0.25
    inputs, outputs = (table.astype(float) for table in tables)
    walks = random.integers(size, size=(3, length)).astype(np.int32)
    walks[1, length // 2 :] = -1
    steps = np.empty((walks.size, 9), np.int32)
    for start, centre, end, *targets in steps[
        : skipgram._plan(walks, window, True, noise, seeded_state(0), steps)
    ].tolist():
        near = np.delete(walks.ravel()[start:end], centre - start)
        assert start // length == (end - 1) // length and 0 < len(near) <= 2 * window and near.min() >= 0
        for sources in np.split(near, range(skipgram.BLOCK, len(near), skipgram.BLOCK)):
            x, y = inputs[sources], outputs[targets]
            errors = 0.02 * (np.eye(6)[0] - 1 / (1 + np.exp(-x @ y.T))) * np.clip(7 - abs(x @ y.T), 0, 1)
            errors[:, 1:] *= np.array(targets[1:]) != targets[0]
            np.add.at(inputs, sources, errors @ y)
            np.add.at(outputs, targets, errors.T @ x)
    before = [table.copy() for table in tables]
    skipgram.train(model, walks, window, noise, 0.02, seeded_state(0))
    for table, old, expected in zip(tables, before, (inputs, outputs), strict=True):
        assert np.linalg.norm(table - expected) < 0.02 * np.linalg.norm(expected - old)
        assert not table[:, dimensions:].any()


def test_the_kernel_is_right_without_wide_registers(tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    check = """import runpy, sys; from qa_agent.embed.simd import WIDTH; assert WIDTH == 4
runpy.run_path(sys.argv[1])["test_training_is_gradient_ascent_on_the_skip_gram_objective"](40, 60, 25)"""
    subprocess.run([sys.executable, "-c", check, __file__], env=os.environ | settings, check=True)


@pytest.mark.parametrize("method", [method for method in METHODS if method != "pte"])
def test_each_method_finds_planted_groups_and_repeats_on_one_thread(method):
    first, again, other = (
        methods.learn(planted(), Recipe(method, walks=20, dimensions=24, threads=1, seed=seed)) for seed in (1, 1, 2)
    )
    assert first.values.shape == (len(first.nodes), 24) and len(first.nodes) > SIZE * 0.9 and SIZE not in first.nodes
    assert nearest_in_own_group(first) > 0.9
    assert np.array_equal(first.values, again.values) and not np.array_equal(first.values[0], other.values[0])


def test_several_threads_learn_as_well():
    assert nearest_in_own_group(methods.learn(planted(), Recipe(walks=20, threads=3))) > 0.9


def test_pte_places_nodes_by_their_words():
    random = np.random.default_rng(0)
    texts = [
        (node, " ".join("abcde"[node % GROUPS] + letter for letter in random.choice(list("abcdefghijklmnopqrst"), 3)))
        for node in range(SIZE)
    ]
    text = pte.read([*texts, (SIZE, "https://example.org/aa"), (SIZE, "1999")])
    vectors = pte.learn(planted(), text, Recipe("pte", dimensions=24, threads=1))
    assert vectors.nodes.tolist() == list(range(SIZE)) and nearest_in_own_group(vectors) > 0.95


@pytest.mark.parametrize("method", ["subgraph2vec", "line", "metapath2vec++"])
@pytest.mark.parametrize("leaves", [1, 2, 40])
def test_a_star_with_a_wide_window_stays_in_bounds(method, leaves):
    labels = [0] + [1] * leaves
    star = GraphArrays.of(leaves + 1, [0] * leaves, range(1, leaves + 1), label_set=labels, label_sets=["X", "Y"])
    vectors = methods.learn(star, Recipe(method, walks=400 // leaves, length=100, window=60, dimensions=16, threads=1))
    lengths = np.linalg.norm(vectors.values, axis=1)
    assert len(lengths) == leaves + 1 and lengths.min() > 0 and lengths.max() < 30


def test_type_aware_negatives_share_the_label_of_their_node():
    graph = GraphArrays.of(20, [], [], label_set=[0] * 9 + [1] * 9 + [2, 3], label_sets=["PX", "PY", "V", "W"])

    def groups(method):
        found = methods.noise_groups(graph, Recipe(method, metapath=("X", "Y")), np.ones(20, bool))
        return sorted(Counter(found.tolist()).values())

    assert (groups("metapath2vec"), groups("metapath2vec++"), groups("subgraph2vec")) == ([20], [1, 1, 9, 9], [2, 9, 9])


def test_memory_does_not_grow_with_the_number_of_walks():
    def peak(walks):
        tracemalloc.start()
        methods.learn(planted(), Recipe(walks=walks, length=10, window=1, dimensions=2, threads=1))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(800) < 1.2 * peak(200)


def test_a_failure_in_one_thread_stops_them_all():
    made, noise = [], alias_table(np.ones(2), np.zeros(2, int))

    def make(state):
        made.append(threading.get_ident())
        if len(made) > 20 and made[-1] != made[0]:
            raise MemoryError
        return training.Batch(np.array([[0, 1]], np.int32), noise)

    corpus = training.Corpus(10**5, ((1, make) for _ in range(10**5)))
    with pytest.raises(MemoryError):
        training.fit(skipgram.new_model(2, 2, 0), corpus, Recipe(threads=2), "")
    assert len(made) < 50_000
