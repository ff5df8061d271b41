"""Reads CSV files, workbooks, SQLite and Parquet into the workspace, every cell as text."""

import csv
import datetime
import glob
import io
import re
import sqlite3
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import clevercsv
import duckdb
import python_calamine as calamine

from qa_agent.errors import UsageError
from qa_agent.files import open_text, read_lines
from qa_agent.loading import formats
from qa_agent.loading.tables.currencies import shown_currencies
from qa_agent.loading.tables.layout import Sheet
from qa_agent.loading.tables.names import comparable, listed, mentions
from qa_agent.loading.tables.workspace import Column, ForeignKey, Table, Workspace, text
from qa_agent.text import name_words, unused

MAX_BYTES = 5_000_000_000
MAX_TABLES = 500
MAX_COLUMNS = 1000
MAX_UNPACKED_WORKBOOK = 500_000_000
MAX_SHEET_CELLS = 30_000_000
_SAMPLE_CHARACTERS = 100_000
_DELIMITERS = [",", ";", "\t", "|"]
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"[^>/]*>')


def read_tables(workspace: Workspace, files: list[Path], notes: list[str]) -> list[Table]:
    """The tables of these files. What is left out of them is added to `notes`."""
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise UsageError(f"The tables are over {MAX_BYTES / 1e9:.0f} GB in all. Load a part of them.")
    _check_table_count(len(files))
    reader = _Reader(workspace, notes)
    tables: list[Table] = []
    for file in files:
        for table in reader.read(file):
            table.name = unused(table.name, {other.name for other in tables}, " ")
            tables.append(table)
        _check_table_count(len(tables))
    if not any(table.rows for table in tables):
        raise UsageError(f"{files[0]} has no rows below its header, so nothing was loaded. Check the export.")
    return _stack_parts(workspace, tables, notes)


