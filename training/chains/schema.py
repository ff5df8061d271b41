"""A graph of the corpus, with the words that can be said of each of its parts without ambiguity."""

import json
import keyword
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import inflection

from training.chains.english import WORDS, infinitive, inflect, passive, plural, with_article

NAME_VALUES = 9  # a property with this many values identifies a node
Json = dict[str, Any]


@dataclass
class Words:
    everyday: list[str] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)

    @property
    def all(self) -> list[str]:
        return list(dict.fromkeys(self.everyday + self.stored))

    def without(self, others: list[str]) -> "Words":
        return Words(*([word for word in words if word not in others] for words in (self.everyday, self.stored)))


@dataclass
class Property:
    """`kind` is name, category, number, year, date, list or flag. `entry` is what the vocabulary says of it."""

    key: str
    kind: str
    values: list[Any]
    nouns: Words
    entry: Json
    synonyms: dict[str, list[str]]
    is_main_date: bool = False

    def on(self, step: str) -> str:
        is_plain = self.key.isidentifier() and not keyword.iskeyword(self.key)
        return f"{step}.{self.key}" if is_plain else f'{step}["{self.key}"]'


@dataclass
class Owner:
    """A label or a relationship type. `filters` maps each filter's name to its words."""

    name: str
    nouns: Words
    properties: list[Property]
    filters: dict[str, list[str]]
    naming: list[Property] = field(default_factory=list)
    is_person: bool = False

    def having(self, *kinds: str) -> list[Property]:
        return [item for item in self.properties if item.kind in kinds and item.nouns.all]


@dataclass(frozen=True)
class Hop:
    way: str
    type: str
    label: str


@dataclass
class Link:
    """A path walked one way: START `forward` END, END `backward` START, and END is START's `role`."""

    start: Owner
    end: Owner
    hops: list[Hop]
    forward: Words
    backward: Words
    roles: Words
    is_past: bool
    relationship: Owner | None
    path: str


@dataclass
class Schema:
    name: str
    labels: list[Owner]
    links: list[Link]
    text: str  # both files, in lower case
    value_counts: Counter[str]  # how many properties hold each value

    def links_from(self, label: Owner) -> list[Link]:
        return [link for link in self.links if link.start is label]

    def rivals(self, link: Link) -> list[Link]:
        return [other for other in self.links_from(link.start) if other.end is link.end and other is not link]

    def is_obvious(self, link: Link) -> bool:
        """Whether "of" or "by" is enough to name the link."""
        shortest = [rival for rival in self.rivals(link) if len(rival.hops) == 1]
        return len(link.hops) == 1 and link.start is not link.end and not shortest

    def back(self, link: Link) -> Link:
        return next((other for other in self.links if other.path == link.path and other is not link), link)


def read_schemas(corpus: Path) -> list[Schema]:
    return [_read_schema(path) for path in sorted(corpus.glob("*.vocabulary.json"))]


def _read_schema(vocabulary_path: Path) -> Schema:
    name = vocabulary_path.name.removesuffix(".vocabulary.json")
    stored = json.loads(vocabulary_path.with_name(f"{name}.json").read_text(encoding="utf-8"))
    vocabulary = json.loads(vocabulary_path.read_text(encoding="utf-8"))
    labels = {label: _owner(label, values, vocabulary) for label, values in stored["labels"].items()}
    _keep_distinct(list(labels.values()), "nouns")
    label_nouns = [noun for label in labels.values() for noun in label.nouns.all]
    for label in labels.values():
        for item in label.properties:
            item.nouns = item.nouns.without(label_nouns)
    links = _links(stored, vocabulary, labels)
    for link in links:
        link.roles = link.roles.without(label_nouns + [noun for p in link.start.properties for noun in p.nouns.all])
    counts = Counter(
        str(value).lower() for label in labels.values() for item in label.properties for value in item.values
    )
    return Schema(name, list(labels.values()), links, json.dumps([stored, vocabulary]).lower(), counts)


def _spoken(name: str) -> str:
    return re.sub("^(tbl|fk) ", "", inflection.underscore(name).replace("_", " "))


def _keep_distinct(parts: list[Any], attribute: str) -> None:
    """Takes from each part the words that another has too."""
    counts = Counter(word for part in parts for word in getattr(part, attribute).all)
    shared = [word for word, count in counts.items() if count > 1]
    for part in parts:
        setattr(part, attribute, getattr(part, attribute).without(shared))


def _nouns(words: list[str]) -> list[str]:
    return [word for word in words if word not in WORDS["not nouns"] and not word.endswith(" history")]


def _kind(key: str, values: list[Any]) -> str:
    first = values[0]
    if isinstance(first, bool):
        return "flag"
    if isinstance(first, list):
        return "list"
    if isinstance(first, str) and re.match(r"\d{4}-\d\d-\d\d", first):
        return "date"
    if len(values) >= NAME_VALUES:
        return "name"
    if isinstance(first, str):
        return "category"
    if _spoken(key).split()[-1] == "id":
        return "flag"  # neither measured nor looked up
    is_year = all(isinstance(value, int) and 1000 <= value <= 2035 for value in values) and max(values) > 1400
    return "year" if is_year else "number"


def _number_words(nouns: Words, entry: Json, spoken: str) -> tuple[Words, Json]:
    """The noun for what a number counts, "page", becomes its unit, and the property is "number of pages"."""
    units = entry.get("units", {})
    counted = [noun for noun in nouns.everyday if noun in [*units, *WORDS["counted"]] or plural(noun) in spoken.split()]
    everyday = [f"number of {plural(noun)}" if noun in counted else noun for noun in nouns.everyday]
    stored = [noun for noun in nouns.stored if not noun.endswith("ed") or noun == "speed"]
    return Words(everyday, stored), entry | {"units": units or dict.fromkeys(counted, 1)}


