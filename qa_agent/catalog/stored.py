"""Cypher that reads stored values as the catalog understands them. Each variable here is already Cypher text."""

from collections.abc import Sequence
from itertools import groupby

from qa_agent.catalog.formats import CASTS, FORMATTED_NUMBER, LANGUAGE_TAG
from qa_agent.catalog.hops import Hop
from qa_agent.catalog.model import Catalog, ElementType, Property
from qa_agent.cypher.text import literal, quote


def pattern(name: str, is_type: bool) -> str:
    """Binds `n` to each node of a label, or to each relationship of a type."""
    return f"()-[n:{quote(name)}]->()" if is_type else f"(n:{quote(name)})"


def stored_value(variable: str, prop: Property) -> str:
    """A property as it is stored, with placeholders such as 'NULL' read as missing."""
    text = f"{variable}.{quote(prop.name)}"
    if prop.has_nan:
        text = f"CASE WHEN {text} = {text} THEN {text} END"
    if prop.is_list:
        if prop.stored:
            text = f"([] + {text})"
        return f"[part IN {text} WHERE NOT part IN {literal(prop.blanks)}]" if prop.blanks else text
    if len(prop.blanks) > 1:
        return f"CASE WHEN NOT {text} IN {literal(prop.blanks)} THEN {text} END"
    return f"nullIf({text}, {literal(prop.blanks[0])})" if prop.blanks else text


def value_of(variable: str, prop: Property) -> str:
    """A property as its real kind."""
    text = stored_value(variable, prop)
    if prop.is_list:
        return f"toStringList({text})" if prop.stored and prop.kind == "text" else text
    if prop.stored != FORMATTED_NUMBER:
        return CASTS[prop.stored].replace("@", text)
    text = f"toString({text})"
    for old, new in prop.rewrites:
        text = f"replace({text}, {literal(old)}, {literal(new)})"
    return f"toFloat({text})" if prop.kind == "float" else f"toInteger({text})"


def name_of(node: str, label: ElementType) -> str:
    """A node's name as one value. Of a list of names, that is the first."""
    naming = [label.properties[name] for name in label.naming or label.show[:1]]
    parts = [_first_name(node, prop) if prop.is_list else value_of(node, prop) for prop in naming]
    if len(parts) < 2:
        return parts[0] if parts else literal(label.name)
    joined = " + ' ' + ".join(f"coalesce({part}, '')" for part in parts)
    return f"nullIf(trim({joined}), '')"


def _first_name(node: str, prop: Property) -> str:
    """Among names in several languages, English comes first. The language's tag is no part of the name."""
    names = value_of(node, prop)
    if not prop.has_language_tags:
        return f"head({names})"
    english_first = f"[part_ IN {names} WHERE part_ ENDS WITH '@en'] + {names}"
    untagged = "left(part_, size(part_) - size(last(split(part_, '@'))) - 1)"
    is_tagged = f"part_ =~ {literal(f'.+{LANGUAGE_TAG}')}"
    return f"head([part_ IN {english_first} | CASE WHEN {is_tagged} THEN {untagged} ELSE part_ END])"


def any_name(node: str, catalog: Catalog) -> str:
    """A node's name, whatever its label. The rarest label says most about it."""
    labels = sorted((label for label in catalog.labels.values() if not label.within), key=lambda label: label.count)
    cases = " ".join(
        f"WHEN {node}:{'|'.join(quote(label.name) for label in alike)} THEN {name}"
        for name, alike in groupby(labels, lambda label: name_of(node, label))
    )
    return f"coalesce(toStringOrNull(CASE {cases} END), labels({node})[0], '?')"


def link_pattern(hop: Hop, catalog: Catalog, variable: str = "", lengths: tuple[int, int] | None = None) -> str:
    """The hop's relationship in Cypher, such as <-[r:WROTE]-. `lengths` are the fewest and the most, or 0 for any.

    A hop that `is_selective` needs a variable.
    """
    inside, quantifier = f"{variable}:{'|'.join(map(quote, stored_types(hop.types, catalog)))}", ""
    if is_selective(hop, catalog):
        inside += f" WHERE {_selection([catalog.types[name] for name in hop.types], variable)}"
        quantifier = f"{{{lengths[0]},{lengths[1] or ''}}}" if lengths else ""
    elif lengths:
        inside += f"*{lengths[0]}..{lengths[1] or ''}"
    return {">": "-[{}]->", "<": "<-[{}]-"}.get(hop.way, "-[{}]-").format(inside) + quantifier


def is_selective(hop: Hop, catalog: Catalog) -> bool:
    """Whether it walks a relation whose name is kept in a property."""
    return any(catalog.types[name].stored_type for name in hop.types)


def stored_types(names: Sequence[str], catalog: Catalog) -> list[str]:
    return list(dict.fromkeys(catalog.types[name].stored_type or name for name in names))


def _selection(types: list[ElementType], variable: str) -> str:
    selected: dict[tuple[str, str], list[str]] = {}
    for type_ in types:
        selected.setdefault((type_.stored_type or type_.name, type_.selector), []).extend(type_.selected)
    tests = []
    for (stored_type, selector), values in selected.items():
        parts = [f"{variable}:{quote(stored_type)}"] if len(selected) > 1 else []
        if selector:
            parts.append(f"{variable}.{quote(selector)} IN {literal(values)}")
        tests.append(" AND ".join(parts))
    return " OR ".join(tests)
