"""Each walk rule's transition frequencies, against its definition."""

import itertools
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.embed import patterns, rules
from qa_agent.embed.rng import alias_table, draw, seeded_state
from qa_agent.embed.walks import starts_of, walk
from qa_agent.errors import UsageError

TYPES = ("A", "B", "C")
EDGES = [(0, 1, 0), (0, 2, 0), (3, 0, 0), (0, 4, 1), (1, 2, 1), (4, 5, 2), (2, 5, 0), (5, 1, 2), (3, 6, 1)]
NOISE = [(1, 0, 0), (0, 2, 0), (4, 4, 1)]  # a mirror, a repeat and a loop
LABELS = [("X",), ("Y",), ("Y", "Z"), ("Y",), ("Z",), ("X",), ("Z",), ("W",)]
GRAPH = rules.within(GraphArrays.of(8, *np.array(EDGES + NOISE).T, TYPES, range(8), LABELS), ())
WALKS = 60_000


def edges_at(node, types=range(3)):
    return [(a + b - node, type) for a, b, type in EDGES if node in (a, b) and type in types]


def neighbours(node):
    return [other for other, _ in edges_at(node)]


def assert_follows(rule, choices, length=4, start=0):
    """`choices(nodes so far, types so far)` lists (next node, type, weight). Whole walks are compared."""
    chances = {((start,), ()): 1.0}
    for _ in range(length - 1):
        longer = Counter()
        for (nodes, types), chance in chances.items():
            options = (nodes[-1] >= 0 and choices(nodes, types)) or [(-1, None, 1)]
            for node, type, weight in options:
                longer[(*nodes, node), (*types, type)] += chance * weight / sum(each[2] for each in options)
        chances = longer
    expected = {nodes: chance for (nodes, _), chance in chances.items()}
    found = Counter(map(tuple, walk(rule, np.full(WALKS, start), length, seeded_state(1)).tolist()))
    assert set(found) <= set(expected)
    for nodes, chance in expected.items():
        assert abs(found[nodes] - WALKS * chance) <= 4.5 * (WALKS * chance * (1 - chance)) ** 0.5 + 1, nodes


def test_deepwalk_takes_any_neighbour_alike():
    assert_follows(rules.uniform(GRAPH), lambda nodes, _: [(*edge, 1) for edge in edges_at(nodes[-1])])


@pytest.mark.parametrize(("p", "q"), [(0.5, 2), (4, 0.25), (0.05, 1), (1, 3), (300, 200), (1e6, 1e-6)])
def test_node2vec_weighs_by_distance_from_the_last_node(p, q):
    def choices(nodes, _):
        def weight(node):
            return 1 if len(nodes) < 2 or node in neighbours(nodes[-2]) else 1 / p if node == nodes[-2] else 1 / q

        return [(node, type, weight(node)) for node, type in edges_at(nodes[-1])]

    assert_follows(rules.uniform(GRAPH, p, q), choices)


@pytest.mark.parametrize(("named", "types"), [((), (0, 1, 2)), (("a", ":B"), (0, 1))])
def test_subgraph2vec_takes_a_type_and_then_an_edge(named, types):
    def choices(nodes, _):
        return [(node, type, 1 / len(edges_at(nodes[-1], [type]))) for node, type in edges_at(nodes[-1], types)]

    assert_follows(rules.subgraph(rules.within(GRAPH, named)), choices)


@pytest.mark.parametrize(("metapath", "cycle"), [("XYX", "XY"), ("xyz", "XYZY"), ("XYYZX", "XYYZ")])
def test_metapath2vec_takes_a_neighbour_with_the_next_label(metapath, cycle):
    def choices(nodes, _):
        return [(node, type, 1) for node, type in edges_at(nodes[-1]) if cycle[len(nodes) % len(cycle)] in LABELS[node]]

    rule = rules.metapath(GRAPH, list(metapath))
    assert_follows(rule, choices, length=7)
    assert starts_of(rule).tolist() == [0, 5]


