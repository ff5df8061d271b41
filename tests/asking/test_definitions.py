import json
from pathlib import Path

import pytest

from qa_agent.errors import UsageError

FILE = """\
version: 1
labels:
  Reader:
    nouns: patron, card holder
measures:
  Book.value: {formula: price * 2, nouns: [worth]}
filters:
  Book.slim:
    when: pages < 150
    words: [slim, no]
hidden: [Reader.salary]
"""


def test_words_measures_filters_and_hidden_are_obeyed_and_shown(assistant_with):
    assistant = assistant_with(yaml=FILE.replace(", no]", "]"))
    assert assistant.ask("How many card holders are there?").rows == [[6]]
    slim = assistant.ask("How many slim books are there?")
    assert (slim.rows, slim.definitions) == ([[2]], {"slim": "pages < 150"})
    assert assistant.ask("What is the worth of Tide/Ebb?").rows == [[60.0]]
    assert not assistant.ask("What is the salary of Cleo Quist?").answered


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("Reader", "READER").replace("nouns", "Nouns").replace("labels", "Labels"),
    ],
)
def test_the_file_is_read_as_editors_save_it(assistant_with, saved):
    clean = assistant_with(yaml=FILE).graph_index
    other = assistant_with(yaml=saved(FILE)).graph_index
    assert other.vocabulary == clean.vocabulary and other.hidden_names == {"salary", "password"}
    assert clean.vocabulary["filters"]["Book.slim"]["words"] == ["slim", "no"]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("version: 1", "version: 2", 1, "Upgrade"),
        ("labels:", "lables:", 2, "no such section"),
        ("  Reader:", "  Raeder:", 3, "Nearest: Reader"),
        ("    nouns: patron", "    nuons: patron", 4, "no such field"),
        ("    nouns: patron", "\tnouns: patron", 4, "not tabs"),
        ("measures:", "  reader: {}\nmeasures:", 5, "twice"),
        ("price * 2", "cost * 2", 6, "cost"),
        ("price * 2", "value + 1", 6, "by way of itself"),
        ("Book.value", "Book.price", 6, "already a stored property"),
        ("Book.value: {formula: price", "Reader.value: {formula: salary", 6, "salary"),
        ("pages < 150", "pages + 1", 9, "true or false"),
        ("pages < 150", "pages <", 9, "not a Python expression"),
        ("[slim, no]", "[slim, [a]]", 10, "string"),
        ("pages < 150", "pages\xa0< 150", 9, "no-break spaces"),
        ("version: 1", "```yaml", 1, "Take out"),
        ("[slim, no]", "*other", 10, "aliases"),
        ("Reader.salary", "Reader.salery", 11, "Nearest: Reader.salary"),
        ("[Reader.salary]", "{Reader: salary}", 11, "a list of names"),
        ("hidden:", "hidden: [town]\nHidden:", 12, "twice"),
        ("hidden:", "links: {Book>WROTE>Author: {}}\nhidden:", 11, "no edge"),
        ("hidden:", "values: {Book.form: {papperback: [soft]}}\nhidden:", 11, "Nearest: paperback"),
        ("hidden:", "approved:\n  one: {question: Who}\nhidden:", 12, "either a plan or cypher"),
        ("hidden:", "approved: [one]\nhidden:", 11, "mapping"),
    ],
)
def test_each_mistake_is_told_with_its_line(assistant_with, old, new, line, cause):
    with pytest.raises(UsageError, match=f"qa-agent.yaml, line {line}: .*{cause}"):
        assistant_with(yaml=FILE.replace(old, new)).ask("How many books are there?")


def test_the_users_words_win_over_learnt_ones(assistant_with):
    learnt = {"labels": {"Author": {"nouns": ["patron"]}}, "measures": {"Book.value": {"formula": "price * 9"}}}
    Path("learnt.json").write_text(json.dumps(learnt))
    assistant_with().index(Path("learnt.json"))
    assistant = assistant_with(yaml=FILE)
    assert "reader" in assistant.ask("How many patrons are there?").reading
    assert assistant.ask("What is the value of Tide/Ebb?").rows == [[60.0]]


