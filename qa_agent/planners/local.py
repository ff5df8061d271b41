"""The planner for when no model is named. docs/local-planner.md says why it has two parts."""

import re
from dataclasses import replace

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.quantities import QuantityKind
from qa_agent.linking.spelling import WHOLE
from qa_agent.planners import rules
from qa_agent.planners.proposal import Candidate, Evidence, Past, Proposal, Source
from qa_agent.vocabulary.model import PHRASES, Vocabulary, entries, roots

# The rules have no reading for these, and would answer as if the word were not there.
_BEYOND_THE_RULES = re.compile(
    r"\b(percent(age)? of|cumulative|running total|recommend\w*|main|together|(in|to|from|on|with) (all|every))\b"
    r"|\w (only|solely|exclusively)\b",
    re.IGNORECASE,
)
# They take these for whole questions, where an edit of the last one is meant.
_FRAGMENT = re.compile(r"(and |now )?(by |per |only (?!th[eo]se\b|the ones\b))", re.IGNORECASE)


class LocalPlanner:
    """The rules read questions on a graph with a full vocabulary. On any other, the learned parser does."""

    source = Source.LOCAL

    def propose(self, linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
        by_rules = rules.propose(linked, graph_index, past)
        suits_the_rules = not _is_beyond_the_rules(linked, past)
        if suits_the_rules and has_full_vocabulary(graph_index):
            return by_rules
        votes = _vote(by_rules) if suits_the_rules else []
        if votes and _has_taught_words(linked, graph_index.vocabulary):
            return by_rules
        from qa_agent.planners import learned

        proposal = learned.propose(linked, graph_index, past)
        return replace(proposal, candidates=(*proposal.candidates, *votes))


def has_full_vocabulary(graph_index: GraphIndex) -> bool:
    """Whether it has words for at least half of the labels, and for properties too. A few taught words are not that."""
    vocabulary = graph_index.vocabulary
    labels, properties = len(vocabulary.get("labels", ())), len(vocabulary.get("properties", ()))
    return 2 * labels >= len(graph_index.catalog.labels) and properties >= max(labels, 3)


def _has_taught_words(linked: Linked, vocabulary: Vocabulary) -> bool:
    """The rules follow a taught word to the letter, where the parser takes it as one hint among others."""
    phrases = [key.rpartition(".")[2] for key, _ in entries(vocabulary, "measures", "filters")]
    for _, entry in entries(vocabulary, "labels", "properties", "links", "measures", "filters"):
        phrases += [phrase for field in PHRASES for phrase in entry.get(field, ())]
    said = f" {' '.join(token.root for token in linked.tokens)} "
    return any(f" {' '.join(roots(phrase))} " in said for phrase in phrases)


def _is_beyond_the_rules(linked: Linked, past: Past) -> bool:
    """A word that is part of a stored name does not count."""
    lacks_a_year = any(quantity.kind == QuantityKind.YEARLESS for quantity in linked.quantities)
    if past.plan and (lacks_a_year or _FRAGMENT.match(linked.text)):
        return True
    named = {at for mention in linked.mentions if mention.score >= WHOLE for at in range(*mention.span)}
    said = " ".join("name" if at in named else token.word for at, token in enumerate(linked.tokens))
    return bool(_BEYOND_THE_RULES.search(said))


def _vote(by_rules: Proposal) -> list[Candidate]:
    """The rules' reading, if they are sure of it. It can back the parser's, or be offered, but is never the answer."""
    ranked = sorted(by_rules.candidates, key=lambda candidate: candidate.cost)
    if not ranked or not ranked[0].sure or ranked[0].name:
        return []
    return [replace(ranked[0], evidence=Evidence(0, 0, 0, 0, is_vote=True), sure=False)]
