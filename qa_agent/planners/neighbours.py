"""In a graph that a model built, "What is X related to?" asks for links of every type, which the parser cannot say."""

import re

from qa_agent.catalog import Hop
from qa_agent.catalog.hops import spell
from qa_agent.catalog.schema_words import listed
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.linking.spelling import WHOLE
from qa_agent.plan import Plan, Stage, Step
from qa_agent.planners.alternatives import leaders, with_alternatives
from qa_agent.planners.proposal import Candidate, Proposal, Source
from qa_agent.vocabulary.model import roots

# Matched against the question's words, with @ in place of the name.
_RELATED = "(?:related|connected|linked) (?:to|with)"
_ASKS_FOR_NEIGHBOURS = re.compile(rf"(?:what|which)(?P<kind>(?: \w+)*?) (?:is|are) (?:@ {_RELATED}|{_RELATED} @)")


def propose_neighbours(linked: Linked, graph_index: GraphIndex) -> Proposal | None:
    catalog, words = graph_index.catalog, [token.word for token in linked.tokens]
    for name in leaders(linked) if catalog.is_extracted else ():
        start, end = name.span
        asked = _ASKS_FOR_NEIGHBOURS.fullmatch(" ".join([*words[:start], "@", *words[end:]]))
        owner = catalog.owners[name.owner]
        if not asked or name.score < WHOLE or name.properties != owner.naming:
            continue
        if asked["kind"] in ("", " entity", " entities"):
            labels = [label for label in listed("base_label") if label in (owner.name, *owner.overlaps)][:1]
        else:
            senses = graph_index.lexicon.senses(roots(asked["kind"]))
            labels = list({sense.label for sense in senses if sense.kind == "label"})
        if len(labels) == 1 and catalog.types_between(hop := Hop(owner.name, "~", (), labels[0])):
            stage = Stage((Step("a", "", spell(owner.name)), Step("b", "a", str(hop))), ("a == M1",), ("b",))
            candidates = with_alternatives(Candidate(Plan((stage,), {"M1": name})), linked, catalog)
            return Proposal(Source.LOCAL, tuple(candidates))
    return None
