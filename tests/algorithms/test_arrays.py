import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_agent.algorithms import arrays as module
from qa_agent.algorithms.arrays import graph_size, read_arrays
from qa_agent.algorithms.float_text import vector_texts
from qa_agent.errors import UsageError

SMALL = """CREATE (a:Person:Actor {name: 'a'}), (b:`Odd label` {name: 'b'}), (c {name: 'c'}),
(t:_Bloom_Scene_ {name: 't'}),
(a)-[:KNOWS]->(b), (a)-[:KNOWS]->(b), (b)-[:`ODD TYPE`]->(c), (c)-[:KNOWS]->(c), (t)-[:_Bloom_HAS_]->(a)"""


def names_of(graph, arrays):
    named = dict(graph.read("MATCH (n) RETURN elementId(n), n.name").rows)
    return [named[arrays.id_of(node)] for node in range(arrays.count)]


@pytest.mark.parametrize("batch", [1, 20_000])
def test_the_arrays_hold_every_node_and_edge_but_a_tools(scratch, tmp_path, monkeypatch, batch):
    monkeypatch.setattr(module, "_NUMBERS", module._NUMBERS.replace(str(module.BATCH), str(batch)))
    scratch.write(SMALL)
    arrays = read_arrays(scratch, tmp_path)
    names = names_of(scratch, arrays)
    edges = zip(arrays.source, arrays.type, arrays.target, strict=True)
    assert sorted(f"{names[a]} {arrays.types[kind]} {names[b]}" for a, kind, b in edges) == [
        "a KNOWS b",
        "a KNOWS b",
        "b ODD TYPE c",
        "c KNOWS c",
    ]
    labels = {name: arrays.label_sets[each] for name, each in zip(names, arrays.label_set, strict=True)}
    assert labels == {"a": ("Actor", "Person"), "b": ("Odd label",), "c": ()}
    assert arrays.positions([arrays.id_of(2), "nonsense", arrays.id_of(0)]).tolist() == [2, -1, 0]
    assert np.array(names)[arrays.having(["person"])].tolist() == ["a"]
    assert graph_size(scratch) == (4, 5)
    with pytest.raises(UsageError, match="Choose from: Actor, Odd label, Person"):
        arrays.having(["Film"])


def test_the_cache_lasts_until_the_graph_changes_or_the_file_is_damaged(scratch, tmp_path):
    assert read_arrays(scratch, tmp_path).count == 0
    scratch.write(SMALL)
    assert read_arrays(scratch, tmp_path).count == 3
    (cache,) = (tmp_path / "arrays").iterdir()
    written = cache.stat()
    assert read_arrays(scratch, tmp_path).count == 3
    assert (cache.stat().st_ino, written.st_mode & 0o077) == (written.st_ino, 0)
    cache.write_bytes(cache.read_bytes()[:500])
    assert read_arrays(scratch, tmp_path).count == 3


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_floats_come_back_from_text_exactly(numbers):
    (text,) = vector_texts(np.array([numbers], np.float32))
    assert np.array(text.split(","), float).astype(np.float32).tolist() == numbers
