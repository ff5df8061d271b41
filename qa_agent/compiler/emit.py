"""Writes a term as a Cypher expression."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from qa_agent.catalog import Catalog
from qa_agent.catalog.stored import any_name, name_of, stored_value, value_of
from qa_agent.compiler.patterns import chain_of
from qa_agent.compiler.scope import Scope
from qa_agent.cypher import similarity
from qa_agent.cypher.text import literal, quote
from qa_agent.graph.identity import EMBEDDING
from qa_agent.plan.operations import SECONDS
from qa_agent.plan.periods import bounds
from qa_agent.plan.terms import Term, alternatives, ties

__all__ = ["Emitter", "has_vectors", "name_of", "value_of"]

_OR, _AND, _NOT, _TEST, _SUM, _PRODUCT, _ATOM = range(7)  # how tightly each binds
_INFIX = {
    "or": ("OR", _OR),
    "and": ("AND", _AND),
    "==": ("=", _TEST),
    "!=": ("<>", _TEST),
    **{sign: (sign, _TEST) for sign in ("<", "<=", ">", ">=")},
    "+": ("+", _SUM),
    "-": ("-", _SUM),
    "*": ("*", _PRODUCT),
}
_TEMPLATES = {
    "/": ("toFloat({0}) / nullIf({1}, 0)", _PRODUCT),
    "contains": ("toLower({0}) CONTAINS toLower({1})", _TEST),
    "starts": ("toLower({0}) STARTS WITH toLower({1})", _TEST),
    "ends": ("toLower({0}) ENDS WITH toLower({1})", _TEST),
    "any": ("any(item IN {0} WHERE {1})", _ATOM),
    "item": ("item", _ATOM),
    "folded": ("toLower(trim({0}))", _ATOM),
    "number": ("toFloat({0})", _ATOM),
    "local": ("localdatetime({0})", _ATOM),
    "clock": ("localtime({0})", _ATOM),
    "date": ("date({0})", _ATOM),
    "size": ("size({0})", _ATOM),
    "abs": ("abs({0})", _ATOM),
    "hops": ("length({0})", _ATOM),
    "weekday": ("{0}.dayOfWeek", _ATOM),
    **{part: (f"{{0}}.{part}", _ATOM) for part in ("year", "quarter", "month", "day", "hour")},
}
_PARSERS = {"date": "date", "datetime": "localdatetime", "time": "localtime"}
_MONTH_SECONDS = 2_629_746  # Neo4j's own average

Written = tuple[str, int]  # the text, and how tightly it binds


@dataclass
class Emitter:
    """`known` holds the terms already worked out, each with its variable. `exists` writes a `has` branch."""

    catalog: Catalog
    scope: Scope
    seek: bool = False
    known: dict[Term, str] = field(default_factory=dict)
    exists: Callable[[str], str] = str

    def __call__(self, term: Term, binding: int = _OR) -> str:
        """The term, in brackets if it binds more loosely than its place needs."""
        return _bracketed(self._write(term), binding)

    def all_of(self, terms: Iterable[Term], *written: str) -> str:
        """Conditions that must all be true, after some that are already Cypher."""
        parts = [*((text, _AND) for text in written), *map(self._filter, terms)]
        return _joined(parts, "and")[0] if parts else ""

    def keep(self, term: Term, name: str) -> str:
        """A clause that works the term out once, for all later use."""
        text = self(term)
        self.known[term] = self.scope.value(name)
        return f"WITH *, {text} AS {self(term)}"

    def _filter(self, term: Term) -> Written:
        """Where false and missing come to the same, a mention is tested in a form that an index can serve."""
        if term not in self.known and (named := ties(term)):
            return _joined([self._tie(tie, filtering=True) for tie in named], "or")
        return self._write(term)

    def _write(self, term: Term) -> Written:
        if term in self.known:
            return self.scope.variable(self.known[term]), _ATOM
        args = term.args
        match term.op:
            case "defined":
                return self._write(args[0])
            case "is":
                return self._tie(term)
            case "during":
                return self._during(term)
            case "not":
                return f"NOT {self(args[0], _TEST)}", _NOT
            case "missing" | "present":
                return f"{self(args[0], _ATOM)} IS {'NULL' if term.op == 'missing' else 'NOT NULL'}", _TEST
            case "or" if options := alternatives(term):
                return f"{self(args[0].args[0], _SUM)} IN [{', '.join(map(self, options))}]", _TEST
            case "and" | "or":
                return _joined([self._write(arg) for arg in args], term.op)
            case op if op in _INFIX:
                sign, binding = _INFIX[op]
                return f"{self(args[0], max(binding, _SUM))} {sign} {self(args[1], binding + 1)}", binding
            case op if op in _TEMPLATES:
                template, binding = _TEMPLATES[op]
                return template.format(*map(self, args)), binding
            case op if op in SECONDS:
                return self._span(term)
        return self._atom(term), _ATOM

    def _atom(self, term: Term) -> str:
        if term.op == "literal":
            return self._literal(term)
        parts = [self(arg) for arg in term.args]
        match term.op:
            case "property":
                return value_of(parts[0], term.about)
            case "has":
                return self.exists(term.name)
            case "if" if term.args[2].kind == "null":
                return f"CASE WHEN {parts[0]} THEN {parts[1]} END"
            case "if":
                return f"CASE ({parts[0]}) WHEN true THEN {parts[1]} WHEN false THEN {parts[2]} END"
            case "round":
                return f"round({', '.join(parts)})"
            case "similar":
                return similarity.score(parts[0], parts[1], vectors=has_vectors(term))
            case "shared":
                return f"[item IN {similarity.shared(parts[0], parts[1])} | {any_name('item', self.catalog)}]"
            case "chain":
                return chain_of(parts[0], term.args[0].about, self.catalog)
        assert term.op in ("node", "edge", "path", "earlier"), term.op
        return self.scope.variable(term.name)

    def _literal(self, term: Term) -> str:
        if term.kind in ("null", "boolean"):
            return literal(term.about)
        parameter = self.scope.parameter(term.about)
        return f"{_PARSERS[term.kind]}({parameter})" if term.kind in _PARSERS else parameter

    def _tie(self, term: Term, filtering: bool = False) -> Written:
        thing, mention, parameter = term.args[0], term.about, self.scope.parameter
        assert thing.owner is not None
        variable, tests = self(thing), []
        if filtering and self.seek and mention.ids and thing.op == "node":
            tests.append(f"elementId({variable}) IN {parameter(list(mention.ids), f'{term.name}_ids')}")
        for name, values in mention.tests:
            one = thing.owner.properties[name]
            key = term.name if len(mention.tests) == 1 else f"{term.name}_{name}"
            wanted = f"= {parameter(values[0], key)}" if len(values) == 1 else f"IN {parameter(list(values), key)}"
            if one.is_list:
                tests.append(f"any(item IN {stored_value(variable, one)} WHERE item {wanted})")
            else:
                tests.append(f"{f'{variable}.{quote(name)}' if filtering else stored_value(variable, one)} {wanted}")
        return _joined([(test, _TEST) for test in tests], "and")

    def _during(self, term: Term) -> Written:
        subject, sign, period = term.args[0], term.args[1].about, bounds(term.args[2].about)
        assert period is not None
        first, after = period
        day = self(subject) if subject.kind == "date" else f"date({self(subject)})"

        def bound(late: bool) -> str:
            return f"date({self.scope.parameter((after if late else first).isoformat())})"

        if sign not in ("==", "!="):
            return f"{day} {'<' if sign[0] == '<' else '>='} {bound(sign in ('<=', '>'))}", _TEST
        inside = f"{day} = {bound(False)}" if (after - first).days == 1 else f"{bound(False)} <= {day} < {bound(True)}"
        return (inside, _TEST) if sign == "==" else (f"NOT ({inside})", _NOT)

    def _span(self, term: Term) -> Written:
        parts = [self(arg) for arg in term.args]
        if len(parts) == 1:
            whole = f"{parts[0]}.months * {_MONTH_SECONDS} + {parts[0]}.days * {SECONDS['days']}"
            return f"({whole} + {parts[0]}.milliseconds / 1000.0) / {SECONDS[term.op]}", _PRODUCT
        if term.op == "days":
            days = [text if arg.kind == "date" else f"date({text})" for arg, text in zip(term.args, parts, strict=True)]
            return f"duration.inDays({days[0]}, {days[1]}).days", _ATOM
        return f"duration.inSeconds({parts[0]}, {parts[1]}).seconds / {SECONDS[term.op]}.0", _PRODUCT


def has_vectors(likeness: Term) -> bool:
    return all(arg.owner and EMBEDDING in arg.owner.properties for arg in likeness.args)


def _bracketed(written: Written, binding: int) -> str:
    return written[0] if written[1] >= binding else f"({written[0]})"


def _joined(parts: list[Written], op: str) -> Written:
    word, binding = _INFIX[op]
    if len(parts) == 1:
        return parts[0]
    return f" {word} ".join(_bracketed(part, binding) for part in parts), binding
