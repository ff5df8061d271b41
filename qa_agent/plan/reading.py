"""Says a checked Plan in English, naming each property and formula that it chose."""

from collections import Counter

from qa_agent.catalog import TIMES, Catalog, Edge
from qa_agent.plan.checked import CORE, Checked, CheckedStage, Place
from qa_agent.plan.defaults import is_yes_no
from qa_agent.plan.operations import SECONDS
from qa_agent.plan.terms import COMPARISONS, Term, ties
from qa_agent.text import name_words

_PREPOSITIONS = {"in", "at", "on", "of", "by", "to", "with", "from", "for", "under", "near", "into"}
_SIGNS = {"==": "is", "!=": "is not", "<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least"}
_DATE_SIGNS = _SIGNS | {"<": "is before", "<=": "is no later than", ">": "is after", ">=": "is no earlier than"}
_PHRASES = {
    "missing": "{0} is missing",
    "present": "{0} is known",
    "if": "({1} if {0}, else {2})",
    "contains": "{0} contains {1}",
    "starts": "{0} starts with {1}",
    "ends": "{0} ends with {1}",
    "sum": "the total of {0}",
    "avg": "the average of {0}",
    "median": "the median of {0}",
    "min": "the lowest of {0}",
    "max": "the highest of {0}",
    "list": "the list of {0}",
    "size": "the length of {0}",
    "abs": "the size of {0}",
    "round": "{0}, rounded",
    "similar": "the number of neighbours that {0} shares with {1}",
    "shared": "the most telling of them",
    "chain": "each shortest chain of links",
    "hops": "the number of links",
    "item": "one",
    "any": "among {0}, {1}",
} | dict.fromkeys(["folded", "number", "local", "clock"], "{0}")
_ARITHMETIC = {"+": "+", "-": "-", "*": "×", "/": "/"}
_ORDINALS = ("", "second ", "third ", "fourth ", "fifth ")


def reading(plan: Checked) -> str:
    sentences = [Speaker(stage, plan.catalog).sentence() for stage in plan.stages]
    return " From those: ".join([sentences[0], *(one[0].lower() + one[1:] for one in sentences[1:])])


def edge_phrase(edge: Edge) -> str:
    """What stands between an edge's ends in a sentence: "is in" for IN_GENRE."""
    if edge.reads:
        return edge.reads
    words, end = name_words(edge.type) or [edge.type], name_words(edge.end)
    if len(words) > len(end) and words[-len(end) :] == end:
        words = words[: -len(end)]
    verb = words[0] in ("is", "was", "has") or (words[0].endswith(("s", "ed")) and words[-1] != "by")
    if verb or (len(words) == 1 and words[0] not in _PREPOSITIONS and words != end):
        return " ".join(words)
    return " ".join(
        ["is", *words] if _PREPOSITIONS & {words[0], words[-1]} else ["has", *words] if words != end else ["has"]
    )


def plural(noun: str) -> str:
    if noun.endswith("person"):
        return noun.removesuffix("person") + "people"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("ss", "us", "x", "ch", "sh")) else "" if noun.endswith("s") else "s")


