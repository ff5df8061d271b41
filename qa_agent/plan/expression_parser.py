"""Reads a Plan's Python expressions into typed trees. Nothing is ever evaluated."""

import ast
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from qa_agent.catalog import NUMBERS, Catalog, Property
from qa_agent.plan import functions
from qa_agent.plan.expressions import (
    Aggregate,
    Along,
    And,
    Chain,
    Column,
    Comparison,
    Computed,
    Each,
    Element,
    Expansion,
    Expression,
    Formula,
    Has,
    IsMention,
    Item,
    Literal,
    NetworkMeasure,
    Node,
    Not,
    Overall,
    OverEarlierRows,
    Path,
    PathCost,
    PropertyValue,
    Relationship,
    TextMatch,
    Topic,
    Type,
    Variable,
    Window,
    all_of,
    any_of,
    conjuncts,
    literal,
    with_filter,
)
from qa_agent.plan.function_kinds import Macro, NetworkFunction, SpecialForm, WindowFunction
from qa_agent.plan.functions import FUNCTIONS
from qa_agent.plan.model import Mention, PlanError
from qa_agent.plan.operations import (
    apply,
    arithmetic,
    call,
    compare,
    conditional,
    describe,
    require_order,
    require_test,
    result_type,
)
from qa_agent.plan.parser import choices, parse
from qa_agent.plan.versus import versus
from qa_agent.text import unused, words

MAX_PARTS = 1000
MAX_FORMULAS = 5
_SIGNS: dict[type, str] = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SIGNS |= {ast.Is: "==", ast.IsNot: "!=", ast.In: "in", ast.NotIn: "not in"}
_ARITHMETIC: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_CONSTANTS = {"true": True, "false": False, "null": None}
SAME = Macro("same", {}, "{0} is also {1} (for two different things)", "")


