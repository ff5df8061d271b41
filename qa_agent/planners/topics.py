"""Reads "about ..." for the local parser, which plans the rest of the question without it."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from qa_agent.catalog import Catalog
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.spelling import WHOLE
from qa_agent.morphology import is_plural, plural, root
from qa_agent.plan import PlanError, Step, check
from qa_agent.planners.proposal import Candidate, Proposal
from qa_agent.text import unused

# The words that lead to a topic, with those before them that would dangle once it is gone.
_OPENING = re.compile(
    r"(?<=\w)(?<!\bwhat)(?<!\bhow),?(?: that| which)?(?: (?:is|are|was|were|talks?|talking))?(?P<denied> not)? "
    r"(?:about|regarding|concerning|discuss(?:es|ing)?|deal(?:s|ing)? with|on the (?:topic|subject) of) ",
    re.IGNORECASE,
)
_HAVING = re.compile(r"(?: that| which)? (?:have|has|had|with)(?: an?| any)? $", re.IGNORECASE)
_BARE_COUNT = re.compile(r"^(how many \w+)\??$", re.IGNORECASE)
_OPENS_A_CLAUSE = set("that which who whose is are was were has have had do does did".split())  # noqa: SIM905
_OPENS_A_PHRASE = set("in on from by with without since before after between during per for and".split())  # noqa: SIM905


@dataclass(frozen=True)
class LiftedTopic:
    """`rest` is the question without its topic. `said_of` holds the labels named before the topic, the nearest last."""

    text: str
    is_denied: bool
    rest: Linked
    said_of: list[str]
    catalog: Catalog

    def added_to(self, proposal: Proposal) -> Proposal:
        """The proposal for the rest of the question, with the topic as a condition of each candidate."""
        candidates = tuple(filter(None, map(self._with_condition, proposal.candidates)))
        if proposal.candidates and not candidates:
            with_text = ", ".join(label.noun for label in self.catalog.labels.values() if label.has_long_text)
            reason = f'I could not tell what should be about "{self.text}". Ask about one that has text: {with_text}.'
            return Proposal(proposal.source, reason=reason)
        return replace(proposal, candidates=candidates)

    def _with_condition(self, candidate: Candidate) -> Candidate | None:
        stage, *later = candidate.plan.stages
        labels = {step.id: step.label for step in check(candidate.plan, self.catalog).stages[0].steps.values()}
        nearness = {name: place for place, name in enumerate(self.said_of)}
        steps = sorted(labels, key=lambda step: -nearness.get(labels[step].name, -1))
        with_text = [step for step in steps if labels[step].has_long_text]
        if not with_text and not self.is_denied and (chunks := self._step_to_chunks(steps[0], labels[steps[0]].name)):
            chunks = replace(chunks, id=unused(chunks.id, labels))
            stage, with_text = replace(stage, steps=(*stage.steps, chunks)), [chunks.id]
        if not with_text:
            return None
        condition = " or ".join(f"about({with_text[0]}, {topic!r})" for topic in self.text.split(" or "))
        stage = replace(stage, where=(*stage.where, f"not ({condition})" if self.is_denied else condition))
        plan = replace(candidate.plan, stages=(stage, *later))
        try:
            check(plan, self.catalog)
        except PlanError:
            return None
        is_plain_which = len(with_text) == 1 or labels[with_text[0]].name in nearness
        return replace(candidate, plan=plan, sure=candidate.sure and is_plain_which)

    def _step_to_chunks(self, step: str, label: str) -> Step | None:
        """A document with no text of its own is about what its chunks are about."""
        for chunk in self.catalog.labels.values():
            if chunk.has_long_text and (hop := self.catalog.source_of((chunk.name,))) and hop.target == label:
                return Step("chunk", step, str(hop.back()))
        return None


def lift_topic(linked: Linked, graph_index: GraphIndex) -> LiftedTopic | None:
    """The question's topic, if the graph has long text and the topic is nothing that the graph stores by name."""
    opening = _OPENING.search(linked.text)
    if not opening or not any(label.has_long_text for label in graph_index.catalog.labels.values()):
        return None
    tokens = linked.tokens
    start = sum(token.start < opening.end() for token in tokens)
    if start == len(tokens):
        return None
    end = next((at for at in range(start + 1, len(tokens)) if _ends_topic(linked, at, graph_index)), len(tokens))
    if not _is_free_text(linked, start, end, graph_index):
        return None
    after = linked.text[tokens[end - 1].end :].lstrip("\"'" if tokens[end - 1].quoted else "")
    senses = (sense for token in tokens[:start] for sense in graph_index.lexicon.senses((token.root,)))
    said_of = [sense.label for sense in senses if sense.kind == "label"]
    before, said_of = _with_texts_as_their_things(linked, opening.start(), said_of, graph_index.catalog)
    rest = graph_index.linker.link(_BARE_COUNT.sub(r"\1 are there?", before + after))
    return LiftedTopic(linked.typed((start, end)), bool(opening["denied"]), rest, said_of, graph_index.catalog)


