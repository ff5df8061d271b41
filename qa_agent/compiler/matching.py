"""Lowers a stage's steps and conditions: one match for each hop, keeping only what is still needed."""

import math
from collections.abc import Iterable, Mapping

from qa_agent.compiler.aggregation import Aggregation
from qa_agent.compiler.joins import Equality, counted_equalities, equalities, join, own_tests, worth_joining
from qa_agent.compiler.operators import (
    BreadthFirst,
    Edge,
    Exists,
    Match,
    Neighbourhood,
    Parameter,
    Project,
    Reference,
    Return,
    ShortestPaths,
    Subquery,
    Unwind,
    kept,
    template,
)
from qa_agent.compiler.pipeline import Pipeline
from qa_agent.plan.checked import CORE, Branch, CheckedStep
from qa_agent.plan.expressions import (
    Along,
    Call,
    Comparison,
    Expression,
    Has,
    Item,
    Node,
    Path,
    PathCost,
    PropertyValue,
    Relationship,
    literal,
)
from qa_agent.plan.functions import SIMILAR, has_vectors


def lower_has_tests(pipeline: Pipeline) -> None:
    """Make each `has` branch known as a subquery, the innermost first."""
    stage = pipeline.stage
    roots = [step.id for step in stage.steps.values() if step.branch is Branch.HAS]
    for root in sorted(roots, key=lambda root: -len(stage.branches(root))):
        pipeline.known[Has(root)] = _exists(pipeline, root, {})


def _exists(pipeline: Pipeline, root: str, candidates: Mapping[str, Reference]) -> Exists:
    imports = _imports(pipeline, root, candidates)
    inner = pipeline.nested(imports)
    Matcher(inner, root, candidates=candidates).lower()
    return Exists(tuple(map(Reference, imports)), inner.operators)


def _imports(pipeline: Pipeline, root: str, candidates: Mapping[str, Reference]) -> list[str]:
    return sorted(pipeline.stage.imports(root)) + [nodes.name for nodes in candidates.values()]


