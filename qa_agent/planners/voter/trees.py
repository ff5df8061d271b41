"""A tree over the schema, and the one move that grows it: a tag merges with it, or joins it by a short walk."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from qa_agent.catalog import Catalog, Hop
from qa_agent.planners.voter.tags import COMPARING, LESS, MORE

LONGEST_WALK = 4
WALKS_KEPT = 7
MOST_NODES = 9
NODE = 0.15  # of two readings, the one with fewer things is likelier
CYCLE = 0.6
PASSING = 0.6  # walking past a node that the word could have meant
HOPE = 0.85  # the share of an unnamed edge's toll that is waived while a later word may still name it


class Node(NamedTuple):
    """`firm` if a word chose the label, and not just an edge's end. A `twin` is the same node as another: a cycle."""

    label: str
    firm: bool = False
    parent: int = -1
    hop: Hop | None = None
    twin: int = -1


Nodes = tuple[Node, ...]
Spot = tuple[int, ...]  # the node under each of a sense's labels


class Move(NamedTuple):
    least: float  # the cost, with the tolls that are likely to remain
    cost: float
    owed: float
    nodes: Nodes
    spot: Spot
    named: frozenset[int]


@cache
def back(hop: Hop) -> Hop:
    if hop.way in COMPARING:
        return Hop(hop.target, {MORE: LESS, LESS: MORE}.get(hop.way, hop.way), hop.types, hop.source)
    return hop.back()


def neighbours(nodes: Nodes, at: int) -> Iterator[tuple[int, Hop]]:
    for index, node in enumerate(nodes):
        if node.hop and node.parent == at:
            yield index, node.hop
        elif node.hop and index == at:
            yield node.parent, back(node.hop)


def route(nodes: Nodes, start: int, end: int) -> list[int]:
    """The nodes from one to the other. A node always comes after its parent."""
    if start == end:
        return [start]
    return (
        [start, *route(nodes, nodes[start].parent, end)]
        if start > end
        else [*route(nodes, start, nodes[end].parent), end]
    )


def beyond(nodes: Nodes, near: int, far: int) -> set[int]:
    """The nodes on the far side of an edge."""
    return {index for index in range(len(nodes)) if near not in route(nodes, far, index)}


def edges_of(nodes: Nodes, spot: Spot) -> list[int]:
    """An edge goes by the later of its two nodes."""
    return [max(pair) for pair in zip(spot, spot[1:], strict=False)]


