import json
import re
from datetime import date

import pytest

from qa_agent.errors import Refused, UsageError

ASKED = "Which tomes by Iris Vane from 1997 have over 200 pages?"


@pytest.fixture
def keep(assistant, planned):
    def kept(question, reply, name="kept"):
        answer = planned(question, reply)
        assert answer.answered, answer.message
        return assistant.keep(answer, name)

    return kept


@pytest.fixture
def tomes(keep, plan):
    return keep(ASKED, plan("Author>WROTE>Book", "b", "a == <Author>", "b.published == '1997'", "b.pages > 200"))


def served(assistant, question):
    answer = assistant.ask(question)
    return answer.rows if answer.planner == "approved" else None


def test_it_serves_other_names_dates_and_numbers_with_no_call(tomes, assistant_with):
    assistant = assistant_with("unused")
    assert served(assistant, ASKED) == [["Lantern, The"]]
    assert served(assistant, "which tomes by iris vaen from July 1998 have over 400 pages") == [["Salt Meridian "]]
    assert served(assistant, "Which tomes by Omar O'Finch from 1997 have over two hundred pages?") == [["Tide/Ebb"]]
    assert not assistant.model.requests


def test_another_question_is_not_served(tomes, assistant):
    for old, new in [
        ("over", "under"),
        ("Iris Vane", "Cleo Quist"),
        ("Iris Vane", "Nobody Known"),
        ("Iris Vane", "Iris Vane or Ada Pike"),
        ("have", "don't have"),
        ("pages", "pages in paperback"),
        ("1997", "the 1990s"),
        ("1997", "01/02/1997"),
        ("200", "200%"),
    ]:
        assert served(assistant, ASKED.replace(old, new)) is None, new


@pytest.mark.parametrize(
    ("question", "where", "other"),
    [
        ("Tomes with pages > 200", ["a.pages > 200"], "Tomes with pages < 200"),
        ("Tomes with pages = 500", ["a.pages == 500"], "Tomes with pages != 500"),
        ("Tomes of at least 200 pages", ["a.pages > 199"], "Tomes of at least 400 pages"),
        ("Tomes of 200 pages or half that", ["a.pages in [200, 100]"], "Tomes of 600 pages or half that"),
        (
            "Tomes of 1998 or the year before",
            ["a.published >= '1997'", "a.published <= '1998'"],
            "Tomes of 2005 or the year before",
        ),
        ("Tomes of at least one page", ["a.pages * (1 - 0) > 0"], "Tomes of at least two page"),
        ("Tomes priced 2 above cost", ["a.price / 2 > 0"], "Tomes priced 9 above cost"),
        ("Tomes like Tide/Ebb", ["a != <Book>", "contains(a.title, 'Tide/Ebb')"], "Tomes like Moss Almanac"),
        ("Tell of Tide/Ebb", ["a == <Book>"], "Tell of records"),
    ],
)
def test_no_substitution_is_made_that_the_plan_would_not_follow(keep, plan, assistant, question, where, other):
    keep(question, plan("Book", "a", *where))
    assert served(assistant, question) is not None and served(assistant, other) is None


def test_the_very_same_question_comes_before_one_of_the_same_shape(keep, plan, assistant):
    path = keep("Figure for Moss Almanac", plan("Book", "a.price", "a == <Book>"), "moss")
    head, entry = path.read_text().split("  moss:")
    other = entry.replace("Moss Almanac", "Tide/Ebb").replace("a.price", "a.pages")
    path.write_text(f"{head}  moss:{entry}  tide:{other}")
    assert served(assistant, "Figure for Tide/Ebb") == [[500]]


def test_words_that_count_from_today_do_not_keep_their_old_dates(keep, plan, assistant, library):
    year = date.today().year
    library.write("MATCH (b:Book {title: 'Tide/Ebb'}) SET b.published = $day", {"day": date(year - 1, 6, 1)})
    keep("Tomes of the past 30 days", plan("Book", "a", "a.published >= '1998-06-02'"), "days")
    path = keep("Tomes of last year", plan("Book", "a", "a.published == '1997'"), "year")
    path.write_text(re.sub("asked: .*", "asked: 1998-07-01", path.read_text()))
    assert served(assistant, "Tomes of last year") == assistant.rerun("year").rows == [["Tide/Ebb"]]
    assert served(assistant, "Tomes of the past 30 days") is None
    assert "1998-07-01" in assistant.rerun("days").message


def test_rerun_takes_new_values_and_refuses_what_does_not_fit(tomes, assistant):
    answer = assistant.rerun("kept", {"iris vane": "Omar OFinch", "200": "1997", "1997": "Q4 1997"})
    assert (answer.rows, answer.question) == ([], "Which tomes by Omar OFinch from Q4 1997 have over 1997 pages?")
    assert assistant.rerun("kept", {"1997": "1998"}).rows == [["Salt Meridian "]]
    assert "Nearest: Iris Vane" in assistant.rerun("kept", {"Iris Vane": "Boris Vanek"}).message
    with pytest.raises(UsageError, match="These can: Iris Vane, 1997, 200"):
        assistant.rerun("kept", {"tomes": "x"})
    with pytest.raises(UsageError, match="Kept: kept"):
        assistant.rerun("other")
    with pytest.raises(Refused):
        assistant.keep(assistant.ask("Who wrote Nothing Like It?"), "no")


def test_a_kept_name_is_looked_up_again(tomes, assistant, library):
    library.write("CREATE (:Author {name: 'Iris Vane', born: 2001})")
    assert '2 authors are called "Iris Vane"' in assistant.rerun("kept").message
    library.write("MATCH (a:Author {name: 'Iris Vane'}) SET a.name = 'Ingrid Holm'")
    assert "no longer in the graph" in assistant.rerun("kept").message


def test_a_plan_that_no_longer_fits_breaks_only_itself(tomes, library, command):
    library.write("MATCH (b:Book) REMOVE b.pages")
    status, _, err = command("ask", "Who wrote Tide/Ebb?")
    assert status == 0 and re.search(
        r"qa-agent.yaml, line \d+: approved > kept > plan: Book has no property pages", err
    )
    assert command("rerun", "kept")[0] == 3 and command("eval", tomes)[0] == 1


def test_approved_cypher_passes_the_guard(assistant_with):
    entries = {"n": {"question": "How big is it?", "cypher": "MATCH (b:Book) RETURN count(b)"}}
    entries["bad"] = {"question": "Tidy up?", "cypher": "MATCH (n) DETACH DELETE n"}
    assistant = assistant_with(yaml=json.dumps({"approved": entries}))
    assert served(assistant, "how big is it") == [[8]]
    assert assistant.ask("Tidy up?").status == "declined"


def test_eval_fails_when_an_approved_question_gives_other_rows(tomes, library, command):
    assert "Lantern" not in tomes.read_text()
    status, out, _ = command("eval", tomes, "--format", "json")
    assert (status, json.loads(out)["same rows"]["right %"]) == (0, 100)
    library.write("MATCH (b:Book {title: 'Lantern, The'}) SET b.title = 'Candle'")
    status, _, err = command("eval", tomes)
    assert status == 1 and "other values" in err
    library.write("MATCH (b:Book {title: 'Candle'}) SET b.pages = 1")
    assert "gives 0 rows, and gave 1" in command("eval", tomes)[2]
