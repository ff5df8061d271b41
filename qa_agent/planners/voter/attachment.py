"""What it costs to put a tag in each of its possible places, given the words before it."""

from qa_agent.catalog import NUMBERS
from qa_agent.planners.voter.arguments import Sentence
from qa_agent.planners.voter.parses import Parse, Placed
from qa_agent.planners.voter.tags import Tag
from qa_agent.planners.voter.trees import Grower, Nodes, back, edges_of, route

RIVAL_PLACES = 2.2  # how much dearer than a tag's best place another may be
_NAMING = ("verb", "role", "event")
_PARTING = {"of", "by", "from", "to", "with", "for", "in", "at", "on", "s", "than", "and"}
_PARTING |= {"have", "has", "had", "did", "does", "do"}


class Context:
    """One parse, about to take a tag that starts at token `at`."""

    def __init__(self, parse: Parse, at: int, sentence: Sentence, grower: Grower) -> None:
        self.parse, self.at, self.sentence, self.grower = parse, at, sentence, grower
        self.tokens, self.words = sentence.tokens, sentence.words
        self.overlap = grower.catalog.overlap
        self.before = [one for one in parse.placed if one.spot]
        self.nouns = {one.node: one for one in self.before if one.is_noun}
        self.pinned = {one.node for one in self.before if one.sense.kind == "value" and one.sense.about.names_one}
        # When each node was last spoken of. A verb opens a place for its object.
        self.touched = {node: one.start for one in self.before if one.sense.kind in _NAMING for node in one.spot}
        self.touched |= {one.node: one.start for one in self.before if one.sense.kind == "value" and one.node >= 0}
        self.touched |= {node: one.start for node, one in self.nouns.items()}

    def grown(self, tag: Tag, cycles: bool, ceiling: float, ahead: frozenset[str]) -> list[Parse]:
        """`ahead` holds the types that words after the tag could name."""
        parse, sense, found = self.parse, tag.sense, []
        firm, names = not sense.path and sense.kind != "asker", sense.kind != "member"
        both_ways = sense.head is None and len(sense.path) == 1 and sense.path[0] == back(sense.path[0])
        base = parse.cost + sense.cost
        for move in self.grower.moves(parse.nodes, parse.named, sense.labels, sense.path, firm, names, cycles, ahead):
            if base + move.least > ceiling:
                break
            if both_ways and move.spot[0] > move.spot[-1]:
                continue
            one, cost = Placed(*tag, move.spot), base + move.cost
            if self.before:
                cost += self._nearness(move.nodes, one) + self._twice(one) + self._renaming(move.nodes, one)
                cost += self.sentence.cost(one, self.before, move.nodes, self.pinned)
            rank = cost + move.least - move.cost
            ceiling = min(ceiling, rank + RIVAL_PLACES)
            found.append(Parse(cost, move.owed, move.nodes, (*parse.placed, one), move.named, rank))
        return found

    def _gap(self, earlier: Placed) -> list[str]:
        return self.words[earlier.end : self.at]

    def _nearness(self, nodes: Nodes, one: Placed) -> float:
        """Words that stand together mean things that lie together, and of two like things the later is meant."""
        last, known = self.before[-1], len(self.parse.nodes)
        shared = [node for node in one.spot if node < known]
        anchor = max(shared, key=lambda node: self.touched.get(node, -1)) if shared else nodes[known].parent
        gap, cost = self._gap(last), 0.0
        if shared and not self.touched.keys() & shared and last.kind == "asker":
            return 0  # the other end of a path that was laid in advance
        if anchor not in last.spot and not set(shared) & set(last.spot):
            cost = 0.12 * min(3, *(len(route(nodes, anchor, node)) - 1 for node in last.spot))
        if "and" not in gap and "but" not in gap:
            since, label = self.touched.get(anchor, -1), nodes[anchor].label
            later = (node for node, at in self.touched.items() if at > since and node not in one.spot)
            cost += 0.75 * any(node not in self.pinned and self.overlap(nodes[node].label, label) for node in later)
        if (
            not gap
            and last.end > last.start
            and one.node >= 0
            and last.node >= 0
            and self.tokens[self.at].gap.strip(' "#') in ("", "-")
        ):
            cost += self._compound(nodes, last, one)
        return cost

    def _compound(self, nodes: Nodes, last: Placed, one: Placed) -> float:
        """Side by side, an adjective goes with its noun, and a name with the noun for its own kind."""
        kinds = last.sense.kind, one.sense.kind
        if kinds == ("super", "property") and one.sense.form == "noun" and last.sense.name not in ("", one.sense.name):
            held = self.grower.catalog.owners[one.sense.owner].properties[one.sense.name]
            return 1.2 * (held.kind in NUMBERS)  # "The largest budget" is about the budget, whatever else is large.
        if one.node == last.node:
            label = self.grower.catalog.labels[one.sense.label] if kinds == ("value", "label") else None
            if label and label.person and last.sense.name in label.naming and self.tokens[one.end - 1].is_plural:
                return 1.2  # "Paris customers" are not called Paris.
            # "A Hitchcock film" is not the film Hitchcock.
            some = last.is_noun and self.words[last.start - 1 : last.start] in (["a"], ["an"], ["any"])
            return (
                0
                if set(kinds) != {"value", "label"}
                else 2.2
                if some and kinds[0] == "value" and self._is_title(last)
                else -0.4
            )
        if kinds[0] in ("test", "filter") or (kinds[0] == "value" and not last.is_noun):
            return 0.5 * one.is_noun
        if kinds == ("value", "label") and self.overlap(nodes[one.node].label, nodes[last.node].label):
            return 1.2
        if kinds[0] == "member" and one.is_noun:
            return 0.5
        if last.is_noun and kinds[1] == "value" and not self.tokens[last.end - 1].is_plural:
            return 1.2 if kinds[0] == "value" else 0.2
        if kinds[0] == "asker" and last.sense.name == "what" and kinds[1] in ("label", "role", "property"):
            return 1.5
        return 0.8 * (kinds[0] == "property" and last.sense.form == "noun" and kinds[1] in ("value", "test"))

    def _is_title(self, name: Placed) -> bool:
        return self.grower.catalog.labels[name.sense.label].properties[name.sense.name].role != "category"

    def _twice(self, one: Placed) -> float:
        """Two phrases for one node are cheap only side by side: "the film Babe", "who is the director"."""
        sense, cost = one.sense, 0.0
        for other in self.before if sense.kind in ("value", "member") else ():
            same = other.holder == one.holder and (one.holder >= 0 or other.spot == one.spot)
            if same and other.sense.kind in ("value", "member") and other.sense.name == sense.name:
                if (
                    sense.form == "class"
                    and [m.tests for m in other.sense.about.mentions] == [m.tests for m in sense.about.mentions]
                    and other.sense.about.mentions[0].text != sense.about.mentions[0].text
                ):
                    continue  # two words for one value
                cost += 0.5 if {"not", "except", "excluding"} & set(self._gap(other)) else 9
        earlier = self.nouns.get(one.node) if one.is_noun else None
        if earlier is None:
            return cost
        gap, between = self._gap(earlier), [other for other in self.before if other.start > earlier.start]
        kinds = {earlier.sense.kind, sense.kind}
        if "earlier" in kinds:
            acts = "asker" in kinds and bool({"do", "does", "did"} & set(gap))  # in "who did they call", who is another
            return cost + 0.8 * ("value" in kinds and earlier.end > earlier.start) + 2 * acts
        if "value" in kinds:
            noun, name = (one, earlier) if earlier.sense.kind == "value" else (earlier, one)
            own_name = name.sense.name in self.grower.catalog.labels[name.sense.label].naming
            if noun.sense.kind in ("asker", "member") and own_name:
                return cost + 2
            if between and between[-1].sense.kind == "property" and between[-1].node == one.node:
                return cost
            if not own_name:
                return cost + 0.2 + 0.8 * any(other.node != one.node for other in between)
            single = sum(mention.count for mention in name.sense.about.mentions) == 1
            cost += 1.3 * (single and noun.sense.kind != "value" and self.tokens[noun.end - 1].is_plural)
        if any(other.node != one.node for other in between):
            return cost + 1.2
        if _PARTING & set(gap) - ({"s"} if earlier.sense.kind == "asker" else set()):
            return cost + (0.7 if "value" in kinds or "member" in kinds else 1.4)
        return cost

    def _renaming(self, nodes: Nodes, one: Placed) -> float:
        """An edge has one verb and one noun at most."""
        cost, own = 0.0, edges_of(nodes, one.spot)
        for other in self.before if one.sense.kind in _NAMING else ():
            if other.sense.kind in _NAMING and (shared := set(own) & set(edges_of(nodes, other.spot))):
                alike = other.sense.kind == one.sense.kind and (one.sense.kind == "verb" or other.node == one.node)
                alike = alike and "same" not in (one.sense.about, other.sense.about)
                cost += 0.1 if not alike else 1.2 if shared == set(own) else 0.6
        return cost
