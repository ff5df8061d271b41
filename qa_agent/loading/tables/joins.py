"""Finds the key of each table, and the joins that no one declared, from names and from the overlap of values."""

from enum import IntEnum

from rapidfuzz.distance import Levenshtein

from qa_agent.loading.tables.kinds import Profile, Profiles
from qa_agent.loading.tables.mapping import Kind
from qa_agent.loading.tables.names import comparable, ends_with, is_key_name, listed, mentions, subject, terms
from qa_agent.loading.tables.workspace import ForeignKey, Table, Workspace
from qa_agent.morphology import is_plural
from qa_agent.text import name_words

_KEY_KINDS = (Kind.TEXT, Kind.NUMBER, None)
_LONGEST_KEY = 4  # columns


class _Clue(IntEnum):
    """Why a column may point at a table, from the weakest reason to the strongest."""

    NONE = 0
    VALUES = 1  # Nothing in the names, but values that would hardly agree by chance.
    ROLE = 2  # `Owner` and a table of people; the ends of a link; a date and a calendar; `uid` and `users`.
    MANAGER = 3  # `Manager ID` and the table's own key.
    PART_OF_NAME = 4  # `claim_id` and `claim_headers`.
    SAME_HEADER = 5  # `StuID` and `StuID`.
    END_OF_NAME = 6  # `Entry ID` and `time_entries`.
    TABLE_NAME = 7  # `Customer ID` and `customers`.


def names_table(words: tuple[str, ...], table_name: str) -> bool:
    """Whether the words are the table's name, or its end, or a short form of it: `entry` or `dept`."""
    name = subject(table_name)
    return bool(words) and any(_shortens("".join(words), "".join(name[start:])) for start in range(len(name)))


def is_own_key_name(profile: Profile) -> bool:
    """`id`, or `Ticket ID` or `tid` in the table of tickets."""
    about = subject(profile.header)
    if _is_initial_and_id(profile.header, profile.table.name):
        return profile.column is profile.table.columns[0]
    return is_key_name(profile.header) and (not about or names_table(about, profile.table.name))


def key_of(table: Table, profiles: Profiles) -> Profile | None:
    """The column that identifies a row: one named for the table, or else the first, if its values differ."""
    columns = profiles.of(table)
    for profile in (*filter(is_own_key_name, columns), columns[0]):
        is_filled = profile.filled >= 0.9 * table.rows
        if profile.rule.kind in _KEY_KINDS and is_filled and (not table.rows or profiles.is_nearly_unique(profile)):
            return profile
    return None


def _shortens(short: str, full: str) -> bool:
    """Whether `short` is `full`, or misspells it, or is a few of its letters that start as it does."""
    if short == full or (len(short) > 7 and Levenshtein.distance(short, full) == 1):
        return True
    rest = iter(full)
    return 3 <= len(short) <= 5 and short[:2] == full[:2] and all(letter in rest for letter in short)


def _is_initial_and_id(header: str, table_name: str) -> bool:
    return comparable(header) == f"{table_name[:1].lower()}id"


