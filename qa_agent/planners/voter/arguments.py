"""What word order says about the ends of a verb or a role: who does what to whom."""

from qa_agent.catalog import Catalog
from qa_agent.catalog.hops import reverse
from qa_agent.linking.tokens import Token
from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.tags import SAME, Tag
from qa_agent.planners.voter.trees import Nodes

_BE = {"is", "are", "was", "were", "be", "been", "being", "get", "gets", "got"}
_ACTIVE = {"has", "have", "had", "did", "does", "do", "who", "that"}
_BETWEEN = {"also", "ever", "never", "not", "have", "has", "had", "ve", "did", "do", "both", "either"}
_BREAKS = {"and", "but", "who", "that", "which", "is", "are", "was", "were", "has", "have", "did", "does", "do"}


class Sentence:
    def __init__(self, tokens: list[Token], tags: list[Tag], catalog: Catalog) -> None:
        self.tokens, self.words, self.overlap = tokens, [*(token.word for token in tokens), ""], catalog.overlap
        self._nouns = {
            tag.start for tag in tags if tag.sense.kind in ("label", "role", "member") and tag.sense.cost < 0.5
        }

    def cost(self, one: Placed, before: list[Placed], nodes: Nodes, pinned: set[int]) -> float:
        if one.sense.kind == "verb":
            return self._subject(one, before, nodes, pinned) + self._voice(one, before, nodes)
        if not one.is_noun:
            return 0
        cost = self._owner(one, before[-1]) if one.sense.kind == "role" else 0
        # A name may only qualify the noun after it, as in "by Hitchcock's actors".
        qualifies = self.words[one.end] == "s" or (
            one.end in self._nouns and self.tokens[one.end].gap.strip(" +") == ""
        )
        if one.sense.kind == "value" and qualifies:
            return cost
        governor, phrase = self._governor(one, before)
        if governor and not any(other.is_noun and other.sense.kind != "value" for other in phrase[:-1]):
            nouns = {other.node for other in phrase if other.is_noun}
            # A verb's open place is filled before another thing of that kind is brought in.
            said = {other.node for other in before}
            unfilled = [
                node
                for node in (governor.spot[0], governor.spot[-1])
                if node not in said | nouns and nodes[node].twin < 0
            ]
            cost += 0.8 * any(
                self.overlap(nodes[node].label, nodes[one.node].label) and one.node not in governor.spot
                for node in unfilled
            )
            if governor.sense.kind == "verb":
                cost += self._object(governor, phrase[0], nouns, nodes)
            elif self.words[governor.end] == "of" and one.end not in self._nouns:
                cost += 1.4 * (_far_end(governor) not in nouns)
        return cost

    def _governor(self, noun: Placed, before: list[Placed]) -> tuple[Placed | None, list[Placed]]:
        """The verb or role that a noun's phrase follows, and the phrase."""
        phrase = [noun]
        for other in reversed(before):
            gap = self.words[other.end : phrase[0].start]
            if set(self.tokens[phrase[0].start].gap) & set(",.?;:") or _BREAKS.intersection(gap) or len(gap) > 3:
                break
            if other.sense.kind == "verb" or (other.sense.kind == "role" and gap[:1] == ["of"]):
                return other, phrase
            if gap not in ([], ["s"]):
                break
            phrase.insert(0, other)
        return None, phrase

    def _object(self, verb: Placed, first: Placed, nouns: set[int], nodes: Nodes) -> float:
        """The phrase right after a verb is one of its ends, and after "by" it is the subject."""
        ends, next_word = _ends(verb, nodes), self.words[verb.end]
        if next_word == "by" and self.tokens[verb.start].is_past and verb.sense.path[0].way != "~":
            ends = {verb.spot[0], nodes[verb.spot[0]].twin}
        direct = first.start == verb.end or next_word in ("by", "the", "a", "an", "in")
        if not ends & nouns:
            return 1.2 if direct else 0.5
        return 0.8 * (direct and nouns <= set(verb.spot[1:-1]) and not verb.sense.path[0].mirrors(verb.sense.path[-1]))

    def _subject(self, verb: Placed, before: list[Placed], nodes: Nodes, pinned: set[int]) -> float:
        """So is the noun just before it, unless that closes a clause and the verb goes back to an earlier one."""
        nouns, ends = [one for one in before if one.is_noun and one.end > one.start], _ends(verb, nodes)
        between = set(self.words[nouns[-1].end : verb.start]) if nouns else set()
        if not nouns or {"and", "but"} & between:
            return 0
        if nouns[-1].node in ends:
            # A name that is already somebody's object is seldom the subject of the next verb.
            taken = nouns[-1].node in pinned and len(nouns) > 1 and self.words[nouns[-1].start - 1] in ("of", "by")
            inner = nouns[-1].node in verb.spot[1:-1] and verb.sense.about != "same"
            return (
                0.5
                * (taken and verb.end < len(self.tokens) and self.words[verb.end] not in ("", "in"))
                * (verb.end not in self._nouns)
                + 0.4 * inner
            )
        if not any(one.node in ends for one in nouns):
            return 1.5
        closes = nouns[-1].node in pinned and verb.end < len(self.tokens)
        return 0.15 + 0.3 * bool({"who", "that", "which"} & between) if closes else 0.6

    def _voice(self, verb: Placed, before: list[Placed], nodes: Nodes) -> float:
        """The subject is the end named last before the verb, unless the verb is passive."""
        path, said = verb.sense.path, {one.node: one.start for one in before if one.node >= 0}
        subject, other = (said.get(node, said.get(nodes[node].twin, -1)) for node in (verb.spot[0], verb.spot[-1]))
        pronoun = next((word for word in reversed(self.words[: verb.start]) if word not in _BETWEEN), "")
        mutual = all(hop.way in ("~", SAME) for hop in path)
        if mutual and len(path) == 1:
            return 0
        placed = any(one.kind == "earlier" and one.end > one.start for one in before)
        if pronoun in ("we", "i", "but") or (pronoun in ("they", "he", "she") and not placed):
            # "We" are no node, and "they" are one that was spoken of.
            return (3 if pronoun in ("we", "i") else 1.5) * ((subject >= 0) == (pronoun in ("we", "i")))
        if subject == other or mutual or (len(path) > 1 and path == reverse(path)):
            return 0
        auxiliary = next((word for word in reversed(self.words[: verb.start]) if word in _BE | _ACTIVE), "")
        participle = self.tokens[verb.start].is_past and self.words[verb.end - 1] != "by"
        passive = participle and (self.words[verb.end] == "by" or (auxiliary in _BE and verb.end == verb.start + 1))
        if (subject > other) != passive:
            return 0
        return 2.5 if self.overlap(nodes[verb.spot[0]].label, nodes[verb.spot[-1]].label) else 0.3

    def _owner(self, role: Placed, last: Placed) -> float:
        """In "X's director" and "X directors", X is at the other end."""
        if last.end == role.start - 1 and self.words[last.end] == "s":
            return 1.2 * (last.node != _far_end(role))
        owns = last.sense.kind in ("value", "earlier") and last.is_noun and last.end == role.start and last.end
        return 0.8 * bool(owns and last.node not in role.spot)


def _ends(verb: Placed, nodes: Nodes) -> set[int]:
    return {*verb.spot, *(nodes[node].twin for node in verb.spot)}


def _far_end(role: Placed) -> int:
    return role.spot[-1] if role.sense.head == 0 else role.spot[0]
