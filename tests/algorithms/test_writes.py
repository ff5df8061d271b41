import io
import json
from argparse import Namespace
from contextlib import contextmanager

import numpy as np
import pytest

from qa_agent.algorithms import writes
from qa_agent.algorithms.arrays import read_arrays
from qa_agent.algorithms.writes import EMBEDDING, SEARCH_RANK, Writer
from qa_agent.cli.confirm import confirm_write
from qa_agent.cli.main import main
from qa_agent.errors import QaError, Refused, UsageError

ALL = np.arange(10)


@pytest.fixture
def writer(scratch, home):
    scratch.write("UNWIND range(0, 9) AS i CREATE (:Item {number: i, qa_status: 'passed', tags: ['a']})")
    writer = Writer(scratch, home)
    writer.undo()
    return writer


@pytest.fixture
def arrays(writer, home):
    return read_arrays(writer.graph, home)


def stored_values(writer, name=SEARCH_RANK):
    return sorted(value for (value,) in writer.graph.read(f"MATCH (n) WHERE n.{name} IS NOT NULL RETURN n.{name}").rows)


def in_batches(monkeypatch, one_transaction):
    monkeypatch.setattr(writes, "BATCH_SIZE", 3 * (writes.NODE_SIZE + 1))
    if not one_transaction:
        monkeypatch.setattr(writes, "TRANSACTION_SIZE", 0)


@pytest.mark.parametrize("one_transaction", [True, False])
def test_a_new_write_replaces_the_old_and_undo_leaves_the_users_own(writer, arrays, monkeypatch, one_transaction):
    in_batches(monkeypatch, one_transaction)
    snapshot = "MATCH (n) RETURN properties(n) ORDER BY n.number"
    before = writer.graph.read(snapshot).rows
    writer.replace(arrays, ALL, {SEARCH_RANK: ALL}, "first")
    assert writer.replace(arrays, ALL[:4], {SEARCH_RANK: ALL[:4] + 100}, "second").count == 4
    assert stored_values(writer) == [100, 101, 102, 103]
    assert [(each.name, each.nodes, each.record.origin) for each in writer.stored()] == [(SEARCH_RANK, 4, "second")]
    assert writer.undo() == 4
    assert (writer.graph.read(snapshot).rows, writer.stored()) == (before, [])
    with pytest.raises(UsageError, match="not a property that qa-agent writes"):
        writer.undo(["qa_status"])


@pytest.mark.parametrize(("one_transaction", "left"), [(True, list(range(10))), (False, [100, 101, 102])])
def test_an_interrupted_write_never_mixes_old_and_new(writer, arrays, monkeypatch, one_transaction, left):
    writer.replace(arrays, ALL, {SEARCH_RANK: ALL}, "old")
    in_batches(monkeypatch, one_transaction)

    @contextmanager
    def interrupting(*_):
        def advance(_):
            raise KeyboardInterrupt

        yield advance

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("qa_agent.progress.bar", interrupting)
        writer.replace(arrays, ALL, {SEARCH_RANK: ALL + 100}, "new")
    record = writer.record(SEARCH_RANK)
    assert stored_values(writer) == left
    assert (record.origin, record.finished) == (("old", True) if one_transaction else ("new", False))
    if not one_transaction:
        with pytest.raises(Refused, match="did not finish"):
            writer.vectors(SEARCH_RANK)
    writer.replace(arrays, ALL, {SEARCH_RANK: ALL + 100}, "new")
    assert stored_values(writer) == list(range(100, 110))


def test_a_node_that_is_no_longer_the_one_read_gets_no_value(writer, arrays):
    # To the writer, a node that took a deleted one's id looks like this edit.
    writer.graph.write("MATCH (n {number: 1}) SET n.number = 11")
    writer.graph.write("MATCH (n {number: 2}) SET n:Other")
    writer.graph.write("MATCH (n {number: 3}) SET n.tags = ['b']")
    writer.graph.write("MATCH (n {number: 4}) DELETE n")
    written = writer.replace(arrays, ALL, {SEARCH_RANK: ALL}, "test")
    ranked = writer.graph.read(f"MATCH (n) WHERE n.{SEARCH_RANK} >= 0 RETURN n.number ORDER BY n.number").rows
    assert [number for (number,) in ranked] == [0, 5, 6, 7, 8, 9]
    assert "4 more were changed or deleted" in str(written)


def test_vectors_come_back_exactly_and_their_index_follows_them(writer, home):
    writer.graph.write("MATCH (n {number: 0}) SET n:`Odd label`")
    arrays, before = read_arrays(writer.graph, home), writer.stored()
    writer.check(arrays, [EMBEDDING], vector_index=True)
    assert writer.stored() == before
    for length, asked in ((4, True), (6, False)):
        vectors = np.random.default_rng(0).normal(size=(10, length)).astype(np.float32)
        written = writer.replace(arrays, ALL, {EMBEDDING: vectors}, "test", vector_index=asked)
        ids, stored = writer.vectors(EMBEDDING)
        assert np.array_equal(stored, vectors[arrays.positions(ids)]) and written.indexed_labels[0] == "Item"
        ((options,),) = writer.graph.read("SHOW VECTOR INDEXES YIELD options").rows
        assert options["indexConfig"]["vector.dimensions"] == length
    with pytest.raises(QaError, match="not finite"):
        writer.replace(arrays, ALL, {EMBEDDING: vectors * np.nan}, "test")
    writer.undo()
    assert writer.graph.read("SHOW VECTOR INDEXES").rows == []


def test_the_trial_write_fails_where_writing_is_not_allowed(writer, arrays, monkeypatch):
    transaction = writer.graph.transaction
    monkeypatch.setattr(writer.graph, "transaction", lambda: transaction(write=False))
    with pytest.raises(Refused, match="does not allow this"):
        writer.check(arrays, [EMBEDDING])


def test_two_writers_do_not_interleave(writer, arrays, home):
    with Writer(writer.graph, home)._alone(), pytest.raises(QaError, match="Another qa-agent"):
        writer.replace(arrays, ALL, {SEARCH_RANK: ALL}, "test")


@pytest.mark.parametrize(("reply", "agreed"), [("y\n", True), ("YES\n", True), ("\n", False), ("", False)])
def test_confirmation_names_the_host_and_the_count(scratch_server, monkeypatch, capsys, reply, agreed):
    terminal = io.StringIO(reply)
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    try:
        confirm_write(Namespace(yes=False), scratch_server, [EMBEDDING], 1234)
    except Refused:
        assert not agreed
    else:
        assert agreed
    asked = capsys.readouterr().err
    assert "1,234 nodes" in asked and scratch_server.host in asked


def test_the_command_lists_and_undoes(writer, arrays, capsys, settings_for, monkeypatch):
    monkeypatch.setattr("qa_agent.cli.commands.writes.settings_from", lambda _: settings_for("scratch"))
    monkeypatch.setattr("qa_agent.progress.shown", False)
    writer.replace(arrays, ALL, {SEARCH_RANK: ALL}, "search red")
    assert main(["writes", "list"]) == 0
    assert capsys.readouterr().out.split() == [SEARCH_RANK, "10", "nodes", "just", "now", "search", "red"]
    assert main(["writes", "undo"]) == 2 and len(stored_values(writer)) == 10
    assert main(["writes", "undo", "qa_status", "--yes"]) == 2
    assert main(["writes", "undo", "--yes", "--format", "json"]) == 0 and stored_values(writer) == []
    assert json.loads(capsys.readouterr().out)["writes"][0]["nodes"] == 10
