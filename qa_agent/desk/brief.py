"""An answer cut to what a language model can take in, with the cut stated."""

import json
from dataclasses import replace

from qa_agent.desk.cells import exact_text, one_line
from qa_agent.execution import Answer
from qa_agent.graph.values import abridged
from qa_agent.secrecy import masked

ROWS = 100
CHARACTERS_A_ROW = 400
FEWEST_CHARACTERS = 40_000


def shortened(answer: Answer, most: int = ROWS) -> Answer:
    """At most this many rows, and fewer if they are very long. Embeddings and credentials are left out."""
    shown = [[masked(abridged(cell)) for cell in row] for row in answer.rows[:most]]
    answer = replace(answer, rows=shown + answer.rows[most:], summary=masked(answer.summary))
    rows, room = [], max(FEWEST_CHARACTERS, most * CHARACTERS_A_ROW)
    for row in answer.rows[:most]:
        room -= len(json.dumps(row, ensure_ascii=False))
        if room < 0:
            break
        rows.append(row)
    if len(rows) == len(answer.rows):
        return answer
    advice = "Do not count or total them: ask for the figure."
    cut = f"Cut: these are the first {len(rows):,} of {answer.size} rows. {advice}"
    notes = [cut, *(note for note in answer.notes if note != answer.cut_note)]
    return replace(answer, rows=rows, truncated=True, notes=notes, cut_note=cut, message=" ".join(notes))


def as_text(answer: Answer) -> str:
    if not answer.answered:
        choices = (f"{number}. {one_line(choice)}" for number, choice in enumerate(answer.choices, 1))
        return "\n".join([f"Not answered. {one_line(answer.message)}", *choices])
    table = [" | ".join(one_line(exact_text(cell)) for cell in row) for row in (answer.columns, *answer.rows)]
    return "\n".join([one_line(answer.summary), *table, "", *map(one_line, answer.remarks)])
