"""Says a checked Plan as short numbered steps, and gives each column of its result a title."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from qa_agent.catalog import Catalog, Edge, Property
from qa_agent.morphology import plural
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, Checked, CheckedStage, CheckedStep
from qa_agent.plan.defaults import is_yes_no
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Column,
    Comparison,
    Each,
    Element,
    Expansion,
    Expression,
    Formula,
    Item,
    Literal,
    NetworkMeasure,
    Node,
    Overall,
    PathCost,
    PropertyValue,
    Window,
    literal,
)
from qa_agent.plan.parser import IN_PERIOD, PERIOD_CHANGE, PERIOD_GROWTH
from qa_agent.text import unused
from qa_agent.verbalize.phrases import Phrases, extreme
from qa_agent.verbalize.referring import noun_of
from qa_agent.verbalize.wording import edge_phrase, everyday, joined, without_article

LONGEST_UNNAMED = 5  # words. A result that takes more is given a name, if it is spoken of again.
MOST_TYPES_SAID = 4  # Where an edge takes every type that it could, more than these are not listed.
_RESULT_NOUNS = {"percent": "percentage", "running": "running sum", "moving": "moving average", "corr": "correlation"}


def verbalize(plan: Checked, numbered: bool = True) -> str:
    """The steps go unnumbered in a reading that is itself one of some numbered choices."""
    sentences: list[str] = []
    handed_on: dict[Expression, str] = {}
    for stage in plan.stages:
        verbalizer = StageVerbalizer(stage, plan.catalog, handed_on, is_last=stage is plan.stages[-1])
        said = verbalizer.sentences()
        handed_on = verbalizer.handed_on(len(sentences))
        sentences += said
    if len(sentences) == 1 or not numbered:
        return " ".join(sentences)
    return " ".join(f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1))


def column_titles(plan: Checked, sources: Sequence[tuple[str, str]]) -> list[str]:
    """A title for people, with its unit, for each of a compiled query's `sources`."""
    earlier: dict[str, str] = {}
    for stage in plan.stages:
        verbalizer = StageVerbalizer(stage, plan.catalog)
        earlier = {name: verbalizer.title(name, earlier) for name in stage.columns}
    titles: list[str] = []
    for name, shown in sources:
        column = plan.stages[-1].columns[name]
        label = column.owner
        if shown and label and (shown,) != label.naming:
            title, unit = everyday(shown), _stored_unit(label.properties[shown])
        else:
            title, unit = earlier[name], _unit_of(column)
        title = title[0].upper() + title[1:] + (f" ({unit})" if unit else "")
        titles.append(unused(title, titles, " "))
    return titles


def _stored_unit(prop: Property) -> str:
    """A word takes the plural, and an abbreviation such as km does not."""
    return prop.unit or (plural(prop.counted_in) if len(prop.counted_in) > 3 else prop.counted_in)


def _unit_of(value: Expression) -> str:
    match value:
        case PropertyValue(stored=prop) | Formula(definition=prop) if unit := _stored_unit(prop):
            return unit
        case Call(function) | Window(function) | Expansion(function) if function.unit:
            return function.unit
        case Aggregate(functions.COUNT) | Window(functions.RANK):
            return ""
        case Aggregate(subject=inner) | Window(value=inner) | Each(value=inner) | Overall(value=inner):
            return _unit_of(inner)
        case Column(source=inner) | Formula(body=inner):
            return _unit_of(inner)
        case Expansion(function, arguments) if function in (IN_PERIOD, PERIOD_CHANGE):
            return _unit_of(arguments[0])
    return ""


class Link(NamedTuple):
    """An edge as a sentence: two steps, the verb between them, and what follows."""

    subject: str
    verb: str
    object: str
    manner: str = ""


