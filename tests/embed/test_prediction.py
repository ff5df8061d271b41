"""Hold-outs, path counts and predictors, on arrays."""

from collections import Counter

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.embed import paths
from qa_agent.embed.holdout import hold_out
from qa_agent.embed.prediction import Trial, predict, relation_in
from qa_agent.embed.recipe import Recipe
from qa_agent.errors import Refused

QUICK = Recipe(walks=5, dimensions=16, threads=1)


def random_graph(size, edges, groups=1):
    """Edges stay within groups. Half of type A's have a mirror."""
    random = np.random.default_rng(0)
    source = (size * random.random(edges) ** 1.5).astype(int)
    rows = np.c_[source, (source + groups * random.integers(size, size=edges)) % size, np.arange(edges) % 2]
    return GraphArrays.of(size, *np.r_[rows, rows[::4, [1, 0, 2]]].T, ("A", "B"))


def pairs_of(rows):
    return {frozenset(pair) for pair in rows.tolist()}


def test_a_hidden_link_leaves_no_trace_and_cuts_no_node_off():
    whole, random = relation_in(random_graph(300, 500), "a"), np.random.default_rng(0)
    rest, hidden = hold_out(whole, 0.3, random)
    assert len(hidden) == round(0.3 * len(pairs_of(whole.stored)))
    assert pairs_of(rest.stored) == pairs_of(whole.stored) - pairs_of(hidden)
    assert (rest.graph.type == 1).sum() == (whole.graph.type == 1).sum()
    parts = [
        connected_components(coo_array((np.ones(len(graph.type)), (graph.source, graph.target)), (300, 300)))[0]
        for graph in (whole.graph, rest.graph)
    ]
    assert parts[0] == parts[1]
    matched = whole.matched_negatives(hidden, 5000, random)
    assert set(matched[:, 0]) == set(hidden[:, 0]) and set(matched[:, 1]) == set(hidden[:, 1])
    for pairs in (matched, whole.random_negatives(5000, random)):
        assert len(pairs) == 5000 and not pairs_of(pairs) & pairs_of(whole.stored) and (np.diff(pairs) != 0).all()


def test_path_counts_are_those_of_a_plain_search():
    relation = relation_in(random_graph(14, 40), "A")
    graph, ranks = relation.graph, paths.type_ranks(relation)
    edges = list(zip(graph.source.tolist(), graph.target.tolist(), (2 * ranks[graph.type] + 1).tolist(), strict=True))
    steps = {*edges, *((b, a, digit + 1) for a, b, digit in edges)}
    expected, found = Counter(), [((node,), 0) for node in range(14)]
    for _ in range(3):
        found = [
            ((*nodes, b), shape * paths._BASE + digit)
            for nodes, shape in found
            for a, b, digit in steps
            if a == nodes[-1] and b not in nodes
        ]
        expected.update((nodes[0], nodes[-1], shape) for nodes, shape in found)
    pairs = np.array([(a, b) for a in range(14) for b in range(14) if a != b])
    counts = paths.count_paths(paths.steps_of(relation, ranks), pairs, np.arange(paths._BASE**3))[0]
    assert {(*pairs[row].tolist(), shape): counts[row, shape] for row, shape in np.argwhere(counts)} == expected


def test_guesses_follow_planted_groups_and_are_never_stored_links():
    graph = random_graph(240, 1400, groups=12)
    found = predict(graph, "A", QUICK, "combined", ["paths", "deepwalk"], 30, None)
    assert list(found.scores) == ["combined", "paths", "deepwalk", "degree"]
    assert [score.matched.auc > 0.85 for score in found.scores.values()] == [True, True, True, False]
    guessed = np.array([(int(guess.start), int(guess.end)) for guess in found.guesses])
    assert len(pairs_of(guessed)) == 30 and not (np.diff(guessed) % 12).any()
    assert not pairs_of(guessed) & pairs_of(relation_in(graph, "A").stored)
    assert found.hits[0] > 0 and not found.notes


def test_a_graph_with_nothing_to_learn_scores_as_chance_and_says_so():
    found = predict(random_graph(400, 2400), "A", QUICK, "combined", [], 5, 7)
    assert found.scores["combined"].matched.auc == pytest.approx(0.5, abs=0.06)
    assert "weak" in found.notes[0] and {guess.start for guess in found.guesses} == {"7"}


def test_a_tree_and_a_clique_are_refused():
    with pytest.raises(Refused, match="Only 0 of the 49 LINK links can be hidden"):
        Trial(relation_in(GraphArrays.of(50, range(1, 50), np.arange(49) // 2), "LINK"), QUICK)
    with pytest.raises(Refused, match="too few linked or unlinked pairs"):
        Trial(relation_in(GraphArrays.of(12, *np.triu_indices(12, 1)), "LINK"), QUICK)


def people_in_cities(housed, flipped):
    """200 people who know others of their own city, of 5. The first `housed` are linked to it."""
    random = np.random.default_rng(0)
    people = random.integers(200, size=900)
    friends = (people + 5 * random.integers(40, size=900)) % 200
    ends = [np.arange(housed), 200 + np.arange(housed) % 5]
    source, target = reversed(ends) if flipped else ends
    types = np.r_[np.zeros(900), np.ones(housed)]
    labels = np.arange(205) >= 200
    edges = np.r_[people, source], np.r_[friends, target]
    return GraphArrays.of(205, *edges, types, ("KNOWS", "HOME"), labels, (("Person",), ("City",)))


@pytest.mark.parametrize("flipped", [False, True])
def test_a_node_that_takes_one_link_is_guessed_no_second(flipped):
    with pytest.raises(Refused, match="No HOME link is missing"):
        predict(people_in_cities(200, flipped), "HOME", QUICK, "paths", [], 20, None)
    with pytest.raises(Refused, match="take only one"):
        predict(people_in_cities(192, flipped), "HOME", QUICK, "paths", [], 20, 3)
    found = predict(people_in_cities(192, flipped), "HOME", QUICK, "paths", [], 20, None)
    pairs = sorted(sorted([int(guess.start), int(guess.end)]) for guess in found.guesses)
    assert pairs == [[person, 200 + person % 5] for person in range(192, 200)]
