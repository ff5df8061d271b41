"""The ways from a linked question to Plans: a kept question of the same shape, a model, or the local parser."""

from qa_agent.planners.proposal import Candidate, Evidence, Lesson, Past, Planner, Proposal, Source

__all__ = ["Candidate", "Evidence", "Lesson", "Past", "Planner", "Proposal", "Source"]
