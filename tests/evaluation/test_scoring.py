import json
from pathlib import Path

import pytest

from qa_agent.evaluation.scoring import verdict
from qa_agent.execution import Answer


def test_eval_scores_a_question_file_by_tag(command):
    lines = [
        {"question": "Who wrote Tide/Ebb?", "answers": [[["omar o'finch"]]], "tags": ["who"], "decline": False},
        {"question": "How many books are there?", "cypher": "MATCH (b:Book) RETURN count(b)", "tags": "count"},
        {"question": "How many authors are there?", "answers": [[[5]]], "tags": "count"},
        {"question": "Who wrote Nothing Like It?", "decline": True},
        {"question": "Who wrote Nothing Like It?", "answers": [[]]},
    ]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    status, out, err = command("eval", "q.jsonl", "--format", "json", "--show", "wrong")
    shares = {
        tag: [row[f"{name} %"] for name in ("right", "wrong", "declined")] for tag, row in json.loads(out).items()
    }
    assert (status, shares) == (0, {"count": [50, 50, 0], "who": [100, 0, 0], "all": [60, 20, 20]})
    assert "wrong 3: How many authors" in err
    assert [
        command("eval", "q.jsonl", *level)[0]
        for level in (["--min-right", "60%"], ["--min-right", "61"], ["--max-wrong", "0"])
    ] == [0, 1, 1]


@pytest.mark.parametrize(
    "known", [{}, {"answers": [["x"]]}, {"answers": [[[1], [1, 2]]]}, {"cypher": "MATCH ("}, {"cypher": "CREATE ()"}]
)
def test_eval_names_a_question_that_cannot_be_checked(command, known):
    Path("q.jsonl").write_text(json.dumps({"id": "q7", "question": "Who?"} | known))
    status, _, err = command("eval", "q.jsonl")
    assert status == 2 and "question q7" in err


@pytest.mark.parametrize(
    ("rows", "table", "options", "right"),
    [
        ([["a", 1], ["b", 2]], [[2, "B"], [1, "A"]], {}, True),
        ([["a", 1], ["b", 2]], [["a", 2], ["b", 1]], {}, False),
        ([["a"], ["b"]], [["b"], ["a"]], {"ordered": True}, False),
        ([["a"]], [["a"], ["b"]], {}, False),
        ([["a"]], [["a"], ["b"]], {"tied": True}, True),
        ([[["a", "b"]]], [["a"], ["b"]], {}, True),
        ([[10.0, 1 / 3]], [[10, "0.33"]], {}, True),
        ([[1] * 14], [[1] * 13 + [2]], {}, False),
        ([[True]], [[1]], {}, False),
        ([], [[0]], {}, False),
    ],
)
def test_rows_are_compared_by_what_they_say(rows, table, options, right):
    assert verdict({"answers": [table]} | options, Answer("", "answered", rows=rows)) == ("right" if right else "wrong")
