"""Tags a question, searches for trees, finishes each as a Plan, and scores them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from qa_agent.catalog import Catalog
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.plan import Checked, Plan, PlanError, check
from qa_agent.planners.alternatives import with_alternatives
from qa_agent.planners.proposal import Candidate, Past, Proposal, Source
from qa_agent.planners.rules.asking import shape
from qa_agent.planners.rules.connections import connection_readings
from qa_agent.planners.rules.declining import NEXT_STEP, hidden_name, unknown_name, unplaced_words
from qa_agent.planners.rules.drafting import Drafter
from qa_agent.planners.rules.fitness import Fitness
from qa_agent.planners.rules.followups import grafted
from qa_agent.planners.rules.function_tags import UNKNOWN
from qa_agent.planners.rules.parses import Parse
from qa_agent.planners.rules.referring import (
    earlier_senses,
    has_loose_pronoun,
    openings,
    opens_as_follow_up,
    pronoun_tags,
)
from qa_agent.planners.rules.search import search
from qa_agent.planners.rules.sketch import Misfit, Sketch
from qa_agent.planners.rules.tagging import tag
from qa_agent.planners.rules.tags import Values
from qa_agent.planners.rules.trees import Grower
from qa_agent.planners.rules.words import Words

MOST_WORDS = 60
READINGS = 10
SPREAD = 3.2  # a reading that costs this much more than the best is not worth offering
MOST_UNKNOWN = 2
UNPROMPTED = 1.6  # reading a question as a follow-up when nothing in it points back


def propose(linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
    if len(linked.tokens) > MOST_WORDS:
        return Proposal(
            Source.LOCAL, reason=f"Without a model, a question may have {MOST_WORDS} words. Ask it in parts."
        )
    grower, last = _grower(graph_index.catalog), None
    with suppress(PlanError):
        last = check(past.plan, graph_index.catalog) if past.plan else None
    senses = earlier_senses(last) if last else []
    tags = tag(linked, graph_index, senses)
    parses = search(linked.tokens, tags, grower)
    if last:
        tags += pronoun_tags(linked, senses, last, past.rows)
        parses += search(linked.tokens, tags, grower, openings(senses))
        for at in {one.start for one in tags if one.sense.kind == "earlier"}:
            # This time the pronoun may not be passed over.
            forced = [one for one in tags if one.start != at or one.sense.kind == "earlier"]
            parses += search(linked.tokens, forced, grower)
    parses = [one for one in parses if sum(tag.sense.kind == "earlier" for tag in one.placed) <= 1]
    drafts = sorted(_drafts(parses, linked, graph_index, last, bool(past.questions)), key=lambda draft: draft[0].cost)
    candidates = [
        one
        for reading in connection_readings(linked, tags, last)
        for one in with_alternatives(reading, linked, graph_index.catalog)
    ]
    seen: set[str] = set()
    unplaced = _unknown(min(parses, key=lambda one: one.cost)) if parses else []
    for reading, parse in drafts:
        if len(seen) == READINGS or (candidates and reading.cost > candidates[0].cost + SPREAD):
            break
        with suppress(PlanError):
            if (key := _identity(reading.plan)) not in seen:
                check(reading.plan, graph_index.catalog)
                unplaced = unplaced if seen else _unknown(parse)
                seen.add(key)
                candidates += with_alternatives(reading, linked, graph_index.catalog)
    return _proposal(candidates, [] if any(one.sure for one in candidates[:1]) else unplaced, linked, graph_index)


def _proposal(candidates: list[Candidate], unplaced: list[int], linked: Linked, graph_index: GraphIndex) -> Proposal:
    if not any(one.sure for one in candidates[:1]) and (hidden := hidden_name(linked, graph_index)):
        return Proposal(Source.LOCAL, reason=hidden)
    if name := unknown_name(linked, graph_index, unplaced):
        return Proposal(Source.LOCAL, reason=name)
    if not candidates or len(unplaced) > MOST_UNKNOWN:
        dangling = linked.refers_back and not unplaced and not candidates
        doubt = (
            "That seems to follow an earlier answer, and I cannot tell what it points to."
            if dangling
            else unplaced_words(linked, unplaced)
        )
        return Proposal(Source.LOCAL, reason=f"{doubt} {NEXT_STEP}")
    return Proposal(Source.LOCAL, tuple(candidates), unplaced_words(linked, unplaced) * bool(unplaced))


@lru_cache(maxsize=4)
def _grower(catalog: Catalog) -> Grower:
    return Grower(catalog)


def _unknown(parse: Parse) -> list[int]:
    return [one.start for one in parse.placed if one.sense.kind == "skip" and one.sense.name == "unknown"]


def _identity(plan: Plan) -> str:
    return repr((plan.stages, [(one.owner, one.tests) for one in plan.mentions.values()]))


def _drafts(
    parses: list[Parse], linked: Linked, graph_index: GraphIndex, last: Checked | None, chatting: bool
) -> Iterator[tuple[Candidate, Parse]]:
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
        unnamed = [node.hop for at, node in enumerate(parse.nodes) if node.hop and at not in parse.named]
        guessed = any(len(grower.rivals(hop)) > 1 for hop in unnamed)
        guessed = guessed or any(
            one.sense.kind in ("value", "member") and _is_guess(one.sense.about, linked) for one in parse.placed
        )
        yield Candidate(plan, cost, guessed, sketch.sure and not _unknown(parse) and not dangles), parse


def _is_guess(values: Values, linked: Linked) -> bool:
    """Whether the words are only part of a name, or fit as well somewhere else."""
    mention = values.mentions[0]
    return values.guessed or any(
        one.span == mention.span and one != mention and one.score >= mention.score - 0.02 for one in linked.mentions
    )
