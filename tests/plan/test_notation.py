import warnings
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_agent.plan import Mention, Plan, PlanError, Stage, Step
from qa_agent.plan.notation import read_stages, write_stages
from qa_agent.plan.parser import parse
from qa_agent.vocabulary.validation import normalize
from tests.compiler.random_plans import MENTIONS, Maker


def random_plan(seed):
    mentions = {
        f"M{number}": Mention(value, label, ((name, (value,)),))
        for number, (label, name, value) in enumerate(MENTIONS, 1)
    }
    return Maker(Random(seed), mentions).plan()


@given(st.integers(0, 2**32))
def test_a_plan_reads_back_from_its_notation(seed):
    written = write_stages(random_plan(seed).stages)
    assert write_stages(read_stages(written.splitlines())) == written


@given(st.integers(0, 2**32))
def test_a_plan_reads_back_from_its_stored_form(seed):
    plan = random_plan(seed)
    assert Plan.from_dict(normalize("plan", plan.to_dict())) == plan


def test_every_part_of_the_notation():
    lines = [
        "a:Odd label b:a>SOLD TO|X>`A|B`*0..3?@self z:b*!T*Shop*4 || a.x == 'p || q; r' || who = b; n = count(a) "
        "|| -n; who top 2 per who",
        "then c:who~KNOWS~Shop* ||  || c",
    ]
    steps = (
        Step("a", "", "Odd label"),
        Step("b", "a", "Odd label>SOLD TO|X>`A|B`", 3, ("optional", "self", "inclusive")),
        Step("z", "b", "`A|B`*!T*Shop", 4),
    )
    assert read_stages(lines) == (
        Stage(steps, ("a.x == 'p || q; r'",), ("who = b", "n = count(a)"), ("-n", "who"), 2, ("who",)),
        Stage((Step("c", "who", "`A|B`~KNOWS~Shop", 0),), show=("c",)),
    )


@given(st.text() | st.lists(st.sampled_from([*"ab:<>~*|?@`'\"; 0.", "||", " top ", " per ", "self"])).map("".join))
def test_any_line_is_read_or_refused(line):
    try:
        assert len(read_stages([line])) == 1
    except PlanError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize(("text", "value"), [(r"'a\d\n'", "a\\d\n"), (r"'\777'", r"\777"), ("1if x else 2", None)])
def test_what_python_would_warn_of_is_read_in_silence(text, value):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tree = parse(text)
    assert getattr(tree, "value", None) == value and not caught
