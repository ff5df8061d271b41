"""Reads a question by rules over the schema and its vocabulary. docs/local-planner.md describes the steps."""

from qa_agent.planners.rules.planner import propose

__all__ = ["propose"]
