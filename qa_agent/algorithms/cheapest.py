"""Dijkstra's search, for the links that lie on the cheapest paths from a node."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Link(NamedTuple):
    """One way along a relationship. A path may go on from its `end` only if it is `passable`."""

    start: str
    end: str
    id: str
    cost: float
    passable: bool = True


def cheapest_links(leaving: Mapping[str, Sequence[Link]], start: str, ends: Iterable[str], with_ties: bool) -> set[str]:
    """The ids of the links on a cheapest path to each end, or on all that tie. No cost may be negative."""
    arriving = _last_links(leaving, start)
    links: set[str] = set()
    waiting = [end for end in ends if end in arriving]
    seen = set(waiting)
    while waiting:
        last = arriving.get(waiting.pop(), [])
        for link in last if with_ties else last[:1]:
            links.add(link.id)
            if link.start not in seen:
                seen.add(link.start)
                waiting.append(link.start)
    return links


def _last_links(leaving: Mapping[str, Sequence[Link]], start: str) -> dict[str, list[Link]]:
    """For each node that can be reached, the last link of each cheapest path to it."""
    costs: dict[str, float] = {start: 0}
    arriving: dict[str, list[Link]] = {}
    queue = sorted((link.cost, link) for link in leaving.get(start, ()))
    while queue:
        cost, link = heapq.heappop(queue)
        if link.end not in costs:
            costs[link.end], arriving[link.end] = cost, [link]
            for onward in leaving.get(link.end, ()) if link.passable else ():
                heapq.heappush(queue, (cost + onward.cost, onward))
        elif link.end != start and math.isclose(cost, costs[link.end]):
            arriving[link.end].append(link)
    return arriving