def _owner(name: str, stored: Json, vocabulary: Json) -> Owner:
    def section(title: str) -> Json:
        entries = vocabulary.get(title, {}).items()
        return {key.removeprefix(f"{name}."): entry for key, entry in entries if key.startswith(f"{name}.")}

    about = vocabulary.get("labels", {}).get(name, {})
    properties = []
    for key, values in stored.items():
        entry = section("properties").get(key, {})
        if not values or entry.get("copies"):
            continue
        kind, spoken = _kind(key, values), _spoken(key)
        if kind in ("date", "year") and spoken.endswith(("ed", "en", "born", "built", "sent", "due", " at", " on")):
            spoken = re.sub(" (at|on)$", "", spoken) + f" {kind}"
        nouns = Words(_nouns(entry.get("nouns", [])), _nouns([spoken]))
        if kind == "number":
            nouns, entry = _number_words(nouns, entry, spoken)
        synonyms = section("values").get(key, {})
        properties.append(Property(key, kind, values, nouns, entry, synonyms, about.get("date") == key))
    for key, entry in section("measures").items():
        properties.append(Property(key, "number", [], Words(entry.get("nouns", [])), entry, {}))
    _keep_distinct(properties, "nouns")

    naming = [item for key in about.get("show", []) for item in properties if item.key == key and item.kind == "name"]
    naming = naming or [item for item in properties if item.kind == "name" and "show" not in about]
    is_split = len(naming) > 1 and re.search("first|given|fore|^f_?name", naming[0].key.lower())
    filters = {key: entry["words"] for key, entry in section("filters").items() if key not in stored}
    nouns = Words(_nouns(about.get("nouns", [])), [inflection.singularize(_spoken(name))])
    return Owner(name, nouns, properties, filters, naming[: 2 if is_split else 1], about.get("person", False))


def _stored_verbs(type_name: str, everyday: list[str]) -> list[str]:
    """The relationship type read as a verb phrase, if it can be: "appear on" for APPEARS_ON."""
    spoken = _spoken(type_name)
    first, space, rest = spoken.partition(" ")
    verb = infinitive(first)
    if verb + space + rest in everyday:
        return [verb + space + rest]
    if f"be {spoken}" in everyday or spoken in WORDS["prepositions"]:
        return [f"be {spoken}"]
    if rest == "of":
        return [f"be {with_article(spoken)}"]
    if not verb or verb == first or (rest and rest not in WORDS["prepositions"]):
        return []
    if rest and inflect(verb, "VBN") == first and verb not in WORDS["intransitive"]:
        return [f"be {spoken}"]
    return [verb + space + rest]


def _links(stored: Json, vocabulary: Json, labels: dict[str, Owner]) -> list[Link]:
    edges: dict[tuple[str, str, str], Json] = {
        (start, name, end): rest[0] if rest else {} for start, name, end, *rest in stored["edges"]
    }
    links = []
    for path, entry in vocabulary.get("links", {}).items():
        parts = re.split("([<>~])", path)
        stops, ways, types = parts[::4], parts[1::4], parts[2::4]
        walked = list(zip(stops, ways, types, stops[1:], strict=False))
        crossed = [(end, name, start) if way == "<" else (start, name, end) for start, way, name, end in walked]
        if not crossed or not all(edge in edges for edge in crossed):
            continue
        start, end = labels[stops[0]], labels[stops[-1]]
        is_mutual = len(ways) == 1 and start is end and (ways == ["~"] or entry.get("mutual", False))
        verbs, reverse = Words(entry.get("verbs", [])), Words(entry.get("reverse", []))
        start_roles, end_roles = (Words(_nouns(entry.get(side, []))) for side in ("start", "end"))
        relationship = None
        if len(ways) == 1:
            verbs.stored = _stored_verbs(types[0], verbs.everyday)
            relationship = _owner(types[0], edges[crossed[0]], vocabulary)
            label_nouns = [noun for label in labels.values() for noun in label.nouns.all]
            relationship.nouns = Words(entry.get("nouns", [])).without(label_nouns)
        first_word = _spoken(types[0]).split()[0]
        is_past = infinitive(first_word) not in ("", first_word) and not first_word.endswith("s")
        out = [Hop("~" if is_mutual else way, name, label) for _, way, name, label in walked]
        link = Link(start, end, out, verbs, reverse, end_roles, is_past, relationship, path)
        if is_mutual:
            links.append(replace(link, backward=verbs))
            continue
        home = [Hop({">": "<", "<": ">"}.get(way, way), name, label) for label, way, name, _ in reversed(walked)]
        links += [link, Link(end, start, home, reverse, verbs, start_roles, is_past, relationship, path)]
    return _without_shared_words(links)


def _without_shared_words(links: list[Link]) -> list[Link]:
    """A word that two links between the same labels share names neither, and nor does a passive that they share."""
    distinct = []
    for link in links:
        rivals = [other for other in links if other is not link and other.start is link.start and other.end is link.end]
        forward = [verb for rival in rivals for verb in rival.forward.all + list(map(passive, rival.backward.all))]
        backward = [verb for rival in rivals for verb in rival.backward.all + list(map(passive, rival.forward.all))]
        roles = link.roles.without([role for rival in rivals for role in rival.roles.all])
        distinct.append(
            replace(link, forward=link.forward.without(forward), backward=link.backward.without(backward), roles=roles)
        )
    return distinct
