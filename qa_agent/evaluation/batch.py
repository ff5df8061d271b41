"""A file of questions, answered in order."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qa_agent.errors import QaError, UsageError
from qa_agent.execution import Answer, Status
from qa_agent.files import read_lines

MAX_QUESTIONS = 100_000
MAX_EARLIER = 50


@dataclass(frozen=True)
class Line:
    """`fields` holds the rest of a JSON line, such as its known answers."""

    id: Any
    question: str
    after: tuple[str, ...] = ()
    fields: dict[str, Any] = field(default_factory=dict)


def read_questions(path: Path) -> list[Line]:
    """Plain lines or JSON lines, without comments and fences. The whole file is checked before any is asked."""
    lines: list[Line] = []
    for number, text in enumerate(read_lines(path), 1):
        if (text := text.strip()) and not text.startswith(("//", "```")):
            lines.append(_line(text, number, f"{path}, line {number}"))
        if len(lines) > MAX_QUESTIONS:
            raise UsageError(f"{path} has over {MAX_QUESTIONS:,} questions. Split it.")
    if not lines:
        raise UsageError(f"{path} holds no questions. Write one on each line.")
    return lines


def _line(text: str, number: int, where: str) -> Line:
    if "\0" in text:
        raise UsageError(f"{where}: this is not UTF-8 text. Save the file as UTF-8.")
    if text == "[" or text.startswith("[{"):
        raise UsageError(f"{where}: this is one JSON array. Write one JSON object on each line.")
    if not text.startswith("{"):
        return Line(number, text)
    try:
        fields = {name.strip().lower(): value for name, value in json.loads(text, parse_constant=str).items()}
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise UsageError(f"{where}: not valid JSON ({cause}). Write one whole object on each line.") from None
    after = fields.get("after") or []
    after = [after] if isinstance(after, str) else after
    if not isinstance(fields.get("question"), str):
        raise UsageError(f'{where}: it needs "question", with the question as text.')
    if not isinstance(after, list) or len(after) > MAX_EARLIER or not all(isinstance(one, str | int) for one in after):
        raise UsageError(f'{where}: "after" must list up to {MAX_EARLIER} earlier questions, as text.')
    return Line(fields.get("id", number), fields["question"], tuple(map(str, after)), fields)


def answer_all(lines: list[Line], ask: Callable[[str, Sequence[Answer]], Answer], graph: str) -> Iterator[Answer]:
    """One answer for each line. A failure is that line's error. A conversation's earlier turns are asked once."""
    wanted = {line.after[:end] for line in lines for end in range(1, len(line.after) + 1)}
    turns: dict[tuple[str, ...], list[Answer]] = {(): []}

    def conversation(questions: tuple[str, ...]) -> list[Answer]:
        if questions in turns:
            return turns[questions]
        before = conversation(questions[:-1])
        answers = [*before, ask(questions[-1], before)]
        if questions in wanted:
            turns[questions] = answers
        return answers

    for line in lines:
        try:
            yield replace(conversation((*line.after, line.question))[-1], id=line.id)
        except QaError as error:
            yield Answer(line.question, Status.ERROR, str(error), graph=graph, id=line.id)
