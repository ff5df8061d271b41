"""The operators lowered so far, and what is known of the rows that they give."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from qa_agent.catalog import TIMES
from qa_agent.compiler.operators import (
    Binding,
    Filter,
    Operators,
    Project,
    Reference,
    Unwind,
    kept,
    list_of,
    template,
)
from qa_agent.compiler.scope import Scope
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.expressions import During, Expression, Literal, PropertyValue, literal


@dataclass
class Pipeline:
    """`bound` holds the variables in scope. No two rows agree on all of `key`; if it is None, rows may repeat.

    `known` maps each expression that is already worked out to what stands for it.
    """

    stage: CheckedStage
    scope: Scope
    bound: list[str] = field(default_factory=list)
    key: frozenset[str] | None = frozenset()
    known: dict[Expression, Expression] = field(default_factory=dict)
    operators: Operators = field(default_factory=list)

    def nested(self, imports: Iterable[str] = ()) -> "Pipeline":
        """A pipeline for a subquery of this stage."""
        inner = Pipeline(self.stage, self.scope, known=self.known)
        inner.narrow(list(imports))
        return inner

    def resolve(self, expression: Expression) -> Expression:
        """The expression in terms of the variables that are in scope now."""
        if isinstance(expression, Literal):
            return expression
        return self.known.get(expression) or expression.map_children(self.resolve)

    def variable_of(self, expression: Expression) -> str:
        """The variable that holds an expression, which must be worked out already."""
        (name,) = self.known.get(expression, expression).variables()
        return name

    def name(self, expression: Expression, otherwise: str = "value") -> str:
        """Choose the variable that will hold an expression from the next operator on."""
        name = self.scope.value(self.stage.column_of(expression) or otherwise)
        self.known[expression] = Reference(name, expression.type)
        return name

    def differ_in(self, variables: Iterable[str]) -> bool:
        """Whether a DISTINCT over these variables would remove nothing."""
        return self.key is not None and self.key <= set(variables)

    def multiply(self, by: str = "", fixing: str = "") -> None:
        """Each row has become several, told apart by a variable if one is given. That may fix an older one."""
        self.key = self.key - {fixing} | {by} if by and self.key is not None else None

    def project(self, bindings: Sequence[Binding], key: Iterable[str] | None, distinct: bool = False) -> None:
        """Leave only these variables, with one row for each value of the key."""
        once = (Binding(self.scope.helper("once"), literal(True)),) if not bindings else ()
        self.operators.append(Project((*bindings, *once), distinct))
        self.narrow([binding.name for binding in bindings])
        self.key = None if key is None else frozenset(key)

    def narrow(self, variables: Sequence[str]) -> None:
        """Record that the last operator left only these variables in scope."""
        self.bound = list(variables)
        self.known = {
            expression: stand_in
            for expression, stand_in in self.known.items()
            if not isinstance(stand_in, Reference) or stand_in.name in variables
        }

    def compute(self, expression: Expression, otherwise: str = "value") -> None:
        """Work an expression out once, for all later use."""
        value = self.resolve(expression)
        self.extend(self.name(expression, otherwise), value)

    def dates_read_again(self, expressions: Iterable[Expression]) -> list[PropertyValue]:
        """The dates that these would convert more than once a row. Reading one from text is slower than all else."""
        parts = [part for expression in expressions for part in self.resolve(expression).walk()]
        with_two_limits = [test.subject for test in parts if isinstance(test, During) and test.sign in ("==", "!=")]
        uses = Counter(part for part in parts + with_two_limits if isinstance(part, PropertyValue))
        again = [value for value, count in uses.items() if count > 1 and _is_converted_date(value)]
        return [value for value in again if value.thing.name in self.bound]

    def convert(self, dates: Iterable[PropertyValue]) -> list[str]:
        """Work each out once, and give their variables."""
        names = []
        for value in dates:
            self.compute(value, value.stored.name)
            names.append(self.variable_of(value))
        return names

    def converted_dates(self, things: Collection[str]) -> list[str]:
        """The variables that hold dates of these things."""
        dates = (value for value in self.known if isinstance(value, PropertyValue) and _is_converted_date(value))
        return [self.variable_of(value) for value in dates if value.thing.name in things]

    def extend(self, name: str, value: Expression) -> None:
        self.operators.append(Project((Binding(name, value),), keeps_all=True))
        self.bound.append(name)

    def filter(self, conditions: Sequence[Expression]) -> None:
        if not conditions:
            return
        if not self.bound:
            self.project([], self.key)  # Cypher cannot filter while no variable is in scope.
        self.operators.append(Filter(tuple(map(self.resolve, conditions))))

    def unpack(self, rows: str, variables: Sequence[str]) -> None:
        """Undo `packed`: make a row again of each list in the variable `rows`."""
        row = self.scope.helper("match")
        others = [name for name in self.bound if name != rows]
        parts = [Binding(name, template(f"{{0}}[{index}]", Reference(row))) for index, name in enumerate(variables)]
        self.operators += [Unwind(Reference(rows), row), Project((*kept(others), *parts))]
        self.bound = [*others, *variables]


def _is_converted_date(value: PropertyValue) -> bool:
    return value.kind in TIMES and bool(value.stored.stored) and not value.is_list


def packed(variables: Sequence[str]) -> Expression:
    """The variables' values as one list."""
    return list_of([Reference(name) for name in variables])
