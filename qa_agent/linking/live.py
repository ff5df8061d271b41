"""Looks mentions up in the graph itself: one of an earlier day or turn, and the edges that a named node has."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qa_agent.catalog import Catalog, Edge, ElementType
from qa_agent.catalog.stored import pattern
from qa_agent.graph import Graph
from qa_agent.plan import Mention

if TYPE_CHECKING:
    from qa_agent.linking.linker import Linked

WIDE = 60  # With more edges than this, a planner cannot be shown them all.
MOST_NAMES = 4
MOST_NAMESAKES = 20  # A value that more nodes share is a category.
MOST_LINKS_READ = 5000  # for one name


def with_own_edges(linked: "Linked", catalog: Catalog, graph: Graph) -> "Linked":
    """On a wide graph, the question with the edges of the nodes that it names."""
    if len(catalog.edges) <= WIDE:
        return linked
    named = [
        mention
        for mention in sorted(linked.mentions, key=lambda mention: -mention.score)
        if mention.owner in catalog.labels and mention.count <= MOST_NAMESAKES
    ]
    links = [link for mention in named[:MOST_NAMES] for link in _kinds_of_link(mention, catalog, graph)]

    def is_own(edge: Edge) -> bool:
        type_ = catalog.types[edge.type]
        return any(
            edge.start in starts and edge.end in ends and (not type_.selector or any(map(type_.selected.count, names)))
            for starts, stored_type, names, ends in links
            if stored_type == (type_.stored_type or type_.name)
        )

    return replace(linked, own_edges=tuple(filter(is_own, catalog.edges)))


def _kinds_of_link(mention: Mention, catalog: Catalog, graph: Graph) -> list[list[Any]]:
    """For each: its start's labels, its type, its relation's name if a property holds one, and its end's labels."""
    selectors = sorted({type_.selector for type_ in catalog.types.values() if type_.selector})
    has_values = "all(test IN $tests WHERE any(value IN [] + n[test[0]] WHERE value IN test[1]))"
    query = f"""
        MATCH {pattern(mention.owner, is_type=False)} WHERE {"elementId(n) IN $ids" if mention.ids else has_values}
        MATCH (n)-[r]-() WITH r LIMIT {MOST_LINKS_READ}
        RETURN DISTINCT labels(startNode(r)), type(r), [name IN $selectors | r[name]], labels(endNode(r))"""
    return graph.read(query, {"ids": mention.ids, "tests": mention.tests, "selectors": selectors}).rows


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
