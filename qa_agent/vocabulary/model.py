"""A graph's everyday words, in the one format that models, samples and users all write (docs/definitions.md)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qa_agent.catalog import Catalog, Edge, ElementType, Property
from qa_agent.catalog.hops import read_path
from qa_agent.morphology import root
from qa_agent.text import words

VERSION = 1
SECTIONS = ("labels", "properties", "links", "measures", "filters", "values")
FORMULA_SECTIONS = ("measures", "filters")
PHRASES = ("nouns", "verbs", "more", "less", "reverse", "start", "end", "start_rank", "end_rank", "words")
Vocabulary = dict[str, Any]


def roots(phrase: str) -> tuple[str, ...]:
    return tuple(map(root, words(phrase)))


def entries(vocabulary: Vocabulary, *sections: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for section in sections:
        yield from vocabulary.get(section, {}).items()


def locate(key: str, catalog: Catalog, existing: bool = True) -> tuple[ElementType, str] | None:
    """The label or type, and the property's name, in a key such as Movie.title. Either may itself hold a dot."""
    for at in (at for at, char in enumerate(key) if char == "."):
        for owner in (catalog.labels.get(key[:at]), catalog.types.get(key[:at])):
            if owner and (key[at + 1 :] in owner.properties or not existing):
                return owner, key[at + 1 :]
    return None


def merged(*layers: Vocabulary) -> Vocabulary:
    """Words add up. For anything else, a later layer wins."""
    result: Vocabulary = {}
    for layer in layers:
        for section in SECTIONS:
            for key, entry in entries(layer, section):
                combined = result.setdefault(section, {}).setdefault(key, {})
                for field, value in entry.items():
                    combined[field] = (
                        _union(combined.get(field, []), value) if _holds_phrases(section, field) else value
                    )
        for name in ("ignore", "covered"):
            if layer.get(name):
                result[name] = _union(result.get(name, []), layer[name])
    return result


def overruled(learnt: Vocabulary, own: Vocabulary) -> Vocabulary:
    """The user's words win: a phrase that they define loses every meaning that was only learnt."""
    formula_names = {_formula_name(key) for key, _ in entries(own, *FORMULA_SECTIONS)}
    claimed = set(formula_names)
    for section in SECTIONS:
        for _, entry in entries(own, section):
            for field, value in entry.items():
                if _holds_phrases(section, field):
                    claimed.update(map(roots, value))

    def unclaimed(phrases: list[str]) -> list[str]:
        return [phrase for phrase in phrases if roots(phrase) not in claimed]

    rest: Vocabulary = {"ignore": unclaimed(learnt.get("ignore", []))}
    for section in SECTIONS:
        rest[section] = {}
        for key, entry in entries(learnt, section):
            if section in FORMULA_SECTIONS and key not in own.get(section, {}) and _formula_name(key) in formula_names:
                continue  # The user's formula of this name, under another label, replaces it.
            rest[section][key] = {
                field: unclaimed(value) if _holds_phrases(section, field) else value for field, value in entry.items()
            }
    return merged(rest, own)


def _holds_phrases(section: str, field: str) -> bool:
    return field in PHRASES or section == "values"


def _union(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys(first + second))


def _formula_name(key: str) -> tuple[str, ...]:
    return roots(key.rpartition(".")[2])


def applied(catalog: Catalog, vocabulary: Vocabulary) -> Catalog:
    """The catalog with the vocabulary's measures, filters, and ways of showing and reading."""
    owners = dict(catalog.owners)
    for name, entry in entries(vocabulary, "labels"):
        for label in catalog.labels.values():
            if name == label.name or name in label.within:
                owners[label.key] = _with_label_entry(owners[label.key], entry)
    for section, field, kind in (("measures", "formula", "float"), ("filters", "when", "boolean")):
        for key, entry in entries(vocabulary, section):
            if found := locate(key, catalog, existing=False):
                definer, name = found
                computed = {name: Property(name, kind, formula=entry[field], present=definer.count)}
                for owner in list(owners.values()):
                    if owner.key == definer.key or definer.key in owner.within:
                        owners[owner.key] = replace(owner, properties=computed | owner.properties)
    _add_everyday_words(owners, vocabulary)
    return replace(_rebuilt(catalog, owners), edges=tuple(_edges_with_links(catalog, vocabulary)))


def _add_everyday_words(owners: dict[str, ElementType], vocabulary: Vocabulary) -> None:
    """What a relationship is called, and the unit that a number is stored in, for readings and column titles."""
    for key, entry in entries(vocabulary, "links"):
        path = read_path(key)
        if len(path) == 1 and entry.get("nouns") and (owner := owners.get(f"[{'|'.join(path[0].types)}]")):
            owners[owner.key] = replace(owner, called=entry["nouns"][0])
    for section in ("properties", "measures"):
        for key, entry in entries(vocabulary, section):
            unit = next((unit for unit, factor in entry.get("units", {}).items() if factor == 1), "")
            owner_name, _, name = key.rpartition(".")
            owner = owners.get(owner_name) or owners.get(f"[{owner_name}]")
            if unit and owner and (prop := owner.properties.get(name)):
                described = {name: replace(prop, counted_in=unit)}
                owners[owner.key] = replace(owner, properties=owner.properties | described)


def _with_label_entry(label: ElementType, entry: dict[str, Any]) -> ElementType:
    showable = {name for name, stored in label.properties.items() if stored.kind != "vector"}
    show = tuple(name for name in entry.get("show", ()) if name in showable)
    date = entry["date"] if entry.get("date") in label.properties else label.date
    return replace(label, show=show or label.show, date=date, person=entry.get("person", label.person))


def _edges_with_links(catalog: Catalog, vocabulary: Vocabulary) -> Iterator[Edge]:
    single_edges = {}
    for key, entry in entries(vocabulary, "links"):
        path = read_path(key)
        if len(path) == 1 and path[0].way != "<":
            single_edges[path[0]._replace(way=">")] = entry
    for edge in catalog.edges:
        entry = single_edges.get(edge.hop._replace(way=">"), {})
        mutual = entry.get("mutual", edge.mutual) and catalog.overlap(edge.start, edge.end)
        yield replace(edge, mutual=mutual, reads=entry.get("reads", ""))


def value_aliases(catalog: Catalog, vocabulary: Vocabulary) -> dict[tuple[str, ...], list[tuple[str, str, str]]]:
    aliases: dict[tuple[str, ...], list[tuple[str, str, str]]] = {}
    for key, values in entries(vocabulary, "values"):
        if found := locate(key, catalog):
            for value, phrases in values.items():
                for phrase in phrases:
                    aliases.setdefault(roots(phrase), []).append((found[0].key, found[1], value))
    return aliases


def _rebuilt(catalog: Catalog, owners: dict[str, ElementType]) -> Catalog:
    labels = {owner.name: owner for owner in owners.values() if not owner.is_type}
    types = {owner.name: owner for owner in owners.values() if owner.is_type}
    return Catalog(labels, types, catalog.edges)
