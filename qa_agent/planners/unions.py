"""One type may reach several labels: functions, methods and modules all call. A question that names none means all."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from qa_agent.catalog import Catalog
from qa_agent.catalog.hops import read_path
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.english import asking_words
from qa_agent.plan import Plan, PlanError, Stage, Step, check
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.expressions import IsMention, PropertyValue
from qa_agent.planners.proposal import Candidate, Proposal
from qa_agent.text import name_words, stem


def with_unions(proposal: Proposal, linked: Linked, graph_index: GraphIndex) -> Proposal:
    """The local parser walks to one label at a time. This widens each step that the question leaves open."""
    candidates = (_widened(candidate, linked, graph_index) for candidate in proposal.candidates)
    return replace(proposal, candidates=tuple(candidates))


def _widened(candidate: Candidate, linked: Linked, graph_index: GraphIndex) -> Candidate:
    catalog, plan = graph_index.catalog, candidate.plan
    stage, *later = plan.stages
    if later or linked.refers_back:
        return candidate
    checked = check(plan, catalog).stages[0]
    described = {part.thing.name for part in checked.expressions() if isinstance(part, IsMention | PropertyValue)}
    shown = {name for column in checked.columns.values() for name in column.variables()}
    open_steps = [step for step in checked.steps.values() if step.id not in described]
    open_steps.sort(key=lambda step: step.id not in shown)
    # Each word names one step. In "which functions are never called?" that is the one shown, and not the caller.
    for labels in _labels_named(linked, plan, graph_index):
        named = [
            step for step in open_steps if any(catalog.overlap(*pair) for pair in product(labels, step.node.labels))
        ]
        open_steps = [step for step in open_steps if step not in named[:1]]
    for step in open_steps:
        if fitting := _labels_that_fit(step.id, checked, catalog):
            stage = _with_labels(stage, step.id, "|".join(fitting))
    widened = replace(plan, stages=(stage,))
    if widened == plan:
        return candidate
    try:
        check(widened, catalog)
    except PlanError:
        return replace(candidate, sure=False)
    if _has_other_words(linked, plan, checked, graph_index):
        return candidate  # Such a word may be what names the label, as "films" does.
    return replace(candidate, plan=widened)


def _labels_that_fit(step: str, stage: CheckedStage, catalog: Catalog) -> list[str]:
    """The labels that the step's one edge could reach from its other end, if any lie outside the step's own label."""
    inward = [other.hop.back() for other in stage.steps.values() if other.parent == step and other.hop]
    if own := stage.steps[step].hop:
        inward.append(own)
    if len(inward) != 1 or inward[0].way == "*":
        return []
    hop = inward[0]
    reached = []
    for edge in (edge for edge in catalog.edges if edge.type in hop.types):
        if hop.way != "<" and edge.joins(hop.source, ">", edge.end):
            reached.append(edge.end)
        if hop.way != ">" and edge.joins(hop.source, "<", edge.start):
            reached.append(edge.start)
    own_labels = stage.steps[step].node.labels
    others = {label for label in reached if not any(catalog.overlap(label, own) for own in own_labels)}
    return sorted({*own_labels, *others}) if others else []


def _with_labels(stage: Stage, step_id: str, union: str) -> Stage:
    def changed(step: Step) -> Step:
        if step.id != step_id:
            return step
        return replace(step, via=str(read_path(step.via)[0]._replace(target=union)) if step.origin else union)

    return replace(stage, steps=tuple(map(changed, stage.steps)))


def _free_words(linked: Linked, plan: Plan) -> list[int]:
    """The places of the content words that are no part of a name which the Plan uses."""
    in_names = {at for mention in plan.mentions.values() for at in range(*mention.span)}
    return [at for at, token in enumerate(linked.tokens) if not token.is_function and at not in in_names]


def _labels_named(linked: Linked, plan: Plan, graph_index: GraphIndex) -> Iterator[set[str]]:
    """The labels that each word may mean. A word that only introduces a name, as in "function main", is passed over."""
    beside_names = {at for mention in plan.mentions.values() for at in (mention.span[0] - 1, mention.span[1])}
    for at in _free_words(linked, plan):
        token = linked.tokens[at]
        if token.is_plural or at not in beside_names or (at and linked.tokens[at - 1].word in ("which", "what")):
            yield {sense.label for sense in graph_index.lexicon.touched([token.root]) if sense.kind == "label"}


def _has_other_words(linked: Linked, plan: Plan, stage: CheckedStage, graph_index: GraphIndex) -> bool:
    """Whether some word is neither of the schema, nor made from one of the Plan's types, as "callers" is."""
    types = [name for step in stage.steps.values() if step.hop for name in step.hop.types]
    stems = tuple(stem(word) for name in types for word in name_words(name) if len(word) > 3)
    tokens = (linked.tokens[at] for at in _free_words(linked, plan))
    return not all(
        graph_index.lexicon.knows(token.root) or token.root in asking_words() or token.word.startswith(stems)
        for token in tokens
    )
