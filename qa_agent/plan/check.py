"""Checks a Plan against the catalog."""

import re
from dataclasses import replace

from qa_agent.catalog import Catalog
from qa_agent.plan.checked import CORE, Checked, CheckedStage
from qa_agent.plan.defaults import DEFAULTS
from qa_agent.plan.model import Plan, PlanError, Stage
from qa_agent.plan.operations import condition
from qa_agent.plan.reader import Reader
from qa_agent.plan.steps import place_step
from qa_agent.plan.terms import Term, conjuncts
from qa_agent.text import name_words

MAX_STAGES = 3
MAX_STEPS = 24
MAX_EXPRESSIONS = 60
_NAMED = re.compile(r"\s*([^\W\d]\w*)\s*=(?!=)(.*)", re.DOTALL)


def check(plan: Plan, catalog: Catalog) -> Checked:
    if not 1 <= len(plan.stages) <= MAX_STAGES:
        raise PlanError(f"A Plan has one to {MAX_STAGES} stages.")
    stages: list[CheckedStage] = []
    earlier: dict[str, Term] = {}
    for stage in plan.stages:
        checked = _stage(stage, Reader(catalog, dict(earlier), plan.mentions))
        for default in DEFAULTS:
            default(checked, stage is plan.stages[-1])
        _check_branches(checked)
        stages.append(checked)
        earlier = {name: _handed_on(name, term) for name, term in checked.columns.items()}
    return Checked(plan, tuple(stages), catalog)


def split_column(text: str) -> tuple[str, str]:
    """A column's name, if it has one, and its expression."""
    found = _NAMED.fullmatch(text)
    return (found[1], found[2].strip()) if found else ("", text.strip())


def _handed_on(name: str, term: Term) -> Term:
    if term.op == "node":
        return replace(term, name=name)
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
    if not name:
        name = stem = _name_for(term)
        while name in stage.columns or reader.names.get(name, term) != term:
            name = f"{stem}_{len(name) - len(stem) + 2}" if name == stem else f"{name}0"
    if name in stage.columns or (name in stage.places and stage.places[name].node != term):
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
    return "answer" if term.kind == "boolean" else term.op if term.op.isalpha() and term.op != "if" else "value"


def _check_branches(stage: CheckedStage) -> None:
    for term in (*stage.conditions, *stage.differ):
        branch = stage.branch_of(term)
        if any(part.op == "has" and part.name in stage.branches(branch) for part in term.walk()):
            raise PlanError("Write a `has` test and the conditions on its steps as separate conditions.")
    for term in (*stage.columns.values(), *stage.having):
        for variable in term.variables():
            if any(one and stage.places[one].branch == "has" for one in stage.branches(stage.step_of(variable))):
                raise PlanError(f"{variable} is inside a `has` test, so it cannot be shown or counted.")
    starts = [place.id for place in stage.within(CORE) if not place.parent]
    tested = {stage.lineage(stage.step_of(one))[-1] for term in stage.tests(CORE) for one in stage.needs(term)}
    if len(set(starts) - tested) > 1:
        raise PlanError("A second start must be named by a condition. Otherwise reach it by an edge.")
    for place in stage.places.values():
        if place.connects and not all(_is_tested(stage, end) for end in (place.id, place.parent)):
            raise PlanError(f"Step {place.id}: both ends of a connection must be named by conditions.")
        if place.connects and stage.branches(place.id) != [CORE]:
            raise PlanError(f"Step {place.id}: a connection cannot be optional or inside `has`. Show hops({place.id}).")


def _is_tested(stage: CheckedStage, step: str) -> bool:
    return step in stage.earlier or any(term.variables() == {step} for term in stage.conditions)
