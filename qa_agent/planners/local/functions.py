"""The functions and operators that the parser can write, and what each takes and gives."""

from enum import StrEnum
from typing import NamedTuple

from qa_agent.catalog import Property


class Type(StrEnum):
    NODE = "node"
    LINK = "link"
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"
    BOOLEAN = "boolean"
    OTHER = "other"


class Slot(StrEnum):
    """A place where an expression can stand."""

    COLUMN = "column"
    CONDITION = "condition"
    ORDER = "order"
    TEST = "test"  # a condition within another expression
    OPERAND = "operand"
    NUMBER = "number"
    DATE = "date"
    PERIOD = "period"  # a date that may be a literal
    TEXT = "text"
    PROPERTY = "property"
    NODE = "node"
    THING = "thing"
    COUNTABLE = "countable"
    AGGREGATE = "aggregate"
    WORDS = "words"  # some of the question's own
    COMPARED = "compared"  # stands for the slot that suits the first argument


_VALUES = {Type.NUMBER, Type.DATE, Type.TEXT, Type.BOOLEAN, Type.OTHER}
ACCEPTS = {
    Slot.COLUMN: _VALUES | {Type.NODE},
    Slot.CONDITION: {Type.BOOLEAN},
    Slot.ORDER: _VALUES | {Type.NODE},
    Slot.TEST: {Type.BOOLEAN},
    Slot.OPERAND: (_VALUES - {Type.BOOLEAN}) | {Type.NODE},
    Slot.NUMBER: {Type.NUMBER},
    Slot.DATE: {Type.DATE},
    Slot.PERIOD: {Type.DATE},
    Slot.TEXT: {Type.TEXT, Type.OTHER},
    Slot.PROPERTY: _VALUES,
    Slot.NODE: {Type.NODE},
    Slot.THING: {Type.NODE, Type.LINK},
    Slot.COUNTABLE: _VALUES | {Type.NODE, Type.LINK},
    Slot.AGGREGATE: {Type.NUMBER, Type.DATE},
}
COMPARED_WITH = {Type.NODE: Slot.NODE, Type.NUMBER: Slot.NUMBER, Type.DATE: Slot.PERIOD}


class Function(NamedTuple):
    """A `result` of None is the type of the last argument."""

    template: str
    arguments: tuple[Slot, ...]
    result: Type | None
    aggregates: bool = False


def _calls(
    names: str, arguments: tuple[Slot, ...], result: Type | None, aggregates: bool = False
) -> dict[str, Function]:
    blanks = ", ".join(["{}"] * len(arguments))
    return {name: Function(f"{name}({blanks})", arguments, result, aggregates) for name in names.split()}


def _operators(names: str, arguments: tuple[Slot, ...], result: Type) -> dict[str, Function]:
    return {name: Function(f"({{}} {name} {{}})", arguments, result) for name in names.split()}


FUNCTIONS = {
    **_operators("== != < <= > >=", (Slot.OPERAND, Slot.COMPARED), Type.BOOLEAN),
    **_operators("and or", (Slot.TEST, Slot.TEST), Type.BOOLEAN),
    **_operators("+ - * /", (Slot.NUMBER, Slot.NUMBER), Type.NUMBER),
    "not": Function("(not {})", (Slot.TEST,), Type.BOOLEAN),
    "missing": Function("({} is None)", (Slot.PROPERTY,), Type.BOOLEAN),
    "present": Function("({} is not None)", (Slot.PROPERTY,), Type.BOOLEAN),
    "exists": Function("(count({}) > 0)", (Slot.THING,), Type.BOOLEAN, aggregates=True),
    **_calls("has", (Slot.NODE,), Type.BOOLEAN),
    **_calls("contains starts ends", (Slot.TEXT, Slot.WORDS), Type.BOOLEAN),
    **_calls("year quarter month weekday hour", (Slot.DATE,), Type.NUMBER),
    **_calls("date", (Slot.DATE,), Type.DATE),
    **_calls("days hours minutes", (Slot.DATE, Slot.DATE), Type.NUMBER),
    **_calls("size", (Slot.PROPERTY,), Type.NUMBER),
    **_calls("count", (Slot.COUNTABLE,), Type.NUMBER, aggregates=True),
    **_calls("sum avg median", (Slot.NUMBER,), Type.NUMBER, aggregates=True),
    **_calls("min max", (Slot.OPERAND,), None, aggregates=True),
    **_calls("percent", (Slot.THING, Slot.TEST), Type.NUMBER, aggregates=True),
    **_calls("share change growth running", (Slot.AGGREGATE,), Type.NUMBER),
    **_calls("rank", (Slot.NUMBER,), Type.NUMBER),
    **_calls("versus", (Slot.AGGREGATE, Slot.DATE, Slot.PERIOD, Slot.PERIOD), Type.NUMBER),
    **_calls("overall", (Slot.AGGREGATE,), None),
    **_calls("each", (Slot.NODE, Slot.AGGREGATE), None),
}
CONSTANTS = (0, 1, 2, 3, 4, 5, 6, 7, 12, 18, 60, 100, 1000, 3600)


def functions_for(slot: Slot) -> list[str]:
    if slot in (Slot.TEXT, Slot.PROPERTY, Slot.NODE, Slot.THING, Slot.COUNTABLE):
        return []
    results = {
        name: {function.result or Type.NUMBER, function.result or Type.DATE} for name, function in FUNCTIONS.items()
    }
    names = [name for name in FUNCTIONS if results[name] & ACCEPTS[slot]]
    if slot == Slot.AGGREGATE:
        return [name for name in names if FUNCTIONS[name].aggregates or name == "/"]
    return names


def type_of(prop: Property) -> Type:
    if prop.is_list:
        return Type.TEXT if prop.kind == "text" else Type.OTHER
    if prop.kind in ("integer", "float", "year", "duration"):
        return Type.NUMBER
    return {"date": Type.DATE, "datetime": Type.DATE, "text": Type.TEXT, "boolean": Type.BOOLEAN}.get(
        prop.kind, Type.OTHER
    )
