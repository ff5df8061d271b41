"""Prints an answer as a table, JSON or CSV."""

import csv
import json
import shutil
import sys
from argparse import ArgumentParser
from typing import Any

from qa_agent import progress
from qa_agent.answers import Answer
from qa_agent.text import printable

FEWEST_ROWS = 25


def add_format_option(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "json", "csv"], default="table", type=str.lower)


def show(answer: Answer, form: str) -> None:
    if form == "json":
        print(json.dumps(answer.to_dict()), flush=True)
    elif not answer.answered:
        progress.tell("\n".join([answer.message, *(f"  {n}. {text}" for n, text in enumerate(answer.choices, 1))]))
    elif form == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [map(_inert, row) for row in (answer.columns, *answer.rows)]
        )
        progress.tell("\n".join([*answer.notes, f"Reading: {answer.reading}"]))
    else:
        _table(answer)


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.4g}"
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        ""
        if value is None
        else printable(json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value))
    )


def print_table(columns: list[str], rows: list[list[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for at, name in enumerate(columns):
        numeric = all(type(row[at]) in (int, float) or row[at] is None for row in rows)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def _table(answer: Answer) -> None:
    most = max(FEWEST_ROWS, shutil.get_terminal_size().lines - 12) if sys.stdout.isatty() else len(answer.rows)
    print_table(answer.columns, answer.rows[:most])
    more = [f"Showing {most} of {len(answer.rows):,} rows. --format csv gives them all."] * (len(answer.rows) > most)
    print(printable("\n".join(["", *more, *answer.notes, f"Reading: {answer.reading}", "", answer.statement])))


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts as a formula does."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else value
    return f"'{text}" if isinstance(text, str) and text.lstrip().startswith(("=", "+", "-", "@")) else text
