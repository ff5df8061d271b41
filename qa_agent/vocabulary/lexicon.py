"""The phrases that stand for a graph's labels, edges and properties: from their names, and from the vocabulary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from qa_agent.catalog import Catalog, Edge, ElementType
from qa_agent.catalog.hops import read_path
from qa_agent.linking.english import is_common, synonyms
from qa_agent.morphology import function_words, root
from qa_agent.text import name_words, words
from qa_agent.vocabulary.model import PHRASES, Vocabulary, entries, locate, roots


class Sense(NamedTuple):
    """What a phrase can mean. `labels` are those that it involves, and `name` is a property's or a type's."""

    kind: str  # label, property or edge
    labels: tuple[str, ...]
    name: str = ""
    is_loose: bool = False  # The phrase is only a synonym, or a part of the name.

    @property
    def label(self) -> str:
        return self.labels[0]


class Lexicon:
    def __init__(self, catalog: Catalog, vocabulary: Vocabulary) -> None:
        self.catalog = catalog
        self._senses: dict[tuple[str, ...], dict[Sense, None]] = defaultdict(dict)
        for owner in catalog.owners.values():
            self._add_owner(owner)
        for edge in catalog.edges:
            self._add_edge(edge)
        self._add_vocabulary(vocabulary)
        self._known = {word for phrase in self._senses for word in phrase}
        self._longest = max(map(len, self._senses), default=1)

    def knows(self, word: str) -> bool:
        """Whether the root is part of any phrase."""
        return word in self._known

    def senses(self, phrase: tuple[str, ...]) -> list[Sense]:
        """For a phrase's roots. Loose senses count only where it has no other."""
        senses = list(self._senses.get(phrase, ()))
        return [sense for sense in senses if not sense.is_loose] or senses

    def touched(self, said: list[str]) -> Iterator[Sense]:
        """The senses of every phrase among these roots."""
        for start in range(len(said)):
            for end in range(start + 1, min(start + self._longest, len(said)) + 1):
                yield from self.senses(tuple(said[start:end]))

    def _add(self, phrases: Iterable[str], senses: list[Sense], part_of_speech: str = "n") -> None:
        """Each phrase, with its synonyms in that part of speech as loose ones."""
        for phrase in phrases:
            self._note(phrase, senses)
            self._add_loosely(synonyms(part_of_speech).get(roots(phrase), ()), senses)

    def _add_loosely(self, phrases: Iterable[str], senses: list[Sense]) -> None:
        for phrase in phrases:
            self._note(phrase, [sense._replace(is_loose=True) for sense in senses])

    def _note(self, phrase: str, senses: list[Sense]) -> None:
        if key := roots(phrase):
            self._senses[key].update(dict.fromkeys(senses))

    def _add_owner(self, owner: ElementType) -> None:
        if not owner.is_type:
            label = [Sense("label", (owner.name,))]
            self._add(spellings(owner.name), label)
            for word in split_name(owner.name)[-1:]:
                self._add_loosely([word, *synonyms("n").get((root(word),), ())], label)
        for prop in owner.properties.values():
            if prop.kind != "vector" and not self.catalog.inherits(owner, prop.name):
                name, senses = prop.name.removeprefix("qa_"), self._of_property(owner, prop.name)
                own = _own_words(name, [owner.name])
                self._add([*spellings(name), " ".join(own)], senses)
                if prop.role != "key":
                    self._add_loosely(own, senses)

    def _add_edge(self, edge: Edge) -> None:
        senses = [Sense("edge", (edge.start, edge.end), edge.type)]
        own = _own_words(edge.type, [edge.start, edge.end])
        if own:
            self._add([" ".join(split_name(edge.type)), " ".join(own)], senses, "v")
            doers = [root(own[0]).rstrip("e") + ending for ending in ("er", "or")]  # A director directs.
            self._add_loosely([*own, *doers], senses)

    def _add_vocabulary(self, vocabulary: Vocabulary) -> None:
        for name, entry in entries(vocabulary, "labels"):
            if name in self.catalog.labels:
                self._add(_phrases(entry), [Sense("label", (name,))])
        for key, entry in entries(vocabulary, "properties", "measures", "filters"):
            if found := locate(key, self.catalog):
                self._add(_phrases(entry), self._of_property(*found))
        for key, entry in entries(vocabulary, "links"):
            path = read_path(key)
            if path and all(self.catalog.edges_of(hop) for hop in path):
                senses = [Sense("edge", (hop.source, hop.target), name) for hop in path for name in hop.types]
                self._add(_phrases(entry), senses, "v")

    def _of_property(self, owner: ElementType, name: str) -> list[Sense]:
        if not owner.is_type:
            return [Sense("property", (owner.name,), name)]
        return [
            Sense("property", (edge.start, edge.end), name) for edge in self.catalog.edges if edge.type == owner.name
        ]


def _phrases(entry: dict[str, Any]) -> Iterator[str]:
    """A verb is also given without the small words around it, as "act" for "act in"."""
    for field in PHRASES:
        for phrase in entry.get(field, ()):
            yield phrase
            if field in ("verbs", "reverse"):
                yield " ".join(word for word in words(phrase) if word not in function_words())


def spellings(name: str) -> list[str]:
    return [" ".join(split_name(name)), " ".join(name_words(name)), "".join(name_words(name))]


def _own_words(name: str, labels: list[str]) -> list[str]:
    """The content words of a name that do not just repeat one of these labels."""
    repeated = {root(word) for label in labels for word in split_name(label)}
    return [word for word in split_name(name) if word not in function_words() and root(word) not in repeated]


def split_name(name: str) -> list[str]:
    """A name's words, with two that were run together, as in "starttime", parted."""
    parts = []
    for word in name_words(name):
        cuts = [at for at in range(3, len(word) - 2) if is_common(word[:at]) and is_common(word[at:])]
        if cuts and len(word) > 6 and not is_common(word):
            parts += [word[: cuts[0]], word[cuts[0] :]]
        else:
            parts.append(word)
    return parts
