"""A Plan after its check: typed, with every default made explicit. The compiler and the reading work from this."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple, TypeVar

from qa_agent.catalog import Catalog, ElementType, Hop
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Comparison,
    Each,
    Expression,
    Formula,
    Has,
    NetworkMeasure,
    Node,
    Overall,
    Path,
    Relationship,
    Topic,
    Variable,
    Window,
    mention_tests,
)
from qa_agent.plan.model import Mention, Plan, PlanError

# A branch is known by the id of its first step. The core, which every row must match, has none.
CORE = ""
T = TypeVar("T", bound=Expression)


class Branch(Enum):
    HAS = "has"
    OPTIONAL = "optional"


@dataclass
class CheckedStep:
    """`branch` is set on the step where a branch begins."""

    node: Node
    parent: str = ""
    hop: Hop | None = None
    link: Relationship | Path | None = None
    depth: int = 1
    branch: Branch | None = None
    allows_self: bool = False  # it may be the node that it mirrors
    is_inclusive: bool = False  # a repeated edge reaches its own start too
    is_cycle: bool = False  # a repeated edge must come back to its start

    @property
    def id(self) -> str:
        return self.node.name

    @property
    def label(self) -> ElementType:
        return self.node.element_type

    @property
    def connects(self) -> bool:
        return self.hop is not None and self.hop.way == "*"

    def as_start(self) -> "CheckedStep":
        return CheckedStep(self.node, allows_self=self.allows_self)


class SortKey(NamedTuple):
    value: Expression
    descends: bool = False


class Frame(NamedTuple):
    """The rows that a window sees together, and their order."""

    order: tuple[SortKey, ...]
    within: tuple[Expression, ...]


class Timeline(NamedTuple):
    """The periods that a stage's windows run over, where each one must have a row even if nothing matched in it.

    `parts` maps each shown part of the date, such as "year", to its column. `first` and `last` give those parts for the
    first and the last day that the conditions ask for, if they say.
    """

    parts: dict[str, Expression]
    first: dict[str, Expression]
    last: dict[str, Expression]
    goes_without_saying: bool = False  # its zeros speak for themselves, and nothing is worked out from them


@dataclass
class CheckedStage:
    steps: dict[str, CheckedStep]
    earlier: dict[str, Variable]  # the columns of the stage before
    columns: dict[str, Expression] = field(default_factory=dict)
    order: list[tuple[str, bool]] = field(default_factory=list)  # a column, and whether it descends
    top: int = 0
    per: list[str] = field(default_factory=list)

    # The conditions, in the order in which they apply.
    conditions: list[Expression] = field(default_factory=list)
    late_conditions: list[Expression] = field(default_factory=list)  # on an `each` or on a network measure
    having: list[Expression] = field(default_factory=list)
    window_conditions: list[Expression] = field(default_factory=list)

    # What the defaults add.
    differ: list[Expression] = field(default_factory=list)  # the conditions that keep mirrored steps apart
    implied: list[Expression] = field(default_factory=list)  # other conditions that go without saying
    apart: list[str] = field(default_factory=list)  # the columns that keep namesakes apart
    added: list[str] = field(default_factory=list)  # those of them that the Plan did not ask for
    look_alike: list[str] = field(default_factory=list)  # node columns in which the runner found a name twice
    zeros: list[str] = field(default_factory=list)  # the steps made optional so that a count of none shows
    likeness: Call | None = None  # the shown `similar`: a row without one is left out
    above_zero: dict[Expression, NetworkMeasure] = field(default_factory=dict)  # ranked values, each with its source
    sequence: Frame | None = None  # for the windows that give no order of their own
    timeline: Timeline | None = None
    feeds_a_sequence: bool = False  # the next stage runs over these rows in order
    subqueries: dict[Overall, "CheckedStage"] = field(default_factory=dict)
    network_values: dict[NetworkMeasure, Mapping[str, float]] = field(default_factory=dict)  # the runner adds these
    # For a repeated step, the ids of the links on the cheapest paths from each start. The runner adds these too.
    cheapest_links: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    aliases: set[str] = field(default_factory=set)  # the columns that the Plan named itself

    # Expressions

    def outputs(self) -> list[Expression]:
        """What is worked out for each group."""
        return [*self.columns.values(), *self.having, *self.window_conditions]

    def match_conditions(self) -> list[Expression]:
        return [*self.conditions, *self.implied, *self.differ]

    def expressions(self) -> Iterator[Expression]:
        """Every part of everything that the Plan says."""
        for expression in (*self.conditions, *self.late_conditions, *self.outputs()):
            yield from expression.walk_deep()

    def find(self, wanted: type[T]) -> list[T]:
        """The different expressions of a class, leaving out those that only an `overall` holds."""

        def search(expression: Expression) -> Iterator[T]:
            inner = expression.inside() if isinstance(expression, Each) else expression.children()
            for child in inner:
                yield from search(child)
            if isinstance(expression, wanted):
                yield expression

        everything = (*self.conditions, *self.late_conditions, *self.outputs())
        return list(dict.fromkeys(found for expression in everything for found in search(expression)))

    def aggregates(self) -> list[Aggregate]:
        return list(dict.fromkeys(aggregate for output in self.outputs() for aggregate in output.aggregates()))

    def column_of(self, expression: Expression) -> str:
        return next((name for name, column in self.columns.items() if column == expression), "")

    def synonyms(self) -> dict[str, str]:
        """Other names by which the next stage may call a column: `date` for its one date, and `sum` for its one sum."""
        columns: dict[str, list[str]] = {}
        for name, column in self.columns.items():
            if isinstance(column, Aggregate):
                columns.setdefault(column.function.name, []).append(name)
            elif column.kind in ("date", "year"):
                columns.setdefault(column.kind, []).append(name)
        return {synonym: names[0] for synonym, names in columns.items() if len(names) == 1}

    def is_measure(self, column: str) -> bool:
        """Whether the column is worked out over a group or over the rows, and so does not say which row it is."""
        return not self.columns[column].is_per_match()

    def frame_of(self, window: Window) -> Frame:
        if window.order is None and window.function.is_sequential:
            assert self.sequence is not None
            return self.sequence
        order = (SortKey(window.order, window.descends),) if window.order else ()
        return Frame(order, window.within or tuple(self.columns[name] for name in self.per))

    def ungrouped(self, columns: dict[str, Expression]) -> "CheckedStage":
        """The same matches under other columns, with nothing that follows the grouping."""
        return CheckedStage(
            self.steps,
            self.earlier,
            columns,
            conditions=self.conditions,
            late_conditions=self.late_conditions,
            differ=self.differ,
            implied=self.implied,
            subqueries=self.subqueries,
            network_values=self.network_values,
        )

    # The tree of steps

    def variables(self) -> list[str]:
        return [*self.earlier, *self.steps, *(step.link.name for step in self.steps.values() if step.link)]

    def step_of(self, variable: str) -> str:
        """The step that a node or a relationship belongs to."""
        return next((step.id for step in self.steps.values() if step.link and step.link.name == variable), variable)

    def ends_of(self, variables: Iterable[str]) -> set[str]:
        """The nodes among these variables, and both ends of each relationship among them."""
        ends = set()
        for variable in variables:
            step = self.step_of(variable)
            if step in self.steps or isinstance(self.earlier.get(step), Node):
                ends.add(step)
            if step != variable:
                ends.add(self.steps[step].parent)
        return ends

    def lineage(self, step: str) -> list[str]:
        """The step and those that lead to it, back to a start or to a node of the stage before."""
        parent = self.steps[step].parent if step in self.steps else ""
        return [step, *self.lineage(parent)] if parent else [step]

    def span(self, steps: Collection[str]) -> set[str]:
        """These steps and all that lie between them."""
        between = set(steps)
        for first in steps:
            for second in steps:
                up, down = self.lineage(first), self.lineage(second)
                common = [step for step in up if step in down]
                if common:
                    between |= {*up, *down} - set(common[1:])
        return between

    def subtree(self, kept: Collection[str]) -> dict[str, CheckedStep]:
        """Copies of these steps. One whose parent is not among them becomes a start."""
        return {
            step.id: replace(step) if step.parent in kept else step.as_start()
            for step in self.steps.values()
            if step.id in kept
        }

    def can_start_at(self, step: str) -> bool:
        way = self.lineage(step)
        is_plain = all(name in self.steps and not self.steps[name].connects for name in way)
        return is_plain and self.branch_at(step) == CORE and not self.find(Path)

    def start_at(self, step: str) -> None:
        """Turn the tree, so that it hangs from this step."""
        way = [self.steps[name] for name in self.lineage(step)]
        turned = {step: way[0].as_start()}
        for nearer, further in zip(way, way[1:], strict=False):
            assert nearer.hop is not None
            turned[further.id] = replace(
                nearer, node=further.node, parent=nearer.id, hop=nearer.hop.back(), allows_self=further.allows_self
            )
        self.steps = turned | {name: other for name, other in self.steps.items() if name not in turned}

    def make_optional(self, variable: str, kept: Iterable[str]) -> str:
        """Make optional the branch that leads from the `kept` steps to the variable. Gives its first step, if any."""
        required = {name for step in kept for name in self.lineage(self.step_of(step))}
        beyond = [name for name in self.lineage(self.step_of(variable)) if name not in required]
        first = self.steps.get(beyond[-1]) if beyond else None
        if not first or first.branch or first.connects or not (first.parent or self._is_joined(first.id, required)):
            return ""
        first.branch = Branch.OPTIONAL
        return first.id

    def _is_joined(self, start: str, others: set[str]) -> bool:
        """Whether a condition equates a value on this start's tree with one on the tree of one of the others."""
        comparisons = (test for test in self.conditions if isinstance(test, Comparison))
        joins = (test for test in comparisons if test.sign == "==" and not test.left.owner)
        compared = ({self.lineage(self.step_of(name))[-1] for name in test.variables()} for test in joins)
        return any(start in starts and starts & others for starts in compared)

    def is_narrowed(self, step: str) -> bool:
        """Whether a condition of its own, or the stage before, picks the step's nodes."""
        return step in self.earlier or any(test.variables() == {step} for test in self.conditions)

    def own_tests(self, step: str) -> list[Expression]:
        """The conditions that read this step and nothing else."""
        return [test for test in self.conditions if test.variables() == {step} and not test.contains(Has)]

    def mentions_of(self, step: str) -> list[Mention]:
        tests = (test for condition in self.conditions for test in mention_tests(condition))
        return [test.mention for test in tests if test.thing.name == step]

    # Branches

    def branches(self, step: str) -> list[str]:
        """The branches that hold the step, innermost first, ending with the core."""
        return [name for name in self.lineage(step) if name in self.steps and self.steps[name].branch] + [CORE]

    def branch_at(self, variable: str) -> str:
        return self.branches(self.step_of(variable))[0]

    def branch_of(self, expression: Expression) -> str:
        """The deepest branch that the expression mentions."""
        chains = [self.branches(self.step_of(variable)) for variable in expression.variables()]
        chains += [self.branches(test.step)[1:] for test in expression.find(Has)]
        deepest = max(chains, key=len, default=[CORE])
        if any(chain[0] not in deepest for chain in chains):
            raise PlanError("One condition cannot compare two separate `has` or optional branches.")
        return deepest[0]

    def is_inside_has(self, variable: str) -> bool:
        branches = self.branches(self.step_of(variable))[:-1]
        return any(self.steps[branch].branch is Branch.HAS for branch in branches)

    def within(self, branch: str) -> list[CheckedStep]:
        return [step for step in self.steps.values() if self.branch_at(step.id) == branch]

    def optional_in(self, branch: str) -> list[CheckedStep]:
        """The first steps of the optional branches that leave this one."""
        optional = (step for step in self.steps.values() if step.branch is Branch.OPTIONAL)
        return [step for step in optional if self.branches(step.id)[1] == branch]

    def tests(self, branch: str) -> list[Expression]:
        return [condition for condition in self.match_conditions() if self.branch_of(condition) == branch]

    def needs(self, expression: Expression) -> set[str]:
        """The variables that must be bound before the expression can be worked out."""
        return expression.variables().union(*(self.imports(test.step) for test in expression.find(Has)))

    def imports(self, branch: str) -> set[str]:
        """The variables that a branch takes from outside itself."""
        inner = {step for step in self.steps if branch in self.lineage(step)}
        used = {self.steps[branch].parent} - {""}
        for condition in self.match_conditions():
            if self.branch_of(condition) in inner:
                used |= self.needs(condition)
        return {variable for variable in used if self.step_of(variable) not in inner}


class TopicMatches(NamedTuple):
    """What a search found for a topic, by element id. `caveat` says why it went by words alone, if it did."""

    relevance: Mapping[str, float]
    passages: Mapping[str, str]
    sources: Mapping[str, str]
    caveat: str = ""


@dataclass(frozen=True)
class Checked:
    plan: Plan
    stages: tuple[CheckedStage, ...]
    catalog: Catalog
    matches: Mapping[Topic, TopicMatches] = field(default_factory=dict)  # the runner adds these
    likenesses: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # and these, by both element ids

    def expressions(self) -> Iterator[Expression]:
        for stage in self.stages:
            yield from stage.expressions()

    def formulas(self) -> dict[str, str]:
        """The measures and filters that it uses, each with its definition."""
        used = (part.definition for part in self.expressions() if isinstance(part, Formula))
        return {definition.name: definition.formula for definition in used}

    @property
    def mentions(self) -> dict[str, Mention]:
        """Those that the Plan uses."""
        used = set(re.findall(r"\w+", " ".join(text for stage in self.plan.stages for text in stage.expressions)))
        return {name: mention for name, mention in self.plan.mentions.items() if name in used}
