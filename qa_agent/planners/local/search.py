"""Step 2: a beam search from left to right over the tags, growing a tree."""

from collections import defaultdict
from typing import NamedTuple

from qa_agent.bank.senses import Sense
from qa_agent.linking.tokens import Token
from qa_agent.planners.local.grammar import word_set
from qa_agent.planners.local.tags import Tag
from qa_agent.planners.local.trees import Grower, Nodes, Spot, edges_of, route

BEAM = 48
WINDOW = 3.6
ADVANCE = 0.55  # the share of an unnamed edge's toll that counts while a later word may still name it
_PARTING = {
    "of",
    "by",
    "from",
    "to",
    "with",
    "for",
    "in",
    "at",
    "on",
    "s",
    "than",
    "as",
    "and",
    "have",
    "has",
    "had",
    "did",
    "does",
    "do",
}


class Placed(NamedTuple):
    start: int
    end: int
    sense: Sense
    spot: Spot = ()

    @property
    def node(self) -> int:
        """The node that the words stand for, or -1."""
        return self.spot[self.sense.head] if self.spot and self.sense.head is not None else -1

    @property
    def is_noun(self) -> bool:
        sense = self.sense
        return sense.kind in ("label", "role", "member", "asker", "earlier") or (
            sense.kind == "value" and sense.form == "name"
        )


class Parse(NamedTuple):
    """`cost` leaves out `owed`, the tolls of the edges that no word has named."""

    cost: float = 0
    owed: float = 0
    nodes: Nodes = ()
    placed: tuple[Placed, ...] = ()
    named: frozenset[int] = frozenset()


def is_plural(token: Token) -> bool:
    return (token.word.endswith("s") and token.root != token.word and not token.word.endswith("ss")) or token.word in (
        "people",
        "men",
        "women",
        "children",
    )


def search(tokens: list[Token], tags: list[Tag], grower: Grower, opening: list[Parse] | None = None) -> list[Parse]:
    starting = defaultdict(list)
    for tag in sorted(tags, key=lambda tag: tag.sense.cost):
        starting[tag.start].append(tag)
    beams: dict[int, list[Parse]] = defaultdict(list, {0: opening or [Parse()]})
    bests: dict[int, float] = defaultdict(lambda: 99.0)
    for at in range(len(tokens)):
        cycles = bool(word_set("again") & {token.word for token in tokens[max(at - 3, 0) : at + 3]})
        placements: dict[tuple[Nodes, int], list[tuple[Nodes, Spot]]] = {}
        for parse in _pruned(beams.pop(at, []), BEAM):
            for number, tag in enumerate(starting[at]):
                if (
                    _rank(parse) + tag.sense.cost - ADVANCE * parse.owed * bool(tag.sense.path)
                    > bests[tag.end] + WINDOW
                ):
                    continue
                if not tag.sense.labels:
                    kept = (Placed(*tag),) if tag.sense.kind != "skip" or tag.sense.name else ()
                    grown = [parse._replace(cost=parse.cost + tag.sense.cost, placed=parse.placed + kept)]
                else:
                    if (parse.nodes, number) not in placements:
                        placements[parse.nodes, number] = grower.placements(
                            parse.nodes, tag.sense, cycles and tag.sense.kind == "verb"
                        )
                    step = _Step(parse, tag, tokens, grower)
                    grown = [step.onto(nodes, spot) for nodes, spot in placements[parse.nodes, number]]
                for one in grown:
                    if (rank := _rank(one)) <= bests[tag.end] + WINDOW:
                        bests[tag.end] = min(bests[tag.end], rank)
                        beams[tag.end].append(one)
    return _pruned(beams[len(tokens)], 3 * BEAM)


def _rank(parse: Parse) -> float:
    return parse.cost + ADVANCE * parse.owed


def _pruned(parses: list[Parse], width: int) -> list[Parse]:
    """The best parses. Those that differ only in how they passed over words are one."""
    kept: dict[object, Parse] = {}
    for parse in sorted(parses, key=_rank):
        marks = tuple(
            (one.start, id(one.sense), one.spot)
            for one in parse.placed
            if one.sense.kind != "skip" or one.sense.name == "unknown"
        )
        kept.setdefault((parse.nodes, marks), parse)
        if len(kept) == width:
            break
    return list(kept.values())


