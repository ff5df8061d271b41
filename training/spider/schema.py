"""Finds what each table and foreign key of a SQLite database became in its graph."""

import re
import sqlite3
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from qa_agent.catalog.model import Catalog, Edge, ElementType, Property


class Unsupported(Exception):
    """The SQL says something that one line of the corpus cannot."""


@dataclass(eq=False)
class Table:
    """A table that became a label, or a relationship type if it only links two others. Column names are lower case."""

    name: str
    element: ElementType
    columns: list[str]
    keys: set[str]
    foreign_keys: list["ForeignKey"] = field(default_factory=list)

    def property(self, column: str) -> Property | None:
        return next((found for name, found in self.element.properties.items() if name.lower() == column), None)

    def foreign_key(self, column: str) -> "ForeignKey | None":
        return next((key for key in self.foreign_keys if column in key.columns), None)

    def origins(self, column: str) -> list[tuple["Table", str]]:
        """The column itself, then the column that it refers to, and so on."""
        found = [(self, column)]
        while key := found[-1][0].foreign_key(found[-1][1]):
            origin = key.target, key.columns[found[-1][1]]
            if origin in found:
                break
            found.append(origin)
        return found


@dataclass(eq=False)
class ForeignKey:
    """`columns` maps each column to the target's. The two keys of a linking table share an edge, start first."""

    columns: dict[str, str]
    target: Table
    edge: Edge


class Schema:
    def __init__(self, database: sqlite3.Connection, catalog: Catalog) -> None:
        self.database, self.catalog = database, catalog
        self.tables: dict[str, Table] = {}
        for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table := self._read_table(name):
                self.tables[name.lower()] = table
        for table in self.tables.values():
            table.foreign_keys = self._read_foreign_keys(table)

    def stored_text(self, table: Table, column: str, text: str) -> str:
        """The stored spelling of a value, or the text itself if no row holds it."""
        query = f'SELECT "{column}" FROM "{table.name}" WHERE lower(trim("{column}")) = lower(trim(?))'
        row = self.database.execute(query, [text]).fetchone()
        return str(row[0]) if row else text

    def _read_table(self, name: str) -> Table | None:
        columns = self.database.execute("SELECT lower(name), pk FROM pragma_table_info(?)", [name]).fetchall()
        names = [column for column, _ in columns]
        primary = {column for column, place in columns if place}
        (rows,) = self.database.execute(f'SELECT count(*) FROM "{name}"').fetchone()
        fitting = [
            element
            for element in self.catalog.owners.values()
            if element.count == rows
            and {known.lower() for known in element.properties} <= set(names)
            and (not element.is_type or _letters(element.name) == _letters(name))
        ]
        if not fitting:
            return None
        element = max(fitting, key=lambda element: (len(element.properties), _likeness(element.name, name)))
        return Table(name, element, names, primary if len(primary) == 1 else set())

    def _read_foreign_keys(self, table: Table) -> list[ForeignKey]:
        query = 'SELECT id, lower("table"), lower("from"), lower("to") FROM pragma_foreign_key_list(?)'
        declared: dict[tuple[int, str], dict[str, str]] = {}
        for number, target, column, target_column in self.database.execute(query, [table.name]):
            declared.setdefault((number, target), {})[column] = target_column
        keys = []
        for (_, name), columns in declared.items():
            target = self.tables.get(name)
            if target and (edge := self._edge_for(table, next(iter(columns)), target)):
                target.keys |= set(columns.values())
                keys.append(ForeignKey(columns, target, edge))
        keys.sort(key=lambda key: table.columns.index(next(iter(key.columns))))
        if table.element.is_type:
            keys.sort(key=lambda key: key.target.element.name != key.edge.start)
        return keys

    def _edge_for(self, table: Table, column: str, target: Table) -> Edge | None:
        if table.element.is_type:
            return next(edge for edge in self.catalog.edges if edge.type == table.element.name)
        linking = {other.element.name for other in self.tables.values() if other.element.is_type}
        ends = table.element.name, target.element.name
        edges = [edge for edge in self.catalog.edges if (edge.start, edge.end) == ends and edge.type not in linking]
        named = [edge for edge in edges if _letters(edge.type) in _letters(column)]
        unnamed = [edge for edge in edges if edge.type.startswith("HAS_")]
        return max(named or unnamed or edges, key=lambda edge: _likeness(edge.type, column), default=None)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, _letters(first), _letters(second)).ratio()
