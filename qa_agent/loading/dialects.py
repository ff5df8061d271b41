"""Statements written for Neo4j 3 and 4, or for Enterprise, as our server can run them."""

import re
import zlib

_NAME = r"(?:\w+|`[^`]+`)"


def _pattern(text: str) -> re.Pattern[str]:
    """A space stands for any run of white space, and NAME for a name."""
    return re.compile(text.replace(" ", r"\s+").replace("NAME", _NAME), re.IGNORECASE | re.DOTALL)


_CONSTRAINT = _pattern(
    r"(?P<verb>CREATE|DROP) CONSTRAINT (?:(?P<name>NAME) )??(?:IF NOT EXISTS )?(?:FOR|ON)\s*(?P<owner>\(.*?\))\s*"
    r"(?:REQUIRE|ASSERT)\s*(?P<rule>.*?)(?: OPTIONS\s*\{.*)?"
)
_UNIQUE = _pattern(r"(?P<properties>.*?)\s*IS (?:(?:NODE|REL|RELATIONSHIP) )?(?P<rule>UNIQUE|KEY)")
_OLD_INDEX = _pattern(r"(?P<verb>CREATE|DROP) INDEX ON\s*:\s*(?P<label>NAME)\s*\((?P<properties>.*)\)")
_BTREE_INDEX = _pattern(r"CREATE BTREE INDEX(?P<rest>.*?)(?: OPTIONS\s*\{.*)?")
_DROP_BY_NAME = _pattern(r"DROP (?:CONSTRAINT|INDEX) NAME")
_FULLTEXT = _pattern(
    r"CALL db\.index\.fulltext\.create(?P<kind>Node|Relationship)Index\s*"
    r"\((?P<name>[^,]*),\s*\[(?P<owners>.*?)\]\s*,\s*\[(?P<properties>.*?)\].*"
)
_PERIODIC_COMMIT = _pattern(r"\AUSING PERIODIC COMMIT(?: \d+)?")
_DATABASE = _pattern(r"(?:CREATE(?: OR REPLACE)?|DROP|START|STOP) DATABASE .*")


class Translator:
    """Translates one script's statements in order, and notes what had to be left out."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._constraint_names: dict[str, str] = {}

    def translate(self, statement: str) -> str | None:
        """None for a statement that is skipped."""
        if found := _CONSTRAINT.fullmatch(statement):
            return self._constraint(found)
        if found := _OLD_INDEX.fullmatch(statement):
            return _index(found)
        if found := _BTREE_INDEX.fullmatch(statement):
            return f"CREATE RANGE INDEX{found['rest']}"
        if found := _FULLTEXT.fullmatch(statement):
            return _fulltext_index(found)
        if _DROP_BY_NAME.fullmatch(statement):
            return f"{statement} IF EXISTS"  # Its creation may have been skipped.
        if _DATABASE.fullmatch(statement):
            self.notes.append(f"Skipped, since a managed graph is one database: {statement}")
            return None
        return _PERIODIC_COMMIT.sub("", statement)

    def _constraint(self, found: re.Match[str]) -> str | None:
        written = " ".join(f"{found['owner']} {found['rule']}".split())
        unique = _UNIQUE.fullmatch(found["rule"])
        # Old scripts drop a constraint by describing it again, and today's Cypher only by its name.
        name = self._constraint_names.setdefault(written, found["name"] or _made_up_name("constraint", written))
        if found["verb"].upper() == "DROP":
            return f"DROP CONSTRAINT {name} IF EXISTS"
        if not unique:
            self.notes.append(f"Skipped a constraint that only Neo4j Enterprise has: {written}")
            return None
        if unique["rule"].upper() == "KEY":
            self.notes.append(f"Skipped a key that only Neo4j Enterprise has, and kept its uniqueness: {written}")
        return f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR {found['owner']} REQUIRE {unique['properties']} IS UNIQUE"


def _index(found: re.Match[str]) -> str:
    properties = ", ".join(f"n.{name}" for name in re.findall(_NAME, found["properties"]))
    name = _made_up_name("index", found["label"] + properties)
    if found["verb"].upper() == "DROP":
        return f"DROP INDEX {name} IF EXISTS"
    return f"CREATE INDEX {name} IF NOT EXISTS FOR (n:{found['label']}) ON ({properties})"


def _fulltext_index(found: re.Match[str]) -> str:
    def names(strings: str) -> list[str]:
        return [f"`{name}`" for name in re.findall(r"""["']([^"'`]+)["']""", strings)]

    owners = "|".join(names(found["owners"]))
    pattern = f"(n:{owners})" if found["kind"].lower() == "node" else f"()-[n:{owners}]-()"
    properties = ", ".join(f"n.{name}" for name in names(found["properties"]))
    return f"CREATE FULLTEXT INDEX {''.join(names(found['name']))} FOR {pattern} ON EACH [{properties}]"


def _made_up_name(prefix: str, description: str) -> str:
    return f"{prefix}_{zlib.crc32(description.encode()):08x}"