@dataclass
class ExpressionParser:
    """`names` holds the steps, relationships and columns in scope."""

    catalog: Catalog
    names: dict[str, Expression]
    mentions: Mapping[str, Mention] = field(default_factory=dict)
    synonyms: Mapping[str, Expression] = field(default_factory=dict)  # other names for columns of the stage before
    ends: dict[str, tuple[Node, Node]] = field(default_factory=dict)  # each relationship's start and end
    path_links: dict[str, Relationship] = field(default_factory=dict)  # what stands for any one link of a path
    this: Element | None = None  # in a formula, the thing whose properties are written bare
    expanding: tuple[Property, ...] = ()
    computed: dict[Computed, str] = field(default_factory=dict)  # the name given to each, so that equal ones share it
    work: Iterator[int] = field(default_factory=count)  # nested lists and formulas multiply the parts to read

    def read(self, text: str) -> Expression:
        self.work = count()
        expression = self._read(parse(text))
        for number, _ in enumerate(expression.walk_deep()):
            _check_size(number)
        return expression

    def items_of(self, values: Expression) -> Expression:
        if not values.is_list or not values.is_per_match() or values.find(Computed):
            raise PlanError(f"item() takes a list that is stored or shown earlier, not {describe(values)}.")
        return self._named(Item("entry", values))

    def _read(self, node: ast.expr) -> Expression:
        _check_size(next(self.work))
        match node:
            case ast.Constant(value=bool() | int() | float() | str() | None as value):
                return _constant(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as number)):
                return _constant(-number)
            case ast.UnaryOp(ast.USub(), operand):
                return arithmetic("-", literal(0), self._read(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return Not(self._test(operand))
            case ast.Name(name):
                return self._name(name)
            case ast.Attribute(thing, name) | ast.Subscript(thing, ast.Constant(str() as name)):
                return self._property(self._read(thing), name)
            case ast.BoolOp(ast.And(), values):
                return all_of(*map(self._test, values))
            case ast.BoolOp(ast.Or(), values):
                return any_of(*map(self._test, values))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return arithmetic(_ARITHMETIC[type(op)], self._read(left), self._read(right))
            case ast.BinOp(left, ast.FloorDiv() | ast.Mod() as op, right):
                dividend, divisor = self._read(left), self._read(right)
                quotient = call("floor", arithmetic("/", dividend, divisor))
                is_remainder = isinstance(op, ast.Mod)
                return arithmetic("-", dividend, arithmetic("*", quotient, divisor)) if is_remainder else quotient
            case ast.BinOp(left, ast.Pow(), right):
                return apply(functions.POWER, self._read(left), self._read(right))
            case ast.IfExp(test, then, otherwise):
                return conditional(self._read(test), self._read(then), self._read(otherwise))
            case ast.Compare(first, ops, rest):
                pairs = zip([first, *rest], ops, rest, strict=False)
                return all_of(*(self._compare(left, _SIGNS[type(op)], right) for left, op, right in pairs))
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, arguments)
            case ast.Call(ast.Name(name), arguments, [ast.keyword("where", test)]):
                return self._filtered(self._call(name, arguments), self._test(test))
        raise PlanError(f"{ast.unparse(node)!r} is not allowed in a Plan.")

    def _test(self, node: ast.expr) -> Expression:
        return require_test(self._read(node))

    def _name(self, name: str) -> Expression:
        if self.this and name in self.this.element_type.properties:
            return self._property(self.this, name)
        if name in self.names:
            return self.names[name]
        if name in self.mentions:
            return literal(self.mentions[name].shown)
        if name in _CONSTANTS:
            return literal(_CONSTANTS[name])
        if self.this:
            return self._property(self.this, name)
        if name in self.synonyms:
            return self.synonyms[name]
        known = choices(name, [*self.names, *self.mentions])
        raise PlanError(f"{name} is not a step, column or mention here. Known: {known}.")

    def _property(self, thing: Expression, name: str) -> Expression:
        if isinstance(thing, Path):
            raise PlanError(f"{thing.name} is a whole path. Read {name} of its links in along() or cost().")
        if not isinstance(thing, Element):
            raise PlanError(f"Only a step or its relationship has properties such as {name}. For dates use year(x).")
        owner = thing.element_type
        stored = owner.properties.get(name)
        if stored is None:
            raise PlanError(f"{owner.name} has no property {name}. It has: {choices(name, owner.properties)}.")
        return self._formula(thing, stored) if stored.formula else PropertyValue(thing, stored)

    def _formula(self, thing: Element, definition: Property) -> Formula:
        if definition in self.expanding or len(self.expanding) > MAX_FORMULAS:
            raise PlanError(f"{definition.name} is defined by way of itself, or of too many other formulas.")
        names: dict[str, Expression] = {"this": thing}
        names.update(zip(("start", "end"), self.ends.get(thing.name, ()), strict=False))
        inner = replace(self, names=names, mentions={}, this=thing, expanding=(*self.expanding, definition))
        body = inner._read(parse(definition.formula))
        owner = thing.element_type.name
        if body.contains(Has, Window, Each):
            raise PlanError(f"The formula of {definition.name} cannot use has(), each() or a function of ordered rows.")
        if body.aggregates() and any(isinstance(part, Element) for part in body.outside_aggregates()):
            raise PlanError(f"The formula of {definition.name} mixes a total with a value of one {owner}.")
        return Formula(definition, thing, body)

    def _compare(self, left: ast.expr, sign: str, right: ast.expr) -> Expression:
        if sign == "not in":
            return Not(self._compare(left, "in", right))
        if sign == "in" and isinstance(right, ast.List | ast.Tuple | ast.Set):
            if not right.elts:
                raise PlanError("A list after `in` cannot be empty.")
            return any_of(*(self._compare(left, "==", option) for option in right.elts))
        if sign == "in":
            whole = self._read(right)
            return self._compare(right, "==", left) if whole.is_list else call("contains", whole, self._read(left))
        if sign in ("==", "!="):
            for subject, other in ((left, right), (right, left)):
                if isinstance(other, ast.Name) and other.id in self.mentions and other.id not in self.names:
                    test = self._is_mention(self._read(subject), other.id)
                    return test if sign == "==" else Not(test)
        return compare(sign, self._read(left), self._read(right))

    def _is_mention(self, subject: Expression, name: str) -> Expression:
        mention = self.mentions[name]
        if isinstance(subject, Element):
            if not self._can_hold(subject, mention):
                where = f"{mention.owner}.{mention.properties[0]}"
                raise PlanError(f"{name} is a value of {where}, which {subject.name} does not have.")
            return IsMention(subject, name, mention)
        if isinstance(subject, PropertyValue) and subject.stored.name in mention.properties:
            # Among several labels, the same value may be spelt in ways that the mention's own label lacks.
            is_united = isinstance(subject.thing, Node) and subject.thing.any_of
            if self._can_hold(subject.thing, mention) and not is_united:
                return IsMention(subject.thing, name, mention)
        return compare("==", subject, literal(mention.shown))

    def _can_hold(self, thing: Element, mention: Mention) -> bool:
        """Whether the thing is of a kind that the mention's values are stored on."""
        owner = thing.element_type
        if isinstance(thing, Node):
            keys = list(thing.any_of or [owner.key])
        else:
            keys = [owner.key, *(f"[{name}]" for name in owner.name.split("|"))]
        is_alike = mention.owner in self.catalog.owners and any(
            self.catalog.overlap(mention.owner, key) for key in keys
        )
        properties = [owner.properties.get(name) for name in mention.properties]
        return is_alike and all(stored and not stored.formula for stored in properties)

    def _call(self, name: str, nodes: Sequence[ast.expr]) -> Expression:
        function = FUNCTIONS.get(name)
        if function is None:
            raise PlanError(f"There is no function {name}. There are: {', '.join(FUNCTIONS)}.")
        if isinstance(function, SpecialForm) or function is functions.HOPS:
            if found := self._special_form(name, nodes):
                return found
            raise PlanError(f"{name}() does not take those arguments. It is used so: {function.prompt}.")
        if isinstance(function, WindowFunction):
            return self._window(function, nodes)
        arguments = [self._read(node) for node in nodes]
        if isinstance(function, NetworkFunction):
            return _network_measure(function, arguments)
        return self._macro(function, arguments) if isinstance(function, Macro) else call(name, *arguments)

    def _special_form(self, name: str, nodes: Sequence[ast.expr]) -> Expression | None:
        match name, nodes:
            case "has", [ast.Name(step)] if isinstance(node := self._name(step), Node):
                return Has(node.name)
            case "chain", [ast.Name(step)]:
                return Chain(self._path(name, step))
            case "hops", [ast.Name(step)]:
                return call(name, self._path(name, step))
            case "along" | "cost", [ast.Name(step), value]:
                return self._over_path(name, step, value)
            case "item", [values]:
                return self.items_of(self._read(values))
            case "each", [*keys, value] if keys:
                return self._each([self._read(key) for key in keys], self._read(value))
            case "overall", [value]:
                return self._overall(self._read(value))
            case "versus", [value, date, earlier, later]:
                read = self._read
                return versus(read(value), read(date), read(earlier), read(later), self._filtered)
            case "same", [left, right]:
                return _same(self._read(left), self._read(right))
            case "about", [step, topic]:
                return _about(self._read(step), self._read(topic))
        return None

    def _named(self, variable: Computed) -> Computed:
        """The variable under a name that is its own."""
        if variable not in self.computed:
            self.computed[variable] = unused(variable.name, {*self.names, *self.computed.values()})
        return replace(variable, name=self.computed[variable])

    def _each(self, keys: Sequence[Expression], value: Expression) -> Expression:
        if not value.aggregates() or value.find(Window) or not all(key.is_per_match() for key in keys):
            raise PlanError("each() takes a step or a value, and then an aggregate: each(c, count(o)).")
        if any(part.find(Each) for part in (*keys, value)):
            raise PlanError("One each() inside another needs a second stage.")
        if any(key.kind == "path" or not key.variables() for key in keys):
            raise PlanError("each() groups by a step, a relationship or one of their values.")
        return self._named(Each("each", value, tuple(self.items_of(key) if key.is_list else key for key in keys)))

    def _overall(self, value: Expression, side_of: Node | None = None) -> Expression:
        inner = [part for part in value.walk_deep() if isinstance(part, Has | Window | Overall | Path | NetworkMeasure)]
        if (
            not value.aggregates()
            or inner
            or any(isinstance(part, Element | Computed) for part in value.outside_aggregates())
        ):
            raise PlanError("overall() takes an aggregate of steps or their properties: overall(avg(p.price)).")
        if any(isinstance(part, Column) for part in value.walk_deep()):
            return self._named(OverEarlierRows("overall", value))
        return self._named(Overall("overall", value, side_of))

    def _filtered(self, value: Expression, test: Expression) -> Expression:
        if not value.aggregates() or not test.is_per_match():
            raise PlanError("where= gives an aggregate a condition on each match, as in sum(o.total, where=o.late).")

        def with_inner_filter(part: Expression) -> Expression:
            if isinstance(part, Each) and not test.find(Each):
                return self._named(Each("each", with_filter(part.value, test), part.keys))
            return part.map_children(with_inner_filter)

        return with_filter(with_inner_filter(value), test)

    def _macro(self, function: Macro, arguments: list[Expression]) -> Expansion:
        if function is functions.PERCENT and arguments:
            subject = arguments[0]
            if isinstance(subject, Aggregate) and subject.function.is_additive and not subject.when:
                arguments[0] = subject.subject  # percent(sum(x), c) says the same as percent(x, c).
            if arguments[0].kind in NUMBERS:
                function = functions.WEIGHTED_PERCENT
        result_type(function, arguments)
        if function.tests_subject and arguments[1].aggregates():
            things = list(dict.fromkeys(arguments[0].find(Element)))
            arguments[1] = self._per_thing(things, arguments[1])
        if function is functions.EVERY:
            (node,) = arguments
            if not isinstance(node, Node):
                raise PlanError("every() takes a step.")
            reached = call("count", node)
            return Expansion(function, (node,), Comparison("==", reached, self._overall(reached, side_of=node)))
        inner = replace(self, names=dict(zip("xy", arguments, strict=False)), mentions={}, this=None)
        return Expansion(function, tuple(arguments), inner._read(parse(function.expands_to)))

    def _per_thing(self, things: Sequence[Expression], test: Expression) -> Expression:
        """In percent(c, count(o) > 5), the count is each customer's own."""
        if isinstance(test, Aggregate):
            return self._each(things, test)
        return test.map_children(lambda child: self._per_thing(things, child))

    def _window(self, function: WindowFunction, nodes: Sequence[ast.expr]) -> Window:
        own, rest = list(nodes[: function.arity]), list(nodes[function.arity :])
        order, descends = None, False
        if function is functions.RANK and own:
            own[0], ascends = _without_minus(own[0])
            descends = not ascends
        arguments = [self._read(node) for node in own]
        result = result_type(function, arguments)
        assert result is not None
        value = arguments[0]
        if function is functions.RANK:
            order = require_order(value)
        elif function.is_sequential and rest:
            key, descends = _without_minus(rest.pop(0))
            order = require_order(self._read(key))
            if isinstance(order, Literal):
                raise PlanError(
                    f"{function.name}() looks one row away, in the order of a value. "
                    f"For the same month a year before, write {function.name}(x, year(d), month(d))."
                )
        within = tuple(map(self._read, rest))
        if any(part.kind in ("edge", "path", "null") for part in (value, *within)) or (order and order.owner):
            raise PlanError(f"{function.name}() runs over values, in the order of a value, within steps or values.")
        if not value.contains(Variable, Has):
            raise PlanError(f"{function.name}() needs a value that differs from row to row.")
        if function.adds_up and isinstance(value, Aggregate) and not value.function.is_additive:
            raise PlanError(
                f"{function.name}() adds its values up, so it takes a count or a sum, not {value.function}()."
            )
        return Window(function, value, result, tuple(arguments[1:]), order, descends, within)

    def _path(self, function: str, step: str) -> Path:
        path = self.names.get(f"{step.removesuffix('_')}_")
        if not isinstance(path, Path):
            raise PlanError(f"{function}({step}) needs a step reached by a connection or by a repeated edge.")
        return path

    def _over_path(self, name: str, step: str, node: ast.expr) -> Expression:
        path, end, link = self._path(name, step), self.names[step], self.path_links[f"{step.removesuffix('_')}_"]
        value = replace(self, names={end.name: end, path.name: link} if isinstance(end, Node) else {})._read(node)
        tests: list[Expression] = []
        for part in conjuncts(require_test(value)) if name == "along" else [value]:
            elements = set(part.find(Element))
            if len(elements) != 1 or not part.is_per_match() or part.contains(Has, Computed):
                raise PlanError(
                    f"{name}({step}, ...) reads the properties either of {step}_ or of {step}, and no others."
                )
            tests.append(Along(path, elements.pop(), part))
        if name == "along":
            return all_of(*tests)
        if value.kind not in NUMBERS or value.is_list or link not in value.walk():
            raise PlanError(f"cost() adds up a number on the links, as in cost({step}, {step}_.km).")
        return PathCost(path, link, value)


def _same(left: Expression, right: Expression) -> Expansion:
    things = [set(side.find(Node)) for side in (left, right)]
    if any(len(nodes) != 1 for nodes in things) or things[0] == things[1]:
        raise PlanError("same() takes a value of one step and a value of another: same(a.city, b.city).")
    different = Comparison("!=", things[0].pop(), things[1].pop())
    return Expansion(SAME, (left, right), And((compare("==", left, right), different)))


def _about(node: Expression, topic: Expression) -> TextMatch | None:
    if isinstance(node, Node) and isinstance(topic, Literal) and topic.kind == "text" and words(topic.value):
        return TextMatch(node, Topic(topic.value, node.labels))
    return None


def _network_measure(function: NetworkFunction, arguments: Sequence[Expression]) -> NetworkMeasure:
    match arguments, result_type(function, arguments):
        case [Node() as node, Node() as other], Type() as result if node != other:
            return NetworkMeasure(function, node, other, result)
    raise PlanError(f"{function.name}() takes two different steps, the ends of the network's links.")


def _without_minus(node: ast.expr) -> tuple[ast.expr, bool]:
    """A key of order, and whether a minus stood before it. That is no arithmetic: a date has no negative."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return node.operand, True
    return node, False


def _check_size(parts: int) -> None:
    if parts > MAX_PARTS:
        raise PlanError(f"An expression may have at most {MAX_PARTS:,} parts.")


def _constant(value: Any) -> Literal:
    if isinstance(value, int | float) and not (abs(value) < 2**63 and math.isfinite(value)):
        raise PlanError("That number is too large.")
    if isinstance(value, str) and value != value.encode(errors="replace").decode():
        raise PlanError("That text is not valid Unicode.")
    return literal(value)