class Matcher:
    """Walks one branch. `wanted` holds the variables that are needed afterwards, beside those of the `aggregation`.

    `candidates` gives, for a start that is joined to the outer rows by a value, the list to take its nodes from.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        branch: str = CORE,
        wanted: Iterable[str] = (),
        aggregation: Aggregation | None = None,
        candidates: Mapping[str, Reference] | None = None,
    ) -> None:
        self.pipeline, self.stage, self.branch = pipeline, pipeline.stage, branch
        self.wanted, self.aggregation = set(wanted), aggregation
        self.unseen = {step.id: step for step in self.stage.within(branch)}
        self.hops = [step for step in self.unseen.values() if step.hop]
        self.tests = self.stage.tests(branch)
        self.optional = self.stage.optional_in(branch)
        self.lists = self.stage.find(Item) if branch == CORE else []
        self.candidates = dict(candidates or {})
        # These `has` tests wait until all else is matched, so that each takes one join.
        self.has_joins = [has for test in self.tests for has in test.find(Has) if self._equalities_of_branch(has.step)]

    def leave_out(self, step: CheckedStep, far: str) -> None:
        """Do not walk the step's edge, nor match its `far` end."""
        self.unseen.pop(far, None)
        self.hops = [other for other in self.hops if other is not step]
        self.optional = [other for other in self.optional if other is not step]

    def lower(self) -> None:
        if self.branch == CORE and (self.pipeline.bound or not self.unseen):
            self._filter()
        while self.unseen or self.hops:
            self._prune()
            if ready := [step for step in self.hops if self._can_walk(step)]:
                self._hop(min(ready, key=self._urgency))
            else:
                self._start(min(self.unseen.values(), key=self._rarity))
        if self.has_joins:
            self._test_has_joins()
        while self.optional:
            self._prune()
            self._branch_off(self.optional.pop(0))
        for item in self.lists:
            self.pipeline.operators.append(Unwind(self.pipeline.resolve(item.value), item.name))
            self.pipeline.bound.append(item.name)
            self.pipeline.multiply()
            self._filter()

    def _can_walk(self, step: CheckedStep) -> bool:
        ends = step.id in self.pipeline.bound, step.parent in self.pipeline.bound
        if step.connects:
            return all(ends) if self.stage.is_narrowed(step.id) else step.parent in self.pipeline.bound
        return any(ends)

    def _rarity(self, step: CheckedStep) -> tuple[float, bool]:
        """Begin where the fewest matches are likely: at a named step, or else at one with a condition."""
        if self.stage.cheapest_links.keys() & self.stage.lineage(step.id):
            return math.inf, False  # The cheapest links are known only from their start.
        if step.id in self.candidates:
            return 0, False
        if self._counted_equalities(step, self.stage.variables()):
            return 3, False  # It is joined to all the others.
        if mentions := self.stage.mentions_of(step.id):
            return sum(mention.count for mention in mentions) / max(step.label.count, 1), False
        return 2, not any(test.variables() == {step.id} for test in self.tests)

    def _urgency(self, step: CheckedStep) -> tuple[bool, bool]:
        """Branches that filter go first, and a branch once begun is finished before the next."""
        goes_down = step.id not in self.pipeline.bound
        beyond = {name for name in self.unseen if (step.id in self.stage.lineage(name)) == goes_down}
        tested = {self.stage.step_of(variable) for test in self.tests for variable in self.stage.needs(test)}
        return not tested & beyond, (step.parent if goes_down else step.id) != self.pipeline.bound[-1]

    def _arrive(self, step: CheckedStep) -> Node:
        del self.unseen[step.id]
        self.pipeline.bound.append(step.id)
        return step.node

    def _start(self, step: CheckedStep) -> None:
        pipeline = self.pipeline
        if self.aggregation and (likeness := self._likeness_to_bound_node(step, self.aggregation)):
            (known,) = likeness.variables() - {step.id}
            count = self.aggregation.carry(likeness)
            pipeline.operators.append(Neighbourhood(known, self._arrive(step), count))
            pipeline.bound.append(count)
            self._filter()
        else:
            if nodes := self.candidates.get(step.id) or self._joined(step):
                pipeline.operators.append(Unwind(nodes, step.id))
                pipeline.bound.remove(nodes.name)
                self.tests = [test for test in self.tests if test not in own_tests(self.stage, step.id)]
            self._match(self._arrive(step))
        pipeline.multiply(by=step.id)

    def _match(self, pattern: Node | Edge, tests: tuple[Expression, ...] = ()) -> None:
        """Match it with the conditions that are now ready. Those on a date that is read again follow its conversion."""
        dates = []
        if self.branch == CORE:
            tested = {value for test in self._ready_tests() for value in test.find(PropertyValue)}
            later = [*self.aggregation.keys, *self.aggregation.waiting] if self.aggregation else []
            dates = [value for value in self.pipeline.dates_read_again([*self.tests, *later]) if value in tested]
        self.pipeline.operators.append(Match(pattern, (*tests, *self._take_tests(not_reading=dates))))
        if dates:
            self.pipeline.convert(dates)
            self._filter()

    # Joins by a value

    def _joined(self, step: CheckedStep) -> Reference | None:
        """The nodes to try for a start of the core, if it is joined to the rows so far."""
        pipeline = self.pipeline
        if self.branch != CORE:
            return None
        if equality := worth_joining(pipeline, step, equalities(self.tests, step.id, pipeline.bound)):
            server_joins = all(isinstance(done, Match) and not done.optional for done in pipeline.operators)
            return None if server_joins else join(pipeline, step, equality)
        if counted := self._counted_equalities(step, pipeline.bound):
            return join(pipeline, step, counted[0], or_any=True)  # A row with nothing to count must still be there.
        return None

    def _counted_equalities(self, step: CheckedStep, outer: Iterable[str]) -> list[Equality]:
        """There are none unless the step is needed only by aggregates, and by tests of its own."""
        linked = {end for other in self.hops for end in (other.id, other.parent)}
        linked = linked.union(self.wanted, *(self.stage.imports(root.id) for root in self.optional))
        shared = [test for test in self.tests if self.stage.needs(test) != {step.id}]
        linked = linked.union(*map(self.stage.needs, (*shared, *(item.value for item in self.lists))))
        if not self.aggregation or step.id in linked:
            return []
        return counted_equalities(self.aggregation, step.id, set(outer) - {step.id})

    def _equalities_of_branch(self, root: str) -> list[Equality]:
        """Those that join a branch with no edge to the core."""
        if self.branch != CORE or self.stage.steps[root].parent:
            return []
        return equalities(self.stage.tests(root), root, self.stage.imports(root))

    def _candidates_of_branch(self, root: str) -> dict[str, Reference]:
        step = self.stage.steps[root]
        equality = worth_joining(self.pipeline, step, self._equalities_of_branch(root))
        return {root: join(self.pipeline, step, equality)} if equality else {}

    def _test_has_joins(self) -> None:
        pipeline, waiting, self.has_joins = self.pipeline, self.has_joins, []
        unjoined: dict[Expression, Expression] = {has: pipeline.known[has] for has in waiting}
        bound = list(pipeline.bound)
        for has in waiting:
            pipeline.known[has] = _exists(pipeline, has.step, self._candidates_of_branch(has.step))
        self._filter()
        pipeline.known |= unjoined
        pipeline.narrow(bound)

    # Edges and branches

    def _likeness_to_bound_node(self, step: CheckedStep, aggregation: Aggregation) -> Call | None:
        """The shown likeness of this step to a bound one, if only nodes that share a neighbour can have any."""
        likeness = self.stage.likeness
        if not likeness or likeness.function is not SIMILAR or self.stage.aggregates() or has_vectors(likeness):
            return None
        pair = likeness.variables()
        is_grouped = len(pair) == 2 and pair <= set(aggregation.things)
        return likeness if is_grouped and pair - set(self.pipeline.bound) == {step.id} else None

    def _hop(self, step: CheckedStep) -> None:
        self.hops.remove(step)
        if step.connects:
            self._connect(step)
            return
        assert step.hop is not None and step.link is not None
        goes_down = step.id not in self.pipeline.bound
        here, there = (step.parent, step) if goes_down else (step.id, self.stage.steps[step.parent])
        self._reuse(there)
        link = step.link.name if step.link.name in self._needed() else ""
        if link:
            self.pipeline.bound.append(link)
        reached = self._arrive(there)
        if goes_down:
            edge = Edge(here, step.hop, reached, link, step.depth, step.is_inclusive)
        elif link and isinstance(step.link, Path):
            edge = Edge(reached, step.hop, here, link, step.depth, step.is_inclusive)  # A chain reads from its start.
        else:
            edge = Edge(here, step.hop.back(), reached, link, step.depth, step.is_inclusive)
        tests: tuple[Expression, ...] = ()
        if step.depth != 1 and not step.is_inclusive and not step.is_cycle:
            tests = (Comparison("!=", reached, Reference(here)),)
        if step.id in self.stage.cheapest_links:
            tests = (self._is_cheapest(step), *tests)
        self._match(edge, tests)
        if link and isinstance(step.link, Relationship) and step.hop.way != "~":
            self.pipeline.multiply(by=link, fixing=here)
        else:
            self.pipeline.multiply()

    def _is_cheapest(self, step: CheckedStep) -> Along:
        """The test that each link of the step's path lies on a cheapest path from its start."""
        by_start = {start: dict.fromkeys(links, True) for start, links in self.stage.cheapest_links[step.id].items()}
        link = next(cost.element for cost in self.stage.find(PathCost) if cost.path == step.link)
        lookup = template(
            "{0}[elementId({1})][elementId({2})]", Parameter("cheapest", by_start), Reference(step.parent), link
        )
        assert isinstance(step.link, Path)
        return Along(step.link, link, Comparison("==", lookup, literal(True)))

    def _reuse(self, step: CheckedStep) -> None:
        """Walking to a node that is already known is a check between two nodes, not an expansion."""
        for test in self.tests if self.branch == CORE else ():
            if isinstance(test, Comparison) and test.sign == "==" and step.node in (test.left, test.right):
                other = test.right if test.left == step.node else test.left
                if isinstance(other, Node) and other.name in self.pipeline.bound:
                    self.pipeline.extend(step.id, other)
                    self.pipeline.bound.remove(step.id)  # It counts as reached once its edge is matched.
                    self.tests.remove(test)
                    return

    def _connect(self, step: CheckedStep) -> None:
        assert isinstance(step.link, Path)
        pipeline = self.pipeline
        along = tuple(test for test in self.tests if isinstance(test, Along) and test.path == step.link)
        self.tests = [test for test in self.tests if test not in along]
        differ = [Comparison("!=", Reference(step.parent), step.node)]
        if step.id in pipeline.bound:
            pipeline.filter(differ)
            pipeline.operators.append(ShortestPaths(step.link, step.parent, step.id, step.depth, along))
        else:
            pipeline.operators.append(BreadthFirst(step.link, step.parent, self._arrive(step), step.depth))
            pipeline.filter(differ)
        pipeline.bound.append(step.link.name)
        pipeline.multiply()
        if tests := self._take_tests():
            # Without the DISTINCT the server would move the test into the search, and then try every longer path.
            pipeline.operators.append(Project(distinct=True, keeps_all=True))
            pipeline.filter(tests)

    def _branch_off(self, root: CheckedStep) -> None:
        if not any(root.id in self.stage.lineage(self.stage.step_of(name)) for name in self._needed()):
            return
        # An optional branch of this one matches nothing where this does not, so it can simply follow.
        self.optional[:0] = self.stage.optional_in(root.id)
        inside = sorted(name for name in self._needed() if self.stage.branch_at(name) == root.id)
        bound, candidates = list(self.pipeline.bound), self._candidates_of_branch(root.id)
        imports = _imports(self.pipeline, root.id, candidates)
        inner = self.pipeline.nested(imports)
        matcher = Matcher(inner, root.id, inside, candidates=candidates)
        matcher.optional = []
        matcher.lower()
        match inner.operators:
            case [Match() as only]:
                self.pipeline.operators.append(only._replace(optional=True))
            case operators:
                body = [*operators, Return(kept(inside), distinct=True)]
                self.pipeline.operators.append(Subquery(tuple(imports), (body,), optional=True))
        self.pipeline.bound = [*bound, *inside]
        self.pipeline.multiply()

    def _filter(self) -> None:
        self.pipeline.filter(self._take_tests())

    def _ready_tests(self) -> list[Expression]:
        ready = (test for test in self.tests if self.stage.needs(test) <= set(self.pipeline.bound))
        return [test for test in ready if set(self.has_joins).isdisjoint(test.find(Has))]

    def _take_tests(self, not_reading: Iterable[Expression] = ()) -> tuple[Expression, ...]:
        """The conditions that can be tested now. They are then done with."""
        ready = [test for test in self._ready_tests() if set(not_reading).isdisjoint(test.walk())]
        self.tests = [test for test in self.tests if test not in ready]
        return tuple(map(self.pipeline.resolve, ready))

    def _ahead(self) -> set[str]:
        """The variables that the rest of the walk needs."""
        ahead = {end for step in self.hops for end in (step.id, step.parent)}
        for expression in (*self.tests, *(item.value for item in self.lists)):
            ahead |= self.stage.needs(expression)
        return ahead.union(*(self.stage.imports(root.id) for root in self.optional))

    def _needed(self) -> set[str]:
        return self._ahead() | self.wanted | (self.aggregation.needs() if self.aggregation else set())

    def _prune(self) -> None:
        """Drop what is no longer needed. Rows then grow with the things still wanted, not with the paths to them."""
        if self.branch and self.stage.steps[self.branch].branch is Branch.HAS:
            return  # It stops at its first match, and the server is then free to begin at either end.
        if self.aggregation and self.aggregation.try_early(self._ahead()):
            return
        needed = self._needed()
        variables = [variable for variable in self.pipeline.bound if variable in needed]
        if variables and not self.pipeline.differ_in(variables):
            dates = [name for name in self.pipeline.converted_dates(variables) if name not in variables]
            self.pipeline.project(kept([*variables, *dates]), variables, distinct=True)
