"""Step 4: how well a finished tree fits the sentence, beyond what the search could see word by word."""

from qa_agent.linking.english import is_inflected
from qa_agent.linking.tokens import Token
from qa_agent.planners.local.grammar import word_set
from qa_agent.planners.local.search import Parse, Placed
from qa_agent.planners.local.tags import COMPARING, LIKE
from qa_agent.planners.local.trees import Grower, Nodes, beyond, edges_of, neighbours

_BE = {"is", "are", "was", "were", "be", "been", "being", "get", "gets", "got", "s"}


def structure_cost(parse: Parse, tokens: list[Token], grower: Grower, asked: set[int]) -> float:
    """`asked` holds the nodes that the answer shows, counts or ranks."""
    nodes, placed = parse.nodes, [one for one in parse.placed if one.spot]
    spoken: dict[int, list[Placed]] = {}
    for one in placed:
        if one.node >= 0:
            spoken.setdefault(one.node, []).append(one)
    for index, node in enumerate(nodes):
        if node.twin >= 0:
            spoken[index] = spoken.get(node.twin, [])
    limited = {
        node
        for one in placed
        if one.sense.kind in ("value", "test", "filter", "earlier")
        for node in ([one.node] if one.node >= 0 else one.spot)
    }
    limited |= {one.spot[-1] for one in placed if one.sense.kind == "member"} | {
        i for i, node in enumerate(nodes) if node.twin >= 0
    }
    pinned = {one.node for one in placed if one.sense.kind == "value" and one.sense.about.names_one}
    cost = parse.owed + _unspoken(parse, spoken, limited | asked, tokens) + _idle(nodes, pinned, limited, asked)
    for one in placed:
        if one.sense.kind == "verb":
            cost += _voice(one, nodes, spoken, tokens, grower)
        elif one.sense.kind == "role" and one.sense.head in (0, len(one.spot) - 1):
            cost += _possessor(one, placed, tokens)
    selves = word_set("selves") & {token.word for token in tokens}
    return cost + 2.5 * bool(selves and not any(node.twin >= 0 for node in nodes))


def _unspoken(parse: Parse, spoken: dict[int, list[Placed]], used: set[int], tokens: list[Token]) -> float:
    """Nodes that no word stands for, and turns back along an edge that no word asks for."""
    nodes, cost = parse.nodes, 0.0
    verbs = {edge for one in parse.placed if one.sense.kind == "verb" for edge in edges_of(nodes, one.spot)}
    other = any(one.sense.kind == "op" and one.sense.name in ("other", "not") for one in parse.placed)
    for index in range(len(nodes)):
        around = list(neighbours(nodes, index))
        unnamed = [(to, hop) for to, hop in around if max(to, index) not in parse.named]
        if index not in spoken and index not in used:
            if len(around) > 1:
                cost += 0.35 * bool(unnamed)
            elif around:
                cost += 3 if around[0][1].way in COMPARING else 0.75 if max(around[0][0], index) in verbs else 0.2
        for to, hop in unnamed:
            if any(
                far != to and again[1:3] == hop[1:3] and (far < to or max(far, index) in parse.named)
                for far, again in around
            ):
                cost += -0.3 if other else 0.5
    return cost


def _idle(nodes: Nodes, pinned: set[int], limited: set[int], asked: set[int]) -> float:
    """Whatever hangs beyond a node that is already named can hardly change the answer, so it was not meant there."""
    cost = 0.0
    for node in pinned - asked if asked - pinned else ():
        for other, _ in neighbours(nodes, node):
            side = beyond(nodes, node, other)
            if not side & asked:
                cost += 0.9 if side & limited else 1.1 if len(side) > 1 else 0.6
    return cost


def _voice(verb: Placed, nodes: Nodes, spoken: dict[int, list[Placed]], tokens: list[Token], grower: Grower) -> float:
    """The subject is the end named last before the verb, unless the verb is passive."""
    path = verb.sense.path
    if (
        all(hop.way in ("~", "=") for hop in path)
        or verb.sense.about == "same"
        or (len(path) > 1 and path[0].mirrors(path[-1]) and path[0].source == path[-1].target)
    ):
        return 0
    first, after = tokens[verb.start], [token.word for token in tokens[verb.end - 1 : verb.end + 1]]
    before = [token.word for token in tokens[: verb.start]]
    auxiliary = next(
        (word for word in reversed(before) if word in _BE | {"has", "have", "had", "did", "does", "do", "who", "that"}),
        "",
    )
    participle = first.word.endswith("ed") or is_inflected(first.word)
    passive = (
        participle
        and path[0].way not in COMPARING
        and ("by" in after[1:] or (auxiliary in _BE and verb.end == verb.start + 1))
    )

    def place(node: int) -> int:
        """How near before the verb it is named. After the verb is further than any, and never is furthest."""
        starts = [one.start for one in spoken.get(node, ())]
        return max((start for start in starts if start < verb.start), default=-1 - (not starts) * (not passive))

    subject, other = place(verb.spot[0]), place(verb.spot[-1])
    if subject == other or (subject > other) != passive:
        return 0
    alike = grower.catalog.overlap(nodes[verb.spot[0]].label, nodes[verb.spot[-1]].label)
    return 2.5 if alike or path[0].way == LIKE else 0.3


def _possessor(role: Placed, placed: list[Placed], tokens: list[Token]) -> float:
    """In "the director of X" and "X's director", X is at the other end."""
    far = role.spot[-1] if role.sense.head == 0 else role.spot[0]
    if [token.word for token in tokens[role.end : role.end + 1]] == ["of"]:
        following = [one for one in placed if one.start > role.start]
        near = [one for one in following if one.node >= 0][:3]
        return 0.9 * bool(near and not any(one.node == far for one in near))
    before = [one for one in placed if one.end == role.start - 1 and tokens[one.end].word == "s"]
    return 1.2 * any(one.node != far for one in before)
