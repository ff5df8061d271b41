"""Files that are handed over hold what was on screen, and stored text stays text in them."""

import csv
import datetime
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa_agent.cli import render
from qa_agent.cli.main import main
from qa_agent.cypher.text import tokens
from qa_agent.desk.export import csv_text, cypher_text, export
from qa_agent.desk.record import record
from qa_agent.desk.workbook import workbook
from qa_agent.errors import Refused, UsageError
from qa_agent.execution import Answer

LIVELY = ["=1+1", "[bold]x[/bold] :smile:", "<b>x</b>", "\x1b[31mred", "{=SUM(A1)}", "http://example.com", "<r>a<b</r>"]


def answer(rows, columns=("value",), **fields):
    fields = {"question": "Which?", "reading": "List them.", "cypher": "RETURN 1"} | fields
    return Answer(status="answered", columns=list(columns), rows=rows, **fields)


def sheet_rows(data, name=None):
    book = openpyxl.load_workbook(io.BytesIO(data) if isinstance(data, bytes) else data)
    return list((book[name] if name else book.active).iter_rows())


@pytest.mark.parametrize(
    "text", ["=1+1", " =1+1", "\t=1", "+1+1", "-2+3", "@SUM(A1)", "+1-555-0100", "+1 2+cmd|' /C'!A0"]
)
def test_csv_disarms_what_a_spreadsheet_would_work_out(text):
    assert list(csv.reader(io.StringIO(csv_text(answer([[text]], [text]))))) == [[f"'{text}"]] * 2


@pytest.mark.parametrize(
    "value", [-5, -0.25, "-5", "-1.5e3", "+44 20 7946 0958", "+1 (555) 010-0100", "-", "a=b", "a,\n"]
)
def test_csv_leaves_real_values_alone(value):
    assert list(csv.reader(io.StringIO(csv_text(answer([[value]])))))[1] == [str(value)]


def test_lively_text_stays_text_in_a_workbook_and_the_terminal(capsys):
    lively = answer([[text] for text in LIVELY], ["=2+2"], question="=3+3")
    cells = [row[0] for row in sheet_rows(workbook([lively])) if row[0].value]
    assert {cell.data_type for cell in cells} == {"s"} and not any(cell.hyperlink for cell in cells)
    spelt = [text.replace("\x1b", "\\x1b") for text in LIVELY]
    assert [cell.value for cell in cells[3:]] == spelt
    render.show(lively, "table")
    shown = capsys.readouterr().out
    assert all(text in shown for text in spelt) and "\x1b" not in shown


def test_a_workbook_has_real_numbers_and_dates():
    row = ["2026-03-31", "2026-03-31T10:00:00+02:00", 1234.5678, 2**60, True, "2026-03-31", "1815-12-10", "007", None]
    kinds = ["date", "datetime", "float", "integer", "boolean", "text", "date", "text", "float"]
    rows = sheet_rows(workbook([answer([row], "abcdefghi", kinds=kinds)]))
    expected = [datetime.datetime(2026, 3, 31), datetime.datetime(2026, 3, 31, 8), 1234.5678, str(2**60), *row[4:]]
    assert [cell.value for cell in rows[-1]] == expected
    assert [one[0].value for one in rows[:3]] == ["Which?", "Reading: List them.", "Times in b are in UTC."]


@settings(max_examples=25)
@given(
    st.lists(st.text(max_size=40) | st.sampled_from(["About", "history", "a/b", "'", "x" * 40]), min_size=1, max_size=4)
)
def test_any_questions_make_a_sheet_each(questions):
    data = workbook([answer([[text]], question=text) for text in questions * 2])
    assert len(openpyxl.load_workbook(io.BytesIO(data)).sheetnames) == 2 * len(questions) + 1


@given(st.text() | st.just("x\\u000AMATCH (n) DELETE n"))
def test_a_question_stays_a_comment_in_a_cypher_file(tmp_path_factory, question):
    path = tmp_path_factory.getbasetemp() / "comment.cypher"
    export([answer([[1]], question=question, cypher="RETURN 1; // done")], path)
    text = path.read_text(encoding="utf-8")
    assert [token.text for token in tokens(text)] == ["RETURN", "1", ";"] and "\\u" not in text.replace("\\ud", "")


def test_the_record_escapes_markup_and_keeps_declines():
    declined = Answer("Who is *it*?", "ambiguous", "Which?", choices=["Ann", "Bo"])
    text = record([declined, answer([["<b>|[x](y)"]], cypher="RETURN '```'")])
    assert "## 1. Who is \\*it\\*?\n\nNot answered (ambiguous): Which?\n\n1. Ann\n2. Bo" in text
    assert "| &lt;b>\\|\\[x\\](y) |" in text and "````cypher\nRETURN '```'\n````" in text


def test_params_come_as_lines_to_edit():
    one = answer([], cypher="MATCH (n) WHERE n.name = $M1 RETURN n", parameters={"M1": "O'Neil"})
    assert cypher_text(one, True) == ":param M1 => 'O\\'Neil';\nMATCH (n) WHERE n.name = $M1 RETURN n;"


def test_a_bad_name_or_no_answer_leaves_the_old_file(tmp_path):
    old = tmp_path / "old.CSV"
    old.write_text("mine")
    for answers, path, error in [
        ([Answer("Why?", "declined")], old, Refused),
        ([answer([]), answer([])], old, UsageError),
        ([answer([])], tmp_path / "old.xls", UsageError),
        ([answer([])], tmp_path / "missing" / "new.csv", UsageError),
    ]:
        with pytest.raises(error):
            export(answers, path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.CSV", "mine")]


def test_a_csv_file_with_accents_is_marked_for_excel(tmp_path):
    export([answer([["São Paulo"]])], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == "\ufeffvalue\nSão Paulo\n".encode()


@pytest.mark.parametrize("ending", ["csv", "json", "xlsx", "md"])
def test_a_cut_file_says_so(ending, tmp_path):
    path = tmp_path / f"cut.{ending}"
    assert main(["ask", "List the products", "--graph", "shop", "--no-bank", "--limit", "3", "-o", str(path)]) == 0
    text = str([row[0].value for row in sheet_rows(path)]) if ending == "xlsx" else path.read_text(encoding="utf-8")
    assert "Cut: " in text and path.stat().st_mode & 0o077 == 0


def test_exported_cypher_gives_the_rows_uncapped(shop, capsys):
    question = ["Which products are in Dairy?", "--graph", "shop", "--no-bank"]
    assert main(["ask", *question, "--format", "json"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert main(["export", *question, "--limit", "2"]) == 0
    assert len(rows) > 2 and shop.read(capsys.readouterr().out).rows == rows


def test_a_file_of_questions_makes_a_sheet_each_and_is_not_overwritten(shop, tmp_path):
    questions, book = tmp_path / "questions.md", tmp_path / "book.xlsx"
    questions.write_text("How many products are there?\nWhat is the zorble of the quux?\n")
    command = ["ask", "--file", str(questions), "--graph", "shop", "--no-bank", "-o"]
    assert main([*command, str(questions)]) == 2
    assert main([*command, str(book)]) == 0
    assert sheet_rows(book)[-1][0].value == 45
    assert sheet_rows(book, "What is the zorble of the quux")[1][0].value.startswith("Not answered: ")
