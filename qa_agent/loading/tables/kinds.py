"""What kind of value a column holds, and the SQL that reads it."""

from dataclasses import dataclass
from typing import NamedTuple

from qa_agent.loading.tables.mapping import ColumnRule, DateOrder, Kind
from qa_agent.loading.tables.names import ends_with, is_key_name, mentions
from qa_agent.loading.tables.workspace import Column, Table, Workspace, text
from qa_agent.text import currency_sign_in

SAMPLE_ROWS = 3000
_ENOUGH = 0.9  # the share of a column's values that must fit a kind
_SERIAL_DAYS = (10_000, 80_000)  # from 1927 to 2119


class _Evidence(NamedTuple):
    """How many of a column's sampled cells can be read in each way."""

    cells: int
    point_numbers: int
    comma_numbers: int
    either_number: int  # such as 1,234, which is a different number each way
    digit_codes: int
    units: list[str] | None
    lowest: float | None
    highest: float | None
    truths: int
    lone_letters: int
    day_first: int
    month_first: int
    any_date: int
    either_date: int  # such as 01/02/2024
    short_years: int
    zoned: int
    lists: int
    distinct: int


_EVIDENCE = """
SELECT position, sum(cells),
    tally(cells, point IS NOT NULL), tally(cells, comma IS NOT NULL), tally(cells, point::DOUBLE <> comma::DOUBLE),
    tally(cells, is_digit_code(value)),
    list(DISTINCT unit ORDER BY unit) FILTER (unit <> '' AND coalesce(point, comma) IS NOT NULL),
    min(point::DOUBLE), max(point::DOUBLE),
    tally(cells, read_truth(value) IS NOT NULL), tally(cells, length(value) = 1),
    tally(cells, day_first IS NOT NULL), tally(cells, month_first IS NOT NULL),
    tally(cells, coalesce(day_first, month_first) IS NOT NULL), tally(cells, day_first <> month_first),
    tally(cells, NOT regexp_matches(value, '\\d{{4}}')),
    tally(cells, read_zoned_date(value) IS NOT NULL), tally(cells, read_list(value) IS NOT NULL), count(*)
FROM (
    SELECT *, read_number(bare) AS point, read_comma_number(bare) AS comma,
        read_date(value, true) AS day_first, read_date(value, false) AS month_first
    FROM (SELECT *, unit_of(value) AS unit, replace(value, unit, '') AS bare FROM {samples} WHERE NOT is_gap(value))
) GROUP BY position
"""


@dataclass(eq=False)
class Profile:
    """What is known of one column, from a sample of its cells."""

    table: Table
    column: Column
    filled: int
    rule: ColumnRule
    position: int  # among the columns of all tables
    remark: str = ""

    @property
    def header(self) -> str:
        return self.column.header