class JoinFinder:
    def __init__(self, workspace: Workspace, tables: list[Table], profiles: Profiles) -> None:
        self._workspace, self._tables, self._profiles = workspace, tables, profiles
        self._keys = {table.name: key_of(table, profiles) for table in tables}
        self._targets = [profile for profile in profiles.all if self._can_be_target(profile)]
        values = workspace.create(
            f"SELECT DISTINCT position, as_key(value) AS value FROM {profiles.samples} WHERE NOT is_gap(value)"
        )
        self._sampled = dict(workspace.run(f"SELECT position, count(*) FROM {values} GROUP BY position"))
        self._found: dict[tuple[int, int], int] = {}
        for target in self._targets:
            keys = f"SELECT as_key({target.column.sql}) AS value FROM {target.table.sql}"
            query = f"SELECT position, count(*) FROM {values} SEMI JOIN ({keys}) USING (value) GROUP BY position"
            self._found |= {(position, target.position): found for position, found in workspace.run(query)}

    def joins_of(self, table: Table) -> list[ForeignKey]:
        found = {source: target for source in self._profiles.of(table) if (target := self._best_target(source))}
        for source in self._profiles.of(table):
            if source not in found and (target := self._only_target(source, found)):
                found[source] = target
        found |= self._ends_in_table_name(table, found)
        # `Customer Name` beside `Customer ID` says the same again.
        by_key = {(subject(source.header), target.table) for source, target in found.items() if self._is_key(target)}
        singles = [
            ForeignKey((source.header,), target.table.name, (target.header,))
            for source, target in sorted(found.items(), key=lambda pair: pair[0].position)
            if self._is_key(target) or (subject(source.header), target.table) not in by_key
        ]
        composites = [join for target in self._tables if (join := self._composite_join(table, target))]
        covered = {header for join in composites for header in join.columns}
        return [*composites, *(join for join in singles if join.columns[0] not in covered)]

    def _composite_join(self, table: Table, target: Table) -> ForeignKey | None:
        """`Order ID` and `Line No` together, where the table has both and each of its pairs is one of the target's."""
        is_shared = all(table.find(column.header) for column in target.columns[:2])
        key = self._composite_key(target) if is_shared and table is not target else []
        if not key or not all(table.find(part.header) for part in key):
            return None
        # Of two tables with one key, the one whose name is longer adds to the other.
        has_same_key = len(self._composite_key(table)) == len(key) and table.rows == target.rows
        if has_same_key and (len(table.name), table.name) < (len(target.name), target.name):
            return None
        columns = [table[part.header] for part in key]
        cells = ", ".join(f"as_key({column.sql})" for column in columns)
        is_filled = " AND ".join(f"{column.sql} IS NOT NULL" for column in columns)
        keys = f"SELECT {', '.join(f'as_key({part.column.sql})' for part in key)} FROM {target.sql}"
        [(rows, found)] = self._workspace.run(
            f"SELECT count(*), count_if(({cells}) IN ({keys})) FROM {table.sql} WHERE {is_filled}"
        )
        if not rows or found < 0.95 * rows:
            return None
        return ForeignKey(tuple(column.header for column in columns), target.name, tuple(part.header for part in key))

    def _composite_key(self, table: Table) -> list[Profile]:
        """The first columns, if only together they identify a row, and one of them is a number of the table's own.

        Without one, the table only pairs others, or gives their figures year by year.
        """
        columns = self._profiles.of(table)
        if self._keys[table.name] is not None:
            return []
        for width in range(2, min(_LONGEST_KEY, len(columns)) + 1):
            key = columns[:width]
            if any(is_key_name(part.header) and not self._best_target(part) for part in key):
                cells = ", ".join(part.column.sql for part in key)
                if self._workspace.row(f"SELECT count(DISTINCT ({cells})) FROM {table.sql}")[0] == table.rows:
                    return key
        return []

    def _ends_in_table_name(self, table: Table, joined: dict[Profile, Profile]) -> dict[Profile, Profile]:
        """`match_players` has a column for the players, whatever its header: `home` and `away`, say."""
        words, reached = subject(table.name), {target.table for target in joined.values()}
        if not any(subject(other.name) == words[:-1] for other in reached):
            return {}
        found = {}
        for other in self._tables:
            key = self._keys[other.name]
            if key is None or other in reached or subject(other.name) != words[-1:]:
                continue
            for source in self._profiles.of(table):
                is_free = source not in joined and not self._is_key(source) and not _is_measure(source)
                if is_free and self._sampled.get(source.position, 0) >= 3 and self._share(source, key) == 1:
                    found[source] = key
        return found

    def _best_target(self, source: Profile) -> Profile | None:
        """The one with the strongest clue, and then with the best fit."""
        ranks = {}
        for target in self._targets:
            clue = self._clue(source, target)
            if clue and self._values_agree(clue, source, target):
                ranks[target] = clue, self._share(source, target), self._is_key(target), self._coverage(source, target)
        return max(ranks, key=ranks.__getitem__, default=None)

    def _only_target(self, source: Profile, joined: dict[Profile, Profile]) -> Profile | None:
        """For a key that no table is named for, such as `winner_id`: the one table left that has all its values."""
        is_numbered = len(terms(source.header)) > 1 and terms(source.header)[-1] in ("1", "2")
        is_reference = terms(source.header)[-1:] == ("id",) or (
            is_numbered and len(self._profiles.of(source.table)) < 4
        )
        if not is_reference or self._is_key(source) or is_own_key_name(source) or self._is_named_for_a_table(source):
            return None
        if self._sampled.get(source.position, 0) < 3:
            return None
        taken = [target for other, target in joined.items() if self._clue(other, target)]
        fitting = [
            target
            for target in self._targets
            if self._is_key(target) and is_own_key_name(target) and target.table is not source.table
            if target not in taken and self._share(source, target) == 1
        ]
        # In a table with an id of its own, such a column is more often the key of a table that was not exported.
        has_own_id = any(map(is_own_key_name, self._profiles.of(source.table)))
        return fitting[0] if len(fitting) == 1 and not has_own_id else None

    def _is_key(self, profile: Profile) -> bool:
        return profile is self._keys[profile.table.name]

    def _can_be_target(self, profile: Profile) -> bool:
        if self._is_key(profile) or self._is_calendar_day(profile):
            return True
        about = subject(profile.header)
        is_own = names_table(about, profile.table.name) or (not about and bool(terms(profile.header)))
        is_code = mentions(profile.header, "natural_key")
        return (is_own or is_code) and profile.rule.kind in _KEY_KINDS and self._profiles.is_nearly_unique(profile)

    def _is_calendar_day(self, profile: Profile) -> bool:
        is_first = profile.column is profile.table.columns[0]
        is_in_calendar = ends_with(profile.table.name, "calendar")
        return (
            is_first and is_in_calendar and profile.rule.kind is Kind.DATE and self._profiles.is_nearly_unique(profile)
        )

    def _share(self, source: Profile, target: Profile) -> float:
        """How much of the source the target has."""
        return self._found.get((source.position, target.position), 0) / self._sampled.get(source.position, 1)

    def _coverage(self, source: Profile, target: Profile) -> float:
        """How much of the target the source's sample uses, for comparing one target with another."""
        return self._found.get((source.position, target.position), 0) / max(1, target.filled)

    def _values_agree(self, clue: _Clue, source: Profile, target: Profile) -> bool:
        """The weaker the clue in the names, the more of the values must be found."""
        if source.position not in self._sampled:
            return clue >= _Clue.SAME_HEADER and is_key_name(source.header) and self._is_key(target)
        if clue >= _Clue.END_OF_NAME and is_key_name(source.header) and terms(source.header) == terms(target.header):
            return self._share(source, target) >= 0.3  # The other table may be only a part, such as the active rows.
        return self._share(source, target) >= (0.7 if clue >= _Clue.MANAGER else 0.95)

    def _clue(self, source: Profile, target: Profile) -> _Clue:
        if target.rule.kind is Kind.DATE:
            return _Clue.ROLE if source.rule.kind is Kind.DATE and source.table is not target.table else _Clue.NONE
        if source is target or source.rule.kind not in _KEY_KINDS or _is_measure(source):
            return _Clue.NONE
        if source.table is target.table:
            return self._clue_within_table(source, target)
        if self._is_key(source) and not self._may_extend(source, target):
            return _Clue.VALUES if self._is_subtype(source, target) else _Clue.NONE
        return self._clue_in_names(source, target) or self._clue_in_values(source, target)

    def _clue_within_table(self, source: Profile, target: Profile) -> _Clue:
        if self._is_key(source):
            return _Clue.NONE
        if mentions(source.header, "superior") or mentions(source.header, "same_table"):
            return _Clue.MANAGER
        about = subject(source.header)
        if len(about) > 1 and is_key_name(source.header) and names_table(about[-1:], source.table.name):
            return _Clue.MANAGER if self._is_key(target) and not is_own_key_name(source) else _Clue.NONE
        return _Clue.ROLE if mentions(source.header, "role") and mentions(source.table.name, "person") else _Clue.NONE

    def _may_extend(self, source: Profile, target: Profile) -> bool:
        """A table's own key points elsewhere only if the table adds columns to the rows of another."""
        about = subject(source.header)
        if not about or about == subject(source.table.name):
            return False
        if about == subject(target.table.name):
            return True
        if names_table(about, source.table.name) != names_table(about, target.table.name):
            return names_table(about, target.table.name)
        if _is_named_after(source.table, target.table) or _is_named_after(target.table, source.table):
            return _is_named_after(source.table, target.table)
        return self._rank_as_owner(source) < self._rank_as_owner(target)

    def _rank_as_owner(self, key: Profile) -> tuple[int, ...]:
        """Where names do not tell whose a key is: the table with fewer keys, a shorter name, or more rows."""
        keys = sum(is_key_name(profile.header) for profile in self._profiles.of(key.table))
        return -keys, -len(subject(key.table.name)), key.filled, -key.position

    def _is_subtype(self, source: Profile, target: Profile) -> bool:
        """Whether the ids are a part of the target's, which lie too far apart for that to be chance."""
        if not self._is_key(target) or source.rule.kind is not Kind.NUMBER or not 3 <= source.filled < target.filled:
            return False
        lowest, highest = self._profiles.range(target)
        return is_key_name(source.header) and is_key_name(target.header) and highest - lowest >= 20 * target.filled

    def _clue_in_names(self, source: Profile, target: Profile) -> _Clue:
        about, table_name = subject(source.header), subject(target.table.name)
        if not about:
            is_same_code = terms(source.header) == terms(target.header) and source.rule.kind is Kind.TEXT
            return _Clue.SAME_HEADER if is_same_code and is_key_name(source.header) else _Clue.NONE
        endings = [about[start:] for start in range(len(about))]
        is_borrowed = self._is_borrowed(target)
        if not is_borrowed and any("".join(ending) == "".join(table_name) for ending in endings):
            return _Clue.TABLE_NAME
        if not is_borrowed and names_table(about, target.table.name):
            return _Clue.END_OF_NAME
        if subject(target.header) in endings and not is_borrowed:
            return _Clue.SAME_HEADER
        if is_borrowed or not self._is_key(target) or not is_key_name(source.header):
            return _Clue.NONE
        if names_table(about[-1:], target.table.name) or about == table_name[: len(about)]:
            return _Clue.PART_OF_NAME
        return _Clue.NONE

    def _is_borrowed(self, key: Profile) -> bool:
        """Whether the key is named for another table, whose rows this one only adds to."""
        about = subject(key.header)
        return bool(about) and any(subject(table.name) == about for table in self._tables if table is not key.table)

    def _clue_in_values(self, source: Profile, target: Profile) -> _Clue:
        if self._is_key(source) or self._is_borrowed(target) or self._is_named_for_a_table(source):
            return _Clue.NONE
        is_link_end = set(subject(source.header)) <= listed("start") | listed("end") and bool(subject(source.header))
        plays_role = mentions(source.header, "role") and mentions(target.table.name, "person")
        if is_link_end or plays_role:
            return _Clue.ROLE
        if _is_initial_and_id(source.header, target.table.name) and is_own_key_name(target):
            return _Clue.ROLE
        if not self._is_key(target) or not is_key_name(target.header):
            return _Clue.NONE
        values = self._sampled.get(source.position, 0)
        if source.rule.kind is Kind.TEXT:
            return _Clue.VALUES if values >= 3 else _Clue.NONE
        lowest, highest = self._profiles.range(target)
        is_distinctive = highest >= 5 * target.filled and lowest >= 100
        return _Clue.VALUES if values >= 3 and is_distinctive else _Clue.NONE

    def _is_named_for_a_table(self, source: Profile) -> bool:
        """If so, and that table does not have its values, no other table is meant."""
        return any(subject(source.header) == subject(table.name) for table in self._tables)


def _is_named_after(table: Table, other: Table) -> bool:
    """As `order_notes` is after `orders`."""
    words, other_words = subject(table.name), subject(other.name)
    return 0 < len(other_words) < len(words) and words[: len(other_words)] == other_words


def _is_measure(profile: Profile) -> bool:
    """`Number of customers` and `Open tickets` are counts, though they name a table."""
    words = terms(profile.header)
    if profile.rule.kind is not Kind.NUMBER or not words:
        return False
    counts = len(words) > 1 and words[0] in ("num", "number", "no", "n", "total") and not is_key_name(profile.header)
    is_many = not is_key_name(profile.header) and is_plural(name_words(profile.header.replace("#", " n "))[-1])
    return counts or is_many or ends_with(profile.header, "measure")
