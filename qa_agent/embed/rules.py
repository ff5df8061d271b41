"""Each method's walk, as a Rule for the engine. Walks cross a relationship in either direction."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays, distinct
from qa_agent.embed import names, patterns
from qa_agent.embed.walks import Adjacency, Rule, adjacency, free_moves
from qa_agent.errors import UsageError

MAX_METAPATH = 20
ANY_PATTERN = ".+"


def keep_edges(graph: GraphArrays, kept: np.ndarray) -> GraphArrays:
    return replace(graph, source=graph.source[kept], target=graph.target[kept], type=graph.type[kept])


def within(graph: GraphArrays, types: Sequence[str]) -> GraphArrays:
    """Only the named types, or all if none is named, and no loops."""
    kept = graph.source != graph.target
    if types:
        kept &= np.isin(graph.type, [names.find(name, graph.types, "relationship type") for name in types])
    if not kept.any():
        raise UsageError("There are no relationships between two nodes to walk. Load some, or name other --types.")
    return keep_edges(graph, kept)


def both_ways(graph: GraphArrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.r_[graph.source, graph.target], np.r_[graph.target, graph.source], np.r_[graph.type, graph.type]


def untyped(graph: GraphArrays) -> Adjacency:
    return adjacency(graph.count, *both_ways(graph)[:2])


def uniform(graph: GraphArrays, p: float = 1.0, q: float = 1.0) -> Rule:
    """DeepWalk, or with p and q, node2vec."""
    edges = untyped(graph)
    return Rule(edges, free_moves(edges), back=1 / p, away=1 / q)


def subgraph(graph: GraphArrays) -> Rule:
    """One of the node's types, then one of its edges of that type."""
    edges = adjacency(graph.count, *both_ways(graph))
    return Rule(edges, free_moves(edges), runs_alike=True)


def metapath(graph: GraphArrays, typed: Sequence[str]) -> Rule:
    """A neighbour with the next label. A path that does not end as it began is walked there and back."""
    if not 2 <= len(typed) <= MAX_METAPATH:
        raise UsageError(f"A metapath has 2 to {MAX_METAPATH} labels. Choose from: {names.listed(graph.labels)}.")
    labels = [graph.labels[names.find(name, graph.labels, "label")] for name in typed]
    if labels[0] != labels[-1]:
        labels += labels[-2::-1]
    source, target, _ = both_ways(graph)
    reached, hops = graph.having(labels[:1]), []
    for place, (here, there) in enumerate(pairwise(labels), 1):
        fits = np.flatnonzero(graph.having([here])[source] & graph.having([there])[target])
        onward = target[fits[reached[source[fits]]]]
        if not len(onward):
            sets = distinct(graph.label_set[target[reached[source]]])
            choices = names.listed(sorted({label for number in sets for label in graph.label_sets[number]}))
            path = ",".join(labels[:place])
            raise UsageError(f"No path in the graph goes from {path} on to {there}. What can come next: {choices}.")
        reached = _mask(graph.count, onward)
        hops.append(fits)
    order, symbols = np.concatenate(hops), np.arange(len(hops))
    moves = np.full((len(hops), len(hops)), -1, np.int32)
    moves[symbols, symbols] = (symbols + 1) % len(hops)
    return Rule(adjacency(graph.count, source[order], target[order], symbols.repeat(list(map(len, hops)))), moves)


def pattern(graph: GraphArrays, text: str) -> Rule:
    """Types that spell the pattern, there and back. A neighbour's chance is in inverse proportion to its degree."""
    parsed = patterns.parse(text, graph.types)
    _check_match(graph, parsed, text)
    edges = adjacency(graph.count, *both_ways(graph))
    return Rule(edges, parsed.there_and_back(), weights=np.r_[0, np.cumsum(1 / edges.degrees[edges.neighbour])])


def _check_match(graph: GraphArrays, parsed: patterns.Pattern, text: str) -> None:
    source, target, type = both_ways(graph)
    ready = np.zeros((len(parsed.steps), graph.count), bool)
    ready[list(parsed.first)] = True
    waiting, furthest = set(parsed.first), np.ones(graph.count, bool)
    while waiting:
        waiting.remove(step := min(waiting))
        reached = _mask(graph.count, target[ready[step, source] & parsed.steps[step][type]])
        if reached.any():
            if step in parsed.last:
                return
            furthest = reached
        waiting |= {after for after in parsed.follows[step] if (reached & ~ready[after]).any()}
        ready[list(parsed.follows[step])] |= reached
    choices = names.listed([graph.types[number] for number in distinct(type[furthest[source]])])
    raise UsageError(f'No path in the graph matches "{text}". Where it stops, the types that can come next: {choices}.')


def _mask(count: int, nodes: np.ndarray) -> np.ndarray:
    return np.bincount(nodes, minlength=count) > 0


def kinds(graph: GraphArrays, preferred: Sequence[str] = ()) -> tuple[np.ndarray, list[str]]:
    """One label for each node, as places in a list of them. Of several, the commonest that most nodes lack."""
    holders: dict[str, int] = {}
    for labels, count in zip(graph.label_sets, np.bincount(graph.label_set).tolist(), strict=False):
        for label in labels:
            holders[label] = holders.get(label, 0) + count
    wanted = {name.casefold() for name in preferred}

    def rank(label: str) -> tuple[bool, bool, int]:
        count = holders.get(label, 0)
        broad = 2 * count > graph.count
        return label.casefold() not in wanted, broad, count if broad else -count

    chosen, places = np.unique([min(labels, key=rank, default="") for labels in graph.label_sets], return_inverse=True)
    return places[graph.label_set], chosen.tolist()


def usual_metapath(graph: GraphArrays, through: int | None = None) -> tuple[str, ...]:
    """The commonest pair of joined labels (for one type, if given), with the commonest third label beside them."""
    kind, labels = kinds(graph)
    pairs = kind[graph.source] * len(labels) + kind[graph.target]
    labelled = np.array([bool(label) for label in labels])[kind]
    usable = labelled[graph.source] & labelled[graph.target]

    def commonest(among: np.ndarray) -> list[tuple[int, int]]:
        found, counts = np.unique(pairs[usable & among], return_counts=True)
        return [divmod(pair, len(labels)) for pair in found[np.argsort(-counts, kind="stable")].tolist()]

    firsts = commonest(usable if through is None else graph.type == through)
    if not firsts:
        raise UsageError("A metapath needs labels, and the joined nodes have none. Use another --method.")
    path = list(firsts[0])
    for pair in commonest(usable):
        if len(third := set(pair) - set(path)) == 1 and pair[0] != pair[1]:
            path = [*path, *third] if path[-1] in pair else [*third, *path]
            break
    return tuple(labels[number] for number in path)


def usual_pattern(graph: GraphArrays, target: int, helper: int) -> str:
    """The dissertation's `H [^T]+ H T`, or any types where no path matches that."""
    t, h = (f"`{graph.types[number]}`" for number in (target, helper))
    try:
        _check_match(graph, patterns.parse(text := f"{h} [^{t}]+ {h} {t}", graph.types), text)
    except UsageError:
        return ANY_PATTERN
    return text
