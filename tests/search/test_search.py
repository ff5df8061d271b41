"""Search against a real graph, through the library and the command."""

import json
import subprocess
import sys

import pytest

from qa_agent.cli.main import main
from qa_agent.errors import UsageError
from qa_agent.search.searcher import Searcher
from qa_agent.secrecy import Secrecy

CASES = """CREATE (town:Place {name: 'Bolton'}), (city:Place {name: 'Zürich'}),
(one:Crime {title: 'Growing cannabis', code: 'AC/DC-7', note: 'informer', apiKey: 'sesame', embedding: $vector}),
(two:Crime {title: 'Selling cannabis', code: 'B', note: 'x', tags: ['night', 'van\\u001b[2J']}),
(:Crime {title: 'Theft', code: 'C', note: 'NULL', tags: ['day']})-[:AT]->(town),
(one)-[:AT]->(town), (two)-[:AT]->(city)"""
SHELVES = """UNWIND ['sharks', 'volcanoes', 'tulips', 'comets'] AS topic CREATE (shelf:Shelf)
WITH topic, shelf UNWIND range(1, 6) AS i
CREATE (:Book {title: left(topic, 1) + i, blurb: CASE WHEN i < 6 THEN 'All about ' + topic END})-[:ON]->(shelf)"""


pytestmark = pytest.mark.usefixtures("encoder")


@pytest.fixture
def cases(scratch):
    scratch.write(CASES, {"vector": [0.12345] * 64})
    return scratch


@pytest.fixture
def command(settings_for, capsys, monkeypatch):
    monkeypatch.setattr("qa_agent.cli.commands.search.settings_from", lambda _: settings_for("scratch"))
    monkeypatch.setattr("qa_agent.progress.shown", False)
    return lambda *arguments: (main(["search", *map(str, arguments)]), *capsys.readouterr())


def test_a_result_says_why(cases, home):
    best = Searcher(cases, home).search("GROWS bolton", labels=["crime"], method="robust").results[0]
    assert (best.name, best.score, best.inferred) == ("Growing cannabis", pytest.approx(2 / 3), False)
    assert [(m.word, m.stored.hops, m.stored.holder.name, m.stored.property, m.stored.snippet) for m in best.why] == [
        ("grows", 0, "Growing cannabis", "title", "Growing cannabis"),
        ("bolton", 1, "Bolton", "name", "Bolton"),
    ]


@pytest.mark.parametrize(
    ("query", "name"), [("zurich", "Zürich"), ('"ac/dc-7"', "Growing cannabis"), ("night') //", "Selling cannabis")]
)
def test_accents_punctuation_and_lists_are_plain_text(cases, home, query, name):
    assert Searcher(cases, home).search(query).results[0].name == name


def test_hidden_and_secret_properties_and_vectors_are_neither_searched_nor_shown(cases, tmp_path):
    searcher = Searcher(cases, tmp_path)
    assert searcher.knows("informer") and not searcher.knows("sesame")
    searcher.secrecy = Secrecy.of(["Crime.note"])
    for each in (searcher, Searcher(cases, tmp_path, searcher.secrecy)):
        found = each.search("growing informer informed sesame")
        assert found.unknown == {"informed": (), "sesame": ()}
        assert set(found.results[0].properties) == {"code", "title"}
    assert not any(b"informer" in path.read_bytes() for path in tmp_path.rglob("*.npz"))


def test_a_directed_search_follows_the_arrows(cases, command):
    results = json.loads(command("theft", "--directed", "--method", "robust", "--format", "json")[1])["results"]
    assert [result["name"] for result in results] == ["Theft", "Bolton"]


def test_an_edit_is_seen_by_the_next_search(cases, home):
    searcher = Searcher(cases, home)
    assert not searcher.knows("wigan")
    cases.write("MATCH (n {name: 'Bolton'}) SET n.name = 'Wigan'")
    assert searcher.search("wigan").results[0].name == "Wigan"


