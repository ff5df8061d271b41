"""How is A connected to B? Two named things and a word for a connection, perhaps with what it may not pass."""

from itertools import product

from qa_agent.catalog import Hop
from qa_agent.linking import Linked
from qa_agent.plan import Checked, Plan, Stage, Step
from qa_agent.planners.proposal import Candidate
from qa_agent.planners.rules.grammar import phrases_at
from qa_agent.planners.rules.tags import Tag

_AVOIDING = {"not", "without", "avoiding", "except", "excluding", "ignoring"}
_BY_WAY = {
    "way",
    "going",
    "through",
    "via",
    "using",
    "passing",
    "shortest",
    "steps",
    "apart",
    "far",
    "many",
    "other",
    "shared",
}


def connection_readings(linked: Linked, tags: list[Tag], last: Checked | None) -> list[Candidate]:
    words = [token.word for token in linked.tokens]
    cues = {
        at
        for start in range(len(words))
        for end, _ in phrases_at(linked.tokens, start, "words", "connect")
        for at in range(start, end)
    }
    if (
        not cues
        or words[0] in ("is", "are", "any", "does", "do")
        or not (
            words[0] == "how"
            or words[:2] == ["and", "how"]
            or "between" in words
            or "from" in words
            or "connects" in words
            or "links" in words
        )
    ):
        return []
    ends = [
        tag for tag in tags if tag.sense.kind == "earlier" or (tag.sense.kind == "value" and tag.sense.head is not None)
    ]
    ends = [
        tag
        for tag in ends
        if tag.sense.cost < 1.7
        and (
            tag.sense.about
            if tag.sense.kind == "earlier"
            else len(tag.sense.about.mentions) == 1 and tag.sense.about.names_one
        )
    ]
    candidates = []
    for first, second in product(ends, ends):
        ways = (
            _ways(linked, tags, {*cues, *range(first.start, first.end), *range(second.start, second.end)})
            if first.end <= second.start
            else None
        )
        if ways is None:
            continue
        pair = [
            last.stages[-1].mentions_of(tag.sense.name)[0]
            if last and tag.sense.kind == "earlier"
            else tag.sense.about.mentions[0]
            for tag in (first, second)
        ]
        hop = Hop(first.sense.label, "*", ways, second.sense.label)
        show = ("links = hops(b)",) if {"many", "far", "degrees"} & set(words) else ("chain(b)", "links = hops(b)")
        stage = Stage((Step("a", "", hop.source), Step("b", "a", str(hop))), ("a == M1", "b == M2"), show)
        # Whether "degrees" counts links, or only the people on the way, is for the asker to confirm.
        candidates.append(
            Candidate(
                Plan((stage,), {"M1": pair[0], "M2": pair[1]}),
                first.sense.cost + second.sense.cost - 1,
                sure="degrees" not in words,
            )
        )
    return candidates


def _ways(linked: Linked, tags: list[Tag], explained: set[int]) -> tuple[str, ...] | None:
    """The types to keep to and the labels or types to avoid, or None if a word is left unexplained."""
    ways, avoiding = [], False
    for at, token in enumerate(linked.tokens):
        if at in explained:
            continue
        here = sorted((tag for tag in tags if tag.start == at), key=lambda tag: (-tag.end, tag.sense.cost))
        meant = next(
            (tag for tag in here if tag.sense.kind in ("label", "verb", "role", "event") and tag.sense.cost < 0.7), None
        )
        idle = next((tag for tag in here if tag.sense.kind == "skip" and tag.sense.name != "unknown"), None)
        avoiding = avoiding or token.word in _AVOIDING
        if token.is_function or token.word in _AVOIDING | _BY_WAY:
            continue
        if meant and meant.sense.path:
            ways += ["!" * avoiding + name for hop in meant.sense.path for name in hop.types]
        elif meant and (avoiding or meant.end in explained):
            ways += [f"!{meant.sense.label}"] * avoiding
        elif not idle:
            return None
        explained |= set(range(at, (meant or idle or here[0]).end))
    return tuple(dict.fromkeys(ways))
