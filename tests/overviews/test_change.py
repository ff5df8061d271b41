"""Why a figure changed, on an invented clinic where one ward's scores fall in March."""

import pytest

from qa_agent.assistant import Assistant
from qa_agent.execution.shape import Shape
from qa_agent.execution.summary import main_figure

CLINIC = """
    UNWIND [['Aster', 'North'], ['Birch', 'North'], ['Cedar', 'South'], ['Dahlia', 'South']] AS ward
    CREATE (:Ward {name: ward[0], wing: ward[1]})
    WITH count(*) AS _ UNWIND range(0, 1199) AS i
    WITH i, 1 + i % 3 AS month, ['Aster', 'Birch', 'Cedar', 'Dahlia'][(i / 3) % 4] AS ward
    WHERE NOT (month = 2 AND ward = 'Birch' AND i % 5 > 0)
    CREATE (v:Visit {
        visitId: 'V' + i, day: date({year: 2024, month: month, day: 1 + i % 28}), fee: 10.0 + i % 7,
        kind: CASE WHEN i % 11 = 0 THEN 'urgent' ELSE 'routine' END, late: i % 13 = 0 OR (month = 3 AND ward = 'Aster'),
        score: CASE WHEN i % 17 > 0 THEN 3 + i % 5 / 2 - CASE WHEN month = 3 AND ward = 'Cedar' THEN 2 ELSE 0 END END})
    WITH v, ward, i WHERE i % 50 > 0 MATCH (w:Ward {name: ward}) CREATE (v)-[:IN_WARD]->(w)"""
# A few dear jobs among many cheap ones. April has only begun, so it is no fall.
JOBS = """
    UNWIND [[1, 10, 50], [2, 11, 50], [3, 3, 70], [4, 1, 2]] AS month
    UNWIND [['Installation', month[1], 2000.0], ['Repair', month[2], 100.0]] AS type UNWIND range(1, type[1]) AS i
    CREATE (:Job {jobType: type[0], cost: type[2], booked: date({year: 2024, month: month[0], day: 1 + i % 28})})"""

# Four tuners each do eight tunings a month, but for one who does none in November.
TUNINGS = """
    UNWIND ['Ash', 'Elm', 'Oak', 'Yew'] AS tuner UNWIND range(1, 12) AS month UNWIND range(1, 8) AS i
    WITH * WHERE NOT (tuner = 'Elm' AND month = 11)
    CREATE (:Tuning {tuner: tuner, done: date({year: 2023, month: month, day: 4 * i - 3 - i / 8}),
        takings: 90.0 + i * month % 23, rating: 1 + i % 3 + CASE WHEN month < 12 THEN 2 ELSE 0 END,
        volume: 5})"""


@pytest.fixture(scope="module")
def clinic(scratch_server, login, tmp_path_factory):
    scratch_server.write("MATCH (n) DETACH DELETE n")
    scratch_server.write(CLINIC)
    scratch_server.write(JOBS)
    scratch_server.write(TUNINGS)
    with Assistant(home=tmp_path_factory.mktemp("clinic"), no_bank=True, **login) as assistant:
        yield assistant


def figure(clinic, total, month, where="true"):
    query = f"MATCH (v:Visit) OPTIONAL MATCH (v)-->(w) WITH v, w WHERE v.day.month = {month} AND {where} RETURN {total}"
    return clinic.graph.read(query).rows[0][0]


def test_the_group_that_moved_comes_before_the_group_that_is_merely_large(clinic):
    answer = clinic.ask("Why did score drop in March?")
    dimension, group, before, after, _, share, contribution, _ = answer.rows[0]
    assert (dimension, group) == ("ward", "Cedar") and 'ward "Cedar" stands out' in answer.summary
    assert [before, after] == pytest.approx([figure(clinic, "avg(v.score)", m, "w.name = 'Cedar'") for m in (2, 3)])
    change = figure(clinic, "avg(v.score)", 3) - figure(clinic, "avg(v.score)", 2)
    assert share == pytest.approx(100 * contribution / change) and 80 < share < 120
    assert "not proofs of cause" in answer.message and answer.model_calls == 0
    assert "March 2024 is compared with February 2024." in answer.assumptions


@pytest.mark.parametrize(
    ("question", "total", "where", "months", "ward"),
    [
        ("Why did the number of visits fall from January to February 2024?", "count(v)", "true", (1, 2), "Birch"),
        ("why were total fees lower in Feb 2024 than in Jan 2024", "sum(v.fee)", "true", (1, 2), "Birch"),
        ("Why did routine visits go down in February?", "count(v)", "v.kind = 'routine'", (1, 2), "Birch"),
        (
            "What drove the rise in the share of late visits in March?",
            "avg(toInteger(v.late)) * 100",
            "true",
            (2, 3),
            "Aster",
        ),
        ("Why did the average score in South change in March?", "avg(v.score)", "w.wing = 'South'", (2, 3), "Cedar"),
    ],
)
def test_counts_totals_rates_and_conditions(clinic, question, total, where, months, ward):
    answer = clinic.ask(question)
    assert answer.answered, answer.message
    expected = [figure(clinic, total, month, f"{where} AND w.name = '{ward}'") for month in months]
    row = answer.rows[0]
    assert row[:2] == ["ward", ward], answer.rows
    assert row[2:4] == pytest.approx(expected)
    change = figure(clinic, total, months[1], where) - figure(clinic, total, months[0], where)
    assert row[5] == pytest.approx(100 * row[6] / change)


