"""A second opinion for the learned parser, by rules over the schema and its vocabulary. It never gives the answer."""

from qa_agent.planners.voter.reading import best_plan

__all__ = ["best_plan"]
