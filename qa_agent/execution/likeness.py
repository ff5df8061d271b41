"""Works out a Plan's `likeness` before its query runs, which takes the scores as a parameter."""

from dataclasses import replace

from qa_agent.compiler import compile_plan
from qa_agent.errors import Refused
from qa_agent.execution.topics import TopicSearch
from qa_agent.graph import Rows
from qa_agent.index import GraphIndex
from qa_agent.plan import Checked
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.expressions import Call, Node, Type
from qa_agent.plan.functions import ELEMENT_ID, LIKENESS

MOST_COMPARED = 20  # nodes that others are likened to
MOST_ALIKE = 5000  # for each of them. The rest have no likeness.


def with_likenesses(plan: Checked, search: TopicSearch, graph_index: GraphIndex) -> Checked:
    scores: dict[str, dict[str, float]] = {}
    for stage in plan.stages:
        for call in (call for call in stage.find(Call) if call.function is LIKENESS):
            named, other = call.find(Node)
            searcher = search.searcher_for(graph_index)
            for element_id in _ids(named, stage, plan, search):
                scores.setdefault(element_id, {}).update(searcher.alike(element_id, other.labels, MOST_ALIKE))
    return replace(plan, likenesses=scores)


def with_shown_likenesses(plan: Checked, rows: Rows, sources: tuple[tuple[str, str], ...]) -> Checked:
    """For a list of the most alike, the Plan with only their scores, so that the query shown is short."""
    stage = plan.stages[-1]
    if not (plan.likenesses and stage.likeness and len(plan.stages) == 1 and stage.top) or rows.truncated:
        return plan
    name = stage.column_of(stage.likeness)
    if stage.order[:1] != [(name, True)] or any(map(stage.is_measure, stage.columns)) or (name, "") not in sources:
        return plan
    shown = {row[sources.index((name, ""))] for row in rows.rows}
    kept = {
        named: {other: score for other, score in scores.items() if score in shown}
        for named, scores in plan.likenesses.items()
    }
    return replace(plan, likenesses=kept)


def _ids(named: Node, stage: CheckedStage, plan: Checked, search: TopicSearch) -> list[str]:
    column = Call(ELEMENT_ID, (named,), Type("text"))
    alone = CheckedStage(stage.subtree({named.name}), {}, {"id": column}, conditions=stage.own_tests(named.name))
    query = compile_plan(replace(plan, stages=(alone,)), seek=True, sort=False)
    found = search.graph.read(query.cypher, query.parameters, limit=MOST_COMPARED)
    if found.truncated:
        raise Refused(f"Likeness can be worked out to at most {MOST_COMPARED} things at once. Name one.")
    return [row[0] for row in found.rows]
