"""Checks a Plan against the catalog."""

import re

from qa_agent.catalog import Catalog
from qa_agent.plan.checked import Checked, CheckedStage
from qa_agent.plan.defaults import DEFAULTS
from qa_agent.plan.model import Plan, PlanError, Stage
from qa_agent.plan.operations import condition, ordered
from qa_agent.plan.parser import Reader
from qa_agent.plan.rules import RULES
from qa_agent.plan.steps import place_step
from qa_agent.plan.terms import Term, conjuncts
from qa_agent.text import name_words, unused

MAX_STAGES = 3
MAX_STEPS = 24
MAX_EXPRESSIONS = 60
_NAMED = re.compile(r"\s*([^\W\d]\w*)\s*=(?!=)(.*)", re.DOTALL)


def check(plan: Plan, catalog: Catalog) -> Checked:
    if not 1 <= len(plan.stages) <= MAX_STAGES:
        raise PlanError(f"A Plan has one to {MAX_STAGES} stages.")
    for name, mention in plan.mentions.items():
        if not mention.tests or not all(values for _, values in mention.tests):
            raise PlanError(f"The mention {name} needs at least one property and one value.")
    stages: list[CheckedStage] = []
    for number, stage in enumerate(plan.stages, 1):
        earlier = _handed_on(stages[-1], stage) if stages else {}
        checked = _stage(stage, Reader(catalog, earlier, plan.mentions))
        for default in DEFAULTS:
            default(checked, number == len(plan.stages))
        for rule in RULES:
            rule(checked)
        stages.append(checked)
    return Checked(plan, tuple(stages), catalog)


def split_column(text: str) -> tuple[str, str]:
    """A column's name, if it has one, and its expression."""
    found = _NAMED.fullmatch(text)
    return (found[1], found[2].strip()) if found else ("", text.strip())


def _handed_on(stage: CheckedStage, following: Stage) -> dict[str, Term]:
    """A stage's columns as the next one sees them. A column that the Plan did not ask for yields its name to a step."""
    yielded = set(stage.added) & {step.id for step in following.steps}
    return {name: _as_earlier(name, term) for name, term in stage.columns.items() if name not in yielded}


def _as_earlier(name: str, term: Term) -> Term:
    if term.kind == "node" and not term.is_list:
        return Term("node", "node", name=name, owner=term.owner)
    return Term("earlier", term.kind, name=name, about=term, owner=term.owner, is_list=term.is_list)


def _stage(stage: Stage, reader: Reader) -> CheckedStage:
    if len(stage.steps) > MAX_STEPS or len(stage.where + stage.show + stage.order + stage.per) > MAX_EXPRESSIONS:
        raise PlanError(f"A stage has at most {MAX_STEPS} steps and {MAX_EXPRESSIONS} conditions and columns.")
    if not stage.show or not 0 <= stage.top < 2**31 or not (stage.steps or reader.names):
        raise PlanError("A stage needs a step to start from, something to show, and a top of 0 or more.")
    checked = CheckedStage({}, dict(reader.names), top=stage.top)
    for step in stage.steps:
        checked.places[step.id] = place_step(step, reader)
    for text in stage.show:
        _column(checked, reader, text)
    for text in stage.where:
        for term in conjuncts(condition(reader.read(text))):
            (checked.having if term.aggregates() else checked.conditions).append(term)
    for text in stage.order:
        descends = text.strip().startswith("-")
        checked.order.append((_column(checked, reader, text.strip().removeprefix("-"), reuse=True), descends))
        ordered(checked.columns[checked.order[-1][0]])
    checked.per = [_column(checked, reader, text, reuse=True) for text in stage.per]
    for term in checked.terms():
        if term.op == "has":
            if term.name not in checked.places:
                raise PlanError(f"has({term.name}) needs a step of this stage.")
            checked.places[term.name].branch = "has"
    return checked


def _column(stage: CheckedStage, reader: Reader, text: str, reuse: bool = False) -> str:
    """Add a column and return its name. What is only ordered by is shown too, so that the order can be seen."""
    name, expression = split_column(text)
    term = reader.read(expression)
    if term.kind in ("edge", "path", "null"):
        raise PlanError(f"{expression} cannot be a column. Show a step or a property.")
    for known, other in stage.columns.items():
        if other == term and (reuse or not name):
            return known
    others = {known for known, other in reader.names.items() if other != term}
    name = name or unused(_name_for(term), {*stage.columns, *others}, "_")
    if name in stage.columns or (name in others and stage.step_of(name) in stage.places):
        raise PlanError(f"The name {name} is used twice.")
    stage.columns[name] = reader.names[name] = term
    return name


def _name_for(term: Term) -> str:
    if term.op in ("node", "earlier"):
        return term.name
    if term.op in ("property", "defined"):
        return str(term.about.name)
    if term.op in ("sum", "avg", "min", "max", "median") and term.args[0].op in ("property", "defined"):
        return "_".join([term.op, *name_words(term.args[0].about.name)])
    if term.kind == "boolean":
        return "answer"
    return term.op if term.op.isalpha() and term.op != "if" else "value"
