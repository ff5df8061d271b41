"""Proposes how tables become a graph."""

from qa_agent.loading.tables import names
from qa_agent.loading.tables.joins import JoinFinder, is_own_key_name, key_of, names_table
from qa_agent.loading.tables.kinds import SAMPLE_ROWS, Profile, Profiles
from qa_agent.loading.tables.mapping import Entity, Join, Kind, Mapping, TableRule, labels_in
from qa_agent.loading.tables.names import ends_with, is_key_name, listed, mentions, subject, terms
from qa_agent.loading.tables.workspace import ForeignKey, Table, Workspace
from qa_agent.text import name_words, unused

_MOST_LINK_PROPERTIES = 3
_LEAST_REPEATS = 10  # Fewer rows than this may agree on a value by chance.


def propose(workspace: Workspace, tables: list[Table], profiles: Profiles) -> Mapping:
    finder = JoinFinder(workspace, tables, profiles)
    joins = {table.name: _declared_joins(table, tables) or finder.joins_of(table) for table in tables}
    targets = {join.target for found in joins.values() for join in found}
    rules: dict[str, TableRule] = {}
    for table in tables:
        rule = rules[table.name] = TableRule()
        rule.key = _key(table, profiles, joins[table.name])
        rule.joins = [
            Join(columns=list(join.columns), to=join.target, key=list(join.target_columns))
            for join in joins[table.name]
        ]
        may_link = table.name not in targets and not _joining_dates(table, profiles, rule)
        if may_link and _is_link_table(workspace, table, rule, tables):
            rule.relationship = names.type_for(table.name)
            rule.joins.sort(key=lambda join: _comes_second(join, table))
        else:
            rule.label = unused(names.label_for(table.name), labels_in(rules.values()))

    for table in tables:
        rule = rules[table.name]
        if rule.label and not rule.joins and table.name not in targets:
            _add_entities(workspace, table, profiles, rule, labels_in(rules.values()))
        _add_columns(table, profiles, rule)
        if rule.label:
            _add_types(table, rule, rules)
    return Mapping(tables=rules)


def _declared_joins(table: Table, tables: list[Table]) -> list[ForeignKey]:
    """In the spelling of the tables themselves. SQLite lets a key name a table or a column that is not there."""
    joins = []
    for join in table.declared_joins:
        for target in tables:
            if target.name.lower() == join.target.lower() and all(map(target.find, join.target_columns)):
                key = tuple(target[header].header for header in join.target_columns)
                if len(key) == len(join.columns):
                    joins.append(ForeignKey(tuple(table[header].header for header in join.columns), target.name, key))
    return list(dict.fromkeys(joins))


def _key(table: Table, profiles: Profiles, joins: list[ForeignKey]) -> list[str]:
    if table.declared_key:
        return [table[header].header for header in table.declared_key]
    key = key_of(table, profiles)
    # A first column that merely happens not to repeat is not held to that next month.
    if key is None or not is_key_name(key.header):
        return []
    is_a_join = any(key.header in join.columns for join in joins)
    return [] if is_a_join and len(joins) > 1 else [key.header]


def _is_link_table(workspace: Workspace, table: Table, rule: TableRule, tables: list[Table]) -> bool:
    """A table that only pairs two things. One with an id and columns of its own is a thing itself."""
    if len(rule.joins) != 2 or (len(rule.key) == 1 and any(rule.key == join.columns for join in rule.joins)):
        return False
    joining = {header for join in rule.joins for header in join.columns}
    own = [column.header for column in table.columns if column.header not in joining]
    has_id = len(rule.key) == 1
    if (has_id and len(own) > 1) or len(own) > _MOST_LINK_PROPERTIES or any(ends_with(name, "name") for name in own):
        return False
    # A row with a loose end cannot be a relationship, so as a node it keeps its values in every total.
    # A row with nothing but its ends has no value to keep, so a few may be loose, and a sample can tell.
    step, tolerated = 1, 0
    if not set(own) - set(rule.key):
        step = table.rows // SAMPLE_ROWS + 1
        tolerated = table.rows // step // 20
    for join in rule.joins:
        target = next(other for other in tables if other.name == join.to)
        equal = " AND ".join(
            f"as_key(source.{table[header].sql}) = as_key(target.{target[key].sql})"
            for header, key in zip(join.columns, join.key, strict=True)
        )
        query = f"SELECT count(*) FROM {table.sql} source ANTI JOIN {target.sql} target ON {equal}"
        if workspace.row(f"{query} WHERE hash(source.id) % {step} = 0")[0] > tolerated:
            return False
    return True