def test_a_node_that_lost_its_text_is_found_and_marked(scratch, command):
    scratch.write(SHELVES)
    results = json.loads(command("shark", "--label", "Book", "--top", 6, "--method", "robust", "--format", "json")[1])[
        "results"
    ]
    assert [(result["score"], result["inferred"]) for result in results[:5]] == [(1, False)] * 5
    (match,) = results[5]["why"]
    assert (results[5]["name"], results[5]["inferred"], match["stored"]["hops"]) == ("s6", True, 2)
    assert match["inferred"]["hops"] == 0 and match["inferred"]["chance"] >= 0.4
    assert "~ perhaps here, whose text is missing" in command("shark")[1]
    assert "~" not in command("shark", "--method", "exact")[1]


def test_an_unknown_word_is_named_with_near_spellings(cases, command):
    status, out, err = command("canabis", "bolton", "--method", "robust")
    assert status == 0 and out.startswith(" 1. Bolton")
    assert '"canabis" appears nowhere in the graph, so it was left out. Nearest: cannabis.' in err
    status, out, _ = command("canabis", "--format", "json")
    assert (status, json.loads(out)["results"], json.loads(out)["unknown"]) == (3, [], {"canabis": ["cannabis"]})


def test_dashes_are_text_and_terminal_escapes_are_spelt_out(cases, command):
    status, out, _ = command("-night", "--top", 1, "-", "selling")
    assert status == 0 and "van\\x1b[2J" in out and "\x1b" not in out


def test_a_file_is_answered_in_order(cases, command, tmp_path):
    (tmp_path / "q.txt").write_bytes("\ufefftheft\r\n\r\n?!\r\nnonesuch\r\nZÜRICH".encode())
    status, out, _ = command("--file", tmp_path / "q.txt", "--format", "json", "--top", 1)
    names = [[result["name"] for result in json.loads(line)["results"]] for line in out.splitlines()]
    assert (status, names) == (0, [["Theft"], [], [], ["Zürich"]])


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"query": "/ - ''"}, "no word"),
        ({"query": " ".join(map(str, range(26))), "method": "robust"}, "26 words"),
        ({"query": " ".join(map(str, range(401)))}, "401 words"),
        ({"top": 0}, "1 to 10,000"),
        ({"method": "fuzzy"}, "Choose from: ranked"),
        ({"labels": ["Film"]}, "Choose from: Crime, Place"),
    ],
)
def test_bad_input_gets_the_next_step(cases, home, arguments, told):
    with pytest.raises(UsageError, match=told):
        Searcher(cases, home).search(**{"query": "theft"} | arguments)


def test_an_empty_graph_has_no_words(scratch, command):
    assert command("anything")[0] == 3


def test_write_needs_a_yes_and_replaces_the_last_search(cases, command):
    ranks = "MATCH (n) WHERE n.qa_search_rank > 0 RETURN coalesce(n.name, n.title), n.qa_search_rank, n.qa_search_score"
    status, _, err = command("bolton", "--write", "--method", "exact")
    assert (status, cases.read(ranks).rows) == (2, []) and "on 3 nodes" in err
    assert (
        command("bolton", "--write", "--yes")[0] == command("zurich", "--write", "--yes", "--method", "exact")[0] == 0
    )
    assert sorted(cases.read(ranks).rows) == [["Selling cannabis", 2, 0.5], ["Zürich", 1, 1]]


def test_the_transformer_can_store_its_vectors(scratch, command):
    pytest.importorskip("jax")
    scratch.write(SHELVES)
    status, out, _ = command("shark", "--method", "transformer", "--write-vectors", "--yes", "--format", "json")
    best = json.loads(out)["results"][0]
    assert status == 0 and best["why"][0]["word"] == "shark" and "qa_search_vector" not in best["properties"]
    assert scratch.read("MATCH (n) RETURN size(n.qa_search_vector), count(*)").rows == [[64, 28]]


def test_a_search_with_a_ready_index_loads_no_heavy_library(films, home):
    Searcher(films, home).search("matrix")
    script = """import sys; from qa_agent.cli.main import main
assert main(["search", "matrix", "1964"]) == 0 and not {"numba", "scipy", "jax"} & set(sys.modules)"""
    assert "Matrix" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