class _Reader:
    def __init__(self, workspace: Workspace, notes: list[str]) -> None:
        self._workspace, self._notes = workspace, notes

    def read(self, path: Path) -> list[Table]:
        extension = formats.extension(path)
        name = Path(path.name.removesuffix(".gz").removesuffix(".GZ")).stem
        try:
            if extension in formats.TEXT_TABLES:
                return self._text_file(path, name)
            if extension in formats.WORKBOOKS:
                return self._workbook(path, name)
            if extension in formats.PARQUET:
                return [self._parquet(path, name)]
            return self._sqlite(path)
        except calamine.PasswordError:
            raise UsageError(f"{path} has a password. Save a copy without one.") from None
        except (duckdb.Error, sqlite3.Error, calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
            raise UsageError(f"Cannot read {path}: {_cause(error)}. Nothing was loaded.") from None

    def _text_file(self, path: Path, name: str) -> list[Table]:
        with open_text(path) as file:
            start = file.read(_SAMPLE_CHARACTERS)
            has_windows_line_ends = "\r\n" in (file.newlines or ())
        dialect = clevercsv.Detector().detect(start[: start.rfind("\n", 0, 20_000) + 1 or None], _DELIMITERS)
        delimiter = dialect.delimiter if dialect and dialect.delimiter else ","
        # Tab-separated files are often written with no quoting at all.
        is_unquoted = delimiter == "\t" and '"' in start and not (dialect and dialect.quotechar)
        quote = None if is_unquoted else '"'
        rows = list(csv.reader(io.StringIO(start), delimiter=delimiter, quotechar=quote, skipinitialspace=True))
        width = max(map(len, rows), default=0) or 1
        # DuckDB takes the first line break for the file's own, though it may be inside a header that Excel wrapped.
        is_wrapped = bool(rows) and any("\n" in cell for cell in rows[0])
        line_end = "\\r\\n" if is_wrapped and has_windows_line_ends else ""
        sheet = self._sheet(name, _read_csv(path, width, delimiter, quote or "", line_end))
        if sheet.ends_short() and not is_unquoted:
            _check_quotes_close(path, delimiter)
        table = sheet.table()
        if table is None:
            raise UsageError(f"{path} is empty, so nothing was loaded. Check the file.")
        table.has_semicolons = delimiter == ";"
        return [table]

    def _workbook(self, path: Path, name: str) -> list[Table]:
        _check_workbook_size(path)
        tables, currencies = [], shown_currencies(path)
        with calamine.CalamineWorkbook.from_path(path) as workbook:
            sheets = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
            _check_table_count(len(sheets))
            for sheet_name in sheets:
                cells = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
                rows = cells.to_python(preserve_errors=True)
                if rows and (table := self._sheet(sheet_name, self._through_csv(rows, len(rows[0]))).table()):
                    first_column = cells.start[1] if cells.start else 0
                    for column in table.columns:
                        place = first_column + int(column.sql.removeprefix("c"))
                        if sign := currencies.get((sheet_name, place)):
                            table.currencies[column] = sign
                    tables.append(table)
        prose = [table for table in tables if _is_prose(table)]
        if len(prose) < len(tables):
            self._notes += [f"{table.name}: left out, since the sheet holds notes and no table." for table in prose]
            tables = [table for table in tables if table not in prose]
        if len(tables) == 1 and re.fullmatch(
            r"(sheet|tabelle|feuil|hoja|table|data|export) ?\d*", tables[0].name.lower()
        ):
            tables[0].name = name
        return tables

    def _parquet(self, path: Path, name: str) -> Table:
        source = f"read_parquet({_file(path)}, hive_partitioning = false)"
        columns = self._workspace.columns_of(source)
        cells = [
            f"to_json(#{number})::VARCHAR" if type_.endswith(("]", ")")) and "DECIMAL" not in type_ else f"#{number}"
            for number, (_, type_) in enumerate(columns, 1)
        ]
        as_text = ", ".join(f"{cell}::VARCHAR AS p{number}" for number, cell in enumerate(cells))
        return self._sheet(name, f"(SELECT {as_text} FROM {source})").as_table([header for header, _ in columns])

    def _sqlite(self, path: Path) -> list[Table]:
        if not formats.is_sqlite(path):
            raise UsageError(f"{path} is not an SQLite database. Unpack it if it is compressed, or export it as CSV.")
        tables = []
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            listing = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"
            names = sorted(name for (name,) in database.execute(listing))
            _check_table_count(len(names))
            for name in names:
                rows = database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
                header = [column[0] for column in rows.description]
                table = self._sheet(name, self._through_csv(rows, len(header))).as_table(header)
                table.declared_key = _primary_key(database, name)
                table.declared_joins = _foreign_keys(database, name)
                tables.append(table)
        return tables

    def _through_csv(self, rows: Iterable[Sequence[Any]], width: int) -> str:
        """The quick way from Python into DuckDB. Returns the SQL that reads the rows."""
        path = self._workspace.new_file()
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_cell_text, row) for row in rows)
        return _read_csv(path, width, line_end="\\r\\n")

    def _sheet(self, name: str, source: str) -> Sheet:
        columns = [f'"{column}"' for column, _ in self._workspace.columns_of(source)]
        if len(columns) > MAX_COLUMNS:
            raise UsageError(f"{name} has over {MAX_COLUMNS:,} columns. Remove those that you will not ask about.")
        cells = ", ".join(f"tidy({column}) AS c{number}" for number, column in enumerate(columns))
        last_written = " ".join(
            f"WHEN {column} IS NOT NULL THEN {number}" for number, column in reversed(list(enumerate(columns, 1)))
        )
        sql = self._workspace.create(
            f"SELECT (row_number() OVER () - 1)::INTEGER AS id, (CASE {last_written} ELSE 0 END)::SMALLINT AS written, "
            f"{cells} FROM {source}"
        )
        return Sheet(self._workspace, name, sql, len(columns), self._notes)


def _read_csv(path: Path, width: int, delimiter: str = ",", quote: str = '"', line_end: str = "") -> str:
    """An empty cell is read as empty text, so that NULL marks only the cells that a short line lacks."""
    columns = ", ".join(f"'p{number}': 'VARCHAR'" for number in range(width))
    new_line = f"new_line = {text(line_end)}, " if line_end else ""
    compression = "gzip" if path.suffix.lower() == ".gz" else "none"
    return (
        f"read_csv({_file(path)}, auto_detect = false, header = false, columns = {{{columns}}}, "
        f"delim = {text(delimiter)}, quote = {text(quote)}, escape = {text(quote)}, compression = '{compression}', "
        f"{new_line}nullstr = chr(1), null_padding = true, parallel = false, hive_partitioning = false)"
    )


def _check_quotes_close(path: Path, delimiter: str) -> None:
    """DuckDB takes a quote that is never closed, and all that follows it, for one short row."""
    rows = csv.reader(read_lines(path), delimiter=delimiter, strict=True, skipinitialspace=True)
    last_whole = 0
    try:
        for _ in rows:
            last_whole = rows.line_num
    except csv.Error:
        raise UsageError(
            f"{path}, line {last_whole + 1}: a quote is never closed. Close it, or export again."
        ) from None


