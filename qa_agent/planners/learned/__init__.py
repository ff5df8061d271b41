"""The learned parser: small networks that write Plans, and another that judges them."""

from qa_agent.planners.learned.planner import propose

__all__ = ["propose"]