class _Step:
    """What it costs to put one tag in each of its possible places, given the words before it."""

    def __init__(self, parse: Parse, tag: Tag, tokens: list[Token], grower: Grower) -> None:
        self.parse, self.tag, self.tokens, self.grower = parse, tag, tokens, grower
        self.before = [one for one in parse.placed if one.spot]
        self.touched = {
            node: one.start
            for one in self.before
            for node in ([one.node] if one.node >= 0 else one.spot)
            if one.is_noun or one.sense.kind == "verb" or one.sense.kind == "value"
        }
        self.touched |= {one.node: one.start for one in self.before if one.is_noun}
        self.pinned = {one.node for one in self.before if one.sense.kind == "value" and one.sense.about.names_one}

    def onto(self, nodes: Nodes, spot: Spot) -> Parse:
        parse, toll = self.parse, self.grower.toll
        one = Placed(*self.tag, spot)
        own = edges_of(nodes, spot) if one.sense.kind != "member" else []
        fresh = [edge for edge in range(max(len(parse.nodes), 1), len(nodes)) if edge not in own]
        redeemed = [edge for edge in own if edge < len(parse.nodes) and edge not in parse.named]
        owed = (
            parse.owed + sum(toll(nodes[edge].hop) for edge in fresh) - sum(toll(nodes[edge].hop) for edge in redeemed)
        )
        cost = one.sense.cost + 0.7 * (nodes[-1].twin >= 0 and len(nodes) > len(parse.nodes))
        if self.before:
            cost += self._nearness(nodes, one) + self._again(one) + self._renaming(nodes, one, own)
        return Parse(parse.cost + cost, owed, nodes, (*parse.placed, one), parse.named.union(own))

    def _gap(self, earlier: Placed) -> list[str]:
        return [token.word for token in self.tokens[earlier.end : self.tag.start]]

    def _nearness(self, nodes: Nodes, one: Placed) -> float:
        """Words that stand together mean things that lie together, and of two like things the later is meant."""
        last, known = self.before[-1], len(self.parse.nodes)
        shared = [node for node in one.spot if node < known]
        anchor = max(shared, key=lambda node: self.touched.get(node, -1)) if shared else nodes[known].parent
        distance = min(len(route(nodes, anchor, node)) - 1 for node in last.spot)
        gap, cost = self._gap(last), 0.12 * min(distance, 3) * (not set(shared) & set(last.spot))
        if not {"and", "but"} & set(gap):
            label, since = nodes[anchor].label, self.touched.get(anchor, -1)
            later = (
                node
                for node, at in self.touched.items()
                if at > since and node not in self.pinned and node not in one.spot
            )
            cost += 0.75 * any(self.grower.catalog.overlap(nodes[node].label, label) for node in later)
        if (
            not gap
            and one.node >= 0
            and last.node >= 0
            and one.node != last.node
            and self.tokens[one.start].gap in (" ", "-", ' "')
        ):
            alike = self.grower.catalog.overlap(nodes[one.node].label, nodes[last.node].label)
            if last.sense.kind in ("test", "filter") or (last.sense.kind == "value" and not last.is_noun):
                cost += 0.5 * one.is_noun
            elif last.is_noun and one.sense.kind == "value" and not is_plural(self.tokens[last.end - 1]):
                cost += 1.2 if last.sense.kind == "value" else 0.45 if alike else 0.3
            elif last.sense.kind == "property" and last.sense.form == "noun" and one.sense.kind in ("value", "test"):
                cost += 0.8
        return cost

    def _again(self, one: Placed) -> float:
        """Two phrases for one node are cheap only side by side: "the film Babe", "who is the director"."""
        sense, cost = one.sense, 0.0
        if sense.kind in ("value", "member"):
            place = one.spot[-1] if sense.kind == "member" else one.node
            for other in (
                other
                for other in self.before
                if other.sense.kind in ("value", "member") and other.sense.name == sense.name
            ):
                if (other.spot[-1] if other.sense.kind == "member" else other.node) == place and (
                    place >= 0 or other.spot == one.spot
                ):
                    cost += 0.5 if {"not", "except", "excluding"} & set(self._gap(other)) else 9
        earlier = (
            next((other for other in reversed(self.before) if other.is_noun and other.node == one.node), None)
            if one.is_noun
            else None
        )
        if earlier is None:
            return cost
        gap, between = self._gap(earlier), [other for other in self.before if other.start > earlier.start]
        spelt_out = bool(between) and between[-1].sense.kind == "property" and between[-1].node == one.node
        kinds = {earlier.sense.kind, sense.kind}
        if "value" in kinds:
            noun, name = (one, earlier) if earlier.sense.kind == "value" else (earlier, one)
            single = len(name.sense.about.mentions) == 1 and name.sense.about.mentions[0].count == 1
            own_name = name.sense.name in self.grower.catalog.labels[name.sense.label].naming
            if noun.sense.kind in ("asker", "member") and own_name:
                return cost + 2
            if spelt_out or not own_name:
                return cost + 0.2 * (not spelt_out)
            cost += 1.3 * (single and noun.sense.kind != "value" and is_plural(self.tokens[noun.end - 1]))
        if "earlier" in kinds:
            return cost + 0.8 * ("value" in kinds)
        if any(other.node != one.node for other in between):
            return cost + 1.2
        if _PARTING & set(gap) - ({"s"} if earlier.sense.kind == "asker" else set()):
            return cost + (0.7 if "value" in kinds or "member" in kinds else 1.4)
        return cost

    def _renaming(self, nodes: Nodes, one: Placed, own: list[int]) -> float:
        """An edge has one verb and one noun at most."""
        if one.sense.kind not in ("verb", "role", "event"):
            return 0
        cost = 0.0
        for other in self.before:
            if other.sense.kind in ("verb", "role", "event") and (
                shared := set(own) & set(edges_of(nodes, other.spot))
            ):
                if other.sense.kind == one.sense.kind and (one.sense.kind == "verb" or other.node == one.node):
                    cost += 1.2 if shared == set(own) else 0.6
                else:
                    cost += 0.15
        return cost
