"""Lowers groups and aggregates, so that each aggregate sees each thing once."""

from collections.abc import Mapping, Sequence

from qa_agent.compiler.operators import (
    Binding,
    Operators,
    Reference,
    Return,
    Subquery,
    Unwind,
    kept,
    list_of,
    template,
)
from qa_agent.compiler.pipeline import Pipeline, packed
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE
from qa_agent.plan.expressions import (
    Aggregate,
    Arithmetic,
    Comparison,
    Conditional,
    Each,
    Element,
    Expression,
    Formula,
    Literal,
    Node,
    PropertyValue,
    Relationship,
    Variable,
    all_of,
    is_present,
    literal,
)
from qa_agent.plan.grouping import counts_repeats, counts_rows
from qa_agent.plan.operations import folded, may_differ_in_case

# These are missing whenever one of their operands is.
_STRICT = (Variable, PropertyValue, Formula, Arithmetic, Comparison, Literal)
_UNITED_LISTS = (
    "reduce(ms = [], item IN collect(DISTINCT {0}) "
    "| reduce(ms = ms, part IN item | CASE WHEN part IN ms THEN ms ELSE ms + part END))"
)


class Aggregation:
    """Groups the pipeline's rows by `keys`.

    `source_row` is the variable that identifies a row of the stage before. `partitions` gives, for each `each` that is
    already worked out, the variables that identify one of its values.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        keys: Sequence[Expression],
        aggregates: Sequence[Aggregate],
        source_row: str = "",
        partitions: Mapping[Each, Sequence[str]] | None = None,
    ) -> None:
        self.pipeline, self.stage, self.keys = pipeline, pipeline.stage, list(keys)
        self.source_row, self.partitions = source_row, {} if partitions is None else partitions
        self.things = [key.name for key in keys if isinstance(key, Element)]
        self.waiting = list(aggregates)
        self.done: list[str] = []

    def needs(self) -> set[str]:
        """The variables that must be kept until it is finished."""
        for_keys = (self.pipeline.resolve(key).variables() for key in self.keys)
        return set(self.done).union(*for_keys, *map(self._reads, self.waiting))

    def carry(self, expression: Expression, otherwise: str = "value") -> str:
        """Name a value that is the same throughout its group, and keep it from here on."""
        self.done.append(self.pipeline.name(expression, otherwise))
        return self.done[-1]

    def try_early(self, ahead: set[str]) -> bool:
        """Aggregate the finished branches now, if only the group's things are needed of them afterwards."""
        bound, group = set(self.pipeline.bound), set(self.things)
        if not group or len(group) < len(self.keys) or not group <= bound:
            return False
        finished = [aggregate for aggregate in self.waiting if self._reads(aggregate) <= bound]
        later = ahead.union(*(self._reads(aggregate) for aggregate in self.waiting if aggregate not in finished))
        if not later & bound <= group or all(self._reads(aggregate) <= group for aggregate in finished):
            return False
        self._aggregate(finished)
        return True

    def count_without_rows(self, count: Aggregate, value: Expression) -> None:
        """Take a count from a value of each group, where its things were never matched."""
        self._deduplicate(set())
        self.waiting.remove(count)
        self.pipeline.extend(self.carry(count, count.function.name), value)

    def name_keys(self) -> None:
        """Work the keys out now, so that what reads them afterwards does not need the things that they came from."""
        for key in self.keys:
            for value in (_identity(key), key):
                if not isinstance(self.pipeline.resolve(value), Variable):
                    self.pipeline.compute(value)

    def finish(self, retained: Sequence[str] = ()) -> list[str]:
        """Make one row for each group, and give the variables that hold it.

        The `retained` variables come back afterwards, so that each group has a row for each of their values.
        """
        if self.waiting:
            self._aggregate(self.waiting, retained)
        else:
            self._deduplicate(set())
        return [*self.identity(), *self._spellings(), *self.done]

    def identity(self) -> list[str]:
        """The variables that tell one group from another."""
        return [self.pipeline.variable_of(_identity(key)) for key in self.keys]

    def _spellings(self) -> list[str]:
        return [self.pipeline.variable_of(key) for key in self.keys if _is_folded(key)]

    def _grain(self, aggregate: Aggregate) -> set[str]:
        """The variables that tell one of an aggregate's things from another."""
        grain = set().union(*map(self.stage.needs, (aggregate.subject, *aggregate.once_for)))
        for each in aggregate.subject.find(Each):
            grain.update(self.partitions.get(each, ()))
        if counts_rows(aggregate):
            grain.add(self.source_row)
        return grain

    def _reads(self, aggregate: Aggregate) -> set[str]:
        return self._grain(aggregate) | self.stage.needs(aggregate)

    def _fixed_by(self, variables: set[str]) -> set[str]:
        """A relationship that is walked one way fixes both its ends."""
        steps = self.stage.steps.values()
        links = {
            step.link.name for step in steps if isinstance(step.link, Relationship) and step.hop and step.hop.way != "~"
        }
        return variables | self.stage.ends_of(variables & links)

    def _deduplicate(self, variables: set[str]) -> None:
        """Leave one row for each combination of the variables in each group."""
        are_plain = all(isinstance(key, Variable) and not _is_folded(key) for key in self.keys)
        if (variables or are_plain) and self.pipeline.differ_in([*self.things, *variables]):
            return
        bindings = self._key_bindings()
        rest = [name for name in (*self.done, *sorted(variables)) if name not in (*self.identity(), *self._spellings())]
        self.pipeline.project([*bindings, *kept(rest)], [*self.identity(), *rest], distinct=not self._spellings())

    def _aggregate(self, aggregates: list[Aggregate], retained: Sequence[str] = ()) -> None:
        pipeline = self.pipeline
        read = set(retained).union(*map(self._reads, aggregates))
        repeating = [aggregate for aggregate in aggregates if counts_repeats(aggregate)]
        has_one_grain = all(read <= self._fixed_by({*self._grain(total), *self.things}) for total in repeating)
        if repeating and has_one_grain:
            self._deduplicate(read)
        pipeline.convert(pipeline.dates_read_again([*self.keys, *aggregates]))
        # Where grains differ, each value is collected beside its things, and added up afterwards.
        lists = {} if has_one_grain else {total: pipeline.scope.helper("found") for total in repeating}
        collected = [Binding(name, self._collect(total)) for total, name in lists.items()]
        calls = {aggregate: self._call(aggregate) for aggregate in aggregates if aggregate not in lists}
        bindings = [*self._key_bindings(), *kept(self.done), *collected]
        bindings += [Binding(self.carry(aggregate, aggregate.function.name), call) for aggregate, call in calls.items()]
        retained = [name for name in retained if name not in (binding.name for binding in bindings)]
        if retained:
            matches = pipeline.scope.helper("matches")
            bindings.append(Binding(matches, template("collect(DISTINCT {0})", packed(retained))))
        known = dict(pipeline.known)
        pipeline.project(bindings, self.identity())
        self.waiting = [aggregate for aggregate in self.waiting if aggregate not in aggregates]
        for total, name in lists.items():
            self._add_up(total, name)
        if retained:
            pipeline.unpack(matches, retained)
            pipeline.key = frozenset([*self.identity(), *retained])
            pipeline.known = known | pipeline.known
            pipeline.narrow(pipeline.bound)

    def _collect(self, aggregate: Aggregate) -> Expression:
        things = map(Reference, sorted(self._grain(aggregate)))
        return template(
            "collect(DISTINCT {0})", self._filtered(list_of([self._subject(aggregate), *things]), aggregate)
        )

    def _add_up(self, aggregate: Aggregate, collected: str) -> None:
        entry = self.pipeline.scope.helper("pair")
        total = _apply(aggregate, template("{0}[0]", Reference(entry)))
        name = self.carry(aggregate, aggregate.function.name)
        body: Operators = [Unwind(Reference(collected), entry), Return((Binding(name, total),))]
        self.pipeline.operators.append(Subquery((collected,), (body,)))
        self.pipeline.bound.append(name)

    def _key_bindings(self) -> list[Binding]:
        """The group as part of a projection. Text in several spellings is one group."""
        pipeline, bindings = self.pipeline, []
        # One key may be part of another, so all are resolved before any gets its variable.
        values = {part: pipeline.resolve(part) for key in self.keys for part in (_identity(key), key)}
        for key in self.keys:
            value = values[_identity(key)]
            if isinstance(value, Variable):
                bindings.append(Binding(value.name))
            else:
                bindings.append(Binding(pipeline.name(_identity(key), "key" if _is_folded(key) else "value"), value))
            if _is_folded(key):
                name = pipeline.variable_of(key) if key in pipeline.known else pipeline.name(key)
                bindings.append(Binding(name, _spelling_shown(key, values[key])))
        return bindings

    def _subject(self, aggregate: Aggregate) -> Expression:
        """An optional step that matched nothing is no thing, though `x is None` would be true of it."""
        subject = aggregate.subject
        doubtful = set().union(*(thing.variables() for thing in aggregate.once_for))
        if not all(isinstance(part, _STRICT) for part in subject.walk()):
            doubtful |= self.stage.needs(subject)
        matched = [is_present(Reference(name)) for name in sorted(doubtful) if self.stage.branch_at(name) != CORE]
        value = self.pipeline.resolve(subject)
        return Conditional(all_of(*matched), value, literal(None)) if matched else value

    def _filtered(self, value: Expression, aggregate: Aggregate) -> Expression:
        return Conditional(self.pipeline.resolve(aggregate.when), value, literal(None)) if aggregate.when else value

    def _call(self, aggregate: Aggregate) -> Expression:
        subject, value = aggregate.subject, self._filtered(self._subject(aggregate), aggregate)
        if subject.is_list:
            return template(_UNITED_LISTS if aggregate.function is functions.LIST else f"size({_UNITED_LISTS})", value)
        if aggregate.function is not functions.COUNT or counts_repeats(aggregate):
            return _apply(aggregate, value)
        # Without DISTINCT, the size of a whole label comes from the server's count store.
        if isinstance(subject, Node | Relationship) and self.pipeline.differ_in([*self.things, subject.name]):
            return template("count({0})", value)
        return template("count(DISTINCT {0})", folded(value) if _is_folded(subject) else value)


