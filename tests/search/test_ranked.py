"""The default method, on a real graph and with the real encoder."""

import numpy as np
import pytest

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.search.index import Index
from qa_agent.search.ranked import Query, Ranked
from qa_agent.search.searcher import Searcher

pytestmark = pytest.mark.usefixtures("encoder")

FILLER = "The committee met again and went through the minutes of its last meeting in some detail. "
NOTES = {
    "Pools": "Connection pooling keeps a database fast. Pooling spares the cost of each new connection.",
    "Minutes": FILLER * 4 + "Someone asked about connection pooling at the very end.",
    "Swimming": "The connection between pooling water and mosquitoes is well known to every gardener.",
    "Puppets": "A hilarious animated film in which toys come alive, made to delight young children.",
    "A for Anarchy": "A masked man fights for freedom, and for revenge, in a grim police state.",
    "Connection": "Pooling",
}


@pytest.fixture
def searcher(scratch, tmp_path):
    scratch.write("UNWIND keys($notes) AS title CREATE (:Note {title: title, body: $notes[title]})", {"notes": NOTES})
    return Searcher(scratch, tmp_path)


def names(found):
    return [result.name for result in found.results]


def test_nodes_that_hold_the_same_words_are_ranked_and_show_their_passage(searcher):
    results = {result.name: result for result in searcher.search("database connection pooling").results}
    assert next(iter(results)) == "Pools" and results["Pools"].score > results["Minutes"].score
    assert (
        results["Minutes"].passage.text.startswith("... ")
        and "about connection pooling" in results["Minutes"].passage.text
    )


def test_meaning_finds_a_node_with_none_of_the_words_and_a_stop_word_finds_nothing(searcher):
    results = searcher.search("funny cartoon for kids").results
    assert results[0].name == "Puppets" and not any(result.why for result in results)
    assert not searcher.search("xqzzy").results


def test_a_phrase_must_stand_whole_in_one_property(searcher):
    assert sorted(names(searcher.search('"connections pooled"'))) == ["Minutes", "Pools"]
    missing = searcher.search('"database pooling"')
    assert names(missing)[0] == "Pools" and "No result has the phrase" in missing.message


def test_a_long_query_is_explained_by_the_words_that_the_result_holds(searcher):
    query = f"{NOTES['Pools']} {NOTES['Swimming']} " + " ".join(f"word{number}" for number in range(300))
    results = searcher.search(query).results
    assert {result.name for result in results[:2]} == {"Pools", "Swimming"}
    assert {match.stored.hops for result in results for match in result.why} == {0}


def test_only_changed_texts_are_encoded_again(searcher, encoder, monkeypatch):
    searcher.search("pooling")
    searcher.graph.write("MATCH (note {title: 'Puppets'}) SET note.body = 'A volcano erupts'")
    encoded, embed = [], encoder.embed
    monkeypatch.setattr(encoder, "embed", lambda texts, *rest: encoded.extend(texts) or embed(texts, *rest))
    assert names(searcher.search("lava"))[0] == "Puppets"
    assert encoded == ["Puppets. A volcano erupts", "lava"]


def test_a_large_graph_is_searched_by_words_until_it_is_encoded(searcher, tmp_path, monkeypatch):
    monkeypatch.setattr("qa_agent.search.searcher.MOST_WORDS_UNASKED", 10)
    found = searcher.search("database cartoon")
    assert names(found) == ["Pools"] and "--encode" in found.message
    searcher.encode()
    found = Searcher(searcher.graph, tmp_path).search("database cartoon")
    assert "Puppets" in names(found) and "--encode" not in found.message


def test_the_threshold_of_about_rises_where_all_the_texts_are_close_to_the_topic():
    arrays = GraphArrays.of(5, [], [])
    ranked = Ranked(Index.build(arrays, ((node, "comment", f"text{node}") for node in range(5))))

    def kept(*cosines):
        return ranked.about(Query.parse("noise"), np.array(cosines), np.ones(5, bool))[0].tolist()

    assert kept(0.6, 0.4, 0.12, 0.11, 0.1) == [0, 1]
    assert kept(0.6, 0.4, 0.32, 0.31, 0.3) == [0]
    assert kept(0.3, 0.0, 0.0, 0.0, 0.0) == []
    assert kept(0.8, 0.7, 0.6, 0.6, 0.1) == [0, 1, 2, 3]


def test_a_text_that_most_nodes_repeat_does_not_raise_the_threshold():
    cosines = np.array([0.4, 0.03, 0.02, 0.01, *[0.3] * 20])
    arrays = GraphArrays.of(len(cosines), [], [])
    ranked = Ranked(Index.build(arrays, ((node, "comment", "text") for node in range(len(cosines)))))
    assert ranked.about(Query.parse("noise"), cosines, np.ones(len(cosines), bool))[0].tolist() == [0]
