"""Answers as an Excel workbook: a sheet for each, with real numbers, dates and a chart, and one for the queries."""

import io
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from itertools import pairwise
from typing import Any

from qa_agent.desk.cells import cell_text, exact_text, one_line
from qa_agent.desk.charts import Chart, chart_if_possible
from qa_agent.desk.titles import title_of, what_it_shows
from qa_agent.execution import Answer
from qa_agent.execution.shape import ChartKind

MOST_ROWS = 1_048_000  # Excel's limit, less room for the heading
LONGEST_TEXT = 32_767
LONGEST_SHEET_NAME = 31
EXACT_BELOW = 10**15  # Excel keeps 15 digits
ABOUT = "About"
CHART_DATA = "Chart data"
_TAKEN_NAMES = (ABOUT, CHART_DATA, "History")  # Excel keeps History for itself.
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?)?")
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 13},
    "summary": {},
    "note": {"font_color": "#4A5566"},
    "warning": {"bold": True, "font_color": "#A33100"},
    "head": {"bold": True, "bottom": 1, "bg_color": "#EEF2F7"},
    "wrapped": {"text_wrap": True, "valign": "top"},
    "amount": {"num_format": "#,##0.00"},
    "date": {"num_format": "yyyy-mm-dd"},
    "datetime": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}
_CHART_TYPES = {
    ChartKind.BARS: "bar",
    ChartKind.LINE: "line",
    ChartKind.HISTOGRAM: "column",
    ChartKind.SCATTER: "scatter",
    ChartKind.MAP: "scatter",
    ChartKind.NUMBER: "",
}
Range = list[Any]  # a sheet's name, then the first row and column, and the last


def workbook(answers: Sequence[Answer]) -> bytes:
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        writer = _Writer(book)
        names = _sheet_names(answers)
        sheets = [book.add_worksheet(name) for name in names]
        writer.write_about(book.add_worksheet(ABOUT), names, answers)
        for sheet, answer in zip(sheets, answers, strict=True):
            writer.write_answer(sheet, answer)
    return out.getvalue()


