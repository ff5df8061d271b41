"""Tags a question, searches for trees, finishes each as a Plan, and gives the cheapest."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from qa_agent.catalog import Catalog
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.plan import Checked, Plan, PlanError, check
from qa_agent.planners.proposal import Past
from qa_agent.planners.voter.asking import shape
from qa_agent.planners.voter.drafting import Drafter
from qa_agent.planners.voter.fitness import Fitness
from qa_agent.planners.voter.followups import grafted
from qa_agent.planners.voter.function_tags import UNKNOWN
from qa_agent.planners.voter.parses import Parse
from qa_agent.planners.voter.referring import (
    earlier_senses,
    has_loose_pronoun,
    openings,
    opens_as_follow_up,
    pronoun_tags,
)
from qa_agent.planners.voter.search import search
from qa_agent.planners.voter.sketch import Misfit, Sketch
from qa_agent.planners.voter.tagging import tag
from qa_agent.planners.voter.trees import Grower
from qa_agent.planners.voter.words import Words

SPREAD = 3.2  # A parse that costs this much more than the best is not finished.
UNPROMPTED = 1.6  # reading a question as a follow-up when nothing in it points back


def best_plan(linked: Linked, graph_index: GraphIndex, past: Past) -> Plan | None:
    grower, last = _grower(graph_index.catalog), None
    with suppress(PlanError):
        last = check(past.plan, graph_index.catalog) if past.plan else None
    senses = earlier_senses(last) if last else []
    tags = tag(linked, graph_index, senses)
    parses = search(linked.tokens, tags, grower)
    if last:
        tags += pronoun_tags(linked, senses, last)
        parses += search(linked.tokens, tags, grower, openings(senses))
        for at in {one.start for one in tags if one.sense.kind == "earlier"}:
            # This time the pronoun may not be passed over.
            forced = [one for one in tags if one.start != at or one.sense.kind == "earlier"]
            parses += search(linked.tokens, forced, grower)
    parses = [one for one in parses if sum(tag.sense.kind == "earlier" for tag in one.placed) <= 1]
    drafts = _drafts(parses, linked, graph_index, last, bool(past.questions))
    for _, plan in sorted(drafts, key=lambda draft: draft[0]):
        with suppress(PlanError):
            check(plan, graph_index.catalog)
            return plan
    return None


@lru_cache(maxsize=4)
def _grower(catalog: Catalog) -> Grower:
    return Grower(catalog)


def _drafts(
    parses: list[Parse], linked: Linked, graph_index: GraphIndex, last: Checked | None, chatting: bool
) -> Iterator[tuple[float, Plan]]:
    """Each parse that can be finished as a Plan, with its cost."""
    grower, words, best = _grower(graph_index.catalog), Words(linked.tokens), 99.0
    for parse in sorted((parse for parse in parses if parse.nodes), key=lambda parse: parse.rank):
        if parse.rank > best + SPREAD:
            break
        sketch = Sketch(parse, words, graph_index)
        try:
            shape(sketch)
            asked = sketch.nodes_in(sketch.output())
            plan = grafted(sketch, last) if last and sketch.earlier else Drafter(sketch).plan()
        except Misfit:
            continue
        cost = parse.cost + sketch.cost + Fitness(parse, linked.tokens, grower, asked).cost()
        loose = has_loose_pronoun(parse, linked.tokens, chatting)
        points_back = loose or (chatting and opens_as_follow_up(linked.tokens))
        dangles = points_back and not sketch.earlier
        if sketch.earlier:
            cost += 1.2 * (loose and not sketch.earlier.end) + UNPROMPTED * (not points_back)
        cost += UNKNOWN * dangles
        best = min(best, cost)
        yield cost, plan
