"""What "those" stands for when the last answer came from no Plan: the results of a search, or nothing."""

from collections import defaultdict
from dataclasses import dataclass, replace

from qa_agent.errors import Refused
from qa_agent.execution.answer import Answer
from qa_agent.execution.nodes import plan_listing
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.morphology import counted
from qa_agent.plan import Mention, Plan

_CLAUSE_OPENERS = {"and", "but", "then", "if"}
_OPENS_A_DESCRIPTION = {"who", "whose", "that", "which"}  # "Those who live here" needs no earlier answer.


@dataclass(frozen=True)
class Found:
    """The search results that a question speaks of, which all have one label."""

    label: str
    mentions: list[Mention]
    assumption: str = ""

    @property
    def plan(self) -> Plan:
        return plan_listing(self.label, self.mentions)


def plural_pronoun(linked: Linked) -> int | None:
    """Where the question says "those", "these" or "them" of something that it has not named itself."""
    in_names = {at for mention in linked.mentions for at in range(*mention.span) if linked.tokens[at].capital}
    for at, token in enumerate(linked.tokens):
        if at and (token.word in _CLAUSE_OPENERS or token.gap.strip() in (",", "?", ".", ";")):
            return None
        if token.word in ("those", "these", "them") and at not in in_names:
            following = linked.tokens[at + 1].word if at + 1 < len(linked.tokens) else ""
            return None if token.word != "them" and following in _OPENS_A_DESCRIPTION else at
    return None


def results_meant(search: Answer, linked: Linked, graph_index: GraphIndex) -> Found | None:
    """Raises Refused if the question points at the results, and it is not clear at which."""
    catalog, things = graph_index.catalog, search.turn.things
    pronoun = plural_pronoun(linked)
    known = [thing for thing in things if thing and thing.owner in catalog.labels]
    if len(known) < len(things):
        if pronoun is None:
            return None
        raise Refused("No stored value tells some of those results from their namesakes. Ask about one by its place.")
    by_label = defaultdict(list)
    for thing in known:
        by_label[thing.owner].append(thing)
    if len(by_label) == 1:
        return Found(known[0].owner, known)
    if label := _label_meant(list(by_label), linked, pronoun, graph_index):
        mentions = [replace(thing, owner=label) for thing in known if catalog.overlap(label, thing.owner)]
        which = counted(len(mentions), catalog.labels[label].noun)
        return Found(label, mentions, f"Of the {len(things)} search results, this is about the {which}.")
    if pronoun is None:
        return None
    kinds = ", ".join(counted(len(group), catalog.labels[label].noun) for label, group in by_label.items())
    raise Refused(f'The search found several kinds of thing: {kinds}. Say which kind after "those".')


def _label_meant(labels: list[str], linked: Linked, pronoun: int | None, graph_index: GraphIndex) -> str | None:
    """The label named right after the pronoun, or else the only one that the question's other words could be about."""
    lexicon, roots = graph_index.lexicon, [token.root for token in linked.tokens]

    def named(words: list[str]) -> set[str]:
        return {sense.labels[0] for sense in lexicon.touched(words) if sense.kind == "label"}.intersection(labels)

    if pronoun is not None:
        start = pronoun + 1
        while start < len(roots) and linked.tokens[start].root in ("be", "a", "an", "the"):
            start += 1
        for end in (start + 1, start + 2):
            if len(after := named(roots[start:end])) == 1:
                return after.pop()
    # In "which officers investigated those?", the officers are what is asked for.
    others = set(labels) - named(roots)
    senses = list(lexicon.touched(roots))
    by_property = {label for sense in senses if sense.kind == "property" for label in sense.labels}
    by_property |= {mention.owner for mention in linked.mentions}
    possible = others & by_property or others & {label for sense in senses for label in sense.labels}
    return possible.pop() if len(possible) == 1 else None