def _is_folded(key: Expression) -> bool:
    """Identifiers that differ in case are different identifiers."""
    is_identifier = isinstance(key, PropertyValue) and key.stored.role == "key"
    return may_differ_in_case(key) and not key.is_list and not is_identifier


def _spelling_shown(key: Expression, value: Expression) -> Expression:
    """A group is shown by its value's usual spelling in the whole graph, or else by the first of its own."""
    first = template("min(trim({0}))", value)
    usual = [spelling for read in key.find(PropertyValue) for spelling in read.stored.usual_spellings]
    if not usual:
        return first
    cases = " ".join(f"WHEN {{{2 * number + 1}}} THEN {{{2 * number + 2}}}" for number in range(len(usual)))
    texts = [literal(text) for spelling in usual for text in (spelling.lower(), spelling)]
    return template(f"CASE toLower({{0}}) {cases} ELSE {{0}} END", first, *texts)


def _identity(key: Expression) -> Expression:
    return folded(key) if _is_folded(key) else key


def _apply(aggregate: Aggregate, subject: Expression) -> Expression:
    total = template(aggregate.function.cypher, subject, *aggregate.options)
    if aggregate.function is functions.SUM and aggregate.kind == "duration":
        return template(
            "coalesce(nullIf({0}, 0), duration('PT0S'))", total
        )  # The sum of no durations is the integer 0.
    return total
