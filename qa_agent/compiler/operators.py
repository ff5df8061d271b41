"""The operators that a Plan is lowered to. A query is a list of them, in which subqueries hold further lists.

Their expressions are the Plan's own, with the few below for what only the compiler needs to say.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from qa_agent.catalog import Hop, Property
from qa_agent.plan.checked import SortKey
from qa_agent.plan.expressions import Along, Expression, Node, Path, Type, Variable, frozen
from qa_agent.plan.function_kinds import WindowFunction

ANY = Type("other")


@frozen
class Reference(Variable):
    """A variable of the query, such as one that holds a value worked out earlier."""

    result: Type = ANY

    @property
    def type(self) -> Type:
        return self.result


@frozen
class Template(Expression):
    """Cypher in which {0} is the first argument. It binds as tightly as a function call."""

    text: str
    arguments: tuple[Expression, ...] = ()
    result: Type = ANY

    @property
    def type(self) -> Type:
        return self.result


def template(text: str, *arguments: Expression) -> Template:
    return Template(text, arguments)


def list_of(items: Sequence[Expression]) -> Template:
    return template(f"[{', '.join(f'{{{index}}}' for index in range(len(items)))}]", *items)


@frozen
class Exists(Expression):
    imports: tuple[Reference, ...]
    body: "Operators"

    def __hash__(self) -> int:
        return hash(self.imports)


@frozen
class Degree(Expression):
    """How many links a node has by the hop, to nodes with any of these labels."""

    node: Expression
    hop: Hop
    far_labels: tuple[str, ...]


@frozen
class NodeName(Expression):
    """The name of a node, or the names of a list of nodes."""

    node: Expression


@frozen
class NodeProperty(Expression):
    """A property of a node that need not be a step's."""

    node: Expression
    stored: Property


@frozen
class Parameter(Expression):
    name: str
    value: Any

    def __hash__(self) -> int:
        return hash(self.name)


@frozen
class ResultColumn(Expression):
    title: str


class Binding(NamedTuple):
    """A variable that a projection hands on. With no value it stays as it is."""

    name: str
    value: Expression | None = None


class Edge(NamedTuple):
    """An edge between two nodes, each given by its name if it is bound already. `link` names it, if it is needed."""

    start: Node | str
    hop: Hop
    end: Node | str
    link: str = ""
    depth: int = 1
    is_inclusive: bool = False


class Match(NamedTuple):
    pattern: Node | Edge
    where: tuple[Expression, ...] = ()
    optional: bool = False


class ShortestPaths(NamedTuple):
    path: Path
    start: str
    end: str
    depth: int
    along: tuple[Along, ...]


class BreadthFirst(NamedTuple):
    """Finds one shortest path from a bound node to each node of a label, in a single search."""

    path: Path
    start: str
    end: Node
    depth: int


class Neighbourhood(NamedTuple):
    """Finds the nodes that share a neighbour with a bound one, and counts those neighbours."""

    known: str
    found: Node
    total: str


class HashJoin(NamedTuple):
    """Adds to each row the list `name`, of the matched nodes whose `node_key` falls in one group with its `key`.

    With `or_any`, a list that would be empty holds any one of the matched nodes.
    """

    key: Expression
    variables: tuple[str, ...]
    nodes: Match
    node_key: Expression
    name: str
    or_any: bool


class Filter(NamedTuple):
    conditions: tuple[Expression, ...]


class Project(NamedTuple):
    """It aggregates if any of its values does. With `keeps_all`, the variables in scope stay too."""

    bindings: tuple[Binding, ...] = ()
    distinct: bool = False
    keeps_all: bool = False
    order: tuple[SortKey, ...] = ()
    limit: Expression | None = None


class Unwind(NamedTuple):
    items: Expression
    name: str


class Top(NamedTuple):
    """Keeps the first `size` rows of each group, and all that tie with the last of them."""

    size: Expression
    order: tuple[SortKey, ...]
    within: tuple[Expression, ...]
    variables: tuple[str, ...]


class ApplyWindow(NamedTuple):
    """Adds the variable `name` to each row."""

    function: WindowFunction
    arguments: tuple[Expression, ...]
    order: tuple[SortKey, ...]
    within: tuple[Expression, ...]
    variables: tuple[str, ...]
    name: str


class FillPeriods(NamedTuple):
    """Gives each group a row for every period from the first to the last that any group has, or that was asked for.

    `number` numbers a row's period, and each of `parts` works a part of the date out again from that number, `i`.
    """

    number: Expression
    parts: tuple[Binding, ...]
    within: tuple[str, ...]
    figures: tuple[Binding, ...]  # each with its value in an empty period, if it has one
    first: Expression | None
    last: Expression | None


class Subquery(NamedTuple):
    """Several bodies are united, without repeats."""

    imports: tuple[str, ...]
    bodies: "tuple[Operators, ...]"
    optional: bool = False


class Return(NamedTuple):
    """The names of the last one are the titles of the result. Those of a subquery's are variables."""

    bindings: tuple[Binding, ...]
    distinct: bool = False
    order: tuple[SortKey, ...] = ()
    is_result: bool = False


Operator = (
    Match
    | ShortestPaths
    | BreadthFirst
    | Neighbourhood
    | HashJoin
    | Filter
    | Project
    | Unwind
    | Top
    | ApplyWindow
    | FillPeriods
    | Subquery
    | Return
)
Operators = list[Operator]


def kept(names: Sequence[str]) -> tuple[Binding, ...]:
    return tuple(map(Binding, names))
