"""The type check of operators and calls.

Cypher answers a comparison of unlike kinds with null, which reads as "nothing found". So each is converted or refused.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time

from qa_agent.catalog import NUMBERS, TIMES
from qa_agent.morphology import indefinite
from qa_agent.plan import functions
from qa_agent.plan.expressions import (
    Aggregate,
    AnyItem,
    Arithmetic,
    Call,
    Column,
    Comparison,
    Conditional,
    CurrentItem,
    During,
    Element,
    Expression,
    Formula,
    Has,
    IsMissing,
    Item,
    Literal,
    Not,
    Path,
    PropertyValue,
    Type,
    Variable,
    literal,
)
from qa_agent.plan.function_kinds import AggregateFunction, Function, ScalarFunction
from qa_agent.plan.functions import FUNCTIONS
from qa_agent.plan.model import PlanError
from qa_agent.plan.periods import bounds

FLIPPED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_EQUALITY = ("==", "!=")
_NUMBER = re.compile(r"-?\d{1,17}(\.\d+)?", re.ASCII)


def require_test(expression: Expression) -> Expression:
    if expression.type != Type("boolean"):
        raise PlanError(f"A condition must be true or false, not {describe(expression)}.")
    return expression


def require_order(expression: Expression) -> Expression:
    """Refuse a value whose order would mean nothing."""
    for source in _sources(expression):
        if source.stored.unordered:
            raise PlanError(f"{describe(source)} {source.stored.unordered}, so it cannot be compared or ranked.")
    if expression.kind in ("point", "other", "path", "vector"):
        raise PlanError(f"Cannot rank or compare by size {describe(expression)}.")
    return expression


def may_differ_in_case(expression: Expression) -> bool:
    """Whether it is text that is stored in several spellings, such as Closed and closed."""
    return expression.kind == "text" and any(source.stored.mixed_case for source in _sources(expression))


def _sources(expression: Expression) -> list[PropertyValue]:
    """The properties whose values the expression hands on unchanged."""
    match expression:
        case PropertyValue():
            return [expression]
        case Column(source=inner) | Formula(body=inner) | Item(value=inner):
            return _sources(inner)
        case Conditional(then=then, otherwise=otherwise):
            return _sources(then) + _sources(otherwise)
    return []


def folded(text: Expression) -> Call:
    return Call(functions.FOLDED, (text,), Type("text"))


def compare(sign: str, left: Expression, right: Expression) -> Expression:
    if isinstance(left, Literal) and not isinstance(right, Literal):
        sign, left, right = FLIPPED[sign], right, left
    if right.kind == "null":
        if left.kind in ("node", "edge", "path") or sign not in _EQUALITY:
            raise PlanError("Only a value can be None. For a missing link write `not has(step)`.")
        return IsMissing(left, negated=sign == "!=")
    if sign not in _EQUALITY or (isinstance(right, Literal) and bounds(str(right.value))):
        left, right = require_order(left), require_order(right)
    if left.is_list and not right.is_list:
        test = AnyItem(left, compare("==" if sign == "!=" else sign, CurrentItem(Type(left.kind)), right))
        return Not(test) if sign == "!=" else test
    if isinstance(right, Literal):
        return _compare_with_literal(sign, left, right)
    kinds = {left.kind, right.kind}
    if not right.is_list:
        if kinds == set(TIMES):
            return Comparison(sign, call("date", left), call("date", right))
        if kinds == {"duration"}:
            return Comparison(sign, call("seconds", left), call("seconds", right))
        if kinds == {"time"}:
            return Comparison(sign, _clock(left), _clock(right))
        if kinds == {"text"} and sign in _EQUALITY and (may_differ_in_case(left) or may_differ_in_case(right)):
            return Comparison(sign, folded(left), folded(right))
    if (len(kinds) == 1 or kinds <= set(NUMBERS)) and left.is_list == right.is_list:
        return Comparison(sign, left, right)
    raise PlanError(f"Cannot compare {describe(left)} with {describe(right)}.")


def _clock(moment: Expression) -> Call:
    return Call(functions.LOCAL_TIME, (moment,), Type("time"))


def _compare_with_literal(sign: str, left: Expression, right: Literal) -> Expression:
    value = right.value
    match broad_kind(left), broad_kind(right):
        case "date" | "datetime", "text" | "number":
            return _compare_with_date(sign, left, str(value))
        case "number", "text" if _NUMBER.fullmatch(value.strip()):
            return Comparison(sign, left, literal(float(value) if "." in value else int(value)))
        case "text", "number" if sign in _EQUALITY:
            return Comparison(sign, left, literal(str(value)))
        case "text", "number":
            return Comparison(sign, Call(functions.AS_NUMBER, (left,), Type("float")), right)
        case "text", "text" if sign in _EQUALITY:
            if _is_only_spelling(left, value):
                return Comparison(sign, left, right)
            return Comparison(sign, folded(left), folded(right))
        case "time", "text":
            with suppress(ValueError):
                clock = time.fromisoformat(value).replace(tzinfo=None)
                return Comparison(sign, _clock(left), literal(clock.isoformat(), "time"))
        case left_kind, right_kind if left_kind == right_kind:
            return Comparison(sign, left, right)
    raise PlanError(f"Cannot compare {describe(left)} with {value!r}.")


def _is_only_spelling(subject: Expression, text: str) -> bool:
    """Whether the catalog shows that the exact test, which an index can serve, finds what one in any case would."""
    return isinstance(subject, PropertyValue) and text in subject.stored.values and not subject.stored.mixed_case


def _compare_with_date(sign: str, left: Expression, text: str) -> Expression:
    if bounds(text):
        return During(sign, left, text)
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise PlanError(f'{text!r} is not a date. Write "2024", "2024-Q1", "2024-03" or "2024-03-31".') from None
    if left.kind == "date":
        return During(sign, left, moment.date().isoformat())
    local = Call(functions.LOCAL_DATETIME, (left,), Type("datetime"))
    return Comparison(sign, local, literal(moment.isoformat(), "datetime"))


def arithmetic(sign: str, left: Expression, right: Expression) -> Expression:
    if not left.is_list and not right.is_list:
        if sign == "-" and left.kind in TIMES and right.kind in TIMES:
            return call("days", right, left)
        if sign in "+-" and left.kind in TIMES and right.kind in NUMBERS:
            return apply(functions.DAYS_AFTER if sign == "+" else functions.DAYS_BEFORE, left, right)
        if sign == "+" and left.kind == right.kind == "text":
            return apply(functions.JOINED, left, right)
        if left.kind in NUMBERS and right.kind in NUMBERS:
            return Arithmetic(sign, left, right)
    raise PlanError(f"Cannot work out {describe(left)} {sign} {describe(right)}.")


def conditional(test: Expression, then: Expression, otherwise: Expression) -> Conditional:
    sides = [side for side in (then, otherwise) if side.kind != "null"]
    if len({(broad_kind(side), side.owner) for side in sides}) != 1:
        raise PlanError(f"Both sides of `if` must be alike, not {describe(then)} and {describe(otherwise)}.")
    return Conditional(require_test(test), then, otherwise)


def call(name: str, *arguments: Expression) -> Expression:
    """A call of the scalar function or the aggregate with this name."""
    function = FUNCTIONS[name]
    if function in functions.OF_TWO_VALUES and len(arguments) == 2 and not isinstance(arguments[1], Element):
        return apply(functions.OF_TWO_VALUES[function], *arguments)
    if function is functions.COUNT and len(arguments) > 1:
        values = (folded(value) if may_differ_in_case(value) and not value.is_list else value for value in arguments)
        return _aggregate(functions.COUNT, (apply(functions.COMBINATION, *values),))
    if isinstance(function, AggregateFunction):
        return _aggregate(function, arguments)
    assert isinstance(function, ScalarFunction)
    return apply(function, *arguments)


def apply(function: ScalarFunction, *arguments: Expression) -> Expression:
    first, rest = arguments[:1], arguments[1:]
    if function.name in (*functions.SECONDS, *functions.CALENDAR_SPANS) and rest:
        arguments = tuple(map(_period_as_date, arguments))
    match function.name, [broad_kind(argument) for argument in arguments]:
        case "date", ["text"] if isinstance(first[0], Literal):
            return first[0]
        case "starts", ["date" | "datetime", "text"] if isinstance(rest[0], Literal):
            return compare("==", first[0], rest[0])
        case _, ["text list", "text"] if function.signatures.get("text, text") == "boolean":
            return AnyItem(first[0], apply(function, CurrentItem(Type("text")), *rest))
    result = result_type(function, arguments)
    return Call(function, arguments, result) if result else arguments[0]


def _period_as_date(expression: Expression) -> Expression:
    period = bounds(str(expression.value)) if isinstance(expression, Literal) else None
    return literal(period[0].isoformat(), "date") if period else expression


def _aggregate(function: AggregateFunction, arguments: tuple[Expression, ...]) -> Expression:
    if len(arguments) == 1 and isinstance(arguments[0], Formula) and arguments[0].aggregates():
        return arguments[0]  # A measure that is a total or a ratio says for itself how it adds up.
    if not all(argument.is_per_match() for argument in arguments):
        raise PlanError("An aggregate of an aggregate needs each(), as in avg(each(c, count(o))), or a second stage.")
    if not any(argument.contains(Variable, Has) for argument in arguments):
        raise PlanError(f"{function.name}() needs a step or a property, such as {function.name}(m).")
    values, once_for = arguments[: function.arity], arguments[function.arity :]
    if once_for and not function.counts_repeats:
        raise PlanError(f"{function.name}() takes one value.")
    if not all(isinstance(thing, Element) for thing in once_for):
        raise PlanError(f"After its value, {function.name}() takes only steps or relationships to count it once for.")
    subject = values[0]
    if function is functions.SUM and subject.type == Type("boolean"):
        function = functions.COUNT
    if function in (functions.MIN, functions.MAX):
        require_order(subject)
    if function.counts_repeats and function is not functions.COUNT and subject.find(Item):
        raise PlanError(f"{function.name}() cannot be taken over the items of a list.")
    if isinstance(subject, Path) and subject.hop.way != "*":
        raise PlanError(f"{subject.name} is a whole path, not one relationship. Count its nodes, or show its hops().")
    if function is functions.LIST and subject.kind in ("edge", "path"):
        raise PlanError(f"list() does not take {describe(subject)}.")
    result = result_type(function, values)
    assert result is not None
    match subject:
        case Conditional(test, Element() as thing, Literal(None)) if function is functions.COUNT:
            return Aggregate(function, thing, result, once_for=once_for, when=test)
    return Aggregate(function, subject, result, values[1:], once_for)


def result_type(function: Function, arguments: Sequence[Expression]) -> Type | None:
    """The type that the function's signatures give for these arguments, or None if it leaves the first unchanged."""
    result = next((result for kinds, result in function.signatures.items() if _fits(kinds, arguments)), None)
    if result is None:
        for argument in arguments[:1]:
            if argument.kind == "text":
                require_order(argument)  # It gives the better reason for text that holds unclear dates or numbers.
        raise PlanError(f"{function.name}() does not take {' and '.join(map(describe, arguments)) or 'nothing'}.")
    if function.validate:
        function.validate(arguments)
    first = arguments[0].type
    amount = Type("integer") if first.kind == "year" else first
    return {"unchanged": None, "same": first, "amount": amount, "list": first._replace(is_list=True)}.get(
        result, Type(result)
    )


def _fits(signature: str, arguments: Sequence[Expression]) -> bool:
    wanted = signature.split(", ")
    if wanted[-1] == "...":
        wanted[-1:] = [wanted[-2] for _ in arguments[len(wanted) - 1 :]]
    if len(wanted) != len(arguments):
        return False
    return all(set(kinds.split("|")) & _kinds(argument) for kinds, argument in zip(wanted, arguments, strict=True))


def _kinds(expression: Expression) -> set[str]:
    """Every word of a signature that the expression fits."""
    kinds = {"any", "list" if expression.is_list else broad_kind(expression)}
    if isinstance(expression, Literal) and expression.kind == "integer":
        kinds.add("whole")
    return kinds


def broad_kind(expression: Expression) -> str:
    kind = "number" if expression.kind in NUMBERS else expression.kind
    return f"{kind} list" if expression.is_list else kind


def describe(expression: Expression) -> str:
    kind = f"a list of {expression.kind}" if expression.is_list else indefinite(expression.kind)
    hint = " (use hours(x) or the like)" if expression.kind == "duration" else ""
    return f"{expression.stored.name} ({kind}){hint}" if isinstance(expression, PropertyValue) else kind + hint
