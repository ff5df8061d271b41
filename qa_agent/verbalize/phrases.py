"""Says an expression in English."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeGuard

import inflection

from qa_agent.catalog import TIMES
from qa_agent.morphology import plural
from qa_agent.plan import functions
from qa_agent.plan.checked import CheckedStage, Frame, Timeline
from qa_agent.plan.expressions import (
    Aggregate,
    Along,
    And,
    AnyItem,
    Arithmetic,
    Call,
    Chain,
    Column,
    Comparison,
    Conditional,
    CurrentItem,
    During,
    Each,
    Element,
    Expansion,
    Expression,
    Formula,
    Has,
    IsMention,
    IsMissing,
    Item,
    Literal,
    MatchPart,
    NetworkMeasure,
    Node,
    Not,
    Or,
    Overall,
    OverEarlierRows,
    OverPath,
    Path,
    PathCost,
    PropertyValue,
    Relationship,
    SharedNeighbours,
    TextMatch,
    Window,
    membership,
    mention_tests,
    origin_of,
)
from qa_agent.plan.grouping import identity_of, partition_of
from qa_agent.text import words_of
from qa_agent.verbalize.referring import ReferringExpressions
from qa_agent.verbalize.wording import joined, without_article

_SIGNS = {"==": "is", "!=": "is not", "<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least"}
_DATE_SIGNS = _SIGNS | {"<": "is before", "<=": "is no later than", ">": "is after", ">=": "is no earlier than"}
_NODE_SIGNS = dict.fromkeys(_SIGNS, "is paired once with") | {"==": "is the same as", "!=": "is not"}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_COORDINATES = {("latitude", "longitude"), ("lat", "lon"), ("lat", "lng"), ("lat", "long")}
_ARITHMETIC = {"+": "+", "-": "-", "*": "×", "/": "/"}


class Limit(NamedTuple):
    """A test that holds a value above or below a constant."""

    subject: Expression
    sign: str
    bound: str


class Phrases(ABC):
    """`labels` holds the short names of results that are already said, those of earlier stages included."""

    def __init__(self, stage: CheckedStage, labels: dict[Expression, str]) -> None:
        self.stage, self.labels = stage, labels
        self.referring = ReferringExpressions(stage)
        self._last_frame: Frame | None = None  # It needs no second explanation.
        self._just_said: Expression | None = None  # the column or aggregate that "its" or "the same" would mean
        self._whose: Expression | None = None  # the one thing that the sentence is about, which need not be said again
        self._measures_said: list[NetworkMeasure] = []
        self._current: dict[Expression, str] = {}  # what stands for an item of a list or of a path just now

    @abstractmethod
    def branch(self, step: str, is_denied: bool) -> str:
        """What a `has` test says."""

    def say(self, expression: Expression) -> str:
        if expression in self.labels:
            return self.labels[expression]
        if expression in self._current:
            return self._current[expression]
        match expression:
            case Node(name):
                return self.referring.one(name)
            case Relationship():
                return f"the {self._link(expression)}"
            case Path():
                return "the chain"
            case Column(name):
                return f"the {words_of(name)}"
            case Literal():
                return _literal(expression)
            case PropertyValue(thing, stored):
                return self._of(thing, stored.name)
            case Formula(definition, thing) if expression.kind == "boolean" and not expression.aggregates():
                return f"{self.say(thing)} is {words_of(definition.name)}"
            case Formula(definition, thing):
                return self._of(thing, definition.name)
            case Item(value=values):
                return f"each of {self.say(values)}"
            case Each():
                return self._each(expression)
            case Overall(value=value) if value == self._just_said and isinstance(value, Aggregate) and value.when:
                return "the same in the whole graph"
            case Overall(value=value):
                return f"{self._operand(value)} in the whole graph"
            case OverEarlierRows(value=value):
                return f"{self._operand(value)} across all rows"
            case Arithmetic():
                return self._arithmetic(expression)
            case Conditional(test, then, Literal(None)):
                return f"({self.say(then)} if {self.claim(test)})"
            case Conditional(test, then, otherwise):
                return f"({self.say(then)} if {self.claim(test)}, else {self.say(otherwise)})"
            case Call(functions.POINT, (PropertyValue() as north, PropertyValue() as east)) if _is_place(north, east):
                return f"the position of {self.say(north.thing)}"
            case Call(function, arguments):
                return self._fill(function.english, [self._operand(argument) for argument in arguments])
            case Expansion():
                return self._expansion(expression)
            case Aggregate():
                said = self._aggregate(expression)
                self._just_said = expression
                return said
            case Window():
                return self._window(expression)
            case NetworkMeasure():
                return self._network_measure(expression)
            case Chain(path):
                return "each shortest chain of links" if path.hop.way == "*" else "each chain of links"
            case PathCost():
                return f"the sum along the chain of {self._for_element(expression)}"
            case SharedNeighbours() if self.stage.likeness and self.stage.likeness.function is functions.LIKENESS:
                return "the most telling neighbours that they share"
            case SharedNeighbours():
                return "the most telling of them"
            case TextMatch(node, topic, MatchPart.ABOUT):
                return f'{self.say(node)} is about "{topic.text}"'
            case TextMatch(part=part):
                return f"the {part}"
        return self._test(expression)

    def claim(self, test: Expression) -> str:
        """A condition as a clause, which a true-or-false property alone is not."""
        return self._holds(test, "true") if isinstance(test, PropertyValue | Column) else self.say(test)

    def _holds(self, flag: Expression, truth: str) -> str:
        """A true-or-false property is seldom named by a noun, so its name is quoted: `"paid" is true of the order`."""
        if not isinstance(flag, PropertyValue) or flag in self.labels:
            return f"{self.say(flag)} is {truth}"
        name = words_of(flag.stored.name)
        whose = "" if self.say(flag) == f"the {name}" else f" of {self.say(flag.thing)}"
        return f'"{name}" is {truth}{whose}'

    def claims(self, tests: Sequence[Expression]) -> list[str]:
        """Conditions as clauses. Two limits on one value make one clause: "the year is over 1990 and under 2000"."""
        said: list[str] = []
        limit_before = None
        for test in tests:
            limit = _as_limit(test)
            if not (limit and limit_before and limit.subject == limit_before.subject):
                said.append(self.claim(test))
            elif (limit_before.sign, limit.sign) == (">=", "<="):
                said[-1] = f"{said[-1].rpartition(' is ')[0]} is from {limit_before.bound} to {limit.bound}"
                limit = None
            else:
                said[-1] += f" and {self.claim(test).rpartition(' is ')[2]}"
                limit = None
            limit_before = limit
        # Without brackets, "either a or b and c" could be read two ways.
        return [f"({claim})" if claim.startswith("either ") else claim for claim in said[:-1]] + said[-1:]

    def units(self, keys: Sequence[Expression]) -> str:
        """What one group stands for. Parts of one date share it: "year and month of the order date"."""
        said: list[str] = []
        attached = [key for key in keys if isinstance(key, PropertyValue) and key.thing in keys]
        keys = [key for key in keys if key not in attached]
        for before, key in zip([None, *keys], keys, strict=False):
            if _is_date_part(before) and _is_date_part(key) and before.arguments == key.arguments:
                said[-1] = said[-1].replace(" of ", f" and {key.function.name} of ", 1)
            elif own := [words_of(value.stored.name) for value in attached if value.thing == key]:
                said.append(f"{self.unit(key)} (with {joined(own)})")
            else:
                said.append(self.unit(key))
        return joined(said)

    def unit(self, key: Expression) -> str:
        """What one row or group stands for: "customer", or "year of the order date"."""
        key = identity_of(key)
        if isinstance(key, Node):
            is_named = key.name in self.referring.names
            if not is_named:
                self.referring.introduced.add(key.name)
            return without_article(self.referring.one(key.name)) if is_named else self.referring.noun(key.name)
        if isinstance(key, Item):
            return f"one of {self.say(key.value)}"
        if key.kind == "boolean" and not isinstance(key, PropertyValue | Column):
            return f"answer to whether {self.say(key)}"
        return without_article((isinstance(key, PropertyValue) and self.measure(key)) or self.say(key))

    def measure(self, value: Expression) -> str:
        """A value as a bare noun, for "the average" to stand before. It is "" if the value is too involved for that."""
        if isinstance(value, PropertyValue | Formula) and value not in self.labels and not self._current:
            name = value.stored.name if isinstance(value, PropertyValue) else value.definition.name
            if self._is_only_holder(value.thing, name):
                return words_of(name)
            if isinstance(value.thing, Node):
                return _compound(self.referring.noun(value.thing.name), words_of(name))
            return f"{self._link(value.thing).removesuffix(' link')} {words_of(name)}"
        match value:
            case Call(function, (PropertyValue() as inner,)) if function.english.startswith("{0}"):
                return self._fill(function.english, [self.measure(inner) or self.say(inner)])  # "stay length in days"
        return without_article(self.say(value)) if isinstance(value, Column | Each | Call) else ""

    # Properties

    def _of(self, thing: Element, name: str) -> str:
        words = words_of(name)
        if thing in self._current:
            return f"{self._current[thing]}'s {words}"
        if isinstance(thing, Node) and thing.name in self.referring.names:
            return f"the {words} of {self.referring.one(thing.name)}"
        is_obvious = isinstance(thing, Relationship) or len(self.referring.nouns) == 1
        if isinstance(thing, Node):
            is_obvious |= words.startswith(f"{self.referring.nouns[thing.name]} ")
        if is_obvious and self._is_only_holder(thing, name):
            return f"the {words}"
        owner = self.referring.one(thing.name, "the") if isinstance(thing, Node) else self.say(thing)
        return f"{owner}'s {words}"

    def _is_only_holder(self, thing: Element, name: str) -> bool:
        """Whether nothing else in the stage has a property that reads the same."""
        things = [
            *self.stage.earlier.values(),
            *(part for step in self.stage.steps.values() for part in (step.node, step.link)),
        ]
        others = [other.element_type for other in things if isinstance(other, Element) and other != thing]
        return not any(words_of(other) == words_of(name) for owner in others for other in owner.properties)

    def _link(self, link: Element) -> str:
        step = self.stage.steps.get(self.stage.step_of(link.name))
        if step is None or step.hop is None:
            return "link"
        alike = [other for other in self.stage.steps.values() if other.link and other.link.owner == link.owner]
        if link.element_type.called and len(alike) == 1:
            return link.element_type.called
        ends = (step.id, step.parent) if step.hop.way == "<" else (step.parent, step.id)
        return "–".join(map(self.referring.briefly, ends)) + " link"

    # Operations

    def _operand(self, value: Expression) -> str:
        is_compound = isinstance(value, Arithmetic) or (value.kind == "boolean" and value.children())
        is_named = value in self.labels or isinstance(value, PropertyValue)
        return f"({self.say(value)})" if is_compound and not is_named else self.say(value)

    def _arithmetic(self, operation: Arithmetic) -> str:
        def side(value: Expression, is_right: bool) -> str:
            if isinstance(value, Arithmetic) and value not in self.labels:
                binds_as_tightly = value.sign in "*/" or operation.sign in "+-"
                is_tighter = value.sign in "*/" and operation.sign in "+-"
                return self.say(value) if (is_tighter if is_right else binds_as_tightly) else f"({self.say(value)})"
            if isinstance(value, Aggregate | Expansion | Window | Each | Overall) and value not in self.labels:
                return self.say(value)
            return self.measure(value) or self.say(value)

        return f"{side(operation.left, False)} {_ARITHMETIC[operation.sign]} {side(operation.right, True)}"

    def _fill(self, english: str, arguments: Sequence[str], row: str = "") -> str:
        wordings = english.split("|")
        return wordings[min(len(arguments), len(wordings)) - 1].format(*arguments, rest=joined(arguments[1:]), row=row)

    def _expansion(self, call: Expansion) -> str:
        first, *rest = call.arguments
        if isinstance(first, Element):
            subject = self._many(first)
        elif call.function.tests_subject:
            subject = self.measure(first) or self._operand(first)
        else:
            subject = self._operand(first)
        others = [self.claim(value) if call.function.tests_subject else self._operand(value) for value in rest]
        return self._fill(call.function.english, [subject, *others])

    # Aggregates and windows

    def _aggregate(self, aggregate: Aggregate) -> str:
        function, subject = aggregate.function, aggregate.subject
        if function is functions.WHETHER:
            return self.claim(subject)
        if function is functions.OF_BEST_MATCH:
            return f"{self.say(subject)} of its best match"
        english = function.english_of_dates if is_temporal(subject) and function.english_of_dates else function.english
        if function is functions.PERCENTILE:
            english = english.format(None, _ordinal(self.say(aggregate.options[0])))
        if function is functions.COUNT:
            said = f"the {english} {self.counted(subject)}"
        elif isinstance(subject, Node):
            said = f"the {english} {self._many(subject)}"
        else:
            measure = self.measure(subject)
            is_repeated = english in measure.split()[:1]
            if is_repeated or not measure or (english.endswith(" of") and measure.startswith("sum of")):
                noun = "sum" if function is functions.SUM else english.removesuffix(" of")
                said = f"the {noun} of {f'the {measure}' if measure else self._operand(subject)}"
            elif function is functions.LIST and isinstance(subject, PropertyValue):
                said = f"the {english} {plural(measure)}"
            else:
                said = f"the {english} {measure}"
        if aggregate.once_for:
            things = [self.unit(thing) for thing in aggregate.once_for]
            said += f" (counted once for each {' and each '.join(things)})"
        return f"{said} (only where {self.claim(aggregate.when)})" if aggregate.when else said

    def _network_measure(self, measure: NetworkMeasure) -> str:
        """The measure and the network are each explained once."""
        earlier, self._measures_said = self._measures_said, [*self._measures_said, measure]
        said = measure.function.english
        if any(other.function is measure.function for other in earlier):
            said = said.partition(" (")[0]
        if measure.node != self._whose:
            said += f" of {self.say(measure.node)}"
        if any((other.node, other.other) == (measure.node, measure.other) for other in earlier[-1:]):
            return said
        return f"{said} in that network of links to {self._many(measure.other)}"

    def _each(self, each: Each) -> str:
        """Unless it is aggregated again, the reader needs to be told of the group that it is taken within."""
        keys = list(each.keys)
        if not any(each in aggregate.subject.walk() for aggregate in self.stage.aggregates()):
            keys += [key for key in partition_of(self.stage, each) if key not in map(identity_of, keys)]
        return f"{self._operand(each.value)} per {self.units(list(dict.fromkeys(keys)))}"

    def counted(self, subject: Expression) -> str:
        match subject:
            case Element():
                return self._many(subject)
            case Path():
                return "chains"
            case Call(functions.COMBINATION, values):
                return f"combinations of {self.units(values)}"
            case Conditional(then=Literal()):
                return f"cases that give {self.say(subject)}"
            case Column(source=Aggregate(functions.COUNT | functions.SUM)):
                return "rows"
            case Column() | Each() if subject.kind != "boolean":
                return f"rows that have {self.say(subject)}"
            case _ if subject.kind == "boolean" and not subject.is_list:
                return f"cases in which {self.claim(subject)}"
        return f"different values of {self._operand(subject)}"

    def _many(self, thing: Element) -> str:
        return self.referring.many(thing.name) if isinstance(thing, Node) else plural(self._link(thing))

    def _window(self, window: Window) -> str:
        frame, timeline, function = self.stage.frame_of(window), self.stage.timeline, window.function
        row = period_of(timeline) if timeline and window.order is None else "row"
        follows_its_value = window.value == self._just_said and can_say_its(window)
        arguments = [self._operand(value) for value in (window.value, *window.options)]
        said = self._fill(function.english_after if follows_its_value else function.english, arguments, row)
        if row == "row" and function.name in ("previous", "next"):
            said = f"the {function.name} {without_article(arguments[0])}"
        self._just_said = None
        if function is functions.RANK:
            return f"{said} ({', '.join([f'1 is {extreme(window.value, window.descends)}', *self._within(frame)])})"
        if not function.is_sequential:
            return f"{said} {joined(self._within(frame)) or 'among all rows'}"
        if frame == self._last_frame:
            return said
        self._last_frame = frame
        how = self._row_order(frame, window.value) if row == "row" else f"empty {plural(row)} included"
        return f"{said} ({', '.join([how, *self._within(frame)])})"

    def _row_order(self, frame: Frame, value: Expression) -> str:
        if [key.value for key in frame.order] == [value]:
            return f"{extreme(value, frame.order[0].descends)} first"
        keys = [
            self.unit(key.value) + (f", {extreme(key.value, True)} first" if key.descends else "")
            for key in frame.order
        ]
        return f"in order of {' then '.join(keys)}"

    def _within(self, frame: Frame) -> list[str]:
        return [f"within each {self.units(frame.within)}"] if frame.within else []

    # Tests

    def _test(self, test: Expression) -> str:
        match test:
            case IsMention():
                return self._mentions([test], "is")
            case Has(step):
                return self.branch(step, False)
            case Not(operand):
                return self._denial(operand)
            case And(operands):
                return " and ".join(self.claims(operands))
            case Or(operands):
                parts = (
                    f"({self.say(part)})" if isinstance(part, And | Or | Has) else self.claim(part) for part in operands
                )
                return self._one_of(test, "is") or f"either {' or '.join(parts)}"
            case IsMissing(subject, negated):
                return f"{self._operand(subject)} is {'known' if negated else 'missing'}"
            case AnyItem():
                return self._among(test, "one")
            case Along():
                return self._for_element(test)
            case During(sign, subject, period):
                inside = " in" if sign in ("==", "!=") and len(period) < len("2024-01-31") else ""
                return f"{self.say(subject)} {_DATE_SIGNS[sign]}{inside} {period}"
            case Comparison("<" | ">", Node(left), Node(right)) if {left, right} == set(self.referring.letters):
                return "each pair counts once"
            case Comparison(sign, left, right):
                signs = _DATE_SIGNS if is_temporal(left) else _NODE_SIGNS if left.kind == "node" else _SIGNS
                sides = [
                    self.say(side) if isinstance(side, Arithmetic) else self._operand(side) for side in (left, right)
                ]
                return f" {signs[sign]} ".join(sides)
        raise AssertionError(f"{type(test).__name__} has no English.")

    def _denial(self, test: Expression) -> str:
        match test:
            case Has(step):
                return self.branch(step, True)
            case AnyItem():
                return self._among(test, "none")
            case TextMatch(node, topic):
                return f'{self.say(node)} is not about "{topic.text}"'
            case PropertyValue() | Column():
                return self._holds(test, "false")
            case Formula(definition, thing) if not test.aggregates():
                return f"{self.say(thing)} is not {words_of(definition.name)}"
            case Comparison(sign):
                return self.say(replace(test, sign=_OPPOSITES[sign]))
            case Call(function, arguments) if function.denial:
                return function.denial.format(*map(self._operand, arguments))
        return self._one_of(test, "is not") or f"it is not so that ({self.say(test)})"

    def _mentions(self, tests: Sequence[IsMention], verb: str) -> str:
        thing, properties = tests[0].thing, tests[0].mention.properties
        is_its_name = isinstance(thing, Node) and properties == thing.element_type.naming and not self._current
        if is_its_name and thing.element_type.has_names and thing.name not in self.referring.names:
            subject = self.referring.one(thing.name, "the")
        else:
            subject = self._of(thing, " and ".join(properties))
        if thing.element_type.properties[properties[0]].is_list:
            among = self._of(thing, " and ".join(properties))
            subject, verb = f"{'one' if verb == 'is' else 'none'} of {among}", "is"
        return f"{subject} {verb} " + joined([f'"{test.mention.shown}"' for test in tests], "or")

    def _one_of(self, test: Expression, verb: str) -> str:
        """A test of one subject against one or several values, or "" for any other."""
        if len({part.mention.properties for part in mention_tests(test)}) == 1:
            return self._mentions(mention_tests(test), verb)
        if found := membership(test):
            return f"{self.say(found[0])} {verb} {joined(list(map(self.say, found[1])), 'or')}"
        return ""

    def _among(self, test: AnyItem, how_many: str) -> str:
        phrase = f"{how_many} of {self.say(test.items)}"
        return self._supposing(dict.fromkeys(test.test.find(CurrentItem), phrase), test.test)

    def _for_element(self, over: OverPath) -> str:
        is_node = isinstance(over.element, Node)
        phrase = f"each intermediate {self.referring.nouns[over.element.name]}" if is_node else "each link"
        return self._supposing({over.element: phrase}, over.value)

    def _supposing(self, current: dict[Expression, str], value: Expression) -> str:
        outer, self._current = self._current, self._current | current
        said = self.claim(value) if value.kind == "boolean" else self._operand(value)
        self._current = outer
        return said


def _as_limit(test: Expression) -> Limit | None:
    match test:
        case Comparison(sign, subject, Literal() as bound) if sign[0] in "<>" and bound.kind != "text":
            return Limit(subject, sign, _literal(bound))
        case During(sign, subject, period) if sign[0] in "<>":
            return Limit(subject, sign, period)
    return None


def _is_date_part(value: Expression | None) -> TypeGuard[Call]:
    return isinstance(value, Call) and value.function in (functions.YEAR, functions.QUARTER, functions.MONTH)


def _is_place(latitude: PropertyValue, longitude: PropertyValue) -> bool:
    """Whether they are one thing's own coordinates, by names that leave no doubt."""
    names = words_of(latitude.stored.name), words_of(longitude.stored.name)
    return latitude.thing == longitude.thing and names in _COORDINATES


