"""The operators and functions of a Plan, and the kinds that each accepts.

Cypher answers a comparison of unlike kinds with null, which reads as "nothing found". So each is converted or refused.
"""

from dataclasses import replace
from datetime import datetime, time

from qa_agent.catalog import NUMBERS, TIMES
from qa_agent.plan.model import PlanError
from qa_agent.plan.periods import bounds
from qa_agent.plan.terms import AGGREGATES, Term, literal, test

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour", "date")
FUNCTIONS = (*AGGREGATES, *DATE_PARTS, *SECONDS, "has", "contains", "starts", "ends", "size", "abs", "round", "similar")
_FLIPPED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}


def condition(term: Term) -> Term:
    if term.kind != "boolean" or term.is_list:
        raise PlanError(f"A condition must be true or false, not {_described(term)}.")
    return term


def compare(sign: str, left: Term, right: Term) -> Term:
    if left.op == "literal" and right.op != "literal":
        sign, left, right = _FLIPPED[sign], right, left
    if right.kind == "null":
        if left.kind in ("node", "edge", "path") or sign not in ("==", "!="):
            raise PlanError("Only a value can be None. For a missing link write `not has(step)`.")
        return test("missing" if sign == "==" else "present", left)
    if left.is_list and not right.is_list:
        inner = compare("==" if sign == "!=" else sign, Term("item", left.kind), right)
        return test("not", test("any", left, inner)) if sign == "!=" else test("any", left, inner)
    if right.op == "literal":
        return _with_literal(sign, left, right)
    kinds = {left.kind, right.kind}
    if kinds == set(TIMES):
        return test(sign, *(side if side.kind == "date" else call("date", [side]) for side in (left, right)))
    if kinds == {"duration"}:
        return test(sign, call("seconds", [left]), call("seconds", [right]))
    if (len(kinds) == 1 or kinds <= set(NUMBERS)) and left.is_list == right.is_list:
        return test(sign, left, right)
    raise PlanError(f"Cannot compare {_described(left)} with {_described(right)}.")


def _with_literal(sign: str, left: Term, right: Term) -> Term:
    value = right.about
    if left.kind in TIMES and right.kind in ("text", "integer"):
        return _with_date(sign, left, str(value))
    if left.kind in NUMBERS and right.kind == "text":
        try:
            return test(sign, left, literal(int(value) if value.isdecimal() and len(value) < 18 else float(value)))
        except ValueError:
            pass
    elif left.kind == "text" and right.kind in NUMBERS:
        exact = sign in ("==", "!=")
        return test(sign, left, literal(str(value))) if exact else test(sign, Term("number", "float", (left,)), right)
    elif left.kind == right.kind == "text" and sign in ("==", "!="):
        if left.op == "property" and value in left.about.values:
            return test(sign, left, right)
        return test(sign, Term("folded", "text", (left,)), Term("folded", "text", (right,)))
    elif left.kind == "time" and right.kind == "text":
        try:
            return test(sign, Term("clock", "time", (left,)), literal(time.fromisoformat(value).isoformat(), "time"))
        except ValueError:
            pass
    elif left.kind == right.kind or {left.kind, right.kind} <= set(NUMBERS):
        return test(sign, left, right)
    raise PlanError(f"Cannot compare {_described(left)} with {value!r}.")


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
            return Term(
                sign, "float" if sign == "/" or "float" in (left.kind, right.kind) else "integer", (left, right)
            )
    raise PlanError(f"Cannot work out {_described(left)} {sign} {_described(right)}.")


def choice(when: Term, then: Term, otherwise: Term) -> Term:
    kinds = {then.kind, otherwise.kind} - {"null"}
    if len(kinds) > 1 and not kinds <= set(NUMBERS):
        raise PlanError(f"Both sides of `if` must be alike, not {_described(then)} and {_described(otherwise)}.")
    model = otherwise if then.kind == "null" else then
    return Term("if", "float" if "float" in kinds else model.kind, (when, then, otherwise), is_list=model.is_list)


def call(name: str, args: list[Term]) -> Term:
    if name not in FUNCTIONS:
        raise PlanError(f"There is no function {name}. There are: {', '.join(FUNCTIONS)}, chain, hops.")
    if name in AGGREGATES and any(arg.aggregates() for arg in args):
        raise PlanError("An aggregate of an aggregate needs a second stage.")
    if name in AGGREGATES and len(args) == 1 and not any(t.op == "has" or t.variables() for t in args[0].walk()):
        raise PlanError(f"{name}() needs a step or a property, such as {name}(m).")
    kinds = tuple(f"{arg.kind} list" if arg.is_list else "number" if arg.kind in NUMBERS else arg.kind for arg in args)
    match name, kinds:
        case "count", (_,):
            return Term(name, "integer", tuple(args))
        case "list", (kind,) if kind not in ("edge", "path"):
            return Term(name, args[0].kind, tuple(args), owner=args[0].owner, is_list=True)
        case "sum", ("boolean",):
            return call("count", args)
        case ("sum", ("number" | "duration",)) | ("avg", ("duration",)) | ("abs", ("number",)):
            return Term(name, args[0].kind, tuple(args))
        case "min" | "max", ("number" | "date" | "datetime" | "time" | "text" | "duration" | "boolean",):
            return Term(name, args[0].kind, tuple(args))
        case ("avg" | "median" | "round", ("number",)) | ("round", ("number", "number")):
            return Term(name, "float", tuple(args))
        case "year", ("number",):
            return args[0]
        case ("year" | "quarter" | "month" | "day" | "weekday", ("date" | "datetime",)) | (
            "hour",
            ("datetime" | "time",),
        ):
            return Term(name, "year" if name == "year" else "integer", tuple(args))
        case "date", ("date" | "datetime",):
            return args[0] if kinds[0] == "date" else Term(name, "date", tuple(args))
        case "date", ("text",) if args[0].op == "literal":
            return args[0]
        case _, ("duration",) if name in SECONDS:
            return Term(name, "float", tuple(args))
        case _, (_, _) if name in SECONDS:
            first, second = map(_as_date, args)
            return Term(name, "integer" if name == "days" else "float", (first, second))
        case "size", (kind,) if kind == "text" or kind.endswith("list"):
            return Term(name, "integer", tuple(args))
        case "contains" | "starts" | "ends", ("text", "text"):
            return test(name, *args)
        case "contains" | "starts" | "ends", ("text list", "text"):
            return test("any", args[0], test(name, Term("item", "text"), args[1]))
        case "starts", ("date" | "datetime", "text") if args[1].op == "literal":
            return compare("==", *args)
        case "similar", ("node", "node"):
            return Term(name, "float", tuple(args))
    raise PlanError(f"{name}() does not take {' and '.join(map(_described, args)) or 'nothing'}.")


def _as_date(term: Term) -> Term:
    if term.op == "literal" and (period := bounds(str(term.about))):
        return replace(term, kind="date", about=period[0].isoformat())
    if term.kind not in TIMES or term.is_list:
        raise PlanError(f"A span of time runs between two dates, not from or to {_described(term)}.")
    return term


def _described(term: Term) -> str:
    kind = f"a list of {term.kind}" if term.is_list else f"a {term.kind}"
    hint = " (use hours(x) or the like)" if term.kind == "duration" else ""
    return f"{term.about.name} ({kind}){hint}" if term.op == "property" else kind + hint
