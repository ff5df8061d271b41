import json
from pathlib import Path

import pytest

ASKED = "Which books did Iris Vane write?"


def test_a_file_gets_one_line_for_each_question(command):
    lines = [
        {"ID": "a", "Question": ASKED},
        {"question": "How many of those are there?", "after": [ASKED]},
        {"id": 7, "question": "?"},
    ]
    text = "\ufeff" + "\r\n\r\n".join([*map(json.dumps, lines), "Who wrote Nothing Like It?", "// end", "```"])
    Path("q.jsonl").write_bytes(text.encode())
    status, out, _ = command("ask", "--file", "q.jsonl", "--format", "json")
    answers = [json.loads(line) for line in out.splitlines()]
    told = [(one["id"], one["status"]) for one in answers]
    assert (status, told) == (0, [("a", "answered"), (3, "answered"), (7, "error"), (7, "declined")])
    assert answers[1]["rows"] == [[2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "no questions"),
        ('Who?\n{"question": ', "line 2: not valid JSON"),
        ('{"id": 1}', 'needs "question"'),
        ('[{"question": "Who?"}]', "one JSON array"),
        ('{"question": "Who?", "after": [[]]}', '"after" must list'),
        ("Who?\n" * 100_001, "over 100,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_before_any_question(command, text, cause):
    Path("q.txt").write_text(text)
    status, out, err = command("ask", "--file", "q.txt", "--format", "json")
    assert (status, out) == (2, "") and cause in err
