"""Prints an answer as a table, JSON or CSV."""

import json
import re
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

FEWEST_ROWS = 25
BAR_WIDTH = 20
PIPED_WIDTH = 200


def add_format_option(parser: ArgumentParser, formats: tuple[str, ...] = ("table", "json", "csv")) -> None:
    parser.add_argument("--format", choices=formats, default="table", type=str.lower)


def add_output_option(parser: ArgumentParser, endings: str = ".xlsx, .csv, .json, .cypher or .md") -> None:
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
        most = max(FEWEST_ROWS, shutil.get_terminal_size().lines - 12) if sys.stdout.isatty() else len(answer.rows)
        console = new_console()
        if answer.summary:
            print(one_line(answer.summary), end="\n\n", flush=True)
        console.print(table(answer.columns, answer.rows[:most], bars_of(answer) if console.is_terminal else ()))
        more = [f"Showing {most} of {len(answer.rows):,} rows. -o FILE.csv writes them all."] * (
            len(answer.rows) > most
        )
        print(printable("\n".join(["", *more, *answer.remarks, "", answer.statement])).rstrip(), flush=True)


def show_all(answers: Sequence[Answer], output: Path, params: bool = False) -> None:
    """Write the answers to a file. How each was read is still told, since that is how a misreading is caught."""
    from qa_agent.desk.export import export

    for answer in answers:
        said = answer.remarks if answer.answered else [answer.message, *numbered(answer.choices)]
        progress.tell("\n".join([f"> {one_line(answer.question)}"] * (len(answers) > 1) + said))
    progress.tell(export(answers, output, params))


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

    made = Table(box=box.SIMPLE_HEAD, show_edge=False)
    if first:
        made.add_column(style="dim", justify="right")
    for at, name in enumerate(columns):
        numeric = all(type(row[at]) in (int, float) or row[at] is None for row in rows)
        made.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    if bars:
        made.add_column(style="cyan", overflow="crop")
    for at, row in enumerate(rows):
        cells = [str(first + at)] * bool(first) + [*map(cell_text, row), *bars[at : at + 1]]
        made.add_row(*map(Text, cells))
    return made


def bars_of(answer: Answer) -> list[str]:
    """A bar for each row, from zero, if the rows are ranked by a figure or end in a total."""
    if not answer.plan or len(answer.rows) < 2:
        return []
    stage = answer.plan.stages[-1]
    totalled = re.search(r"\b(count|sum|avg|median)\(", stage.show[-1])
    for at in reversed(range(len(answer.kinds))):
        held = [row[at] for row in answer.rows if row[at] is not None]
        if answer.kinds[at] not in ("integer", "float") or not all(isinstance(one, int | float) for one in held):
            continue
        ranked = stage.order and held in (sorted(held), sorted(held, reverse=True))
        if held and 0 <= min(held) < max(held) and (ranked or (totalled and at == len(answer.kinds) - 1)):
            most = max(held)
            eighths = [round(8 * BAR_WIDTH * (row[at] or 0) / most) for row in answer.rows]
            return ["█" * (size // 8) + " ▏▎▍▌▋▊▉"[size % 8].strip() for size in eighths]
    return []
