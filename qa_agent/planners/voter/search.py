"""Step 2: a beam search from left to right over the tags, growing a tree."""

from collections import defaultdict

from qa_agent.linking.tokens import Token
from qa_agent.planners.voter.arguments import Sentence
from qa_agent.planners.voter.attachment import Context
from qa_agent.planners.voter.grammar import word_set
from qa_agent.planners.voter.parses import Parse, Placed
from qa_agent.planners.voter.tags import Tag
from qa_agent.planners.voter.trees import Grower

BEAM = 40
WINDOW = 3.4
_OPEN = frozenset(("one", "any", "another"))  # as a verb's object, these are nothing that was named before
_VALUED = ("value", "member", "test", "op", "super")


def search(tokens: list[Token], tags: list[Tag], grower: Grower, opening: list[Parse] | None = None) -> list[Parse]:
    """Each kind of start has a beam of its own, so that none crowds another out."""
    starts = [opening] if opening else [[Parse()], _long_ways(tokens, tags, grower)]
    return [parse for start in starts if start for parse in _beam(tokens, tags, grower, start)]


def _beam(tokens: list[Token], tags: list[Tag], grower: Grower, opening: list[Parse]) -> list[Parse]:
    starting = defaultdict(list)
    for tag in sorted(tags, key=lambda tag: tag.sense.cost):
        starting[tag.start].append(tag)
    sentence = Sentence(tokens, tags, grower.catalog)
    naming = [
        (tag.start, name)
        for tag in tags
        if tag.sense.kind != "member" and tag.sense.cost < 1.2
        for hop in tag.sense.path
        for name in hop.types
    ]
    ahead = [frozenset(name for start, name in naming if start >= at) for at in range(len(tokens) + 1)]
    beams: dict[int, list[Parse]] = defaultdict(list, {0: list(opening)})
    bests: dict[int, float] = defaultdict(lambda: 99.0)
    for at in range(len(tokens)):
        cycles = bool(word_set("again") & set(sentence.words[max(at - 3, 0) : at + 3]))
        for parse in _pruned(beams.pop(at, []), BEAM):
            context = None
            for tag in starting[at]:
                sense, ceiling = tag.sense, bests[tag.end] + (WINDOW if tag.sense.kind == "skip" else WINDOW - 0.6)
                if parse.cost + sense.cost > ceiling:
                    continue
                if sense.label or sense.path:
                    context = context or Context(parse, at, sentence, grower)
                    closes = cycles and sense.kind == "verb" and _OPEN.isdisjoint(sentence.words[tag.end :][:2])
                    grown = context.grown(tag, closes, ceiling, ahead[tag.end])
                else:
                    kept = (Placed(*tag),) if sense.kind != "skip" or sense.name == "unknown" else ()
                    cost = parse.cost + sense.cost
                    rank = cost + grower.owed(parse.nodes, parse.named, ahead[tag.end])[1]
                    grown = [Parse(cost, parse.owed, parse.nodes, parse.placed + kept, parse.named, rank)]
                for one in grown:
                    if one.rank <= bests[tag.end] + WINDOW:
                        bests[tag.end] = min(bests[tag.end], one.rank)
                        beams[tag.end].append(one)
    return _pruned(beams[len(tokens)], 4 * BEAM)


def _long_ways(tokens: list[Token], tags: list[Tag], grower: Grower) -> list[Parse]:
    """In "who did X call" both ends come before the verb, and no short walk would lay its path between them."""
    helper = next((at for at, token in enumerate(tokens) if token.word in ("do", "does", "did", "has", "have")), 99)
    late = (one for one in tags if one.start > helper + 1 and one.sense.cost < 0.6)
    paths = {one.sense.path: one.sense for one in late if one.sense.kind == "verb" and len(one.sense.path) > 2}
    return [
        Parse(move.cost, move.owed, move.nodes, rank=move.cost)
        for path, sense in paths.items()
        for move in grower.moves((), frozenset(), sense.labels, path, False, False, False, frozenset())
    ]


def _pruned(parses: list[Parse], width: int) -> list[Parse]:
    """The best parses. Those that differ only in how they passed over words are one."""
    kept: dict[object, Parse] = {}
    parses.sort(key=lambda parse: parse.rank)
    for parse in parses:
        if len(kept) == width or parse.rank > parses[0].rank + WINDOW:
            break
        marks = tuple(
            (one.start, one.sense[:6], one.spot, one.sense.kind in _VALUED and id(one.sense)) for one in parse.placed
        )
        kept.setdefault((parse.nodes, marks), parse)
    return list(kept.values())
