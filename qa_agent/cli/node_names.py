"""What to call nodes that are known by element id."""

from collections.abc import Iterable

from qa_agent.assistant import Assistant
from qa_agent.catalog.stored import name_of, value_of
from qa_agent.cypher.text import quote
from qa_agent.graph.values import plain

MOST_COMPARISONS = 200_000  # past this, every name gets its date


def names_of(assistant: Assistant, element_ids: Iterable[str]) -> dict[str, str]:
    """A name that several nodes share is followed by the node's date, as `similar` takes it: Hamlet (1996)."""
    graph, labels = assistant.graph, assistant.catalog.labels
    match = "MATCH (n) WHERE elementId(n) IN $ids"
    names = dict.fromkeys(element_ids, "(unnamed)")
    for node_labels, ids in graph.read(f"{match} RETURN labels(n), collect(elementId(n))", {"ids": list(names)}).rows:
        known = [labels[label] for label in node_labels if label in labels]
        if not (owner := min(known, key=lambda label: (not label.naming, label.count), default=None)):
            continue
        name, date = name_of("n", owner), "null"
        if owner.date and owner.has_names:
            twins = f"EXISTS {{ MATCH (m:{quote(owner.name)}) WHERE m <> n AND {name_of('m', owner)} = {name} }}"
            small = len(ids) * owner.count <= MOST_COMPARISONS
            date = f"CASE WHEN {twins if small else 'true'} THEN {value_of('n', owner.properties[owner.date])} END"
        for element_id, text, when in graph.read(f"{match} RETURN elementId(n), {name}, {date}", {"ids": ids}).rows:
            shown = f"(unnamed {owner.noun})" if text in (None, "") else str(plain(text)).strip()
            names[element_id] = shown if when is None else f"{shown} ({plain(when)})"
    return names