@pytest.mark.parametrize(("text", "spelt"), [("A B", "(ABBA)*"), ("A [^A]+ A", "(A[BC]+A)*"), (".+", ".*")])
def test_regpattern2vec_spells_the_pattern_there_and_back_and_favours_low_degree(text, spelt):
    ends = ["".join(end) for size in range(4) for end in itertools.product(TYPES, repeat=size)]

    def choices(nodes, types):
        said = "".join(TYPES[type] for type in types)
        return [
            (node, type, 1 / len(neighbours(node)))
            for node, type in edges_at(nodes[-1])
            if any(re.fullmatch(spelt, said + TYPES[type] + end) for end in ends)
        ]

    assert_follows(rules.pattern(GRAPH, text), choices, length=6)


def _combine(parts):
    pair = st.tuples(parts, parts)
    return (
        pair.map(lambda two: (f"{two[0][0]} {two[1][0]}", f"{two[1][1]} {two[0][1]}"))
        | pair.map(lambda two: tuple(f"({left}|{right})" for left, right in zip(*two, strict=True)))
        | st.tuples(parts, st.sampled_from("*+?")).map(lambda it: tuple(f"({text}){it[1]}" for text in it[0]))
    )


@given(
    st.recursive(st.sampled_from(["A", "B", "C", ".", "[^A]", "[B C]"]).map(lambda x: (x, x)), _combine, max_leaves=3)
)
def test_the_automaton_agrees_with_pythons_regular_expressions(forth_and_back):
    forth, back = forth_and_back
    parsed = patterns.parse(forth, TYPES)
    moves, once = parsed.there_and_back(), re.compile(forth.replace(" ", ""))
    for size in (1, 2, 3):
        for word in itertools.product(range(3), repeat=size):
            text, steps, state = "".join(TYPES[type] for type in word), parsed.first, 0
            for type in word:
                taken = {step for step in steps if parsed.steps[step][type]}
                steps = set().union(*(parsed.follows[step] for step in taken))
            assert bool(taken & parsed.last) == bool(once.fullmatch(text))
            if once.fullmatch(text):
                assert re.fullmatch(back.replace(" ", ""), text[::-1])
                for type in word + word[::-1] + word:
                    state = moves[state, type]
                    assert state >= 0


@given(st.text("AB Z.[]^()|*+?`,\\", max_size=12))
def test_any_text_is_a_pattern_or_a_usage_error(text):
    try:
        assert patterns.parse(text, TYPES).there_and_back().shape[1] == len(TYPES)
    except UsageError as error:
        assert "A, B, C" in str(error)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: rules.within(GRAPH, ["D"]), 'no relationship type "D". Choose from: A, B, C.'),
        (lambda: rules.metapath(GRAPH, ["X", "Q"]), 'no label "Q". Choose from: W, X, Y, Z.'),
        (lambda: rules.metapath(GRAPH, ["X"]), "2 to 20 labels"),
        (lambda: rules.metapath(GRAPH, ["X", "Z", "W"]), "from X,Z on to W. What can come next: X, Y."),
        (lambda: rules.pattern(rules.within(GRAPH, ["A", "B"]), "B C"), "can come next: A, B."),
        (lambda: rules.pattern(GRAPH, "(" * 300), "over 200 parts"),
        (lambda: rules.pattern(GRAPH, ".* A" + " ." * 14 + " B"), "states"),
    ],
)
def test_an_impossible_walk_gets_the_choices(attempt, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        attempt()


def test_negatives_come_by_weight_from_the_same_group():
    tables, state = alias_table(np.array([1.0, 5, 0, 3, 15, 0]), np.array([0, 2, 0, 0, 2, 3])), seeded_state(0)
    for like, expected in [(2, [0.25, 0, 0, 0.75, 0, 0]), (1, [0, 0.25, 0, 0, 0.75, 0]), (5, [0, 0, 0, 0, 0, 1])]:
        drawn = np.bincount([draw(state, tables, like) for _ in range(5000)], minlength=6) / 5000
        assert drawn == pytest.approx(expected, rel=0.08)