class _Writer:
    def __init__(self, book: Any) -> None:
        self.book = book
        self.styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        self.free_chart_column = 0

    def write_about(self, sheet: Any, names: list[str], answers: Sequence[Answer]) -> None:
        now = f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
        widths = {"sheet": 30, "question": 45, "status": 11, "graph": 14, "saved": 21, "Cypher": 110}
        sheet.write_row(0, 0, list(widths), self.styles["head"])
        for column, width in enumerate(widths.values()):
            sheet.set_column(column, column, width)
        for row, (name, answer) in enumerate(zip(names, answers, strict=True), 1):
            for column, text in enumerate([name, answer.question, answer.status, answer.graph, now, answer.statement]):
                _write_text(sheet, row, column, text, self.styles["wrapped"])

    def write_answer(self, sheet: Any, answer: Answer) -> None:
        rows = answer.rows[:MOST_ROWS]
        kinds = answer.kinds or [""] * len(answer.columns)
        columns = [_with_real_dates([row[at] for row in rows], kind) for at, kind in enumerate(kinds)]
        lines = _lines_above(answer, columns)
        for row, (text, style) in enumerate(lines):
            _write_text(sheet, row, 0, text, self.styles[style])
        header = len(lines) + 1
        for column, (title, cells) in enumerate(zip(answer.titles, columns, strict=True)):
            _write_text(sheet, header, column, title, self.styles["head"])
            has_amounts = any(isinstance(cell, float) and abs(cell) >= 1 for cell in cells)
            for row, cell in enumerate(cells, header + 1):
                self._write_cell(sheet, row, column, cell, has_amounts)
            widest = max(len(cell_text(cell)) for cell in [title, *cells[:500]])
            sheet.set_column(column, column, min(60, widest + 4))
        if columns:
            sheet.freeze_panes(header + 1, 0)
            sheet.autofilter(header, 0, header + len(rows), len(columns) - 1)
        chart = chart_if_possible(answer)
        if chart and _CHART_TYPES[chart.kind]:
            ranges = _ranges_in_the_rows(chart, answer, sheet.name, header) or self._write_chart_data(chart)
            sheet.insert_chart(header + 1, len(columns) + 1, self._native_chart(chart, *ranges))

    def _write_cell(self, sheet: Any, row: int, column: int, cell: Any, has_amounts: bool = False) -> None:
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < EXACT_BELOW):
            sheet.write_number(row, column, cell, self.styles["amount"] if has_amounts and abs(cell) >= 0.01 else None)
        elif isinstance(cell, datetime):
            moment = cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell
            sheet.write_datetime(row, column, moment, self.styles["datetime"])
        elif isinstance(cell, date):
            sheet.write_datetime(row, column, cell, self.styles["date"])
        elif isinstance(cell, list):
            _write_text(sheet, row, column, ", ".join(map(exact_text, cell)), None)
        elif cell is not None:
            _write_text(sheet, row, column, cell, None)

    def _write_chart_data(self, chart: Chart) -> tuple[Range, list[Range]]:
        """Bins, gaps and several lines are not in the answer's rows, so they go on a hidden sheet."""
        sheet = self.book.get_worksheet_by_name(CHART_DATA) or self.book.add_worksheet(CHART_DATA)
        sheet.hide()
        x = chart.x
        if chart.kind == ChartKind.HISTOGRAM:
            x = [f"{low:,} to <{high:,}" for low, high in pairwise(chart.x)]
        ranges = []
        for title, cells in [(chart.x_title, x), *chart.series.items()]:
            column = self.free_chart_column
            self.free_chart_column += 1
            for row, cell in enumerate([title, *cells]):
                self._write_cell(sheet, row, column, cell)
            ranges.append([CHART_DATA, 1, column, len(cells), column])
        return ranges[0], ranges[1:]

    def _native_chart(self, chart: Chart, categories: Range, values: list[Range]) -> Any:
        native = self.book.add_chart({"type": _CHART_TYPES[chart.kind]})
        look: dict[str, Any] = {"gap": 5 if chart.kind == ChartKind.HISTOGRAM else 50}
        if chart.kind == ChartKind.LINE:
            look = {"marker": {"type": "circle", "size": 4}}
        for cells in values:
            sheet, first_row, column = cells[:3]
            native.add_series(
                {"name": [sheet, first_row - 1, column], "categories": categories, "values": cells} | look
            )
        across: dict[str, Any] = {"name": _chart_text(chart.x_title), "label_position": "low"}
        up: dict[str, Any] = {
            "name": _chart_text(chart.y_title),
            "major_gridlines": {"visible": True, "line": {"color": "#E3E7ED"}},
        }
        if chart.kind == ChartKind.BARS:
            # Bars lie down, and run from the top as the rows do.
            across, up = up | {"min": _zero_if_positive(chart)}, across | {"reverse": True, "crossing": "max"}
        native.set_x_axis(across)
        native.set_y_axis(up)
        native.set_title({"name": chart.cut, "name_font": {"size": 9}} if chart.cut else {"none": True})
        native.set_legend({"none": len(values) == 1})
        height = 120 + 20 * len(chart.x) if chart.kind == ChartKind.BARS else 340
        native.set_size({"width": 640, "height": max(height, 240)})
        return native


def _zero_if_positive(chart: Chart) -> int | None:
    """Excel would start the axis elsewhere if the values are close, and so overstate their differences."""
    return 0 if all((value or 0) >= 0 for values in chart.series.values() for value in values) else None


def _chart_text(text: str) -> str:
    """XlsxWriter takes a title such as Sheet!A1 for a formula."""
    return one_line(text).replace("!", " ")[:200]


