"""The planner that asks a language model for a Plan."""

from qa_agent.planners.model.planner import ModelPlanner

__all__ = ["ModelPlanner"]