def test_a_defined_ratio_is_split_by_its_two_sides(clinic, tmp_path):
    path = tmp_path / "qa-agent.yaml"
    path.write_text("measures:\n  Visit.lateness: {formula: 'count(this if late else None) / count(this) * 100'}\n")
    with Assistant(clinic.settings, definitions=path) as defined:
        answer = defined.ask("Why did lateness rise in March?")
    expected = [figure(clinic, "avg(toInteger(v.late)) * 100", month, "w.name = 'Aster'") for month in (2, 3)]
    assert answer.answered, answer.message
    assert answer.rows[0][:2] == ["ward", "Aster"] and answer.rows[0][2:4] == pytest.approx(expected)


def test_noise_is_not_passed_off_as_a_cause(clinic):
    summary = clinic.ask("Why did the average fee change from January to March 2024?").summary
    assert summary.endswith("could be chance.") and "stands out" not in summary


def test_a_few_large_amounts_that_make_the_whole_change_are_named(clinic):
    answer = clinic.ask("Why did the total cost change from February to March 2024?")
    assert (
        'from 27,000 in February 2024 to 13,000 in March 2024, and job type "Installation" stands out, '
        "with 114% of the change (22,000 to 6,000)"
    ) in answer.summary
    assert "the other groups together went the other way" in answer.message


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Why did the number of Installation jobs drop in March?", 'Where the job type is "Installation", the number'),
        ("Why did the average score in South change in March?", 'Where the ward\'s wing is "South", the average'),
        ("Why did the share of late visits in Aster rise in March?", 'Where the ward is "Aster", the percentage'),
    ],
)
def test_the_summary_keeps_the_conditions(clinic, question, opening):
    assert clinic.ask(question).summary.startswith(opening)


@pytest.mark.parametrize(
    ("question", "moved"),
    [
        ("Why did the number of installations drop in March?", "jobs fell from 11 in February 2024 to 3 in March"),
        ("Why did installations drop?", "jobs fell from 11 in February 2024 to 3 in March"),
        ("Why did installations rise?", "jobs rose from 10 in January 2024 to 11 in February"),
        ("Why did the number of repairs go up?", "jobs rose from 50 in February 2024 to 70 in March"),
        ("Why did the number of Birch fall?", "visits fell from 100 in January 2024 to 16 in February"),
    ],
)
def test_a_value_may_name_what_is_counted(clinic, question, moved):
    answer = clinic.ask(question)
    assert moved in answer.summary, answer.message
    assert " are counted where " in answer.assumptions[0]


def test_with_no_period_the_largest_recent_move_is_taken(clinic):
    answer = clinic.ask("Why did score drop?")
    assert answer.rows == clinic.ask("Why did score drop in March?").rows
    assert answer.assumptions[-1] == (
        "No period was given, so the largest fall from one month to the next since January 2024 is taken: "
        "February 2024 to March 2024."
    )


def test_a_steady_group_that_stops_is_not_put_down_to_chance(clinic):
    answer = clinic.ask("Why did total takings drop in November 2023?")
    assert 'tuner "Elm" stands out' in answer.summary
    assert answer.columns[main_figure(answer, Shape.of(answer))] == "contribution"


@pytest.mark.parametrize(("figure", "month"), [("average rating", "Dec"), ("ratings", "Dec"), ("volume", "Nov")])
def test_a_figure_may_be_named_by_a_general_word(clinic, figure, month):
    answer = clinic.ask(f"Why did the {figure} drop in {month} 2023?")
    assert f"{figure.split()[-1].removesuffix('s')} fell from" in answer.summary, answer.message


def test_a_false_premise_is_corrected(clinic):
    assert clinic.ask("Why did score rise in March?").notes[0] == "In fact it fell."


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("Why did Birch drop in March?", "no figure"),
        ("Why did score drop in March 2019?", "run from 2024-01-01"),
        ("Why did score drop from 2024 to March 2024?", "overlap"),
        ("Why did score not drop in March?", '"not"'),
        ("Why did visits per ward drop in March?", '"per"'),
        ("Why did score drop for teenagers in March?", '"teenagers"'),
        ("Why did score and fee drop in March?", "more than one figure"),
    ],
)
def test_what_cannot_be_placed_is_declined(clinic, question, cause):
    answer = clinic.ask(question)
    assert answer.status == "declined" and cause in answer.message
