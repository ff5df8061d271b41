"""Finds the table in a sheet of cells: its header, and the titles, totals and footers that are not rows of it."""

import math
import re
import statistics
from collections.abc import Sequence

from qa_agent.errors import UsageError
from qa_agent.loading.tables.names import comparable
from qa_agent.loading.tables.workspace import Column, Table, Workspace, text
from qa_agent.morphology import counted
from qa_agent.text import unused

_TOP_ROWS = 40
_MOST_TOTAL_ROWS = 2000
_FIGURE = re.compile(r"[-+(]?\W?\s?\d[\d.,:/ TeE+-]*\W?\)?")
_YEAR = re.compile(r"(19|20)\d\d")
_TOTAL = r"(grand |sub-? ?)?totals?:?"
Cells = Sequence[str | None]


class Sheet:
    """A grid of text, in columns c0, c1 and so on. `id` numbers its rows, and `written` counts each one's cells."""

    def __init__(self, workspace: Workspace, name: str, sql: str, width: int, notes: list[str]) -> None:
        self._workspace, self._name, self._sql, self._notes = workspace, name, sql, notes
        self._cells = [f"c{number}" for number in range(width)]
        self._is_filled = f"coalesce({', '.join(self._cells)}) IS NOT NULL"
        self._left_out: list[int] = []

    def table(self) -> Table | None:
        """None if the sheet has no cell with anything in it."""
        top = self._rows("true", f"ORDER BY id LIMIT {_TOP_ROWS}")
        if not top:
            return None
        position = _header_position(list(top.values())[: self._rows_before_overlong(top)])
        header_id, header = list(top.items())[position]
        if header[0] and _is_figure(header[0]) and not _YEAR.fullmatch(header[0]):
            raise UsageError(f"{self._name} starts with values ({_shown(header)}). Add a row of column names above.")
        self._check_no_row_is_longer(header_id)
        for row_id in list(top)[:position]:
            self._leave_out(row_id, top[row_id], "above the header")
        self._leave_out_units(dict(list(top.items())[position + 1 :]))
        self._leave_out_footers(header_id, header)
        self._leave_out_totals(header_id)
        self._leave_out_repeated_headers(header_id, header)
        body = f"id > {header_id} AND {self._is_filled} AND id NOT IN ({', '.join(map(str, [-1, *self._left_out]))})"
        self._check_short_rows(header_id, body)
        return self.as_table(header, body)

    def ends_short(self) -> bool:
        last = self._workspace.run(f"SELECT written FROM {self._sql} ORDER BY id DESC LIMIT 1")
        return bool(last) and last[0][0] < len(self._cells)

    def as_table(self, header: Cells, body: str = "true") -> Table:
        """The rows that meet `body`, in the columns that have a name or a value."""
        counts = ", ".join(f"count({cell})" for cell in self._cells)
        rows, *filled = self._workspace.row(f"SELECT count(*), {counts} FROM {self._sql} WHERE {body}")
        columns: list[Column] = []
        for number, (cell, written) in enumerate(zip(self._cells, header, strict=True)):
            if written or filled[number]:
                name = " ".join((written or f"Column {number + 1}").split())
                name = unused(name, {column.header for column in columns}, " ")
                if not written or name != " ".join(written.split()):
                    self._notes.append(f'{self._name}: column {number + 1} has no name of its own, so it is "{name}".')
                columns.append(Column(name, cell))
        cells = ", ".join(column.sql for column in columns)
        view = self._workspace.create(f"SELECT id, {cells} FROM {self._sql} WHERE {body}", "VIEW")
        return Table(self._name, view, columns, rows)

    def _rows(self, condition: str, ending: str) -> dict[int, Cells]:
        found = self._workspace.run(
            f"SELECT id, {', '.join(self._cells)} FROM {self._sql} WHERE {self._is_filled} AND ({condition}) {ending}"
        )
        return {row[0]: row[1:] for row in found}

    def _rows_before_overlong(self, top: dict[int, Cells]) -> int:
        """A line that is longer than the usual ones before and after it has a stray separator, and is no header."""
        ids = ", ".join(map(str, top))
        lengths = [
            row[0] for row in self._workspace.run(f"SELECT written FROM {self._sql} WHERE id IN ({ids}) ORDER BY id")
        ]
        usual = max(statistics.multimode(lengths))
        longest = lengths.index(max(lengths))
        return longest if usual in lengths[:longest] and usual in lengths[longest:] else len(top)

    def _written(self, row_id: int) -> int:
        return int(self._workspace.row(f"SELECT written FROM {self._sql} WHERE id = {row_id}")[0])

    def _leave_out(self, row_id: int, cells: Cells, reason: str) -> None:
        self._left_out.append(row_id)
        self._notes.append(f"{self._name}: left out a row {reason}: {_shown(cells)}")

    def _leave_out_units(self, rows: dict[int, Cells]) -> None:
        """A first row that has words, and only over columns of figures, gives their units."""
        if len(rows) < 3:
            return
        (row_id, first), *rest = rows.items()
        for number, cell in enumerate(first):
            below = [cells[number] or "" for _, cells in rest if cells[number]]
            if cell and (any(map(str.isdigit, cell)) or not below or not all(map(_is_figure, below))):
                return
        self._leave_out(row_id, first, "of units")

    def _leave_out_footers(self, header_id: int, header: Cells) -> None:
        """Lines of one cell that stand apart below the table, such as a source, a row count or a code fence."""
        if _filled(header) < 2:
            return
        last = self._rows(f"id > {header_id}", "ORDER BY id DESC LIMIT 10")
        footers: dict[int, Cells] = {}
        for row_id, cells in last.items():
            words = next(filter(None, cells))
            if _filled(cells) > 1 or (" " not in words and any(map(str.isalnum, words))):
                break
            footers[row_id] = cells
            follows_gap = row_id - 1 not in last and row_id != min(last)
            if follows_gap or self._written(row_id) == 1:
                for footer_id in list(footers):
                    self._leave_out(footer_id, footers.pop(footer_id), "below the table")

    def _leave_out_totals(self, header_id: int) -> None:
        """A total has only figures beside its caption. Since a firm may be called Total, it must also add up."""
        caption = f"coalesce({', '.join(self._cells)})"
        last_id = self._workspace.row(f"SELECT max(id) FROM {self._sql} WHERE {self._is_filled}")[0]
        suspect = f"id > {header_id} AND (contains({caption}, 'otal') OR contains({caption}, 'OTAL') OR id = {last_id})"
        previous_total = header_id
        for row_id, cells in self._rows(suspect, f"ORDER BY id LIMIT {_MOST_TOTAL_ROWS}").items():
            first, *rest = filter(None, cells)
            has_caption = bool(re.search(r"\b(sub)?totals?\b", first, re.IGNORECASE))
            is_bare = cells[0] is None and _is_figure(first)
            if not (has_caption or is_bare) or not all(map(_is_figure, rest)) or row_id in self._left_out:
                continue
            is_plainly_total = re.fullmatch(_TOTAL, first, re.IGNORECASE) and None in cells
            if is_plainly_total or any(self._adds_up(start, row_id, cells) for start in {header_id, previous_total}):
                self._leave_out(row_id, cells, "of totals")
                previous_total = row_id

    def _adds_up(self, start: int, row_id: int, cells: Cells) -> bool:
        """Whether one of the row's figures is the sum of those above it, back to the row `start`."""
        above = f"id > {start} AND id < {row_id} AND id NOT IN ({', '.join(map(str, [-1, *self._left_out]))})"
        for column, cell in zip(self._cells, cells, strict=True):
            if cell and _is_figure(cell):
                bare = f"replace({column}, unit_of({column}), '')"
                for reader in ("read_number", "read_comma_number"):
                    number = f"{reader}({bare})::DOUBLE"
                    written, total, terms = self._workspace.row(
                        f"SELECT max({number}) FILTER (id = {row_id}), sum({number}) FILTER ({above}), "
                        f"count({number}) FILTER ({above}) FROM {self._sql} WHERE id BETWEEN {start} AND {row_id}"
                    )
                    is_subtotal = terms == 1 and None in cells and not _is_figure(next(filter(None, cells)))
                    if written and (terms > 1 or is_subtotal) and math.isclose(written, total, abs_tol=0.011):
                        return True
        return False

    def _leave_out_repeated_headers(self, header_id: int, header: Cells) -> None:
        same = " AND ".join(f"{cell} = {text(name)}" for cell, name in zip(self._cells, header, strict=True) if name)
        if _filled(header) > 1 and (repeats := self._rows(f"id > {header_id} AND {same}", "")):
            self._left_out += repeats
            self._notes.append(f"{self._name}: left out {counted(len(repeats), 'repeat')} of the header.")

    def _check_no_row_is_longer(self, header_id: int) -> None:
        """An extra cell comes from a separator inside a value, and has pushed the row's other cells along."""
        written = self._written(header_id)
        if written < len(self._cells):
            beyond = f"coalesce({', '.join(self._cells[written:])}) IS NOT NULL"
            for cells in self._rows(f"id > {header_id} AND {beyond}", "ORDER BY id LIMIT 1").values():
                raise UsageError(
                    f"{self._name} has a row with more cells than its header ({_shown(cells)}). "
                    "Put quotes around the value that holds a separator."
                )

    def _check_short_rows(self, header_id: int, body: str) -> None:
        is_short = f"written < {self._written(header_id)}"
        short_rows, first_short, last_id = self._workspace.row(
            f"SELECT count(*) FILTER ({is_short}), min(id) FILTER ({is_short}), max(id) FROM {self._sql} WHERE {body}"
        )
        if short_rows and first_short == last_id:
            cells = self._rows(f"id = {last_id}", "")[last_id]
            raise UsageError(
                f"{self._name} looks cut off: its last row has fewer cells than its header ({_shown(cells)}). "
                "Export it again, or complete the row."
            )
        if short_rows:
            self._notes.append(f"{self._name}: {counted(short_rows, 'row')} ended early, and the rest is empty.")


def _header_position(rows: list[Cells]) -> int:
    """The first of the fullest rows, unless it holds figures and a row of names above it leaves some out."""
    width = max(map(_filled, rows))
    fullest = next(position for position, row in enumerate(rows) if _filled(row) == width)
    names_above = [
        position
        for position, row in enumerate(rows[:fullest])
        if 2 * _filled(row) > width and not any(_is_figure(cell) for cell in row if cell)
    ]
    if names_above and _looks_like_values(rows[fullest], rows[fullest + 1 :]):
        return max(names_above, key=lambda position: _filled(rows[position]))
    return fullest


def _looks_like_values(row: Cells, below: list[Cells]) -> bool:
    """Whether it has a figure that is no year, or a value that comes again in its column."""
    for number, cell in enumerate(row):
        if cell and _is_figure(cell) and not _YEAR.fullmatch(cell):
            return True
        if cell and any(comparable(cell) == comparable(other[number] or "") for other in below):
            return True
    return False


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def _filled(cells: Cells) -> int:
    return sum(cell is not None for cell in cells)


def _shown(cells: Cells) -> str:
    shown = ", ".join(filter(None, cells))
    return shown if len(shown) <= 70 else f"{shown[:67]}..."
