"""Says a term in English."""

from collections.abc import Callable
from dataclasses import replace

from qa_agent.catalog import TIMES
from qa_agent.plan.grouping import named_node
from qa_agent.plan.operations import SECONDS
from qa_agent.plan.terms import COMPARISONS, Term, alternatives, ties
from qa_agent.verbalize.referring import Characters

_SIGNS = {"==": "is", "!=": "is not", "<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least"}
_DATE_SIGNS = _SIGNS | {"<": "is before", "<=": "is no later than", ">": "is after", ">=": "is no earlier than"}
_NODE_SIGNS = dict.fromkeys(_SIGNS, "is paired once with") | {"==": "is the same as", "!=": "is not the same as"}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_TOTALS = {"sum": "total", "avg": "average", "median": "median", "min": "lowest", "max": "highest"}
_DATE_TOTALS = _TOTALS | {"min": "earliest", "max": "latest"}
_ARITHMETIC = {"+": "+", "-": "-", "*": "×", "/": "/"}
_PHRASES = {
    "missing": "{0} is missing",
    "present": "{0} is known",
    "contains": "{0} contains {1}",
    "starts": "{0} starts with {1}",
    "ends": "{0} ends with {1}",
    "size": "the length of {0}",
    "abs": "the absolute value of ({0})",
    "round": "({0}, rounded)",
    "number": "{0}, read as a number,",
    "weekday": "the weekday (Monday is 1) of {0}",
    "similar": "the number of neighbours that {0} shares with {1}",
    **dict.fromkeys(["whether", "folded", "local", "clock"], "{0}"),
}
_DENIALS = {
    "contains": "{0} does not contain {1}",
    "starts": "{0} does not start with {1}",
    "ends": "{0} does not end with {1}",
}
_FIXED = {
    "path": "the chain",
    "shared": "the most telling of them",
    "chain": "each shortest chain of links",
    "hops": "the number of links",
}


