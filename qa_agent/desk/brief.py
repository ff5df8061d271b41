"""An answer cut to what a language model can take in, with each cut stated."""

import json
from dataclasses import replace
from typing import Any

from qa_agent.desk.cells import exact_text, one_line
from qa_agent.execution import Answer
from qa_agent.graph.values import abridged
from qa_agent.secrecy import masked

ROWS = 100
MOST_CHARACTERS = 30_000
LONGEST_CELL = 2_000


def shortened(answer: Answer, most: int = ROWS, start: int = 0, room: int = MOST_CHARACTERS) -> Answer:
    """At most this many rows, from `start`, in `room` characters. Embeddings and credentials are left out."""
    rows = []
    for row in answer.rows[start : start + most]:
        shown = [clipped(masked(abridged(cell)), LONGEST_CELL) for cell in row]
        room -= size_of([[shown]])  # A row is indented twice in the JSON answer.
        if room < 0:
            break
        rows.append(shown)
    brief = replace(answer, rows=rows, summary=masked(answer.summary))
    if len(rows) == len(answer.rows):
        return brief
    which = f"rows {start + 1:,} to {start + len(rows):,}" if start else f"the first {len(rows):,}"
    cut = f"Cut: these are {which} of {answer.size} rows. Do not count or total them: ask for the figure."
    notes = [cut, *(note for note in answer.notes if note != answer.cut_note)]
    return replace(brief, truncated=True, notes=notes, cut_note=cut, message=" ".join(notes))


def as_json(answer: Answer, most: int = ROWS, start: int = 0) -> dict[str, Any]:
    """The JSON answer in at most MOST_CHARACTERS. The rows get the room that the other fields leave."""

    def fields(brief: Answer) -> dict[str, Any]:
        others = {name: clipped(value, LONGEST_CELL) for name, value in replace(brief, rows=[]).to_dict().items()}
        return others | {"rows": brief.rows}

    room_for_the_cut = 300
    room = MOST_CHARACTERS - size_of(fields(replace(answer, rows=[]))) - room_for_the_cut
    return fields(shortened(answer, most, start, room))


def as_text(answer: Answer) -> str:
    if not answer.answered:
        choices = (f"{number}. {one_line(choice)}" for number, choice in enumerate(answer.choices, 1))
        return "\n".join([f"Not answered. {one_line(answer.message)}", *choices])
    table = [" | ".join(one_line(exact_text(cell)) for cell in row) for row in (answer.columns, *answer.rows)]
    return "\n".join([one_line(answer.summary), *table, "", *map(one_line, answer.remarks)])


def clipped(value: Any, longest: int) -> Any:
    """A text, list or map that is too long becomes its first characters, and says so."""
    if size_of(value) <= longest:
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    start = text[:longest]
    while size_of(start) > longest:  # JSON writes some characters as several.
        start = start[: len(start) * 9 // 10]
    return f"{start}… (cut from {len(text):,} characters)" if start != text else text


def size_of(value: Any) -> int:
    """In characters, as MCP writes it out."""
    return len(json.dumps(value, ensure_ascii=False, indent=2))
