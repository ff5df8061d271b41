import csv
import json
from pathlib import Path

import pytest

from qa_agent.errors import UsageError
from qa_agent.evaluation.questions import read_questions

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


QUESTIONS = ["Which books cost over 15?", "10 oldest books", 'Who wrote "Lantern, The"?', "2024: how many books?"]


def questions_in(tmp_path, text):
    path = tmp_path / "questions.txt"
    path.write_text(text, encoding="utf-8")
    return [line.question for line in read_questions(path)]


def quoted(text):
    return '"{}"'.format(text.replace('"', '""'))


@pytest.mark.parametrize(
    "form",
    [
        *("{text}", "{n}. {text}", "{n}) {text}", "({n}) {text}", "[{n}] {text}", "{n}.) {text}", "0{n}. {text}"),
        *(
            "{n}\t{text}",
            "{n}.\t{text}",
            "- {text}",
            "• {text}",
            "- [ ] {text}",
            "- {n}. {text}",
            "Question {n}: {text}",
        ),
        *("{n}: {text}", "Q{n}. {text}", "#{n}: {text}", "1.{n}. {text}", "{n}. {quoted}", "| {n} | {text} |"),
        *("{n},{quoted}", "{n};{quoted};", "{n}, {quoted}", '"{n}",{quoted},easy', "{quoted},{n}", "{quoted},,"),
        "200{n},{quoted}",
    ],
)
def test_list_numbers_and_cells_are_no_part_of_a_question(tmp_path, form):
    lines = [form.format(n=n, text=text, quoted=quoted(text)) for n, text in enumerate(QUESTIONS, 2)]
    assert questions_in(tmp_path, "\n".join(lines)) == QUESTIONS


@pytest.mark.parametrize("line", ["7 Which books cost over 15?", "2.Which books cost over 15?", "3 - " + QUESTIONS[0]])
def test_a_loosely_typed_number_goes_too(tmp_path, line):
    assert questions_in(tmp_path, line) == QUESTIONS[:1]


@pytest.mark.parametrize(
    "text",
    [
        *("3.5 star books", "10,000 oldest loans", "21 Jump Street is by whom?", "Q3 revenue by country", "5"),
        *("Q3, 2026 revenue", "10:30 loans", "1997, how many books?", '"Babe" or "Heat"'),
    ],
)
def test_a_number_that_opens_the_question_stays(tmp_path, text):
    assert questions_in(tmp_path, text) == [text]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_is_read_by_its_header(tmp_path, separator):
    rows = [["Monthly review"], [], ["Topic", " Question ", "ID"], ["", "", ""]]
    rows += [["books", text, f"b{n}"] for n, text in enumerate(QUESTIONS)]
    path = tmp_path / "questions.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [(line.id, line.question) for line in read_questions(path)] == [
        (f"b{n}", text) for n, text in enumerate(QUESTIONS)
    ]


def test_a_row_with_too_many_cells_is_named(tmp_path):
    with pytest.raises(UsageError, match="line 2: more cells"):
        questions_in(tmp_path, "question,id\nOf books, which is longest?,7\n")


def test_a_numbered_file_gives_the_clean_files_rows(command):
    Path("q.txt").write_text(
        'Which books have over 100 pages?\n2. Which books have over 100 pages?\n2,"List the books"'
    )
    answers = [json.loads(line) for line in command("ask", "--file", "q.txt", "--format", "json")[1].splitlines()]
    assert [len(answer["rows"]) for answer in answers] == [5, 5, 8]
