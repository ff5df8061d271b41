"""The planner that answers from kept questions, with no parsing and no model."""

from qa_agent.planners.saved.planner import Slot, propose_approved, rerun, slots

__all__ = ["Slot", "propose_approved", "rerun", "slots"]
