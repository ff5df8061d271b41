"""The three methods on arrays, with no database."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.search import views
from qa_agent.search.exact import Ranking, costs
from qa_agent.search.gaps import find_gaps, lost_edge_share
from qa_agent.search.guesses import guesses
from qa_agent.search.index import Index
from qa_agent.search.links import UNREACHED, Links
from qa_agent.search.searcher import open_method

NODE = st.integers(0, 24)


def index_of(texts, edges, **labels):
    arrays = GraphArrays.of(len(texts), *np.reshape(edges, (-1, 2)).T, **labels)
    return Index.build(arrays, [(node, "text", text) for node, text in enumerate(texts) if text])


def ranked(method, index, words, top):
    return method.rank([index.find(word) for word in words], index.links, np.ones(index.links.count, bool), top)


@pytest.fixture(scope="module")
def ring():
    """Nodes round a ring, linked to near ones. Each word belongs to one stretch of it."""
    random, count = np.random.default_rng(0), 1200
    starts = np.repeat(np.arange(count), 2)
    edges = np.stack([starts, (starts + random.integers(1, 12, len(starts))) % count], axis=1)
    texts = [" ".join(f"w{(node // 3 + step) % 400}" for step in random.integers(8, size=3)) for node in range(count)]
    return texts, edges, [text if random.random() < 0.4 else None for text in texts]


@given(
    st.lists(st.tuples(NODE, NODE), max_size=120),
    st.lists(st.sets(NODE, min_size=1), min_size=1, max_size=4),
    st.booleans(),
)
def test_hops_and_nearest_holders_agree_with_dijkstra(edges, groups, directed):
    source, target = np.array(edges, int).reshape(-1, 2).T
    links = (Links.along if directed else Links.between)(25, source, target)
    apart = dijkstra(
        sparse.csr_array((np.ones(len(edges)), (source, target)), shape=(25, 25)), directed, unweighted=True
    )
    for group, hops in zip(groups, links.hops([np.array(list(group)) for group in groups]), strict=True):
        assert np.array_equal(np.where(hops == UNREACHED, np.inf, hops), apart[list(group)].min(axis=0))
        for node, holder in enumerate(links.nearest(hops[None], np.arange(25))[:, 0]):
            assert holder == -1 if hops[node] == UNREACHED else holder in group and apart[holder, node] == hops[node]


def test_hops_along_a_long_chain():
    chain = Links.between(2000, np.arange(1999), np.arange(1, 2000))
    assert chain.hops([np.array([0]), np.array([1999])]).tolist() == [list(range(2000)), list(range(2000))[::-1]]


def test_exact_sums_hops_and_leaves_out_nodes_that_reach_no_word():
    index = index_of(["red", "plain", "red blue", "plain", "plain"], [(0, 1), (1, 2), (3, 2)])
    ranking = ranked(open_method("exact", index), index, ["red", "blue"], 10)
    assert (ranking.nodes.tolist(), ranking.scores.tolist()) == ([2, 0, 1, 3], [1, 0.5, 0.5, 0.5])


def test_robust_equals_exact_when_nothing_is_missing(ring):
    index = index_of(*ring[:2])
    robust, exact = (ranked(open_method(name, index), index, ["w3", "w20"], 50) for name in ("robust", "exact"))
    assert (robust.nodes.tolist(), robust.scores.tolist()) == (exact.nodes.tolist(), exact.scores.tolist())


def test_robust_recovers_more_of_the_whole_graphs_answer(ring):
    texts, edges, damaged = ring
    whole, index = index_of(texts, edges), index_of(damaged, edges)
    hits = {}
    for name in ("exact", "robust"):
        method, hits[name] = open_method(name, index), 0
        for first in range(0, 390, 4):
            words = [f"w{first}", f"w{first + 3}"]
            if None not in map(index.find, words):
                cost = costs(ranked(open_method("exact", whole), whole, words, 10).hops)
                hits[name] += (cost[ranked(method, index, words, 10).nodes] <= np.sort(cost)[9]).sum()
    assert hits["robust"] > 1.02 * hits["exact"]


@pytest.mark.parametrize("count", [1, 3, 25])
def test_the_compiled_and_plain_loops_agree_and_stored_holders_come_first(ring, count):
    index = index_of(ring[2], ring[1])
    robust, words = open_method("robust", index), index.stems[:count]
    plain, compiled = ranked(robust, index, words, 40), ranked(robust, index, words[::-1], 40)
    assert (plain.nodes.tolist(), plain.scores.tolist()) == (compiled.nodes.tolist(), compiled.scores.tolist())
    whole = np.flatnonzero(~plain.hops.any(axis=0))
    assert set(plain.nodes[: len(whole)]) == set(whole) and (np.diff(plain.scores) <= 0).all()


def test_a_guess_names_the_likeliest_bare_node_that_is_nearer_than_the_stored_word():
    links = Links.between(6, np.array([0, 1, 2, 3, 1]), np.array([1, 2, 3, 4, 5]))
    chances = np.array([[0.1, 0, 0.5, 0, 0, 0.2]], np.float32)
    ranking = Ranking(np.arange(5), np.ones(5), links.hops([np.array([4])]), chances)
    found = [each.get(0) for each in guesses(ranking, links)]
    assert found == [(2, 2, pytest.approx(0.64)), (2, 1, pytest.approx(0.64)), (2, 0, 0.5), None, None]


def test_text_is_lost_only_where_others_of_the_label_usually_have_it():
    texts = ["a", "b", None] + [None] * 3 + ["c"] + [None] * 9
    labels = {"label_set": [0] * 3 + [1] * 3 + [2] * 10, "label_sets": [("Film",), ("Rating",), ("Crime",)]}
    assert [np.flatnonzero(bare).tolist() for _, _, bare in find_gaps(index_of(texts, [], **labels))] == [[2]]


@given(st.lists(st.sampled_from(["a", "a b", "c", None]), min_size=1, max_size=25), st.lists(st.tuples(NODE, NODE)))
def test_robust_copes_with_any_small_graph(texts, edges):
    index = index_of(["a", *texts], np.array(edges, int) % (len(texts) + 1))
    ranking = ranked(open_method("robust", index), index, ["a"], 30)
    assert ranking.scores[0] == 1 and ((ranking.scores > 0) & (ranking.scores <= 1)).all()
    assert set(index.holders_of(0)) <= set(ranking.nodes)


@pytest.mark.parametrize("share", [0, 0.3, 0.5])
def test_the_share_of_lost_edges_is_read_from_the_degrees(share):
    random = np.random.default_rng(0)
    assert lost_edge_share(random.binomial(random.geometric(0.3, 50_000), 1 - share)) == pytest.approx(share, abs=0.05)


def test_colours_tell_apart_only_nodes_that_differ():
    index = index_of(["a"] * 5, [(0, 1), (1, 2), (2, 3), (3, 4)])
    colours = views.colours(index.links, views.keyword_matrix(index), np.random.default_rng(0)).tolist()
    assert colours == colours[::-1] and len(set(colours)) == 3


def test_the_transformer_finds_a_words_part_of_the_graph_even_on_bare_nodes(ring):
    pytest.importorskip("jax")
    index = index_of(ring[2], ring[1])
    transformer, near, by_chance, bare = open_method("transformer", index), [], [], 0
    for word in index.stems[::10]:
        ranking = ranked(transformer, index, [word], 10)
        near += (ranking.hops[0, ranking.nodes] <= 4).tolist()
        by_chance.append((ranking.hops <= 4).mean())
        bare += sum(ring[2][node] is None for node in ranking.nodes)
    assert np.mean(near) > 3 * np.mean(by_chance) and bare > 40
