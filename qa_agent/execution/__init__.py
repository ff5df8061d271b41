"""From a planner's proposal to an Answer: run, choose among readings, and say what could mislead."""

from qa_agent.execution.answer import Answer

__all__ = ["Answer"]