class StageVerbalizer(Phrases):
    """Says one stage, or single expressions of it. `earlier` gives the names of the columns of the stage before."""

    def __init__(
        self, stage: CheckedStage, catalog: Catalog, earlier: dict[Expression, str] | None = None, is_last: bool = True
    ) -> None:
        super().__init__(stage, dict(earlier or {}))
        self.catalog, self.is_last = catalog, is_last
        self._said: dict[str, str] = {}  # how each column was said, where it got no name
        self._showing_step = 1  # which of the sentences says the columns

    def sentences(self) -> list[str]:
        stage = self.stage
        links = self._links(CORE)
        if self._asks_for_any_match() and (facts := [*links, *self._tests(CORE)]):
            return [f"Say whether {joined([*facts, *self._unmentioned()])}."]
        sentences = [f"Find where {joined(links)}"] if links else []
        starts = [] if links else [step.id for step in stage.within(CORE) if step.id not in self.referring.names]
        self.referring.introduced.update(starts)
        tests = self._tests(CORE)
        is_plain_list = len(starts) == 1 and self._lists_only(starts[0]) and not stage.late_conditions
        if tests and not is_plain_list:
            taken = joined([self.referring.many(step) for step in starts or (() if links else stage.steps)])
            sentences.append(f"{f'Take the {taken}' if taken else 'Keep those'} where {joined(tests)}")
        if stage.late_conditions:
            sentences.append(f"Keep those where {joined(self.claims(stage.late_conditions))}")
        sentences.append(self._showing())
        self._showing_step = len(sentences)
        if tests and is_plain_list:
            sentences[-1] += f", where {joined(tests)}"
        if kept := self.claims([*stage.having, *stage.window_conditions]):
            if any(map(stage.is_measure, stage.columns)):
                sentences.append(f"Keep those where {joined(kept)}")
            else:
                sentences[-1] += f", keeping those where {joined(kept)}"
        if stage.order or stage.top:
            sentences.append(self._ordering())
        return [f"{sentence}." for sentence in sentences]

    def _lists_only(self, step: str) -> bool:
        """Whether the stage shows nothing but this step and its properties."""
        first, *rest = self.stage.columns.values()
        are_own = all(isinstance(value, PropertyValue) and value.thing == first for value in rest)
        return isinstance(first, Node) and first.name == step and are_own and not self.stage.having

    def handed_on(self, steps_before: int) -> dict[Expression, str]:
        """What the following stage calls each of these columns."""
        names: dict[Expression, str] = {}
        for name, column in self.stage.columns.items():
            if column in self.labels:
                said = self.labels[column]
            elif _is_period(column):
                said = f"that {self._noun(column)}"
            elif isinstance(column, Node):
                continue
            else:
                said = f"{self._said.get(name) or self.say(column)} from step {steps_before + self._showing_step}"
            names[Column(name, column)] = unused(said, list(names.values()), " ")
        return names

    def title(self, name: str, earlier: dict[str, str]) -> str:
        """A column's title, without its unit. `earlier` holds those of the stage before."""
        column = self.stage.columns[name]
        self.labels |= {
            Column(key, value.source): f"the {earlier[key]}"
            for key, value in self.stage.earlier.items()
            if isinstance(value, Column)
        }
        match column:
            case _ if name in self.stage.aliases and len(name) > 2:
                return everyday(name)
            case Node():
                return noun_of(column)
            case PropertyValue(stored=prop) | Formula(definition=prop) | Item(value=PropertyValue(stored=prop)):
                return everyday(prop.name)
            case Expansion(function, (value, _, Literal(period))) if function is IN_PERIOD:
                return f"{self._short(value) or self._noun(value) or 'figure'} in {period}"
            case Call(function) if function.name in functions.DATE_PARTS:
                return function.name
        return self._short(column) or self._noun(column) or everyday(name)

    def _short(self, value: Expression) -> str:
        said = re.sub(r" \(.*\)$", "", without_article(self.say(value)))
        is_short = len(said.split()) <= LONGEST_UNNAMED + 1 and not said.endswith(" of")
        return said if is_short and not isinstance(value, Window) and value.kind != "boolean" else ""

    # What is matched

    def branch(self, step: str, is_denied: bool) -> str:
        first = self.stage.steps[step]
        if is_denied and step in self.referring.names:
            return f"it is not so that ({self.branch(step, False)})"
        if not is_denied:
            exists = [] if first.hop else [f"there is {self.referring.one(step)}"]
            return joined([*exists, *self._links(step), *self._tests(step)])
        if first.hop:
            link = self._edge(first)
            ends = [self.referring.one(end, "no" if end == step else "") for end in (link.subject, link.object)]
            denial = f"{ends[0]} {link.verb} {ends[1]}{link.manner}"
        else:
            denial = f"there is {self.referring.one(step, 'no')}"
        rest = [*self._links(step, skipped=step), *self._tests(step)]
        return f"{denial} (counting only {self.referring.many(step)} where {joined(rest)})" if rest else denial

    def _links(self, branch: str, skipped: str = "") -> list[str]:
        """The branch's edges. One that goes on from the last thing mentioned is joined to it by "which"."""
        said: list[str] = []
        last = None
        for step in (step for step in self.stage.within(branch) if step.hop and step.id != skipped):
            link = self._edge(step)
            if last and link.subject == last.object and not last.manner:
                pronoun = "who" if self._is_person(link.subject) else "which"
                said[-1] += f", {pronoun} {link.verb} {self.referring.one(link.object)}{link.manner}"
            else:
                subject = self.referring.one(link.subject)
                said.append(f"{subject} {link.verb} {self.referring.one(link.object)}{link.manner}")
            last = link
        return said + [f"({self.branch(step.id, False)}, if any)" for step in self.stage.optional_in(branch)]

    def _is_person(self, step: str) -> bool:
        return step in self.stage.steps and self.stage.steps[step].label.person

    def _tests(self, branch: str) -> list[str]:
        stage = self.stage
        tests = [test for test in stage.conditions if test not in self.referring.naming]
        tests += [test for test in stage.differ if not self.referring.says_apart(test)]
        return self.claims([test for test in tests if stage.branch_of(test) == branch])

    def _edge(self, step: CheckedStep) -> Link:
        hop = step.hop
        assert hop is not None
        if step.connects:
            manner = f" by {_quoted(hop.wanted)} links" if hop.wanted else ""
            manner += f" in up to {step.depth} links" if step.depth > 1 else ""
            manner += f", not by way of {_quoted(hop.banned)}" if hop.banned else ""
            return Link(step.parent, "is connected to", step.id, manner)
        edges = self.catalog.edges_of(hop)
        verb = " or ".join(dict.fromkeys(map(_verb, edges)))
        if len(hop.types) > MOST_TYPES_SAID and set(hop.types) == set(self.catalog.types_between(hop)):
            verb = "has any link to"
        manner = ""
        if hop.way == "~" and any(edge.joins(hop.target, ">", hop.source) for edge in edges):
            manner = " (either way)" if any(edge.joins(hop.source, ">", hop.target) for edge in edges) else ""
        if step.depth != 1:
            manner += f" in up to {step.depth} steps" if step.depth else " in any number of steps"
            manner += " (or is that very one)" if step.is_inclusive else ""
        goes_along = hop.way == ">" or (hop.way == "~" and edges[0].joins(hop.source, ">", hop.target))
        return Link(step.parent, verb, step.id, manner) if goes_along else Link(step.id, verb, step.parent, manner)

    def _unmentioned(self) -> list[str]:
        """A start that nothing else mentions must still exist."""
        read = {
            name for part in self.stage.expressions() if part not in self.referring.naming for name in part.variables()
        }
        unread = [step.id for step in self.stage.within(CORE) if step.id not in self.referring.introduced]
        return [
            f"there is {self.referring.one(step)}"
            for step in unread
            if step in self.referring.names or step not in read
        ]

    def _asks_for_any_match(self) -> bool:
        """Whether the one column is `count(step) > 0`."""
        stage = self.stage
        match list(stage.columns.values()):
            case [Comparison(">", Aggregate(functions.COUNT, Element(), when=None) as count, limit)]:
                has_later_tests = stage.having or stage.late_conditions or stage.window_conditions
                return limit == literal(0) and not has_later_tests and stage.branch_of(count) == CORE
        return False

    # What is shown

    def _showing(self) -> str:
        stage = self.stage
        if is_yes_no(stage) and self.is_last:
            sentence = f"Say whether {self.claim(next(iter(stage.columns.values())))}"
        else:
            keys = [name for name, column in stage.columns.items() if column.is_per_match() and stage.needs(column)]
            keys = [name for name in keys if stage.columns[name] not in (window.value for window in stage.find(Window))]
            measures = [name for name in stage.columns if name not in keys]
            if measures and keys:
                group = self.units([stage.columns[name] for name in keys])
                sentence = f"For each {group}, {'show' if self.is_last else 'work out'} {self._measures(measures)}"
            elif measures:
                sentence = f"{'Show' if self.is_last else 'Work out'} {self._measures(measures)}"
            else:
                sentence = f"{'List' if self.is_last else 'Take'} {self._listed(keys)}"
        if stage.zeros:
            sentence += ", including those with none"
        if unmentioned := self._unmentioned():
            sentence += f", if {joined(unmentioned)}"
        return sentence

    def _listed(self, names: list[str]) -> str:
        first, *rest = (self.stage.columns[name] for name in names)
        if isinstance(first, Node) and not rest:
            return f"the {self.referring.many(first.name)}"
        own = [value for value in rest if isinstance(value, PropertyValue) and value.thing == first]
        if isinstance(first, Node) and len(own) == len(rest):
            properties = joined([everyday(value.stored.name) for value in own])
            return f"the {self.referring.many(first.name)} with their {properties}"
        return joined([self._column(name) for name in names])

    def _measures(self, names: list[str]) -> str:
        columns = [self.stage.columns[name] for name in names]
        changes = [column for column in columns if isinstance(column, Expansion) and column.function is PERIOD_CHANGE]
        said = []
        for name, column in zip(names, columns, strict=True):
            if column in changes and isinstance(column, Expansion):
                said.append(self._versus(column))
            elif not any(_is_part_of_versus(column, change) for change in changes):
                said.append(self._column(name))
        return joined(said)

    def _versus(self, change: Expansion) -> str:
        value, date, earlier, later = map(self.say, change.arguments)
        for column in self.stage.columns.values():
            if isinstance(column, Expansion) and _is_part_of_versus(column, change):
                noun = f"{self.say(column.arguments[2])} figure" if column.function is IN_PERIOD else self._noun(column)
                self.labels[column] = unused(f"the {noun}", list(self.labels.values()), " ")
        return f"{value} in {earlier} and in {later} (by {date}), and the change from the first to the second"

    def _column(self, name: str) -> str:
        column = self.stage.columns[name]
        if isinstance(column, Node):
            return self.referring.one(column.name, "each")
        said = self.say(column)
        if (
            column.kind == "boolean"
            and not column.is_list
            and not isinstance(column, PropertyValue | Column | Aggregate)
        ):
            said = f"whether {said}"
        if (
            _is_period(column)
            or len(said.split()) <= LONGEST_UNNAMED
            or column in self.labels
            or not self._is_used_again(name)
        ):
            self._said[name] = said
            return said
        noun = everyday(name) if name in self.stage.aliases and len(name) > 2 else self._noun(column) or "result"
        self.labels[column] = unused(f'"{noun}"', list(self.labels.values()), " ")
        return f"{said} as {self.labels[column]}"

    def _noun(self, value: Expression) -> str:
        """One or two words for what kind of result it is."""
        match value:
            case Aggregate(functions.COUNT):
                return "count"
            case PathCost():
                return "cost"
            case Aggregate(subject=Formula(definition)) | Formula(definition):
                return everyday(definition.name)
            case Aggregate(function):
                return function.english.removesuffix(" of").format("", "").strip()
            case Window(function) | Expansion(function) | Call(function) | NetworkMeasure(function):
                return _RESULT_NOUNS.get(function.name, function.name)
        return ""

    def _is_used_again(self, name: str) -> bool:
        stage, column = self.stage, self.stage.columns[name]
        if not self.is_last or name in (*dict(stage.order), *stage.per):
            return True
        return any(column in output.walk() for output in stage.outputs() if output != column)

    def _ordering(self) -> str:
        stage = self.stage
        keys = [(self._again(name), extreme(stage.columns[name], descends)) for name, descends in stage.order]
        if not keys:
            sentence = f"Keep any {stage.top}"
        elif stage.top:
            how_many = f"{stage.top} {keys[0][1]}" if stage.top > 1 else keys[0][1]
            sentence = f"Keep the {how_many} by {keys[0][0]}"
        else:
            sentence = f"Sort by {keys[0][0]} ({keys[0][1]} first)"
        sentence += "".join(f", then by {key} ({end} first)" for key, end in keys[1:])
        if stage.per:
            sentence += f", within each {self.units([stage.columns[name] for name in stage.per])}"
        return sentence

    def _again(self, name: str) -> str:
        column = self.stage.columns[name]
        if isinstance(column, PropertyValue):
            return self.measure(column)
        return without_article(self.labels.get(column) or self._said.get(name) or self.say(column))


def _is_period(column: Expression) -> bool:
    return isinstance(column, Call) and column.function.name in functions.DATE_PARTS and column.is_per_match()


def _is_part_of_versus(column: Expression, change: Expansion) -> bool:
    if not isinstance(column, Expansion):
        return False
    is_growth = column.function is PERIOD_GROWTH and column.arguments == change.arguments
    return is_growth or column in change.walk()


def _verb(edge: Edge) -> str:
    """A vocabulary may say "is in the genre", and the noun is about to follow."""
    return re.sub(rf"( the| an?)? {re.escape(everyday(edge.end))}$", "", edge_phrase(edge))


def _quoted(names: Sequence[str]) -> str:
    return " or ".join(f'"{everyday(name)}"' for name in names)