def _joining_dates(table: Table, profiles: Profiles, rule: TableRule) -> set[str]:
    """A date that leads to a calendar also stays on its row, since questions about periods look for it there."""
    dates = {profile.header for profile in profiles.of(table) if profile.rule.kind is Kind.DATE}
    return {join.columns[0] for join in rule.joins if len(join.columns) == 1} & dates


def _comes_second(join: Join, table: Table) -> tuple[bool, bool]:
    """`order_products` runs from the order, and any link from its source."""
    is_end = mentions(join.columns[0], "end")
    return is_end, subject(table.name)[:1] != subject(join.to)[:1]


def _add_columns(table: Table, profiles: Profiles, rule: TableRule) -> None:
    columns = profiles.of(table)
    rule.columns = {profile.header: profile.rule.model_copy() for profile in columns}
    moved = {header for entity in rule.entities for header in entity.columns}
    joining = {header for join in rule.joins for header in join.columns}
    if rule.label:
        joining -= {*rule.key, *_joining_dates(table, profiles, rule)}
    stored = [profile for profile in columns if profile.header not in moved | joining]
    _name_properties(stored, _naming_column(stored, rule, profiles) if rule.label else None, rule)
    for entity in rule.entities:
        own = [profile for header in entity.columns for profile in columns if profile.header == header]
        about = subject(entity.columns[0])
        naming = [
            profile
            for profile in own
            if profile.rule.kind is Kind.TEXT and subject(profile.header) == about and not is_key_name(profile.header)
        ]
        _name_properties(own, next(iter(naming), None), rule)


def _name_properties(columns: list[Profile], naming: Profile | None, rule: TableRule) -> None:
    taken = {"name"} if naming else set()
    for profile in columns:
        name = "name" if profile is naming else unused(names.property_for(profile.header)[:100], taken)
        rule.columns[profile.header].property = name
        taken.add(name)


def _naming_column(columns: list[Profile], rule: TableRule, profiles: Profiles) -> Profile | None:
    """The column to store as `name`. A title, or a first and a last name, is understood under its own name."""
    texts = [profile for profile in columns if profile.rule.kind is Kind.TEXT and not is_key_name(profile.header)]
    if any(mentions(profile.header, "surname") for profile in texts):
        return None
    for profile in texts:
        about = subject(profile.header)
        if terms(profile.header)[-1:] == ("name",) and (
            about in ((), ("full",)) or names_table(about, profile.table.name)
        ):
            return profile
    if any(ends_with(profile.header, "name") for profile in texts):
        return None
    key_positions = [profile.position for profile in columns if profile.header in rule.key]
    for profile in texts:
        is_beside_key = any(abs(profile.position - position) == 1 for position in key_positions)
        is_a_firm = is_beside_key and ends_with(profile.header, "firm") and mentions(profile.table.name, "trader")
        is_likely = is_a_firm or names_table(subject(profile.header), profile.table.name)
        if is_likely and profiles.distinct(profile) >= 0.8 * profile.table.rows:
            return profile
    return None


def _add_types(table: Table, rule: TableRule, rules: dict[str, TableRule]) -> None:
    taken: set[str] = set()
    for join in rule.joins:
        join.type = unused(_type_of(join, table, rules[join.to].label or join.to), taken, "_")
        taken.add(join.type)


