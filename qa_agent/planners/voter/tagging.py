"""Step 1: tags every span of a question with all its meanings."""

from collections import defaultdict

from qa_agent.catalog import Catalog
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.spelling import WHOLE
from qa_agent.planners.voter.amounts import amount_tags
from qa_agent.planners.voter.function_tags import asker_tags, operator_tags, skip_tags
from qa_agent.planners.voter.meanings import meanings_of
from qa_agent.planners.voter.schema_tags import compound_tags, degree_tags, phrase_tags
from qa_agent.planners.voter.senses import Sense
from qa_agent.planners.voter.tags import Tag
from qa_agent.planners.voter.values import value_tags
from qa_agent.planners.voter.words import Words

SENSES_KEPT = 14


def tag(linked: Linked, graph_index: GraphIndex, earlier: list[Sense]) -> list[Tag]:
    """`earlier` holds what a follow-up could refer to."""
    words, catalog, lexicon = Words(linked.tokens), graph_index.catalog, meanings_of(graph_index)
    context = [Tag(0, 0, sense) for sense in earlier]
    phrases = list(phrase_tags(words, lexicon))
    tags = [*phrases, *degree_tags(words, lexicon), *compound_tags(words, phrases, catalog)]
    tags += value_tags(linked, graph_index, phrases)
    tags += list(amount_tags(linked, graph_index, tags + context))
    named = {label for one in tags + context for label in one.sense.labels if one.sense.cost < 1.5}
    near = sorted(named | {hop.target for label in named for hop in catalog.hops_from(label)})
    tags += [*operator_tags(words, lexicon), *asker_tags(words, near, lexicon)]
    tags = [one for one in tags if one.sense.form != "than" and _is_met(one, tags + context, catalog)]
    return _likeliest([*tags, *skip_tags(words, lexicon)], linked, _evidence(tags + context))


def _is_met(path: Tag, tags: list[Tag], catalog: Catalog) -> bool:
    """Whether other words could stand for both ends of a long path. Its own noun stands for one."""
    if len(path.sense.path) < 2:
        return True
    apart = (one for one in tags if (one.end <= path.start or path.end <= one.start) and one.sense.cost < 1.5)
    said = {label for one in apart if one.sense.kind != "verb" for label in one.sense.labels}
    ends = (path.sense.labels[at] for at in (0, len(path.sense.path)) if at != path.sense.head)
    return all(catalog.labels[end].person or any(catalog.overlap(end, label) for label in said) for end in ends)


def _evidence(tags: list[Tag]) -> dict[str, float]:
    """How surely the question speaks of each label: 1 if some words can mean nothing else."""
    spans: dict[tuple[int, int], set[str]] = defaultdict(set)
    for tag in (one for one in tags if one.sense.cost < 1.5):
        spans[tag[:2]].update(tag.sense.labels)
    return {label: 1 / len(labels) for labels in sorted(spans.values(), key=len, reverse=True) for label in labels}


def _likeliest(tags: list[Tag], linked: Linked, evidence: dict[str, float]) -> list[Tag]:
    """The cheapest few senses of each span. The words of a name that was found whole hardly mean anything alone."""
    wholes = {}
    for mention in (one for one in linked.mentions if one.score >= WHOLE):
        content = [token for token in linked.tokens[slice(*mention.span)] if token.capital or not token.is_function]
        marked = all(token.capital or token.quoted or token.word.isdigit() for token in content)
        wholes[mention.span] = 0 if len(content) < 2 else 0.9 if marked else 0.25
    wholes |= {one.span: 9 for one in linked.mentions if one.pointed}  # "the last one"
    spans: dict[tuple[int, int], dict[Sense, float]] = defaultdict(dict)
    for start, end, sense in tags:
        around = [cost for span, cost in wholes.items() if span[0] <= start and end <= span[1] and span != (start, end)]
        cost = sense.cost + max(around, default=0) * (sense.kind != "skip" or sense.cost > 0)
        costs, key = spans[start, end], sense._replace(cost=0)
        costs[key] = min(costs.get(key, cost), cost)
    kept = []
    for span, costs in spans.items():
        placed = [one for one in costs if one.labels]
        placed.sort(key=lambda one: costs[one] - sum(evidence.get(label, 0) for label in one.labels) / len(one.labels))
        others = [one for one in costs if not one.labels]
        kept += [Tag(*span, one._replace(cost=costs[one])) for one in (*others, *placed[:SENSES_KEPT])]
    return kept
