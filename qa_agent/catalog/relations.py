"""Graphs that keep a relation's name in a property, as in RELATION {type: 'teaches'}.

Each such name becomes a type of its own in the catalog, so that it is walked like any other edge.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from qa_agent.catalog.kinds import classify
from qa_agent.catalog.model import NUMBERS, TIMES, ElementType, Property
from qa_agent.catalog.naming import with_naming
from qa_agent.catalog.scan import Join, Scan
from qa_agent.catalog.schema_words import listed
from qa_agent.secrecy import may_be_sent
from qa_agent.text import name_words

MOST_RELATIONS = 300
LONGEST_RELATION = 6  # in words


class Relations(NamedTuple):
    types: dict[str, ElementType]
    joins: Counter[Join]


def named_relations(scan: Scan, types: dict[str, ElementType]) -> Relations:
    found = Relations({}, Counter())
    for general in types.values():
        if selector := _selector(general):
            _add_relations(found, scan, general, selector, taken=set(types) | set(found.types))
    return found


def _selector(general: ElementType) -> Property | None:
    """The property that names the relation, if the type's own name says nothing."""
    if "".join(name_words(general.name)) not in listed("general_type"):
        return None
    by_name = {"".join(name_words(name)): prop for name, prop in general.properties.items()}
    for name in listed("relation_name"):
        prop = by_name.get(name)
        if prop and prop.kind == "text" and not (prop.is_list or prop.stored) and prop.role != "prose":
            return prop
    return None


def _add_relations(found: Relations, scan: Scan, general: ElementType, selector: Property, taken: set[str]) -> None:
    members: dict[tuple[str, ...], list[tuple[int, str, Join]]] = defaultdict(list)
    for join, column in scan.columns_by_join(general.key, selector.name):
        words = {value: tuple(name_words(value)) for value in set(column.values) if isinstance(value, str)}
        for id_, value in zip(*column, strict=True):
            if isinstance(value, str) and value not in selector.blanks:
                members[words[value]].append((id_, value, join))

    # Text stays with the general type: its values are linked there, and would be listed again under each relation.
    measured = [prop.name for prop in general.properties.values() if prop.kind in (*NUMBERS, *TIMES)]
    columns = {name: dict(zip(*scan.column(general.key, name), strict=True)) for name in measured}
    for key in sorted(members, key=lambda key: (-len(members[key]), key))[:MOST_RELATIONS]:
        spellings = Counter(value for _, value, _ in members[key])
        name = min(spellings, key=lambda value: (-spellings[value], value)).strip()
        if not 0 < len(key) <= LONGEST_RELATION or name in taken or name.startswith("!") or not may_be_sent(name):
            continue
        properties = {}
        for property_name, column_values in columns.items():
            if values := [column_values[id_] for id_, _, _ in members[key] if id_ in column_values]:
                # It is read as the general type reads it, whatever these few values alone would suggest.
                own = classify(property_name, values, on_nodes=False)
                properties[property_name] = replace(general.properties[property_name], present=own.present)
        relation = ElementType(name, len(members[key]), properties, is_type=True, hidden=general.hidden)
        found.types[name] = with_naming(
            replace(relation, stored_type=general.name, selector=selector.name, selected=tuple(sorted(spellings)))
        )
        found.joins.update(join._replace(type=name) for _, _, join in members[key])
