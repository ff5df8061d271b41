"""Reads "similar to X" and "like X" for the local parser, which plans the rest of the question without them."""

import re
from dataclasses import dataclass, replace

from qa_agent.catalog import Catalog
from qa_agent.catalog.hops import spell
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.spelling import PART
from qa_agent.linking.tokens import Token
from qa_agent.morphology import root
from qa_agent.plan import Mention, Plan, PlanError, Stage, Step, check
from qa_agent.plan.expressions import Node
from qa_agent.planners.alternatives import leaders, with_alternatives
from qa_agent.planners.proposal import Candidate, Proposal, Source
from qa_agent.text import name_words, unused

MOST_ALIKE = 10
# The words that lead to the name, with those before them that would dangle once it is gone.
_OPENING = re.compile(
    r"(?:,? (?:that|which))?(?P<is> (?:is|are))?(?: the)?(?P<most> most)? (?:similar to|(?P<like>like)) (?:the )?",
    re.IGNORECASE,
)
_OPENS_A_QUESTION = {"who", "which", "do", "does", "did", "how"}
_SAYS_NOTHING = {"find", "show", "list", "give", "recommend", "suggest", "something", "anything", "more", "thing"}


@dataclass(frozen=True)
class LiftedLikeness:
    """`names` holds what the named thing may be. `rest` is the question without it, if that still asks anything."""

    names: list[Mention]
    linked: Linked
    rest: Linked | None
    catalog: Catalog

    def alone(self) -> Proposal:
        """For "What is like X?", which means things of X's own kind."""
        plans = (Plan((Stage((Step("a", "", spell(name.owner)),), (), ("a",)),)) for name in self.names[:1])
        return self.added_to(Proposal(Source.LOCAL, tuple(map(Candidate, plans))))

    def added_to(self, proposal: Proposal) -> Proposal:
        """The proposal for the rest of the question, with each candidate's list ranked by likeness."""
        candidates = [ranked for candidate in proposal.candidates for ranked in self._ranked(candidate)]
        if proposal.candidates and not candidates:
            name = self.names[0]
            kind = self.catalog.labels[name.owner].noun
            return Proposal(Source.LOCAL, reason=f'I can list things like "{name.shown}" only of its own kind, {kind}.')
        return replace(proposal, candidates=tuple(candidates))

    def _ranked(self, candidate: Candidate) -> list[Candidate]:
        plan = candidate.plan
        stage, checked = plan.stages[0], check(plan, self.catalog).stages[0]
        listed = next((column for column in checked.columns.values() if isinstance(column, Node)), None)
        if listed is None or len(plan.stages) > 1 or stage.order or checked.aggregates():
            return []
        fitting = (name for name in self.names if any(self.catalog.overlap(name.owner, own) for own in listed.labels))
        name = next(fitting, None)
        if name is None:
            return []
        step, mention = unused("named", checked.variables()), unused("M", {"M", *plan.mentions})
        stage = replace(
            stage,
            steps=(Step(step, "", spell(name.owner)), *stage.steps),
            where=(f"{step} == {mention}", *stage.where),
            order=(f"-likeness({step}, {listed.name})",),
            top=stage.top or MOST_ALIKE,
        )
        plan = replace(plan, stages=(stage,), mentions=plan.mentions | {mention: name})
        try:
            check(plan, self.catalog)
        except PlanError:
            return []
        return with_alternatives(replace(candidate, plan=plan), self.linked, self.catalog)


def lift_likeness(linked: Linked, graph_index: GraphIndex) -> LiftedLikeness | None:
    """The named thing that the question asks for others like, if it does."""
    catalog = graph_index.catalog
    for opening in _OPENING.finditer(linked.text):
        before = [token for token in linked.tokens if token.end <= opening.start()]
        may_be_a_verb = opening["like"] and not (opening["is"] or opening["most"])
        if may_be_a_verb and linked.tokens[0].word in _OPENS_A_QUESTION:
            continue  # "Who likes" and "Which users like" ask for a stored fact.
        start = sum(token.start < opening.end() for token in linked.tokens)
        names = [
            mention
            for mention in leaders(linked)
            if mention.span[0] in (start - 1, start) and mention.span[1] > start and mention.owner in catalog.labels
            if catalog.labels[mention.owner].is_named_by(set(mention.properties))
        ]
        word = "like" if may_be_a_verb else "similar"
        if not names or any(_is_stored(word, name.owner, catalog) for name in names):
            continue
        names.sort(key=lambda mention: (-mention.span[1], -mention.score))
        names = [name for name in names if name.span[1] == names[0].span[1]]
        names = [name for name in names if name.score > PART] or names
        end = names[0].span[1]
        after = linked.text[linked.tokens[end - 1].end :].lstrip("\"'" if linked.tokens[end - 1].quoted else "")
        others = (*before, *linked.tokens[end:])
        asks_more = any(_narrows(token, names, graph_index) for token in others)
        rest = re.sub(r"^(recommend|suggest)\b", "List", linked.text[: opening.start()] + after, flags=re.IGNORECASE)
        return LiftedLikeness(names, linked, graph_index.linker.link(rest) if asks_more else None, catalog)
    return None


def _narrows(token: Token, names: list[Mention], graph_index: GraphIndex) -> bool:
    """Not so the "clients" of "clients like Guild Hall", where that is a client."""
    if token.is_function or token.root in _SAYS_NOTHING:
        return False
    labels = {sense.label for sense in graph_index.lexicon.senses((token.root,)) if sense.kind == "label"}
    return labels != {name.owner for name in names}


def _is_stored(word: str, label: str, catalog: Catalog) -> bool:
    """Whether the label has an edge such as LIKES or SIMILAR_TO, which the word then means."""
    return any(word in map(root, name_words(name)) for hop in catalog.hops_from(label) for name in hop.types)