def _file(path: Path) -> str:
    return text(glob.escape(str(path.absolute())))


def _cell_text(value: Any) -> Any:
    match value:
        case float() if value.is_integer() and abs(value) < 1e18:
            return int(value)
        case bytes():
            return value.hex()
        case datetime.timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        case calamine.CellError():
            return value.value
    return value


def _cause(error: Exception) -> str:
    """DuckDB follows the cause with the line itself, and with advice on options that our users cannot set."""
    message = str(error)
    if "unicode" in message.lower():
        return "it is not UTF-8 text. Save it as UTF-8"
    lines = message.partition("Possible")[0].strip().splitlines() or ["it is damaged"]
    told = [line for line in lines if not line.startswith("Original Line")]
    return re.sub(r"^\w[\w ]* Error: ", "", ". ".join(dict.fromkeys(filter(None, (told[0], told[-1])))))[:300].rstrip(
        ". "
    )


def _check_table_count(tables: int) -> None:
    if tables > MAX_TABLES:
        raise UsageError(f"There are over {MAX_TABLES} tables. Load those that you will ask about.")


def _check_workbook_size(path: Path) -> None:
    """A sheet is held whole in memory, as a grid that reaches to its farthest cell."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_WORKBOOK:
            raise UsageError(f"{path} unpacks to over {MAX_UNPACKED_WORKBOOK / 1e6:.0f} MB. Save its sheets as CSV.")
        for member in archive.infolist():
            # Reading fails on a member that is longer than the archive says.
            with archive.open(member) as file:
                width = height = 0
                while chunk := file.read(2**22):
                    if cells := _FILLED_CELL.findall(chunk):
                        width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                        height = max(height, *(int(row) for _, row in cells))
                    if width * height > MAX_SHEET_CELLS:
                        raise UsageError(
                            f"A sheet of {path} spans over {MAX_SHEET_CELLS:,} cells. "
                            "Delete any stray cell far from the table, or save the sheet as CSV."
                        )


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _is_prose(table: Table) -> bool:
    return len(table.columns) == 1 and (mentions(table.name, "notes_sheet") or table.columns[0].header.count(" ") > 1)


def _primary_key(database: sqlite3.Connection, table: str) -> tuple[str, ...]:
    rows = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
    return tuple(name for (name,) in rows)


def _foreign_keys(database: sqlite3.Connection, table: str) -> list[ForeignKey]:
    rows = database.execute(
        'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq', [table]
    )
    keys = []
    for (_, target), group in groupby(rows, key=lambda row: row[:2]):
        _, _, columns, target_columns = zip(*group, strict=True)
        keys.append(
            ForeignKey(columns, target, target_columns if all(target_columns) else _primary_key(database, target))
        )
    return list(dict.fromkeys(keys))


def _stack_parts(workspace: Workspace, tables: list[Table], notes: list[str]) -> list[Table]:
    """Tables with the same columns, whose names differ only in a date or a number, are parts of one."""
    groups: dict[Any, list[Table]] = defaultdict(list)
    for table in tables:
        words = [word for word in name_words(table.name) if not word.isdigit() and word not in listed("month")]
        headers = frozenset(comparable(column.header) for column in table.columns)
        is_declared = table.declared_key or table.declared_joins
        groups[" ".join(words), headers, table.name if is_declared else ""].append(table)

    stacked: list[Table] = []
    for (name, *_), parts in groups.items():
        if len(parts) == 1:
            stacked += parts
            continue
        first = parts[0]
        source = Column(unused("Source", {column.header for column in first.columns}, " "), "part")
        selects = [
            f"SELECT {number} AS position, id, {text(part.name)} AS part, "
            + ", ".join(f"{part[column.header].sql} AS {column.sql}" for column in first.columns)
            + f" FROM {part.sql}"
            for number, part in enumerate(parts)
        ]
        sql = workspace.create(
            "SELECT row_number() OVER (ORDER BY position, id) AS id, * EXCLUDE (position, id) "
            f"FROM ({' UNION ALL '.join(selects)})"
        )
        name = unused(name or "rows", {table.name for table in tables + stacked if table not in parts}, " ")
        whole = Table(name, sql, [*first.columns, source], sum(part.rows for part in parts), first.has_semicolons)
        for column, sign in first.currencies.items():
            if all(part.currencies.get(part[column.header]) == sign for part in parts):
                whole.currencies[column] = sign
        stacked.append(whole)
        notes.append(f'{name}: made of {", ".join(part.name for part in parts)}. "{source.header}" says which.')
    return stacked
