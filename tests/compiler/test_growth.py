"""The Cypher that keeps a query's work in step with its rows. benchmarks/ has the times."""

from itertools import accumulate
from random import Random

import pytest

from qa_agent.compiler import compile_plan
from qa_agent.plan import Plan, check
from qa_agent.plan.functions import FUNCTIONS
from qa_agent.plan.notation import read_stages

CAST = "f:Film p:f<ACTED_IN<Person"


def compiled(world, *lines):
    return compile_plan(check(Plan(read_stages(lines)), world.catalog)).cypher


@pytest.mark.parametrize(
    "lines",
    [
        [f"{CAST} q:Person || q.born == p.born || p; count(q) ||"],
        [f"{CAST} q:Person? || q.born == p.born || p; count(q) ||"],
        [f"{CAST} q:Person || q.born == p.born + 10; not has(q) || p ||"],
        ["p:Person q:Person || q.born > 1900 || p; count(q, where=q.born == p.born) ||"],
        ["p:Person || || eldest = min(p.born); p.city ||", "then q:Person || q.born == eldest || q ||"],
    ],
    ids=["after a hop", "optional", "has", "in an aggregate's condition", "in a later stage"],
)
def test_a_label_that_is_joined_by_a_value_is_read_once(world, lines):
    cypher = compiled(world, *lines)
    assert "CALL () {\n  MATCH (q:Person)" in cypher and "UNWIND candidates AS q" in cypher


@pytest.mark.parametrize(
    "line",
    [
        "e:Event || e.worded >= '2020'; e.worded <= '2021' || year(e.worded); count(e) ||",
        "e:Event || || count(e, where=e.worded == '2020'); count(e, where=e.worded == '2021') ||",
        "e:Event || e.worded == '2020' || e ||",
    ],
)
def test_a_date_is_read_from_its_text_once(world, line):
    assert compiled(world, line).count("date({") == 1


@pytest.mark.parametrize("size", [1, 7, 8, 9, 16, 17, 65, 300])
def test_windows_hold_across_their_blocks(world, size):
    def window(name, values):
        cypher = f"WITH $given AS values RETURN {FUNCTIONS[name].cypher.format('values')}"
        return world.graph.read(cypher, {"given": values}).rows[0][0]

    def highest(a, b):
        return max((value for value in (a, b) if value is not None), default=None)

    random = Random(size)
    values = [random.choice([None, random.randrange(-50, at + 1)]) for at in range(size)]
    assert window("running", values) == list(accumulate(value or 0 for value in values))
    assert window("peak", values) == list(accumulate(values, highest))
    tests = [random.choice([True, True, True, False, None]) for _ in values]
    assert window("streak", tests) == list(accumulate(tests, lambda run, test: run + 1 if test else 0, initial=0))[1:]
    ranked = sorted((value for value in values if value is not None), reverse=True)
    assert window("rank", [*ranked, None]) == [*(ranked.index(value) + 1 for value in ranked), None]
