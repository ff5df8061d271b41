"""A definition typed on one line: `late = shippedDate > requiredDate`, or `Customer: client, account`."""

import re
from typing import Any

from qa_agent.assistant import Assistant
from qa_agent.catalog import NUMBERS, Catalog, ElementType
from qa_agent.catalog.hops import read_path
from qa_agent.errors import UsageError
from qa_agent.morphology import singular
from qa_agent.plan import PlanError
from qa_agent.vocabulary.definitions import Source
from qa_agent.vocabulary.model import applied, entries, locate
from qa_agent.vocabulary.validation import ValidationError, formula_kind, property_keys, resolve_name

_LINE = re.compile(r"(?P<name>.+?)\s*(?P<sign>[=:])\s*(?P<body>\S.*)", re.DOTALL)
_WORDS_IN = {"labels": "nouns", "properties": "nouns", "measures": "nouns", "filters": "words", "links": "verbs"}


def define(assistant: Assistant, line: str) -> str:
    """Add it to the definitions file, and give the line to tell."""
    if not (found := _LINE.fullmatch(line.strip())):
        raise UsageError(
            "Write NAME = FORMULA, as in `late = shippedDate > requiredDate`, or NAME: WORDS, as in `Customer: client`."
        )
    read_entry = _formula if found["sign"] == "=" else _words
    try:
        section, key, entry = read_entry(assistant, found["name"], found["body"])
    except ValidationError as error:
        raise UsageError(f"Nothing was defined: {error.problem.message}.") from None
    path = assistant.indexer.define(section, key, entry)
    if found["sign"] == "=":
        return f"Defined the {singular(section)} {key} in {path.name}."
    return f"Words for {key} in {path.name}: {', '.join(entry[_WORDS_IN[section]])}."


def formulas(assistant: Assistant) -> list[str]:
    """The measures and filters in force, as they would be typed."""
    known = entries(assistant.graph_index.vocabulary, "measures", "filters")
    return [f"{key} = {entry.get('formula') or entry.get('when')}" for key, entry in known]


def _formula(assistant: Assistant, name: str, formula: str) -> tuple[str, str, dict[str, Any]]:
    catalog = assistant.catalog
    prefix, _, phrase = name.rpartition(".")
    word = "_".join(phrase.split())
    if not word.isidentifier():
        raise ValidationError(f"{phrase} cannot be a name. Use letters, digits and spaces")
    owner = _named_owner(prefix, catalog) if prefix else _owner_of_formula(formula, word, catalog)
    key = f"{owner.name}.{word}"
    if _kind(owner, word, formula, catalog) == "boolean":
        section, field = "filters", "when"
    else:
        section, field = "measures", "formula"
    old = assistant.graph_index.vocabulary.get(section, {}).get(key, {})
    return section, key, _with_words(old, section, [phrase.lower().replace("_", " ")]) | {field: formula}


def _named_owner(typed: str, catalog: Catalog) -> ElementType:
    name = resolve_name(typed, list(dict.fromkeys([*catalog.labels, *catalog.types])), "label or type")
    return catalog.labels.get(name) or catalog.types[name]


def _owner_of_formula(formula: str, word: str, catalog: Catalog) -> ElementType:
    """The label or type that has the most of the formula's properties."""
    used = set(re.findall(r"\w+", formula))
    counts = {owner: len(used & owner.properties.keys()) for owner in catalog.owners.values() if not owner.within}
    most = max(counts.values(), default=0)
    if not most:
        raise ValidationError("the formula names no property. /schema lists them, in their own letter case")
    owners = [owner for owner, count in counts.items() if count == most]
    if len(owners) > 1:
        raise ValidationError(f"say whose it is: {' or '.join(f'{owner.name}.{word}' for owner in owners[:6])}")
    return owners[0]


def _kind(owner: ElementType, word: str, formula: str, catalog: Catalog) -> str:
    if word in owner.properties and not owner.properties[word].formula:
        raise ValidationError(f"{owner.name}.{word} is already a stored property. Choose another name")
    trial = applied(catalog, {"measures": {f"{owner.name}.trial_": {"formula": formula}}})
    try:
        kind = formula_kind(trial.owners[owner.key], "trial_", trial)
    except PlanError as error:
        raise ValidationError(str(error).replace("trial_", word).rstrip(".")) from None
    if kind not in (*NUMBERS, "boolean"):
        raise ValidationError("a formula must give a number, or true or false")
    return kind


def _words(assistant: Assistant, name: str, listed: str) -> tuple[str, str, dict[str, Any]]:
    vocabulary = assistant.graph_index.vocabulary
    section, key = _entry_named(name, assistant)
    path = assistant.indexer.definitions
    own = (Source(path).data.get(section) or {}).get(key) if path and path.exists() else None
    # A learnt measure or filter is copied whole, since an entry without its formula would not be valid.
    old = own or (vocabulary[section][key] if section in ("measures", "filters") else {})
    return section, key, _with_words(old, section, [word.strip().lower() for word in listed.split(",")])


def _entry_named(name: str, assistant: Assistant) -> tuple[str, str]:
    """The section and the key of a label, a property, a type or a path, however loosely it was typed."""
    catalog, vocabulary = assistant.catalog, assistant.graph_index.vocabulary
    if read_path(name):
        return "links", name
    keys = list(dict.fromkeys([*catalog.labels, *catalog.types, *property_keys(catalog)]))
    with_owner = [key for key in keys if key.partition(".")[2].casefold() == name.casefold()]
    key = resolve_name(with_owner[0] if len(with_owner) == 1 else name, keys, "name")
    if key in catalog.labels:
        return "labels", key
    if locate(key, catalog):
        defined_in = [section for section in ("measures", "filters") if key in vocabulary.get(section, {})]
        return (defined_in[0] if defined_in else "properties"), key
    paths = [f"{edge.start}>{edge.type}>{edge.end}" for edge in catalog.edges if edge.type == key] or [key]
    if len(paths) > 1:
        raise ValidationError(f"say which {key} is meant: {' or '.join(paths[:6])}")
    return "links", paths[0]


def _with_words(entry: dict[str, Any], section: str, words: list[str]) -> dict[str, Any]:
    known = entry.get(_WORDS_IN[section]) or []
    known = [known] if isinstance(known, str) else known
    return entry | {_WORDS_IN[section]: list(dict.fromkeys(filter(None, [*known, *words])))}
