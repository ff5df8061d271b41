"""Places boxes so that distances on the page follow distances in the graph, and no two boxes overlap."""

import math
import random
from collections import deque
from itertools import combinations

ROUNDS = 30
LINK_LENGTH = 150
STRETCH = 1.45  # boxes and screens are wider than they are tall
MARGIN = 22
LABEL_ROOM = 85, 30  # more, across and down, between boxes that are linked

Point = list[float]


def layout(sizes: list[tuple[float, float]], links: list[tuple[int, int]]) -> list[Point]:
    """The centre of each box. The same graph always gives the same picture."""
    rng = random.Random(0)
    wanted = _distances(len(sizes), links)
    # Small graphs are cheap to lay out, and there one crossing shows, so the best of several is taken.
    tries = [_relaxed(len(sizes), wanted, rng) for _ in range(8 if len(sizes) <= 30 else 1)]
    points = _level(min(tries, key=lambda points: _stress(points, wanted)))
    length = LINK_LENGTH * (1.25 if len(sizes) <= 15 else 1)
    points = [[x * length * STRETCH, y * length] for x, y in points]
    linked = {(min(pair), max(pair)) for pair in links}
    for _ in range(200):
        if not _push_apart(points, sizes, linked):
            break
        points = [[x * 1.01, y * 1.01] for x, y in points]
    return points


def _distances(count: int, links: list[tuple[int, int]]) -> list[tuple[int, int, float]]:
    near: list[set[int]] = [set() for _ in range(count)]
    for first, second in links:
        near[first].add(second)
        near[second].add(first)
    hops = []
    for start in range(count):
        seen, queue = {start: 0}, deque([start])
        while queue:
            here = queue.popleft()
            for there in near[here] - seen.keys():
                seen[there] = seen[here] + 1
                queue.append(there)
        hops.append(seen)
    apart = 1 + max((max(seen.values()) for seen in hops), default=0) / 2
    return [(first, second, hops[first].get(second, apart)) for first, second in combinations(range(count), 2)]


def _relaxed(count: int, wanted: list[tuple[int, int, float]], rng: random.Random) -> list[Point]:
    """Stress is lowered by stochastic gradient descent: one pair at a time moves towards its wanted distance."""
    points = [[rng.random(), rng.random()] for _ in range(count)]
    pairs = list(wanted)
    widest = max((distance for _, _, distance in pairs), default=1) ** 2
    for turn in range(ROUNDS):
        rate = widest * (0.05 / widest) ** (turn / (ROUNDS - 1))
        rng.shuffle(pairs)
        for first, second, distance in pairs:
            a, b = points[first], points[second]
            dx, dy = a[0] - b[0], a[1] - b[1]
            now = math.hypot(dx, dy) or 1e-9
            share = min(rate / distance**2, 1) * (now - distance) / now / 2
            a[0], a[1] = a[0] - dx * share, a[1] - dy * share
            b[0], b[1] = b[0] + dx * share, b[1] + dy * share
    return points


def _stress(points: list[Point], wanted: list[tuple[int, int, float]]) -> float:
    return sum((math.dist(points[first], points[second]) / distance - 1) ** 2 for first, second, distance in wanted)


def _level(points: list[Point]) -> list[Point]:
    """Centred, and turned so that the long side lies across the page with the first node on the left."""
    spots = [complex(x, y) for x, y in points]
    centre = sum(spots) / max(len(spots), 1)
    axis = sum((spot - centre) ** 2 for spot in spots) ** 0.5 or 1
    spots = [(spot - centre) * abs(axis) / axis for spot in spots]
    side = -1 if spots and spots[0].real > 0 else 1
    return [[spot.real * side, spot.imag] for spot in spots]


def _push_apart(points: list[Point], sizes: list[tuple[float, float]], linked: set[tuple[int, int]]) -> bool:
    """Overlapping boxes move the shorter way. Says whether any overlapped."""
    moved = False
    for first, second in combinations(range(len(points)), 2):
        a, b = points[first], points[second]
        room = LABEL_ROOM if (first, second) in linked else (0, 0)
        across = (sizes[first][0] + sizes[second][0]) / 2 + MARGIN + room[0] - abs(a[0] - b[0])
        if across > 0 and (down := (sizes[first][1] + sizes[second][1]) / 2 + MARGIN + room[1] - abs(a[1] - b[1])) > 0:
            axis = 1 if down < across else 0
            push = math.copysign(min(across, down) / 2 + 1, a[axis] - b[axis])
            a[axis] += push
            b[axis] -= push
            moved = True
    return moved
