"""The catalog's values."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from qa_agent.catalog.formats import UNCLEAR_DATE, UNCLEAR_NUMBER
from qa_agent.catalog.hops import Hop
from qa_agent.catalog.schema_words import ends_as, listed
from qa_agent.secrecy import Secrecy
from qa_agent.text import name_words

NUMBERS = ("integer", "float", "year")
TIMES = ("date", "datetime")


@dataclass(frozen=True, eq=False)
class Property:
    """`kind` is what the values mean, and `stored` how they are written where that differs (see `formats`)."""

    name: str
    kind: str
    stored: str = ""
    is_list: bool = False
    blanks: tuple[Any, ...] = ()  # placeholders for a missing value, such as 'NULL', or -1 among dates
    present: int = 0
    distinct: int = 0
    role: str = ""  # key, category or prose
    values: tuple[str, ...] = ()  # only those of a category, each shared by many nodes
    low: Any = None
    high: Any = None
    shape: str = ""
    formula: str = ""  # a measure or a filter, in place of stored values
    has_nan: bool = False  # NaN stands for a missing value, as in data that came through pandas
    is_always_true: bool = False
    has_language_tags: bool = False
    is_link: bool = False  # prose that is a web address
    mixed_case: bool = False  # two values differ only in case or outer spaces
    unit: str = ""  # what a formatted number is written with, such as $ or kg
    counted_in: str = ""  # the vocabulary's word for the stored unit, such as "minute"
    rewrites: tuple[tuple[str, str], ...] = ()  # the replacements that turn a formatted number into a plain one
    usual_spellings: tuple[str, ...] = ()  # of each value that is written in several cases, the commonest
    digest: str = ""  # of a large column's values, by which an update knows that they have not changed

    @property
    def unique(self) -> bool:
        return self.distinct >= 0.98 * self.present > 0

    @property
    def is_free_text(self) -> bool:
        """Text that a question can ask "about". Comments count however short they are."""
        return self.kind == "text" and not self.is_link and (self.role == "prose" or ends_as(self.name, "free_text"))

    @property
    def unordered(self) -> str:
        """Why this text cannot be ranked or compared by size, or nothing if it can."""
        if self.stored.startswith(UNCLEAR_DATE):
            return "holds dates that could be read day first or month first, or that are written in several ways"
        if self.stored.startswith(UNCLEAR_NUMBER):
            return "holds numbers in several units or styles, or beside text that is no number"
        return ""


@dataclass(frozen=True, eq=False)
class ElementType:
    """A label or a relationship type, with its properties."""

    name: str
    count: int
    properties: dict[str, Property]
    is_type: bool = False
    naming: tuple[str, ...] = ()  # the property that names a node, or a first and a last name
    show: tuple[str, ...] = ()
    date: str = ""
    person: bool = False
    overlaps: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    called: str = ""  # the vocabulary's noun for a relationship of this type, such as "order line"
    # A relation whose name is kept in a property is the part of `stored_type` whose `selector` is one of `selected`.
    stored_type: str = ""
    selector: str = ""
    selected: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """A label and a type can share a name, so a type's key has brackets."""
        return f"[{self.name}]" if self.is_type else self.name

    @property
    def noun(self) -> str:
        return " ".join(name_words(self.name)) or self.name

    @property
    def has_names(self) -> bool:
        """Whether a name picks out a node, unlike a name that thousands share."""
        parts = [self.properties[name] for name in self.naming]
        # Digits that repeat, such as a time of day, only happen to differ.
        parts = [part for part in parts if part.unique or not part.shape or "a" in part.shape]
        return len(parts) > 1 or any(2 * part.distinct > part.present for part in parts)

    @property
    def has_long_text(self) -> bool:
        return any(prop.is_free_text for prop in self.properties.values())

    @property
    def superseded_by(self) -> Property | None:
        """The date from which a relationship's fact no longer holds, where a graph keeps old facts."""
        dates = (prop for prop in self.properties.values() if self.is_type and prop.kind in TIMES)
        return next((prop for prop in dates if "".join(name_words(prop.name)) in listed("superseded")), None)

    def is_named_by(self, names: set[str]) -> bool:
        return self.has_names and set(self.naming) <= names


@dataclass(frozen=True)
class Edge:
    """One type between the narrowest labels that cover its ends. `starts` and `ends` hold every label seen there."""

    start: str
    type: str
    end: str
    count: int
    starts: tuple[str, ...]
    ends: tuple[str, ...]
    mutual: bool = False
    reads: str = ""
    synonyms: tuple[str, ...] = ()  # other types that say the same between these labels, and are walked with it

    @property
    def hop(self) -> Hop:
        return Hop(self.start, "~" if self.mutual else ">", (self.type,), self.end)

    def joins(self, source: str, way: str, target: str) -> bool:
        along = way != "<" and _is_among(source, self.starts) and _is_among(target, self.ends)
        return along or (way != ">" and _is_among(source, self.ends) and _is_among(target, self.starts))


