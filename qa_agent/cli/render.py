"""Prints an answer as a table, JSON or CSV."""

import json
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qa_agent import progress
from qa_agent.desk.cells import cell_text, one_line
from qa_agent.execution import Answer
from qa_agent.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    from qa_agent.assistant import Assistant

FEWEST_ROWS = 25
OTHER_LINES = 14  # what a screen needs for the summary, the reading and the query
BAR_WIDTH = 20
PIPED_WIDTH = 200


def add_format_option(parser: ArgumentParser, formats: tuple[str, ...] = ("table", "json", "csv")) -> None:
    parser.add_argument("--format", choices=formats, default="table", type=str.lower)


def add_output_option(
    parser: ArgumentParser, endings: str = ".xlsx, .html, .png, .svg, .csv, .json, .cypher or .md"
) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=lambda text: Path(text).expanduser(), help=f"write a {endings} file"
    )


def show(answer: Answer, form: str) -> None:
    if form == "json":
        print(json.dumps(answer.to_dict()), flush=True)
    elif not answer.answered:
        progress.tell("\n".join([answer.message, *numbered(answer.choices)]))
    elif form == "csv":
        from qa_agent.desk.export import csv_text

        sys.stdout.write(csv_text(answer))
        progress.tell("\n".join(answer.remarks))
    else:
        _show_table(answer)


def _show_table(answer: Answer) -> None:
    """A terminal gets a screenful of rows, and a pipe gets them all."""
    console, most, lines = new_console(), len(answer.rows), answer.remarks
    if sys.stdout.isatty():
        most = max(FEWEST_ROWS, shutil.get_terminal_size().lines - OTHER_LINES)
    if len(answer.rows) > most:
        lines.insert(0, f"Showing {most} of {len(answer.rows):,} rows. -o FILE.csv writes them all.")
    if answer.summary:
        print(one_line(answer.summary), end="\n\n", flush=True)
    console.print(table(answer.titles, answer.rows[:most], bars_of(answer) if console.is_terminal else ()))
    print(printable("\n".join(["", *lines, "", answer.statement])).rstrip(), flush=True)


def show_all(
    answers: Sequence[Answer], output: Path, params: bool = False, assistant: "Assistant | None" = None
) -> None:
    """Write the answers to a file. How each was read is still told, since that is how a misreading is caught."""
    from qa_agent.desk.export import export

    for answer in answers:
        lines = answer.remarks if answer.answered else [answer.message, *numbered(answer.choices)]
        if len(answers) > 1:
            lines.insert(0, f"> {one_line(answer.question)}")
        progress.tell("\n".join(lines))
    progress.tell(export(answers, output, params, assistant))


def numbered(choices: Sequence[str]) -> list[str]:
    return [f"  {number}. {one_line(text)}" for number, text in enumerate(choices, 1)]


def new_console(stderr: bool = False) -> "Console":
    """With markup, emoji codes and highlighting off, stored text stays text."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    return Console(
        file=stream, width=None if stream.isatty() else PIPED_WIDTH, markup=False, emoji=False, highlight=False
    )


def print_table(columns: list[str], rows: list[list[Any]]) -> None:
    new_console().print(table(columns, rows))


def table(columns: list[str], rows: list[list[Any]], bars: Sequence[str] = (), first: int = 0) -> "Table":
    """With `first`, the rows are numbered from there."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False)
    if first:
        grid.add_column(style="dim", justify="right")
    for at, name in enumerate(columns):
        is_numeric = all(type(row[at]) in (int, float) or row[at] is None for row in rows)
        grid.add_column(Text(printable(name)), justify="right" if is_numeric else "left", overflow="fold")
    if bars:
        grid.add_column(style="cyan", overflow="crop")
    for at, row in enumerate(rows):
        number = [str(first + at)] if first else []
        grid.add_row(*map(Text, [*number, *map(cell_text, row), *bars[at : at + 1]]))
    return grid


def bars_of(answer: Answer) -> list[str]:
    """The terminal's chart: a bar for each row, from zero, where a picture would have bars or a line."""
    from qa_agent.desk.charts import chart_if_possible

    chart = chart_if_possible(answer)
    if chart is None or chart.column is None:
        return []
    values = [row[chart.column] or 0 for row in answer.rows]
    if not 0 <= min(values) < max(values):
        return []
    highest = max(values)
    return [_bar(round(8 * BAR_WIDTH * value / highest)) for value in values]


def _bar(eighths: int) -> str:
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
