"""SQL on a small invented library, and the lines that it becomes."""

import gzip
import json
import sqlite3

import pytest

from qa_agent.catalog.model import Catalog, Edge, ElementType, Property
from qa_agent.plan import check
from training.notation import read_plan
from training.spider.__main__ import KEPT, convert
from training.spider.schema import Schema, Unsupported
from training.spider.translate import translate

LIBRARY = """
    CREATE TABLE authors (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
    CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT, pages INTEGER, published DATE,
                        author_id INTEGER REFERENCES authors (id));
    CREATE TABLE readers (id INTEGER PRIMARY KEY, name TEXT, town TEXT);
    CREATE TABLE borrowed (reader_id INTEGER REFERENCES readers (id), book_id INTEGER REFERENCES books (id));
    INSERT INTO authors VALUES (1, 'Iris Vane', 'Peru'), (2, 'Omar Finch', 'Peru');
    INSERT INTO books VALUES (1, 'Salt', 90, '2010-01-02', 1), (2, 'Rain', 300, '2012-03-04', 2);
    INSERT INTO readers VALUES (1, 'Tom Reel', 'Ely'), (2, 'Una Moss', 'Ely');
    INSERT INTO borrowed VALUES (1, 1), (2, 1);
"""
BORROWERS = "SELECT r.name FROM readers r JOIN borrowed l ON r.id = l.reader_id JOIN books b ON b.id = l.book_id"


def label(name, naming, **kinds):
    properties = {
        key: Property(key, kind, present=2, distinct=1 if key in ("country", "town") else 2)
        for key, kind in {"id": "integer", naming: "text", **kinds}.items()
    }
    return ElementType(name, 2, properties, naming=(naming,), show=(naming,))


CATALOG = Catalog(
    {
        "Author": label("Author", "name", country="text"),
        "Book": label("Book", "title", pages="integer", published="date"),
        "Reader": label("Reader", "name", town="text"),
    },
    {name: ElementType(name, 2, {}, is_type=True) for name in ("HAS_AUTHOR", "BORROWED")},
    (
        Edge("Book", "HAS_AUTHOR", "Author", 2, ("Book",), ("Author",)),
        Edge("Reader", "BORROWED", "Book", 2, ("Reader",), ("Book",)),
    ),
)


@pytest.fixture
def schema():
    database = sqlite3.connect(":memory:")
    database.executescript(LIBRARY)
    yield Schema(database, CATALOG)
    database.close()


@pytest.mark.parametrize(
    ("question", "sql", "expected"),
    [
        (
            "What did iris vane write?",
            'SELECT title FROM books b JOIN authors a ON b.author_id = a.id WHERE a.name = "iris vane"',
            "a:Author b:a<HAS_AUTHOR<Book || a.name == 'Iris Vane' || b ||",
        ),
        (
            "Who wrote the most books?",
            "SELECT name, count(*) FROM authors a JOIN books b ON b.author_id = a.id GROUP BY a.id "
            "ORDER BY count(*) DESC LIMIT 1",
            "a:Author b:a<HAS_AUTHOR<Book ||  || a || -count(b) top 1",
        ),
        (
            "How many loans were there?",
            "SELECT count(*) FROM borrowed",
            "r:Reader b:r>BORROWED>Book ||  || count(b_) ||",
        ),
        (
            "Which books were never borrowed?",
            "SELECT title FROM books WHERE id NOT IN (SELECT book_id FROM borrowed)",
            "b:Book r:b<BORROWED<Reader || not has(r) || b ||",
        ),
        (
            "Who never borrowed Salt?",
            f"SELECT name FROM readers EXCEPT {BORROWERS} WHERE title = 'Salt'",
            "r:Reader b:r>BORROWED>Book || b.title == 'Salt'; not has(b) || r ||",
        ),
        (
            "Who borrowed both Salt and Rain?",
            f"{BORROWERS} WHERE title = 'Salt' INTERSECT {BORROWERS} WHERE title = 'Rain'",
            "b:Book r:b<BORROWED<Reader o:r>BORROWED>Book || b.title == 'Salt'; o.title == 'Rain' || r ||",
        ),
        (
            "Which books start with S or came out in 2012?",
            "SELECT title FROM books WHERE title LIKE 'S%' UNION SELECT title FROM books WHERE published LIKE '2012%'",
            "b:Book || starts(b.title, 'S') or b.published == '2012' || b ||",
        ),
        (
            "Which book is longest?",
            "SELECT title FROM books WHERE pages = (SELECT max(pages) FROM books)",
            "b:Book ||  || b || -b.pages top 1",
        ),
        (
            "Which books are longer than Salt?",
            "SELECT title FROM books WHERE pages > (SELECT pages FROM books WHERE title = 'Salt')",
            "b:Book o:Book || o.title == 'Salt'; b.pages > o.pages || b ||",
        ),
    ],
)
def test_sql_becomes_a_plan_that_fits_the_graph(schema, question, sql, expected):
    assert translate(sql, question, schema) == expected
    check(read_plan(expected), CATALOG)


def test_subqueries_of_aggregates_become_overall_and_each(schema):
    longer = "SELECT title FROM books WHERE pages > (SELECT avg(pages) FROM books)"
    assert translate(longer, "", schema) == "b:Book || b.pages > overall(avg(b.pages)) || b ||"
    prolific = "SELECT count(*) FROM (SELECT author_id FROM books GROUP BY author_id HAVING count(*) > 1)"
    assert translate(prolific, "", schema) == "a:Author b:a<HAS_AUTHOR<Book || each(a, count(b)) > 1 || count(a) ||"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a.name FROM authors a JOIN readers r ON a.country = r.town",
        "SELECT title FROM books ORDER BY pages, published",
        "SELECT title FROM books WHERE published < '2012-03-04 10:30:00'",
    ],
)
def test_what_the_notation_cannot_say_is_left_out(schema, sql):
    with pytest.raises(Unsupported):
        translate(sql, "", schema)


def test_a_line_is_kept_only_if_its_rows_are_the_gold(schema, tmp_path):
    source = tmp_path / "library"
    source.mkdir()
    (source / "library.sqlite.gz").write_bytes(gzip.compress(schema.database.serialize()))
    question = {"id": "spider-1", "question": "How many books?", "sql": "SELECT count(*) FROM books"}
    (source / "questions.jsonl.gz").write_bytes(gzip.compress(json.dumps(question | {"answers": [[[2]]]}).encode()))
    line = "How many books? || b:Book ||  || count(b) ||"
    assert list(convert(source, CATALOG, lambda notation: [[2]])) == [(KEPT, line)]
    assert list(convert(source, CATALOG, lambda notation: [[3]])) == [("the rows differ from the gold", line)]
