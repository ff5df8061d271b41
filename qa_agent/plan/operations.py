"""The operators and functions of a Plan, and the kinds that each accepts.

Cypher answers a comparison of unlike kinds with null, which reads as "nothing found". So each is converted or refused.
"""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time

from qa_agent.catalog import NUMBERS, TIMES, Property
from qa_agent.catalog.formats import UNCLEAR_DATE
from qa_agent.morphology import indefinite
from qa_agent.plan.model import PlanError
from qa_agent.plan.periods import bounds
from qa_agent.plan.terms import TOTALS, VARIABLES, Term, literal, test

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour", "date")
FUNCTIONS = (*TOTALS, *DATE_PARTS, *SECONDS, "has", "contains", "starts", "ends", "size", "abs", "round", "similar")
_EQUALITY = ("==", "!=")
_NUMBER = re.compile(r"-?\d{1,17}(\.\d+)?", re.ASCII)
FLIPPED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}


def condition(term: Term) -> Term:
    if term.kind != "boolean" or term.is_list:
        raise PlanError(f"A condition must be true or false, not {_described(term)}.")
    return term


def ordered(term: Term) -> Term:
    """Refuse a value whose order would mean nothing."""
    if _is_unclear_date(term):
        raise PlanError(
            f"{_described(term)} holds dates that could be read day first or month first, or that are written in "
            "several ways, so it cannot be compared or ranked."
        )
    if term.kind in ("point", "other", "path"):
        raise PlanError(f"Cannot rank or compare by size {_described(term)}.")
    return term


def _is_unclear_date(term: Term) -> bool:
    if term.op == "property":
        return bool(term.about.stored == UNCLEAR_DATE)
    sources = {"earlier": (term.about,), "if": term.args[1:], "defined": term.args[:1]}.get(term.op, ())
    return any(map(_is_unclear_date, sources))


def compare(sign: str, left: Term, right: Term) -> Term:
    if left.op == "literal" and right.op != "literal":
        sign, left, right = FLIPPED[sign], right, left
    if right.kind == "null":
        if left.kind in ("node", "edge", "path") or sign not in _EQUALITY:
            raise PlanError("Only a value can be None. For a missing link write `not has(step)`.")
        return test("missing" if sign == "==" else "present", left)
    if sign not in _EQUALITY or (right.op == "literal" and bounds(str(right.about))):
        left, right = ordered(left), ordered(right)
    if left.is_list and not right.is_list:
        inner = compare("==" if sign == "!=" else sign, Term("item", left.kind), right)
        return test("not", test("any", left, inner)) if sign == "!=" else test("any", left, inner)
    if right.op == "literal":
        return _with_literal(sign, left, right)
    kinds = {left.kind, right.kind}
    if not right.is_list:
        if kinds == set(TIMES):
            return test(sign, call("date", [left]), call("date", [right]))
        if kinds == {"duration"}:
            return test(sign, call("seconds", [left]), call("seconds", [right]))
        if kinds == {"time"}:
            return test(sign, Term("clock", "time", (left,)), Term("clock", "time", (right,)))
    if (len(kinds) == 1 or kinds <= set(NUMBERS)) and left.is_list == right.is_list:
        return test(sign, left, right)
    raise PlanError(f"Cannot compare {_described(left)} with {_described(right)}.")


def _with_literal(sign: str, left: Term, right: Term) -> Term:
    value = right.about
    match _broad_kind(left), _broad_kind(right):
        case "date" | "datetime", "text" | "number":
            return _with_date(sign, left, str(value))
        case "number", "text" if _NUMBER.fullmatch(value.strip()):
            return test(sign, left, literal(float(value) if "." in value else int(value)))
        case "text", "number" if sign in _EQUALITY:
            return test(sign, left, literal(str(value)))
        case "text", "number":
            return test(sign, Term("number", "float", (left,)), right)
        case "text", "text" if sign in _EQUALITY:
            return _with_text(sign, left, right)
        case "time", "text":
            with suppress(ValueError):
                clock = time.fromisoformat(value).replace(tzinfo=None)
                return test(sign, Term("clock", "time", (left,)), literal(clock.isoformat(), "time"))
        case one, other if one == other:
            return test(sign, left, right)
    raise PlanError(f"Cannot compare {_described(left)} with {value!r}.")


def _with_text(sign: str, left: Term, right: Term) -> Term:
    """Text is equal whatever its case and outer spaces."""
    if left.op == "property" and _is_only_spelling(left.about, right.about):
        return test(sign, left, right)
    return test(sign, Term("folded", "text", (left,)), Term("folded", "text", (right,)))


def _is_only_spelling(one: Property, text: str) -> bool:
    """Whether the catalog shows that the exact test, which an index can serve, would find the same."""
    alike = [value for value in one.values if value.strip().lower() == text.strip().lower()]
    return alike == [text] and len(one.values) == one.distinct


def _with_date(sign: str, left: Term, text: str) -> Term:
    if bounds(text):
        return test("during", left, literal(sign), literal(text))
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise PlanError(f'{text!r} is not a date. Write "2024", "2024-Q1", "2024-03" or "2024-03-31".') from None
    if left.kind == "date":
        return _with_date(sign, left, moment.date().isoformat())
    return test(sign, Term("local", "datetime", (left,)), literal(moment.isoformat(), "datetime"))