class Profiles:
    """A profile of every column. `samples` is an SQL table of each one's position, values and their counts."""

    def __init__(self, workspace: Workspace, tables: list[Table]) -> None:
        self._workspace = workspace
        self._distinct: dict[int, int] = {}
        self.all: list[Profile] = []
        self.samples = workspace.create("SELECT 0 AS position, '' AS value, 0::BIGINT AS cells LIMIT 0")
        for table in tables:
            self._sample(table)
        evidence = {row[0]: _Evidence(*row[1:]) for row in workspace.run(_EVIDENCE.format(samples=self.samples))}
        self._evidence = evidence
        for position, distinct in workspace.run(f"SELECT position, count(*) FROM {self.samples} GROUP BY position"):
            if self.all[position].filled < SAMPLE_ROWS:
                self._distinct[position] = distinct
        conventions = _Conventions(list(evidence.values()))
        for profile in self.all:
            if profile.position in evidence:
                profile.rule, profile.remark = _choose(profile, evidence[profile.position], conventions)
                if profile.rule.kind is Kind.NUMBER and not self._is_number_throughout(profile):
                    profile.rule, profile.remark = ColumnRule(kind=Kind.TEXT), ""

    def of(self, table: Table) -> list[Profile]:
        return [profile for profile in self.all if profile.table is table]

    def sampled_values(self, profile: Profile) -> list[str]:
        query = f"SELECT value FROM {self.samples} WHERE position = {profile.position} ORDER BY value"
        return [value for (value,) in self._workspace.run(query)]

    def distinct(self, profile: Profile) -> int:
        """The exact number of different values."""
        if profile.position not in self._distinct:
            query = f"SELECT count(DISTINCT {profile.column.sql}) FROM {profile.table.sql}"
            self._distinct[profile.position] = self._workspace.row(query)[0]
        return self._distinct[profile.position]

    def is_nearly_unique(self, profile: Profile) -> bool:
        """A key that an export has repeated a few times is still a key."""
        evidence = self._evidence.get(profile.position)
        if evidence is None or evidence.distinct < 0.7 * evidence.cells:
            return False
        estimate = f"SELECT approx_count_distinct({profile.column.sql}) FROM {profile.table.sql}"
        if profile.filled > 30 * SAMPLE_ROWS and self._workspace.row(estimate)[0] < 0.6 * profile.filled:
            return False
        allowed = max(1, profile.filled // 20) if is_key_name(profile.header) and profile.filled >= 8 else 0
        return profile.filled - self.distinct(profile) <= allowed

    def range(self, profile: Profile) -> tuple[float, float]:
        evidence = self._evidence.get(profile.position)
        return (evidence.lowest or 0, evidence.highest or 0) if evidence else (0, 0)

    def _sample(self, table: Table) -> None:
        counts = ", ".join(f"count({column.sql})" for column in table.columns)
        cells = []
        for column, filled in zip(table.columns, self._workspace.row(f"SELECT {counts} FROM {table.sql}"), strict=True):
            position = len(self.all)
            self.all.append(Profile(table, column, filled, ColumnRule(), position))
            chosen = f"hash(id) % {filled // SAMPLE_ROWS + 1} = 0"
            cells.append(f'CASE WHEN {chosen} THEN {column.sql} END AS "{position}"')
        self._workspace.run(
            f"INSERT INTO {self.samples} SELECT position::INTEGER, value, count(*) FROM "
            f"(UNPIVOT (SELECT {', '.join(cells)} FROM {table.sql}) ON COLUMNS(*) INTO NAME position VALUE value) "
            "GROUP BY ALL"
        )

    def _is_number_throughout(self, profile: Profile) -> bool:
        """Codes must survive as written, so all of the column is looked at, and not only the sample."""
        cell = profile.column.sql
        is_code = f"is_digit_code({cell})"
        if is_key_name(profile.header) or mentions(profile.header, "digits"):
            is_code = f"NOT regexp_full_match({cell}, '-?(0|[1-9]\\d{{0,17}})(\\.0)?') AND NOT is_gap({cell})"
        condition = f"CASE WHEN is_plain_integer({cell}) THEN false ELSE {is_code} END"
        return not self._workspace.run(f"SELECT 1 FROM {profile.table.sql} WHERE {condition} LIMIT 1")


class _Conventions:
    """What the columns that can be read only one way say about those that can be read in two."""

    def __init__(self, columns: list[_Evidence]) -> None:
        numbers = [found for found in columns if _fits(max(found.point_numbers, found.comma_numbers), found)]
        dates = [found for found in columns if _fits(found.any_date, found)]
        self.decimals = {_decimal(found) for found in numbers} - {None}
        self.orders = {_order(found) for found in dates} - {None}


def _decimal(found: _Evidence) -> str | None:
    if found.point_numbers == found.comma_numbers:
        return None
    return "." if found.point_numbers > found.comma_numbers else ","


def _order(found: _Evidence) -> DateOrder | None:
    if found.day_first == found.month_first:
        return None
    return DateOrder.DAY_FIRST if found.day_first > found.month_first else DateOrder.MONTH_FIRST


def _fits(cells: int, found: _Evidence) -> bool:
    """One odd cell is allowed in a short column too."""
    return cells >= _ENOUGH * found.cells or cells >= max(4, found.cells - 1)


def _choose(profile: Profile, found: _Evidence, conventions: _Conventions) -> tuple[ColumnRule, str]:
    """The rule, and what the user should know about it."""
    # A column of nothing but N, or F, may as well be North or Female.
    if found.truths == found.cells and (found.distinct > 1 or not found.lone_letters):
        return ColumnRule(kind=Kind.YES_NO), ""
    if found.lists == found.cells:
        return ColumnRule(kind=Kind.LIST), ""
    if _fits(found.zoned, found):
        return ColumnRule(kind=Kind.ZONED_DATE), ""
    if _fits(found.any_date, found):
        return _date_rule(found, conventions)
    numbers = max(found.point_numbers, found.comma_numbers)
    if found.digit_codes or mentions(profile.header, "digits"):
        return ColumnRule(kind=Kind.TEXT), ""
    if _fits(numbers, found):
        return _number_rule(profile, found, conventions)
    for kind, cells in (("numbers", numbers), ("dates", found.any_date + found.zoned)):
        if 2 * cells > found.cells and not is_key_name(profile.header):
            return _as_text(f"it has {kind}, but too many cells of other forms", "a kind")
    return ColumnRule(kind=Kind.TEXT), ""


def _date_rule(found: _Evidence, conventions: _Conventions) -> tuple[ColumnRule, str]:
    if found.any_date > max(found.day_first, found.month_first):
        return _as_text("some dates have the day first, and some the month", "kind: date and an order")
    order = _order(found)
    if order is None and found.either_date:
        if len(conventions.orders) != 1:
            return _as_text("its dates can be read with the day or the month first", "kind: date, order: day first")
        (order,) = conventions.orders
    remark = "years of two digits are read as 1969 to 2068" if found.short_years else ""
    return ColumnRule(kind=Kind.DATE, order=order), remark


def _number_rule(profile: Profile, found: _Evidence, conventions: _Conventions) -> tuple[ColumnRule, str]:
    units = found.units or [""]
    if len(units) > 1:
        return _as_text(f"it mixes {' and '.join(units)}, which cannot be added up", "a kind and a unit")
    decimal = _decimal(found)
    if decimal is None and found.either_number:
        if len(conventions.decimals) == 1:
            (decimal,) = conventions.decimals
        elif profile.table.has_semicolons or conventions.decimals:
            return _as_text("1,234 and 1.234 can each be read in two ways", "kind: number, decimal: ','")
    is_in_serial_range = _SERIAL_DAYS[0] <= (found.lowest or 0) and (found.highest or 0) <= _SERIAL_DAYS[1]
    if units == [""] and is_in_serial_range and _is_date_name(profile.header):
        return ColumnRule(kind=Kind.DATE, order=DateOrder.SERIAL), "its numbers are read as a spreadsheet's dates"
    if units == [""]:
        units = [currency_sign_in(profile.header) or profile.table.currencies.get(profile.column, "")]
    kind = {"": Kind.NUMBER, "%": Kind.PERCENT}.get(units[0], Kind.MONEY)
    unit = units[0] if kind is Kind.MONEY else ""
    return ColumnRule(kind=kind, unit=unit, decimal="," if decimal == "," else "."), ""


def _is_date_name(header: str) -> bool:
    """Revenue to date is no date."""
    is_amount = mentions(header, "measure") or "to date" in header.lower().replace("_", " ")
    return not is_amount and (ends_with(header, "date") or header.lower().startswith("date"))


def _as_text(reason: str, setting: str) -> tuple[ColumnRule, str]:
    return ColumnRule(kind=Kind.TEXT), f"kept as text, since {reason}. To read it, give it {setting} in the mapping"


def reader(rule: ColumnRule, cell: str) -> str:
    """SQL for the value of a cell, or NULL if the cell is not of the column's kind."""
    read_number = "read_comma_number" if rule.decimal == "," else "read_number"
    match rule.kind:
        case Kind.NUMBER | Kind.MONEY:
            return f"{read_number}(replace({cell}, {text(rule.unit)}, ''))" if rule.unit else f"{read_number}({cell})"
        case Kind.PERCENT:
            # Beside 15%, a bare 0.2 could be 0.2% or 20%.
            return f"CASE WHEN contains({cell}, '%') OR {cell} = '0' THEN {read_number}(replace({cell}, '%', '')) END"
        case Kind.YES_NO:
            return f"coalesce(read_truth({cell}), CASE {cell} WHEN '1' THEN true WHEN '0' THEN false END)"
        case Kind.DATE if rule.order is DateOrder.SERIAL:
            return f"read_serial_date({cell})"
        case Kind.DATE:
            day_first = "NULL::BOOLEAN" if rule.order is None else str(rule.order is DateOrder.DAY_FIRST)
            return f"read_date({cell}, {day_first})"
        case Kind.ZONED_DATE:
            return f"read_zoned_date({cell})"
        case Kind.LIST:
            return f"read_list({cell})"
    return cell
