"""Applies a mapping: writes the files that Neo4j's importer reads, and says what was found on the way."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from qa_agent.errors import UsageError
from qa_agent.loading.tables import spellings
from qa_agent.loading.tables.kinds import reader
from qa_agent.loading.tables.mapping import ColumnRule, Entity, Join, Kind, Mapping, TableRule
from qa_agent.loading.tables.names import is_key_name, property_for
from qa_agent.loading.tables.workspace import Column, Table, Workspace, text
from qa_agent.morphology import counted
from qa_agent.text import unused

_LIST_SEPARATOR = 0x1F
_EXAMPLES = 3


@dataclass
class Staged:
    """Files in the workspace's folder, and what they hold."""

    options: list[str] = field(default_factory=list)  # for the importer
    nodes: int = 0
    relationships: int = 0
    outline: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


class _Part(NamedTuple):
    """A table of the files, or one made of the things that a flat sheet repeats."""

    table: Table
    rule: TableRule


class _Field(NamedTuple):
    """A column of a file for the importer."""

    header: str
    sql: str


def stage(workspace: Workspace, mapping: Mapping, tables: dict[str, Table]) -> Staged:
    parts: dict[str, _Part] = {}
    for name, rule in mapping.tables.items():
        if rule.label or rule.relationship:
            part = _Part(_with_merges(workspace, tables[name], rule), rule.model_copy(deep=True))
            for entity in rule.entities:
                entity_name = unused(f"{name} ({entity.label})", {*parts, *mapping.tables}, " ")
                part, parts[entity_name] = _split_off(workspace, part, entity, entity_name)
            parts[name] = part
    return _Stager(workspace, parts).stage()


def _with_merges(workspace: Workspace, table: Table, rule: TableRule) -> Table:
    """The table under the mapping's headers, with the spellings that it merges made one."""
    columns, cells = [], []
    for header, column_rule in rule.columns.items():
        cell = table[header].sql
        columns.append(Column(header, cell))
        cases = " ".join(f"WHEN {text(old)} THEN nullif({text(new)}, '')" for old, new in column_rule.merge.items())
        cells.append(f"CASE {cell} {cases} ELSE {cell} END AS {cell}" if cases else cell)
    view = workspace.create(f"SELECT id, {', '.join(cells)} FROM {table.sql}", "VIEW")
    return Table(table.name, view, columns, table.rows)


def _split_off(workspace: Workspace, part: _Part, entity: Entity, name: str) -> tuple[_Part, _Part]:
    """The rest of the sheet, and a table of the entity. A cell that differs from its thing's stays on its row."""
    table, rule = part
    key, *described = [table[header] for header in entity.columns]
    firsts = "".join(f", arg_min({column.sql}, id) AS {column.sql}" for column in described)
    things = workspace.create(
        f"SELECT min(id) AS id, as_key({key.sql}) AS {key.sql}{firsts} FROM {table.sql} "
        f"WHERE {key.sql} IS NOT NULL GROUP BY 2 ORDER BY 1"
    )
    cells = [
        f"nullif(sheet.{column.sql}, thing.{column.sql}) AS {column.sql}"
        if column in described
        else f"sheet.{column.sql}"
        for column in table.columns
    ]
    rest = workspace.create(
        f"SELECT sheet.id, {', '.join(cells)} FROM {table.sql} sheet "
        f"LEFT JOIN {things} thing ON as_key(sheet.{key.sql}) = thing.{key.sql} ORDER BY sheet.id"
    )
    thing_rule = TableRule(label=entity.label, columns={header: rule.columns[header] for header in entity.columns})
    rule.columns |= {header: ColumnRule() for header in entity.columns}
    rule.joins.append(Join(columns=[key.header], to=name, key=[key.header], type=entity.type))
    count = workspace.row(f"SELECT count(*) FROM {things}")[0]
    return (
        _Part(Table(table.name, rest, table.columns, table.rows), rule),
        _Part(Table(name, things, [key, *described], count), thing_rule),
    )


