"""Tags a question, searches for trees, finishes each as a Plan, and scores them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from qa_agent.bank import Knowledge
from qa_agent.catalog import Catalog
from qa_agent.linking import Linked
from qa_agent.plan import Checked, Plan, PlanError, check
from qa_agent.planners.local.asking import shape
from qa_agent.planners.local.connections import connection_readings
from qa_agent.planners.local.declining import NEXT_STEP, unknown_name, unplaced_words
from qa_agent.planners.local.drafting import Drafter
from qa_agent.planners.local.fitness import structure_cost
from qa_agent.planners.local.followups import earlier_senses, grafted, openings, pronoun_tags
from qa_agent.planners.local.grammar import word_set
from qa_agent.planners.local.search import Parse, search
from qa_agent.planners.local.sketch import Misfit, Sketch
from qa_agent.planners.local.tagging import UNKNOWN, tag
from qa_agent.planners.local.tags import Values
from qa_agent.planners.local.trees import Grower
from qa_agent.planners.proposal import Past, Proposal, Reading
from qa_agent.planners.rivals import with_rivals

MOST_WORDS = 60
READINGS = 10
SPREAD = 4.0  # a reading that costs this much more than the best is not worth offering
MOST_UNKNOWN = 2
UNPROMPTED = 1.6  # reading a question as a follow-up when nothing in it points back


def propose(linked: Linked, knowledge: Knowledge, past: Past) -> Proposal:
    if len(linked.tokens) > MOST_WORDS:
        return Proposal("local", doubt=f"Without a model, a question may have {MOST_WORDS} words. Ask it in parts.")
    tags, grower, last = tag(linked, knowledge), _grower(knowledge.catalog), None
    parses = search(linked.tokens, tags, grower)
    with suppress(PlanError):
        last = check(past.plan, knowledge.catalog) if past.plan else None
    if last:
        senses = earlier_senses(last)
        tags += pronoun_tags(linked, senses, last, past.rows)
        spoken = any(one.sense.kind == "earlier" for one in tags)
        parses += [
            one for one in search(linked.tokens, tags, grower, [Parse()] * spoken + openings(senses)) if _follows(one)
        ]
    drafts = sorted(_drafts(parses, linked, knowledge, last), key=lambda draft: draft[0].cost)
    readings = [
        one
        for reading in connection_readings(linked, tags, last)
        for one in with_rivals(reading, linked, knowledge.catalog)
    ]
    seen: set[str] = set()
    unplaced = _unknown(min(parses, key=lambda one: one.cost)) if parses else []
    for reading, parse in drafts:
        if len(seen) == READINGS or (readings and reading.cost > readings[0].cost + SPREAD):
            break
        with suppress(PlanError):
            if (key := _identity(reading.plan)) not in seen:
                check(reading.plan, knowledge.catalog)
                unplaced = unplaced if seen else _unknown(parse)
                seen.add(key)
                readings += with_rivals(reading, linked, knowledge.catalog)
    return _proposal(readings, [] if any(one.sure for one in readings[:1]) else unplaced, linked, knowledge)


def _proposal(readings: list[Reading], unplaced: list[int], linked: Linked, knowledge: Knowledge) -> Proposal:
    if name := unknown_name(linked, knowledge, unplaced):
        return Proposal("local", doubt=name)
    if not readings or len(unplaced) > MOST_UNKNOWN:
        dangling = linked.refers_back and not unplaced and not readings
        doubt = (
            "That seems to follow an earlier answer, and I cannot tell what it points to."
            if dangling
            else unplaced_words(linked, unplaced)
        )
        return Proposal("local", doubt=f"{doubt} {NEXT_STEP}")
    return Proposal("local", tuple(readings), unplaced_words(linked, unplaced) * bool(unplaced))


@lru_cache(maxsize=4)
def _grower(catalog: Catalog) -> Grower:
    return Grower(catalog)


def _follows(parse: Parse) -> bool:
    return any(one.sense.kind == "earlier" for one in parse.placed)


def _unknown(parse: Parse) -> list[int]:
    return [one.start for one in parse.placed if one.sense.kind == "skip" and one.sense.name == "unknown"]


def _identity(plan: Plan) -> str:
    return repr((plan.stages, [(one.owner, one.tests) for one in plan.mentions.values()]))


def _drafts(
    parses: list[Parse], linked: Linked, knowledge: Knowledge, last: Checked | None
) -> Iterator[tuple[Reading, Parse]]:
    grower = _grower(knowledge.catalog)
    for parse in (parse for parse in parses if parse.nodes):
        sketch = Sketch(parse, linked.tokens, knowledge)
        try:
            shape(sketch)
            asked = sketch.nodes_in(
                "".join(
                    [
                        *sketch.columns,
                        *sketch.totals,
                        *sketch.groups,
                        *sketch.having,
                        sketch.picking,
                        *(key for key, _ in sketch.order),
                    ]
                )
            )
            plan = grafted(sketch, last) if last and sketch.earlier else Drafter(sketch).plan()
        except Misfit:
            continue
        cost = parse.cost + sketch.cost + structure_cost(parse, linked.tokens, grower, asked)
        points_back = _points_back(parse, linked)
        dangles = points_back and not sketch.earlier and (last is not None or _has_loose_pronoun(parse, linked))
        cost += UNKNOWN if dangles else UNPROMPTED * (bool(sketch.earlier) and not points_back)
        unnamed = [node.hop for at, node in enumerate(parse.nodes) if node.hop and at not in parse.named]
        guessed = any(len(grower.rivals(hop)) > 1 for hop in unnamed)
        guessed = guessed or any(
            one.sense.kind in ("value", "member") and _is_guess(one.sense.about, linked) for one in parse.placed
        )
        yield Reading(plan, cost, guessed, sketch.sure and not _unknown(parse) and not dangles), parse


def _is_guess(values: Values, linked: Linked) -> bool:
    """Whether the words are only part of a name, or fit as well somewhere else."""
    mention = values.mentions[0]
    return values.guessed or any(
        one.span == mention.span and one != mention and one.score >= mention.score - 0.02 for one in linked.mentions
    )


def _points_back(parse: Parse, linked: Linked) -> bool:
    opens = linked.tokens[0].word in ("and", "but", "only", "just", "now", "same", "then", "also", "sort")
    return opens or [token.word for token in linked.tokens[1:2]] == ["about"] or _has_loose_pronoun(parse, linked)


def _has_loose_pronoun(parse: Parse, linked: Linked) -> bool:
    """A pronoun with no noun before it in the question can only mean something of the last answer."""
    nouns = [one.start for one in parse.placed if one.is_noun and one.sense.kind not in ("earlier", "asker")]
    covered = {
        at for one in parse.placed if one.sense.kind not in ("earlier", "skip") for at in range(one.start, one.end)
    }
    words = [token.word for token in linked.tokens] + [""]
    for at, word in enumerate(words[:-1]):
        general = (
            word == "those"
            and words[at + 1] in ("who", "that", "which", "with", "whose")
            or words[at + 1].endswith("ing")
        )
        if (
            word in word_set("pronouns")
            and at not in covered
            and not general
            and not any(start < at for start in nouns)
        ):
            if word not in ("that", "this", "one") or at == len(words) - 2 or words[at - 1] == "which":
                return True
    return False
