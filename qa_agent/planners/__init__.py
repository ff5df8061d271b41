"""Three ways from a linked question to Plans: an approved question of the same shape, a model, or local rules."""

from qa_agent.planners.proposal import Candidate, Past, Proposal

__all__ = ["Past", "Proposal", "Candidate"]
