"""Charts and the report, from rows that need no server."""

import io
import re
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa_agent.desk.charts import chart_if_possible, choose_chart
from qa_agent.desk.export import export
from qa_agent.desk.plotting import draw_chart
from qa_agent.desk.report import report
from qa_agent.desk.titles import report_title, section_titles, title_of
from qa_agent.desk.workbook import workbook
from qa_agent.errors import Refused, UsageError
from qa_agent.execution import Answer, Status
from qa_agent.execution.answer import Turn
from qa_agent.execution.shape import ChartKind, chart_request

LIVELY = "<img src=x onerror=alert(1)> $\\frac$ ]]> Sheet1!A1"


def answer(columns, rows, question="Well?", **fields):
    return Answer(question, Status.ANSWERED, columns=columns, rows=rows, **fields)


SALES = answer(["city", "sales"], [["Leeds", 9], ["Truro", 4]])
MONTHS = answer(["year", "month", "sales"], [[2024, 2, 7], [2023, 11, 5], [2023, 12, 6]])
EACH_KIND = {
    ChartKind.NUMBER: answer(["sales"], [[1200]]),
    ChartKind.BARS: SALES,
    ChartKind.LINE: MONTHS,
    ChartKind.HISTOGRAM: answer(["fee"], [[fee] for fee in range(40)]),
    ChartKind.SCATTER: answer(["fee", "score"], [[1.5, 2], [2.5, 1], [4.0, 3]]),
    ChartKind.MAP: answer(["name", "place"], [["Leeds", {"latitude": 53.8, "longitude": -1.5}], ["Truro", None]]),
}


@pytest.mark.parametrize("kind", EACH_KIND)
def test_the_kind_follows_the_shape_and_is_drawn(kind, tmp_path):
    assert choose_chart(EACH_KIND[kind]).kind == kind
    assert export([EACH_KIND[kind]], tmp_path / "chart.png").startswith(f"Drew {kind}")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("rows", "periods"),
    [
        ([[2022, 1], [2020, 2]], ["2020", "2021", "2022"]),
        ([["2024-Q2", 1], ["2023-Q4", 2]], ["2023-Q4", "2024-Q1", "2024-Q2"]),
        ([["2024-03-01", 1], ["2024-01-01", 2]], ["2024-01", "2024-02", "2024-03"]),
        ([["2024-03-18", 1], ["2024-03-04", 2]], ["2024-03-04", "2024-03-11", "2024-03-18"]),
    ],
)
def test_periods_are_in_order_with_their_gaps(rows, periods):
    chart = choose_chart(answer(["year", "sales"], rows))
    assert (chart.x, chart.series) == (periods, {"sales": [2, None, 1]})


def test_each_group_gets_a_line():
    rows = [["A", 2020, 1], ["A", 2021, 2], ["B", 2021, 5]]
    assert choose_chart(answer(["city", "year", "sales"], rows)).series == {"B": [None, 5], "A": [1, 2]}


def test_a_histogram_counts_every_value_once():
    chart = choose_chart(EACH_KIND[ChartKind.HISTOGRAM])
    assert (chart.x, chart.series) == ([0, 10, 20, 30, 40], {"Rows": [10, 10, 10, 10]})


def test_a_cut_is_stated_on_the_chart():
    chart = choose_chart(answer(["city", "sales"], [[f"c{n}", n * 7 % 40] for n in range(40)], truncated=True))
    assert chart.series["sales"][0] == 39 and len(chart.x) == 30
    assert "cut at 40 rows. Only the highest 30 of 40" in draw_chart(chart, "svg").decode()


@pytest.mark.parametrize(
    ("text", "question", "kind"),
    [
        ("Sales by city, as a line", "Sales by city", ChartKind.LINE),
        ("Sales by year as a bar chart?", "Sales by year", ChartKind.BARS),
        ("Sales by year (as bars)", "Sales by year", ChartKind.BARS),
        ("show it as a scatter plot", "", ChartKind.SCATTER),
        ("Sales as a chart", "Sales", None),
        ("Which venues are listed as a bar?", "Which venues are listed as a bar?", None),
        ("Who is credited as a line producer?", "Who is credited as a line producer?", None),
    ],
)
def test_a_question_may_end_by_naming_the_kind(text, question, kind):
    assert (chart_request(text).question, chart_request(text).kind) == (question, kind)


def test_the_user_overrules_the_kind_if_the_rows_allow():
    assert choose_chart(answer(MONTHS.columns, MONTHS.rows, "Sales as bars")).kind == ChartKind.BARS
    with pytest.raises(Refused, match="two columns of numbers"):
        choose_chart(answer(SALES.columns, SALES.rows, "Sales as a scatter plot"))


def test_a_picture_holds_one_chart_of_figures(tmp_path):
    with pytest.raises(UsageError, match="one chart"):
        export([SALES, MONTHS], tmp_path / "chart.svg")
    with pytest.raises(Refused, match="no figures"):
        export([answer(["name"], [["A"], ["B"]])], tmp_path / "chart.svg")


