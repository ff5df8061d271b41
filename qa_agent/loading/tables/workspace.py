"""The scratch DuckDB database in which tables are held as text. No name from a user's file is ever SQL in it."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from qa_agent.errors import QaError
from qa_agent.loading.tables.names import listed, same_name


class ForeignKey(NamedTuple):
    """A join between tables, by the names of tables and columns."""

    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]


@dataclass(frozen=True)
class Column:
    header: str
    sql: str


@dataclass(eq=False)
class Table:
    """Beside its columns, the SQL table has `id`, which rises from row to row."""

    name: str
    sql: str
    columns: list[Column]
    rows: int
    has_semicolons: bool = False
    declared_key: tuple[str, ...] = ()
    declared_joins: list[ForeignKey] = field(default_factory=list)
    currencies: dict[Column, str] = field(default_factory=dict)  # the signs that a workbook shows beside bare numbers

    def find(self, header: str) -> Column | None:
        exact = [column for column in self.columns if column.header == header]
        alike = [column for column in self.columns if same_name(column.header, header)]
        return next(iter(exact + alike), None)

    def __getitem__(self, header: str) -> Column:
        column = self.find(header)
        if column is None:
            raise KeyError(header)
        return column


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = count()
        settings: dict[str, Any] = {
            "memory_limit": "1200MB",
            "temp_directory": str(folder / "spill"),
            "max_temp_directory_size": "20GB",
            "autoinstall_known_extensions": False,
        }
        self._connection = duckdb.connect(config=settings)
        self.run("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        self.run(Path(__file__).with_name("cells.sql").read_text(encoding="utf-8"))
        self.run(f"CREATE MACRO is_gap(cell) AS lower(cell) IN ({', '.join(map(text, sorted(listed('gap'))))})")

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            return self._connection.execute(sql).fetchall()
        except duckdb.OutOfMemoryException:
            raise QaError("The tables need more memory or disk than there is. Load a part of them.") from None
        except duckdb.IOException as error:
            raise QaError(f"{str(error).rstrip('.')}. Check the files and the free space.") from None

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.run(sql)[0]

    def columns_of(self, source: str) -> list[tuple[str, str]]:
        """The name and type of each column of a table, or of a function that reads a file."""
        return [(row[0], row[1]) for row in self.run(f"DESCRIBE SELECT * FROM {source}")]

    def create(self, query: str, kind: str = "TABLE") -> str:
        """Keep the query's result as a table or a view, and return its name."""
        name = f"t{next(self._numbers)}"
        self.run(f"CREATE {kind} {name} AS {query}")
        return name

    def new_file(self) -> Path:
        return self.folder / f"{next(self._numbers)}.csv"

    def close(self) -> None:
        self._connection.close()


def text(value: object) -> str:
    """An SQL string. Parameters are not used, because DuckDB imports pandas to bind one."""
    return "'" + str(value).replace("'", "''").replace("\0", "") + "'"
