"""Answers as one page that fetches nothing, runs no script, and prints well."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from html import escape
from importlib.util import find_spec
from pathlib import Path
from string import Template

from qa_agent.assistant import Assistant
from qa_agent.desk.cells import overview_sections, table_text
from qa_agent.desk.charts import Chart, chart_if_possible, suits_a_network
from qa_agent.desk.subgraph import answer_picture
from qa_agent.desk.svg import markup, svg
from qa_agent.desk.titles import asked, report_title, section_titles, title_of
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.execution.shape import ChartKind, Shape, chart_request
from qa_agent.text import printable

MOST_ROWS = 50
MOST_COLUMNS = 8
MOST_NODES = 20
FEWEST_FOR_CONTENTS = 4
FEWEST_FOR_COLUMNS = 12  # rows
LONGEST_IN_COLUMNS = 40  # characters


def report(answers: Sequence[Answer], assistant: Assistant | None = None) -> str:
    """With an `assistant`, an answer of things and links shows its network."""
    graph = next((answer.graph for answer in answers if answer.graph), "")
    source = f" from the graph “{graph}”" if graph else ""
    titles = section_titles(answers)
    links = "".join(f'<li><a href="#q{number}">{markup(title)}</a></li>' for number, title in enumerate(titles, 1))
    sections = [
        "\n".join([f'<section id="q{number}">', *_section(answer, title, assistant), "</section>"])
        for number, (answer, title) in enumerate(zip(answers, titles, strict=True), 1)
    ]
    return Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8")).substitute(
        title=markup(report_title(answers)),
        made=markup(f"Made{source} on {datetime.now().astimezone():%Y-%m-%d at %H:%M %Z}."),
        contents=f"<nav><ol>{links}</ol></nav>" if len(answers) >= FEWEST_FOR_CONTENTS else "",
        sections="\n".join(sections),
    )


def notebook_html(answer: Answer) -> str:
    """The answer's section, in the notebook's own styles. Without the `charts` extra it has no chart."""
    parts = _section(answer, title_of(answer), with_chart=find_spec("matplotlib") is not None, is_folded=False)
    # These classes keep Jupyter from reading the text between two dollar signs as a formula.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])


def _section(
    answer: Answer, title: str, assistant: Assistant | None = None, with_chart: bool = True, is_folded: bool = True
) -> Iterator[str]:
    yield f"<h2>{markup(title)}</h2>"
    if answer.turn.is_follow_up and answer.answered:
        # Its own words do not say what it is about.
        yield _paragraph(f"“{asked(answer)}” was read as: {answer.reading}", "faint")
    elif asked(answer) not in title:
        yield _paragraph(answer.question, "faint")
    if not answer.answered:
        yield _paragraph(f"Not answered: {answer.message}", "warning")
        yield from (_paragraph(f"{number}. {choice}", "note") for number, choice in enumerate(answer.choices, 1))
        return
    yield _paragraph(answer.summary, "summary")
    chart = chart_if_possible(answer) if with_chart else None
    if chart:
        yield _figure(chart)
    elif assistant and suits_a_network(answer):
        yield from _network(answer, assistant)
    is_all_in_the_chart = chart and chart.kind == ChartKind.NUMBER and len(answer.columns) == 1
    if sections := overview_sections(answer):
        yield from _overview(sections)
    elif answer.rows and not is_all_in_the_chart:
        yield from _table(answer)
    yield from (_paragraph(note, "warning" if note == answer.cut_note else "note") for note in answer.notes)
    assumed = [_paragraph(f"Assumed: {assumption}", "note") for assumption in answer.assumptions]
    if not answer.turn.is_follow_up:
        yield from assumed
    yield f"<details{'' if is_folded else ' open'}><summary>How it was worked out</summary>"
    yield _paragraph(f"Reading: {answer.reading}", "note")
    if answer.turn.is_follow_up:
        yield from assumed  # They tell how it differs from a question that the reader may not have seen.
    yield from (_paragraph(f"Definition: {name} = {formula}", "note") for name, formula in answer.definitions.items())
    if answer.cypher:
        yield f"<pre>{escape(printable(answer.statement))}</pre>"
    yield "</details>"


def _figure(chart: Chart) -> str:
    if chart.kind == ChartKind.NUMBER:
        numbers = (
            f"<p><strong>{markup(text)}</strong> {markup(name)}</p>"
            for text, name in zip(chart.x, chart.names, strict=True)
        )
        return f'<div class="numbers">{"".join(numbers)}</div>'
    from qa_agent.desk.plotting import draw_chart

    drawing = draw_chart(chart, "svg").decode()
    return f"<figure>{drawing[drawing.index('<svg') :]}</figure>"


def _network(answer: Answer, assistant: Assistant) -> Iterator[str]:
    """One that is too large to read on a printed page is drawn only if it was asked for."""
    try:
        picture = answer_picture(assistant, [answer])
    except Refused:
        return
    if len(picture.nodes) <= MOST_NODES or chart_request(answer.question).kind == ChartKind.NETWORK:
        # A report is handed on, so it holds no properties that its reader cannot see.
        nodes = {node_id: node._replace(details={}) for node_id, node in picture.nodes.items()}
        yield f"<figure>{svg(replace(picture, nodes=nodes), captioned=False)}</figure>"
        yield from (_paragraph(text, "note") for text in (picture.cut, picture.key) if text)


def _overview(sections: dict[str, list[tuple[str, str]]]) -> Iterator[str]:
    for heading, items in sections.items():
        yield f"<h3>{markup(heading)}</h3><dl>"
        yield from (f"<dt>{markup(item)}</dt><dd>{markup(detail)}</dd>" for item, detail in items)
        yield "</dl>"


def _table(answer: Answer) -> Iterator[str]:
    figures = Shape.of(answer).figures
    rows = [[table_text(cell, at in figures) for at, cell in enumerate(row)] for row in answer.rows[:MOST_ROWS]]

    def line(tag: str, texts: list[str], places: list[int]) -> str:
        styles = dict.fromkeys(figures, ' class="number"')
        cells = (f"<{tag}{styles.get(at, '')}>{markup(texts[at])}</{tag}>" for at in places)
        return f"<tr>{''.join(cells)}</tr>"

    # A long list of short names would run down a page or two, and leave most of each blank.
    is_a_list = len(answer.columns) == 1 and len(rows) >= FEWEST_FOR_COLUMNS
    style = "rows list" if is_a_list and all(len(text) <= LONGEST_IN_COLUMNS for [text] in rows) else "rows"
    for places in _page_widths(len(answer.columns)):
        yield f'<div class="{style}"><table><thead>{line("th", answer.titles, places)}</thead><tbody>'
        yield from (line("td", row, places) for row in rows)
        yield "</tbody></table></div>"
    if len(answer.rows) > MOST_ROWS:
        yield _paragraph(
            f"The table has the first {MOST_ROWS} of {answer.size} rows. A workbook holds more.", "warning"
        )


def _page_widths(count: int) -> list[list[int]]:
    """The columns in runs that fit across a page. Each run starts with the first column, which names the rows."""
    step = MOST_COLUMNS - 1
    return [[0, *range(start, min(start + step, count))] for start in range(1, max(count, 2), step)]


def _paragraph(text: str, style: str) -> str:
    return f'<p class="{style}">{markup(text)}</p>'