def _ordinal(number: str) -> str:
    return inflection.ordinalize(int(number)) if number.isdigit() else f"{number}th"


def can_say_its(window: Window) -> bool:
    """Whether "its rank" or the like would be clear, right after the value. A second "its" in a row would not."""
    return bool(window.function.english_after) and not isinstance(window.value, Window)


def period_of(timeline: Timeline) -> str:
    """What one of its rows stands for, such as a month."""
    finest = list(timeline.parts)[-1]
    return "day" if finest == "date" else finest


def is_temporal(value: Expression) -> bool:
    return value.kind in (*TIMES, "year", "time")


def extreme(value: Expression, is_high: bool) -> str:
    origin = origin_of(value)
    if is_temporal(value) or (isinstance(origin, Call) and origin.function.name in functions.DATE_PARTS):
        return "latest" if is_high else "earliest"
    return "highest" if is_high else "lowest"


def _compound(owner: str, words: str) -> str:
    """ "order date" for the date of an order, whether the property is called date or orderDate."""
    return words if words.startswith(f"{owner} ") else f"{owner} {words}"


def _literal(constant: Literal) -> str:
    if constant.kind == "text":
        return f'"{constant.value}"'
    if constant.kind in ("integer", "float") and constant.value == int(constant.value):
        is_round = abs(constant.value) >= 10_000 and constant.value % 1000 == 0  # A year or an id takes no commas.
        return f"{int(constant.value):,}" if is_round else str(int(constant.value))
    return {"null": "nothing", "boolean": str(constant.value).lower()}.get(constant.kind, str(constant.value))
