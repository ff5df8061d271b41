"""What was asked and what came back, as Markdown."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from qa_agent.desk.cells import exact_text, one_line
from qa_agent.execution import Answer
from qa_agent.text import printable

# An underscore inside a word means nothing to Markdown.
_MARKDOWN_SIGN = re.compile(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])")


def record(answers: Sequence[Answer]) -> str:
    graph = next((answer.graph for answer in answers if answer.graph), "the graph")
    blocks = [f"# Questions put to {_text(graph)}", f"Saved on {datetime.now().astimezone():%Y-%m-%d at %H:%M %Z}."]
    for number, answer in enumerate(answers, 1):
        blocks += [f"## {number}. {_text(answer.question)}", *_blocks(answer)]
    return "\n\n".join(blocks) + "\n"


def _blocks(answer: Answer) -> Iterator[str]:
    if answer.chosen:
        yield f"Chosen: {_text(answer.chosen)}"
    if not answer.answered:
        yield f"Not answered ({answer.status}): {_text(answer.message)}"
    if answer.choices:
        yield "\n".join(f"{number}. {_text(choice)}" for number, choice in enumerate(answer.choices, 1))
    if answer.summary:
        yield _text(answer.summary)
    if answer.reading:
        yield f"Reading: {_text(answer.reading)}"
    yield from (f"Definition: {_text(name)} = {_text(formula)}" for name, formula in answer.definitions.items())
    yield from (f"Assumed: {_text(assumption)}" for assumption in answer.assumptions)
    yield from (f"Note: {_text(note)}" for note in answer.notes)
    if answer.answered:
        head, *rows = (f"| {' | '.join(map(_text, row))} |" for row in (answer.columns, *answer.rows))
        yield "\n".join([head, f"|{''.join(' --- |' for _ in answer.columns)}", *rows])
    if answer.cypher:
        statement = printable(answer.statement)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", statement))])
        yield f"{fence}cypher\n{statement}\n{fence}"


def _text(value: Any) -> str:
    text = f"{value:.12g}" if isinstance(value, float) else one_line(exact_text(value))
    return _MARKDOWN_SIGN.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;")