def _ranges_in_the_rows(chart: Chart, answer: Answer, sheet: str, header: int) -> tuple[Range, list[Range]] | None:
    """Where the chart shows the first rows just as they stand, it reads those cells, and follows edits to them."""
    rows = answer.rows[: len(chart.x)]
    if chart.column is None or list(chart.series.values()) != [[row[chart.column] for row in rows]]:
        return None
    for column in range(len(answer.columns)):
        if [cell_text(row[column]) for row in rows] == chart.x:
            first, last = header + 1, header + len(rows)
            return [sheet, first, column, last, column], [[sheet, first, chart.column, last, chart.column]]
    return None


def _sheet_names(answers: Sequence[Answer]) -> list[str]:
    names: list[str] = []
    for answer in answers:
        wanted = " ".join(re.sub(r"[\[\]:*?/\\'\ufffe\uffff]", " ", one_line(_sheet_title(answer))).split()) or "Answer"
        name, number = _whole_words(wanted, LONGEST_SHEET_NAME), 1
        while name.lower() in (taken.lower() for taken in (*names, *_TAKEN_NAMES)):
            number += 1
            name = f"{_whole_words(wanted, LONGEST_SHEET_NAME - 7)} {number}"
        names.append(name)
    return names


def _sheet_title(answer: Answer) -> str:
    """A kept question's name, or a short question, or else what its columns hold."""
    if isinstance(answer.id, str):
        return answer.id
    title = title_of(answer)
    chart = chart_if_possible(answer) if len(title) > LONGEST_SHEET_NAME + 1 else None
    if chart and chart.kind in (ChartKind.BARS, ChartKind.LINE):
        return what_it_shows(answer)
    return title


def _whole_words(text: str, most: int) -> str:
    start = _first(text, most)
    if start != text and text[len(start)] != " " and " " in start:
        start = start.rpartition(" ")[0]
    return start.strip()


def _lines_above(answer: Answer, columns: list[list[Any]]) -> list[tuple[str, str]]:
    """The text over the rows, each line with its style."""
    lines = [(answer.question, "title")]
    if not answer.answered:
        lines.append((f"Not answered: {answer.message}", "warning"))
        return lines + [(f"{number}. {choice}", "note") for number, choice in enumerate(answer.choices, 1)]
    if answer.summary:
        lines.append((answer.summary, "summary"))
    lines += [(remark, "warning" if remark == answer.cut_note else "note") for remark in answer.remarks]
    if len(answer.rows) > MOST_ROWS:
        lines.append((f"Cut: a sheet holds only the first {MOST_ROWS:,} rows.", "warning"))
    zoned = [title for title, cells in zip(answer.titles, columns, strict=True) if any(map(_has_zone, cells))]
    if zoned:
        lines.append((f"Times in {', '.join(zoned)} are in UTC.", "note"))
    return lines


def _with_real_dates(cells: list[Any], kind: str) -> list[Any]:
    """Where no Plan gives the kind, a column is of dates only if every value in it is one."""
    are_iso = all(isinstance(cell, str) and _ISO.fullmatch(cell) for cell in cells if cell is not None)
    if kind not in ("", "date", "datetime") or not are_iso:
        return cells
    try:
        return [_real_date(cell) for cell in cells]
    except ValueError:
        return cells


def _real_date(text: str | None) -> date | str | None:
    if text is None:
        return None
    value = datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
    # Excel's calendar begins in 1900, and is wrong until that March.
    return value if "1900-03-02" < text < "9999" else text


def _has_zone(cell: Any) -> bool:
    return isinstance(cell, datetime) and cell.tzinfo is not None


def _write_text(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    text, mark = exact_text(value), " [cut: too long for a cell]"
    if _first(text, LONGEST_TEXT) != text:
        text = _first(text, LONGEST_TEXT - len(mark)) + mark
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for ready-made XML.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)


def _first(text: str, most: int) -> str:
    """Excel counts UTF-16 units, so an emoji is two."""
    return text.encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore")
