"""Says a checked Plan in English, naming each property and formula that it chose."""

import re

from qa_agent.catalog import Catalog, Edge
from qa_agent.morphology import plural
from qa_agent.plan.checked import CORE, Checked, CheckedStage, Place
from qa_agent.plan.defaults import is_yes_no
from qa_agent.plan.terms import Term, literal
from qa_agent.text import name_words
from qa_agent.verbalize.phrases import Phrases, is_temporal
from qa_agent.verbalize.referring import Characters
from qa_agent.verbalize.wording import edge_phrase, joined

__all__ = ["Speaker", "edge_phrase", "verbalize"]


def verbalize(plan: Checked) -> str:
    speakers: list[Speaker] = []
    sentences = []
    for stage in plan.stages:
        speakers.append(Speaker(stage, plan.catalog, speakers[-1] if speakers else None))
        sentences.append(speakers[-1].sentence())
    first, *later = sentences
    return " From those: ".join([first, *(one[0].lower() + one[1:] for one in later)])


class Speaker:
    """Says one stage, or single terms of it. `said` holds the conditions that only give a step its name."""

    def __init__(self, stage: CheckedStage, catalog: Catalog, before: "Speaker | None" = None) -> None:
        self.stage, self.catalog = stage, catalog
        self.characters = Characters(stage)
        self.said, self.names = self.characters.said, self.characters.names
        self.say: Phrases = Phrases(self.characters, self._has, before.say if before else None)

    def sentence(self) -> str:
        stage = self.stage
        self.characters.fold_traits()
        if self._asks_for_any_match() and (facts := self._facts(CORE)):
            return f"Whether {joined(facts + self._unmet())}."
        text = self._asked() + (", including none" if stage.zeros else "")
        if facts := [*self._facts(CORE), *map(self.say.claim, stage.having), *self._unmet()]:
            text += f", where {joined(facts)}"
        if stage.order:
            keys = ", then ".join(self._rank(stage.columns[name], descends) for name, descends in stage.order)
            text += f"; the top {stage.top} by {keys}" if stage.top else f"; sorted by {keys}"
        elif stage.top:
            text += f"; any {stage.top} of them"
        separate = [self._group(stage.columns[name]) for name in dict.fromkeys([*stage.per, *stage.added])]
        return f"{text}, separately for {joined(separate)}." if separate else f"{text}."

    def _asked(self) -> str:
        columns = [term for name, term in self.stage.columns.items() if name not in self.stage.added]
        if is_yes_no(self.stage):
            return f"Whether {self.say.claim(columns[0].args[0] if columns[0].op == 'whether' else columns[0])}"
        verb = "Show" if any(term.aggregates() for term in columns) else "List"
        return f"{verb} {joined([self._column(term) for term in columns])}"

    def _asks_for_any_match(self) -> bool:
        """Whether the one column is `count(step) > 0`."""
        term = next(iter(self.stage.columns.values()))
        if not is_yes_no(self.stage) or self.stage.having or term.op != ">" or term.args[1] != literal(0):
            return False
        total = term.args[0]
        return total.op == "count" and total.args[0].op in ("node", "edge") and self.stage.branch_of(total) == CORE

    def _column(self, term: Term) -> str:
        if term.op == "node":
            return self.characters.one(term.name, "each")
        if term.kind == "boolean" and not term.is_list and term.op not in ("property", "earlier", "min", "max"):
            return f"whether {self.say(term)}"
        return self.say(term)

    def _group(self, term: Term) -> str:
        if term.op == "node" and term.name in self.characters.names:
            return f"each {self.characters.nouns[term.name]} of that name"
        return self._column(term)

    def _rank(self, term: Term, descends: bool) -> str:
        low, high = ("earliest", "latest") if is_temporal(term) else ("lowest", "highest")
        return f"{self.say(term)} ({high if descends else low} first)"

    def _unmet(self) -> list[str]:
        """A start that nothing else mentions must still exist."""
        steps = [place.id for place in self.stage.within(CORE) if place.id not in self.characters.met]
        return [f"there is {self.characters.one(step)}" for step in steps]

    def _facts(self, branch: str) -> list[str]:
        stage, skipped = self.stage, [*self.said, *self.characters.folded]
        facts = [self._link(place) for place in stage.within(branch) if place.hop]
        tests = [term for term in stage.conditions if stage.branch_of(term) == branch and term.name != "implied"]
        facts += [self.say.claim(term) for term in tests if term not in skipped]
        return facts + [f"({self._has(place.id, False)}, if any)" for place in stage.optional_in(branch)]

    def _has(self, step: str, denied: bool) -> str:
        place = self.stage.places[step]
        if denied and step in self.characters.names:
            return f"it is not so that ({self._has(step, False)})"
        article = "no" if denied else ""
        first = self._link(place, article) if place.hop else f"there is {self.characters.one(step, article)}"
        rest = self._facts(step)[bool(place.hop) :]
        if denied and rest:
            return f"{first} (counting only {plural(self.characters.nouns[step])} where {joined(rest)})"
        return joined([first, *rest])

    def _link(self, place: Place, article: str = "") -> str:
        hop, one = place.hop, self.characters.one
        assert hop is not None
        if place.connects:
            ways = f" by {' or '.join(hop.wanted)}" if hop.wanted else ""
            ways += f" in up to {place.depth} links" if place.depth > 1 else ""
            ways += f", not by way of {' or '.join(hop.banned)}" if hop.banned else ""
            return f"{one(place.parent)} is connected to {one(place.id)}{ways}"
        edges = self.catalog.edges_of(hop)
        along = hop.way == ">" or (hop.way == "~" and edges[0].joins(hop.source, ">", hop.target))
        phrase = " or ".join(dict.fromkeys(map(_verb, edges)))
        if not along:
            return f"{one(place.id, article)} {phrase} {one(place.parent)}{_depth(place)}"
        either = hop.way == "~" and any(edge.joins(hop.target, ">", hop.source) for edge in edges)
        return f"{one(place.parent)} {phrase} {one(place.id, article)}{' (either way)' * either}{_depth(place)}"


def _verb(edge: Edge) -> str:
    """A vocabulary may say "is in the genre", and the noun is about to follow."""
    noun = re.escape(" ".join(name_words(edge.end)))
    return re.sub(rf"( the| an?)? {noun}$", "", edge_phrase(edge))


def _depth(place: Place) -> str:
    if place.depth == 1:
        return ""
    return f" in up to {place.depth} steps" if place.depth else " in any number of steps"
