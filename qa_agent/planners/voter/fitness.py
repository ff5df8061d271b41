"""Step 4: how well a finished tree fits the sentence, beyond what the search could see word by word."""

from itertools import combinations

from qa_agent.linking.tokens import Token
from qa_agent.planners.voter.parses import Parse, Placed
from qa_agent.planners.voter.tags import COMPARING, LESS, MORE
from qa_agent.planners.voter.trees import Grower, beyond, edges_of, neighbours, route
from qa_agent.planners.voter.words import listed

_OPENERS = listed("is are was were do does did has have had")


class Fitness:
    """`asked` holds the nodes that the answer shows, counts or ranks."""

    def __init__(self, parse: Parse, tokens: list[Token], grower: Grower, asked: set[int]) -> None:
        self.parse, self.nodes, self.tokens, self.asked = parse, parse.nodes, tokens, asked
        self.words, self.overlap = [token.word for token in tokens], grower.catalog.overlap
        self.catalog, self.toll, self.hops_from = grower.catalog, grower.toll, grower.hops_from
        self.placed = [one for one in parse.placed if one.spot]
        self.spoken: dict[int, list[Placed]] = {}
        for one in self.placed:
            self.spoken.setdefault(one.node, []).append(one)
        twins = {at: node.twin for at, node in enumerate(self.nodes) if node.twin >= 0}
        self.spoken |= {at: self.spoken.get(twin, []) for at, twin in twins.items()}
        limits = [one for one in self.placed if one.sense.kind in ("value", "member", "test", "filter", "earlier")]
        self.limited = {node for one in limits for node in ([one.holder] if one.holder >= 0 else one.spot)} | set(twins)
        self.pinned = {one.node for one in limits if one.sense.kind == "value" and one.sense.about.names_one}
        self.heard = {*self.spoken, *(one.holder for one in limits)}

    def cost(self) -> float:
        cost = self.parse.owed + sum(self._unspoken(at) + self._turns(at) for at in range(len(self.nodes)))
        whether = self.words[0] in _OPENERS
        cost += sum(map(self._idle, self.pinned)) if self.asked and not whether else 0
        for one in (one for one in self.placed if one.sense.kind == "asker" and len(self.spoken[one.node]) == 1):
            # A bare "what" is the nearest thing that fits.
            cost += (
                0.4
                * (one.sense.name == "what")
                * min((max(len(route(self.nodes, one.node, at)) - 2, 0) for at in self.limited - {one.node}), default=0)
            )
        for verb in (one for one in self.placed if one.sense.kind == "verb"):
            cost += 1.0 * (not {verb.spot[0], verb.spot[-1]} & (self.heard | self.asked))
            compared = verb.sense.path[0].way in (MORE, LESS)
            cost += 2.0 * (compared and not any(one.is_noun for one in self.spoken.get(verb.spot[-1], ())))
            # A verb's long path is there for its ends, not for what lies on the way.
            cost += 0.8 * bool(self.asked & set(verb.spot[1:-1]) and not {verb.spot[0], verb.spot[-1]} <= self.heard)
        cost += sum(map(self._borrowed, range(len(self.nodes))))
        kinds = [node.label for node in self.nodes]
        twice = any(self.overlap(*pair) for pair in combinations(kinds, 2)) or any(
            one.sense.kind == "earlier" for one in self.placed
        )
        cost += 0.8 * (not twice and any(one.sense.about in ("other", "else", "another") for one in self.parse.placed))
        return cost

    def _unspoken(self, at: int) -> float:
        """A node that no word stands for: on the way somewhere, or a verb's missing subject or object."""
        around = list(neighbours(self.nodes, at))
        if not any(one.is_noun for one in self.spoken.get(at, ())) and at in self.spoken and around:
            # Only a property or a value led here, and it may be a detour.
            return 0.25 * all(max(other, at) not in self.parse.named for other, _ in around)
        if (
            all(one.sense.kind == "member" for one in self.spoken.get(at, ()))
            and at in self.heard - self.asked - self.limited
        ):
            return self._detour(at)
        if at in self.heard or at in self.limited | self.asked or not around:
            return 0
        if len(around) > 1:
            return 0.25 * any(max(other, at) not in self.parse.named for other, _ in around) + self._detour(at)
        if around[0][1].way in COMPARING or any(one.sense.about == "same" and at in one.spot for one in self.placed):
            return 3
        verbs = {edge for one in self.placed if one.sense.kind == "verb" for edge in edges_of(self.nodes, one.spot)}
        return 0.1 if max(around[0][0], at) not in verbs or {"we", "us", "our", "never"} & set(self.words) else 0.6

    def _detour(self, at: int) -> float:
        """Going by way of a node, with no word for it, between two that have an edge of their own."""
        around = [other for other, _ in neighbours(self.nodes, at) if max(other, at) not in self.parse.named]
        if len(around) != 2:
            return 0
        one, other = (self.nodes[node].label for node in around)
        return 0.7 * (one != other and any(self.overlap(hop.target, other) for hop in self.hops_from(one)))

    def _borrowed(self, at: int) -> float:
        """An edge that only its property brought in, or a director whose only edge is an actor's."""
        node, labels = self.nodes[at], self.catalog.labels
        own = (
            one
            for one in self.placed
            if one.sense.kind in ("verb", "role", "event", "rank") or (one.sense.kind == "super" and not one.sense.name)
        )
        unsaid = node.hop and at in self.parse.named and not any(at in edges_of(self.nodes, one.spot) for one in own)
        ends = [hop.source for _, hop in neighbours(self.nodes, at)]
        foreign = (
            node.firm
            and ends
            and not any(
                end == node.label or end in labels[node.label].within or node.label in labels[end].within
                for end in ends
            )
        )
        # "Who met X in 2020" is about that meeting, and not about some other one beside it.
        pairs = [{one.hop.source, one.hop.target} for one in self.nodes if one.hop]
        beside = unsaid and node.hop and pairs.count({node.hop.source, node.hop.target}) > 1
        return (0.6 + 2.4 * bool(beside)) * bool(unsaid and not {at, node.parent} <= self.heard) + 0.7 * bool(foreign)

    def _turns(self, at: int) -> float:
        """Going out and coming back over one kind of edge needs a word for the turn, and a thing on either side."""
        cost = 0.0
        invited = any(one.sense.kind == "op" and one.sense.name in ("other", "not") for one in self.parse.placed)
        for (one, out), (other, again) in combinations(neighbours(self.nodes, at), 2):
            if out[1:3] != again[1:3] and out.target == again.target == out.source:
                cost += 1.0 * any(not beyond(self.nodes, at, side) & self.heard for side in (one, other))
            elif out[1:3] == again[1:3]:
                cost += 1.5 * any(not beyond(self.nodes, at, side) & self.heard for side in (one, other))
                cost += 1.2 * any(one.holder == at and one.sense.kind == "member" for one in self.placed) + 0.5 * (
                    at in self.pinned
                )
                # Where each has only one such edge, coming back leads nowhere else.
                edges = self.catalog.edges_of(out) if out.way in "<>" else []
                cost += 1.5 * (0 < sum(edge.count for edge in edges) == self.catalog.labels[out.source].count)
                unnamed = sum(max(side, at) not in self.parse.named for side in (one, other))
                # "Films for the writer of X" are films that they wrote, and "both" repeats the edge that was named.
                roles = (tag for tag in self.spoken.get(at, ()) if tag.sense.kind == "role")
                both = "both" in self.words and {one, other} <= self.heard
                echoed = both or any(out.types == hop.types for tag in roles for hop in tag.sense.path)
                if unnamed == 1 and (echoed or invited):
                    cost -= max(self.toll(out) - 0.3, 0.3)
                else:
                    cost += 0.5 * bool(unnamed)
        return cost

    def _idle(self, at: int) -> float:
        """What hangs beyond a node that is already named hardly changes the answer, so it was not meant there."""
        sides = (beyond(self.nodes, at, other) for other, _ in neighbours(self.nodes, at))
        return sum(
            0.9 if side & self.limited else 1.1 if len(side) > 1 else 0.7 for side in sides if not side & self.asked
        )
