"""One --set moves kept follow-ups and kept Cypher too."""

from pathlib import Path

import pytest

from qa_agent.errors import Refused
from qa_agent.planners.saved.moving import with_periods_moved

NEXT_QUARTER = [("2026-Q4", "2027-Q1")]


@pytest.mark.parametrize(
    ("cypher", "moved"),
    [
        ("d >= date('2026-10-01') AND d < date('2027-01-01')", "d >= date('2027-01-01') AND d < date('2027-04-01')"),
        ("d >= '2026-10-01T00:00' AND d <= '2026-12-31T23:59'", "d >= '2027-01-01T00:00' AND d <= '2027-03-31T23:59'"),
        ("d.year = 2026 AND d.quarter = 4 LIMIT 4", "d.year = 2027 AND d.quarter = 1 LIMIT 4"),
    ],
)
def test_each_spelling_of_the_period_moves(cypher, moved):
    assert with_periods_moved(cypher, NEXT_QUARTER) == moved


@pytest.mark.parametrize(
    "cypher",
    [
        "d.year = 2026 AND d.month IN [10, 11, 12]",
        "d.year = 2026 AND substring(t, 5, 1) = '1'",
        "d >= '2026-10-01' AND e >= '2026-07-01'",
        "d >= '2026-10-01' RETURN count(*) AS sales_2026",
        "d > 1790812800",
    ],
)
def test_a_date_that_would_not_follow_refuses_the_change(cypher):
    with pytest.raises(Refused):
        with_periods_moved(cypher, NEXT_QUARTER)


def test_one_change_moves_the_whole_report(assistant, planned, plan, command):
    first = planned("List the tomes of 1997", plan("Book", "a", "a.published == '1997'"))
    follow_up = planned("only those over 20", plan("Book", "a", "a.published == '1997'", "a.price > 20"), after=[first])
    cypher = {"cypher": "MATCH (b:Book) WHERE b.published.year = 1997 RETURN sum(b.pages) AS pages"}
    for name, answer in {"all-books": first, "dear": follow_up, "pages": planned("Leaves in 1997?", cypher)}.items():
        assistant.keep(answer, name)
    assert command("rerun", "--set", "1997=1998", "-o", "review.html")[0] == 0
    books, dear, pages = Path("review.html").read_text(encoding="utf-8").split("<section")[1:]
    assert "<h2>All books</h2>" in books and "Salt Meridian" in books and "Salt Meridian" in dear
    assert "The pages are 500." in pages and "Tide/Ebb" not in books + dear
