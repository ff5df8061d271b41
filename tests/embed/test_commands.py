"""embed, similar and predict, on a real Neo4j."""

import json

import pytest

from qa_agent.algorithms import writes
from qa_agent.cli.main import main
from qa_agent.cypher import similarity
from qa_agent.embed import memory, skipgram
from qa_agent.embed.embedder import Embedder
from qa_agent.embed.recipe import METHODS, Recipe
from qa_agent.errors import Refused
from qa_agent.secrecy import Secrecy

QUICK = ("--walks", "10", "--dimensions", "12", "--threads", "1")
LIBRARY = """
CREATE (sea:Topic {name: 'Sea'}), (ann:Writer {name: 'Ann', password: 'swordfish'}), (pat:Reader {name: 'Pat'}),
  (kim:Reader {name: 'Kim'}), (whale:Book {title: 'Whale'}), (reef:Book {title: 'Reef'}), (tide:Book {title: 'Tide'}),
  (dune:Book {title: 'Dune'}), (:Book {title: 'Unread'}), (:Topic {name: 'Sand'})<-[:ABOUT]-(dune),
  (whale)-[:CITES]->(whale), (whale)-[:CITES]->(reef), (ann)-[:EDITED]->(whale), (ann)-[:EDITED]->(reef),
  (pat)-[:READ]->(reef)
FOREACH (book IN [whale, reef] | CREATE (ann)-[:WROTE]->(book), (pat)-[:READ]->(book), (kim)-[:READ]->(book))
FOREACH (book IN [whale, reef, tide] | CREATE (book)-[:ABOUT]->(sea))"""


@pytest.fixture
def library(scratch):
    scratch.write(LIBRARY)
    return scratch


@pytest.fixture
def command(settings_for, capsys, monkeypatch):
    monkeypatch.setattr("qa_agent.progress.shown", False)

    def run(name, *words, graph="scratch"):
        monkeypatch.setattr(f"qa_agent.cli.commands.{name}.settings_from", lambda _: settings_for(graph, no_bank=True))
        return main([name, *map(str, words)]), *capsys.readouterr()

    return run


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(skipgram, "train", lambda *_: pytest.fail("training began"))


def vectors(graph):
    return dict(graph.read("MATCH (n) WHERE n.qa_embedding IS NOT NULL RETURN elementId(n), n.qa_embedding").rows)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_runs_with_no_other_choice_made(library, command, method):
    status, out, _ = command("embed", "--method", method, "--yes", *QUICK)
    stored = vectors(library)
    assert status == 0 and f"on {len(stored)} nodes" in out and {len(vector) for vector in stored.values()} == {12}
    assert len(stored) == (10 if method == "pte" else 6 if "metapath" in method else 9)


def test_a_new_run_replaces_the_old_and_can_be_indexed(library, command):
    command("embed", "--yes", *QUICK)
    assert command("embed", "--yes", "--types", "wrote,Edited", "--dimensions", 6, "--vector-index")[0] == 0
    assert [len(vector) for vector in vectors(library).values()] == [6] * 3
    options = library.read("SHOW VECTOR INDEXES YIELD options RETURN options.indexConfig").rows[0][0]
    assert options["vector.dimensions"] == 6


def test_pte_reads_no_hidden_or_secret_property(scratch, home):
    scratch.write("CREATE (:A {name: 'one two'}), (:A {password: 'swordfish'}), (:A {notes: 'private words'})")
    embedder = Embedder(scratch, home, Secrecy.of(["notes"]))
    assert embedder.embed(Recipe("pte", dimensions=4)).count == 1


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ([], "Add --yes"),
        (["-y", "--types", "WRITES"], "Choose from: ABOUT, CITES, EDITED, READ, WROTE."),
        (["-y", "--method", "metapath2vec", "--metapath", "Reader,Topic"], "What can come next: Book."),
        (["-y", "--method", "regpattern2vec", "--pattern", "READ ("], "at its end"),
        (["-y", "--p", "2"], "--method node2vec"),
        (["-y", "--method", "node2vec", "--q", "nan"], "--q is nan"),
        (["-y", "--walks", "0"], "--walks is 0"),
    ],
)
def test_a_mistake_is_found_before_training(library, command, no_training, words, told):
    status, out, err = command("embed", *words)
    assert (status, out, vectors(library)) == (2, "", {}) and told in err


def test_an_empty_graph_is_explained(scratch, command):
    assert "no relationships" in command("embed", "--yes")[2]
    assert "too few" in command("embed", "--yes", "--method", "pte")[2]


def test_a_graph_too_large_for_memory_is_refused_with_the_estimate(library, command, no_training, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**8)
    status, _, err = command("embed", "--yes")
    assert status == 3 and "need about 0.3 GB of memory, and 0.1 GB is free" in err


def test_an_account_that_cannot_write_is_found_before_training(library, home, no_training, monkeypatch):
    begin = library.transaction
    # Community has no roles, but the server refuses a write in a read transaction in the same way.
    monkeypatch.setattr(library, "transaction", lambda write=True, timeout=0: begin(False, timeout))
    with pytest.raises(Refused):
        Embedder(library, home).embed()


def test_an_interrupted_run_leaves_the_old_vectors(library, command, monkeypatch):
    command("embed", "--yes", *QUICK)
    before = vectors(library)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(skipgram, "train", interrupt)
    assert command("embed", "--yes")[0] == 130 and vectors(library) == before


