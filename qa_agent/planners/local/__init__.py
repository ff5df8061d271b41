"""The local planner: no model, and nothing leaves the machine. docs/local-planner.md describes its steps."""

from qa_agent.planners.local.planner import LocalPlanner

__all__ = ["LocalPlanner"]
