"""Looks up again, in the graph itself, a mention of an earlier day or turn."""

from dataclasses import replace
from typing import Any

from qa_agent.catalog import ElementType
from qa_agent.catalog.stored import pattern
from qa_agent.graph import Graph
from qa_agent.plan import Mention


def recount(graph: Graph, owner: ElementType, mention: Mention) -> Mention | None:
    """The mention with today's count and spellings, or None if nothing fits it any more. This scans the label."""
    [(name, values), *others] = mention.tests
    query = f"""
        MATCH {pattern(owner.name, owner.is_type)} WHERE all(test IN $others WHERE n[test[0]] IN test[1])
        UNWIND [] + n[$name] AS v WITH v WHERE v IN $values OR toLower(trim(toStringOrNull(v))) = $folded
        RETURN v, count(*) ORDER BY count(*) DESC, v"""
    # As in the name index, a value stands for those that differ from it only in case and outer spaces.
    takes_spellings = not others and not mention.pointed
    folded: Any = str(values[0]).strip().lower() if takes_spellings else None
    rows = graph.read(query, {"name": name, "values": values, "folded": folded, "others": others}).rows
    if not rows:
        return None
    spellings = tuple(dict.fromkeys([*values, *(value for value, _ in rows if isinstance(value, str | int))]))
    return replace(mention, tests=((name, spellings), *others), count=rows[0][1], ids=())
