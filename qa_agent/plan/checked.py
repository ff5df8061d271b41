"""A Plan after its check: typed, with every default made explicit. The compiler and the reading work from this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from qa_agent.catalog import Catalog, ElementType, Hop
from qa_agent.plan.model import Mention, Plan, PlanError
from qa_agent.plan.terms import Term, ties

CORE = ""


@dataclass
class Place:
    """A checked step. `branch` is "has" or "optional" where a branch begins."""

    node: Term
    parent: str = ""
    hop: Hop | None = None
    link: Term | None = None
    depth: int = 1
    branch: str = ""
    lifted: bool = False

    @property
    def id(self) -> str:
        return self.node.name

    @property
    def label(self) -> ElementType:
        assert self.node.owner is not None
        return self.node.owner

    @property
    def connects(self) -> bool:
        return self.hop is not None and self.hop.way == "*"


@dataclass
class CheckedStage:
    places: dict[str, Place]
    earlier: dict[str, Term]
    conditions: list[Term] = field(default_factory=list)
    having: list[Term] = field(default_factory=list)
    columns: dict[str, Term] = field(default_factory=dict)
    order: list[tuple[str, bool]] = field(default_factory=list)  # a column, and whether it descends
    top: int = 0
    per: list[str] = field(default_factory=list)
    differ: list[Term] = field(default_factory=list)  # the conditions that keep mirrored steps apart
    apart: list[str] = field(default_factory=list)  # the columns that keep namesakes apart
    added: list[str] = field(default_factory=list)  # those of them that the Plan did not ask for
    zeros: list[str] = field(default_factory=list)  # the steps made optional so that a count of none shows
    likeness: Term | None = None  # the shown `similar`: a row without one is left out

    def variables(self) -> list[str]:
        return [*self.earlier, *self.places, *(place.link.name for place in self.places.values() if place.link)]

    def column_of(self, term: Term) -> str:
        return next((name for name, column in self.columns.items() if column == term), "")

    def totals(self) -> list[Term]:
        terms = (*self.columns.values(), *self.having)
        return list(dict.fromkeys(total for term in terms for total in term.aggregates()))

    def lineage(self, step: str) -> list[str]:
        """The step and those that lead to it, back to a start or to a node of the stage before."""
        parent = self.places[step].parent if step in self.places else ""
        return [step, *self.lineage(parent)] if parent else [step]

    def branches(self, step: str) -> list[str]:
        """The branches that hold the step, innermost first, ending with the core."""
        return [one for one in self.lineage(step) if one in self.places and self.places[one].branch] + [CORE]

    def step_of(self, variable: str) -> str:
        """The step that a node or a relationship belongs to."""
        return next((step for step, one in self.places.items() if one.link and one.link.name == variable), variable)

    def branch_at(self, variable: str) -> str:
        return self.branches(self.step_of(variable))[0]

    def branch_of(self, term: Term) -> str:
        """The deepest branch that the term mentions."""
        chains = [self.branches(self.step_of(variable)) for variable in term.variables()]
        chains += [self.branches(part.name)[1:] for part in term.walk() if part.op == "has"]
        deepest = max(chains, key=len, default=[CORE])
        if any(chain[0] not in deepest for chain in chains):
            raise PlanError("One condition cannot compare two separate `has` or optional branches.")
        return deepest[0]

    def within(self, branch: str) -> list[Place]:
        return [place for place in self.places.values() if self.branch_at(place.id) == branch]

    def optional_in(self, branch: str) -> list[Place]:
        """The first steps of the optional branches that leave this one."""
        optional = (place for place in self.places.values() if place.branch == "optional")
        return [place for place in optional if self.branches(place.id)[1] == branch]

    def tests(self, branch: str) -> list[Term]:
        return [term for term in (*self.conditions, *self.differ) if self.branch_of(term) == branch]

    def needs(self, term: Term) -> set[str]:
        """The variables that must be bound before the term can be worked out."""
        return term.variables().union(*(self.imports(part.name) for part in term.walk() if part.op == "has"))

    def imports(self, branch: str) -> set[str]:
        """The variables that a branch takes from outside itself."""
        inner = {step for step in self.places if branch in self.lineage(step)}
        used = {self.places[branch].parent} - {""}
        for term in (*self.conditions, *self.differ):
            if self.branch_of(term) in inner:
                used |= self.needs(term)
        return {variable for variable in used if self.step_of(variable) not in inner}

    def mentions_of(self, step: str) -> list[Mention]:
        return [tie.about for term in self.conditions for tie in ties(term) if tie.args[0].name == step]

    def terms(self) -> Iterator[Term]:
        for term in (*self.conditions, *self.having, *self.columns.values()):
            yield from term.walk()


@dataclass(frozen=True)
class Checked:
    plan: Plan
    stages: tuple[CheckedStage, ...]
    catalog: Catalog

    def terms(self) -> Iterator[Term]:
        for stage in self.stages:
            yield from stage.terms()

    @property
    def mentions(self) -> dict[str, Mention]:
        """Those that the Plan uses."""
        texts = (text for stage in self.plan.stages for text in (*stage.where, *stage.show, *stage.order, *stage.per))
        used = set(re.findall(r"\w+", " ".join(texts)))
        return {name: mention for name, mention in self.plan.mentions.items() if name in used}
