"""Reads a file of questions: plain lines, a numbered list, a table with a `question` column, or JSON lines."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from qa_agent.errors import UsageError
from qa_agent.files import read_lines

MAX_QUESTIONS = 100_000
MAX_EARLIER = 50
LINES_ABOVE_A_HEADER = 10
_SEPARATORS = "\t,;|"
_QUESTION_COLUMNS = ("question", "questions", "question text", "query", "prompt")
_OTHER_COLUMNS = ("id", "after", "cypher", "tags")
_COMMENT = re.compile(r"//|```|#+\s+\D")
_BLANK_ROW = re.compile(r"[\s,;|:=\"-]*")  # an empty row of a spreadsheet, or the rule under a Markdown header
_BULLET = re.compile(r"(?:[-*+•–—·]\s+(?:\[[ xX]\]\s+)?|•|\(?[a-z]\)\s+|[a-z]\.\s+(?=[A-Z]))")
_FIRST_CELL = re.compile(r'\|?\s*"?(?:[Qq#]-?)?\d+\.?"?(?: *[\t|]\s*|[,;](?![\s\d])|[,;] +(?="))')
_LIST_NUMBER = re.compile(
    r"(?P<word>(?:question|no\.|q|#) ?)?[(\[]?(?P<number>\d{1,6})(?P<part>(?:\.\d+)*[a-z]?)"
    r"(?P<mark>\.?[)\]][.:]?\s*|\s?[.:,;](?:\s+|(?!\d))|\s+[-–—]\s+(?!\d)|\s+)",
    re.IGNORECASE,
)
_OPENS_A_QUESTION = re.compile(r"(?:Who|Wh(?:om|ose|at|ich|en|ere|y)|How|List|Show|Is|Are|Do|Does|Did|Tell)\b")
_QUARTER = re.compile(r"[Qq][1-4], [12]\d{3}")
_YEARS = range(1900, 2100)


@dataclass(frozen=True)
class Line:
    """`fields` holds the rest of a JSON line or a table's row, such as its known answers."""

    id: Any
    question: str
    after: tuple[str, ...] = ()
    fields: dict[str, Any] = field(default_factory=dict)


def read_questions(path: Path) -> list[Line]:
    """The whole file is checked before any question is asked."""
    texts = list(islice(_checked_lines(path), 10 * MAX_QUESTIONS + 1))
    lines = list(islice(_lines(texts, path), MAX_QUESTIONS + 1))
    if len(lines) > MAX_QUESTIONS or len(texts) > 10 * MAX_QUESTIONS:
        raise UsageError(f"{path} has over {MAX_QUESTIONS:,} questions. Split it.")
    if not lines:
        raise UsageError(f"{path} holds no questions. Write one on each line.")
    return lines


def _checked_lines(path: Path) -> Iterator[str]:
    for number, text in enumerate(read_lines(path), 1):
        if "\0" in text:
            raise UsageError(f"{path}, line {number}: this is not UTF-8 text. Save the file as UTF-8.")
        yield text


def _lines(texts: list[str], path: Path) -> Iterator[Line]:
    for at, text in enumerate(texts[: LINES_ABOVE_A_HEADER + 1]):
        if text.lstrip().startswith(("{", "[{")) or "?" in text:
            break
        if text.strip().strip('":').casefold() in _QUESTION_COLUMNS:
            return _listed(texts, at + 1, path)
        for separator in _SEPARATORS:
            cells = [cell.strip().strip('"').casefold() for cell in text.split(separator)]
            if any(cell in _QUESTION_COLUMNS for cell in cells):
                return _tabled(texts, at + 1, cells, separator, path)
    return _listed(texts, 0, path)


