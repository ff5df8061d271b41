"""A Plan's expressions as typed, frozen trees. Text is only their wire format."""

import builtins
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, dataclass_transform

from qa_agent.catalog import ElementType, Hop, Property
from qa_agent.plan.model import Mention

if TYPE_CHECKING:
    from qa_agent.plan.function_kinds import AggregateFunction, Macro, NetworkFunction, ScalarFunction, WindowFunction

T = TypeVar("T", bound="Expression")


class Type(NamedTuple):
    """`kind` is one of the catalog's kinds, or node, edge, path or null. `owner` is a label or an edge's type."""

    kind: str
    is_list: bool = False
    owner: ElementType | None = None


BOOLEAN = Type("boolean")


@dataclass_transform(eq_default=False, frozen_default=True)
def frozen(cls: type[T]) -> type[T]:
    """A frozen dataclass that inherits equality, since generating that for each class would slow every start."""
    return dataclass(frozen=True, eq=False, repr=False)(cls)


class Expression:
    """A node of the tree. Its children are those of its fields that hold expressions, and it is a test by default."""

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((type(self), *vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"

    @property
    def type(self) -> Type:
        return BOOLEAN

    @property
    def kind(self) -> str:
        return self.type.kind

    @property
    def is_list(self) -> bool:
        return self.type.is_list

    @property
    def owner(self) -> ElementType | None:
        return self.type.owner

    def children(self) -> list["Expression"]:
        values = (value if type(value) is tuple else (value,) for value in vars(self).values())
        return [child for value in values for child in value if isinstance(child, Expression)]

    def map_children(self, change: Callable[["Expression"], "Expression"]) -> "Expression":
        """A copy with each child replaced by what `change` makes of it."""
        children = {id(child) for child in self.children()}

        def changed(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(changed, value))
            return change(value) if id(value) in children else value

        return type(self)(*map(changed, vars(self).values())) if children else self

    def walk(self) -> Iterator["Expression"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def walk_deep(self) -> Iterator["Expression"]:
        """Also what lies inside `each`, `overall` and the like, which `walk` takes as leaves."""
        for part in self.walk():
            yield part
            if isinstance(part, Computed | OverPath):
                for inner in part.inside():
                    yield from inner.walk_deep()

    def find(self, wanted: builtins.type[T]) -> list[T]:
        return [part for part in self.walk() if isinstance(part, wanted)]

    def contains(self, *classes: builtins.type["Expression"]) -> bool:
        return any(isinstance(part, classes) for part in self.walk())

    def variables(self) -> set[str]:
        return {variable.name for variable in self.find(Variable)}

    def aggregates(self) -> list["Aggregate"]:
        return self.find(Aggregate)

    def outside_aggregates(self) -> Iterator["Expression"]:
        if not isinstance(self, Aggregate):
            yield self
            for child in self.children():
                yield from child.outside_aggregates()

    def is_per_match(self) -> bool:
        """Whether it has a value for each match, and not only once the matches are grouped."""
        return not self.contains(Aggregate, Window)


# Variables


@frozen
class Variable(Expression):
    name: str

    def children(self) -> list[Expression]:
        return []


@frozen
class Element(Variable):
    """A node or a relationship: what has properties."""

    element_type: ElementType


@frozen
class Node(Element):
    """A step's node. `any_of` holds the labels of a step that unites several."""

    any_of: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return self.any_of or (self.element_type.name,)

    @property
    def type(self) -> Type:
        return Type("node", owner=self.element_type)


@frozen
class Relationship(Element):
    @property
    def type(self) -> Type:
        return Type("edge", owner=self.element_type)


@frozen
class Path(Variable):
    """The chain of a connection or of a repeated edge. `types` are those that it may use, or none for any."""

    hop: Hop
    types: tuple[str, ...]

    @property
    def type(self) -> Type:
        return Type("path")


@frozen
class Column(Variable):
    """A value that the stage before showed."""

    source: Expression

    @property
    def type(self) -> Type:
        return self.source.type


@frozen
class Computed(Variable):
    """A variable that takes a clause of its own to work out from `value`."""

    value: Expression

    @property
    def type(self) -> Type:
        return self.value.type

    def inside(self) -> tuple[Expression, ...]:
        return (self.value,)


@frozen
class Each(Computed):
    """`each(x, aggregate)`: the aggregate over the matches that share the same `keys`."""

    keys: tuple[Expression, ...]

    def inside(self) -> tuple[Expression, ...]:
        return (*self.keys, self.value)


@frozen
class Overall(Computed):
    """`overall(aggregate)`, which ignores the stage's conditions. For `every(x)`, those on x's own side still hold."""

    side_of: Node | None = None


class OverEarlierRows(Computed):
    """`overall(aggregate)` of a value that the stage before showed, which is taken over all of that stage's rows."""


@frozen
class Item(Computed):
    """`item(list)`: each of a list's items in turn."""

    @property
    def type(self) -> Type:
        return self.value.type._replace(is_list=False)


# Values


@frozen
class Literal(Expression):
    value: Any
    result: Type

    @property
    def type(self) -> Type:
        return self.result


@frozen
class PropertyValue(Expression):
    thing: Element
    stored: Property

    @property
    def type(self) -> Type:
        return Type(self.stored.kind, self.stored.is_list)


@frozen
class Formula(Expression):
    """A measure or a filter of the vocabulary, with its `body` read for this `thing`."""

    definition: Property
    thing: Element
    body: Expression

    @property
    def type(self) -> Type:
        return self.body.type

    def children(self) -> list[Expression]:
        # A plain measure counts once for its own thing, even if it reads only an end of it.
        return [self.body] if self.body.aggregates() else [self.body, self.thing]


@frozen
class Arithmetic(Expression):
    sign: str
    left: Expression
    right: Expression

    @property
    def type(self) -> Type:
        is_whole = self.sign != "/" and "float" not in (self.left.kind, self.right.kind)
        return Type("integer" if is_whole else "float")


@frozen
class Conditional(Expression):
    test: Expression
    then: Expression
    otherwise: Expression

    @property
    def type(self) -> Type:
        return self.otherwise.type if self.then.kind == "null" or self.otherwise.kind == "float" else self.then.type


@frozen
class Call(Expression):
    function: "ScalarFunction"
    arguments: tuple[Expression, ...]
    result: Type

    @property
    def type(self) -> Type:
        return self.result


@frozen
class Aggregate(Expression):
    """Sees the `subject` once for each thing that it or `once_for` mentions, in the matches that meet `when`."""

    function: "AggregateFunction"
    subject: Expression
    result: Type
    options: tuple[Expression, ...] = ()
    once_for: tuple[Expression, ...] = ()
    when: Expression | None = None

    @property
    def type(self) -> Type:
        return self.result


@frozen
class Window(Expression):
    """A function of the stage's rows, taken in `order` among those that agree on `within`."""

    function: "WindowFunction"
    value: Expression
    result: Type
    options: tuple[Expression, ...] = ()
    order: Expression | None = None  # None follows the stage's periods
    descends: bool = False
    within: tuple[Expression, ...] = ()

    @property
    def type(self) -> Type:
        return self.result


@frozen
class Expansion(Expression):
    """A call of a macro. It is compiled as its `body`, and said by its `arguments`."""

    function: "Macro"
    arguments: tuple[Expression, ...]
    body: Expression

    @property
    def type(self) -> Type:
        return self.body.type

    def children(self) -> list[Expression]:
        return [self.body]


@frozen
class NetworkMeasure(Expression):
    """A node's place in the network whose links are the stage's matches of `node` with `other`."""

    function: "NetworkFunction"
    node: Node
    other: Node
    result: Type

    @property
    def type(self) -> Type:
        return self.result

    def children(self) -> list[Expression]:
        return [self.node]


class Topic(NamedTuple):
    """Words to search for, in the text of the nodes with any of these labels."""

    text: str
    labels: tuple[str, ...]


class MatchPart(StrEnum):
    ABOUT = "about"  # whether the node matches at all
    RELEVANCE = "relevance"
    PASSAGE = "passage"
    SOURCE = "source"  # the name of the document that the node was cut from


@frozen
class TextMatch(Expression):
    """One part of what a search for the topic says of a node. A Plan writes only the test, `about`."""

    node: Node
    topic: Topic
    part: MatchPart = MatchPart.ABOUT

    @property
    def type(self) -> Type:
        return Type({MatchPart.ABOUT: "boolean", MatchPart.RELEVANCE: "float"}.get(self.part, "text"))


@frozen
class Chain(Expression):
    """A path as text."""

    path: Path

    @property
    def type(self) -> Type:
        return Type("text")


@frozen
class OverPath(Expression):
    """Works out `value` for each `element` of a path: its relationships, or the nodes between its ends."""

    path: Path
    element: Element
    value: Expression

    def children(self) -> list[Expression]:
        return [self.path]

    def inside(self) -> tuple[Expression, ...]:
        return (self.value,)


class Along(OverPath):
    """Whether the value is true all along the path."""


class PathCost(OverPath):
    """The sum of the value along the path."""

    @property
    def type(self) -> Type:
        return self.value.type


@frozen
class SharedNeighbours(Expression):
    """The names of the most telling neighbours that two nodes share."""

    nodes: tuple[Expression, ...]

    @property
    def type(self) -> Type:
        return Type("text", is_list=True)


# Tests


@frozen
class Comparison(Expression):
    sign: str
    left: Expression
    right: Expression


@frozen
class During(Expression):
    """A date compared with a whole period, such as "2024-Q1"."""

    sign: str
    subject: Expression
    period: str


@frozen
class IsMention(Expression):
    """Whether the thing holds the values of the mention with this id."""

    thing: Element
    id: str
    mention: Mention


@frozen
class Has(Expression):
    step: str


@frozen
class IsMissing(Expression):
    subject: Expression
    negated: bool = False


@frozen
class AnyItem(Expression):
    """Whether any of the `items` passes the test, in which a CurrentItem stands for it."""

    items: Expression
    test: Expression


@frozen
class CurrentItem(Expression):
    result: Type

    @property
    def type(self) -> Type:
        return self.result


@frozen
class Not(Expression):
    operand: Expression


@frozen
class And(Expression):
    operands: tuple[Expression, ...]


@frozen
class Or(Expression):
    operands: tuple[Expression, ...]


_LITERAL_KINDS = {bool: "boolean", int: "integer", float: "float", str: "text", type(None): "null"}


def literal(value: Any, kind: str = "") -> Literal:
    return Literal(value, Type(kind or _LITERAL_KINDS[type(value)]))


def origin_of(value: Expression) -> Expression:
    """What a column that was handed on stood for at first. Any other expression is its own origin."""
    return origin_of(value.source) if isinstance(value, Column) else value


def is_present(subject: Expression) -> IsMissing:
    return IsMissing(subject, negated=True)


def all_of(*tests: Expression) -> Expression:
    return tests[0] if len(tests) == 1 else And(tests)


def any_of(*tests: Expression) -> Expression:
    return tests[0] if len(tests) == 1 else Or(tests)


def conjuncts(test: Expression) -> list[Expression]:
    return [part for operand in test.operands for part in conjuncts(operand)] if isinstance(test, And) else [test]


def mention_tests(test: Expression) -> list[IsMention]:
    """The tests by which a condition names one thing: `a == M1` or `a in [M1, M2]`. Any other condition has none."""
    parts = test.operands if isinstance(test, Or) else (test,)
    found = [part for part in parts if isinstance(part, IsMention)]
    return found if len(found) == len(parts) and len({part.thing for part in found}) == 1 else []


def keeps_nodes_apart(test: Expression) -> bool:
    """Whether it is `a != b`, of two steps."""
    is_inequality = isinstance(test, Comparison) and test.sign == "!="
    return is_inequality and all(isinstance(side, Node) for side in test.children())


def membership(test: Expression) -> tuple[Expression, list[Expression]] | None:
    """The subject and the constants of `x == 1 or x == 2`, which is how `x in [1, 2]` is read."""
    parts = test.operands if isinstance(test, Or) else ()
    equalities = [part for part in parts if isinstance(part, Comparison) and part.sign == "=="]
    if not parts or len(equalities) < len(parts) or len({part.left for part in equalities}) > 1:
        return None
    options = [part.right for part in equalities]
    return None if any(option.variables() for option in options) else (equalities[0].left, options)


def with_filter(value: Expression, test: Expression) -> Expression:
    """The expression with each of its aggregates seeing only the matches that pass the test."""
    if isinstance(value, Aggregate):
        return replace(value, when=all_of(value.when, test) if value.when else test)
    return value.map_children(lambda child: with_filter(child, test))
