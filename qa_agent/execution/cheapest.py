"""Searches for a Plan's cheapest paths before its query runs, so that the query walks only their links."""

from collections import defaultdict
from dataclasses import replace

from qa_agent.compiler import compile_links, compile_plan
from qa_agent.graph import Graph
from qa_agent.plan import Checked
from qa_agent.plan.cheapest import CheapestSearch, cheapest_searches
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import Call, Computed, Has, Type
from qa_agent.plan.functions import ELEMENT_ID

MOST_LINKS = 500_000
MOST_STEPS = 5_000_000  # starts times links


def with_cheapest_links(plan: Checked, graph: Graph) -> Checked:
    """Where a search cannot help, as with a negative cost, the query is left to list every path."""
    for index, stage in enumerate(plan.stages):
        for search in cheapest_searches(stage):
            if (links := _links_by_start(plan, index, search, graph)) is not None:
                stage = replace(stage, cheapest_links=stage.cheapest_links | {search.step.id: links})
                plan = replace(plan, stages=(*plan.stages[:index], stage, *plan.stages[index + 1 :]))
    return plan


def _links_by_start(plan: Checked, index: int, search: CheapestSearch, graph: Graph) -> dict[str, set[str]] | None:
    from qa_agent.algorithms.cheapest import Link, cheapest_links

    query = compile_links(plan, search)
    found = graph.read(query.cypher, query.parameters, limit=MOST_LINKS)
    links = [Link(*row) for row in found.rows if row[3] is not None]
    # A path with no cost takes no place in a top, but it does give a row to min().
    has_gaps = len(links) < len(found.rows) and not plan.stages[index].top
    if found.truncated or has_gaps or any(link.cost < 0 for link in links):
        return None
    starts = _candidates(plan, index, search.step.parent, graph)
    if len(starts) * len(links) > MOST_STEPS:
        return None
    ends = _candidates(plan, index, search.step.id, graph)
    leaving = defaultdict(list)
    for link in links:
        leaving[link.start].append(link)
    return {start: cheapest_links(leaving, start, ends, search.with_ties) for start in starts}


def _candidates(plan: Checked, index: int, step: str, graph: Graph) -> list[str]:
    """The ids of all the nodes that one end of a path may be, by the steps and plain conditions on its own side."""
    stage = plan.stages[index]
    node = stage.steps[step].node if step in stage.steps else stage.earlier[step]
    side = _side_of(stage, step)
    steps = stage.subtree(side)
    bound = {*stage.earlier, *steps, *(other.link.name for other in steps.values() if other.link)}
    tests = [test for test in stage.conditions if test.variables() <= bound and not test.contains(Has, Computed)]
    ids = CheckedStage(steps, stage.earlier, {"id": Call(ELEMENT_ID, (node,), Type("text"))}, conditions=tests)
    query = compile_plan(replace(plan, stages=(*plan.stages[:index], ids)), seek=True, sort=False)
    return [row[0] for row in graph.read(query.cypher, query.parameters).rows]


def _side_of(stage: CheckedStage, step: str) -> set[str]:
    """The required steps that are joined to this one by single links alone."""

    def is_joined(other: str) -> bool:
        mine, theirs = stage.lineage(step), stage.lineage(other)
        between = (stage.steps[name] for name in set(mine) ^ set(theirs) if name in stage.steps)
        return mine[-1] == theirs[-1] and all(link.depth == 1 and not link.connects for link in between)

    return {name for name in (*stage.earlier, *(other.id for other in stage.within(CORE))) if is_joined(name)}
