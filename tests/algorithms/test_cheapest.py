from collections import defaultdict
from itertools import pairwise
from random import Random

import networkx
import pytest

from qa_agent.algorithms.cheapest import Link, cheapest_links


@pytest.mark.parametrize("seed", range(20))
def test_the_links_are_those_of_all_the_cheapest_paths(seed):
    random = Random(seed)
    network = networkx.relabel_nodes(networkx.gnp_random_graph(12, 0.3, seed=seed, directed=True), str)
    leaving = defaultdict(list)
    for start, end, fields in network.edges(data=True):
        fields["cost"] = random.randint(1, 3)
        leaving[start].append(Link(start, end, f"{start}-{end}", fields["cost"]))
    paths = networkx.all_shortest_paths(network, "0", "11", "cost") if networkx.has_path(network, "0", "11") else ()
    expected = [{f"{start}-{end}" for start, end in pairwise(path)} for path in paths]
    assert cheapest_links(leaving, "0", ["11"], with_ties=True) == set().union(*expected)
    assert cheapest_links(leaving, "0", ["11"], with_ties=False) in (expected or [set()])
