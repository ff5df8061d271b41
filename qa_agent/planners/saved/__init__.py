"""The planner that answers from kept questions, with no parsing and no model."""

from qa_agent.planners.saved.planner import SavedPlanner
from qa_agent.planners.saved.slots import Slot, slots

__all__ = ["SavedPlanner", "Slot", "slots"]
