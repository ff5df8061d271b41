"""Answers as one page that fetches nothing, runs no script, and prints well."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from html import escape
from importlib.util import find_spec
from pathlib import Path
from string import Template

from qa_agent.desk.cells import table_text
from qa_agent.desk.charts import Chart, chart_if_possible
from qa_agent.desk.svg import markup
from qa_agent.execution import Answer
from qa_agent.execution.shape import ChartKind, Shape
from qa_agent.text import printable

MOST_ROWS = 50
FEWEST_FOR_CONTENTS = 4


def report(answers: Sequence[Answer]) -> str:
    graph = next((answer.graph for answer in answers if answer.graph), "the graph")
    links = "".join(
        f'<li><a href="#q{number}">{markup(answer.heading)}</a></li>' for number, answer in enumerate(answers, 1)
    )
    sections = [
        "\n".join([f'<section id="q{number}">', *_section(answer), "</section>"])
        for number, answer in enumerate(answers, 1)
    ]
    return Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8")).substitute(
        title=markup(f"Report on {graph}"),
        made=markup(f"Made on {datetime.now().astimezone():%Y-%m-%d at %H:%M %Z}."),
        contents=f"<nav><ol>{links}</ol></nav>" if len(answers) >= FEWEST_FOR_CONTENTS else "",
        sections="\n".join(sections),
    )


def notebook_html(answer: Answer) -> str:
    """The answer's section, in the notebook's own styles. Without the `charts` extra it has no chart."""
    parts = _section(answer, with_chart=find_spec("matplotlib") is not None, is_folded=False)
    # These classes keep Jupyter from reading the text between two dollar signs as a formula.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>"])


def _section(answer: Answer, with_chart: bool = True, is_folded: bool = True) -> Iterator[str]:
    yield f"<h2>{markup(answer.heading)}</h2>"
    if answer.heading != answer.question:
        yield _paragraph(answer.question, "faint")
    if answer.turn.is_follow_up:
        yield _paragraph(f"Read as: {answer.reading}", "faint")  # Its own words do not say what it is about.
    if not answer.answered:
        yield _paragraph(f"Not answered: {answer.message}", "warning")
        yield from (_paragraph(f"{number}. {choice}", "note") for number, choice in enumerate(answer.choices, 1))
        return
    yield _paragraph(answer.summary, "summary")
    chart = chart_if_possible(answer) if with_chart else None
    if chart:
        yield _figure(chart)
    is_all_in_the_chart = chart and chart.kind == ChartKind.NUMBER and len(answer.columns) == 1
    if answer.rows and not is_all_in_the_chart:
        yield from _table(answer)
    yield from (_paragraph(note, "warning" if note == answer.cut_note else "note") for note in answer.notes)
    yield from (_paragraph(f"Assumed: {assumption}", "note") for assumption in answer.assumptions)
    yield f"<details{'' if is_folded else ' open'}><summary>How it was worked out</summary>"
    yield _paragraph(f"Reading: {answer.reading}", "note")
    yield from (_paragraph(f"Definition: {name} = {formula}", "note") for name, formula in answer.definitions.items())
    if answer.cypher:
        yield f"<pre>{escape(printable(answer.statement))}</pre>"
    yield "</details>"


def _figure(chart: Chart) -> str:
    from qa_agent.desk.plotting import draw_chart

    drawing = draw_chart(chart, "svg").decode()
    return f"<figure>{drawing[drawing.index('<svg') :]}</figure>"


def _table(answer: Answer) -> Iterator[str]:
    figures = Shape.of(answer).figures

    def line(tag: str, texts: list[str]) -> str:
        cells = (
            f'<{tag} class="number">{markup(text)}</{tag}>' if at in figures else f"<{tag}>{markup(text)}</{tag}>"
            for at, text in enumerate(texts)
        )
        return f"<tr>{''.join(cells)}</tr>"

    yield f'<div class="rows"><table><thead>{line("th", answer.titles)}</thead><tbody>'
    for row in answer.rows[:MOST_ROWS]:
        yield line("td", [table_text(cell, at in figures) for at, cell in enumerate(row)])
    yield "</tbody></table></div>"
    if len(answer.rows) > MOST_ROWS:
        yield _paragraph(
            f"The table has the first {MOST_ROWS} of {answer.size} rows. A workbook holds more.", "warning"
        )


def _paragraph(text: str, style: str) -> str:
    return f'<p class="{style}">{markup(text)}</p>'
