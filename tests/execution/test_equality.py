from hypothesis import given
from hypothesis import strategies as st

from qa_agent.execution.equality import digest, holds_table, same_rows

CELLS = st.none() | st.integers(0, 3) | st.sampled_from(["a", "b", 0.5]) | st.lists(st.integers(0, 2), max_size=2)
TABLES = st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=5)


def test_a_digest_that_version_0_1_stored_still_matches():
    assert digest([["Zoë", 0.1 + 0.2, None], ["Ann", 2, ["b", "a"]]]) == "4cd271402e271538"


@given(TABLES, TABLES, st.randoms())
def test_the_digest_and_the_comparison_agree(rows, others, random):
    assert same_rows(rows, random.sample(rows, len(rows)))
    assert same_rows(rows, others) == (digest(rows) == digest(others))


@given(TABLES, st.permutations(range(3)), st.integers(1, 3))
def test_rows_hold_any_choice_of_their_own_columns(rows, order, width):
    assert holds_table(rows, [[row[at] for at in order[:width]] for row in reversed(rows)])


def test_the_same_columns_paired_otherwise_are_other_rows():
    assert not holds_table([["a", 1], ["b", 2]], [["a", 2], ["b", 1]])
