"""The planner for when no model is named: a small learned parser. docs/local-planner.md describes it."""

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.planners.likeness import lift_likeness
from qa_agent.planners.neighbours import propose_neighbours
from qa_agent.planners.proposal import Past, Proposal, Source
from qa_agent.planners.topics import lift_topic
from qa_agent.planners.unions import with_unions


class LocalPlanner:
    source = Source.LOCAL

    def propose(self, linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
        from qa_agent.planners.local import planner  # It brings in numpy, which a refusal does not need.

        if neighbours := propose_neighbours(linked, graph_index):
            return neighbours
        # The parser has no word for a topic or a likeness, so it is given the question without them.
        if topic := lift_topic(linked, graph_index):
            return self.propose(topic.rest, graph_index, past).changed_by(topic.added_to)
        if likeness := lift_likeness(linked, graph_index):
            if likeness.rest is None:
                return likeness.alone()
            return self.propose(likeness.rest, graph_index, past).changed_by(likeness.added_to)
        proposal = planner.propose(linked, graph_index, past)
        return proposal.changed_by(lambda own: with_unions(own, linked, graph_index))
