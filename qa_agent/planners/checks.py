"""Checks against the live graph that planners and the runner both need. None of them gives back rows."""

from dataclasses import replace
from typing import Any

from qa_agent.errors import Refused
from qa_agent.graph import Graph
from qa_agent.index import GraphIndex
from qa_agent.linking import Linker
from qa_agent.plan import Plan


def recount_names(plan: Plan, graph: Graph, linker: Linker, strict: bool = True) -> Plan:
    """A Plan of an earlier day or turn, with each name counted again. If `strict`, a name that is gone is refused."""
    mentions = {}
    for name, mention in plan.mentions.items():
        if recounted := linker.recount(mention, graph):
            mentions[name] = recounted
        elif strict:
            raise Refused(f'"{mention.shown}" is no longer in the graph. Ask again with the name that it has now.')
        else:
            mentions[name] = replace(mention, ids=())
    return replace(plan, mentions=mentions)


def vet_foreign_cypher(cypher: str, parameters: dict[str, Any], graph: Graph, graph_index: GraphIndex) -> None:
    """Raise unless Cypher that is not the user's own only reads, uses known names, and leaves hidden properties alone.

    Nothing is run, so no stored value can reach the message.
    """
    from qa_agent.cypher.guard import check_text, vet
    from qa_agent.cypher.hiding import refuse_hidden

    check_text(cypher, parameters)
    refuse_hidden(cypher, graph_index.hidden_names, graph_index.secrecy)
    vet(graph, cypher, parameters, strict_names=True)