def _with_texts_as_their_things(
    linked: Linked, end: int, said_of: list[str], catalog: Catalog
) -> tuple[str, list[str]]:
    """The question up to `end`, and the labels that it names, where comments stand for the visits that hold them."""
    text = linked.text[:end]
    for token in (token for token in linked.tokens if token.end <= end):
        owners = [
            label
            for label in catalog.labels.values()
            if any(prop.is_free_text and root(prop.name.lower()) == token.root for prop in label.properties.values())
        ]
        owners = [owner for owner in owners if owner.name in said_of] or owners
        if len(owners) != 1 or any(root(label.noun) == token.root for label in catalog.labels.values()):
            continue
        if owners[0].name not in said_of:
            things = plural(owners[0].noun) if is_plural(token.word) else owners[0].noun
            return text[: token.start] + things + text[token.end :], [*said_of, owners[0].name]
        if token.end == end and (having := _HAVING.search(text[: token.start])):
            return text[: having.start()], said_of
    return text, said_of


def _ends_topic(linked: Linked, at: int, graph_index: GraphIndex) -> bool:
    """Whether the rest of the question starts here, as at "from" in "about pooling from 2021"."""
    token, knows = linked.tokens[at], graph_index.lexicon.knows
    if linked.tokens[at - 1].quoted:
        return not token.quoted
    if token.gap.strip() in (",", ";", "?") or token.word in _OPENS_A_CLAUSE:
        return True
    following = linked.tokens[at + 1 :]
    if token.is_past and knows(token.root) and (not following or following[0].is_function):
        return True
    phrase = list(takewhile(lambda word: word.word not in _OPENS_A_PHRASE, following))
    if token.word not in _OPENS_A_PHRASE or not phrase:
        return False
    has_quantity = any(at <= quantity.span[0] <= at + len(phrase) for quantity in linked.quantities)
    has_name = phrase[0].capital and any(it.span[0] == at + 1 and it.score >= WHOLE for it in linked.mentions)
    return has_quantity or has_name or all(word.is_function or knows(word.root) for word in phrase)


def _is_free_text(linked: Linked, start: int, end: int, graph_index: GraphIndex) -> bool:
    """Not so in "about 100", "about them", "about the customers" or "about Ada Rook"."""
    tokens = linked.tokens
    content = {at for at in range(start, end) if not tokens[at].is_function}
    if not content or any(quantity.span[0] == start for quantity in linked.quantities):
        return False
    for mention in linked.mentions:
        inside = set(range(*mention.span))
        if mention.score >= WHOLE and content <= inside:
            return False
        if mention.score >= WHOLE and all(tokens[at].capital for at in inside):
            content -= inside
    return not all(graph_index.lexicon.knows(tokens[at].root) for at in content)
