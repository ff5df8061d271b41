"""A Plan's expressions after reading: small typed trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from qa_agent.catalog import ElementType, Property
from qa_agent.plan.model import Mention


@dataclass(frozen=True)
class Term:
    """`op` names the form: a leaf below, an operator or a function. `kind` is the kind of its value.

    node, edge, path   `name` is the variable; `owner` its label or type; `about` a path's Hop
    property           `args` is the thing; `about` the Property
    literal            `about` is the value
    is                 `args` is the thing; `name` the mention's id; `about` the Mention
    has                `name` is the step
    earlier            `name` is a column of the stage before; `about` its Term there
    defined            `args` are the expanded formula and its thing; `about` the Property that defines it
    """

    op: str
    kind: str
    args: tuple["Term", ...] = ()
    name: str = ""
    about: Any = None
    owner: ElementType | None = None
    is_list: bool = False

    def walk(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def variables(self) -> set[str]:
        return {term.name for term in self.walk() if term.op in VARIABLES}

    def aggregates(self) -> list["Term"]:
        return [term for term in self.walk() if term.op in AGGREGATES]

    def outside_aggregates(self) -> Iterator["Term"]:
        if self.op not in AGGREGATES:
            yield self
            for arg in self.args:
                yield from arg.outside_aggregates()


THINGS = ("node", "edge", "path")
VARIABLES = (*THINGS, "earlier")
TOTALS = ("count", "sum", "avg", "min", "max", "list", "median")
AGGREGATES = (*TOTALS, "whether")  # the last is implied by a yes/no column, and cannot be written
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def literal(value: Any, kind: str = "") -> Term:
    kinds = {bool: "boolean", int: "integer", float: "float", str: "text", type(None): "null"}
    return Term("literal", kind or kinds[type(value)], about=value)


def stored(thing: Term, one: Property) -> Term:
    return Term("property", one.kind, (thing,), about=one, is_list=one.is_list)


def named(thing: Term, name: str, mention: Mention) -> Term:
    return Term("is", "boolean", (thing,), name, mention)


def test(op: str, *args: Term) -> Term:
    return args[0] if op in ("and", "or") and len(args) == 1 else Term(op, "boolean", args)


def conjuncts(term: Term) -> list[Term]:
    return [part for arg in term.args for part in conjuncts(arg)] if term.op == "and" else [term]


def ties(term: Term) -> list[Term]:
    """The `is` terms by which a condition names one step: `a == M1` or `a in [M1, M2]`."""
    parts = list(term.args) if term.op == "or" else [term]
    return parts if all(part.op == "is" and part.args == parts[0].args for part in parts) else []


def alternatives(term: Term) -> list[Term]:
    """The literals of `x == 1 or x == 2`, which is how `x in [1, 2]` is read."""
    tests = term.args if term.op == "or" else ()
    alike = all(part.op == "==" and part.args[0] == tests[0].args[0] for part in tests)
    return [part.args[1] for part in tests] if alike and not any(part.args[1].variables() for part in tests) else []
