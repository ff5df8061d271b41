"""The planner for when no model is named: a small learned parser. docs/local-planner.md describes it."""

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.planners.proposal import Past, Proposal, Source


class LocalPlanner:
    source = Source.LOCAL

    def propose(self, linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
        from qa_agent.planners.local import planner  # It brings in numpy, which a refusal does not need.

        return planner.propose(linked, graph_index, past)