def _tabled(texts: list[str], start: int, header: list[str], separator: str, path: Path) -> Iterator[Line]:
    column = next(header.index(name) for name in _QUESTION_COLUMNS if name in header)
    reader = csv.reader(texts[start:], delimiter=separator, strict=separator in ",;")
    try:
        for cells in reader:
            number = start + reader.line_num
            if _BLANK_ROW.fullmatch("".join(cells)) or cells[0].startswith("//"):
                continue
            if any(cell.strip() for cell in cells[len(header) :]):
                if column != len(header) - 1:
                    raise csv.Error("more cells than the header has")
                cells = [*cells[:column], separator.join(cells[column:])]
            row = {name: cell.strip() for name, cell in zip(header, cells, strict=False) if cell.strip()}
            fields = {name: row[name] for name in _OTHER_COLUMNS if name in row}
            question, _ = _without_marker(row.get(header[column], ""), None)
            yield _line_of(fields | {"question": question}, number, f"{path}, line {number}")
    except csv.Error as error:
        where = f"{path}, line {start + reader.line_num}"
        raise UsageError(f'{where}: {error}. Put a question that holds "{separator}" in double quotes.') from None


def _listed(texts: list[str], start: int, path: Path) -> Iterator[Line]:
    last_marker = None
    for number, text in enumerate(map(str.strip, texts[start:]), start + 1):
        if _COMMENT.match(text) or _BLANK_ROW.fullmatch(text):
            continue
        if text == "[" or text.startswith(("{", "[{")):
            where = f"{path}, line {number}"
            yield _line_of(_json_fields(text, where), number, where)
        elif first_cell := _FIRST_CELL.match(text):
            yield Line(number, _first_cell(text[first_cell.end() :]))
        else:
            question, marker = _without_marker(_first_cell(text), last_marker)
            last_marker = last_marker if marker is None else marker
            yield Line(number, _first_cell(question))


def _first_cell(text: str) -> str:
    """A question without the quotes that a spreadsheet puts round it, or the cells that follow it."""
    if quoted := re.fullmatch(r'"((?:[^"]|"")+)"(?:[,;](?:\S.*)?|\s*[\t|].*)?', text):
        return quoted[1].replace('""', '"').strip()
    return re.split(r"(?<=\?)(?:[,;](?=\S)|\s*[\t|])", text)[0].rstrip(f"{_SEPARATORS} ")


def _without_marker(text: str, last_marker: int | None) -> tuple[str, int | None]:
    """The question without its bullet or list number, and that number.

    A number may also open a question, as in "10 oldest tickets" and "2024: how many orders?". Those are left.
    """
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    marker = _LIST_NUMBER.match(text)
    if not marker or marker.end() == len(text):
        return text, None
    number, question = int(marker["number"]), text[marker.end() :]
    continues_the_list = number in (1, (last_marker or 0) + 1) or (bool(marker["part"]) and number == last_marker)
    if number in _YEARS and not continues_the_list:
        return text, None
    if _QUARTER.match(text):
        return text, None
    if marker["mark"].strip() or _OPENS_A_QUESTION.match(question) or (continues_the_list and question[0].isupper()):
        return question, number
    return text, None


def _json_fields(text: str, where: str) -> dict[str, Any]:
    if text.startswith("["):
        raise UsageError(f"{where}: this is one JSON array. Write one JSON object on each line.")
    try:
        return {name.strip().lower(): value for name, value in json.loads(text, parse_constant=str).items()}
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise UsageError(f"{where}: not valid JSON ({cause}). Write one whole object on each line.") from None


def _line_of(fields: dict[str, Any], number: int, where: str) -> Line:
    if not isinstance(fields.get("question"), str):
        raise UsageError(f'{where}: it needs "question", with the question as text.')
    after = fields.get("after") or []
    if isinstance(after, str):
        after = [after]
    is_a_list_of_texts = isinstance(after, list) and all(isinstance(earlier, str | int) for earlier in after)
    if not is_a_list_of_texts or len(after) > MAX_EARLIER:
        raise UsageError(f'{where}: "after" must list up to {MAX_EARLIER} earlier questions, as text.')
    return Line(fields.get("id", number), fields["question"], tuple(map(str, after)), fields)
