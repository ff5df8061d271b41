"""Runs parts of a checked Plan, to get at the nodes and links behind its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from qa_agent.compiler import compile_plan
from qa_agent.graph import Graph
from qa_agent.plan import Checked
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import Call, Expression, Has, Overall, OverEarlierRows, Type
from qa_agent.plan.function_kinds import ScalarFunction

_ITSELF = ScalarFunction("itself", {}, "{0}", "{0}")


def select(
    graph: Graph, plan: Checked, index: int, stage: CheckedStage, tail: str, given: Mapping[str, Any] | None = None
) -> list[list[Any]]:
    """Run the Plan with `stage` in place of the one at `index` and all later ones. `tail` takes up its columns."""
    query = compile_plan(replace(plan, stages=(*plan.stages[:index], stage)), sort=False)
    return graph.read(f"CALL () {{\n{query.cypher}\n}}\n{tail}", query.parameters | dict(given or {})).rows


def raw_columns(values: Iterable[Expression], prefix: str) -> dict[str, Expression]:
    """Columns prefix0, prefix1... that hold the nodes, links and paths themselves, and not their names."""
    return {
        f"{prefix}{at}": Call(_ITSELF, (value,), Type("other")) if value.kind in ("node", "edge", "path") else value
        for at, value in enumerate(values)
    }


def unfolded(stage: CheckedStage) -> CheckedStage:
    """The same matches, with each required `has` branch walked in the open, where its nodes can be seen."""
    required = [test for test in stage.conditions if isinstance(test, Has) and stage.branch_of(test) == CORE]
    if not required:
        return stage
    opened = {test.step: replace(stage.steps[test.step], branch=None) for test in required}
    conditions = [test for test in stage.conditions if test not in required]
    return unfolded(replace(stage, steps=stage.steps | opened, conditions=conditions))


def narrowed(stage: CheckedStage, steps: Iterable[str]) -> CheckedStage:
    """The stage's matches cut down to these steps, which lie outside every `has`, and the conditions on them alone."""
    reached = {*stage.earlier, *steps}
    kept_steps = stage.subtree(reached)
    bound = reached | {step.link.name for step in kept_steps.values() if step.link}
    bound |= {overall.name for overall in (*stage.find(Overall), *stage.find(OverEarlierRows))}
    tests = stage.match_conditions()
    kept = [test for test in tests if not stage.is_inside_has(stage.branch_of(test)) and stage.needs(test) <= bound]
    roots = {has.step for test in kept for has in test.find(Has)}
    inside = {name: step for name, step in stage.steps.items() if roots & set(stage.lineage(name))}
    kept += [test for test in tests if stage.branch_of(test) in inside]
    return CheckedStage(
        kept_steps | inside,
        stage.earlier,
        conditions=[test for test in stage.conditions if test in kept],
        differ=[test for test in stage.differ if test in kept],
        implied=[test for test in stage.implied if test in kept],
        subqueries=stage.subqueries,
    )
