"""Where a name fits several things, one candidate becomes one for each."""

from dataclasses import replace

from qa_agent.catalog import Catalog
from qa_agent.linking import Linked
from qa_agent.linking.linker import CROWDED, RIVALS
from qa_agent.linking.spelling import PART
from qa_agent.plan import Mention
from qa_agent.planners.proposal import Candidate

MOST_ALTERNATIVES = 2 * RIVALS
_ALL_OF_THEM = {"surname", "surnames", "surnamed", "named", "name", "called", "family", "families"}


def leaders(linked: Linked) -> list[Mention]:
    """The best mention for each span and property. The others come back in `with_alternatives`."""
    best = {(mention.span, mention.owner, mention.properties): mention for mention in reversed(linked.mentions)}
    return list(reversed(best.values()))


def with_alternatives(candidate: Candidate, linked: Linked, catalog: Catalog) -> list[Candidate]:
    candidates = [candidate]
    for name, mention in candidate.plan.mentions.items():
        if not any(mention is own for own in linked.mentions):
            continue  # It comes from an earlier question, where it was settled.
        options = _bearers(mention, linked, catalog) or [mention, *linked.rivals(mention)]
        if len(options) == 1 and mention.score != CROWDED:
            continue
        all_fit = len(candidates) * len(options) <= MOST_ALTERNATIVES
        candidates = [
            replace(
                earlier,
                plan=replace(earlier.plan, mentions=earlier.plan.mentions | {name: option}),
                sure=earlier.sure and all_fit and option.score != CROWDED,
                name=f"{earlier.name} and {option.shown}" if earlier.name else option.shown,
            )
            for earlier in candidates
            for option in options
        ][:MOST_ALTERNATIVES]
    return candidates


def _bearers(mention: Mention, linked: Linked, catalog: Catalog) -> list[Mention]:
    """The people who bear a bare surname. It means one of them, unless the question speaks of them all."""
    naming, start = catalog.owners[mention.owner].naming, mention.span[0]
    if len(naming) < 2 or mention.properties != naming[1:] or mention.count == 1 or mention.score < 0.95:
        return []
    if _ALL_OF_THEM & {token.word for token in linked.tokens}:
        return []
    if start and linked.tokens[start - 1].word in ("a", "an", "any", "the"):
        return []
    spellings = mention.tests[0][1]
    return [
        person
        for person in linked.mentions
        if (person.span, person.owner, person.properties) == (mention.span, mention.owner, naming)
        if person.score <= PART and person.tests[1][1][0] in spellings
    ]