def test_a_workbooks_chart_reads_the_cells_that_hold_its_figures():
    data = workbook([SALES, MONTHS])
    book, parts = openpyxl.load_workbook(io.BytesIO(data)), zipfile.ZipFile(io.BytesIO(data))
    for number, expected in enumerate([[9, 4], [5, 6, None, 7]], 1):
        xml = parts.read(f"xl/charts/chart{number}.xml").decode()
        sheet, cells = re.search(r"<c:val>.*?<c:f>'?(.*?)'?!(.*?)</c:f>", xml).groups()
        assert [cell.value for [cell] in book[sheet][cells.replace("$", "")]] == expected


@pytest.mark.parametrize(
    ("question", "fields", "title"),
    [
        ("Sales by city, as bars", {}, "Sales by city"),
        ("only in 2025", {"cypher": "RETURN 1", "turn": Turn(is_follow_up=True)}, "Fee by city"),
        ("Ann's", {"cypher": "RETURN 1", "turn": Turn(is_follow_up=True, scope="for Ann")}, "Fee by city, for Ann"),
        ("who?", {"cypher": "RETURN 1", "turn": Turn(is_follow_up=True, follows=("Top 5",))}, "Top 5 › who?"),
        ("Tell me about the second one", {"turn": Turn(is_follow_up=True)}, "Tell me about the second one"),
        ("only in 2025", {"turn": Turn(is_follow_up=True, kept_as="last-year")}, "Last year"),
        ("RETURN 1", {"cypher": "RETURN 1"}, "Fee by city"),
    ],
)
def test_a_section_has_a_real_title(question, fields, title):
    answer = Answer(question, Status.ANSWERED, columns=["city", "fee"], rows=[["A", 1], ["B", 2]], **fields)
    assert title_of(answer) == title


def test_a_report_splits_a_wide_table_and_folds_what_a_follow_up_changed():
    columns, turn = [f"c{number}" for number in range(10)], Turn(is_follow_up=True)
    answer = Answer("And?", Status.ANSWERED, columns=columns, rows=[columns] * 2, assumptions=["It adds."], turn=turn)
    shown, _, folded = report([answer]).partition("<details>")
    heads = [re.findall("<th>(.*?)</th>", head) for head in re.findall("<thead>.*?</thead>", shown)]
    assert heads == [columns[:8], ["c0", "c8", "c9"]]
    assert "It adds." in folded and "It adds." not in shown


def test_no_two_sections_share_a_title_and_the_report_is_named_for_its_things():
    def answer(question, cypher, **turn):
        return Answer(question, Status.ANSWERED, columns=["fee"], rows=[[1]], cypher=cypher, turn=Turn(**turn))

    answers = [
        answer("only Leeds", "A", is_follow_up=True, subjects=("city", "job")),
        answer("and York?", "B", is_follow_up=True, subjects=("job",)),
        answer("C", "C"),
        answer("D", "D"),
    ]
    assert section_titles(answers) == ["Fee: only Leeds", "Fee: and York?", "Fee", "Fee 2"]
    assert (report_title(answers), report_title(answers[2:])) == ("Report on jobs and cities", "Report")


def test_the_report_has_each_part_and_keeps_text_as_text():
    lively = answer(
        [LIVELY, "sales"], [[LIVELY, 1], ["B", 2]], LIVELY, summary=LIVELY, notes=[LIVELY], cypher="RETURN '<b>'"
    )
    page = report([lively, Answer("Why?", Status.DECLINED, "No such word.")])
    assert all(part in page for part in ("<svg", "<table>", "<details>", "&lt;b&gt;", "Not answered: No such word."))
    assert not re.search(r"<img|<script|<b>|src=\"|href=\"[^#]", page)
    ElementTree.fromstring(re.search("<svg.*</svg>", page, re.DOTALL)[0])


NUMBERS = st.none() | st.integers(-5, 3000) | st.floats(-1e12, 1e12)
COLUMNS = st.sampled_from([NUMBERS, st.integers(1, 4), st.none() | st.dates().map(str), st.text(max_size=2)])


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.sampled_from(["year", "month", "name", "lat", "lon"]), COLUMNS), min_size=1, max_size=3),
    st.data(),
)
def test_any_rows_give_a_whole_chart_or_none(columns, data):
    rows = data.draw(st.lists(st.tuples(*(cells for _, cells in columns)).map(list), max_size=4))
    ending = data.draw(st.sampled_from(["", *(f" as {kind}" for kind in ("a line", "bars", "a histogram", "a map"))]))
    chart = chart_if_possible(answer([name for name, _ in columns], rows, f"Well{ending}"))
    if chart:
        edges = 1 if chart.kind == ChartKind.HISTOGRAM else 0
        assert chart.x and all(len(values) + edges == len(chart.x) for values in chart.series.values())
