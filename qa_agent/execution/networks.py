"""Works out a Plan's network measures, such as betweenness, before its query runs. On request it stores them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qa_agent.compiler import compile_plan
from qa_agent.errors import Refused
from qa_agent.graph import Graph
from qa_agent.plan import Checked
from qa_agent.plan.expressions import Call, NetworkMeasure, Type
from qa_agent.plan.functions import ELEMENT_ID

if TYPE_CHECKING:
    from qa_agent.algorithms.writes import Written


def with_network_values(plan: Checked, graph: Graph) -> Checked:
    """The Plan with each measure's value for each node, which the compiled query then takes as a parameter."""
    for index, stage in enumerate(plan.stages):
        if measures := stage.find(NetworkMeasure):
            values = {measure: _values(plan, index, measure, graph) for measure in measures}
            stages = (*plan.stages[:index], replace(stage, network_values=values), *plan.stages[index + 1 :])
            plan = replace(plan, stages=stages)
    return plan


def _values(plan: Checked, index: int, measure: NetworkMeasure, graph: Graph) -> Mapping[str, float]:
    from qa_agent.algorithms import networks

    stage = plan.stages[index]
    ends = {"node": measure.node, "other": measure.other}
    pairs = stage.ungrouped({name: Call(ELEMENT_ID, (end,), Type("text")) for name, end in ends.items()})
    pairs.late_conditions = [test for test in pairs.late_conditions if not test.contains(NetworkMeasure)]
    query = compile_plan(replace(plan, stages=(*plan.stages[:index], pairs)), seek=True, sort=False)
    rows = graph.read(query.cypher, query.parameters, limit=networks.MOST_LINKS + 1).rows
    # An optional step that matched nothing leaves its node alone in the network.
    return networks.measure(measure.function.name, [(row[0], row[-1] or row[0]) for row in rows if row[0]])


def store_network_values(
    plan: Checked, graph: Graph, home: Path, origin: str, confirm: Callable[[Sequence[str], int], None] | None = None
) -> list["Written"]:
    """Store each measure as `qa_NAME` on every node of its network. `confirm` raises to stop a write."""
    import numpy as np

    from qa_agent.algorithms.arrays import read_arrays
    from qa_agent.algorithms.writes import Writer

    measures = [measure.function.name for stage in plan.stages for measure in stage.find(NetworkMeasure)]
    if not measures or len(set(measures)) < len(measures):
        raise Refused("There is nothing to store: the answer must use each measure, such as betweenness, just once.")
    # The nodes are read first, so that one which changes during the work is found out when it is written.
    arrays, writer, written = read_arrays(graph, home), Writer(graph, home), []
    for stage in with_network_values(plan, graph).stages:
        for measure, values in stage.network_values.items():
            name, nodes = f"qa_{measure.function.name}", arrays.positions(values)
            if confirm:
                confirm([name], len(values))
            writer.check(arrays, [name])
            column = np.array(list(values.values()))
            written.append(writer.replace(arrays, nodes[nodes >= 0], {name: column[nodes >= 0]}, origin))
    return written