def arithmetic(sign: str, left: Term, right: Term) -> Term:
    if not left.is_list and not right.is_list:
        if sign == "-" and left.kind in TIMES and right.kind in TIMES:
            return call("days", [right, left])
        if left.kind in NUMBERS and right.kind in NUMBERS:
            whole = sign != "/" and "float" not in (left.kind, right.kind)
            return Term(sign, "integer" if whole else "float", (left, right))
    raise PlanError(f"Cannot work out {_described(left)} {sign} {_described(right)}.")


def choice(when: Term, then: Term, otherwise: Term) -> Term:
    sides = [side for side in (then, otherwise) if side.kind != "null"]
    if len({(_broad_kind(side), side.owner) for side in sides}) != 1:
        raise PlanError(f"Both sides of `if` must be alike, not {_described(then)} and {_described(otherwise)}.")
    kind = "float" if "float" in (then.kind, otherwise.kind) else sides[0].kind
    return Term("if", kind, (when, then, otherwise), owner=sides[0].owner, is_list=sides[0].is_list)


def call(name: str, args: list[Term]) -> Term:
    if name not in FUNCTIONS:
        raise PlanError(f"There is no function {name}. There are: {', '.join(FUNCTIONS)}, chain, hops.")
    family = _total if name in TOTALS else _date_part if name in DATE_PARTS else _span if name in SECONDS else _other
    if found := family(name, tuple(args), tuple(map(_broad_kind, args))):
        return found
    raise PlanError(f"{name}() does not take {' and '.join(map(_described, args)) or 'nothing'}.")


def _total(name: str, args: tuple[Term, ...], kinds: tuple[str, ...]) -> Term | None:
    if any(arg.aggregates() for arg in args):
        raise PlanError("An aggregate of an aggregate needs a second stage.")
    if not args or (len(args) > 1 and name not in ("sum", "avg", "median")):
        return None
    if any(arg.op not in ("node", "edge") for arg in args[1:]):
        raise PlanError(f"After its value, {name}() takes only steps or relationships to count the value once for.")
    if not any(part.op == "has" or part.op in VARIABLES for arg in args for part in arg.walk()):
        raise PlanError(f"{name}() needs a step or a property, such as {name}(m).")
    match name, kinds[0]:
        case ("count", _) | ("sum", "boolean"):
            return Term("count", "integer", args)
        case "list", kind if kind not in ("edge", "path"):
            return Term(name, args[0].kind, args, owner=args[0].owner, is_list=True)
        case ("sum" | "avg", "duration") | ("sum", "number"):
            return Term(name, "integer" if args[0].kind == "year" else args[0].kind, args)
        case "min" | "max", "number" | "date" | "datetime" | "time" | "text" | "duration" | "boolean":
            return Term(name, ordered(args[0]).kind, args)
        case "avg" | "median", "number":
            return Term(name, "float", args)
    return None


def _date_part(name: str, args: tuple[Term, ...], kinds: tuple[str, ...]) -> Term | None:
    match name, kinds:
        case ("year", ("number",)) | ("date", ("date",)):
            return args[0]
        case "date", ("text",) if args[0].op == "literal":
            return args[0]
        case "hour", (kind,):
            return Term(name, "integer", args) if kind in ("datetime", "time") else None
        case _, ("date" | "datetime",):
            return Term(name, name if name in ("year", "date") else "integer", args)
        case _, ("text",):
            ordered(args[0])
    return None


def _span(name: str, args: tuple[Term, ...], kinds: tuple[str, ...]) -> Term | None:
    if len(args) == 2:
        return Term(name, "integer" if name == "days" else "float", tuple(map(_as_date, args)))
    return Term(name, "float", args) if kinds == ("duration",) else None


def _other(name: str, args: tuple[Term, ...], kinds: tuple[str, ...]) -> Term | None:
    match name, kinds:
        case "abs", ("number",):
            return Term(name, args[0].kind, args)
        case "round", ("number",):
            return Term(name, "float", args)
        case "round", ("number", "number"):
            if args[1].op != "literal" or args[1].kind != "integer" or not 0 <= args[1].about <= 15:
                raise PlanError("round(x, n) takes a whole number of places from 0 to 15.")
            return Term(name, "float", args)
        case "size", (kind,) if kind == "text" or kind.endswith("list"):
            return Term(name, "integer", args)
        case "contains" | "starts" | "ends", ("text", "text"):
            return test(name, *args)
        case "contains" | "starts" | "ends", ("text list", "text"):
            return test("any", args[0], test(name, Term("item", "text"), args[1]))
        case "starts", ("date" | "datetime", "text") if args[1].op == "literal":
            return compare("==", *args)
        case "similar", _ if [arg.op for arg in args] == ["node", "node"]:
            return Term(name, "float", args)
    return None


def _broad_kind(term: Term) -> str:
    kind = "number" if term.kind in NUMBERS else term.kind
    return f"{kind} list" if term.is_list else kind


def _as_date(term: Term) -> Term:
    if term.op == "literal" and (period := bounds(str(term.about))):
        return replace(term, kind="date", about=period[0].isoformat())
    if term.kind not in TIMES or term.is_list:
        raise PlanError(f"A span of time runs between two dates, not from or to {_described(term)}.")
    return term


def _described(term: Term) -> str:
    kind = f"a list of {term.kind}" if term.is_list else indefinite(term.kind)
    hint = " (use hours(x) or the like)" if term.kind == "duration" else ""
    return f"{term.about.name} ({kind}){hint}" if term.op == "property" else kind + hint
