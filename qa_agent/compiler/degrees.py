"""Finds the count that is just a node's degree, which needs no row for each relationship."""

from typing import NamedTuple

from qa_agent.catalog import Catalog
from qa_agent.catalog.stored import is_selective
from qa_agent.compiler.aggregation import Aggregation
from qa_agent.compiler.operators import Degree
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, Branch, CheckedStep
from qa_agent.plan.expressions import Aggregate, Relationship


class CountedLinks(NamedTuple):
    """`step` holds the edge whose links are counted, and `far` is the id of its end that nothing else needs."""

    count_of_links: Aggregate
    step: CheckedStep
    far: str
    degree: Degree


def counted_links(aggregation: Aggregation, catalog: Catalog) -> CountedLinks | None:
    """The group must be one node, and its only aggregate a count of its links to a step that is otherwise unused."""
    stage = aggregation.stage
    match aggregation.things, aggregation.keys, aggregation.waiting:
        case [near], [_], [Aggregate(functions.COUNT, Relationship(link), when=None) as count]:
            step = stage.steps[stage.step_of(link)]
        case _:
            return None
    assert step.hop is not None
    if near not in (step.id, step.parent) or step.hop.way == "~" or is_selective(step.hop, catalog):
        return None
    far, hop = (step.id, step.hop) if near == step.parent else (step.parent, step.hop.back())
    neighbours = [other for other in stage.steps.values() if other.parent and far in (other.id, other.parent)]
    is_tested = any({far, link} & stage.needs(test) for test in stage.match_conditions())
    if far not in stage.steps or neighbours != [step] or is_tested or stage.branch_at(near) != CORE:
        return None
    if stage.steps[far].branch is Branch.HAS:
        return None
    return CountedLinks(count, step, far, Degree(aggregation.keys[0], hop, stage.steps[far].node.labels))