class Phrases:
    """`branch` says a `has` test, given its step and whether it is denied. `before` speaks for the stage before."""

    def __init__(self, characters: Characters, branch: Callable[[str, bool], str], before: "Phrases | None") -> None:
        self.characters, self.stage, self.branch = characters, characters.stage, branch
        self.before, self.item = before, ""

    def __call__(self, term: Term) -> str:
        args = term.args
        match term.op:
            case "node":
                return self.characters.one(term.name)
            case "edge":
                return f"the {self._link(term, 'link')}"
            case "earlier":
                return self._earlier(term)
            case "literal":
                return _literal(term)
            case "property":
                return self._of(args[0], term.about.name)
            case "defined":
                return self._defined(term)
            case "is":
                return self._ties([term], "is")
            case "has":
                return self.branch(term.name, False)
            case "not":
                return self._denial(args[0])
            case "or":
                return self._either(term)
            case "and":
                return " and ".join(map(self.claim, args))
            case "any":
                return self._among(term, "one")
            case "item":
                return self.item
            case "during":
                sign, period = args[1].about, args[2].about
                inside = " in" if sign in ("==", "!=") and len(period) < len("2024-01-31") else ""
                return f"{self(args[0])} {_DATE_SIGNS[sign]}{inside} {period}"
            case "if":
                otherwise = "" if args[2].kind == "null" else f", else {self(args[2])}"
                return f"({self(args[1])} if {self.claim(args[0])}{otherwise})"
            case "count":
                return f"the number of {self._counted(args[0])}{self._once_for(args[1:])}"
            case "list":
                return f"the list of {self.characters.many(args[0].name) if args[0].op == 'node' else self(args[0])}"
            case op if op in _TOTALS:
                return self._total(term) + self._once_for(args[1:])
            case op if op in COMPARISONS:
                signs = _DATE_SIGNS if is_temporal(args[0]) else _NODE_SIGNS if args[0].kind == "node" else _SIGNS
                return f"{self._operand(args[0])} {signs[op]} {self._operand(args[1])}"
            case op if op in _ARITHMETIC:
                parts = (f"({self(arg)})" if arg.op in _ARITHMETIC else self(arg) for arg in args)
                return f" {_ARITHMETIC[op]} ".join(parts)
            case op if op in SECONDS and len(args) == 2:
                return f"the {op} from {self(args[0])} to {self(args[1])}"
            case op if op in SECONDS:
                return f"{self(args[0])} in {op}"
            case op if op in _FIXED:
                return _FIXED[op]
        return _PHRASES.get(term.op, f"the {term.op} of {{0}}").format(*map(self, args))

    def _earlier(self, term: Term) -> str:
        if self.before is None:
            return f"the {term.name.replace('_', ' ')}"
        said = self.before(term.about)
        plain = said.startswith("the ") and term.about.op not in _ARITHMETIC and term.kind != "boolean"
        return f"that {said.removeprefix('the ')}" if plain else said if term.about.op == "earlier" else f"({said})"

    def _operand(self, term: Term) -> str:
        return f"({self(term)})" if term.kind == "boolean" and term.op not in ("property", "literal") else self(term)

    def claim(self, term: Term) -> str:
        """A condition as a clause, which a true-or-false property alone is not."""
        return f"{self(term)} is true" if term.op in ("property", "earlier") else self(term)

    def _of(self, thing: Term, name: str) -> str:
        if thing.op != "node":
            return f"the {name} of {self(thing)}"
        described = self.characters.is_described(thing.name)
        owner = self.characters.one(thing.name, "the")
        return f"the {name} of {owner}" if described else f"{owner}'s {name}"

    def _link(self, link: Term, noun: str) -> str:
        place = self.stage.places[self.stage.step_of(link.name)]
        assert place.hop is not None
        alike = [one for one in self.stage.places.values() if one.hop and one.hop.types == place.hop.types]
        which = f" to {self.characters.one(place.id, 'the')}" if len(alike) > 1 else ""
        return f"{' or '.join(place.hop.types)} {noun}{which}"

    def _defined(self, term: Term) -> str:
        thing, name = term.args[1], f"{term.about.name} ({term.about.formula})"
        return f"{self(thing)} is {name}" if term.kind == "boolean" else self._of(thing, name)

    def _ties(self, parts: list[Term], verb: str) -> str:
        subject = self._of(parts[0].args[0], " and ".join(parts[0].about.properties))
        return f"{subject} {verb} " + " or ".join(f'"{part.about.shown}"' for part in parts)

    def _one_of(self, term: Term, verb: str) -> str:
        """A test of one subject against one or several values, or "" for any other."""
        if len({part.about.properties for part in ties(term)}) == 1:
            return self._ties(ties(term), verb)
        if options := alternatives(term):
            return f"{self(term.args[0].args[0])} {verb} {' or '.join(map(self, options))}"
        return ""

    def _either(self, term: Term) -> str:
        parts = (f"({self(arg)})" if arg.op in ("and", "or", "has") else self.claim(arg) for arg in term.args)
        return self._one_of(term, "is") or f"either {' or '.join(parts)}"

    def _denial(self, term: Term) -> str:
        match term.op:
            case "has":
                return self.branch(term.name, True)
            case "any":
                return self._among(term, "none")
            case "property" | "earlier":
                return f"{self(term)} is false"
            case "defined":
                return f"{self(term.args[1])} is not {term.about.name} ({term.about.formula})"
            case op if op in _OPPOSITES:
                return self(replace(term, op=_OPPOSITES[op]))
            case op if op in _DENIALS:
                return _DENIALS[op].format(*map(self._operand, term.args))
        return self._one_of(term, "is not") or f"it is not so that ({self(term)})"

    def _among(self, term: Term, how_many: str) -> str:
        outer, self.item = self.item, f"{how_many} of {self(term.args[0])}"
        text, self.item = self(term.args[1]), outer
        return text

    def _counted(self, term: Term) -> str:
        if term.op in ("node", "edge"):
            return self._many(term)
        if term.op == "path":
            return "shortest chains"
        if term.op == "if" and term.args[1].op in ("node", "edge") and term.args[2].kind == "null":
            return f"{self._many(term.args[1])} for which {self.claim(term.args[0])}"
        if term.op == "if" and term.args[1].op == "literal":
            return f"cases that give {self(term)}"
        if node := named_node(term):
            return f"{self._many(node)} that have a {term.about.name}"
        if term.kind == "boolean" and not term.is_list:
            return f"cases in which {self.claim(term)}"
        return f"{'rows with' if term.op == 'earlier' else 'different values of'} {self(term)}"

    def _many(self, thing: Term) -> str:
        return self.characters.many(thing.name) if thing.op == "node" else self._link(thing, "links")

    def _once_for(self, things: tuple[Term, ...]) -> str:
        each = [
            self.characters.one(one.name, "each") if one.op == "node" else f"each {self._link(one, 'link')}"
            for one in things
        ]
        return f" (counted once for {' and '.join(each)})" if each else ""

    def _total(self, term: Term) -> str:
        subject, word = term.args[0], (_DATE_TOTALS if is_temporal(term) else _TOTALS)[term.op]
        if subject.op == "property":
            return f"the {word} {subject.about.name} of the {self._many(subject.args[0])}"
        if subject.op == "defined":
            return f"the {word} {subject.about.name} ({subject.about.formula}) of the {self._many(subject.args[1])}"
        return f"the {word} of ({self(subject)})" if subject.op in _ARITHMETIC else f"the {word} of {self(subject)}"


def is_temporal(term: Term) -> bool:
    return term.kind in (*TIMES, "year", "time")


def _literal(term: Term) -> str:
    if term.kind == "text":
        return f'"{term.about}"'
    return {"null": "nothing", "boolean": str(term.about).lower()}.get(term.kind, str(term.about))
