"""Where a name fits several things, one reading becomes one for each."""

from dataclasses import replace

from qa_agent.catalog import Catalog
from qa_agent.linking import Linked
from qa_agent.linking.linker import CROWDED, RIVALS
from qa_agent.linking.spelling import PART
from qa_agent.plan import Mention
from qa_agent.planners.proposal import Candidate

_ALL_OF_THEM = {"surname", "surnames", "surnamed", "named", "name", "called", "family", "families"}


def leaders(linked: Linked) -> list[Mention]:
    """The best mention for each span and property. Its rivals come back in `with_rivals`."""
    return list({(one.span, one.owner, one.properties): one for one in reversed(linked.mentions)}.values())[::-1]


def with_rivals(reading: Candidate, linked: Linked, catalog: Catalog) -> list[Candidate]:
    candidates = [reading]
    for name, mention in reading.plan.mentions.items():
        if not any(mention is one for one in linked.mentions):
            continue
        options = _relatives(mention, linked, catalog) or [mention, *linked.rivals(mention)]
        if len(options) > 1 or mention.score == CROWDED:
            candidates = [
                replace(
                    one,
                    plan=replace(one.plan, mentions=one.plan.mentions | {name: option}),
                    guessed=True,
                    sure=one.sure and option.score != CROWDED and len(candidates) * len(options) <= 2 * RIVALS,
                    name=" and ".join(filter(None, [one.name, option.shown])),
                )
                for one in candidates
                for option in options
            ][: 2 * RIVALS]
    return candidates


def _relatives(mention: Mention, linked: Linked, catalog: Catalog) -> list[Mention]:
    """A bare surname means one person, unless the question speaks of all who bear it."""
    naming, start = catalog.owners[mention.owner].naming, mention.span[0]
    if len(naming) < 2 or mention.properties != naming[1:] or mention.count == 1 or mention.score < 0.95:
        return []
    if _ALL_OF_THEM & {token.word for token in linked.tokens}:
        return []
    if start and linked.tokens[start - 1].word in ("a", "an", "any", "the"):
        return []
    whole = [
        one for one in linked.mentions if (one.span, one.owner, one.properties) == (mention.span, mention.owner, naming)
    ]
    return [one for one in whole if one.score <= PART and one.tests[1][1][0] in mention.tests[0][1]]
