"""A value as a reader sees it."""

import json
import re
from typing import Any

from qa_agent.execution import Answer
from qa_agent.graph.values import abridged
from qa_agent.text import printable, two_places

_OVERVIEW_COLUMNS = ["section", "item", "detail"]
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.+Z-]*")


def cell_text(value: Any) -> str:
    """Rounded for reading. Files keep every digit."""
    value = abridged(value)
    if isinstance(value, float):
        return two_places(value) if abs(value) >= 1 or not value else f"{value:.4g}"
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return exact_text(value)


def table_text(value: Any, is_figure: bool) -> str:
    """In a column of figures, whole numbers have separators too. Years and identifiers have none."""
    if isinstance(value, str) and _MOMENT.fullmatch(value):
        return value.replace("T", " ")
    return f"{value:,}" if is_figure and type(value) is int else cell_text(value)


def exact_text(value: Any) -> str:
    """Lists, maps and booleans as JSON, and control characters spelt out."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else str(value)
    return "" if value is None else printable(text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def overview_sections(answer: Answer) -> dict[str, list[tuple[str, str]]]:
    """An overview's rows under their headings. Any other answer has none."""
    sections: dict[str, list[tuple[str, str]]] = {}
    if answer.columns == _OVERVIEW_COLUMNS and not answer.cypher:
        for section, item, detail in answer.rows:
            heading = "Properties" if section == "property" else section.capitalize()
            sections.setdefault(heading, []).append((table_text(item, False), table_text(detail, False)))
    return sections