class _Stager:
    """Nodes are numbered here and joined here, which spares the importer its slowest step."""

    def __init__(self, workspace: Workspace, parts: dict[str, _Part]) -> None:
        self._workspace, self._parts = workspace, parts
        self._staged = Staged()
        self._has_line_breaks = False
        self._numbered: dict[str, str] = {}
        self._lookups: dict[tuple[str, tuple[str, ...]], str] = {}

    def stage(self) -> Staged:
        staged = self._staged
        for name, (table, rule) in self._parts.items():
            if rule.label:
                node_id = f"{staged.nodes} + row_number() OVER () - 1 AS node"
                self._numbered[name] = self._workspace.create(f"SELECT {node_id}, * FROM {table.sql}")
                staged.nodes += table.rows
        for name, part in self._parts.items():
            self._stage_part(name, part)
        staged.options += [
            "--id-type=actual",
            f"--array-delimiter=U+{_LIST_SEPARATOR:04X}",
            f"--multiline-fields={str(self._has_line_breaks).lower()}",
        ]
        return staged

    def _stage_part(self, name: str, part: _Part) -> None:
        table, rule = part
        rows = self._joined(name, part)
        fields = self._property_fields(name, part, rows)
        rows_in = f"{name}: {counted(table.rows, 'row')}"
        loose_ends = self._loose_ends(name, part, rows)
        if rule.label:
            if rule.key:
                self._lookup(name, rule.key)  # Making it reports any duplicate keys.
            self._write(f"--nodes={rule.label}", [_Field(":ID", "node"), *fields, *loose_ends], rows)
            nodes_out = counted(table.rows, f"{rule.label} node")
            self._staged.outline.append(f"{rows_in} -> {nodes_out}")
            self._outline_columns(rule)
            for number, join in enumerate(rule.joins):
                made = self._write_relationships(join.type, "node", f"end{number}", [], rows)
                pattern = f"({rule.label})-[{join.type}]->({self._parts[join.to].rule.label})"
                self._staged.outline.append(f"    {pattern}: {made:,}, by {', '.join(join.columns)}")
        else:
            made = self._write_relationships(rule.relationship, "end0", "end1", fields, rows)
            start, end = (self._parts[join.to].rule.label for join in rule.joins)
            self._staged.outline.append(f"{rows_in} -> {made:,} ({start})-[{rule.relationship}]->({end})")
            self._outline_columns(rule)
            if made < table.rows:
                self._find(name, f"left out {counted(table.rows - made, 'row')}, since a relationship needs both ends")

    def _joined(self, name: str, part: _Part) -> str:
        """The rows, with the node that each join leads to as end0, end1 and so on."""
        source = self._numbered.get(name, part.table.sql)
        if not part.rule.joins:
            return source
        ends, clauses = [], []
        for number, join in enumerate(part.rule.joins):
            ends.append(f"lookup{number}.node AS end{number}")
            equal = " AND ".join(
                f"as_key(source.{part.table[header].sql}) = lookup{number}.key{position}"
                for position, header in enumerate(join.columns)
            )
            clauses.append(f"LEFT JOIN {self._lookup(join.to, join.key)} lookup{number} ON {equal}")
        return self._workspace.create(f"SELECT source.*, {', '.join(ends)} FROM {source} source {' '.join(clauses)}")

    def _lookup(self, name: str, headers: list[str]) -> str:
        """A table from each value of a key to its first node."""
        if (name, tuple(headers)) not in self._lookups:
            cells = [self._parts[name].table[header].sql for header in headers]
            keys = ", ".join(f"as_key({cell}) AS key{position}" for position, cell in enumerate(cells))
            lookup = self._lookups[name, tuple(headers)] = self._workspace.create(
                f"SELECT {keys}, min(node) AS node, count(*) AS uses FROM {self._numbered[name]} "
                f"WHERE {_all_filled(cells)} GROUP BY ALL"
            )
            repeated, examples = self._count(lookup, "uses > 1", "key0")
            if repeated:
                self._find(
                    f"{name}, {' and '.join(headers)}",
                    f"{counted(repeated, 'duplicate key')} ({examples}). Each row is a node, and joins go to the first",
                )
        return self._lookups[name, tuple(headers)]

    def _property_fields(self, name: str, part: _Part, rows: str) -> list[_Field]:
        fields: list[_Field] = []
        joining = {header for join in part.rule.joins for header in join.columns}
        moved = {header for entity in part.rule.entities for header in entity.columns}
        for header, rule in part.rule.columns.items():
            cell, place = part.table[header].sql, f"{name}, {header}"
            if rule.property and (type_ := self._plain_type(rule, cell, rows)):
                fields.append(_Field(f"{rule.property}:{type_}", cell))
            elif rule.property:
                fields.append(self._typed_field(rule, cell, rows))
                fields += self._misfits(place, header, rule, cell, rows, part.rule)
                if rule.kind in (Kind.TEXT, None):
                    self._find_spellings(place, cell, rows, self._is_joined_to(name, header))
            elif header in moved - joining:
                differing, examples = self._count(rows, f"{cell} IS NOT NULL", cell)
                if differing:
                    fields.append(kept := self._as_written(header, part.rule, cell, rows))
                    self._find(
                        place,
                        f"{counted(differing, 'cell')} at odds with an earlier row about the same thing ({examples}), "
                        f"kept as {kept.header}",
                    )
            elif header not in joining:
                self._find(place, "left out, since the mapping gives it no property")
        return fields

    def _plain_type(self, rule: ColumnRule, cell: str, rows: str) -> str | None:
        """The importer's type for a column whose every cell it can read as it stands."""
        if rule.kind is Kind.NUMBER and not self._any(rows, f"NOT is_plain_integer({cell})"):
            return "long"
        if rule.kind is Kind.DATE and not self._any(rows, f"NOT is_plain_day({cell})"):
            return "date"
        return None

    def _typed_field(self, rule: ColumnRule, cell: str, rows: str) -> _Field:
        value = reader(rule, cell)
        type_ = "string"
        match rule.kind:
            case Kind.NUMBER | Kind.PERCENT | Kind.MONEY:
                is_fraction = f"{value}::DOUBLE % 1 <> 0 OR abs({value}::DOUBLE) >= 9e18"
                if rule.kind is Kind.MONEY or self._any(rows, is_fraction):
                    type_, value = "double", f"{value}::DOUBLE"
                else:
                    type_, value = "long", f"{value}::BIGINT"
            case Kind.DATE:
                if self._any(rows, f"{value}::TIME <> TIME '00:00'"):
                    type_, value = "localdatetime", f"replace({value}::VARCHAR, ' ', 'T')"
                else:
                    type_, value = "date", f"{value}::DATE"
            case Kind.ZONED_DATE:
                type_ = "datetime"
            case Kind.YES_NO:
                type_ = "boolean"
            case Kind.LIST:
                self._note_line_breaks(rows, f"array_to_string({value}, '')")
                type_, value = "string[]", f"nullif(array_to_string({value}, chr({_LIST_SEPARATOR})), '')"
            case _:
                self._note_line_breaks(rows, cell)
        return _Field(f"{rule.property}:{type_}", value)

    def _misfits(
        self, place: str, header: str, rule: ColumnRule, cell: str, rows: str, table_rule: TableRule
    ) -> list[_Field]:
        """Cells that are not of their column's kind keep their text, under another property."""
        if rule.kind in (Kind.TEXT, None):
            return []
        unread = f"{cell} IS NOT NULL AND {reader(rule, cell)} IS NULL"
        if not self._any(rows, unread):
            return []
        gaps, examples = self._count(rows, f"{unread} AND is_gap({cell})", cell)
        if gaps:
            self._find(place, f"{counted(gaps, 'cell')} read as empty ({examples})")
        is_misfit = f"{unread} AND NOT is_gap({cell})"
        misfits, examples = self._count(rows, is_misfit, cell)
        if not misfits:
            return []
        is_mostly_misfit = 2 * misfits > self._count(rows, f"{cell} IS NOT NULL", cell)[0] - gaps
        if is_mostly_misfit or self._has_other_order(rule, cell, rows):
            raise UsageError(
                f'{place}: the mapping says "{rule.kind}", but its cells are written otherwise ({examples}). '
                "Correct its kind, order, decimal or unit in the mapping, or start afresh with --new-mapping."
            )
        kept = self._as_written(header, table_rule, f"CASE WHEN {is_misfit} THEN {cell} END", rows)
        self._find(
            place, f'{counted(misfits, "cell")} not of the kind "{rule.kind}" ({examples}), kept as {kept.header}'
        )
        return [kept]

    def _has_other_order(self, rule: ColumnRule, cell: str, rows: str) -> bool:
        """If one date has its day and month the other way round, those that seem to fit may be misread."""
        if rule.kind is not Kind.DATE:
            return False
        either_way = f"coalesce(read_date({cell}, true), read_date({cell}, false))"
        return self._any(rows, f"{reader(rule, cell)} IS NULL AND {either_way} IS NOT NULL")

    def _loose_ends(self, name: str, part: _Part, rows: str) -> list[_Field]:
        """Keys that match nothing. On a node they keep their text, under another property."""
        kept: dict[str, _Field] = {}
        for number, join in enumerate(part.rule.joins):
            cells = [part.table[header].sql for header in join.columns]
            is_loose = f"end{number} IS NULL AND coalesce({', '.join(cells)}) IS NOT NULL"
            loose, examples = self._count(rows, is_loose, f"concat_ws(', ', {', '.join(cells)})")
            if not loose:
                continue
            finding = f"{counted(loose, 'row')} with a key that matches nothing in {join.to} ({examples})"
            for header, cell in zip(join.columns, cells, strict=True):
                if part.rule.label and not part.rule.columns[header].property:
                    kept[header] = self._as_written(header, part.rule, f"CASE WHEN {is_loose} THEN {cell} END", rows)
                    finding += f", kept as {kept[header].header}"
            self._find(f"{name}, {' and '.join(join.columns)}", finding)
        return list(kept.values())

    def _as_written(self, header: str, rule: TableRule, value: str, rows: str) -> _Field:
        self._note_line_breaks(rows, value)
        return _Field(
            unused(f"{rule.columns[header].property or property_for(header)}AsWritten", rule.properties()), value
        )

    def _is_joined_to(self, name: str, header: str) -> bool:
        return any(join.to == name and header in join.key for part in self._parts.values() for join in part.rule.joins)

    def _find_spellings(self, place: str, cell: str, rows: str, makes_nodes: bool) -> None:
        """Answers take Closed and CLOSED for one value, so case matters only where each spelling is a node."""
        many = spellings.MAX_VALUES
        first_rows = f"(SELECT {cell} FROM {rows} LIMIT {10 * many})"
        if is_key_name(place) or self._workspace.row(f"SELECT count(DISTINCT {cell}) FROM {first_rows}")[0] > many:
            return
        query = f"SELECT {cell}, count(*) FROM {rows} WHERE {cell} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
        counts = dict(self._workspace.run(f"{query} LIMIT {many}"))
        alike = spellings.look_alikes({value: count for value, count in counts.items() if len(value) < 80})
        if merges := {old: new for old, new in alike.items() if makes_nodes or old.lower() != new.lower()}:
            entry = json.dumps(merges, ensure_ascii=False)
            self._find(place, f"some spellings look like one value. Adding merge: {entry} to the mapping joins them")

    def _write_relationships(self, type_: str | None, start: str, end: str, fields: list[_Field], rows: str) -> int:
        ends = [_Field(":START_ID", start), _Field(":END_ID", end)]
        made = self._write(f"--relationships={type_}", ends + fields, f"{rows} WHERE {_all_filled([start, end])}")
        self._staged.relationships += made
        return made

    def _write(self, option: str, fields: list[_Field], rows: str) -> int:
        header, body = self._workspace.new_file(), self._workspace.new_file()
        header.write_text(",".join(field.header for field in fields) + "\n", encoding="utf-8")
        values = ", ".join(field.sql for field in fields)
        (written,) = self._workspace.row(f"COPY (SELECT {values} FROM {rows}) TO {text(body)} (HEADER false)")
        if written:
            self._staged.options.append(f"{option}={header.name},{body.name}")
        return int(written)

    def _outline_columns(self, rule: TableRule) -> None:
        by_kind: dict[str, list[str]] = {}
        for header, column in rule.columns.items():
            if column.property:
                is_renamed = column.property != property_for(header)
                shown = f"{column.property} (from {header})" if is_renamed else column.property
                by_kind.setdefault(_kind_name(column), []).append(shown)
        self._staged.outline += [f"    {kind}: {', '.join(shown)}" for kind, shown in by_kind.items()]

    def _note_line_breaks(self, rows: str, value: str) -> None:
        has_break = f"contains({value}, chr(10)) OR contains({value}, chr(13))"
        self._has_line_breaks = self._has_line_breaks or self._any(rows, has_break)

    def _any(self, rows: str, condition: str) -> bool:
        return bool(self._workspace.run(f"SELECT 1 FROM {rows} WHERE {condition} LIMIT 1"))

    def _count(self, rows: str, condition: str, value: str) -> tuple[int, str]:
        """How many rows meet the condition, and a few of their values."""
        count, examples = self._workspace.row(
            f"SELECT count(*), min(DISTINCT left({value}, 40), {_EXAMPLES}) FROM {rows} WHERE {condition}"
        )
        return count, ", ".join(f'"{example}"' for example in examples or [])

    def _find(self, place: str, finding: str) -> None:
        self._staged.findings.append(f"{place}: {finding}.")


def _kind_name(rule: ColumnRule) -> str:
    details = [rule.unit, rule.order, "decimal comma" if rule.decimal == "," else ""]
    if rule.kind is Kind.PERCENT:
        details.append("15% is 15")
    told = ", ".join(filter(None, details))
    return f"{rule.kind} ({told})" if told else rule.kind or "empty"


def _all_filled(cells: list[str]) -> str:
    return " AND ".join(f"{cell} IS NOT NULL" for cell in cells)
