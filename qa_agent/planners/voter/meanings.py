"""What each phrase can mean to the rules, and at what cost: from schema names, general English, and the vocabulary."""

import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from qa_agent.catalog import NUMBERS, TIMES, Catalog, Edge, ElementType, Property
from qa_agent.catalog.hops import read_path, reverse
from qa_agent.index import GraphIndex
from qa_agent.linking.english import function_words, root, synonyms
from qa_agent.planners.voter.senses import Sense
from qa_agent.text import words
from qa_agent.vocabulary.lexicon import spellings, split_name
from qa_agent.vocabulary.model import Vocabulary, entries, locate, roots

SYNONYM = 0.6
FRAGMENT = 0.8
UNVOUCHED = 0.5  # what a guess from a name costs on top, where a vocabulary has said what the thing is called
COPY = 0.8
SECONDS = {"second": 1, "sec": 1, "minut": 60, "min": 60, "hour": 3600, "hr": 3600, "day": 86400, "week": 604800}


@cache
def _general() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("general.toml").read_text(encoding="utf-8"))


class Meanings:
    def __init__(self, catalog: Catalog, vocabulary: Vocabulary) -> None:
        self.catalog = catalog
        self.phrases: dict[tuple[str, ...], dict[Sense, float]] = {}
        self.units: dict[tuple[str, str], dict[tuple[str, ...], float]] = {}
        self.totals: dict[tuple[str, str], str] = {}
        self.copies: set[tuple[str, str]] = set()
        self.ignored = {roots(phrase) for phrase in vocabulary.get("ignore", ())}
        self._taught = {key for key, entry in entries(vocabulary, "labels", "properties", "links") if entry}
        self._senses: dict[tuple[str, ...], list[Sense]] = {}
        self._own: set[tuple[str, ...]] = set()
        self._spare: dict[tuple[tuple[str, ...], Sense], float] = {}
        for owner in catalog.owners.values():
            self._from_names(owner)
        for edge in catalog.edges:
            self._from_type(edge)
        self._from_vocabulary(vocabulary)
        for (form, sense), cost in self._spare.items():
            if form not in self._own:
                known = self.phrases.setdefault(form, {})
                known[sense] = min(known.get(sense, 9), cost)
        self.unit_words = {word for units in self.units.values() for unit in units for word in unit} | set(SECONDS)
        self._known = {word for phrase in self.phrases for word in phrase}
        self.longest = max(map(len, self.phrases), default=1)

    def knows(self, word: str) -> bool:
        return word in self._known

    def senses(self, phrase: tuple[str, ...]) -> list[Sense]:
        if phrase in self.phrases and phrase not in self._senses:
            self._senses[phrase] = [
                sense._replace(
                    cost=cost + COPY * (sense.kind == "property" and (sense.owner, sense.name) in self.copies)
                )
                for sense, cost in self.phrases[phrase].items()
            ]
        return self._senses.get(phrase, [])

    def main_amount(self, owner: ElementType) -> str:
        """The property meant by "over a million" or "in total" alone: the one sum of money that it stores, if any."""
        stored = (name for name, one in owner.properties.items() if not one.formula)
        money = [name for name in stored if ("$",) in self.units.get((owner.key, name), {})]
        return money[0] if len(money) == 1 else ""

    def of_property(self, owner: ElementType, name: str, kind: str = "property") -> list[Sense]:
        if not owner.is_type:
            return [Sense(kind, owner.name, name=name)]
        return [
            Sense(kind, path=(edge.hop,), head=None, name=name)
            for edge in self.catalog.edges
            if edge.type == owner.name
        ]

    def _add(self, phrases: Iterable[str], senses: Iterable[Sense], cost: float = 0, like: str = "") -> None:
        """`like` names the part of speech whose synonyms count too, where they mean nothing else in this graph."""
        senses = list(senses)
        for phrase, sense in product(phrases, senses):
            key, parts = roots(phrase), words(phrase)
            forms = [(key, sense)]
            if sense.form == "verb" and len(parts) > 1:
                # A verb and its preposition often part: "in which films did he act", "is he in it".
                if parts[0] == "be":
                    forms.append((key[1:], sense._replace(needs=key[0])))
                elif parts[-1] in function_words() and parts[0] not in function_words():
                    forms.append((key[:-1], sense._replace(needs=key[-1])))
            for form, meant in forms * bool(key):
                known = self.phrases.setdefault(form, {})
                known[meant] = min(known.get(meant, 9), cost + 0.2 * bool(meant.needs))
                self._own |= {form} if cost < FRAGMENT / 2 else set()
            spare = [(roots(other), SYNONYM) for other in synonyms(like).get(key, ())] if like else []
            if sense.kind == "property" and sense.form == "noun" and len(parts) == 2 and not cost:
                spare += [((root(word),), FRAGMENT + 0.2) for word in parts[1:] if word not in function_words()]
            for form, extra in spare:
                self._spare[form, sense] = min(self._spare.get((form, sense), 9), cost + extra)

    def _from_names(self, owner: ElementType) -> None:
        if not owner.is_type:
            parts, doubt, sense = (
                split_name(owner.name),
                UNVOUCHED * (owner.name in self._taught),
                [Sense("label", owner.name)],
            )
            self._add([" ".join(parts)], sense, doubt, "n")
            self._add(spellings(owner.name), sense)
            self._add(parts[-1:], sense, doubt + FRAGMENT / 2, "n")
            if not doubt and set(parts[-1:]) & set(_general()["names"]["place"].split()):
                self._add(["where"], sense, SYNONYM)
        for one in owner.properties.values():
            if one.kind != "vector" and not self.catalog.inherits(owner, one.name):
                self._from_property(owner, one)

    def _from_property(self, owner: ElementType, one: Property) -> None:
        light, parts = _general()["names"]["light"].split(), split_name(one.name.removeprefix("qa_"))
        doubt = UNVOUCHED * (f"{owner.name}.{one.name}" in self._taught)
        own = [word for word in parts if word not in light and root(word) not in map(root, split_name(owner.name))]
        if one.kind == "boolean":
            self._add([" ".join(parts), " ".join(own)], self.of_property(owner, one.name, "filter"), doubt)
            return
        nouns = self.of_property(owner, one.name)
        verbs = [sense._replace(form="verb") for sense in nouns]
        self._add(spellings(one.name.removeprefix("qa_")), nouns)
        self._add([" ".join(parts), " ".join(own)], nouns, doubt + 0.1, "n")
        if one.kind == "text" and len(own) == 1 and own[0].endswith(("er", "or")):
            self._add([own[0][:-2]], verbs, doubt + 0.3, "v")  # a director directs
        if one.name in owner.naming:
            self._add(["call", "name"], verbs)
        if len(own) > 1 and one.role != "key" and own[-1] != "id":
            self._add(own[-1:], nouns, doubt + FRAGMENT, "n")
            self._add([" ".join(own[:-1])], nouns, doubt + FRAGMENT + 0.2 * (one.kind not in NUMBERS))
        acts = [word for word in own if word not in ("date", "time", "year", "timestamp")]
        if one.kind in (*TIMES, "year") and len(acts) == 1:
            self._add(acts, verbs, doubt + 0.2, "v")
        if not doubt and own[-1:] and own[-1] in (places := _general()["names"]["place"].split()):
            self._add(["where"], nouns, SYNONYM + 0.1 * places.index(own[-1]))
        if one.name == owner.date:
            for form, said in (("more", ["late", "recent", "new"]), ("less", ["early", "old"])):
                self._add(said, (sense._replace(form=form) for sense in nouns), 0.3)
        for scale in _general()["scale"]:
            if one.kind in (*NUMBERS, *TIMES, "duration") and set(parts[-1:] + parts[:1]) & set(scale["named"].split()):
                units = dict.fromkeys(scale.get("units", ()), 1)
                self._describe(owner, one.name, scale | {"units": units}, doubt + 0.2)

    def _from_type(self, edge: Edge) -> None:
        light, parts = _general()["names"]["light"].split(), split_name(edge.type)
        doubt = UNVOUCHED * bool({str(edge.hop), str(edge.hop._replace(way=">"))} & self._taught)
        ends = {root(word) for label in (edge.start, edge.end) for word in split_name(label)}
        own = [word for word in parts if word not in light]
        own = [word for word in own if root(word) not in ends] or own[: parts[0] not in light]
        if not own:
            return
        path = reverse((edge.hop,)) if parts[-1] == "by" else (edge.hop,)
        if parts[0] in ("has", "have") or parts[-1] == "of" or not own[0].endswith(("s", "ed")):
            role = Sense("role", path=(edge.hop,), head=int("of" not in parts))
            self._add([" ".join(own)], [role], doubt + 0.1, "n")
            self._add(own[-1:], [role], doubt + FRAGMENT)
        if parts[0] not in ("has", "have"):
            verb = Sense("verb", path=path, head=None, form="verb")
            self._add([" ".join(word for word in parts if word not in ("by", "is")), " ".join(own)], [verb], doubt, "v")
            self._add(own[:1], [verb], doubt + FRAGMENT / 2, "v")
            if parts[-1] in ("in", "at", "on"):
                self._add([f"be {parts[-1]}"], [verb], doubt + 0.3)
            stem = root(own[0])
            agents = [base + ending for base in (stem.rstrip("e"), stem + stem[-1]) for ending in ("er", "or")]
            self._add(agents, [Sense("role", path=path)], doubt + 0.1, "n")
            acts = [" ".join(own), *(stem + ending for ending in ("ion", "ation", "ment") if len(own) == 1)]
            self._add(acts, [Sense("event", path=(edge.hop,), head=None)], doubt + SYNONYM)

    def _from_vocabulary(self, vocabulary: Vocabulary) -> None:
        for name, entry in entries(vocabulary, "labels"):
            if name in self.catalog.labels:
                self._add(entry.get("nouns", ()), [Sense("label", name)], 0.05, "n")
        for key, entry in entries(vocabulary, "properties", "measures", "filters"):
            if found := locate(key, self.catalog):
                if "when" in entry:
                    self._add(entry.get("words", ()), self.of_property(*found, "filter"))
                elif found[0].properties[found[1]].kind != "boolean":
                    self._describe(*found, entry)
        for key, entry in entries(vocabulary, "links"):
            path = tuple(
                hop._replace(way="~") if all(e.mutual for e in self.catalog.edges_of(hop)) else hop
                for hop in read_path(key)
            )
            if all(self.catalog.edges_of(hop) for hop in path):
                self._add(entry.get("verbs", ()), [Sense("verb", path=path, head=None, form="verb")], 0, "v")
                self._add(entry.get("reverse", ()), [Sense("verb", path=reverse(path), head=None, form="verb")], 0.05)
                event = Sense("event", path=path, head=None) if len(path) == 1 else Sense("role", path=path, head=1)
                self._add(entry.get("nouns", ()), [event], 0.1 if len(path) == 1 else 0.5)
                for end, head in (("start", 0), ("end", len(path))):
                    self._add(entry.get(end, ()), [Sense("role", path=path, head=head)])
                    self._add(entry.get(f"{end}_rank", ()), [Sense("rank", path=path, head=head, form="more")])

    def _describe(self, owner: ElementType, name: str, entry: dict[str, Any], cost: float = 0) -> None:
        for field, form in (("nouns", "noun"), ("verbs", "verb"), ("more", "more"), ("less", "less")):
            senses = (sense._replace(form=form) for sense in self.of_property(owner, name))
            self._add(entry.get(field, ()), senses, cost, "n" * (form == "noun"))
        if entry.get("units"):
            self.units[owner.key, name] = {roots(unit) or (unit,): factor for unit, factor in entry["units"].items()}
        if entry.get("total"):
            self.totals[owner.key, name] = entry["total"]
        if entry.get("copies"):
            self.copies.add((owner.key, name))

    def touched(self, said: list[str]) -> Iterator[Sense]:
        """The senses of every phrase among these roots."""
        for start in range(len(said)):
            for end in range(start + 1, min(start + self.longest, len(said)) + 1):
                yield from self.senses(tuple(said[start:end]))


@lru_cache(maxsize=4)
def meanings_of(graph_index: GraphIndex) -> Meanings:
    return Meanings(graph_index.catalog, graph_index.vocabulary)
