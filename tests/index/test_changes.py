"""The graph changes, and the machine fails, under a live Assistant."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from qa_agent.algorithms.ledger import Ledger, Record
from qa_agent.errors import QaError
from qa_agent.home import Home
from qa_agent.index import store as snapshot

ASKED = "Which books did Iris Vane write?"


@pytest.fixture
def builds(library, monkeypatch):
    """Grows by one each time the graph is indexed."""
    found, profile = [], snapshot.profile
    monkeypatch.setattr(snapshot, "profile", lambda *given: found.append(given) or profile(*given))
    return found


def test_a_renamed_node_answers_to_its_new_name_only(assistant, library):
    assert len(assistant.ask(ASKED).rows) == 2
    library.write("MATCH (a:Author {name: 'Iris Vane'}) SET a.name = 'Ingrid Hölm'")
    old = assistant.ask(ASKED)
    assert old.status == "declined"
    for typed in ("Ingrid Hölm", "ingrid holm", "Ingrid Holmm"):
        assert len(assistant.ask(f"Which books did {typed} write?").rows) == 2


def test_a_new_namesake_is_seen_by_questions_follow_ups_and_choices(assistant, library, planned, plan, monkeypatch):
    monkeypatch.setattr("qa_agent.linking.names.SEEK_FROM", 0)
    assistant.index()
    before, offer = assistant.ask(ASKED), assistant.ask("Which books did Marsh borrow?")
    library.write("MATCH (b:Book {title: 'Tide/Ebb'}) CREATE (:Author {name: 'Iris Vane', born: 2001})-[:WROTE]->(b)")
    library.write("MATCH (r:Reader {firstName: 'Bob'}) SET r.lastName = 'Moor'")
    for _ in ("before indexing again", "after"):
        answer = assistant.ask(ASKED)
        assert len(answer.rows) == 3 and "2 authors are called" in answer.message
        assert (
            len(planned("And their prices?", plan("Author>WROTE>Book", "b.price", "a == M1"), after=[before]).rows) == 3
        )
        assert "no longer in the graph" in assistant.ask("Bob", [offer]).message
        assistant.index()


def test_a_new_label_and_a_new_kind_of_edge_are_learnt(assistant, library, planned, plan):
    library.write("MATCH (r:Reader {firstName: 'Fay'}), (b:Book {title: 'Tide/Ebb'}) CREATE (r)-[:WROTE]->(b)")
    assert assistant.ask("Which books did Fay Wexler write?").rows == [["Tide/Ebb"]]
    library.write("CREATE (:Branch {name: 'Quayside'})")
    assert assistant.ask("How many branches are there?").rows == [[1]]


def test_a_new_value_of_a_category_is_found_in_any_case(assistant, library, planned, plan):
    library.write("MATCH (b:Book {title: 'Tide/Ebb'}) SET b.form = 'audiobook'")
    assert assistant.ask("Which books are audiobooks?").rows == [["Tide/Ebb"]]
    library.write("MATCH (b:Book {title: 'Moss Almanac'}) SET b.form = 'Paperback'")
    assert assistant.ask("How many paperback books are there?").rows == [[5]]
    assert planned("How many are soft?", plan("Book", "count(a)", "a.form == 'paperback'")).rows == [[5]]


def test_a_property_that_changes_kind_is_read_as_it_now_is(assistant, library):
    question = "How many books have more than 250 pages?"
    assert assistant.ask(question).rows == [[3]]
    library.write("MATCH (b:Book) SET b.pages = toString(b.pages)")
    assert assistant.ask(question).rows == [[3]]


def test_counts_of_what_is_left_out_are_todays(assistant, library):
    library.write("MATCH (b:Book {title: 'Tide/Ebb'}) REMOVE b.price")
    assert "7 of 8 books have a value for price" in assistant.ask("What is the average price of books?").message


def test_the_graph_is_read_again_once_after_each_write(assistant, library, builds):
    for number in range(1, 4):
        library.write(
            "MATCH (a:Author {name: 'Iris Vane'}) CREATE (a)-[:WROTE]->(:Book {title: 'Part ' + $n})", {"n": number}
        )
        assert [len(assistant.ask(ASKED).rows) for _ in range(2)] == [2 + number] * 2
        assert len(builds) == number


def test_another_graph_under_the_same_name_is_indexed_anew(assistant, library):
    before = assistant.ask(ASKED)
    library.write("MATCH (n) DETACH DELETE n")
    library.write("CREATE (:Pilot {name: 'Iris Vane'})-[:FLEW]->(:Plane {name: 'Gull'})")
    assert assistant.ask("Which planes did Iris Vane fly?").rows == [["Gull"]]
    for follow_up in ("How many of those are there?", "Who wrote the first one?", "What about Gull?"):
        assert not assistant.ask(follow_up, [before]).answered


def test_eight_first_questions_on_one_home_index_once(assistant_with, builds, tmp_path):
    assistants = [assistant_with(home=tmp_path / "new") for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda assistant: assistant.ask(ASKED), assistants))
    assert [len(answer.rows) for answer in answers] == [2] * 8 and len(builds) == 1


def test_a_kill_during_index_leaves_the_old_index_and_no_litter(command, assistant, builds):
    dying = """if True:
        import os, signal
        from qa_agent.cli.main import main
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        main(["index"])"""
    assert subprocess.run([sys.executable, "-c", dying], capture_output=True, check=False).returncode == -signal.SIGKILL
    assert len(assistant.ask(ASKED).rows) == 2 and not builds
    assistant.index()
    folder = assistant.indexer.store.folder
    assert len(list(folder.glob("names-*"))) == 1 and not list(folder.glob(".*"))


def test_a_full_disk_is_one_line_and_the_old_index_serves(assistant, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(QaError, match="No space left.*Check the free space"):
        assistant.index()
    assert len(assistant.ask(ASKED).rows) == 2


def test_text_that_gains_a_fraction_is_no_longer_cut_to_a_whole_number(assistant, library, planned, plan):
    library.write("CREATE (:Account {name: 'Alpha', balance: '10'}), (:Account {name: 'Beta', balance: '20'})")
    total = plan("Account", "sum(a.balance)")
    assert planned("What is the total balance?", total).rows == [[30]]
    library.write("MATCH (a:Account {name: 'Beta'}) SET a.balance = '20.75'")
    assert planned("What is the total balance?", total).rows == [[30.75]]


def test_a_known_value_is_found_under_the_label_that_has_just_gained_it(assistant, library):
    library.write("CREATE (:Customer {name: 'Cara', country: 'Spain'}), (:Supplier {name: 'Nils', country: 'Norway'})")
    assistant.index()
    library.write("CREATE (:Supplier {name: 'Sol', country: 'Spain'}), (:Supplier {name: 'Iris Vane'})")
    assert assistant.ask("Which suppliers have country Spain?").rows == [["Sol"]]
    assert {mention.owner for mention in assistant.runner().link("Iris Vane").mentions} == {"Author", "Supplier"}


def test_a_new_pairing_of_labels_is_seen_in_a_large_graph(assistant, library, planned, plan, monkeypatch):
    monkeypatch.setattr("qa_agent.catalog.scan.COUNTED_FROM", 0)
    library.write(
        """CREATE (:Person {name: 'Pia'})-[:OWNS]->(:House {name: 'Elm'}), (c:Company)-[:OWNS]->(:Car {name: 'Gull'})
           FOREACH (_ IN range(1, 20000) | CREATE (c)-[:AUDITS]->(c))"""
    )
    assistant.index()
    library.write("MATCH (p:Person), (c:Car) CREATE (p)-[:OWNS]->(c)")
    assert planned("Who owns Gull?", plan("Car<OWNS<Person", "b", "a == <Car>")).rows == [["Pia"]]


def test_a_half_written_embedding_is_kept_from_questions(assistant, library, tmp_path):
    library.write("MATCH (b:Book) SET b.qa_embedding = [0.5, 0.25]")
    ledger = Ledger(Home(tmp_path / "home").writes(library.key))
    for finished in (True, False, True):
        ledger.put("qa_embedding", Record("embed", 0, finished))
        assert ("qa_embedding" in assistant.catalog.labels["Book"].properties) == finished
