"""Answers as files: Cypher, CSV, JSON, a workbook, a record in Markdown, a report, or a chart."""

import csv
import io
import json
import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

from qa_agent.assistant import Assistant
from qa_agent.cypher.text import literal, quote, tokens
from qa_agent.desk.cells import exact_text, one_line
from qa_agent.desk.charts import choose_chart
from qa_agent.desk.record import record
from qa_agent.desk.saving import format_of, save
from qa_agent.desk.workbook import workbook
from qa_agent.errors import Refused, UsageError
from qa_agent.execution import Answer
from qa_agent.execution.shape import chart_request
from qa_agent.morphology import counted

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
# A number, bare dashes, or digits in spaced groups as in +44 20 7946 0958, which is not arithmetic.
_HARMLESS = re.compile(r"[+-]\d+(\.\d+)?([eE][+-]?\d+)?|-+|(?=.*?[\d)] [\d(])\+[\d ().-]+", re.ASCII)


class Format(StrEnum):
    WORKBOOK = "xlsx"
    CSV = "csv"
    JSON = "json"
    CYPHER = "cypher"
    RECORD = "md"
    REPORT = "html"
    PNG = "png"
    SVG = "svg"


FORMATS = {f".{file_format}": file_format for file_format in Format}


def check_output(path: Path, count: int) -> None:
    """Raises UsageError if so many answers cannot be written there."""
    file_format = format_of(path, FORMATS)
    if count > 1 and file_format == Format.CSV:
        raise UsageError(f"A CSV file holds one table, and there are {count}. Use .xlsx, which has a sheet for each.")
    if count > 1 and file_format in (Format.PNG, Format.SVG):
        raise UsageError(f"A picture holds one chart, and there are {count}. Use .html, which has a section for each.")


def export(answers: Sequence[Answer], path: Path, params: bool = False, assistant: Assistant | None = None) -> str:
    """Write the file, whose ending gives its format, and give the line to tell. An answer's `id` names its sheet.

    With an `assistant`, a picture or report of rows with no figures shows the nodes and links behind them.
    """
    check_output(path, len(answers))
    answered = [answer for answer in answers if answer.answered]
    if not answered:
        raise Refused(f"Nothing was answered, so {path} was not written.")
    file_format = format_of(path, FORMATS)
    if file_format in (Format.PNG, Format.SVG):
        return _save_chart(answered[0], path, file_format, assistant)
    save(path, _content(answers, file_format, params, assistant))

    rows = counted(sum(len(answer.rows) for answer in answered), "row")
    if file_format == Format.CYPHER:
        told = f"Wrote {counted(sum(bool(answer.cypher) for answer in answers), 'query')} to {path}."
    elif file_format == Format.REPORT:
        told = f"Wrote a report of {counted(len(answered), 'answer')} to {path}."
    elif len(answered) > 1:
        told = f"Wrote {len(answered)} answers ({rows}) to {path}."
    else:
        told = f"Wrote {rows} to {path}."
    if file_format != Format.CYPHER and any(answer.truncated for answer in answers):
        told += " It is cut at the row limit, and says so."
    if len(answered) < len(answers):
        told += f" {counted(len(answers) - len(answered), 'question')} had no answer."
    return told


def cypher_text(answer: Answer, params: bool = False) -> str:
    """What Neo4j Browser and cypher-shell run as it stands. With `params`, the values come first, to be edited."""
    if not answer.cypher:
        raise Refused(f'No single query gave the answer to "{answer.question}", so there is no Cypher to show.')
    text = answer.cypher if params else answer.statement
    last = [token for token in tokens(text) if token.text != ";"][-1]
    lines = [f":param {quote(name)} => {literal(value)};" for name, value in answer.parameters.items() if params]
    return "\n".join([*lines, text[: last.start + len(last.text)].strip() + ";"])


def csv_text(answer: Answer) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([map(_inert, row) for row in (answer.columns, *answer.rows)])
    return out.getvalue()


def _content(answers: Sequence[Answer], file_format: Format, params: bool, assistant: Assistant | None) -> str | bytes:
    match file_format:
        case Format.WORKBOOK:
            return workbook(answers)
        case Format.CSV:
            return _csv_file(answers[0])
        case Format.JSON:
            return (
                json.dumps(answers[0].to_dict() if len(answers) == 1 else [each.to_dict() for each in answers]) + "\n"
            )
        case Format.CYPHER:
            return "\n\n".join(_commented_cypher(answer, params) for answer in answers) + "\n"
        case Format.REPORT:
            from qa_agent.desk.report import report

            return report(answers, assistant)
        case _:
            return record(answers)


def _save_chart(answer: Answer, path: Path, file_format: Format, assistant: Assistant | None) -> str:
    if chart := choose_chart(answer):
        from qa_agent.desk.plotting import draw_chart

        save(path, draw_chart(chart, file_format, chart_request(answer.question).question))
        return f"Drew {chart.kind} in {path}. {chart.cut}".strip()
    if not answer.rows or assistant is None:
        raise Refused(f"The answer has no figures to chart, so {path} was not written. Try .xlsx or .html.")
    from qa_agent.desk.pictures import save_picture
    from qa_agent.desk.subgraph import answer_picture

    return save_picture(answer_picture(assistant, [answer]), path)


def _inert(value: Any) -> str:
    """A spreadsheet would run text that starts as a formula does, so that gets an apostrophe."""
    text = exact_text(value)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def _commented_cypher(answer: Answer, params: bool) -> str:
    comments = [answer.question, answer.reading if answer.answered else f"Not answered: {answer.message}"]
    # Neo4j expands \u000A even in a comment, where it would end the line.
    lines = ["// " + one_line(comment).replace("\\u", "\\ u") for comment in comments]
    if answer.cypher:
        lines.append(cypher_text(answer, params))
    return "\n".join(lines)


def _csv_file(answer: Answer) -> str:
    text = csv_text(answer)
    if answer.truncated:
        text += f"Cut: this file holds only the first {len(answer.rows)} rows. Raise --limit for the rest.\n"
    return text if text.isascii() else "\ufeff" + text  # Without the mark, Excel garbles accents.