def _is_among(name: str, labels: tuple[str, ...]) -> bool:
    """For a union such as A|B, one of its labels is enough."""
    return name in labels or ("|" in name and any(part in labels for part in name.split("|")))


@dataclass(frozen=True, eq=False)
class Catalog:
    labels: dict[str, ElementType] = field(default_factory=dict)
    types: dict[str, ElementType] = field(default_factory=dict)
    edges: tuple[Edge, ...] = ()

    @cached_property
    def owners(self) -> dict[str, ElementType]:
        return {owner.key: owner for owner in (*self.labels.values(), *self.types.values())}

    @cached_property
    def hidden_names(self) -> frozenset[str]:
        return frozenset(name for owner in self.owners.values() for name in owner.hidden)

    @cached_property
    def is_extracted(self) -> bool:
        """Whether a model built the graph from text, so that one thing or relation may go by several names."""
        has_relations = any(type_.stored_type for type_ in self.types.values())
        is_light_rag = "base" in self.labels and "entity_type" in self.labels["base"].properties
        return is_light_rag or "__Entity__" in self.labels or (has_relations and "Entity" in self.labels)

    def without_relations(self) -> "Catalog":
        """Without the types whose names are stored values."""
        types = {name: type_ for name, type_ in self.types.items() if not type_.stored_type}
        return Catalog(self.labels, types, tuple(edge for edge in self.edges if edge.type in types))

    def secrecy(self, lists: Secrecy | None = None) -> Secrecy:
        """The user's lists, with what the stored values have shown: which properties are secrets, and which are not."""
        lists = lists or Secrecy()
        hidden = [f"{owner.name}.{name}" for owner in self.owners.values() for name in owner.hidden]
        shown = [f"{owner.name}.{name}" for owner in self.owners.values() for name in owner.properties]
        return Secrecy.of([*lists.hidden, *hidden], [*lists.unhidden, *shown], lists.any_label)

    def overlap(self, first: str, second: str) -> bool:
        """Whether some node has both labels."""
        return first == second or second in self.owners[first].overlaps

    def inherits(self, owner: ElementType, name: str) -> bool:
        """Whether the property is already listed under a wider label."""
        return any(name in self.labels[wider].properties for wider in owner.within)

    def edges_of(self, hop: Hop) -> list[Edge]:
        return [edge for edge in self.edges if edge.type in hop.types and edge.joins(hop.source, hop.way, hop.target)]

    def types_between(self, hop: Hop) -> tuple[str, ...]:
        """Every stored type that runs the hop's way between its ends."""
        edges = (edge for edge in self.without_relations().edges if edge.joins(hop.source, hop.way, hop.target))
        return tuple(dict.fromkeys(edge.type for edge in edges))

    def hops_from(self, label: str) -> list[Hop]:
        out = [edge.hop for edge in self.edges if label in edge.starts]
        return list(dict.fromkeys(out + [edge.hop.back() for edge in self.edges if label in edge.ends]))

    def source_of(self, labels: tuple[str, ...]) -> Hop | None:
        """The hop from a piece of text, such as a chunk, to the one document that it was cut from."""
        if len(labels) > 1 or ends_as(labels[0], "document"):
            return None
        hops = [hop for hop in self.hops_from(labels[0]) if ends_as(hop.target, "document")]
        links = {hop: sum(edge.count for edge in self.edges_of(hop)) for hop in hops}
        pieces = self.labels[labels[0]].count
        return max((hop for hop in hops if pieces / 2 < links[hop] <= pieces), key=links.__getitem__, default=None)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Catalog":
        def owner(fields: dict[str, Any]) -> ElementType:
            properties = {name: Property(**_tupled(prop)) for name, prop in fields["properties"].items()}
            return ElementType(**_tupled(fields | {"properties": properties}))

        labels = {name: owner(fields) for name, fields in data["labels"].items()}
        types = {name: owner(fields) for name, fields in data["types"].items()}
        return cls(labels, types, tuple(Edge(**_tupled(edge)) for edge in data["edges"]))


def _tupled(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has turned every tuple into a list."""

    def restored(value: Any) -> Any:
        return tuple(map(restored, value)) if isinstance(value, list) else value

    return {name: restored(value) for name, value in fields.items()}