class Speaker:
    def __init__(self, stage: CheckedStage, catalog: Catalog) -> None:
        self.stage, self.catalog = stage, catalog
        self.met = set(stage.earlier)
        self.names: dict[str, str] = {}
        self.said: list[Term] = []
        self.nouns = {name: term.owner.noun for name, term in stage.earlier.items() if term.owner}
        for term in stage.conditions:
            thing = ties(term)[0].args[0] if ties(term) else None
            if thing and thing.op == "node" and thing.owner and thing.name not in self.names:
                if all(tie.about.properties == thing.owner.naming for tie in ties(term)):
                    self.names[thing.name] = " or ".join(f'"{tie.about.shown}"' for tie in ties(term))
                    self.said.append(term)
        others = {term.args[term.args[0].name in self.names].name for term in stage.differ}
        seen = Counter(self.nouns.values())
        for step, place in stage.places.items():
            noun = place.node.owner.noun if place.node.owner else step
            if step not in self.names:
                noun = f"other {noun}" if step in others else noun
                seen[noun] += 1
                noun = (_ORDINALS[seen[noun] - 1] if seen[noun] <= len(_ORDINALS) else f"{seen[noun]}th ") + noun
            self.nouns[step] = noun

    def sentence(self) -> str:
        stage = self.stage
        shown = [name for name in stage.columns if name not in stage.apart] or list(stage.columns)
        totals = any(term.aggregates() for term in stage.columns.values())
        text = "Whether " if is_yes_no(stage) else "Show " if totals else "List "
        text += _joined([self._column(stage.columns[name]) for name in shown])
        text += ", including none" * bool(stage.zeros)
        if facts := self._facts(CORE) + [self.say(term) for term in stage.having]:
            text += f", where {_joined(facts)}"
        if stage.order:
            keys = [
                f"{self.say(stage.columns[name])} ({_direction(stage.columns[name], down)} first)"
                for name, down in stage.order
            ]
            text += f"; {f'the top {stage.top}' if stage.top else 'sorted'} by {', then '.join(keys)}"
        elif stage.top:
            text += f"; any {stage.top} of them"
        if stage.per:
            text += f", separately for {_joined([self._column(stage.columns[name]) for name in stage.per])}"
        return text + "."

    def say(self, term: Term) -> str:
        args = term.args
        match term.op:
            case "node":
                return self._node(term.name)
            case "edge":
                return f"the {'/'.join(self.stage.places[term.name[:-1]].hop.types)} link"  # type: ignore[union-attr]
            case "earlier":
                return f"the {term.name.replace('_', ' ')}"
            case "literal":
                return (
                    f'"{term.about}"'
                    if term.kind == "text"
                    else str(term.about).lower()
                    if term.kind == "boolean"
                    else str(term.about)
                )
            case "property":
                self.met.add(args[0].name)
                return f"{self.say(args[0])}'s {term.about.name}"
            case "defined":
                things = [part for part in term.walk() if part.op in ("node", "edge")]
                self.met.update(thing.name for thing in things)
                link = "is" if term.kind == "boolean" else "'s"
                owner = f"{self.say(things[0])} {link} ".replace(" 's", "'s") if things else ""
                return f"{owner}{term.about.name} ({term.about.formula})"
            case "is":
                self.met.add(args[0].name)
                return f'{self.say(args[0])}\'s {" and ".join(term.about.properties)} is "{term.about.shown}"'
            case "has":
                return _joined(self._facts(term.name)) or f"there is {self._node(term.name)}"
            case "not":
                return f"it is not so that ({self.say(args[0])})"
            case "or":
                return f"either {' or '.join(f'({self.say(arg)})' if arg.op in ('and', 'has') else self.say(arg) for arg in args)}"
            case "and":
                return " and ".join(map(self.say, args))
            case "during":
                sign = args[1].about
                inside = " in" * (sign in ("==", "!=") and len(args[2].about) < 10)
                return f"{self.say(args[0])} {_DATE_SIGNS[sign]}{inside} {args[2].about}"
            case ">" if is_yes_no(self.stage) and args[0].op == "count" and args[1].about == 0:
                counted = args[0].args[0]
                return f"there is {self._node(counted.name)}" if counted.op == "node" else self.say(counted)
            case "max" if term.kind == "boolean":
                return self.say(args[0])
            case "count":
                return self._count(args[0])
            case "if" if args[2].kind == "null":
                return f"({self.say(args[1])} if {self.say(args[0])})"
            case sign if sign in COMPARISONS:
                signs = _DATE_SIGNS if args[0].kind in (*TIMES, "year", "time") else _SIGNS
                return f"{self.say(args[0])} {signs[sign]} {self.say(args[1])}"
            case sign if sign in _ARITHMETIC:
                parts = (f"({self.say(arg)})" if arg.op in _ARITHMETIC else self.say(arg) for arg in args)
                return f" {_ARITHMETIC[sign]} ".join(parts)
            case unit if unit in SECONDS:
                return (
                    f"{self.say(args[0])} in {unit}"
                    if len(args) == 1
                    else f"the {unit} from {self.say(args[0])} to {self.say(args[1])}"
                )
            case "chain" | "hops":
                return _PHRASES[term.op]
        return _PHRASES.get(term.op, f"the {term.op} of {{0}}").format(*map(self.say, args))

    def _column(self, term: Term) -> str:
        if term.op != "node" or term.name in self.names:
            return self.say(term)
        self.met.add(term.name)
        return f"each {self.nouns[term.name]}"

    def _count(self, term: Term) -> str:
        if term.op == "node":
            self.met.add(term.name)
            name = f" called {self.names[term.name]}" if term.name in self.names else ""
            return f"the number of {plural(self.nouns[term.name])}{name}"
        if term.op == "edge":
            return f"the number of {self.say(term).removeprefix('the ')}s"
        if term.op == "if" and term.args[1].op == "node" and term.args[2].kind == "null":
            return f"{self._count(term.args[1])} for which {self.say(term.args[0])}"
        each = (
            "cases in which"
            if term.kind == "boolean"
            else "rows with"
            if term.op == "earlier"
            else "different values of"
        )
        return f"the number of {each} {self.say(term)}"

    def _node(self, step: str) -> str:
        noun = self.nouns.get(step, step)
        if step in self.names:
            return f"{noun} {self.names[step]}"
        known = step in self.met
        self.met.add(step)
        return f"the {noun}" if known else f"{'an' if noun[0] in 'aeio' else 'a'} {noun}".replace("an other", "another")

    def _facts(self, branch: str) -> list[str]:
        stage = self.stage
        facts = [self._link(place) for place in stage.within(branch) if place.hop]
        tests = [term for term in stage.conditions if stage.branch_of(term) == branch]
        facts += [self.say(term) for term in tests if term not in self.said and term.name != "implied"]
        for place in stage.places.values():
            if place.branch == "optional" and stage.branches(place.id)[1] == branch:
                facts.append(f"{_joined(self._facts(place.id))} (if any)")
        return facts

    def _link(self, place: Place) -> str:
        hop = place.hop
        assert hop is not None
        if place.connects:
            only, never = (
                [name.lstrip("!") for name in hop.types if name.startswith("!") == ban] for ban in (False, True)
            )
            ways = f" by {' or '.join(only)}" * bool(only) + f", not by way of {' or '.join(never)}" * bool(never)
            return f"{self._node(place.parent)} is connected to {self._node(place.id)}{ways}"
        edges = self.catalog.edges_of(hop)
        along = hop.way == ">" or (hop.way == "~" and edges[0].joins(hop.source, ">", hop.target))
        start, end = (place.parent, place.id) if along else (place.id, place.parent)
        phrase = " or ".join(dict.fromkeys(map(edge_phrase, edges)))
        either = " (either way)" * (
            hop.way == "~" and any(edge.joins(hop.target, ">", hop.source) for edge in edges) and along
        )
        depth = "" if place.depth == 1 else f" in {f'up to {place.depth}' if place.depth else 'any number of'} steps"
        return f"{self._node(start)} {phrase} {self._node(end)}{either}{depth}"


def _direction(term: Term, descends: bool) -> str:
    return (("earliest", "latest") if term.kind in (*TIMES, "year") else ("lowest", "highest"))[descends]


def _joined(parts: list[str]) -> str:
    return " and ".join(parts) if len(parts) < 3 else f"{', '.join(parts[:-1])}, and {parts[-1]}"
