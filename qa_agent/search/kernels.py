"""The compiled loops. Loading numba takes over a second, so only indexing and repeated searches come here."""

import numpy as np
from numba import njit

from qa_agent.search.links import HUB, Links

WORLDS = 64
BY_TWO_HOPS, BY_THREE_HOPS = 20, 5
# The eight bits of a byte, each in a byte of its own, so that one addition serves eight worlds.
SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


@njit(cache=True, nogil=True)
def _keep_best(best: np.ndarray, filled: int, node: int, value: np.ndarray) -> int:
    """Insert the node into a short list sorted by falling value, and return the list's new length."""
    if filled == len(best) and value[node] <= value[best[filled - 1]]:
        return filled
    place = min(filled, len(best) - 1)
    while place and value[best[place - 1]] < value[node]:
        best[place] = best[place - 1]
        place -= 1
    best[place] = node
    return min(filled + 1, len(best))


@njit(cache=True, nogil=True)
def _pass_on(
    starts: np.ndarray, ends: np.ndarray, middle: int, share: float, into: np.ndarray, met: np.ndarray, count: int
) -> int:
    """Divide the share among the middle node's neighbours, listing those that get their first."""
    degree = starts[middle + 1] - starts[middle]
    if degree <= HUB:
        part = share / degree
        for edge in range(starts[middle], starts[middle + 1]):
            other = ends[edge]
            if into[other] == 0:
                met[count] = other
                count += 1
            into[other] += part
    return count


@njit(cache=True, nogil=True)
def witnesses(
    starts: np.ndarray,
    ends: np.ndarray,
    nodes: np.ndarray,
    visible: np.ndarray,
    lengths: np.ndarray,
    pairs: np.ndarray,
    ties: np.ndarray,
) -> int:
    """For each node, the visible nodes that say most about it. Returns how many rows were filled.

    A row of `pairs` is the node's place in `nodes` and the witness. Its row of `ties` is whether they are adjacent,
    and how much of the node's weight reaches the witness in two hops and in three.
    """
    size = len(visible)
    two, three, taken = np.zeros(size), np.zeros(size), np.zeros(size, np.int32)
    alike = np.zeros(size)
    met_two, met_three = np.zeros(size, np.int32), np.zeros(size, np.int32)
    relays, by_two = np.zeros(BY_TWO_HOPS, np.int32), np.zeros(BY_TWO_HOPS, np.int32)
    by_three = np.zeros(BY_THREE_HOPS, np.int32)
    # With a literal 0, numba would compile each helper a second time.
    none = len(nodes[:0])
    row = none
    for place in range(len(nodes)):
        node, first = nodes[place], row
        twos = threes = relayed = kept_two = kept_three = none
        taken[node] = place + 1
        for edge in range(starts[node], starts[node + 1]):
            twos = _pass_on(starts, ends, ends[edge], 1.0, two, met_two, twos)
            if visible[ends[edge]]:
                pairs[row, 1], taken[ends[edge]] = ends[edge], place + 1
                row += 1
        adjacent = row
        for index in range(twos):
            other = met_two[index]
            if other != node:
                relayed = _keep_best(relays, relayed, other, two)
            if visible[other] and taken[other] != place + 1:
                alike[other] = two[other] / lengths[other]
                kept_two = _keep_best(by_two, kept_two, other, alike)
        for index in range(kept_two):
            pairs[row, 1], taken[by_two[index]] = by_two[index], place + 1
            row += 1
        for index in range(relayed):
            threes = _pass_on(starts, ends, relays[index], two[relays[index]], three, met_three, threes)
        for index in range(threes):
            other = met_three[index]
            if visible[other] and taken[other] != place + 1:
                kept_three = _keep_best(by_three, kept_three, other, three)
        for index in range(kept_three):
            pairs[row, 1] = by_three[index]
            row += 1
        for index in range(first, row):
            pairs[index, 0] = place
            ties[index, 0] = index < adjacent
            ties[index, 1] = two[pairs[index, 1]]
            ties[index, 2] = three[pairs[index, 1]]
        for index in range(twos):
            two[met_two[index]] = 0
        for index in range(threes):
            three[met_three[index]] = 0
    return row


def spread(links: Links, reached: np.ndarray, worth: np.ndarray, nearness: np.ndarray) -> None:
    _spread(links.starts, links.ends, reached, worth, nearness)


@njit(cache=True, nogil=True)
def _spread(starts: np.ndarray, ends: np.ndarray, reached: np.ndarray, worth: np.ndarray, nearness: np.ndarray) -> None:
    """One breadth-first search for all worlds, a bit each, from the nodes whose bits are set in `reached`.

    A node first reached in a world after h hops gains worth[h] in that world's byte of `nearness`.
    """
    size = len(reached)
    fresh, arriving = reached.copy(), np.zeros(size, np.uint64)
    frontier = np.zeros(size + 1, np.uint32)
    for hops in range(len(worth)):
        count = 0
        for node in range(size):
            frontier[count] = node
            count += fresh[node] != 0
        if not count:
            break
        for index in range(count):
            node = frontier[index]
            worlds = fresh[node]
            for byte in range(8):
                nearness[node, byte] += SPREAD[(worlds >> np.uint64(8 * byte)) & np.uint64(255)] * worth[hops]
            for edge in range(starts[node], starts[node + 1]):
                arriving[np.uint32(ends[np.uint64(edge)])] |= worlds
        for node in range(size):
            fresh[node] = arriving[node] & ~reached[node]
            reached[node] |= arriving[node]


@njit(cache=True, nogil=True)
def tally(nearness: np.ndarray, nodes: np.ndarray, counts: np.ndarray) -> None:
    for node in nodes:
        for world in range(WORLDS):
            counts[nearness[node, world], world] += 1


@njit(cache=True, nogil=True)
def vote(nearness: np.ndarray, nodes: np.ndarray, ballots: np.ndarray, votes: np.ndarray) -> None:
    for node in nodes:
        total = 0
        for world in range(WORLDS):
            total += ballots[nearness[node, world], world]
        votes[node] = total
