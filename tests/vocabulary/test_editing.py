from pathlib import Path

import pytest

from qa_agent.vocabulary.definitions import Source
from qa_agent.vocabulary.editing import with_entry

FILES = [
    "",
    "# only a comment\n",
    "# top\nversion: 1\nmeasures:   # ours\n  Book.half: {formula: 'price / 2'}   # why\n"
    "\n# secrets\nhidden:\n  - salary\n",
    '---\nMeasures:\n    Book.half:\n        formula: "price / 2"\nignore: [no, on]\n',
    "measures:\nhidden:\n- salary\n",
]
ENTRY = {"formula": "price * 2", "nouns": ["12:30", "010", "true", "é: x"]}


def edited(text, key="Book.value"):
    return with_entry(Source(Path("qa-agent.yaml"), text), "measures", key, ENTRY)


def data(text):
    return Source(Path("qa-agent.yaml"), text).data


@pytest.mark.parametrize("text", FILES)
def test_every_line_stays_and_the_entry_reads_back(text):
    result = edited(text)
    assert [line for line in text.splitlines() if line not in result.splitlines()] == []
    before = data(text) or {"version": 1}
    assert data(result) == before | {"measures": (before.get("measures") or {}) | {"Book.value": ENTRY}}


def test_an_entry_of_the_same_name_is_replaced():
    result = edited(FILES[2], "book.HALF")
    assert data(result)["measures"] == {"book.HALF": ENTRY} and "# secrets" in result


@pytest.mark.parametrize("key", ["Book.half", "Book.value"], ids=["replaced", "added"])
@pytest.mark.parametrize("old", [" {formula: price}  # why", "\n    formula: price", "\n    nouns:\n    - cost"])
def test_the_next_sections_comment_stays_above_it(old, key):
    ending = "\n\n# secrets\nhidden: [salary]\n"
    result = edited(f"measures:\n  Book.half:{old}{ending}", key)
    assert result.endswith(ending) and result.count("# secrets") == 1
    assert data(result)["measures"][key] == ENTRY
