"""Who does what to whom, on an edge from a label to itself. Word order settles it, where the schema cannot."""

import re

from qa_agent.catalog import Hop
from qa_agent.linking.tokens import Token
from qa_agent.morphology import root
from qa_agent.planners.local.coverage import Coverage
from qa_agent.planners.local.trees import Tree
from qa_agent.text import name_words

_DO = {"do", "does", "did", "has", "have"}


def reversed_verb(coverage: Coverage) -> str:
    """The verb of "who referred X?", if the Plan has X doing the referring."""
    tree, tokens = coverage.tree, coverage.tokens
    for name, step in _named_steps(tree):
        mention, hops = tree.mentions[name], _hops_from(step, tree)
        is_said = any(item.mention is mention and item.span[1] for item in coverage.items)
        if not is_said or len(hops) != 1 or not _is_directed_loop(hops[0], coverage):
            continue
        verb, *rest = name_words(hops[0].types[0])
        places = [at for at, token in enumerate(tokens) if token.root == root(verb)]
        if len(places) != 1 or verb == "has" or not verb.endswith(("s", "ed")):
            continue
        is_passive = rest == ["by"]
        said_to_act = _acts(tokens, places[0], [] if is_passive else rest, mention.span)
        planned_to_act = (hops[0].way == ">") != is_passive
        if said_to_act is not None and said_to_act != planned_to_act:
            return tokens[places[0]].typed
    return ""


def _acts(tokens: list[Token], verb: int, particles: list[str], name: tuple[int, int]) -> bool | None:
    """Whether the name is the one who does the verb. None unless it stands right beside it, in a plain pattern."""
    words, (start, end) = [token.word for token in tokens], name
    if start > verb:
        between = words[verb + 1 : start]
        if between == [*particles, "by"]:
            return True
        return False if between == particles else None
    if end != verb:
        return None
    after = words[verb + 1 :]
    if after[: len(particles) + 1] == [*particles, "by"] and not after[len(particles) + 1 :]:
        return False
    return True if start and words[start - 1] in _DO else None


def _named_steps(tree: Tree) -> list[tuple[str, int]]:
    tests = (re.fullmatch(r"s(\d+) == (M\d+)", condition) for condition in tree.where)
    return [(test[2], int(test[1])) for test in tests if test]


def _hops_from(step: int, tree: Tree) -> list[Hop]:
    hops = [node.hop for node in tree.nodes if node.parent == step and node.hop]
    own = tree.nodes[step].hop
    return [*hops, own.back()] if own else hops


def _is_directed_loop(hop: Hop, coverage: Coverage) -> bool:
    return hop.way in "<>" and len(hop.types) == 1 and coverage.question.catalog.overlap(hop.source, hop.target)
