"""Seeded property-based tests of the check and the compiler. QA_TEST_EXAMPLES multiplies the number of examples."""

import os
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
from hypothesis import HealthCheck, assume, example, given, note, settings
from hypothesis import strategies as st

from qa_agent.catalog import Catalog, Edge, ElementType, Hop, Property
from qa_agent.catalog.hops import spell
from qa_agent.compiler import compile_plan, shortlist
from qa_agent.cypher.text import inline, tokens
from qa_agent.plan import Mention, Plan, PlanError, Stage, Step, check
from qa_agent.plan.expressions import Formula, PropertyValue
from qa_agent.plan.grouping import identity_of
from qa_agent.plan.parser import attribute
from qa_agent.text import words_of
from qa_agent.verbalize import column_titles, scope, verbalize
from tests.compiler.interpreter import Data, Thing, interpret
from tests.compiler.random_plans import MENTIONS, Maker, WildMaker
from tests.plan_world import rounded

seeds = st.integers(0, 2**32)


def examples(number):
    scale = int(os.environ.get("QA_TEST_EXAMPLES", "1"))
    return settings(max_examples=number * scale, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def mentions(world):
    return {f"M{number}": world.mention(*stored) for number, stored in enumerate(MENTIONS, 1)}


@pytest.fixture(scope="module")
def data(world):
    return Data(world.graph)


def passing(plan, catalog):
    with suppress(PlanError):
        return check(plan, catalog)
    return None


def wild_plan(seed, catalog, mentions):
    maker = WildMaker(Random(seed), mentions, catalog)
    plan = maker.plan()
    for _ in range(12):
        changed = maker.changed(plan)
        plan = changed if passing(changed, catalog) else plan
    return passing(plan, catalog)


def shown(row, sources):
    cells = (row[column].get(name) if isinstance(row[column], Thing) else row[column] for column, name in sources)
    return list(cells)


def in_any_order(rows):
    return sorted(rounded(rows), key=repr)


def agrees_with_its_meaning(checked, world, data, seek):
    query = compile_plan(checked, seek)
    rows = world.rows(query.cypher, query.parameters)
    expected = [shown(row, query.sources) for row in interpret(checked.plan, data)]
    assert in_any_order(rows) == in_any_order(expected), f"{checked.plan.stages}\n{query.cypher}"


@examples(40)
@given(seeds, st.booleans())
def test_random_plans_give_the_rows_that_they_mean(world, data, mentions, seed, seek):
    checked = passing(Maker(Random(seed), mentions).plan(), world.catalog)
    assume(checked)
    agrees_with_its_meaning(checked, world, data, seek)


@examples(15)
@given(seeds)
def test_any_plan_that_passes_runs_and_gives_the_same_rows_written_out(world, mentions, seed):
    checked = wild_plan(seed, world.catalog, mentions)
    assume(checked and all(stage.order or not stage.top for stage in checked.stages))
    query = compile_plan(checked)
    note(query.cypher)
    rows = world.rows(query.cypher, query.parameters)
    assert in_any_order(rows) == in_any_order(world.rows(inline(query.cypher, query.parameters)))


@examples(150)
@given(seeds)
def test_any_plan_that_passes_has_a_reading_that_names_its_properties(world, mentions, seed):
    checked = wild_plan(seed, world.catalog, mentions)
    assume(checked)
    said = verbalize(checked)
    assert not scope(checked).endswith(".")
    formulas = [part for part in checked.expressions() if isinstance(part, Formula)]
    inside = {part for formula in formulas for part in formula.body.walk()}
    for part in (part for part in checked.expressions() if part not in inside):
        if isinstance(part, Formula):
            assert words_of(part.definition.name) in said
        if isinstance(part, PropertyValue) and identity_of(part) == part:
            assert words_of(part.stored.name) in said
    query = compile_plan(checked)
    assert len(set(column_titles(checked, query.sources))) == len(query.sources)
    assert Plan.from_dict(checked.plan.to_dict()).stages == checked.plan.stages
    assert compile_plan(checked) == compile_plan(checked)


PIECES = (
    "f f_ p .year .title .tags ['price'] M1 ( ) [ ] , ' \" 1 1e999 -0.0 10**9 1j b'x' f'{p}' ... == < in not is None "
)
PIECES += "and or if else lambda : := * / % count( has( round( days( \\ \n \0 \ud800 # = { } await yield"
expressions = st.text() | st.lists(st.sampled_from([*PIECES.split(" "), " "]), max_size=12).map("".join)


@examples(600)
@given(expressions, st.sampled_from(["where", "show", "order", "per"]))
@example("(" * 900 + "1" + ")" * 900, "show")
@example("-" * 1900 + "1", "show")
@example("9" * 1999, "show")
@example("(" * 30 + "f.colour" + " in [True, True, True, False, False])" * 30, "where")
def test_any_text_is_read_or_refused(world, mentions, text, field):
    stage = Stage((Step("p", "", "Person"), Step("f", "p", "Person>ACTED_IN>Film")), show=("f",))
    if checked := passing(Plan((replace(stage, **{field: (text,)}),), mentions), world.catalog):
        assert verbalize(checked).endswith(".") and not scope(checked).endswith(".")
        assert compile_plan(checked).cypher


hostile = st.lists(
    st.sampled_from([*"`'\"\\$@{}<>~*|.: \n\té", "\\u0060", "//", "/*", "RETURN", "x"]), min_size=1, max_size=6
)


def one_of_each(label, kind, name, value):
    """A catalog, and a Plan that uses each name and the value in every position that takes one."""
    properties = {name: Property(name, "text", blanks=(value + "?",), present=1, distinct=1)}
    catalog = Catalog(
        {label: ElementType(label, 1, properties, naming=(name,), show=(name,))},
        {kind: ElementType(kind, 1, properties, is_type=True)},
        (Edge(label, kind, label, 1, (label,), (label,)),),
    )
    steps = (
        Step("a", "", spell(label)),
        Step("b", "a", str(Hop(label, ">", (kind,), label))),
    )
    stage = Stage(steps, ("a == M1", f"contains({attribute('b_', name)}, {value!r})"), (attribute("b", name),))
    return compile_plan(check(Plan((stage,), {"M1": Mention(value, label, ((name, (value,)),))}), catalog))


@examples(8)
@given(*[hostile.map("".join)] * 4)
def test_names_and_values_stay_text(world, label, kind, name, value):
    query = one_of_each(label, kind, name, value)
    create = (
        "CREATE (a:$($label))-[r:$($kind)]->(b:$($label)) SET a[$name] = $value, r[$name] = $value, b[$name] = $value"
    )
    with world.graph.transaction() as transaction:
        transaction.run(create, {"label": label, "kind": kind, "name": name, "value": value})
        found = [
            transaction.run(*statement).rows
            for statement in ((query.cypher, query.parameters), (inline(query.cypher, query.parameters),))
        ]
        transaction.rollback()
    assert found == [[[value]], [[value]]]


@examples(200)
@given(*[hostile.map("".join)] * 4)
def test_names_and_values_never_change_the_statement(label, kind, name, value):
    def shape(query):
        return [
            token.text if token.kind == "symbol" else "" for token in tokens(inline(query.cypher, query.parameters))
        ]

    assert shape(one_of_each(label, kind, name, value)) == shape(one_of_each("L", "T", "n", "v"))


@pytest.mark.parametrize(("order", "spare"), [(("-x",), 1), (("x",), 9), (("x", "-y"), 1), (("-y", "x"), 1)])
def test_the_shortlist_of_a_large_label_loses_no_tie(world, data, monkeypatch, order, spare):
    monkeypatch.setattr(shortlist, "LARGE_LABEL", 1)
    monkeypatch.setattr(shortlist, "SPARE", spare)
    show = "f = f", "x = 1 if f.year > 1990 else 2", "y = f.price"
    stage = Stage((Step("f", "", "Film"),), ("f.budget < 100",), show, order, 1)
    checked = check(Plan((stage,)), world.catalog)
    assert "UNION" in compile_plan(checked).cypher
    agrees_with_its_meaning(checked, world, data, seek=False)