def test_an_edit_takes_effect_at_the_next_question(assistant_with):
    assistant = assistant_with(yaml="hidden: []")
    assert assistant.ask("What is the salary of Cleo Quist?").rows == [[63456]]
    Path("qa-agent.yaml").write_text("hidden: salary")
    assert not assistant.ask("What is the salary of Cleo Quist?").answered


def test_a_definition_may_name_a_property_that_is_newer_than_the_index(assistant_with, library):
    library.write("MATCH (b:Book) SET b.margin = 1")
    assert assistant_with(yaml="hidden: [Book.margin]").ask("How many books are there?").rows == [[8]]


def test_another_graphs_file_only_hides_and_takes_no_entry(assistant_with):
    assistant = assistant_with(yaml="graph: other\nlabels: {Film: {}}\nhidden: [Staff.Salary]\n")
    assert "salary" in assistant.graph_index.hidden_names
    with pytest.raises(UsageError, match="is for the graph other"):
        assistant.indexer.define("labels", "Book", {"nouns": ["tome"]})


@pytest.mark.parametrize(
    "text",
    [
        "# ours\n",
        "# ours\r\nhidden: [salary]  # HR\r\n",
        "measures:  # money\n# later\nhidden: [salary]",
        "measures:\n    # first\n    Book.half:\n        formula: price / 2  # agreed\n\n"
        "# next\nhidden:\n  - salary  # HR\n",
        "# top\nmeasures:\n  book.VALUE: {formula: price}\n  # kept\n"
        "  Book.half:\n    formula: |\n      price / 2\n# end\n",
        "---\n# top\nmeasures: {Book.half: {formula: price / 2}}\n...\n",
        "# top\nhidden: [salary]\n...\n",
    ],
)
def test_define_adds_one_entry_and_keeps_every_comment(assistant_with, text):
    path = Path("qa-agent.yaml")
    path.write_bytes(text.encode())
    path.chmod(0o644)
    assistant = assistant_with()
    hidden = assistant.graph_index.hidden_names
    assistant.indexer.define("measures", "Book.value", {"formula": "price * 2"})
    saved, known = path.read_bytes().decode(), assistant.graph_index
    assert all(line[line.index("#") :] in saved for line in text.splitlines() if "#" in line)
    assert ("\r\n" in saved, path.stat().st_mode & 0o777) == ("\r\n" in text, 0o644)
    assert known.vocabulary["measures"]["Book.value"] == {"formula": "price * 2"} and known.hidden_names == hidden
    assert ("Book.half" in known.vocabulary["measures"]) == ("half" in text)


def test_an_entry_that_does_not_fit_leaves_the_file_alone(assistant_with):
    with pytest.raises(UsageError, match="cost"):
        assistant_with(yaml=FILE).indexer.define("measures", "Book.dear", {"formula": "cost"})
    assert Path("qa-agent.yaml").read_text() == FILE


def test_kept_plans_that_no_longer_fit_fail_doctor_and_rerun(assistant, command):
    assistant.keep(assistant.ask("What is the salary of Cleo Quist?"), "pay")
    assistant.keep(assistant.ask("How many books are there?"), "books")
    assistant.keep(assistant.ask("What is the average salary of readers?"), "top")
    assert command("doctor")[0] == command("rerun")[0] == 0
    with Path("qa-agent.yaml").open("a") as file:
        file.write("hidden: [Reader.salary]\n")

    status, out, _ = command("doctor")
    faults = [line for line in out.splitlines() if line.startswith("fault")]
    assert status == 1 and len(faults) == 2
    assert all(
        "qa-agent.yaml, line" in line and name in line for name, line in zip(("pay", "top"), faults, strict=True)
    )

    status, out, _ = command("rerun", "--format", "json")
    answers = {one["id"]: (one["status"], one["rows"]) for one in map(json.loads, out.splitlines())}
    assert (status, answers) == (3, {"books": ("answered", [[8]]), "pay": ("declined", []), "top": ("declined", [])})
    for arguments, failed in [
        ((), ["pay", "top"]),
        (("-o", "all.xlsx"), ["pay", "top"]),
        (("PAY", "--set", "Cleo Quist=Ada"), ["pay"]),
    ]:
        status, _, err = command("rerun", *arguments)
        assert (status, [line.split()[0] for line in err.splitlines() if "was not run" in line]) == (3, failed)
    assert command("rerun", "books")[0] == 0
    assert command("rerun", "--list")[1].count("no longer fits") == 2