def test_similar_counts_each_shared_neighbour_once_and_says_which(library, command):
    answer = json.loads(command("similar", "whale", "--by", "shared", "--format", "json")[1])
    assert answer["columns"] == ["book", "shared", "through"]
    assert answer["rows"] == [["Reef", 4, ["Kim", "Sea", "Ann"]], ["Tide", 1, ["Sea"]]]
    assert not answer["notes"] and "Others tie" in command("similar", "Tide", "--by", "shared", "--top", 1)[1]
    for words in (["Dune", "--by", "shared"], ["Whale", "--by", "vectors"]):
        status, _, err = command("similar", *words)
        assert status == 3 and "qa-agent embed" in err


def test_similar_goes_by_likeness_unless_told_otherwise(library, command):
    answer = json.loads(command("similar", "whale", "--format", "json")[1])
    assert answer["columns"] == ["book", "shared", "through", "likeness"]
    assert answer["rows"][0][:3] == ["Reef", 4, ["Kim", "Sea", "Ann"]] and 0.1 < answer["rows"][0][3] < 1
    assert command("similar", "whale", "--top", 0)[0] == 2


def test_vectors_order_ties_and_reach_further_as_they_do_in_questions(library, command):
    library.write(
        "UNWIND [['Tide', [1.0, 0.0]], ['Whale', [-1.0, 0.0]], ['Reef', [0.0, 1.0]], ['Dune', [2.0, 0.0]]] AS row "
        "MATCH (book {title: row[0]}) SET book.qa_embedding = row[1]"
    )
    rows = json.loads(command("similar", "Tide", "--by", "shared", "--format", "json")[1])["rows"]
    assert rows == [["Reef", 1, 0, ["Sea"]], ["Whale", 1, -1, ["Sea"]], ["Dune", 0, 1, []]]
    scored = f"MATCH (a {{title: 'Tide'}}), (b:Book) WHERE b <> a RETURN b.title, {similarity.score('a', 'b')}"
    assert dict(library.read(scored).rows) == pytest.approx(
        {"Reef": 1.5, "Whale": 1, "Dune": 1, "Unread": None}, abs=2e-4
    )
    rows = json.loads(command("similar", "Tide", "--by", "vectors", "--format", "json")[1])["rows"]
    assert [row[0] for row in rows] == ["Dune", "Reef", "Whale"]


def test_similar_uses_no_vectors_from_a_write_that_was_cut_short(library, command, settings_for, monkeypatch):
    def killed_at_the_second_batch(*arguments):
        if vectors(library):
            raise KeyboardInterrupt
        return store(*arguments)

    store = writes._store
    monkeypatch.setattr(writes, "TRANSACTION_SIZE", 0)
    monkeypatch.setattr(writes, "BATCH_SIZE", 8 * (writes.NODE_SIZE + 12))
    monkeypatch.setattr(writes, "_store", killed_at_the_second_batch)
    try:
        assert command("embed", "--yes", *QUICK)[0] == 130 and len(vectors(library)) == 8
        for title in ("Whale", "Reef", "Tide"):
            answer = json.loads(command("similar", title, "--format", "json")[1])
            assert "cosine" not in answer["columns"] and "did not finish" in answer["message"]
        assert command("similar", "Whale", "--by", "vectors")[0] == 3
    finally:
        writes.Writer(library, settings_for("scratch").home).undo()


def test_predict_marks_guesses_stores_nothing_and_plots(films, command, tmp_path):
    before, picture = films.fingerprint(), tmp_path / "roc.svg"
    status, out, _ = command("predict", "directed", "--plot", picture, "--format", "json", *QUICK, graph="films")
    answer = json.loads(out)
    assert status == 0 and films.fingerprint() == before and "guesses, not facts" in answer["message"]
    assert len(answer["rows"]) == 20 and {row[1] for row in answer["rows"]} == {"DIRECTED?"}
    facts = films.read("MATCH (a)-[:DIRECTED]->(b) RETURN a.name, b.title").rows
    assert not any([start, end] in facts for start, _, end, _ in answer["rows"])
    assert {"combined", "degree", "subgraph2vec", "metapath2vec", "regpattern2vec", "paths"} == set(answer["auc"])
    assert all(name in picture.read_text() for name in answer["auc"])


def test_predict_for_one_node_at_either_end(films, command):
    for name, column in (("Tom Hanks", 0), ("Toy Story", 2)):
        words = ("ACTED_IN", "--for", name, "--method", "paths", "--top", 3, "--format", "json", *QUICK)
        assert [row[column] for row in json.loads(command("predict", *words, graph="films")[1])["rows"]] == [name] * 3


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["ACTS"], "Choose from: ACTED_IN, DIRECTED, IN_GENRE, RATED."),
        (["RATED", "--plot", "roc.txt"], ".png"),
        (["RATED", "--compare", "magic"], "Choose from: combined"),
        (["RATED", "--for", "Tom Hanks"], "no node with its labels has a RATED link"),
        (["RATED", "--top", "0"], "--top is 0"),
    ],
)
def test_a_mistake_in_predict_is_found_before_training(films, command, no_training, words, told):
    status, _, err = command("predict", *words, graph="films")
    assert status == 2 and told in err
