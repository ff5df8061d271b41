"""The Plan, its check, its English reading and its compiler."""

from qa_agent.plan.check import check
from qa_agent.plan.checked import Checked
from qa_agent.plan.compile import Query, compile_plan
from qa_agent.plan.model import Mention, Plan, PlanError, Stage, Step
from qa_agent.plan.reading import reading

__all__ = ["Checked", "Mention", "Plan", "PlanError", "Query", "Stage", "Step", "check", "compile_plan", "reading"]
