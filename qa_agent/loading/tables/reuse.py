"""Fits a mapping that was kept, or that the user wrote, to the tables that are there now."""

from rapidfuzz import process, utils

from qa_agent.errors import UsageError
from qa_agent.loading.tables.kinds import Profiles
from qa_agent.loading.tables.mapping import Mapping, TableRule, labels_in
from qa_agent.loading.tables.names import property_for, same_name
from qa_agent.loading.tables.workspace import Table
from qa_agent.text import unused


class ChangedTables(UsageError):
    """The tables lack something that the mapping names. The caller adds the next step."""


def pair_up(mapping: Mapping, tables: list[Table]) -> dict[str, Table]:
    """The table for each name in the mapping: one of that name, or else the one with most of its columns."""
    paired = {name: table for name in mapping.tables for table in tables if same_name(name, table.name)}
    for name, rule in mapping.tables.items():
        free = [table for table in tables if table not in paired.values()]
        if name not in paired and free:
            shared = {table: sum(bool(table.find(header)) for header in rule.columns) for table in free}
            best = max(free, key=shared.__getitem__)
            if 2 * shared[best] > len(rule.columns):
                paired[name] = best
    return paired


def fit(mapping: Mapping, tables: list[Table], profiles: Profiles, notes: list[str]) -> Mapping:
    """The mapping, with new columns added. A table or a column that is gone stops the load, as questions need it."""
    mapping = mapping.model_copy(deep=True)
    paired = pair_up(mapping, tables)
    for name, rule in mapping.tables.items():
        if not (rule.label or rule.relationship):
            notes.append(f"{name}: left out, since the mapping gives it no label.")
        elif name not in paired:
            raise ChangedTables(f'The table "{name}" is missing')
        else:
            _fit_columns(name, rule, paired[name], profiles, notes)
    return mapping


def _fit_columns(name: str, rule: TableRule, table: Table, profiles: Profiles, notes: list[str]) -> None:
    by_column = {profile.column: profile for profile in profiles.of(table)}
    known = {table.find(header) for header in rule.columns}
    new = [profile for column, profile in by_column.items() if column not in known]
    missing = []
    for header, column_rule in rule.columns.items():
        column = table.find(header)
        if column is None:
            nearest = process.extractOne(header, [profile.header for profile in new], processor=utils.default_process)
            missing.append(f'"{header}" (is it now "{nearest[0]}"?)' if nearest else f'"{header}"')
        elif column_rule.kind is None:
            kept = {"property": column_rule.property, "merge": column_rule.merge}
            rule.columns[header] = by_column[column].rule.model_copy(update=kept)
    if missing:
        raise ChangedTables(f"{name} no longer has the column {', nor '.join(missing)}")
    for profile in new:
        property_ = unused(property_for(profile.header), rule.properties())
        rule.columns[profile.header] = profile.rule.model_copy(update={"property": property_})
        notes.append(f'{name}: "{profile.header}" is not in the mapping, and is loaded as {property_}.')


def add_tables(
    mapping: Mapping, proposed: Mapping, new_tables: list[Table], paired: dict[str, Table], notes: list[str]
) -> None:
    """Add tables that the mapping does not know, as they would be proposed."""
    mapped_names = {table.name: name for name, table in paired.items()}
    for table in new_tables:
        rule = proposed.tables[table.name]
        if rule.label:
            rule.label = unused(rule.label, labels_in(mapping.tables.values()))
        mapping.tables[table.name] = rule
        notes.append(f"{table.name}: not in the mapping, and loaded as {rule.label or rule.relationship}.")
    for table in new_tables:
        for join in mapping.tables[table.name].joins:
            join.to = mapped_names.get(join.to, join.to)
            target = mapping.tables[join.to]
            if not target.label:
                raise ChangedTables(f'The new table "{table.name}" joins "{join.to}", which has no label')
            join.key = [next(header for header in target.columns if same_name(header, key)) for key in join.key]
