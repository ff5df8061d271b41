"""Answers as an Excel workbook: a sheet for each, with real numbers and dates, and one that lists the queries."""

import io
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

from qa_agent.desk.cells import cell_text, exact_text, one_line
from qa_agent.execution import Answer

MOST_ROWS = 1_048_000  # Excel's limit, less room for the heading
LONGEST_TEXT = 32_767
EXACT_BELOW = 10**15  # Excel keeps 15 digits
ABOUT = "About"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?)?")
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 13},
    "note": {"font_color": "#4A5566"},
    "warning": {"bold": True, "font_color": "#A33100"},
    "head": {"bold": True, "bottom": 1, "bg_color": "#EEF2F7"},
    "wrapped": {"text_wrap": True, "valign": "top"},
    "amount": {"num_format": "#,##0.00"},
    "date": {"num_format": "yyyy-mm-dd"},
    "datetime": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}


def workbook(answers: Sequence[Answer]) -> bytes:
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        names = _sheet_names(answers)
        for name, answer in zip(names, answers, strict=True):
            _fill(book.add_worksheet(name), answer, styles)
        about, now = book.add_worksheet(ABOUT), f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
        about.write_row(0, 0, ["sheet", "question", "status", "graph", "saved", "Cypher"], styles["head"])
        for row, (name, answer) in enumerate(zip(names, answers, strict=True), 1):
            for column, text in enumerate([name, answer.question, answer.status, answer.graph, now, answer.statement]):
                _write_text(about, row, column, text, styles["wrapped"])
        for column, width in enumerate([30, 45, 11, 14, 21, 110]):
            about.set_column(column, column, width)
    return out.getvalue()


def _sheet_names(answers: Sequence[Answer]) -> list[str]:
    names: list[str] = []
    for answer in answers:
        text = one_line(answer.id if isinstance(answer.id, str) else answer.question)
        wanted = re.sub(r"[\[\]:*?/\\'\ufffe\uffff]", " ", text).strip()
        name, number = _first(wanted, 31).strip() or "Answer", 1
        while name.lower() in (taken.lower() for taken in (*names, ABOUT, "History")):  # Excel keeps the last.
            number += 1
            name = f"{_first(wanted, 24).strip()} {number}".strip()
        names.append(name)
    return names


def _fill(sheet: Any, answer: Answer, styles: dict[str, Any]) -> None:
    rows = answer.rows[:MOST_ROWS]
    kinds = answer.kinds or [""] * len(answer.columns)
    columns = [_typed([row[at] for row in rows], kind) for at, kind in enumerate(kinds)]
    zoned = [name for name, cells in zip(answer.columns, columns, strict=True) if any(map(_has_zone, cells))]
    lines = [(answer.question, "title")]
    lines += [
        (f"Reading: {answer.reading}", "note") if answer.answered else (f"Not answered: {answer.message}", "warning")
    ]
    lines += [(f"{number}. {choice}", "note") for number, choice in enumerate(answer.choices, 1)]
    lines += [(f"Definition: {name} = {formula}", "note") for name, formula in answer.definitions.items()]
    lines += [(note, "warning" if note == answer.cut_note else "note") for note in answer.notes]
    lines += [(f"Cut: a sheet holds only the first {MOST_ROWS:,} rows.", "warning")] * (len(rows) < len(answer.rows))
    lines += [(f"Times in {', '.join(zoned)} are in UTC.", "note")] * bool(zoned)
    for row, (text, style) in enumerate(lines):
        _write_text(sheet, row, 0, text, styles[style])
    top = len(lines) + 1
    for column, (name, cells) in enumerate(zip(answer.columns, columns, strict=True)):
        _write_text(sheet, top, column, name, styles["head"])
        amounts = any(isinstance(cell, float) and abs(cell) >= 1 for cell in cells)
        for row, cell in enumerate(cells, top + 1):
            _write(sheet, row, column, cell, styles, amounts)
        sheet.set_column(column, column, min(60, 4 + max(len(cell_text(cell)) for cell in [name, *cells[:500]])))
    if columns:
        sheet.freeze_panes(top + 1, 0)
        sheet.autofilter(top, 0, top + len(rows), len(columns) - 1)


def _typed(cells: list[Any], kind: str) -> list[Any]:
    """Where no Plan gives the kind, a column is of dates only if every value in it is one."""
    held = [cell for cell in cells if cell is not None]
    if kind not in ("", "date", "datetime") or not all(isinstance(cell, str) and _ISO.fullmatch(cell) for cell in held):
        return cells
    try:
        times = [cell and (datetime if "T" in cell else date).fromisoformat(cell) for cell in cells]
    except ValueError:
        return cells
    # Excel's calendar begins in 1900, and is wrong until that March.
    return [time if time and "1900-03-02" < cell < "9999" else cell for cell, time in zip(cells, times, strict=True)]


def _has_zone(cell: Any) -> bool:
    return isinstance(cell, datetime) and cell.tzinfo is not None


def _write(sheet: Any, row: int, column: int, cell: Any, styles: dict[str, Any], amounts: bool) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < EXACT_BELOW):
        sheet.write_number(row, column, cell, styles["amount"] if amounts and abs(cell) >= 0.01 else None)
    elif isinstance(cell, datetime):
        moment = cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell
        sheet.write_datetime(row, column, moment, styles["datetime"])
    elif isinstance(cell, date):
        sheet.write_datetime(row, column, cell, styles["date"])
    elif cell is not None:
        _write_text(sheet, row, column, ", ".join(map(exact_text, cell)) if isinstance(cell, list) else cell, None)


def _write_text(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    text, mark = exact_text(value), " [cut: too long for a cell]"
    text = text if _first(text, LONGEST_TEXT) == text else _first(text, LONGEST_TEXT - len(mark)) + mark
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for ready-made XML.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)


def _first(text: str, most: int) -> str:
    """Excel counts UTF-16 units, so an emoji is two."""
    return text.encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore")
