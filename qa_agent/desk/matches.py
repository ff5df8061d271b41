"""Runs parts of a checked Plan, to get at the nodes and links behind its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from qa_agent.catalog import Property
from qa_agent.compiler import compile_plan
from qa_agent.graph import Graph
from qa_agent.plan import Checked
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.terms import Term


def select(
    graph: Graph, plan: Checked, index: int, stage: CheckedStage, tail: str, given: Mapping[str, Any] | None = None
) -> list[list[Any]]:
    """Run the Plan with `stage` in place of the one at `index` and all later ones. `tail` takes up its columns."""
    query = compile_plan(replace(plan, stages=(*plan.stages[:index], stage)))
    body, _, last = query.cypher.rpartition("\n")
    # Sorting would make the server list every match before a limit in the tail could stop it.
    cypher = body if last.startswith("ORDER BY") and not stage.order else query.cypher
    return graph.read(f"CALL () {{\n{cypher}\n}}\n{tail}", query.parameters | dict(given or {})).rows


def bare(terms: Iterable[Term], prefix: str) -> dict[str, Term]:
    """Columns prefix0, prefix1... that hold the nodes, links and paths themselves, and not their names."""
    return {
        f"{prefix}{at}": Term("defined", "text", (term,), about=Property(prefix, "text"))
        for at, term in enumerate(terms)
    }


def showing(stage: CheckedStage, columns: dict[str, Term]) -> CheckedStage:
    """The stage's matches, before any totals or ranking."""
    return replace(stage, columns=columns, having=[], order=[], per=[], top=0, apart=[], added=[], likeness=None)


def unfolded(stage: CheckedStage) -> CheckedStage:
    """The same matches, with each required `has` branch walked in the open, where its nodes can be seen."""
    required = [term for term in stage.conditions if term.op == "has" and stage.branch_of(term) == CORE]
    if not required:
        return stage
    opened = {term.name: replace(stage.places[term.name], branch="") for term in required}
    conditions = [term for term in stage.conditions if term not in required]
    return unfolded(replace(stage, places=stage.places | opened, conditions=conditions))


def is_open(stage: CheckedStage, step: str) -> bool:
    """Whether the step is outside every `has` test."""
    return all(not branch or stage.places[branch].branch != "has" for branch in stage.branches(step))


def narrowed(stage: CheckedStage, steps: Iterable[str]) -> CheckedStage:
    """The stage cut down to these open steps, with the conditions that need no others."""
    bound, places = {*stage.earlier, *steps}, {}
    for step in (step for step in stage.places if step in bound):
        place = stage.places[step]
        places[step] = place if place.parent in bound else replace(place, parent="", hop=None, link=None)
    bound |= {place.link.name for place in places.values() if place.link}
    tests = [*stage.conditions, *stage.differ]
    kept = [term for term in tests if is_open(stage, stage.branch_of(term)) and stage.needs(term) <= bound]
    roots = {part.name for term in kept for part in term.walk() if part.op == "has"}
    inside = {step: place for step, place in stage.places.items() if roots & set(stage.lineage(step))}
    kept += [term for term in tests if stage.branch_of(term) in inside]
    return replace(
        stage,
        places=places | inside,
        conditions=[term for term in stage.conditions if term in kept],
        differ=[term for term in stage.differ if term in kept],
    )
