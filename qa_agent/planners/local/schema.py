"""A graph's labels, edges and properties as items, each with the phrases that can stand for it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qa_agent.bank.pairs import edge_pairs
from qa_agent.catalog import Catalog, ElementType, Hop, Property
from qa_agent.catalog.hops import read_path, reverse
from qa_agent.planners.local.items import Item, Kind, Phrase, Role
from qa_agent.text import name_words
from qa_agent.vocabulary.model import Vocabulary, entries, roots

_PROPERTY_ROLES = {"nouns": Role.NOUN, "words": Role.NOUN, "verbs": Role.VERB, "more": Role.MORE, "less": Role.LESS}
_ALONG = {"verbs": Role.VERB, "reverse": Role.REVERSE_VERB, "end": Role.TARGET, "start": Role.SOURCE}
_AGAINST = {"reverse": Role.VERB, "verbs": Role.REVERSE_VERB, "start": Role.TARGET, "end": Role.SOURCE}


def schema_items(catalog: Catalog, vocabulary: Vocabulary) -> list[Item]:
    items = [_label(label, vocabulary) for label in catalog.labels.values()]
    items += _edges(catalog, vocabulary)
    for owner in catalog.owners.values():
        for prop in owner.properties.values():
            if prop.kind != "vector" and not catalog.inherits(owner, prop.name):
                items.append(_property(owner, prop, vocabulary))
    return items


def spoken(name: str) -> str:
    return " ".join(name_words(name.strip("[]").removeprefix("qa_"))) or name


def traits(**facts: object) -> frozenset[str]:
    return frozenset(name for name, holds in facts.items() if holds)


def _phrases(entry: dict[str, Any], roles: dict[str, Role]) -> list[Phrase]:
    return [Phrase(role, text) for field, role in roles.items() for text in entry.get(field, ())]


def _label(label: ElementType, vocabulary: Vocabulary) -> Item:
    name = spoken(label.name)
    phrases = _phrases(vocabulary.get("labels", {}).get(label.name, {}), {"nouns": Role.NOUN})
    facts = traits(person=label.person, has_names=label.has_names, narrower=label.within, taught=phrases)
    return Item(Kind.LABEL, name, name, label.key, facts, tuple(phrases), name)


def _edges(catalog: Catalog, vocabulary: Vocabulary) -> Iterator[Item]:
    """One item for each of the bank's one-hop pairs, and for each union of types that the vocabulary names."""
    hops = list(edge_pairs(catalog, {}))
    paths = {path: entry for key, entry in entries(vocabulary, "links") if (path := read_path(key))}
    for hop in (hop for path in paths for hop in path if len(hop.types) > 1 and catalog.edges_of(hop)):
        hops += [hop, hop.back()]
    phrases: dict[Hop, list[Phrase]] = {hop: [] for hop in hops}
    by_types = defaultdict(list)
    for hop in phrases:
        by_types[hop.types].append(hop)
    for path, entry in paths.items():
        for walked, roles, rank in ((path, _ALONG, "start_rank"), (reverse(path), _AGAINST, "end_rank")):
            if len(path) > 1:
                roles = {field: Role(role + Role.PATH_VERB - Role.VERB) for field, role in roles.items()}
            said = _phrases(entry, roles | {"nouns": Role.NOUN, rank: Role.MORE})
            for step in walked:
                for hop in by_types[step.types]:
                    if _walks(hop, step, catalog):
                        phrases[hop] += said
    for hop, said in phrases.items():
        yield _edge(hop, tuple(dict.fromkeys(said)), catalog)


def _walks(hop: Hop, step: Hop, catalog: Catalog) -> bool:
    same_way = hop.way == step.way or "~" in (hop.way, step.way)
    return same_way and catalog.overlap(hop.source, step.source) and catalog.overlap(hop.target, step.target)


def _edge(hop: Hop, phrases: tuple[Phrase, ...], catalog: Catalog) -> Item:
    name, stored = " or ".join(map(spoken, hop.types)), hop.back() if hop.way == "<" else hop
    facts = traits(
        along=hop.way == ">",
        against=hop.way == "<",
        mutual=hop.way == "~",
        loop=catalog.overlap(hop.source, hop.target),
        has_properties=catalog.types[hop.types[0]].properties,
        taught=phrases,
    )
    wording = f"{spoken(stored.source)} {name} {spoken(stored.target)}"
    return Item(Kind.EDGE, name, spoken(hop.target), f"[{hop.types[0]}]", facts, phrases, wording, hop=hop)


def _property(owner: ElementType, prop: Property, vocabulary: Vocabulary) -> Item:
    entry: dict[str, Any] = {}
    for holder in (*owner.overlaps, owner.name):
        for section in ("properties", "measures", "filters"):
            entry |= vocabulary.get(section, {}).get(f"{holder}.{prop.name}", {})
    phrases = _phrases(entry, _PROPERTY_ROLES | {"units": Role.UNIT})
    facts = {prop.kind, prop.role, entry.get("total", "")} | traits(
        list=prop.is_list,
        naming=prop.name in owner.naming,
        main_date=prop.name == owner.date,
        formula=prop.formula,
        copies=entry.get("copies"),
        of_link=owner.is_type,
        taught=phrases,
    )
    name, context = spoken(prop.name), spoken(owner.name)
    units = {" ".join(roots(unit)) or unit: factor for unit, factor in entry.get("units", {}).items()}
    item = Item(Kind.PROPERTY, name, context, owner.key, frozenset(facts), tuple(phrases), f"{context} {name}")
    return replace(item, property=prop, units=units)
