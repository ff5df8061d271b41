"""Reads a Plan's Python expressions into typed terms. Nothing is ever evaluated."""

import ast
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from keyword import iskeyword
from typing import Any

from qa_agent.catalog import Catalog, Property
from qa_agent.plan.model import Mention, PlanError
from qa_agent.plan.operations import arithmetic, call, choice, compare, condition
from qa_agent.plan.terms import Term, literal, named, stored, test

MAX_LENGTH = 2000
MAX_TERMS = 1000
MAX_DEPTH = 40
MAX_FORMULAS = 5
_SIGNS: dict[type, str] = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SIGNS |= {ast.Is: "==", ast.IsNot: "!=", ast.In: "in", ast.NotIn: "not in"}
_ARITHMETIC: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_CONSTANTS = {"true": True, "false": False, "null": None}


def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise PlanError(f"An expression may have at most {MAX_LENGTH:,} characters.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise PlanError(f"{text!r} is not a Python expression.") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise PlanError(f"An expression may be nested at most {MAX_DEPTH} deep.")
    return tree


def attribute(variable: str, name: str) -> str:
    """How a Plan spells a property."""
    plain = name.isascii() and name.isidentifier() and not iskeyword(name)
    return f"{variable}.{name}" if plain else f"{variable}[{name!r}]"


def choices(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    known = list(known)
    return ", ".join(known if len(known) <= 12 else get_close_matches(name, known, 12, 0)) or "none"


@dataclass
class Reader:
    """`names` holds the steps, relationships and columns in scope; `ends` each relationship's start and end."""

    catalog: Catalog
    names: dict[str, Term]
    mentions: Mapping[str, Mention] = field(default_factory=dict)
    ends: dict[str, tuple[Term, Term]] = field(default_factory=dict)
    this: Term | None = None  # in a formula, the thing whose properties are written bare
    expanding: tuple[Property, ...] = ()
    parts: Iterator[int] = field(default_factory=count)  # counts the work, which nested lists and formulas multiply

    def read(self, text: str) -> Term:
        self.parts = count()
        term = self._term(parse(text))
        for number, _ in enumerate(term.walk()):
            _check_size(number)
        return term

    def property(self, thing: Term, name: str) -> Term:
        if thing.op not in ("node", "edge") or thing.owner is None:
            raise PlanError(f"Only a step or its relationship has properties such as {name}. For dates use year(x).")
        one = thing.owner.properties.get(name)
        if one is None:
            known = choices(name, thing.owner.properties)
            raise PlanError(f"{thing.owner.name} has no property {name}. It has: {known}.")
        if one.kind == "vector":
            raise PlanError(f"{name} is a vector, which cannot be shown or tested.")
        return self._expand(thing, one) if one.formula else stored(thing, one)

    def _expand(self, thing: Term, one: Property) -> Term:
        assert thing.owner is not None
        if one in self.expanding or len(self.expanding) > MAX_FORMULAS:
            raise PlanError(f"{one.name} is defined by way of itself, or of too many other formulas.")
        names = {"this": thing} | dict(zip(("start", "end"), self.ends.get(thing.name, ()), strict=False))
        inner = replace(self, names=names, mentions={}, this=thing, expanding=(*self.expanding, one))
        body = inner._term(parse(one.formula))
        if body.aggregates() or any(part.op == "has" for part in body.walk()):
            owner = thing.owner.name
            raise PlanError(f"The formula of {one.name} must hold for one {owner}, with no sum or count in it.")
        return Term("defined", body.kind, (body, thing), about=one, owner=body.owner, is_list=body.is_list)

    def _term(self, node: ast.expr) -> Term:
        _check_size(next(self.parts))
        match node:
            case ast.Constant(value=bool() | int() | float() | str() | None as value):
                return _constant(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as number)):
                return _constant(-number)
            case ast.UnaryOp(ast.USub(), operand):
                return arithmetic("-", literal(0), self._term(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return test("not", condition(self._term(operand)))
            case ast.Name(name):
                return self._name(name)
            case ast.Attribute(thing, name) | ast.Subscript(thing, ast.Constant(str() as name)):
                return self.property(self._term(thing), name)
            case ast.BoolOp(op, values):
                return test("and" if isinstance(op, ast.And) else "or", *(condition(self._term(v)) for v in values))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return arithmetic(_ARITHMETIC[type(op)], self._term(left), self._term(right))
            case ast.IfExp(when, then, otherwise):
                return choice(condition(self._term(when)), self._term(then), self._term(otherwise))
            case ast.Compare(first, ops, rest):
                pairs = zip([first, *rest], ops, rest, strict=False)
                return test("and", *(self._compare(left, _SIGNS[type(op)], right) for left, op, right in pairs))
            case ast.Call(ast.Name("has"), [ast.Name(step)], []) if self._name(step).op == "node":
                return Term("has", "boolean", name=self._name(step).name)
            case ast.Call(ast.Name("chain" | "hops" as name), [ast.Name(step)], []):
                path = self.names.get(f"{step}_")
                if path is None or path.op != "path":
                    raise PlanError(f"{name}({step}) needs a step reached by a connection, such as A**B.")
                return Term(name, "text" if name == "chain" else "integer", (path,))
            case ast.Call(ast.Name(name), args, []):
                return call(name, [self._term(arg) for arg in args])
        raise PlanError(f"{ast.unparse(node)!r} is not allowed in a Plan.")

    def _name(self, name: str) -> Term:
        if self.this and self.this.owner and name in self.this.owner.properties:
            return self.property(self.this, name)
        if name in self.names:
            return self.names[name]
        if name in self.mentions:
            return literal(self.mentions[name].shown)
        if name in _CONSTANTS:
            return literal(_CONSTANTS[name])
        if self.this:
            return self.property(self.this, name)
        known = choices(name, [*self.names, *self.mentions])
        raise PlanError(f"{name} is not a step, column or mention here. Known: {known}.")

    def _compare(self, left: ast.expr, sign: str, right: ast.expr) -> Term:
        if sign == "not in":
            return test("not", self._compare(left, "in", right))
        if sign == "in" and isinstance(right, ast.List | ast.Tuple | ast.Set):
            if not right.elts:
                raise PlanError("A list after `in` cannot be empty.")
            return test("or", *(self._compare(left, "==", item) for item in right.elts))
        if sign == "in":
            whole = self._term(right)
            return self._compare(right, "==", left) if whole.is_list else call("contains", [whole, self._term(left)])
        if sign in ("==", "!="):
            for subject, other in ((left, right), (right, left)):
                if isinstance(other, ast.Name) and other.id in self.mentions and other.id not in self.names:
                    tie = self._tie(self._term(subject), other.id)
                    return tie if sign == "==" else test("not", tie)
        return compare(sign, self._term(left), self._term(right))

    def _tie(self, subject: Term, name: str) -> Term:
        mention = self.mentions[name]
        thing = subject.args[0] if subject.op == "property" else subject
        if self._holds(thing, mention) and (subject is thing or subject.about.name in mention.properties):
            return named(thing, name, mention)
        if subject.op in ("node", "edge"):
            where = f"{mention.owner}.{mention.properties[0]}"
            raise PlanError(f"{name} is a value of {where}, which {subject.name} does not have.")
        return compare("==", subject, literal(mention.shown))

    def _holds(self, thing: Term, mention: Mention) -> bool:
        """Whether the thing is of a kind that the mention's values are stored on."""
        if thing.op not in ("node", "edge") or thing.owner is None or mention.owner not in self.catalog.owners:
            return False
        types = [f"[{part}]" for part in thing.owner.name.split("|")] if thing.op == "edge" else []
        alike = self.catalog.overlap(mention.owner, thing.owner.key) or mention.owner in types
        held = [thing.owner.properties.get(name) for name in mention.properties]
        return alike and all(one and not one.formula for one in held)


def _check_size(parts: int) -> None:
    if parts > MAX_TERMS:
        raise PlanError(f"An expression may have at most {MAX_TERMS:,} parts.")


def _constant(value: Any) -> Term:
    if isinstance(value, int | float) and not (abs(value) < 2**63 and math.isfinite(value)):
        raise PlanError("That number is too large.")
    if isinstance(value, str) and value != value.encode(errors="replace").decode():
        raise PlanError("That text is not valid Unicode.")
    return literal(value)
