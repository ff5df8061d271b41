"""The mapping: how tables become a graph. Users edit it as YAML, and it is kept with the graph."""

import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml

from qa_agent.errors import UsageError
from qa_agent.files import read_text

VERSION = 1
_GUIDE = """\
# How tables become a graph. `qa-agent load --mapping` takes it as a file.
# A column with no property is not stored, unless a join needs it.
# To make two spellings one value, add to a column:  merge: {UK: United Kingdom}
"""


def _check_name(name: str) -> str:
    if not re.fullmatch(r"(?:[\w ]|[^\x00-\x9f]){1,200}", name) or name != name.strip():
        raise ValueError(f'"{name}" cannot be a name here. Use letters, digits, spaces and "_"')
    return name


Name = Annotated[str, pydantic.AfterValidator(_check_name)]
Headers = Annotated[list[str], pydantic.BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Kind(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    MONEY = "money"
    PERCENT = "percent"
    YES_NO = "yes/no"
    DATE = "date"
    ZONED_DATE = "date with zone"
    LIST = "list"


class DateOrder(StrEnum):
    DAY_FIRST = "day first"
    MONTH_FIRST = "month first"
    SERIAL = "serial"


class _Strict(pydantic.BaseModel, extra="forbid"):
    pass


class ColumnRule(_Strict):
    """With no kind, which an empty column has, the kind is worked out at each load."""

    property: Name | None = None
    kind: Kind | None = None
    unit: str = ""
    decimal: Literal[".", ","] = "."
    order: DateOrder | None = None
    merge: dict[str, str] = {}


class Join(_Strict):
    columns: Headers
    to: str
    key: Headers
    type: Name | None = None  # The two joins of a link table need none.


class Entity(_Strict):
    """A thing that a flat sheet repeats. Each value of the first column becomes one node, which has the others."""

    label: Name
    type: Name
    columns: Headers


class TableRule(_Strict):
    """Each row is a node, or a relationship from its first join to its second. With neither, the table is left out."""

    label: Name | None = None
    relationship: Name | None = None
    key: Headers = []
    columns: dict[str, ColumnRule] = {}
    joins: list[Join] = []
    entities: list[Entity] = []

    def properties(self) -> set[str]:
        return {column.property for column in self.columns.values() if column.property}

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.relationship and (self.label or self.entities or len(self.joins) != 2):
            raise ValueError("a relationship has exactly two joins, and no label or entities")
        if self.label and not all(join.type for join in self.joins):
            raise ValueError("each join needs a type")
        if not all(join.columns for join in self.joins) or not all(entity.columns for entity in self.entities):
            raise ValueError("each join and entity needs a column")
        moved = [header for entity in self.entities for header in entity.columns]
        for header in (*self.key, *moved, *(header for join in self.joins for header in join.columns)):
            if header not in self.columns:
                raise ValueError(f'"{header}" is not among its columns')
        staying = [header for header in self.columns if header not in moved]
        for headers in (staying, *(entity.columns for entity in self.entities)):
            names = [name for header in headers if (name := self.columns[header].property)]
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(f'two columns have the property "{name}"')
        return self


class Mapping(_Strict):
    version: int = VERSION
    tables: dict[str, TableRule]

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.version != VERSION:
            raise ValueError(f"it is of version {self.version}, and this qa-agent reads version {VERSION}")
        for name, table in self.tables.items():
            for join in table.joins:
                target = self.tables.get(join.to)
                if target is None or not target.label:
                    raise ValueError(f'{name} joins "{join.to}", which is not a table with a label')
                if len(join.key) != len(join.columns) or not set(join.key) <= target.columns.keys():
                    raise ValueError(f"{name} joins {join.to} by {', '.join(join.key)}, which does not fit its columns")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            # Every value is read as text, so that NO stays Norway and 007 stays 007.
            return cls.model_validate(yaml.load(read_text(path), yaml.BaseLoader))
        except (yaml.YAMLError, RecursionError) as error:
            raise UsageError(f"{path} is not YAML: {' '.join(str(error).split())[:300]}. Mend it.") from None
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            place = " > ".join(map(str, first["loc"])) or "the top"
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                cause = "a mapping has no such setting"
            raise UsageError(f"{path}, at {place}: {cause}. Mend the mapping.") from None

    def units(self) -> dict[tuple[str, str], str]:
        """The sign of each property that had one, by its label or type and its name."""
        units = {}
        for table in self.tables.values():
            moved_to = {header: entity.label for entity in table.entities for header in entity.columns}
            for header, column in table.columns.items():
                owner = moved_to.get(header) or table.label or table.relationship
                unit = "%" if column.kind is Kind.PERCENT else column.unit
                if owner and column.property and unit:
                    units[owner, column.property] = unit
        return units

    def as_yaml(self) -> str:
        tables = self.model_dump(mode="json", exclude_defaults=True)["tables"]
        for table in tables.values():
            table["columns"] = {header: _OneLine(rule) for header, rule in table.get("columns", {}).items()}
            for section in table.keys() & {"joins", "entities"}:
                table[section] = list(map(_OneLine, table[section]))
        content = {"version": self.version, "tables": tables}
        return _GUIDE + yaml.dump(
            content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=200
        )


def labels_in(rules: Iterable[TableRule]) -> set[str]:
    found = set()
    for rule in rules:
        found |= {entity.label for entity in rule.entities}
        if rule.label:
            found.add(rule.label)
    return found


class _OneLine(dict[str, Any]):
    pass


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(_OneLine, lambda dumper, rule: dumper.represent_mapping("tag:yaml.org,2002:map", rule, True))
