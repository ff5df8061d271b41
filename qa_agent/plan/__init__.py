"""The Plan and its type check."""

from qa_agent.plan.check import check
from qa_agent.plan.checked import Checked
from qa_agent.plan.model import Mention, Plan, PlanError, Stage, Step

__all__ = ["Checked", "Mention", "Plan", "PlanError", "Stage", "Step", "check"]
