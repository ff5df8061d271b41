"""Search results for the terminal: each node, and under it why it was found."""

import sys
from collections.abc import Iterator

from qa_agent.morphology import counted
from qa_agent.search.results import Found, Match, Node
from qa_agent.text import printable

GUESS = "~"


def show_found(found: Found) -> None:
    for line in lines(found):
        print(printable(line))
    if found.message:
        sys.stdout.flush()
        print(printable(found.message), file=sys.stderr)


def lines(found: Found) -> Iterator[str]:
    for result in found.results:
        mark = f"  {GUESS} inferred" if result.inferred else ""
        node = Node(result.element_id, result.labels, result.name)
        yield f"{result.rank:>2}. {_named(node)}  {result.score:.2f}{mark}"
        matches = result.why
        if passage := result.passage:
            yield f'      {" ".join(passage.property.split())}: "{passage.text}"'
            # The passage shows the node's own words, so only those that come from elsewhere need a line.
            matches = tuple(match for match in matches if not match.stored or match.stored.hops)
        width = max((len(match.word) for match in matches), default=0)
        for match in matches:
            yield f"      {match.word:<{width}}  {_stored(match)}"
            if guess := match.inferred:
                where = f"{_hops(guess.hops)}, perhaps {_named(guess.holder)}" if guess.hops else "perhaps here"
                chance = f"{guess.chance:.0%} chance that a node so near had the word"
                yield f"      {'':<{width}}  {GUESS} {where}, whose text is missing ({chance})"
    if any(result.inferred for result in found.results):
        yield f"{GUESS} marks a guess, not a stored fact. --method exact uses only what is stored."


def _stored(match: Match) -> str:
    if not (stored := match.stored):
        return "not connected"
    where = f"{_hops(stored.hops)}, {_named(stored.holder)}" if stored.hops else "here"
    return f'{where}, {" ".join(stored.property.split())}: "{stored.snippet}"'


def _named(node: Node) -> str:
    return " ".join(f"{node.name} ({':'.join(node.labels) or 'no label'})".split())


def _hops(count: int) -> str:
    return f"{counted(count, 'hop')} away"
