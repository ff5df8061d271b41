"""A graph's everyday words, in the one format that models, samples and users all write (docs/definitions.md)."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from qa_agent.catalog import Catalog, ElementType, Property
from qa_agent.catalog.hops import read_path
from qa_agent.catalog.naming import with_naming
from qa_agent.linking.english import root
from qa_agent.text import words

VERSION = 1
SECTIONS = ("labels", "properties", "links", "measures", "filters", "values")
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
                old = result.setdefault(section, {}).get(key, {})
                lists = (name for name in entry if name in PHRASES or section == "values")
                result[section][key] = old | entry | {n: list(dict.fromkeys(old.get(n, []) + entry[n])) for n in lists}
        for name in ("ignore", "covered"):
            if layer.get(name):
                result[name] = list(dict.fromkeys(result.get(name, []) + layer[name]))
    return result


def overruled(learnt: Vocabulary, own: Vocabulary) -> Vocabulary:
    """The user's words win: a phrase that they define loses every meaning that was only learnt."""
    claimed = {roots(phrase) for _, entry in entries(own, *SECTIONS) for n in PHRASES for phrase in entry.get(n, ())}
    claimed |= {
        roots(phrase) for _, entry in entries(own, "values") for phrases in entry.values() for phrase in phrases
    }
    defined = {roots(key.rpartition(".")[2]) for key, _ in entries(own, "measures", "filters")}
    claimed |= defined

    def kept(phrases: list[str]) -> list[str]:
        return [phrase for phrase in phrases if roots(phrase) not in claimed]

    rest: Vocabulary = {"ignore": kept(learnt.get("ignore", []))}
    for section in SECTIONS:
        rest[section] = {
            key: {
                name: kept(value) if name in PHRASES or section == "values" else value for name, value in entry.items()
            }
            for key, entry in entries(learnt, section)
            if section not in ("measures", "filters")
            or key in own.get(section, {})
            or roots(key.rpartition(".")[2]) not in defined
        }
    return merged(rest, own)


def without(catalog: Catalog, hidden: Iterable[str]) -> Catalog:
    """The catalog with properties hidden. Labels can share nodes, so each that does hides the property too."""
    owners = dict(catalog.owners)
    for key in hidden:
        found = locate(key, catalog)
        name = found[1] if found else key
        for one in owners.values():
            if name in one.properties and (not found or catalog.overlap(found[0].key, one.key)):
                rest = {other: kept for other, kept in one.properties.items() if other != name}
                owners[one.key] = with_naming(
                    replace(one, properties=rest, hidden=(*one.hidden, name), naming=(), show=())
                )
    return _rebuilt(catalog, owners)


def applied(catalog: Catalog, vocabulary: Vocabulary) -> Catalog:
    """The catalog with the vocabulary's measures, filters, and ways of showing and reading."""
    owners = dict(catalog.owners)
    for name, entry in entries(vocabulary, "labels"):
        for label in (one for one in catalog.labels.values() if name == one.name or name in one.within):
            show = tuple(
                one
                for one in entry.get("show", ())
                if one in label.properties and label.properties[one].kind != "vector"
            )
            label = owners[label.key]
            date = entry["date"] if entry.get("date") in label.properties else label.date
            owners[label.key] = replace(
                label, show=show or label.show, date=date, person=entry.get("person", label.person)
            )
    for section, field, kind in (("measures", "formula", "float"), ("filters", "when", "boolean")):
        for key, entry in entries(vocabulary, section):
            if found := locate(key, catalog, existing=False):
                made = {found[1]: Property(found[1], kind, formula=entry[field], present=found[0].count)}
                for one in list(owners.values()):
                    if one.key == found[0].key or found[0].key in one.within:
                        owners[one.key] = replace(one, properties=made | one.properties)
    links = {
        path[0]._replace(way=">"): entry
        for key, entry in entries(vocabulary, "links")
        if len(path := read_path(key)) == 1 and path[0].way != "<"
    }
    edges = []
    for edge in catalog.edges:
        entry = links.get(edge.hop._replace(way=">"), {})
        mutual = entry.get("mutual", edge.mutual) and catalog.overlap(edge.start, edge.end)
        edges.append(replace(edge, mutual=mutual, reads=entry.get("reads", "")))
    return replace(_rebuilt(catalog, owners), edges=tuple(edges))


def value_aliases(catalog: Catalog, vocabulary: Vocabulary) -> dict[tuple[str, ...], list[tuple[str, str, str]]]:
    aliases: dict[tuple[str, ...], list[tuple[str, str, str]]] = {}
    for key, values in entries(vocabulary, "values"):
        if found := locate(key, catalog):
            for value, phrases in values.items():
                for phrase in phrases:
                    aliases.setdefault(roots(phrase), []).append((found[0].key, found[1], value))
    return aliases


def _rebuilt(catalog: Catalog, owners: dict[str, ElementType]) -> Catalog:
    labels, types = ({one.name: one for one in owners.values() if one.is_type == kind} for kind in (False, True))
    return Catalog(labels, types, catalog.edges)
