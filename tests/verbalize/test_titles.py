import pytest

from qa_agent.catalog import Catalog, Edge, ElementType, Property
from qa_agent.compiler import compile_plan
from qa_agent.plan import Plan, check
from qa_agent.plan.notation import read_stages
from qa_agent.verbalize import column_titles, scope, verbalize
from qa_agent.vocabulary.model import applied


def owner(name, *properties, **fields):
    return {name: ElementType(name, 9, {prop.name: prop for prop in properties}, **fields)}


NAME = Property("name", "text", present=9, distinct=9)
CATALOG = applied(
    Catalog(
        owner("Agent", NAME, naming=("name",), show=("name",)) | owner("Invoice", Property("total", "float", unit="$")),
        owner("WORKED_ON", Property("spent", "integer"), is_type=True),
        (Edge("Agent", "WORKED_ON", "Invoice", 9, ("Agent",), ("Invoice",)),),
    ),
    {
        "links": {"Agent>WORKED_ON>Invoice": {"nouns": ["session"]}},
        "properties": {"WORKED_ON.spent": {"units": {"hour": 60, "minute": 1}}},
    },
)


def checked(show):
    return check(Plan(read_stages([f"a:Agent i:a>WORKED_ON>Invoice ||  || {show} ||"])), CATALOG)


def test_titles_carry_their_units():
    plan = checked("a; avg(i_.spent); share(count(i_)); max(i.total)")
    assert column_titles(plan, compile_plan(plan).sources) == [
        "Agent",
        "Average spent (minutes)",
        "Number of sessions",
        "Share (%)",
        "Highest total ($)",
    ]


def test_a_scope_has_the_conditions_and_the_top():
    stage = "a:Agent i:a>WORKED_ON>Invoice || i.total > 5 || a; count(i) || -count(i) top 3"
    assert scope(check(Plan(read_stages([stage])), CATALOG)) == "where the invoice's total is over 5, the 3 highest"
    assert scope(checked("a")) == ""


def test_a_count_says_that_it_is_one_whatever_it_is_called():
    plan = checked("a; bills = count(i); large = count(i, where=i.total > 9); session_count = count(i_)")
    titles = column_titles(plan, compile_plan(plan).sources)
    assert titles == ["Agent", "Number of bills", "Number of invoices (large)", "Session count"]


def test_a_title_has_no_letter_of_the_reading():
    line = "a:Agent i:a>WORKED_ON>Invoice b:i<WORKED_ON<Agent@self || || a; count(b) ||"
    plan = check(Plan(read_stages([line])), CATALOG)
    assert "agents B" in verbalize(plan)
    assert column_titles(plan, compile_plan(plan).sources) == ["Agent", "Number of agents"]


def test_a_unit_that_the_title_holds_is_not_repeated():
    plan = checked("minutes_spent = sum(i_.spent)")
    assert column_titles(plan, compile_plan(plan).sources) == ["Minutes spent"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (
            "i:Invoice || i.total > 9 or i.total < 2; i.total != 1 || i ||",
            "(either the total is over 9 or the total is under 2) and",
        ),
        ("i:Invoice || || size = 'big' if i.total > 9 else 'small'; count(i) || size", 'For each "size" ("big" if'),
        ("a:Agent i:a>WORKED_ON>Invoice || || i; i.total; count(a) ||", "For each invoice (with total), count"),
        ("i:Invoice || || percentile(i.total, 91) ||", "the 91st percentile"),
    ],
)
def test_a_reading_can_be_read_only_one_way(line, said):
    assert said in verbalize(check(Plan(read_stages([line])), CATALOG))


def test_a_mass_noun_is_given_a_unit():
    catalog = Catalog(owner("Staff", NAME), {}, ())
    assert verbalize(check(Plan(read_stages(["s:Staff || || count(s) ||"])), catalog)) == "Count the staff members."


def test_a_reading_uses_the_vocabulary_and_repeats_no_word():
    assert verbalize(checked("a; sum(i.total); count(i_)")) == (
        "1. Find where an agent worked on an invoice. "
        "2. For each agent, show the sum of the total and the number of sessions."
    )