def _type_of(join: Join, table: Table, target_label: str) -> str:
    header = join.columns[0]
    if join.to == table.name and mentions(header, "superior"):
        return "REPORTS_TO"
    words = [word for word in name_words(header) if word not in listed("key")]
    if {"by", "to", "in", "of", "at", "for", "with"} & set(words[1:]):
        return names.type_for(" ".join(words))
    role = subject(header)
    is_plain = not role or len(join.columns) > 1 or not header.isascii() or len("".join(role)) < 4
    if is_plain or names_table(role, join.to):
        return f"HAS_{names.type_for(target_label)}"
    return f"HAS_{names.type_for(' '.join(role))}"


def _add_entities(workspace: Workspace, table: Table, profiles: Profiles, rule: TableRule, labels: set[str]) -> None:
    """Make nodes of the things that a flat sheet repeats, such as its customers."""
    free = [profile for profile in profiles.of(table) if profile.header not in rule.key]
    keys: dict[tuple[str, ...], Profile] = {}
    for profile in sorted(free, key=lambda profile: not is_key_name(profile.header)):
        if _names_a_thing(profile) and 1 < profiles.distinct(profile) < profile.filled:
            keys.setdefault(subject(profile.header), profile)
    # A product's category depends on the order too, if each order has one product, so the fewest things choose first.
    free = [profile for profile in free if profile not in keys.values()]
    for about, key in sorted(keys.items(), key=lambda entry: profiles.distinct(entry[1])):
        repeats = key.filled - profiles.distinct(key)
        likely = [profile for profile in free if _may_describe(profile, about, keys, repeats, profiles)]
        described = [profile for profile in likely if _depends_on(workspace, profile, key)]
        free = [profile for profile in free if profile not in described]
        label = names.label_for(" ".join(about) if key.header.isascii() else key.header)
        if label == rule.label:
            rule.label = f"{label}Line"  # A sheet of orders may have several rows for each.
        label = unused(label, labels - {names.label_for(table.name)})
        labels.add(label)
        headers = [profile.header for profile in (key, *described)]
        rule.entities.append(Entity(label=label, type=f"HAS_{names.type_for(label)}", columns=headers))


def _names_a_thing(profile: Profile) -> bool:
    about = subject(profile.header)
    if not about or profile.rule.kind not in (Kind.TEXT, Kind.NUMBER) or mentions(profile.header, "digits"):
        return False
    is_thing = about[-1] in listed("thing")
    if terms(profile.header)[-1] == "id" or is_own_key_name(profile):
        return True
    return is_thing and (is_key_name(profile.header) or profile.rule.kind is Kind.TEXT)


def _may_describe(
    profile: Profile, about: tuple[str, ...], things: dict[tuple[str, ...], Profile], repeats: int, profiles: Profiles
) -> bool:
    """Amounts and dates stay on the row, so that a total of them is the sheet's own."""
    words = subject(profile.header)
    if words[: len(about)] == about:
        return profile.rule.kind in (Kind.TEXT, Kind.YES_NO) or words == about
    if any(words[: len(other)] == other for other in things):
        return False
    return profile.rule.kind is Kind.TEXT and repeats >= _LEAST_REPEATS and profiles.distinct(profile) > 1


def _depends_on(workspace: Workspace, column: Profile, key: Profile) -> bool:
    """Whether all rows with one key agree on the column, and rows with no key leave it empty."""
    cell, key_cell = column.column.sql, key.column.sql
    disagree = f"count(DISTINCT coalesce({cell}, '')) > 1 OR ({key_cell} IS NULL AND count({cell}) > 0)"
    return not workspace.run(f"SELECT 1 FROM {key.table.sql} GROUP BY {key_cell} HAVING {disagree} LIMIT 1")