class Grower:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.hops_from, self.toll, self.walks = cache(catalog.hops_from), cache(self._toll), cache(self._walks)
        self._edges, self._arrivals = cache(catalog.edges_of), cache(self._arrive)
        self.placements, self.moves = lru_cache(5000)(self._placements), lru_cache(5000)(self._moves)

    def owed(self, nodes: Nodes, named: frozenset[int], ahead: frozenset[str]) -> tuple[float, float]:
        """The tolls of the unnamed edges: in full, and as likely to be left once the words ahead have named theirs."""
        full = likely = 0.0
        for at, node in enumerate(nodes):
            if node.hop and at not in named:
                toll = self.toll(node.hop)
                full += toll
                likely += toll * (1 - HOPE) if ahead.intersection(node.hop.types) else toll
        return full, likely

    def _moves(
        self,
        nodes: Nodes,
        named: frozenset[int],
        labels: tuple[str, ...],
        path: tuple[Hop, ...],
        firm: bool,
        names: bool,
        cycles: bool,
        ahead: frozenset[str],
    ) -> list[Move]:
        """The placements with what each costs, cheapest first. `names` says whether the path's edges count as named."""
        moves = []
        for grown, spot in self.placements(nodes, labels, path, firm, cycles):
            now = named.union(edges_of(grown, spot)) if path and names else named
            cost = NODE * (len(grown) - len(nodes)) + CYCLE * (len(grown) > len(nodes) and grown[-1].twin >= 0)
            passed = [node.label for node in grown[len(nodes) : -1]] if not path else []
            cost += PASSING * any(self.catalog.overlap(label, labels[0]) for label in passed)
            full, likely = self.owed(grown, now, ahead)
            moves.append(Move(cost + likely, cost, full, grown, spot, now))
        return sorted(moves, key=lambda move: move.least)

    def _placements(
        self, nodes: Nodes, labels: tuple[str, ...], path: tuple[Hop, ...], firm: bool, cycles: bool
    ) -> list[tuple[Nodes, Spot]]:
        """Every way to lay a path, or a lone label, on the tree."""
        if not nodes:
            return list(self._spread((Node(labels[0], firm),), 0, path, 0, False, False))
        found: dict[tuple[Nodes, Spot], None] = {}
        for at, node in enumerate(nodes):
            for index, label in enumerate(labels) if node.twin < 0 else ():
                outer = index in (0, len(path))
                if (merged := self._merged(nodes, at, label, firm, path, index)) is not None:
                    found |= dict.fromkeys(self._spread(merged, at, path, index, True, cycles and outer))
                for walk, last in self._arrivals(node.label, label, firm, path, index) if outer else ():
                    if len(nodes) + len(walk) + len(path) > MOST_NODES:
                        break
                    grown, end = nodes, at
                    for hop in walk[:-1]:
                        grown, end = (*grown, Node(hop.target, False, end, hop)), len(grown)
                    grown, end = (*grown, Node(last.label, last.firm, end, walk[-1])), len(grown)
                    for placed in self._spread(grown, end, path, index, False, False) if path else [(grown, (end,))]:
                        found[placed] = None
        return list(found)

    def _arrive(
        self, source: str, label: str, firm: bool, path: tuple[Hop, ...], index: int
    ) -> list[tuple[tuple[Hop, ...], Node]]:
        """The walks that end at a node which can take a label, shortest first, each with that node."""
        walks, found = self.walks(source, label), []
        # A path brings edges of its own, so it is joined only by the shortest walks.
        for walk in (walk for walk in walks if not path or len(walk) == len(walks[0]) <= 3):
            step = (Node(walk[-1].source), Node(walk[-1].target, False, 0, walk[-1]))
            if merged := self._merged(step, 1, label, firm, path, index):
                found.append((walk, merged[1]))
        return found

    def _merged(
        self, nodes: Nodes, at: int, label: str, firm: bool, path: tuple[Hop, ...] = (), index: int = 0
    ) -> Nodes | None:
        """The tree with a node taking on a label too, if one node can have both."""
        node, labels = nodes[at], self.catalog.labels
        if node.label == label or label in labels[node.label].within:
            return nodes if node.firm or not firm else (*nodes[:at], node._replace(firm=True), *nodes[at + 1 :])
        if not self.catalog.overlap(node.label, label):
            return None
        if not firm:
            hop = path[index] if index < len(path) else back(path[-1]) if path else None
            return (
                nodes if hop is None or hop.way in COMPARING or self._edges(hop._replace(source=node.label)) else None
            )
        fits = all(hop.way in COMPARING or self._edges(hop._replace(source=label)) for _, hop in neighbours(nodes, at))
        if not fits or (node.firm and node.label not in labels[label].within):
            return None
        return (*nodes[:at], node._replace(label=label, firm=True), *nodes[at + 1 :])

    def _spread(
        self, nodes: Nodes, at: int, path: tuple[Hop, ...], index: int, reuse: bool, cycles: bool
    ) -> Iterator[tuple[Nodes, Spot]]:
        """Lay a path over the tree, with its node number `index` on the tree's node `at`."""
        behind = tuple(back(hop) for hop in reversed(path[:index]))
        for grown, first in self._follow(nodes, (at,), behind, reuse, cycles):
            for whole, second in self._follow(grown, (at,), path[index:], reuse, cycles):
                spot = (*first[:0:-1], *second)
                if len(set(spot)) == len(spot) and len(whole) <= MOST_NODES:
                    yield whole, spot

    def _follow(
        self, nodes: Nodes, trail: Spot, hops: tuple[Hop, ...], reuse: bool, cycles: bool
    ) -> Iterator[tuple[Nodes, Spot]]:
        if not hops:
            yield nodes, trail
            return
        hop = hops[0]
        for other, known in neighbours(nodes, trail[-1]) if reuse else ():
            same = known.types == hop.types and (known.way == hop.way or (hop.way == "~" and known.way in "<>"))
            if same and other not in trail and self.catalog.overlap(nodes[other].label, hop.target):
                yield from self._follow(nodes, (*trail, other), hops[1:], True, cycles)
            elif set(known.types) < set(hop.types) and known.way == hop.way and other not in trail:
                edge = max(other, trail[-1])  # "wrote or directed" widens an edge that was only guessed
                wider = (
                    *nodes[:edge],
                    nodes[edge]._replace(hop=hop if edge == other else back(hop)),
                    *nodes[edge + 1 :],
                )
                yield from self._follow(wider, (*trail, other), hops[1:], True, cycles)
        yield from self._follow(
            (*nodes, Node(hop.target, False, trail[-1], hop)), (*trail, len(nodes)), hops[1:], False, cycles
        )
        for twin, node in enumerate(nodes) if cycles and len(hops) == 1 and hop.way not in COMPARING else ():
            if twin != trail[-1] and node.twin < 0 and self.catalog.overlap(node.label, hop.target):
                yield (*nodes, Node(hop.target, False, trail[-1], hop, twin)), (*trail, len(nodes))

    def rivals(self, hop: Hop) -> list[Hop]:
        """The edges that join the same two labels, this one among them."""
        return [other for other in self.hops_from(hop.source) if self.catalog.overlap(other.target, hop.target)]

    def _ways(self, label: str) -> list[Hop]:
        """The edges from a label. Two that are as many as each other, like sender and receiver, also go as one."""
        hops = self.hops_from(label)
        pairs = [(one, other) for one, other in combinations(hops, 2) if one.target == other.target != label]
        pairs = [pair for pair in pairs if len(self.rivals(pair[0])) == 2]
        even = [pair for pair in pairs if len({sum(edge.count for edge in self._edges(hop)) for hop in pair}) == 1]
        return hops + [
            Hop(a.source, a.way if a.way == b.way else "~", a.types + b.types, a.target)
            for a, b in even
            if a.types != b.types
        ]

    def _toll(self, hop: Hop) -> float:
        """What an edge costs when no word names it."""
        if hop.way in COMPARING:
            return 3
        if len(hop.types) > 1:
            return 0.85
        counts = {other: sum(edge.count for edge in self._edges(other)) for other in self.rivals(hop)}
        own = sum(edge.count for edge in self._edges(hop))
        cost = 0.45 if len(counts) <= 1 else min(1.0 - 0.22 * math.log(max(own, 1) / sum(counts.values())), 2.0)
        return cost + 0.7 * self.catalog.overlap(hop.source, hop.target)

    def _walks(self, source: str, target: str) -> list[tuple[Hop, ...]]:
        found: list[tuple[Hop, ...]] = []
        level: list[tuple[Hop, ...]] = [()]
        for length in range(1, LONGEST_WALK + 1):
            if found and length > min(len(found[0]) + 1, 3):
                break
            level = [(*walk, hop) for walk in level[:200] for hop in self._ways(walk[-1].target if walk else source)]
            level = [
                walk
                for walk in level
                if length < 3 or not any(one.mirrors(other) for one, other in zip(walk, walk[1:], strict=False))
            ]
            found += [walk for walk in level if self.catalog.overlap(walk[-1].target, target)]
        return sorted(found, key=lambda walk: (len(walk), sum(map(self.toll, walk))))[
            : max(WALKS_KEPT, sum(len(walk) == 1 for walk in found))
        ]
