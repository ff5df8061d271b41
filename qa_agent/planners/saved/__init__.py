"""The planner that answers from kept questions, with no parsing and no model."""

from qa_agent.planners.saved.moving import rerun_slots
from qa_agent.planners.saved.planner import SavedPlanner
from qa_agent.planners.saved.slots import Slot

__all__ = ["SavedPlanner", "Slot", "rerun_slots"]
