"""Cypher that reads stored values as the catalog understands them. Each variable here is already Cypher text."""

from itertools import groupby

from qa_agent.catalog import Catalog, ElementType, Property
from qa_agent.catalog.formats import CASTS
from qa_agent.cypher.text import literal, quote


def held(variable: str, one: Property) -> str:
    """A property as it is stored, with placeholders such as 'NULL' read as missing."""
    text = f"{variable}.{quote(one.name)}"
    if one.has_nan:
        text = f"CASE WHEN {text} = {text} THEN {text} END"
    if one.is_list:
        text = f"([] + {text})" if one.stored else text
        return f"[part IN {text} WHERE NOT part IN {literal(one.blanks)}]" if one.blanks else text
    if len(one.blanks) > 1:
        return f"CASE WHEN NOT {text} IN {literal(one.blanks)} THEN {text} END"
    return f"nullIf({text}, {literal(one.blanks[0])})" if one.blanks else text


def value_of(variable: str, one: Property) -> str:
    """A property as its real kind."""
    text = held(variable, one)
    if one.is_list:
        return f"toStringList({text})" if one.stored and one.kind == "text" else text
    return CASTS[one.stored].replace("@", text)


def name_of(node: str, label: ElementType) -> str:
    """A node's name as one value."""
    parts = [value_of(node, label.properties[name]) for name in label.naming or label.show[:1]]
    if len(parts) < 2:
        return parts[0] if parts else literal(label.name)
    joined = " + ' ' + ".join(f"coalesce({part}, '')" for part in parts)
    return f"nullIf(trim({joined}), '')"


def any_name(node: str, catalog: Catalog) -> str:
    """A node's name, whatever its label. The rarest label says most about it."""
    labels = sorted((label for label in catalog.labels.values() if not label.within), key=lambda label: label.count)
    cases = " ".join(
        f"WHEN {node}:{'|'.join(quote(label.name) for label in alike)} THEN {name}"
        for name, alike in groupby(labels, lambda label: name_of(node, label))
    )
    return f"coalesce(toStringOrNull(CASE {cases} END), labels({node})[0], '?')"
