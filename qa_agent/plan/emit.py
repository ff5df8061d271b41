"""Writes a term as a Cypher expression."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from qa_agent.catalog import Catalog, Owner, Property
from qa_agent.catalog.formats import CASTS
from qa_agent.graph import similarity
from qa_agent.graph.cypher import literal, quote
from qa_agent.graph.identity import EMBEDDING
from qa_agent.plan.operations import SECONDS
from qa_agent.plan.periods import bounds
from qa_agent.plan.terms import Term

_INFIX = {"==": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "+": "+", "-": "-", "*": "*"}
_INFIX |= {"and": "AND", "or": "OR"}
_BINDING = {"or": 1, "and": 2, "is": 2, "during": 2, "not": 3, "+": 5, "-": 5, "*": 6, "/": 6}
_BINDING |= dict.fromkeys(["==", "!=", "<", "<=", ">", ">=", "missing", "present", "contains", "starts", "ends"], 4)
_TEMPLATES = {
    "not": "NOT {0}",
    "/": "toFloat({0}) / nullIf({1}, 0)",
    "missing": "{0} IS NULL",
    "present": "{0} IS NOT NULL",
    "if": "CASE WHEN {0} THEN {1} WHEN NOT {0} THEN {2} END",
    "contains": "toLower({0}) CONTAINS toLower({1})",
    "starts": "toLower({0}) STARTS WITH toLower({1})",
    "ends": "toLower({0}) ENDS WITH toLower({1})",
    "folded": "toLower(trim({0}))",
    "number": "toFloat({0})",
    "local": "localdatetime({0})",
    "clock": "localtime({0})",
    "date": "date({0})",
    "size": "size({0})",
    "abs": "abs({0})",
    "hops": "length({0})",
    "weekday": "{0}.dayOfWeek",
} | {part: f"{{0}}.{part}" for part in ("year", "quarter", "month", "day", "hour")}
_PARSERS = {"date": "date", "datetime": "localdatetime", "time": "localtime"}


@dataclass
class Emitter:
    """Holds what one query's expressions share: its parameters, its variable names, and terms already worked out."""

    catalog: Catalog
    seek: bool = False
    parameters: dict[str, Any] = field(default_factory=dict)
    bound: dict[Term, str] = field(default_factory=dict)
    taken: set[str] = field(default_factory=lambda: {"item", "part", "ms", "i"})
    exists: Callable[[str], str] = str

    def __call__(self, term: Term) -> str:
        if term in self.bound:
            return self.bound[term]
        match term.op:
            case "node" | "edge" | "path" | "earlier":
                return quote(term.name)
            case "item":
                return "item"
            case "literal":
                return self._literal(term)
            case "property":
                return value_of(self(term.args[0]), term.about)
            case "defined":
                return f"({self(term.args[0])})"
            case "is":
                return self._tie(term)
            case "has":
                return self.exists(term.name)
            case "during":
                return self._during(term)
            case "any":
                return f"any(item IN {self(term.args[0])} WHERE {self(term.args[1])})"
            case "if" if term.args[2].kind == "null":
                return f"CASE WHEN {self(term.args[0])} THEN {self(term.args[1])} END"
            case "round":
                return f"round({', '.join([self(term.args[0]), *(f'toInteger({self(a)})' for a in term.args[1:])])})"
            case "similar":
                assert term.args[0].owner is not None
                return (
                    f"({similarity.score(*map(self, term.args), vectors=EMBEDDING in term.args[0].owner.properties)})"
                )
            case "shared":
                return f"[item IN {similarity.shared(*map(self, term.args))} | {self._any_name()}]"
            case "chain":
                return self._chain(self(term.args[0]))
            case unit if unit in SECONDS:
                return self._span(term)
        parts = [self.operand(arg, term.op, later=index > 0) for index, arg in enumerate(term.args)]
        return f" {_INFIX[term.op]} ".join(parts) if term.op in _INFIX else _TEMPLATES[term.op].format(*parts)

    def operand(self, term: Term, op: str, later: bool = False) -> str:
        """The term, in brackets if it binds more loosely than the operator that it stands beside."""
        inner, outer = _BINDING.get(term.op, 9), _BINDING.get(op, 3 if op == "if" else 0)
        simple = term.op == "is" and len(term.about.tests) == 1 and op in ("and", "or")
        loose = inner < outer or (inner == outer and inner > 3 and (later or inner == 4))
        return f"({self(term)})" if loose and not simple and term not in self.bound else self(term)

    def all_of(self, terms: Iterable[Term]) -> str:
        terms = list(terms)
        return " AND ".join(self.operand(term, "and" if len(terms) > 1 else "") for term in terms)

    def fresh(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self.taken:
            number += 1
            name = f"{wanted}{number}"
        self.taken.add(name)
        return quote(name)

    def parameter(self, value: Any, name: str = "") -> str:
        unnamed = [key for key in self.parameters if key[0] == "p" and key[1:].isdigit()]
        same = (key for key in unnamed if repr(self.parameters[key]) == repr(value))
        name = name or next(same, f"p{len(unnamed) + 1}")
        self.parameters[name] = value
        return f"${quote(name)}"

    def _literal(self, term: Term) -> str:
        if term.kind in ("null", "boolean"):
            return literal(term.about)
        return (
            f"{_PARSERS[term.kind]}({self.parameter(term.about)})"
            if term.kind in _PARSERS
            else self.parameter(term.about)
        )

    def _tie(self, term: Term) -> str:
        thing, mention = term.args[0], term.about
        assert thing.owner is not None
        tests = []
        for name, values in mention.tests:
            key = term.name if len(mention.tests) == 1 else f"{term.name}_{name}"
            wanted = (
                f"= {self.parameter(values[0], key)}" if len(values) == 1 else f"IN {self.parameter(list(values), key)}"
            )
            held = f"{self(thing)}.{quote(name)}"
            tests.append(
                f"any(item IN {held} WHERE item {wanted})"
                if thing.owner.properties[name].is_list
                else f"{held} {wanted}"
            )
        if self.seek and mention.ids and thing.op == "node":
            tests.insert(0, f"elementId({self(thing)}) IN {self.parameter(list(mention.ids), f'{term.name}_ids')}")
        return " AND ".join(tests)

    def _during(self, term: Term) -> str:
        subject, sign, period = term.args[0], term.args[1].about, bounds(term.args[2].about)
        assert period is not None
        day = self(subject) if subject.kind == "date" else f"date({self(subject)})"

        def edge(index: int) -> str:
            return f"date({self.parameter(period[index].isoformat())})"

        if sign in ("==", "!="):
            inside = f"{day} = {edge(0)}" if (period[1] - period[0]).days == 1 else f"{edge(0)} <= {day} < {edge(1)}"
            return inside if sign == "==" else f"NOT ({inside})"
        return f"{day} {'<' if sign[0] == '<' else '>='} {edge(sign in ('<=', '>'))}"

    def _span(self, term: Term) -> str:
        parts = [self.operand(arg, "*", later=True) for arg in term.args]
        if len(parts) == 1:
            seconds = f"({parts[0]}.months * 2629746 + {parts[0]}.days * 86400 + {parts[0]}.seconds)"
        elif term.op == "days":
            return f"duration.inDays(date({parts[0]}), date({parts[1]})).days"
        else:
            seconds = f"duration.inSeconds({parts[0]}, {parts[1]}).seconds"
        return f"({seconds} / {SECONDS[term.op]}.0)"

    def _any_name(self) -> str:
        """The name of `item`, whatever its label."""
        labels = sorted(self.catalog.labels.values(), key=lambda label: label.count)
        cases = " ".join(
            f"WHEN item:{quote(one.name)} THEN toString({name_of('item', one)})" for one in labels if not one.within
        )
        return f"coalesce(CASE {cases} END, labels(item)[0], '?')"

    def _chain(self, path: str) -> str:
        names = f"[item IN nodes({path}) | {self._any_name()}]"
        link, forward = f"type(relationships({path})[i])", f"startNode(relationships({path})[i]) = nodes({path})[i]"
        arrow = f"CASE WHEN {forward} THEN ' -' + {link} + '-> ' ELSE ' <-' + {link} + '- ' END"
        joined = f"reduce(ms = part[0], i IN range(0, length({path}) - 1) | ms + {arrow} + part[i + 1])"
        return f"[part IN [{names}] | {joined}][0]"


def value_of(variable: str, one: Property) -> str:
    """A property as its real kind, with placeholders such as 'NULL' read as missing."""
    text = f"{variable}.{quote(one.name)}"
    if one.is_list:
        return text
    if len(one.blanks) == 1:
        text = f"nullIf({text}, {literal(one.blanks[0])})"
    elif one.blanks:
        text = f"CASE WHEN NOT {text} IN {literal(list(one.blanks))} THEN {text} END"
    return CASTS[one.stored].replace("@", text)


def name_of(node: str, label: Owner) -> str:
    """A node's name as one value."""
    parts = [value_of(node, label.properties[name]) for name in label.naming or label.show[:1]]
    if len(parts) == 1:
        return parts[0]
    return "trim(" + " + ' ' + ".join(f"coalesce({part}, '')" for part in parts) + ")" if parts else literal(label.name)
