"""From a planner's proposal to an Answer: run the candidates, select one, and note what could mislead."""

from qa_agent.execution.answer import Answer, Status

__all__ = ["Answer", "Status"]
